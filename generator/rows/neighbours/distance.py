"""The space in which rows are near or far."""

from typing import NamedTuple, cast

import numpy as np

from generator.columns import Column
from generator.columns.measure import Measure
from generator.frequencies import mid_ranks

#: Ranks are whole numbers up to this, so that float32 sums them exactly on any machine.
_RANKS = 4096


class Space(NamedTuple):
    #: A line for each feature, with a value for each row.
    points: np.ndarray
    #: What a mismatch costs in each feature that is a category; 0 in the others.
    penalties: np.ndarray
    #: Whether differences are squared before they are summed.
    squared: bool

    def of(self, rows: np.ndarray) -> "Space":
        """These rows alone, and only the features in which they differ."""
        points = self.points[:, rows]
        varied = (points != points[:, :1]).any(1)
        return Space(points[varied], self.penalties[varied], self.squared)


def rank_space(columns: list[Column]) -> Space:
    """Differences of ranks from 0 to 1, and 0.5 for each category that differs."""
    used = [column for column in columns if not column.minted]
    lines = [np.rint(_RANKS * _ranks(column)) if column.ranked else column.codes for column in used]
    return _space(
        lines, [0 if column.ranked else _RANKS / 2 for column in used], len(columns[0].codes), False
    )


def euclidean_space(columns: list[Column]) -> Space:
    """Numbers as they are. As in SMOTE-NC, their median deviation is the size of any other difference."""
    used = [column for column in columns if not column.minted]
    values = {column: _centred(cast(Measure, column)) for column in used if column.numeric}
    size = float(np.median([line.std() for line in values.values()] or [1])) or 1
    lines = [values[c] / size if c in values else _ranks(c) * 12**0.5 if c.ranked else c.codes for c in used]
    return _space(lines, [0 if column.ranked else 1 for column in used], len(columns[0].codes), True)


def _space(lines: list[np.ndarray], penalties: list[float], rows: int, squared: bool) -> Space:
    return Space(
        np.array(lines, np.float32).reshape(len(lines), rows), np.array(penalties, np.float32), squared
    )


def _ranks(column: Column) -> np.ndarray:
    return (mid_ranks(column.counts) / len(column.codes))[column.codes]


def _centred(column: Measure) -> np.ndarray:
    """Nulls stand at the median. Far values are drawn in so that their squares fit in float32."""
    finite, real = column.finite(column.ticks), column.real(column.ticks)
    halves = np.where(finite, real / 2, 0)  # The difference of two floats may not be one.
    return 2 * ((halves - np.median(halves[finite])) * finite).clip(-5e14, 5e14) if finite.any() else halves
