"""Loading DuckDB and SQLite, each in one transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import isnan
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_a

from generator.arrays import decoded
from generator.errors import HundredfoldError
from generator.quoting import quoted
from generator.sinks.databases.batches import Stretch, as_json, encoded, rows_in, stretches, trial_stretches
from generator.sinks.databases.existing import ExistingTable
from generator.sinks.databases.sqlite_table import SQLiteTable
from generator.sinks.databases.tables import Table
from generator.sinks.databases.types import FLOAT_DIGITS
from generator.sinks.rows import Rows
from generator.source.connections import Database

STAGING = "temp.hundredfold_staging"
_VALUES_PER_INSERT = 999


class DuckDB:
    batch_bytes = 8 << 20

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false; BEGIN")

    def exists(self, parts: Sequence[str]) -> bool:
        *_, schema, name = "main", *parts
        found = "FROM information_schema.tables WHERE table_schema COLLATE NOCASE = ?"
        found += " AND table_name COLLATE NOCASE = ?"
        return bool(self.connection.execute(found, [schema, name]).fetchall())

    def existing(self, table: Table) -> ExistingTable:
        from generator.sinks.databases.duckdb_table import DuckDBTable

        return DuckDBTable(self.connection, table, table.name, STAGING)

    @staticmethod
    def encode(array: pa.Array) -> pa.Array:
        return decoded(array)

    def insert(self, name: str, batches: Iterator[list[pa.Array]]) -> None:
        """One statement, since DuckDB keeps what many statements insert in memory until the commit."""
        failures: list[BaseException] = []

        def watched() -> Iterator[pa.RecordBatch]:
            try:
                for columns in chain([first], batches):
                    yield pa.record_batch(columns, schema=schema)
            except BaseException as failure:
                # DuckDB would pass on only the text of its traceback.
                failures.append(failure)

        first = next(batches)
        schema = pa.schema((f"c{index}", column.type) for index, column in enumerate(first))
        stream = pa.RecordBatchReader.from_batches(schema, watched())
        # As a bare stream: given the reader, DuckDB has pyarrow read ahead without a limit.
        self.connection.register("hundredfold_rows", stream.__arrow_c_stream__())
        self.connection.execute(f"INSERT INTO {name} SELECT * FROM hundredfold_rows")
        if failures:
            raise failures[0]

    def check_keys(self, name: str) -> None:
        """DuckDB has checked them as the rows arrived."""


class SQLite:
    batch_bytes = 2 << 20

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        # Foreign keys are checked at the end. Were they on, replacing a table could cascade to others.
        connection.executescript("PRAGMA foreign_keys = OFF; PRAGMA cache_size = -65536; BEGIN IMMEDIATE")

    def exists(self, parts: Sequence[str]) -> bool:
        return bool(self.connection.execute(f"PRAGMA table_info({quoted(*parts)})").fetchall())

    def existing(self, table: Table) -> ExistingTable:
        return SQLiteTable(self.connection, table, table.name, STAGING)

    @staticmethod
    def encode(array: pa.Array) -> list[Any]:
        kind = array.type
        if is_a.is_dictionary(kind):
            array = array.dictionary_decode()
        elif is_a.is_nested(kind):
            array = as_json(array)
        elif is_a.is_duration(kind):
            array = array.cast(pa.int64())
        elif is_a.is_temporal(kind):
            # As SQLite's own functions write times, so that they compare equal as text.
            array = pc.replace_substring_regex(array.cast(pa.string()), r"\.0+(Z?)$", r"\1")
        elif is_a.is_decimal(kind) and kind.precision <= FLOAT_DIGITS:
            array = array.cast(pa.string()).cast(pa.float64())
        elif is_a.is_decimal(kind):
            return [None if value is None else f"{value:f}" for value in array.to_pylist()]
        elif is_a.is_floating(kind) and pc.any(pc.is_nan(array)).as_py():
            # SQLite would store NaN as null.
            return ["NaN" if value is not None and isnan(value) else value for value in array.to_pylist()]
        return array.to_pylist()

    def insert(self, name: str, batches: Iterator[list[list[Any]]]) -> None:
        """Many rows go in one statement, which spares most of the work of starting and ending each."""
        for columns in batches:
            width, values = len(columns), [None] * (len(columns) * len(columns[0]))
            for place, column in enumerate(columns):
                values[place::width] = column
            step, row = max(1, _VALUES_PER_INSERT // width) * width, f"({', '.join('?' * width)})"
            for start in range(0, len(values), step):
                some = values[start : start + step]
                rows = ", ".join([row] * (len(some) // width))
                self.connection.execute(f"INSERT OR ABORT INTO {name} VALUES {rows}", some)

    def check_keys(self, name: str) -> None:
        """Check the table's foreign keys, and those that refer to it."""
        broken = self.connection.execute(
            "SELECT m.name, c.parent FROM sqlite_master m, pragma_foreign_key_check(m.name) c"
            " WHERE m.name IN (SELECT t.name FROM sqlite_master t, pragma_foreign_key_list(t.name) k"
            '  WHERE ?1 COLLATE NOCASE IN (t.name, k."table"))'
            " AND ?1 COLLATE NOCASE IN (m.name, c.parent) LIMIT 1",
            [name],
        ).fetchone()
        if broken:
            raise HundredfoldError(
                f"A foreign key of {broken[0]!r} would have values that {broken[1]!r} lacks, so nothing was "
                "loaded. Draw that column from the other table with --reference."
            )


def load(
    rows: Rows, database: Database, table: Table, threads: int | None, progress: Callable[[int], object]
) -> None:
    """Closing the connection before the commit undoes everything."""
    with database.connect() as connection:
        if threads and database.engine == "duckdb":
            connection.execute(f"SET threads = {threads}")
        engine = (DuckDB if database.engine == "duckdb" else SQLite)(connection)
        length = rows_in(rows, engine.batch_bytes)

        def insert(name: str, batches: Iterable[Stretch], advance: Callable[[int], object]) -> None:
            def made() -> Iterator[Any]:
                for start, stop in batches:
                    yield encoded(rows, (start, stop), database.engine, engine.encode)
                    advance(stop - start)

            engine.insert(name, made())

        existing, staged = None, False
        if engine.exists(table.parts):
            table.refuse_existing()
            connection.execute(table.create(STAGING, keys=False, kind="TEMP TABLE"))
            existing = engine.existing(table)
            # A few rows show most misfits at once.
            insert(STAGING, trial_stretches(rows, length), lambda rows: None)
            if staged := existing.takes_rows():
                connection.execute(f"DELETE FROM {STAGING}")
                insert(STAGING, stretches(rows, length), progress)
        if existing and staged and existing.takes_rows():
            existing.fill()
        else:
            if existing:
                existing.announce_recreation()
                connection.execute(f"DROP TABLE {table.name}")
            connection.execute(table.create(table.name, keys=True))
            if staged:
                connection.execute(f"INSERT INTO {table.name} SELECT * FROM {STAGING}")
            else:
                insert(table.name, stretches(rows, length), progress)
        engine.check_keys(table.parts[-1])
        connection.execute("COMMIT")
