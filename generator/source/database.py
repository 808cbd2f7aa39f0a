"""A table or a query in a database, as Arrow batches."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError, unknown
from generator.quoting import name_parts, quoted
from generator.source.connections import Database
from generator.source.cursors import BATCH_ROWS, as_stored, decimal_type, fetched, settled

# Arrow would get a time without its zone, DuckDB's own bytes, or a number that has wrapped around.
_DUCKDB_CASTS = {
    "time with time zone": "VARCHAR",
    "bit": "VARCHAR",
    "bignum": "VARCHAR",
    "uhugeint": "DECIMAL(38, 0)",
}
_POSTGRES_TYPES = {
    "bool": pa.bool_(),
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "text": pa.string(),
    "bytea": pa.binary(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "interval": pa.duration("us"),
}


@contextmanager
def read_database(url: str, table: str | None, query: str | None) -> Iterator[pa.RecordBatchReader]:
    """Read a table or a query over a read-only connection, which stays open within the block."""
    database = Database.at(url)
    with database.connect(read_only=True) as connection:
        query = source_query(connection, database, table, query)
        with read_query(connection, database.engine, query) as reader:
            yield reader


def read_query(connection: Any, engine: str, query: str) -> AbstractContextManager[pa.RecordBatchReader]:
    """Read over an open connection, one query at a time."""
    if engine == "mysql":
        from generator.source.mysql import read_mysql

        return read_mysql(connection, query)
    read = {"postgres": _read_postgres, "duckdb": _read_duckdb, "sqlite": _read_sqlite}[engine]
    return read(connection, query)


def source_query(connection: Any, database: Database, table: str | None, query: str | None) -> str:
    """The query that was given, or one for all of the table."""
    if table and query:
        raise HundredfoldError("Give either a table or a query to read, not both.")
    return (
        query.strip().rstrip("; \n") if query else f"SELECT * FROM {_find_table(connection, database, table)}"
    )


def list_tables(connection: Any, engine: str) -> list[tuple[str, str]]:
    """The schema and the name of each table and view."""
    standard = "SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema"
    listing = {
        "sqlite": "SELECT 'main', name FROM sqlite_master"
        " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'",
        # To MySQL a schema is a database, and the URL names one.
        "mysql": f"{standard} = DATABASE()",
    }.get(engine, f"{standard} NOT IN ('pg_catalog', 'information_schema')")
    return sorted(connection.execute(listing).fetchall())


def named(schema: str, table: str) -> str:
    """A table's name as users know it: without its schema, if that is the default one."""
    return table if schema in ("main", "public") else f"{schema}.{table}"


def _find_table(connection: Any, database: Database, table: str | None) -> str:
    """The table's quoted name. A database with a single table needs none given."""
    tables = list_tables(connection, database.engine)
    names = [name if database.engine == "mysql" else named(schema, name) for schema, name in tables]
    if table is None:
        if len(tables) == 1:
            return database.quoted(*tables[0])
        held = ", ".join(names[:30]) or "no tables"
        raise HundredfoldError(f"Name the table to read, or give a query. {database} holds: {held}.")
    name = database.quoted(*name_parts(table))
    try:
        connection.execute(f"SELECT 1 FROM {name} LIMIT 0")
    except Exception:
        if names and table not in names:
            raise unknown("table", table, names) from None
        raise
    return name


@contextmanager
def _read_duckdb(connection: Any, query: str) -> Iterator[pa.RecordBatchReader]:
    connection.execute("SET TimeZone = 'UTC'")
    found = connection.sql(f"SELECT * FROM ({query}\n)")
    kinds = dict(zip(found.columns, found.types, strict=True))
    spans = {name for name, kind in kinds.items() if kind == "INTERVAL"}
    columns = [f"{_duckdb_export(name, kind)} AS {quoted(name)}" for name, kind in kinds.items()]
    reader = found.project(", ".join(columns)).to_arrow_reader(BATCH_ROWS)
    schema = pa.schema(f.with_type(pa.duration("us")) if f.name in spans else f for f in reader.schema)
    yield reader.cast(schema) if spans else reader


def _duckdb_export(name: str, kind: Any) -> str:
    """SQL for a column in a type that reaches Arrow unchanged."""
    if kind.id == "interval":
        # It would come as months, days and nanoseconds. A month counts 30 days, as in PostgreSQL.
        return f"epoch_us({quoted(name)})"
    if kind.id in _DUCKDB_CASTS:
        return f"CAST({quoted(name)} AS {_DUCKDB_CASTS[kind.id]})"
    if not {"variant", "interval", *_DUCKDB_CASTS}.isdisjoint(_duckdb_members(kind)):
        raise HundredfoldError(
            f"The column {name!r} is {kind}, which would not come back as it is. "
            "Cast it, to JSON for example, or omit it in a query."
        )
    return quoted(name)


def _duckdb_members(kind: Any) -> Iterator[str]:
    """The names of a type and of all the types within it."""
    yield kind.id
    if kind.id in ("list", "array", "struct", "map", "union"):
        for _, member in kind.children:
            # An array's size is among its children.
            yield from () if isinstance(member, int) else _duckdb_members(member)


@contextmanager
def _read_postgres(connection: Any, query: str) -> Iterator[pa.RecordBatchReader]:
    """Types with no match in Arrow, such as uuid and jsonb, come as the text that the server prints.

    The spaces that pad a char(n) are no part of its value.
    """
    from psycopg.types.string import TextLoader

    class Unpadded(TextLoader):
        def load(self, data: Any) -> Any:
            return super().load(bytes(data).rstrip(b" "))

    for setting in (
        "TimeZone = 'UTC'",
        "DateStyle = ISO",
        "IntervalStyle = postgres",
        "extra_float_digits = 3",
    ):
        connection.execute(f"SET LOCAL {setting}")
    types: dict[int, pa.DataType | None] = {}
    for known in connection.adapters.types:
        if known.name == "numeric":
            numeric = known.oid
            types[known.oid] = types[known.array_oid] = None
        else:
            types[known.oid] = _POSTGRES_TYPES.get(known.name, pa.string())
            types[known.array_oid] = pa.list_(types[known.oid])
            if known.name not in _POSTGRES_TYPES:
                connection.adapters.register_loader(
                    known.oid, Unpadded if known.name == "bpchar" else TextLoader
                )
    with connection.cursor("hundredfold") as cursor:
        if not (columns := cursor.execute(query).description):
            raise HundredfoldError("The source has no columns.")
        kinds = [
            decimal_type(column.precision, column.scale)
            if column.type_code == numeric
            else types.get(column.type_code, pa.string())
            for column in columns
        ]
        names = [column.name for column in columns]
        batches = fetched(cursor, names, lambda index, values: pa.array(values, kinds[index]))
        if None in kinds:
            # A numeric column that declares no scale shows it only in its values.
            with settled(batches, names, [[] if kind is None else [kind] for kind in kinds]) as reader:
                yield reader
        else:
            yield pa.RecordBatchReader.from_batches(pa.schema(zip(names, kinds, strict=True)), batches)


@contextmanager
def _read_sqlite(connection: Any, query: str) -> Iterator[pa.RecordBatchReader]:
    """SQLite lets any column hold any value, so a declared type counts only if every value fits it."""
    connection.execute("DROP VIEW IF EXISTS temp.hundredfold_source")
    connection.execute(f"CREATE TEMP VIEW hundredfold_source AS {query}")
    _, names, declared, *_ = zip(*connection.execute("PRAGMA table_info(hundredfold_source)"), strict=True)
    cursor = connection.execute("SELECT * FROM hundredfold_source")
    batches = fetched(cursor, names, lambda _, values: as_stored(values))
    with settled(batches, names, [_sqlite_types(text.upper()) for text in declared]) as reader:
        yield reader


def _sqlite_types(declared: str) -> list[pa.DataType]:
    """The types to try for a declaration. The last four follow SQLite's rules of affinity."""
    if size := re.fullmatch(r"(?:DECIMAL|NUMERIC)\w*\s*\((\d+)(?:,\s*(\d+))?\)", declared):
        return [kind] if (kind := decimal_type(int(size[1]), int(size[2] or 0))) else []
    if unit := re.fullmatch(r"DURATION_([MUN]?S)_INT", declared):
        return [pa.duration(unit[1].lower())]
    times = [pa.timestamp(unit, zone) for zone in (None, "UTC") for unit in ("us", "ns")]
    patterns = {
        "^BOOL": [pa.bool_()],
        "^TIMESTAMPTZ": times[2:],
        "^TIMESTAMP|^DATETIME": times,
        "^DATE": [pa.date32(), *times],
        "^TIME": [pa.time64("us"), pa.time64("ns")],
        "INT": [pa.int64()],
        "CHAR|CLOB|TEXT": [pa.string()],
        "BLOB": [pa.binary()],
        "REAL|FLOA|DOUB": [pa.float64()],
    }
    return next((kinds for pattern, kinds in patterns.items() if re.search(pattern, declared)), [])
