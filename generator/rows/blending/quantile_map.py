"""Blending a column: between its donors' ranks and calibrated, or linear in its values."""

import numpy as np

from generator.columns.measure import Measure
from generator.errors import HundredfoldError
from generator.kernels.random import permuted, stream
from generator.kernels.rows import blending, quantiles
from generator.learning.new_values import intervals

#: The intervals that stay apart at each end of a run of equal ones.
_GUARD = 3


class QuantileMap:
    """From a blended rank to a value.

    The base rows that hold no atom are ranked by class and value, ties in a keyed order. Each rank stands
    for an interval of values. Blending crowds ranks toward the middle, and the calibration undoes that: for
    the start of each blended rank, it gives the place among the intervals that restores the distribution.
    """

    calibration: np.ndarray

    def __init__(self, column: Measure, classes: np.ndarray, atoms: np.ndarray) -> None:
        rows = permuted(stream("ties", column.name), len(classes), np.arange(len(classes)))
        rows = rows[((classes >= 0) & ~atoms[column.codes])[rows]]
        rows = quantiles.sorted_by(column.codes, len(column.levels), rows)
        same_class = np.ones(len(rows[1:]), bool)
        if last_class := int(classes.max()):
            rows = quantiles.sorted_by(classes, last_class + 1, rows)
            same_class = np.diff(classes[rows]) == 0
        self.rows = rows
        #: A rank is left out after each class, so that each has a calibration of its own. Atoms have -1.
        self.ranks = np.full(len(classes), -1, np.int32)
        self.ranks[rows] = np.cumsum(np.r_[0, 2 - same_class])[: len(rows)]
        self._sizes = np.diff(np.flatnonzero(np.r_[True, ~same_class, True])) if len(rows) else rows
        self.steps, codes = (column.step, column.leap), column.codes[rows]
        self.intervals = intervals(column, codes, column.levels[codes], same_class, leaps=True)

    def calibrate(self, partners: np.ndarray, nearness: int) -> np.ndarray:
        """The calibration for blends with these partners.

        A uniform weight spreads each edge evenly over the ranks that it reaches, so both distributions are
        sums over the edges, and need no pilot run.
        """
        sizes = self._sizes
        changes, wanted = np.zeros((2, sizes.sum() + len(sizes)))
        quantiles.spread_edges(self.ranks, partners, nearness, changes, wanted)
        calibration = np.zeros(len(wanted))
        for index, (size, first) in enumerate(zip(sizes, np.cumsum(sizes) - sizes, strict=True)):
            cells = slice(first + index, first + index + size)
            blended = np.r_[0, np.cumsum(np.cumsum(changes[cells]).clip(0) + 1e-12)]
            places = np.interp(blended, np.r_[0, np.cumsum(wanted[cells] + 1e-12)], np.arange(size + 1))
            calibration[cells.start : cells.stop + 1] = first + np.minimum(places, size - 1e-6)
        return calibration

    def packed(self) -> tuple[np.ndarray, int, np.ndarray]:
        """The calibration in fixed point, its bits of fraction, and the intervals, for `quantiles.blend`.

        A long run of equal intervals becomes one, so that more of them fit the cache. A blended rank is
        spread evenly over its intervals, so the few that can share one with another value stay as they are.
        """
        places = self.calibration
        if len(places) != len(self.rows) + len(self._sizes) or not (places < len(self.rows)).all():
            raise HundredfoldError(
                "The model file is damaged (a calibration doesn't fit). Fit the source again."
            )
        lowest, room = self.intervals.T
        changes = np.ones(len(lowest) + 1, bool)
        changes[1:-1] = (lowest[1:] != lowest[:-1]) | (room[1:] != 1) | (room[:-1] != 1)
        near_change = changes.copy()
        for distance in range(1, _GUARD + 1):
            near_change[distance:] |= changes[:-distance]
            near_change[:-distance] |= changes[distance:]
        starts = np.flatnonzero(near_change)
        fine = 32 - len(starts).bit_length()
        fixed = np.interp(places, starts, np.arange(len(starts))) * 2.0**fine
        return fixed.astype(np.uint32), fine, self.intervals.take(starts[:-1], axis=0)


class Line:
    """The textbook's straight line between two values, rounded to the column's step."""

    def __init__(self, column: Measure) -> None:
        self.column = column
        self.usable = column.finite(column.ticks) & column.on_grid(column.ticks)
        self.values = column.real(column.ticks) if column.unit is None else column.ticks

    def apply(self, base: np.ndarray, drawn: np.ndarray, out: np.ndarray) -> None:
        if self.column.unit is not None:
            blending.interpolate(self.values, self.usable, self.column.step, base, drawn, out)
        else:
            blending.interpolate(self.values, self.usable, 0, base, drawn, real := self.column.real(out))
            out[:] = self.column.nearest(real)
