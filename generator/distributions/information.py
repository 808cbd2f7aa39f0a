"""How much one column tells about another."""

import numpy as np

from generator.columns import Column
from generator.frequencies import entropy, mid_ranks

_MOST_BANDS = 20
_MOST_LABELS = 200
_LEAST_ROWS = 5  # of a label; rarer ones share a group
_SHUFFLES = 4


def groups(column: Column) -> np.ndarray:
    """Each row's group: a band of ranks where values have an order, or else its label. Null stands apart."""
    rows = len(column.codes)
    bands = min(_MOST_BANDS, max(2, int(np.sqrt(rows / _LEAST_ROWS))))
    if column.ranked and column.distinct > bands:
        group = 1 + (mid_ranks(column.counts) * bands / rows).astype(np.int64)
        group[column.levels == column.null] = 0
    else:
        common = np.argsort(-column.counts, kind="stable")[:_MOST_LABELS]
        common = common[column.counts[common] >= min(_LEAST_ROWS, 2 + rows // 100)]
        group = np.zeros(len(column.levels), np.int64)
        group[common] = 1 + np.arange(len(common))
    return group[column.codes]


def information(column: np.ndarray, target: np.ndarray) -> float:
    """The share of the target's entropy that the column's groups remove, beyond what shuffled ones do."""
    first = column * (target.max() + 1)

    def left(classes: np.ndarray) -> float:
        return entropy(first + classes) - entropy(column)

    random = np.random.default_rng(0)
    by_chance = np.mean([left(random.permutation(target)) for _ in range(_SHUFFLES)])
    return max(0.0, float(1 - left(target) / by_chance)) if by_chance > 1e-12 else 0.0
