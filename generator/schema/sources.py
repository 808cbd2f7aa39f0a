"""The tables of a whole database, wherever they are, as rows that can be read more than once."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.schema.catalogues import read_catalogue
from generator.schema.declarations import read_tables
from generator.schema.folders import no_rows, tables_in
from generator.schema.structure import Schema
from generator.source.connections import Database, is_database
from generator.source.database import list_tables, read_query
from generator.source.files import READ_ERRORS, database_in, read_files
from generator.source.tables import as_pieces, read_memory, tidy

#: Reads a table from its first row, always in the same order. An empty table gives one piece of no rows.
Reader = Callable[[], Iterator[pa.Table]]

_SNAPSHOTS = {
    "sqlite": "BEGIN",
    "duckdb": "BEGIN",
    # The connection is one transaction already. A scan would join another session's, in mid-table.
    "postgres": "SET LOCAL synchronize_seqscans = off",
    # It is one transaction too. The server would give up on a reader that is slow to take the rows.
    "mysql": "SET net_write_timeout = 3600",
}


@dataclass(frozen=True)
class Sources:
    readers: dict[str, Reader]
    declared: Schema | None = None
    #: For each table, the columns that may hold only the values of a declared list.
    enumerated: dict[str, set[str]] = field(default_factory=dict)


def is_whole_database(source: Any, given: Mapping[str, Any] | None = None) -> bool:
    """Whether a source is several tables. The URL of a database that holds just one is that table."""
    options = ReadOptions.among(given or {})
    if isinstance(source, Mapping):
        return bool(source) and all(map(_is_table, source.values()))
    if options.query or options.source_table or not isinstance(source, str | os.PathLike):
        return False
    if is_database(source):
        with (database := Database.at(os.fspath(source))).connect(read_only=True) as connection:
            return len(list_tables(connection, database.engine)) > 1
    # What can't be read is reported when it is read as a table.
    with suppress(*READ_ERRORS):
        return bool(database_in(os.fspath(source)) or tables_in(os.fspath(source), options))
    return False


@contextmanager
def open_sources(source: Any, options: ReadOptions) -> Iterator[Sources]:
    """Within the block, a database is seen as it was at one moment."""
    if isinstance(source, Mapping):
        yield Sources({str(name): _in_memory(table, options) for name, table in source.items()})
    elif database := database_in(os.fspath(source)):
        # Apart from the rows, since this changes PostgreSQL's search path.
        with database.connect(read_only=True) as connection:
            tables = read_tables(connection, database.engine).tables
        with database.connect(read_only=True) as connection:
            connection.execute(_SNAPSHOTS[database.engine])
            catalogue = read_catalogue(connection, database.engine)
            read = partial(_read_query, connection, database.engine)
            readers: dict[str, Reader] = {name: partial(read, q) for name, q in catalogue.queries.items()}
            yield Sources(readers, catalogue.schema, {name: t.enumerated for name, t in tables.items()})
    else:
        places = tables_in(os.fspath(source), options)
        yield Sources({name: partial(_read_places, held, options) for name, held in places.items()})


def _is_table(value: Any) -> bool:
    """As against a column, which may speak the Arrow C stream too."""
    if isinstance(value, Mapping):
        return all(hasattr(column, "__len__") and not isinstance(column, str) for column in value.values())
    is_frame = hasattr(type(value), "columns") or isinstance(value, pa.RecordBatchReader)
    return (
        is_frame
        or isinstance(value, os.PathLike)
        or (isinstance(value, str) and bool(re.search(r"[./]", value)))
    )


def _read_query(connection: Any, engine: str, query: str) -> Iterator[pa.Table]:
    with read_query(connection, engine, query) as reader:
        yield from _or_else(map(tidy, as_pieces(reader)), lambda: reader.schema.empty_table())


def _read_places(places: list[str], options: ReadOptions) -> Iterator[pa.Table]:
    pieces = (piece for place in places for piece in read_files(place, options, None))
    return _or_else(pieces, lambda: no_rows(places[0], options))


def _in_memory(table: Any, options: ReadOptions) -> Reader:
    if isinstance(table, str | os.PathLike):
        return partial(_read_places, [os.fspath(table)], options)
    pieces = list(_or_else(map(tidy, read_memory(table)), lambda: _columns_of(table)))
    return lambda: iter(pieces)


def _columns_of(table: Any) -> pa.Table:
    try:
        return pa.table(table)
    except (pa.ArrowException, TypeError) as error:
        raise HundredfoldError(f"An empty table of the source can't be read: {error}") from None


def _or_else(pieces: Iterator[pa.Table], empty: Callable[[], pa.Table]) -> Iterator[pa.Table]:
    filled = filter(len, pieces)
    first = next(filled, None)
    yield tidy(empty()) if first is None else first
    yield from filled
