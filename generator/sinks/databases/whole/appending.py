"""Finding out, before anything is written, whether the rows to append have keys that the target holds."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa
from sqlglot import exp

from generator.arrays import is_text
from generator.errors import HundredfoldError
from generator.schema.structure import Columns
from generator.sinks.databases.batches import trial_stretches
from generator.sinks.databases.types import identifier
from generator.sinks.databases.whole.conforming import ConformingRows
from generator.sinks.databases.whole.translation import table_sql

#: Gives a query's first row in the target, or None.
Ask = Callable[[str], Any]
# From each end of a table. SQLite nests at most 1,000 conditions.
_TRIED_ROWS = 200
_BYTES = {"postgres": "decode('{}', 'hex')", "duckdb": "unhex('{}')"}


def refuse_taken_keys(name: str, rows: ConformingRows, keys: list[Columns], engine: str, ask: Ask) -> None:
    """Looks up the first and the last rows, so a rare collision shows only as the rows are loaded.

    `keys` have the target's names. Only those of text, bytes and integers are looked up.
    """
    batches = [rows.batch(*stretch) for stretch in trial_stretches(rows, _TRIED_ROWS)]
    for key in keys:
        if not all(_is_plain(rows.schema.field(column).type) for column in key):
            continue
        tried = [row for batch in batches for row in batch.select(key).to_pylist()]
        if not (conditions := list(_conditions(tried, engine))):
            continue
        if ask(f"SELECT 1 FROM {table_sql(rows.table, engine)} WHERE {' OR '.join(conditions)} LIMIT 1"):
            raise HundredfoldError(
                f"The target's table {name} already has some of the new values of its key "
                f"({', '.join(key)}). Nothing was written. Another --seed changes random keys, such as most "
                "UUIDs. For numbered or timed ones, give --if-exists replace and a larger --scale."
            )


def _is_plain(kind: pa.DataType) -> bool:
    is_bytes = pa.types.is_binary(kind) or pa.types.is_fixed_size_binary(kind)
    return is_text(kind) or is_bytes or pa.types.is_integer(kind)


def _conditions(rows: list[Mapping[str, Any]], engine: str) -> Iterator[str]:
    """As in SQL, a row with a null in its key collides with none."""
    for row in rows:
        if None not in row.values():
            yield " AND ".join(f"{identifier(c, engine)} = {_literal(v, engine)}" for c, v in row.items())


def _literal(value: str | bytes | int, engine: str) -> str:
    """A number goes in quotes too, so that it takes the type of its column."""
    if isinstance(value, bytes):
        return _BYTES.get(engine, "x'{}'").format(value.hex())
    return str(exp.Literal.string(value).sql(engine))
