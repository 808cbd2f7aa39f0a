"""Telling a rule from luck.

A rule must be nearly always kept, shuffled rows must break it far more often, and the difference must be
too large for luck to explain in any of the rules that were tried (Bonferroni's correction).
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from generator.columns.measure import DIRT
from generator.kernels.random import permuted, stream
from generator.rules.rule import BY_CHANCE, CONTRAST, Rule, sample, source_ticks, tolerance

#: How often luck may pass for a rule of one kind, in a table that has none.
FALSE_ALARMS = 0.02
#: Up to this many rows, each is matched with every other, since one shuffle would say too little.
_FEW_ROWS = 48
#: Most rules show their evidence on this many rows.
_FIRST_LOOK = 4096


def shuffle(rows: int) -> np.ndarray:
    """Row numbers in an order that depends on their count alone. Don't write to them."""
    return _small_shuffle(rows) if rows <= 2**16 else _small_shuffle.__wrapped__(rows)


@lru_cache(16)
def _small_shuffle(rows: int) -> np.ndarray:
    return permuted(stream("chance", 0), rows, np.arange(rows)) if rows else np.arange(0)


def surprise(trials: ArrayLike, breaks: ArrayLike, chance: ArrayLike) -> np.ndarray:
    """Minus the log of Chernoff's bound on so few breaks, if each trial had that chance of one."""
    trials, chance = np.maximum(trials, 0), np.clip(chance, 1e-12, 1 - 1e-12)
    share = np.clip(breaks / np.maximum(trials, 1), 1e-12, chance)
    return trials * (share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance)))


def needed_surprise(tried: float) -> float:
    """The `surprise` that luck seldom reaches in any of so many tries."""
    return math.log(max(1, tried)) - math.log(FALSE_ALARMS)


def log_factorials(most: int) -> np.ndarray:
    """log(n!) for n from 0 to `most`."""
    return np.r_[0, np.log(np.arange(1, most + 1)).cumsum()]


def agreement(groups: np.ndarray, codes: np.ndarray) -> tuple[int, int, float]:
    """How well equal groups go with equal codes, as the arguments of `surprise`.

    Each row after the first of its group is a trial, which it breaks if its code isn't the group's most
    common. Rows of a negative group or code don't count.
    """
    known = (groups >= 0) & (codes >= 0)
    if not known.any():
        return 0, 0, 0.0
    groups, codes, width = groups[known].astype(np.int64), codes[known], int(codes.max()) + 1
    pairs, counts = np.unique(groups * width + codes, return_counts=True)
    largest = np.maximum.reduceat(counts, np.flatnonzero(np.diff(pairs // width, prepend=-1)))
    chance = 1 - np.bincount(codes).max() / len(codes)
    return len(codes) - len(largest), len(codes) - int(largest.sum()), float(chance)


def beats_chance(rule: Rule, tried: float, enough: float = BY_CHANCE, fitted: int = 0) -> bool:
    """Whether nearly all rows keep a rule, and would not with its first column shuffled.

    Shuffled rows must break it `enough` times. `fitted` counts the values that it learnt from the rows:
    so many rows keep it for nothing.
    """
    rows = len(rule.columns[0].ticks)
    if rule.broken(source_ticks(rule.columns, sample(rows, 256))).mean() > 5 * DIRT:
        return False
    # Only complete rows count, or values that go with a null would pass for evidence.
    complete = np.flatnonzero(np.all([column.present for column in rule.columns], axis=0))
    size, breaks = len(complete), int(rule.dirty.sum())
    if breaks > tolerance(rows) or size < 2:
        return False
    needed = max(enough, CONTRAST * breaks)

    def count_broken(mine: np.ndarray, theirs: np.ndarray) -> int:
        first = source_ticks(rule.columns[:1], complete[theirs])
        return int(rule.broken({**source_ticks(rule.columns, complete[mine]), **first}).sum())

    if size <= _FEW_ROWS:
        mine, theirs = np.nonzero(~np.eye(size, dtype=bool))
        chance = count_broken(mine, theirs) / (len(mine) + 0.5)
    else:
        mine = sample(size, _FIRST_LOOK)
        by_chance = count_broken(mine, mine[shuffle(len(mine))])
        if len(mine) < size and by_chance < 2 * max(BY_CHANCE, needed * len(mine) / size):
            mine = np.arange(size)
            by_chance = count_broken(mine, shuffle(size))
        chance = by_chance / len(mine)
    unlikely = surprise(size - fitted, breaks, chance) >= needed_surprise(tried)
    return bool(unlikely) and round(chance * size) >= needed
