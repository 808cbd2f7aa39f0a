"""Arrow columns as lines of CSV.

The writers of pyarrow and Polars take several times as long over floats and times, and pyarrow's
quotes all text and gives small numbers an exponent.
"""

from collections.abc import Container, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
from pyarrow import types

from generator.arrays import array_of, flags, fresh, unwrap
from generator.errors import HundredfoldError
from generator.kernels.calendar import FIRST_DAY, LAST_DAY
from generator.kernels.instructions import SLACK
from generator.kernels.sinks import csv as kernels
from generator.kernels.sinks.csv import Cells
from generator.quoting import quoted

_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_BOOLEANS = array_of(["false", "true"])
_LONGEST_INTEGER, _LONGEST_TIME = len("-9223372036854775808."), len("2024-01-31 23:59:59.123456789+00:00")
_DAY = 86_400
# Not far beyond, Arrow prints "<value out of range>" in place of a date.
_MOST_SECONDS = 30_000 * 366 * _DAY


def lines(columns: Sequence[pa.Array], fine: Container[int] = ()) -> pa.Buffer:
    """A null is an empty cell, and empty text is `""`.

    Times in the `fine` columns always have a fraction of a second, and others only where it isn't zero.
    """
    spans = fresh(len(columns) * len(columns[0]), np.int64).reshape(len(columns), -1)
    texts, used, size, everywhere = [], 0, spans.size, np.ones(len(columns[0]), bool)
    for index, column in enumerate(columns):
        values, codes = _coded(column)
        text, own = _cells(values, index in fine)
        known = flags(column.is_valid()) if column.null_count or values.null_count else everywhere
        size += kernels.place(own, codes, known, used, spans[index])
        texts.append(text)
        used += len(text)
    cells, out = fresh(used + SLACK, np.uint8), fresh(size + SLACK, np.uint8)
    np.concatenate(texts, out=cells[:used])
    kernels.join(cells, spans, out)
    return pa.py_buffer(out[:size])


def has_fractions(column: pa.Array) -> bool:
    """Whether this is a column of times that aren't all whole seconds."""
    is_timed = types.is_time(column.type) or types.is_timestamp(column.type)
    return is_timed and bool(
        (_integers(column) % 10 ** _PLACES[column.type.unit])[flags(column.is_valid())].any()
    )


def header(names: Sequence[str]) -> bytes:
    """Names are always quoted. DuckDB decides from the first lines whether a file has quotes at all."""
    return (",".join(map(quoted, names)) + "\n").encode()


def _coded(column: pa.Array) -> tuple[pa.Array, np.ndarray | None]:
    """The values to spell, and each row's place among them unless it has its own."""
    if types.is_boolean(column.type):
        return _BOOLEANS, _frozen(flags(column).astype(np.int32))
    if not types.is_dictionary(column.type):
        return column, None
    if len(column.dictionary) > len(column) or not len(column.dictionary):
        return column.dictionary_decode(), None
    return column.dictionary, _frozen(unwrap(column.indices).astype(np.int32, copy=False))


def _cells(column: pa.Array, fine: bool) -> Cells:
    """Those of nulls are arbitrary."""
    kind = column.type
    if column.null_count == len(column):
        return np.empty(0, np.uint8), np.zeros(len(column), np.int64)
    if types.is_floating(kind):
        return _floats(column)
    if types.is_decimal(kind):
        return _decimals(column)
    if types.is_duration(kind) or (types.is_integer(kind) and kind != pa.uint64()):
        return _numbers(_integers(column), np.zeros(len(column), np.int64))
    if types.is_date(kind) or types.is_time(kind) or types.is_timestamp(kind):
        return _times(column, fine)
    return _text(column)


def _text(column: pa.Array) -> Cells:
    try:
        text = column if column.type == pa.string() else column.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise HundredfoldError(
            f"CSV can't hold a column of type {column.type}. Use --format parquet or arrow."
        ) from None
    offsets = np.frombuffer(text.buffers()[1], np.int32 if text.type == pa.string() else np.int64)
    offsets = offsets[text.offset : text.offset + len(text) + 1].astype(np.int64)
    data = _frozen(np.frombuffer(text.buffers()[2], np.uint8)[: offsets[-1]])
    room = fresh(2 * (offsets[-1] - offsets[0] + len(offsets)), np.uint8)
    more, spans = kernels.quoted(data, offsets, room)
    return np.concatenate([data, more]) if len(more) else data, spans


def _numbers(ticks: np.ndarray, scales: np.ndarray, trim: bool = False) -> Cells:
    most = max(0, int(scales.max()))
    room = fresh((len(ticks) + 1) * (_LONGEST_INTEGER + most), np.uint8)
    return kernels.numbers(_frozen(ticks), scales, most, trim, room)


def _floats(column: pa.Array) -> Cells:
    if column.type != pa.float64():
        # By way of text, so that the float32 nearest to 0.1 stays 0.1.
        column = column.cast(pa.string()).cast(pa.float64())
    values = unwrap(column, "f8")
    if column.null_count:
        values = (values.view(np.int64) * flags(column.is_valid())).view(np.float64)
    ticks, scales = kernels.shortest_decimals(_frozen(values))
    text, spans = _numbers(ticks, scales, trim=True)
    if len(rare := np.flatnonzero(scales == kernels.NO_SCALE)):
        more, others = _text(array_of([np.format_float_positional(x, trim="0") for x in values[rare]]))
        spans[rare] = others + (len(text) << kernels.LENGTH_BITS)
        text = np.concatenate([text, more])
    return text, spans


def _decimals(column: pa.Array) -> Cells:
    scale = column.type.scale
    if types.is_decimal128(column.type) and scale >= 0:
        low, high = unwrap(column, "2i8").T
        if np.array_equal(high, low >> 63):
            return _numbers(low.copy(), np.full(len(column), scale, np.int64))
    # Arrow's own text has an exponent at other scales.
    return _text(column if 0 <= scale <= 6 else array_of([_plain(value) for value in column.to_pylist()]))


def _plain(value: Decimal | None) -> str:
    return "" if value is None else f"{value:f}"


def _times(column: pa.Array, fine: bool) -> Cells:
    kind = column.type
    date, clock = not types.is_time(kind), not types.is_date(kind)
    places = _PLACES[kind.unit] if clock else 0
    ticks = _integers(column) if clock else _integers(column.cast(pa.date32())) * _DAY
    if column.null_count:
        ticks = ticks * flags(column.is_valid())
    seconds = ticks // 10**places
    first, last = seconds.min(), seconds.max()
    if first // _DAY < FIRST_DAY or last // _DAY > LAST_DAY:
        if not -_MOST_SECONDS < first <= last < _MOST_SECONDS:
            raise HundredfoldError(
                "CSV can't hold a date more than 30,000 years away. Use --format parquet or arrow."
            )
        return _text(column)
    utc = types.is_timestamp(kind) and kind.tz is not None
    room = fresh((len(ticks) + 1) * _LONGEST_TIME, np.uint8)
    return kernels.times(
        seconds - FIRST_DAY * _DAY, ticks - seconds * 10**places, places, (date, clock, utc, fine), room
    )


def _integers(column: pa.Array) -> np.ndarray:
    sign = "u" if types.is_unsigned_integer(column.type) else "i"
    return _frozen(unwrap(column, f"{sign}{column.type.byte_width}").astype(np.int64, copy=False))


def _frozen(values: np.ndarray) -> np.ndarray:
    """Arrow's buffers may be writable or not, and numba would compile a kernel for each."""
    values.flags.writeable = False
    return values
