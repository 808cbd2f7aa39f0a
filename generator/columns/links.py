"""How the rows of one column go with those of another, as far as recognition needs to know."""

from collections.abc import Sequence

import numpy as np

from generator.arrays import wrap
from generator.columns.category import Category
from generator.columns.column import Column
from generator.ordering import counted, distinct


def count_pairs(one: Column, other: Column) -> int:
    """The distinct pairs of values, in rows that have both."""
    known = one.present & other.present
    return len(distinct(one.codes[known].astype(np.int64) * len(other.levels) + other.codes[known]))


def fixes(given: Column, fixed: Column, slack: float = 0.01) -> bool:
    """Whether each given value has one of the other column's, but for this share of them."""
    groups = len(distinct(given.codes[given.present & fixed.present]))
    return 0 < count_pairs(given, fixed) <= (1 + slack) * groups


def joint(columns: Sequence[Column]) -> np.ndarray:
    """Number the distinct rows of these columns from 0."""
    codes = np.zeros(len(columns[0].codes), np.int64)
    for column in columns:
        codes = counted(codes * len(column.levels) + column.codes)[1]
    return codes


def group_of_levels(levels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Given each row's level and group, each level's group, or -1 where its rows differ."""
    found = np.full(levels.max() + 1, -1, np.int32)
    found[levels] = groups
    found[levels[found[levels] != groups]] = -1
    return found


def texts_at(column: Category, rows: np.ndarray) -> list[str]:
    """With an empty text for null."""
    ticks = column.ticks[rows]
    return [text or "" for text in column.values.take(wrap(ticks.clip(0), valid=ticks >= 0)).to_pylist()]
