"""Work done by NumPy's unstable sort, which runs on vector instructions where its other routines don't."""

import numpy as np

#: Shorter arrays sort faster than they are packed. In longer ones, three row numbers don't fit 63 bits.
_PACKED_ROWS = range(2000, 2**21)
_BITS = 21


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


def _codes(key: np.ndarray) -> np.ndarray:
    """Integers of `_BITS` bits in the key's order: its own if it holds such, and otherwise its ranks."""
    if key.min() >= 0 and float(key.max()) < 2**_BITS and ((whole := key.astype(np.int64)) == key).all():
        return whole
    return np.unique(key, return_inverse=True)[1]
