"""Ordering and counting values: without a sort, or with NumPy's unstable one, which runs on vectors."""

import numpy as np

#: Shorter arrays sort faster than they are packed. In longer ones, three row numbers don't fit 63 bits.
_PACKED_ROWS = range(2000, 2**21)
_BITS = 21
#: Counting is the faster while its table has at most this many slots for each value.
_SLOTS_PER_VALUE = 4


def stable_order(*keys: np.ndarray) -> np.ndarray:
    """The order of the rows by these keys, the first foremost. Ties keep their order. NaN is last."""
    size = len(keys[0])
    if size not in _PACKED_ROWS or len(keys) > 2:
        return np.lexsort(keys[::-1])
    packed = np.arange(size)
    for place, key in enumerate(reversed(keys), 1):
        packed |= _codes(key) << place * _BITS
    packed.sort()
    return packed & 2**_BITS - 1


def distinct(integers: np.ndarray) -> np.ndarray:
    """`np.unique(integers)`, which hashes them and so takes ten times as long if there are many."""
    rising = np.sort(integers, axis=None)
    return rising[np.r_[True, rising[1:] != rising[:-1]][: len(rising)]]


def counted(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct values in order, each one's place among them, and their counts, as from `np.unique`.

    Integers that lie close together, apart from the least, which may stand for null, need no sort.
    """
    if values.dtype.kind == "i" and len(values) >= _PACKED_ROWS.start:
        least, most = values.min(), values.max()
        floor = int(values.min(initial=most, where=values != least)) - 1
        if least < most and int(most) - floor <= _SLOTS_PER_VALUE * len(values):
            slots = np.maximum(values, floor, dtype=np.int64) - floor
            used = np.flatnonzero(counts := np.bincount(slots))
            levels = np.r_[least, used[1:] + floor].astype(values.dtype)
            return levels, (np.cumsum(counts > 0) - 1).take(slots), counts[used]
    return np.unique(values, return_inverse=True, return_counts=True)


def _codes(key: np.ndarray) -> np.ndarray:
    """Integers of `_BITS` bits in the key's order: its own if it holds such, and otherwise its ranks."""
    if key.min() >= 0 and float(key.max()) < 2**_BITS and ((whole := key.astype(np.int64)) == key).all():
        return whole
    return counted(key)[1]
