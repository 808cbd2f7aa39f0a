"""Which SQL type holds each Arrow type, in each dialect."""

import pyarrow as pa
from pyarrow import types as is_a
from sqlglot import exp

TITLES = {
    "postgres": "PostgreSQL",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "clickhouse": "ClickHouse",
    "mysql": "MySQL",
    "snowflake": "Snowflake",
    "bigquery": "BigQuery",
    "spark": "Spark",
}
# The dialects that have such types.
_UNSIGNED = ("duckdb", "clickhouse", "mysql")
_NANOSECONDS = ("duckdb", "sqlite", "clickhouse", "snowflake")
_NESTED = ("duckdb", "clickhouse", "bigquery", "spark")
_WIDER = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20, 0)}
_MOST_DIGITS = {"duckdb": 38, "snowflake": 38, "spark": 38, "mysql": 65}
# A decimal of up to this many digits is recovered exactly from the nearest float.
FLOAT_DIGITS = 15
#: One word of a PostgreSQL search vector as the server prints it: in quotes, with its positions and weights.
LEXEME = r"'([^'\\]|''|\\.)+'(:[1-9][0-9]*[A-D]?(,[1-9][0-9]*[A-D]?)*)?"

# Types are named as in DuckDB and translated by sqlglot...
_NAMES = {
    "bool": "BOOLEAN",
    "int8": "TINYINT",
    "int16": "SMALLINT",
    "int32": "INTEGER",
    "int64": "BIGINT",
    "uint8": "UTINYINT",
    "uint16": "USMALLINT",
    "uint32": "UINTEGER",
    "uint64": "UBIGINT",
    "float": "REAL",
    "double": "DOUBLE",
    "string": "TEXT",
    "binary": "BLOB",
    "date32[day]": "DATE",
    "time64[us]": "TIME",
    "time64[ns]": "TIME_NS",
    "timestamp[us]": "TIMESTAMP",
    "timestamp[ns]": "TIMESTAMP_NS",
    "timestamp[us, tz=UTC]": "TIMESTAMPTZ",
    "timestamp[ns, tz=UTC]": "TIMESTAMPTZ_NS",
}
# ...except where its choice would lose digits or range, or doesn't exist.
_EXCEPTIONS = {
    "postgres": {"JSON": "JSONB"},
    "clickhouse": {
        "DATE": "Date32",
        "TIME": "Time64(6)",
        "TIME_NS": "Time64(9)",
        "TIMESTAMP": "DateTime64(6, 'UTC')",
        "TIMESTAMP_NS": "DateTime64(9, 'UTC')",
        "TIMESTAMPTZ": "DateTime64(6, 'UTC')",
        "TIMESTAMPTZ_NS": "DateTime64(9, 'UTC')",
    },
    "mysql": {
        "TEXT": "LONGTEXT",
        "BLOB": "LONGBLOB",
        "TIME": "TIME(6)",
        "TIMESTAMP": "DATETIME(6)",
        "TIMESTAMPTZ": "DATETIME(6)",
    },
    "snowflake": {"TIME_NS": "TIME", "TIMESTAMP_NS": "TIMESTAMPNTZ", "TIMESTAMPTZ_NS": "TIMESTAMPTZ"},
    "spark": {"TIME": "STRING", "TIME_NS": "STRING"},
}


class NoSuchType(Exception):
    """A dialect has no type for these values."""


def held_as(kind: pa.DataType, dialect: str) -> pa.DataType:
    """The Arrow type, among the few that `sql_type` names, to which this one is cast for loading."""
    unit = "ns" if getattr(kind, "unit", None) == "ns" and dialect in _NANOSECONDS else "us"
    if is_a.is_dictionary(kind):
        return held_as(kind.value_type, dialect)
    if isinstance(kind, pa.BaseExtensionType):
        return held_as(kind.storage_type, dialect)
    if kind in (pa.null(), pa.large_string(), pa.string_view()):
        return pa.string()
    if kind in (pa.large_binary(), pa.binary_view()) or is_a.is_fixed_size_binary(kind):
        return pa.binary()
    if is_a.is_unsigned_integer(kind) and dialect not in _UNSIGNED:
        return _WIDER[kind.bit_width]
    if kind == pa.int8() and dialect == "postgres":
        return pa.int16()
    if is_a.is_float16(kind):
        return pa.float32()
    if is_a.is_decimal(kind):
        scale = max(kind.scale, 0)
        digits = max(kind.precision - kind.scale, 0) + scale
        return (pa.decimal128 if digits <= 38 else pa.decimal256)(digits, scale)
    if is_a.is_date(kind):
        return pa.date32()
    if is_a.is_time(kind):
        # Spark holds a time of day as text.
        return pa.time64("ns" if kind.unit == "ns" and dialect == "spark" else unit)
    if is_a.is_timestamp(kind):
        return pa.timestamp(unit, kind.tz and "UTC")
    if is_a.is_duration(kind) and dialect in ("postgres", "duckdb"):
        return pa.duration("us")
    return kind


def sql_type(kind: pa.DataType, dialect: str) -> str:
    """The column type for values of this Arrow type. In ClickHouse it still lacks Nullable."""
    kind = held_as(kind, dialect)
    if is_a.is_decimal(kind):
        return _decimal(kind, dialect)
    if is_a.is_duration(kind):
        ticks = f"DURATION_{kind.unit.upper()}_INT" if dialect == "sqlite" else sql_type(pa.int64(), dialect)
        return "INTERVAL" if dialect in ("postgres", "duckdb") else ticks
    if is_a.is_nested(kind) and dialect in _NESTED:
        return _nested(kind, dialect)
    name = "JSON" if is_a.is_nested(kind) else _NAMES.get(str(kind))
    if name is None:
        raise NoSuchType
    if dialect == "sqlite":
        # SQLite keeps any name, and its readers go by it. INTEGER keys would turn nulls into row numbers.
        return {"JSON": "TEXT", "INTEGER": "INT"}.get(name, name)
    if dialect == "duckdb":
        return name
    return _EXCEPTIONS.get(dialect, {}).get(name) or _translated(name, dialect)


def column_type(field: pa.Field, dialect: str) -> str:
    """The type with its nullability."""
    name = sql_type(field.type, dialect)
    if dialect == "clickhouse":
        return f"Nullable({name})" if field.nullable and not is_a.is_nested(field.type) else name
    return name if field.nullable else f"{name} NOT NULL"


def is_list(kind: pa.DataType) -> bool:
    return is_a.is_nested(kind) and not (is_a.is_struct(kind) or is_a.is_map(kind) or is_a.is_union(kind))


def identifier(name: str, dialect: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)


def _translated(name: str, dialect: str) -> str:
    return exp.DataType.build(name, dialect="duckdb", nullable=False).sql(dialect)


def _decimal(kind: pa.DataType, dialect: str) -> str:
    size = f"({kind.precision}, {kind.scale})"
    if kind.precision > _MOST_DIGITS.get(dialect, 76) or (dialect == "mysql" and kind.scale > 30):
        raise NoSuchType
    if dialect == "sqlite" and kind.precision > FLOAT_DIGITS:
        return f"DECIMAL_TEXT{size}"
    if dialect == "bigquery" and (kind.scale > 9 or kind.precision - kind.scale > 29):
        if max(kind.scale, kind.precision - kind.scale) > 38:
            raise NoSuchType
        return f"BIGNUMERIC{size}"
    return _translated(f"DECIMAL{size}", dialect) if dialect != "sqlite" else f"DECIMAL{size}"


def _nested(kind: pa.DataType, dialect: str) -> str:
    def inner(field: pa.Field) -> str:
        return column_type(field, dialect) if dialect == "clickhouse" else sql_type(field.type, dialect)

    if is_a.is_union(kind) or (is_a.is_map(kind) and dialect == "bigquery"):
        raise NoSuchType
    if is_a.is_struct(kind):
        shape, members = 0, [f"{identifier(field.name, dialect)} {inner(field)}" for field in kind]
    elif is_a.is_map(kind):
        shape, members = 1, [inner(kind.key_field), inner(kind.item_field)]
    else:
        shape, members = 2, [inner(kind.value_field)]
    forms = {
        "duckdb": ("STRUCT({})", "MAP({})", "{}[]"),
        "clickhouse": ("Tuple({})", "Map({})", "Array({})"),
    }.get(dialect, ("STRUCT<{}>", "MAP<{}>", "ARRAY<{}>"))
    return forms[shape].format(", ".join(members))
