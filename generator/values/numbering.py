"""Turning serial numbers into distinct numbers that look like the source's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from generator.arrays import wrap
from generator.kernels.random import hashed, permuted
from generator.kernels.search import SortedKeys
from generator.ordering import distinct
from generator.values.learnt import is_rising, require, require_indices
from generator.values.minter import UNLIMITED, Minter, Request

#: Numbers that fill this much of their range count as consecutive.
DENSE = 0.5
_TOP = 2**63 - 1
#: The blocks that hide the source's numbers hold at least this many each, and cover a 16th of the range.
_SMALLEST_BLOCK, _SPARSITY = 8, 16


@dataclass(eq=False)
class Numbering(Minter):
    """Serial numbers are given places, and place p is the number `low + p * step`.

    After `turn` places come the `below` places under `low`, which keeps the count of digits for as long as it
    can be kept. Past the `ceiling`, the places start again one higher, in the gaps that the step leaves.
    """

    low: int
    step: int
    ceiling: int
    turn: int
    below: int

    def __post_init__(self) -> None:
        require(self.step > 0 and self.below >= 0 and -_TOP <= self.low <= self.ceiling <= _TOP, "numbers")

    def numbers(self, serials: np.ndarray, key: np.uint64, fresh: bool, rising: int = 0) -> np.ndarray:
        """A distinct number for each distinct serial. With `fresh`, none is in the source.

        With `rising`, there are that many serials in all, and their numbers keep their order.
        """
        raise NotImplementedError

    def mint(self, request: Request) -> pa.Array:
        return wrap(self.numbers(request.serials, request.key, request.fresh, request.rising))

    @property
    def _steps(self) -> int:
        """The places that lie on the source's step."""
        return (self.ceiling - self.low + 1) // self.step + self.below

    @property
    def _places(self) -> int:
        return min(self._steps * self.step, _TOP)

    def _at(self, places: np.ndarray) -> np.ndarray:
        last = int(places.max(initial=0))
        between: np.ndarray | int = 0
        if last >= self._steps:
            between, places = np.divmod(places, self._steps)
        if self.below and last >= self.turn:
            under = places < self.turn + self.below
            places = places - (places >= self.turn) * (self.below + under * self.turn)
        return (places if self.step == 1 else places * self.step) + (self.low + between)


@dataclass(eq=False)
class Sequence(Numbering, form="sequence"):
    """Counts up from the source's first number, or from after its last."""

    #: The places that the source spans.
    size: int

    def numbers(self, serials: np.ndarray, key: np.uint64, fresh: bool, rising: int = 0) -> np.ndarray:
        return self._at(serials + self.size if fresh else serials)

    def room(self, fresh: bool) -> int:
        return max(0, self._places - self.size * fresh)


@dataclass(eq=False)
class Scatter(Numbering, form="scatter"):
    """The free places of the source's range in a keyed order, then those of each next range of that size.

    It never gives a source number, yet doesn't hold them: it avoids whole blocks of places.
    """

    size: int
    block: int
    #: The blocks to avoid, rising.
    avoided: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 < self.size <= UNLIMITED and self.block > 0, "scattered numbers")
        require_indices(self.avoided, np.int64, -(-self.size // self.block), "avoided numbers")
        require(is_rising(self.avoided), "avoided numbers")

    @cached_property
    def free(self) -> int:
        """The places of the source's range that aren't avoided."""
        overhang = (int(self.avoided[-1]) + 1) * self.block - self.size if len(self.avoided) else 0
        return self.size - len(self.avoided) * self.block + max(0, overhang)

    @cached_property
    def _free_below(self) -> SortedKeys:
        return SortedKeys((self.avoided - np.arange(len(self.avoided))) * self.block)

    def room(self, fresh: bool) -> int:
        return self.free + max(0, self._places // self.size - 1) * self.size

    def numbers(self, serials: np.ndarray, key: np.uint64, fresh: bool, rising: int = 0) -> np.ndarray:
        early = serials < self.free
        if early.all():
            places = self._early(serials, key, rising)
        elif not early.any():
            places = self._later(serials, key, rising)
        else:
            places = np.piecewise(serials, [early], [self._early, self._later], key, rising)
        return self._at(places)

    def _early(self, serials: np.ndarray, key: np.uint64, rising: int) -> np.ndarray:
        places = _spread(key, self.free, serials, rising) if rising else permuted(key, self.free, serials)
        return places + self._free_below.count_up_to(places) * self.block

    def _later(self, serials: np.ndarray, key: np.uint64, rising: int) -> np.ndarray:
        later = serials - self.free
        if rising:
            return self.size + later
        ranges = later // self.size * self.size
        return ranges + self.size + permuted(key, self.size, later - ranges)


def _spread(key: np.uint64, size: int, serials: np.ndarray, count: int) -> np.ndarray:
    """Rising places below `size`: each of `count` serials has a random one in a stretch of its own."""
    width, spare = divmod(size, count := min(count, size))
    starts = serials * width + (serials * (spare / count)).astype(np.int64)
    return starts + (hashed(key, serials) % np.uint64(width)).astype(np.int64)


def numbering(values: np.ndarray, private: bool = False, padded: int = 0) -> Numbering:
    """The scheme of these distinct, rising values. Private ones are never given out again.

    `padded` is the width that zeros fill them up to, if they do.
    """
    low, high = int(values[0]), int(values[-1])
    step = int(np.gcd.reduce(np.diff(values))) if len(values) > 5 else 1
    size = min((high - low) // step + 1, UNLIMITED)
    if len(values) >= DENSE * size and not private:
        return Sequence(low, step, _TOP, 0, 0, size)
    digits = max(len(str(high)), padded)
    least = 1 if padded else 10 ** (digits - 1)
    block = block_size(len(values), size)
    low, size = _widened(low, size, step, block)
    turn, below = -(-(10**digits - low) // step), max(0, (low - least) // step) * (digits < 19)
    places = (values - low) // step
    return Scatter(low, step, _TOP, turn, below, size, block, distinct(places[places < size] // block))


def _widened(low: int, size: int, step: int, block: int) -> tuple[int, int]:
    """A range that starts and ends with a whole block, so that neither end is a source number."""
    before = low // step % block if size * step < UNLIMITED else 0
    return low - before * step, min(-(-(size + before) // block) * block, UNLIMITED)


def scatter(size: int, block: int, avoided: np.ndarray) -> Scatter:
    """Numbers from 0 up to `size`, and past it once those run out."""
    return Scatter(0, 1, _TOP, 0, 0, size, block, avoided)


def block_size(count: int, size: int) -> int:
    return max(_SMALLEST_BLOCK, size // (_SPARSITY * max(1, count)))


def blocks(places: np.ndarray, size: int) -> tuple[int, np.ndarray]:
    """A size of block, and the blocks that hold these places among the first `size`."""
    block = block_size(len(places), size)
    return block, distinct(places[places < size].astype(np.int64) // block)
