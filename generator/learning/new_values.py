"""Where a number or a time may take values that the source doesn't have."""

import numpy as np

from generator.columns.measure import Measure
from generator.kernels.rows import quantiles

#: New values lie only between values with at most this many source rows,
_RARE = 3
#: in a column where this share of the values occur once.
_SINGLES = 0.25
#: A gap this many times as wide as the next few on both sides is a void, as before a lone 999.
_VOID, _NEARBY = 3, 5


def intervals(
    column: Measure,
    codes: np.ndarray,
    values: np.ndarray,
    joined: np.ndarray | bool,
    leaps: bool,
    owners: np.ndarray | None = None,
) -> np.ndarray:
    """For each of these rising values, the interval of new values that it stands for.

    An interval is its lowest value and its room, as `quantiles.values_at` reads them. `joined` tells the gaps
    that lie within a class. Without `leaps`, the intervals don't overlap. Where an entity fixes the column,
    `owners` counts the entities with each level: a birth date is rare however many rows its owner has.
    """
    if not len(values):
        return np.zeros((0, 2), np.int64)
    counts, atoms = column.counts, column.atoms
    if owners is not None:
        counts, atoms = owners, atoms & ((owners > _RARE) | ~column.finite(column.levels))
    if not column.blended or (counts <= column.variants).sum() < _SINGLES * (~atoms).sum():
        return np.c_[values, np.ones(len(values), np.int64)]
    rare = (counts <= _RARE * column.variants) & ~atoms & column.on_grid(column.levels)
    stretch = np.cumsum(~rare)[codes]
    real, nearby = column.real(values), _NEARBY * column.variants
    real = np.pad(real, nearby, "edge")
    with np.errstate(all="ignore"):
        gaps, reaches = np.diff(real)[nearby:-nearby], real[nearby:] - real[:-nearby]
        usual = gaps <= _VOID * np.maximum(reaches[: len(gaps)], reaches[nearby + 1 :])
    open_ = joined & rare[codes[:-1]] & rare[codes[1:]] & (np.diff(stretch) == 0) & usual
    room = column.room(values, open_)
    if not leaps:
        room = room._replace(leaps_down=0 * values, leaps_up=0 * values)
    lowest = values - room.steps_down * column.step - room.leaps_down * column.leap
    return np.c_[
        lowest, room.steps_down + room.steps_up + 1 + (room.leaps_down + room.leaps_up << quantiles.STEP_BITS)
    ]
