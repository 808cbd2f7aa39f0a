"""Keeping the rows made from a small table unlike its own.

A few rows have few values, so stand-ins often put a real row together again by chance. New real rows would
seldom do so, and the source tells how seldom.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from generator.columns import Column
from generator.kernels.random import hashed, shuffled, stream, uniform
from generator.learning.steps import joined
from generator.rows.neighbours.graph import NeighbourGraph
from generator.rules import Rule

#: A larger table that is hit by chance fills its space, where the gaps left by avoiding it would show it.
_MOST_ROWS = 200
_ROUNDS = 64
#: Among more groups of columns than this, a row is seldom within two of a source row.
_FEW_GROUPS = 12


class CopyGuard:
    """Knows the source rows that no new row should equal in the columns that aren't minted."""

    def __init__(self, source: Sequence[Column], stand_ins: Sequence[Column], rules: Sequence[Rule]) -> None:
        """These are the rows that occur once, less the share that new real rows would meet as often."""
        self._groups = _groups(source, rules)
        self._avoided = np.zeros(0, np.uint64)
        if len(source[0].codes) > _MOST_ROWS or len(self._groups) < 2:
            return
        rows, counts = np.unique(self._hashes(source).sum(0), return_counts=True)
        single = rows[counts == 1]
        # Good and Turing's estimate of the chance that the next real row equals one seen once.
        expected = 2 * (counts == 2).sum() / counts.sum()
        found = np.isin(self._hashes(stand_ins).sum(0), single).mean()
        self._avoided = single[uniform(stream("avoided"), np.arange(len(single))) * found >= expected]

    def _hashes(self, columns: Sequence[Column]) -> np.ndarray:
        """For each group of columns and each row, a hash. A row's own is their sum."""
        lines = {c.name: hashed(stream("copies", c.name), c.ticks.astype(np.int64)) for c in columns}
        compared = {column.name for column in columns if not column.minted}
        return np.array([sum(lines[name] for name in group if name in compared) for group in self._groups])

    def mended(self, stand_ins: list[Column], classes: np.ndarray, anchors: Sequence[str]) -> list[Column]:
        """Each copy trades a group of columns with a row of its class, which keeps all shares and rules."""
        fixed = {*anchors, *(column.name for column in stand_ins if column.minted)}
        free = [place for place, group in enumerate(self._groups) if fixed.isdisjoint(group)]
        if not len(self._avoided) or not free:
            return stand_ins
        hashes, size = self._hashes(stand_ins), len(classes)
        #: For each group and each row, the row that it now has the values of.
        origins, rows = np.tile(np.arange(size), (len(hashes), 1)), hashes.sum(0)
        for round_ in range(_ROUNDS):
            if not (copies := np.isin(rows, self._avoided)).any():
                break
            order, group = shuffled(stream("trades", round_), size), free[round_ % len(free)]
            order = order[np.argsort(classes[order], kind="stable")]
            pairs = order[: size - size % 2].reshape(-1, 2)
            pairs = pairs[copies[pairs].any(1) & (classes[pairs[:, 0]] == classes[pairs[:, 1]])]
            own = hashes[group, origins[group, pairs]]
            traded = rows[pairs] - own + own[:, ::-1]
            better = np.isin(traded, self._avoided).sum(1) < copies[pairs].sum(1)
            rows[pairs[better]] = traded[better]
            origins[group, pairs[better]] = origins[group, pairs[better, ::-1]]
        origin_of = {name: origins[place] for place in free for name in self._groups[place]}
        return [
            c.with_ticks(c.ticks[origin_of[c.name]], c.variants) if c.name in origin_of else c
            for c in stand_ins
        ]

    def pruned(self, graph: NeighbourGraph, stand_ins: Sequence[Column]) -> NeighbourGraph:
        """Without the edges along which one row becomes a copy by taking a group or two from the other."""
        if not len(self._avoided):
            return graph
        hashes, others = self._hashes(stand_ins), graph.neighbours
        rows, risky = hashes.sum(0), np.zeros(others.shape, bool)
        pairs = [a + b for a, b in combinations(hashes, 2)] if len(hashes) <= _FEW_GROUPS else []
        for line in (*hashes, *pairs):
            change = line[others] - line[:, None]
            risky |= np.isin([rows[:, None] + change, rows[others] - change], self._avoided).any(0)
        return graph._replace(neighbours=np.where(risky, -1, others))


def _groups(columns: Sequence[Column], rules: Sequence[Rule]) -> list[tuple[str, ...]]:
    """The columns that rules or common nulls join, leaving out groups that are all minted."""
    by_nulls: dict[bytes, list[str]] = {}
    for column in columns:
        if column.nullable and not column.minted:
            by_nulls.setdefault(column.present.tobytes(), []).append(column.name)
    groups = joined([c.name for c in columns], [*(rule.names for rule in rules), *by_nulls.values()])
    return list(dict.fromkeys(groups[column.name] for column in columns if not column.minted))
