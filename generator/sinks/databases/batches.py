"""Rows cut into stretches and cast to the types that a database holds."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import is_text, unwrap, wrap
from generator.errors import HundredfoldError
from generator.sinks.databases.types import TITLES, held_as
from generator.sinks.rows import Rows, most_rows

Encoded = TypeVar("Encoded")
Stretch = tuple[int, int]
_ROW_OVERHEAD = 64
_TRIAL_ROWS = 2000


def rows_in(rows: Rows, size: int) -> int:
    """How many rows fit in `size` bytes. The numbers are those that divide a shard's row groups evenly."""
    first = rows.batch(0, min(rows.count, 256))
    width = first.nbytes / max(len(first), 1) + _ROW_OVERHEAD
    most = min(size / width, most_rows(rows))
    return next((count for count in (250_000, 25_000, 5_000, 500, 50, 5) if count <= most), 1)


def cut(start: int, stop: int, length: int) -> Iterator[Stretch]:
    return ((first, min(first + length, stop)) for first in range(start, stop, length))


def stretches(rows: Rows, length: int) -> Iterator[Stretch]:
    """All the rows, in stretches that never span two stored shards."""
    for start, stop in pairwise([*getattr(rows, "bounds", [0]), rows.count]):
        yield from cut(start, stop, length)


def is_sequential(rows: Rows) -> bool:
    """Whether the rows are in shards that can be read only from their start."""
    return getattr(rows, "format", None) == "csv"


def trial_stretches(rows: Rows, length: int) -> list[Stretch]:
    """A few rows with which to try a load: the first, and the last, where keys are widest."""
    few = min(length, _TRIAL_ROWS, rows.count)
    last = (max(few, rows.count - few), rows.count)
    return [(0, few)] if few == rows.count or is_sequential(rows) else [(0, few), last]


def encoded(
    rows: Rows,
    stretch: Stretch,
    engine: str,
    encode: Callable[[pa.Array], Encoded],
    names: Sequence[str] = (),
) -> list[Encoded]:
    """A stretch's columns, or those named, cast without loss and encoded. Text may stay in a dictionary."""
    batch = rows.batch(*stretch, dictionaries=True)
    batch, columns = batch.select(names) if names else batch, []
    for name, array in zip(batch.schema.names, batch.columns, strict=True):
        try:
            columns.append(encode(_cast(array, held_as(array.type, engine))))
        except (ValueError, TypeError, OverflowError, pa.ArrowException) as error:
            raise HundredfoldError(
                f"{TITLES[engine]} can't hold a value of the column {name!r} exactly: {error}. Nothing was "
                "loaded. Round or clean the column in the source, or leave it out with --columns."
            ) from None
    return columns


def as_json(array: pa.Array, prefix: str = "") -> pa.Array:
    """Nested values as JSON. Decimals and times become strings, and bytes become hexadecimal."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_spelled).encode
    if pa.types.is_list(array.type) and array.type.value_type == pa.string():
        # The common case, such as tags, spells each distinct item once.
        items = array.flatten().dictionary_encode(null_encoding="encode")
        spelt = pa.array(map(encode, items.dictionary.to_pylist()), pa.string()).take(items.indices)
        ends = np.r_[0, np.cumsum(unwrap(array.value_lengths().fill_null(0)))].astype(np.int32)
        lists = pa.ListArray.from_arrays(wrap(ends), spelt, mask=array.is_null())
        return pc.binary_join_element_wise(f"{prefix}[", pc.binary_join(lists, ", "), "]", "")
    values = array.to_pylist(maps_as_pydicts="strict")
    return pa.array([None if value is None else prefix + encode(value) for value in values], pa.string())


def _spelled(value: Any) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def _cast(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        if is_text(array.type.value_type) and not array.dictionary.null_count:
            return array.cast(pa.dictionary(array.type.index_type, pa.string()))
        array = _cast(array.dictionary, kind).take(array.indices)
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    return array if array.type == kind else array.cast(kind)
