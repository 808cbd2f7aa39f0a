"""What numbers and times share: int64 ticks on a scale, between which new values can lie."""

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from generator.arrays import flags
from generator.columns.column import Column
from generator.kernels.random import shuffled, stream
from generator.kernels.ticks import NULL

#: A column with no more values than this is picked, not blended.
FEW_VALUES = 12
#: The share of rows that may break a rule that is still believed.
DIRT = 0.01


class Room(NamedTuple):
    """How far each value may move down and up: in steps, and then in whole leaps."""

    steps_down: np.ndarray
    steps_up: np.ndarray
    leaps_down: np.ndarray
    leaps_up: np.ndarray


class Measure(Column):
    ranked = measured = True
    _learnt: ClassVar[tuple[str, ...]] = ("step",)
    #: What one tick is worth, in seconds for times. None where ticks aren't evenly spaced.
    unit: Fraction | None = Fraction(1)
    #: The ticks in the longer of two strides that new values take, if there are two.
    leap = 0

    def __init__(self, name: str, array: pa.Array, reason: str) -> None:
        self.type = array.type
        super().__init__(name, array.type, self.encode(array), reason)
        self.blended = self.distinct > FEW_VALUES

    def set_levels(self, levels: np.ndarray, codes: np.ndarray, counts: np.ndarray, variants: int) -> None:
        super().set_levels(levels, codes, counts, variants)
        values = self.levels[self.finite(self.levels)]
        self.low, self.high = (int(values[0]), int(values[-1])) if len(values) else (0, 0)

    @abstractmethod
    def _ticks(self, array: pa.Array) -> np.ndarray:
        """The ticks of an array, with any value under its nulls."""

    def encode(self, array: pa.Array) -> np.ndarray:
        ticks = self._ticks(array).astype(np.int64)
        if array.null_count:
            ticks[flags(array.is_null())] = NULL
        return ticks

    def plain_values(self) -> list[object]:
        return list(self.real(self.levels[self.nullable :]).tolist())

    def identity(self) -> bytes:
        return super().identity() + str(self.unit).encode()

    def finite(self, ticks: np.ndarray) -> np.ndarray:
        return ticks != NULL

    @cached_property
    def atoms(self) -> np.ndarray:
        return super().atoms | ~self.finite(self.levels)

    @cached_property
    def step(self) -> int:
        """The widest spacing, in ticks, of a grid that holds all values but zero and a few dirty ones."""
        values, counts = self._nonzero()
        if self.unit is None or not len(values):
            return 1
        handfuls = np.resize(values[shuffled(stream("step"), len(values))[:96]], (8, 12))
        if self.numeric and self.blended:  # The grid needn't pass through zero, as with prices in .99.
            spans, handfuls = values - values[0], handfuls - handfuls[:, :1]
        else:
            spans = values
        steps = {1, int(np.gcd.reduce(spans)), *np.gcd.reduce(handfuls, axis=1).tolist()} - {0}
        dirt = 2 * DIRT * counts.sum()
        return max(step for step in steps if counts[values % step != self._phase_of(step)].sum() <= dirt)

    @cached_property
    def phase(self) -> int:
        """What the values leave when they are divided by the step."""
        return self._phase_of(self.step)

    def _phase_of(self, step: int) -> int:
        values, counts = self._nonzero()
        if step == 1 or not (self.numeric and self.blended and len(values)):
            return 0
        phases, places = np.unique(values % step, return_inverse=True)
        return int(phases[np.bincount(places, counts).argmax()])

    def _nonzero(self) -> tuple[np.ndarray, np.ndarray]:
        usable = self.finite(self.levels) & (self.levels != 0)
        return self.levels[usable], self.counts[usable]

    def on_grid(self, ticks: np.ndarray) -> np.ndarray:
        return ticks % self.step == self.phase

    def real(self, ticks: np.ndarray) -> np.ndarray:
        """Ticks as floats, with NaN for null."""
        assert self.unit is not None
        return np.where(ticks == NULL, np.nan, ticks * float(self.unit.numerator) / self.unit.denominator)

    def nearest(self, real: np.ndarray) -> np.ndarray:
        """The nearest points of the grid to finite floats."""
        assert self.unit is not None
        steps = np.rint((real * self.unit.denominator / self.unit.numerator - self.phase) / self.step)
        return steps.clip(-(2**62) // self.step, 2**62 // self.step).astype(np.int64) * self.step + self.phase

    def limits(self) -> tuple[int, int]:
        """The least and greatest ticks that the type can hold."""
        return -(2**62), 2**62

    def wrapped(self, ticks: np.ndarray) -> np.ndarray:
        """The result of arithmetic, brought onto the scale."""
        return ticks

    def allows(self, ticks: np.ndarray) -> np.ndarray:
        if not self.blended:
            return super().allows(ticks)
        allowed = (ticks >= self.low) & (ticks <= self.high)
        if self.step > 1:
            allowed &= self.on_grid(ticks) | (ticks == 0)
        return allowed | (ticks == NULL) if self.nullable else allowed

    def room(self, values: np.ndarray, open_: np.ndarray) -> Room:
        """Share out each open gap between rising values: each side takes the half next to it."""
        down, up = halves(np.where(open_, np.diff(values) // self.step, 0))
        return Room(down, up, np.zeros_like(down), np.zeros_like(up))


def halves(gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the values around these gaps, the whole strides that each may take down and up."""
    inside = (gaps - 1).clip(0)
    return np.r_[0, inside // 2], np.r_[inside - inside // 2, 0]
