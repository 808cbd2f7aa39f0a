"""The groups of columns that `recombine` keeps together, because each tells much about the others."""

from itertools import combinations

import numpy as np

from generator.frequencies import entropy
from generator.model.table_model import TableModel
from generator.rows.blending.coupling import Coupling
from generator.rules.rule import sample

#: Columns that share this much of their entropy always stay together, and those that share less if the
#: group stays small.
_STRONG, _WEAK, _SMALL_GROUP = 0.25, 0.05, 4
_BINS, _MOST_COLUMNS, _ROWS = 16, 200, 5000


def companions(model: TableModel, coupling: Coupling) -> list[tuple[str, ...]]:
    groups, small = dict(coupling.groups), min(_SMALL_GROUP, len(model.columns) // 3)
    for shared, first, second in sorted(_shared_entropy(model, coupling), reverse=True):
        merged = tuple(dict.fromkeys(groups[first] + groups[second]))
        if shared > _STRONG or (shared > _WEAK and len(merged) <= small):
            groups |= dict.fromkeys(merged, merged)
    return list(dict.fromkeys(groups.values()))


def _shared_entropy(model: TableModel, coupling: Coupling) -> list[tuple[float, str, str]]:
    """For each pair of columns, their mutual information as a share of the greater entropy."""
    rows, bins = sample(len(model.classes), _ROWS), {}
    for column in model.columns[:_MOST_COLUMNS]:
        if len(column.levels) > 1 and column.name not in coupling.anchored:
            starts = (np.cumsum(column.counts) - column.counts) * _BINS // len(column.codes)
            bins[column.name] = (starts if len(starts) > _BINS else np.arange(_BINS))[column.codes[rows]]
    alone = {name: entropy(line, corrected=True) for name, line in bins.items()}
    pairs = []
    for a, b in combinations(bins, 2):
        mutual = alone[a] + alone[b] - entropy(bins[a] * _BINS + bins[b], corrected=True)
        # Rounded, so that the last bit of a logarithm can't make machines disagree.
        pairs.append((round(mutual / max(alone[a], alone[b], 1e-3), 6), a, b))
    return pairs
