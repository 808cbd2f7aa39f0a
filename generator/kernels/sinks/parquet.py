"""Dictionary codes for Parquet: finding those of numbers, and packing them.

They are packed in the format's hybrid of run lengths and bit packing, with packed runs alone.
A run is a byte that counts its groups, and the groups: eight values each, the first in the lowest bits.
Looking for repeats would cost several times as much, and the page's compression finds them anyway.
"""

import numpy as np
from numpy import uint64

from generator.kernels.instructions import store
from generator.kernels.jit import kernel

#: The most groups that one byte can count.
_RUN_GROUPS = 63
#: Odd, with its bits in no pattern, so that a product's high bits depend on all of a number's.
_SCATTER = uint64(0x9E3779B97F4A7C15)


@kernel
def number_distinct(values: np.ndarray, bits: int, codes: np.ndarray, firsts: np.ndarray) -> int:
    """Give equal values the same code, note where each code first stands, and return how many there are.

    The hash table has `2**bits` slots. `firsts` is shorter, and if the codes outgrow it this returns -1.
    """
    known, known_codes = np.zeros(1 << bits, values.dtype), np.full(1 << bits, -1, np.int32)
    shift, mask, count = uint64(64 - bits), uint64((1 << bits) - 1), 0
    for i in range(uint64(len(values))):
        value = values[i]
        slot = (uint64(value) ^ uint64(value) >> uint64(32)) * _SCATTER >> shift
        while known_codes[slot] >= 0 and known[slot] != value:
            slot = (slot + uint64(1)) & mask
        if known_codes[slot] < 0:
            if count == len(firsts):
                return -1
            known[slot], known_codes[slot], firsts[count] = value, count, i
            count += 1
        codes[i] = known_codes[slot]
    return count


def packed_room(count: int, width: int) -> int:
    """The most bytes that `pack` touches."""
    groups = count // 8 + 1
    return groups * width + groups // _RUN_GROUPS + 16


@kernel
def pack(values: np.ndarray, width: int, out: np.ndarray, at: int) -> int:
    """Write values of 1 to 31 bits from `at` on, and return where they end. Zeros fill the last group."""
    bits = uint64(width)
    for start in range(0, len(values), 8 * _RUN_GROUPS):
        run = values[start : start + 8 * _RUN_GROUPS]
        groups = (len(run) + 7) // 8
        out[at] = groups << 1 | 1
        at += 1
        end = at + groups * width
        # A whole group of narrow values is one word.
        whole = len(run) // 8 if width <= 8 else 0
        for group in range(uint64(whole)):
            word = uint64(0)
            for k in range(uint64(8)):
                word |= uint64(run[uint64(8) * group + k]) << k * bits
            store(out, at, word)
            at += width
        word, filled = uint64(0), uint64(0)
        for k in range(uint64(8 * whole), uint64(len(run))):
            word |= uint64(run[k]) << filled
            filled += bits
            store(out, at, word)
            at += int(np.int64(filled >> uint64(3)))
            word >>= filled & uint64(56)
            filled &= uint64(7)
        out[at + (filled > 0) : end] = 0
        at = end
    return at
