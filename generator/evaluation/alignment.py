"""Brings a column of any tool's output to the type of the source's, so that the two can be compared."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.arrays import is_number, is_text
from generator.columns.written_time import WrittenMoment, written_moment

_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


@dataclass(frozen=True)
class Aligned:
    """Two columns of one type. `output` is None where its values can't be compared with the source's."""

    source: pa.Array
    output: pa.Array | None
    exact: bool
    #: The output's texts that aren't times, where the source's are.
    strays: pa.Array | None = None


def family(kind: pa.DataType) -> str:
    """A type without its width or unit, which tools choose as they please."""
    for name in ("integer", "floating", "decimal", "date", "time", "duration", "nested"):
        if getattr(pa.types, f"is_{name}")(kind):
            return name
    if pa.types.is_timestamp(kind):
        return "zoned timestamp" if kind.tz else "timestamp"
    return str(kind)


def plain(table: pa.Table) -> pa.Table:
    """The table in the layouts that all of Arrow's functions take, with nulls allowed anywhere."""
    columns = [_plain(column) for column in table.columns]
    fields = [f.with_type(c.type).with_nullable(True) for f, c in zip(table.schema, columns, strict=True)]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        words = _plain_type(column.type.value_type)
        return pa.chunked_array([c.dictionary.cast(words).take(c.indices) for c in column.chunks], words)
    return column if (kind := _plain_type(column.type)) == column.type else column.cast(kind)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return _plain_type(kind.storage_type)
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return pa.decimal128(kind.precision, kind.scale)
    if pa.types.is_large_string(kind):
        return pa.string()
    return pa.binary() if pa.types.is_large_binary(kind) else kind


def align(source: pa.Array, output: pa.Array) -> Aligned:
    """Convert the output if that loses nothing, or else both to a wider type. Times in text become times."""
    if written := written_moment("", source, ""):
        return _as_times(written, source, output)
    return align_types(source, output)


def as_compared(source: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column of the source, with times in place of any that it holds as text."""
    whole = (
        source.combine_chunks() if isinstance(source, pa.ChunkedArray) and is_text(source.type) else source
    )
    return written.as_moments(whole) if (written := written_moment("", whole, "")) else source


def _as_times(written: WrittenMoment, source: pa.Array, output: pa.Array) -> Aligned:
    """Text that isn't such a time becomes null, so that a few bad cells don't hide the rest."""
    if is_text(output.type):
        readable = written.readable(output)
        strays = output.filter(pc.invert(readable))
        times = written.as_moments(pc.if_else(readable, output, None))
        return Aligned(written.as_moments(source), times, not len(strays), strays)
    if written.suffix and pa.types.is_timestamp(output.type):
        output = written.on_wall_clock(output)
    return align_types(written.as_moments(source), output)


def align_types(source: pa.Array, output: pa.Array) -> Aligned:
    """As `align`, but text stays text."""
    if output.type == source.type:
        return Aligned(source, output, True)
    if output.type == pa.float32():
        output = output.cast(pa.string()).cast(pa.float64())  # so that 0.1 stays 0.1
    converted = _cast(output, source.type)
    if converted is not None and not _rounded(output, converted):
        return Aligned(source, converted, True)
    if is_number(source.type):
        return Aligned(source.cast(pa.float64(), safe=False), _as_floats(output), False)
    if pa.types.is_temporal(source.type):
        wider = pa.time64("us") if pa.types.is_time(source.type) else pa.timestamp("us")
    else:
        wider = pa.string()
    real, made = (_cast(values, wider, safe=False) for values in (source, output))
    return Aligned(source, None, False) if real is None or made is None else Aligned(real, made, False)


def _cast(values: pa.Array, kind: pa.DataType, safe: bool = True) -> pa.Array | None:
    try:
        return values.cast(kind, safe=safe)
    except pa.ArrowException:
        return None


def _rounded(output: pa.Array, converted: pa.Array) -> bool:
    """Arrow's safe casts still round a float to a decimal, a number to a boolean and a time to its day."""
    if is_number(output.type) and (pa.types.is_decimal(converted.type) or converted.type == pa.bool_()):
        before, after = (
            values.cast(pa.float64(), safe=False).fill_null(0).to_numpy() for values in (output, converted)
        )
        return not np.allclose(before, after, rtol=1e-12, atol=0)
    if pa.types.is_timestamp(output.type) and pa.types.is_date(converted.type):
        return not pc.floor_temporal(output, unit="day").equals(output)
    return False


def _as_floats(values: pa.Array) -> pa.Array | None:
    """Text that isn't a number becomes null, so that a few bad cells don't hide the rest."""
    if values.type == pa.string():
        values = pc.if_else(pc.match_substring_regex(values, _NUMBER), pc.utf8_trim_whitespace(values), None)
    return _cast(values, pa.float64(), safe=False)
