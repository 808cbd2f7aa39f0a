"""Between NumPy and Arrow, without copies. pyarrow's own conversions import pandas, which is slow."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

# Freeing one large block teaches glibc to keep smaller ones, as mallopt(3) describes under
# M_MMAP_THRESHOLD. Otherwise each of NumPy's temporary arrays is returned to the system and faulted in again.
np.empty(30 << 20, np.uint8)


def fresh(count: int, dtype: DTypeLike) -> np.ndarray:
    """An empty array from Arrow's pool, which reuses memory where NumPy would fault in new pages."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)


def bitmap(flags: np.ndarray | None) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))


def wrap(values: np.ndarray, type_: pa.DataType | None = None, valid: np.ndarray | None = None) -> pa.Array:
    """Fixed-width values as an Arrow array of that type."""
    data = bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(
        type_ or pa.from_numpy_dtype(values.dtype), len(values), [bitmap(valid), data]
    )


def unwrap(array: pa.Array, dtype: DTypeLike | None = None) -> np.ndarray:
    """The values of a fixed-width array. Those under nulls are arbitrary."""
    dtype = array.type.to_pandas_dtype() if dtype is None else dtype
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def flags(array: pa.Array) -> np.ndarray:
    """A boolean array, with null as false."""
    bits = np.frombuffer(array.buffers()[1], np.uint8)
    values = np.unpackbits(bits, count=array.offset + len(array), bitorder="little")[array.offset :].view(
        bool
    )
    return values & flags(array.is_valid()) if array.null_count else values


def decoded(array: pa.Array) -> pa.Array:
    """The values themselves, if they are in a dictionary."""
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def masked(array: pa.Array, valid: np.ndarray | None) -> pa.Array:
    """An array of any type, with null where it is not valid."""
    return array if valid is None or valid.all() else array.take(wrap(np.arange(len(valid)), valid=valid))


def is_number(type_: pa.DataType) -> bool:
    return pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_decimal(type_)


def is_text(type_: pa.DataType) -> bool:
    return type_ in (pa.string(), pa.large_string())


def array_of(texts: Sequence[str] | Sequence[bytes]) -> pa.Array:
    """Large strings, as from `pa.array`, which would import pandas."""
    encoded = [value.encode() if isinstance(value, str) else value for value in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.LargeStringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def widest_cell(array: pa.Array | pa.ChunkedArray) -> int:
    """About the most bytes that one of the values takes, once it is out of any dictionary."""
    kind = array.type
    if isinstance(array, pa.ChunkedArray):
        return max(map(widest_cell, array.chunks), default=0)
    if isinstance(array, pa.ExtensionArray):
        return widest_cell(array.storage)
    if pa.types.is_dictionary(kind):
        return widest_cell(array.dictionary)
    if pa.types.is_struct(kind):
        return sum(map(widest_cell, array.flatten()))
    if isinstance(array, pa.ListArray | pa.LargeListArray):
        return int(np.diff(unwrap(array.offsets)).max(initial=0)) * widest_cell(array.values)
    if is_text(kind) or kind in (pa.binary(), pa.large_binary(), pa.string_view(), pa.binary_view()):
        offsets = np.frombuffer(array.cast(pa.large_binary()).buffers()[1], np.int64)
        return int(np.diff(offsets).max(initial=0))
    return array.nbytes // max(1, len(array))


def ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ranges of numbers, end to end: for each entry, which range it is in, and the number."""
    which = np.repeat(np.arange(len(sizes)), sizes)
    return which, np.arange(len(which)) + (starts - np.cumsum(sizes) + sizes)[which]
