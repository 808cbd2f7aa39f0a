"""Which copy of its parent each copy of a child links to.

Copy p of a row links to copy p + d of its parent, modulo the number of passes. For any d, every copy of the
parent gets exactly one copy of that child, so counts of children and unique keys stay as they are. d is 0
along the link that owns a row. Elsewhere it is a hash of the two rows' top owners, which joins the copies
into one whole and keeps repeat purchases; but where two paths lead to one row, it is what makes them agree.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from generator.kernels.random import hashed, stream
from generator.learning.database.graph import HUB_ROWS, Graph, Join, Path

#: Two paths are held to agree if they do in this share of the source's rows.
AGREEING = 0.9


class _Agreement(NamedTuple):
    first: Path
    second: Path
    rows: np.ndarray


class Mixing:
    def __init__(self, graph: Graph, unmixed: Collection[Join], fewer_passes: Collection[str]) -> None:
        """The `unmixed` links get a d of 0, unless a path decides otherwise.

        So do the links from the tables with `fewer_passes`, whose copies several passes of the others share.
        """
        self.graph, self._fewer_passes = graph, fewer_passes
        #: Each child row's d, for each link to a growing table.
        self.offsets = {join: np.zeros(len(join.rows), np.int64) for join in graph.joins if join.grows}
        self.owners: dict[str, Join] = {}
        #: The links that lie on paths which agree.
        self.bound: set[Join] = set()
        self._tops: dict[str, np.ndarray] = {}
        for name in graph.order:
            self._mix(name, graph.above[name] if name in fewer_passes else unmixed)

    def _mix(self, name: str, unmixed: Collection[Join]) -> None:
        graph, agreements = self.graph, list(self._agreements(name))
        self.bound |= {join for found in agreements for join in found.first.joins}
        implied = {
            found.second.joins[0] for found in agreements if len(found.second.joins) < len(found.first.joins)
        }
        joins = [join for join in graph.above[name] if join.grows and graph.is_forward(join)]
        joins.sort(key=lambda join: (join in implied, join not in unmixed, *_unlike_an_owner(join)))
        own = hashed(stream("rows of", name), np.arange(len(graph.tables[name]))).view(np.int64)
        if joins and not (owner := self.owners.setdefault(name, joins[0])).is_hub:
            own = np.where(owner.valid, self._tops[owner.parent][owner.rows.clip(0)], own)
        self._tops[name] = own
        settled = {join for join in graph.above[name] if join not in joins}
        for join in joins:
            # Among a few rows, mixing would only upset the order of the link's values.
            is_small = join.is_hub or len(join.rows) < HUB_ROWS
            if join is not joins[0] and join not in unmixed and not (is_small or graph.in_cycle(join)):
                theirs = self._tops[join.parent][join.rows.clip(0)]
                self.offsets[join] = (_pair_hashes(own, theirs) + 1) * (join.valid & (own != theirs))
            for first, second, rows in reversed(agreements):
                if second.joins[0] is join and first.joins[0] in settled:
                    rest = self.along(second.joins[1:], join.rows)
                    self.offsets[join][rows] = (self.along(first.joins, np.arange(len(own))) - rest)[rows]
            settled.add(join)

    def _agreements(self, name: str) -> Iterator[_Agreement]:
        """The pairs of paths that part at once and meet again, those from the widest links first."""
        paths = [path for path in self.graph.paths(name) if all(join.grows for join in path.joins)]
        for first, second in permutations(sorted(paths, key=lambda path: -len(path.joins[0].link.key)), 2):
            if first.end == second.end and first.joins[0] is not second.joins[0]:
                both = (first.rows >= 0) & (second.rows >= 0)
                same = both & (first.rows == second.rows)
                if same.any() and same.sum() >= AGREEING * both.sum():
                    yield _Agreement(first, second, same)

    def along(self, joins: Sequence[Join], rows: np.ndarray) -> np.ndarray:
        """The sum of d from these rows, as far as the links lead."""
        total = np.zeros(len(rows), np.int64)
        for join in joins:
            total += self.offsets[join][rows.clip(0)] * (rows >= 0) if join.grows else 0
            rows = np.where(rows < 0, rows, join.rows[rows.clip(0)])
        return total

    def mixes(self, join: Join) -> bool:
        """Whether a child's copy may link to the parent's of another pass."""
        shared = join.parent in self._fewer_passes and join.child not in self._fewer_passes
        return join.grows and (shared or bool(self.offsets[join].any()))

    def unmix(self) -> None:
        for offsets in self.offsets.values():
            offsets[:] = 0


def _unlike_an_owner(join: Join) -> tuple[bool, ...]:
    """An owner is seldom null, and has one child, or its children side by side, or a few of them."""
    return join.valid.mean() < 0.5, join.is_hub, join.fan_out > 1, not join.is_contiguous, join.fan_out < 1.5


def _pair_hashes(own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return (hashed(stream("mixing"), own + 3 * theirs) >> np.uint64(24)).view(np.int64)
