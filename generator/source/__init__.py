"""Files, in-memory tables and databases to an Arrow table.

Reading has two halves. `files`, `formats`, `database` and `tables` fetch rows in pieces, and `sampling` thins
them. Then `cells` gives a type to the columns that came as text.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError, unknown
from generator.options.source import ReadOptions
from generator.source.cells import is_untyped, with_types
from generator.source.connections import is_database
from generator.source.database import read_database
from generator.source.files import database_in, read_files
from generator.source.locations import shown
from generator.source.sampling import joined, sample
from generator.source.tables import as_pieces, read_memory, spare_columns, tidy

log = logging.getLogger(__name__)

_SOURCE_ROWS = b"hundredfold.source_rows"


def read(source: Any, options: ReadOptions | None = None) -> pa.Table:
    """A path, glob, URL or in-memory table as a typed table.

    It has at least one row, unique names, and one chunk per column. It may be a sample: see `source_rows`.
    """
    options = options or ReadOptions()
    with _joining(source):
        cells, rows = sample(read_pieces(source, options), options.sample_rows)
        for name in (*options.as_text, *options.as_number):
            if rows and name not in cells.column_names:
                raise unknown("column", name, cells.column_names)
        table = _finished(cells, source, options)
    if options.missing and not any(map(is_untyped, cells.schema)):
        log.warning(f"{_label(source)} has its own types and nulls, so --missing changes nothing.")
    if rows == len(table):
        return table
    log.warning(
        f"{_label(source)} has {rows:,} rows, of which an even sample of {len(table):,} is used. "
        "To use more, give --sample-rows."
    )
    return table.replace_schema_metadata({_SOURCE_ROWS: str(rows)})


def source_rows(table: pa.Table) -> int:
    """The rows of the source that `read` made this table of, which are more if it is a sample."""
    return int((table.schema.metadata or {}).get(_SOURCE_ROWS, len(table)))


def read_column(source: Any, name: str, options: ReadOptions, most: int) -> pa.Array:
    """The whole of one column, never sampled. A source of more than `most` rows is refused."""
    held, rows = [], 0
    for piece in read_pieces(source, options, name):
        if name not in piece.column_names:
            raise unknown("column", name, piece.column_names)
        if (rows := rows + len(piece)) > most:
            raise HundredfoldError(
                f"{_label(source)} has more than {most:,} rows, the limit for reading all of {name!r}. "
                "Give a smaller table."
            )
        held.append(piece.select([name]))
    with _joining(source):
        return _finished(joined(held), source, options)[name].chunk(0)


def read_pieces(source: Any, options: ReadOptions, column: str | None = None) -> Iterator[pa.Table]:
    """The source in tables of a modest size, none of them empty."""
    if (options.query or options.source_table) and isinstance(source, str | os.PathLike):
        source = source if is_database(source) else str(database_in(os.fspath(source)) or source)
    if is_database(source):
        with read_database(source, options.source_table, options.query) as reader:
            yield from map(tidy, as_pieces(reader))
    elif isinstance(source, str | os.PathLike):
        yield from filter(len, read_files(os.fspath(source), options, column))
    else:
        yield from filter(len, map(tidy, read_memory(source)))


def _finished(cells: pa.Table, source: Any, options: ReadOptions) -> pa.Table:
    table = with_types(cells, options)
    table = table.drop_columns(spare_columns(cells.schema, table))
    if not (table.num_columns and table.num_rows):
        raise HundredfoldError(f"{_label(source)} has no rows. A source needs at least one.")
    return table.unify_dictionaries().combine_chunks()


@contextmanager
def _joining(source: Any) -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise HundredfoldError(
            f"The parts of {_label(source)} don't fit into one table: {error}. "
            "Give files whose columns have the same types."
        ) from None


def _label(source: Any) -> str:
    return (
        shown(source) if isinstance(source, str | os.PathLike) and not is_database(source) else "The source"
    )
