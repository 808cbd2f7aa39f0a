"""Reading a whole database into memory, with its schema."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.schema.discovery import find_schema
from generator.schema.folders import quietly
from generator.schema.sampling import sample_by_owner, sample_runs
from generator.schema.sources import Sources, open_sources
from generator.schema.splitting import split_options
from generator.schema.structure import Schema
from generator.source import limits
from generator.source.cells import with_types
from generator.source.tables import spare_columns

log = logging.getLogger(__name__)

MOST_TABLES = 2_000


def open_database(source: Any, given: Mapping[str, Any] | None = None) -> tuple[Schema, dict[str, pa.Table]]:
    """The schema and the typed tables, in the same order. Each column is one chunk, in the source's order.

    Takes the options for reading, for keys and links, and `grow` from `given`.
    """
    given = given or {}
    options = ReadOptions.among(given)
    with open_sources(source, options) as sources:
        if not 0 < len(sources.readers) <= MOST_TABLES:
            raise HundredfoldError(
                f"The source has {len(sources.readers):,} tables, views aside. "
                f"Give one that has from 1 to {MOST_TABLES:,}."
            )
        cells, rows, costs = _first_reading(sources, options)
        if not any(rows.values()):
            raise HundredfoldError("All the tables of the source are empty. A source needs at least one row.")
        tables = _typed(cells, given)
        find = partial(find_schema, declared=sources.declared, enumerated=sources.enumerated)
        if all(len(tables[name]) == count for name, count in rows.items()):
            return find(tables, given), tables
        outline = find(tables, given, source_rows=rows, notice=lambda text: None)
        del cells, tables
        with quietly():
            cells, share = sample_by_owner(sources.readers, outline, costs)
            tables = _typed(cells, given)
    log.warning(
        f"The database has {sum(rows.values()):,} rows, of which {sum(map(len, tables.values())):,} are "
        f"used: about 1 in {1 / share:,.1f} rows of its topmost tables, with their children and all that "
        "those refer to. To use more, give --sample-rows."
    )
    # Keys show best among whole families of rows, and growth in the true sizes.
    growth = {"grow": {table.name: table.grows for table in outline.tables}}
    schema = find(tables, {**given, **growth})
    sized = (replace(t, source_rows=rows[t.name], reason=outline[t.name].reason) for t in schema.tables)
    return Schema(tuple(sized), tuple(link for link in schema.links if link in outline.links), share), tables


def _first_reading(
    sources: Sources, options: ReadOptions
) -> tuple[dict[str, pa.Table], dict[str, int], dict[str, float]]:
    """Each table's cells, its true number of rows, and the share of the budget that one row takes.

    Once the budget is spent, tables are sampled evenly. Together they never take more than twice of it.
    """
    cells, rows, costs, left = {}, {}, {}, 1.0
    for name, read in sources.readers.items():
        with blamed_on(name):
            first = next(pieces := read())
            costs[name] = _cost(first, options)
            most = max(1, round(max(left, 1 / len(sources.readers)) / costs[name]))
            cells[name], rows[name] = sample_runs(chain([first], pieces), most)
        left -= len(cells[name]) * costs[name]
    return cells, rows, costs


def _cost(piece: pa.Table, options: ReadOptions) -> float:
    if options.sample_rows:
        return 1 / options.sample_rows
    row_bytes = piece.nbytes / max(1, len(piece))
    return max(
        1 / limits.SAMPLE_ROWS, piece.num_columns / limits.SAMPLE_CELLS, row_bytes / limits.SAMPLE_BYTES
    )


def _typed(cells: Mapping[str, pa.Table], given: Mapping[str, Any]) -> dict[str, pa.Table]:
    reading = {key: value for key, value in given.items() if key in ReadOptions.model_fields}
    options, _ = split_options(reading, {name: table.column_names for name, table in cells.items()})
    tables = {}
    for name, table in cells.items():
        with blamed_on(name):
            if not table.num_columns:
                raise HundredfoldError("It has no columns. Take it out of the source.")
            if len(table):
                typed = with_types(table, ReadOptions.among(options[name]))
                table = typed.drop_columns(spare_columns(table.schema, typed)).unify_dictionaries()
            else:
                table = pa.schema(
                    f.with_type(pa.string()) if f.type == pa.null() else f for f in table.schema
                ).empty_table()
            tables[name] = table.combine_chunks()
    return tables


@contextmanager
def blamed_on(table: str) -> Iterator[None]:
    try:
        yield
    except HundredfoldError as error:
        raise HundredfoldError(f"In the table {table}: {error}") from None
    except pa.ArrowException as error:
        raise HundredfoldError(
            f"The parts of the table {table} don't fit together: {error}. "
            "Give its files the same column types."
        ) from None
