"""The copies of a database's skeleton at one scale: which there are, in what order, and how they link."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from generator.arrays import fresh
from generator.columns.minted import Minted
from generator.kernels.rows import copies as kernels
from generator.model.database_model import DatabaseModel
from generator.rows.database.partial import PartialPass

#: The offset and the target of a link to a fixed table, which has only one copy.
_TO_FIRST_PASS = -1, 0


class Route(NamedTuple):
    """Where a carried column's values are minted."""

    table: str
    column: str
    #: A line for each source row, as `copies.follow` reads it. Orphans have rows past the table's last.
    lines: np.ndarray


class GrownSkeleton:
    """A copy is a source row and a pass. Arrays of copies have those as their two lines."""

    def __init__(self, model: DatabaseModel, scale: float) -> None:
        self.model, self._scale = model, scale
        #: The whole passes. The partial one, if there is one, has this number.
        self.passes, share = divmod(Fraction(str(scale / model.schema.share)), 1)
        self.partial, self.has_partial = PartialPass(model, float(share)), bool(share)
        self.route, self.numbering, self._layout = (
            cache(self._route),
            cache(self._numbering),
            cache(self._lay_out),
        )

    def count(self, name: str) -> int:
        return int(self._layout(name)[0][-1])

    def passes_of(self, name: str) -> int:
        """A table's whole passes. Where they are fewer than `passes`, links to it wrap around."""
        table = self.model.tables[name]
        if table.share:
            return min(max(1, round(self._scale / table.share)), self.passes)
        return self.passes if table.grows else 1

    def partial_rows(self, name: str) -> np.ndarray:
        """Which of a table's rows the partial pass holds."""
        return self.partial.rows[name] & (self.model.tables[name].share is None)

    def _lay_out(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each run's copies start; the partial pass's rows; and each run's first of those."""
        runs, extra = self.model.tables[name].runs, np.flatnonzero(self.partial_rows(name))
        firsts = np.searchsorted(extra, runs)
        return runs * self.passes_of(name) + firsts, extra, firsts

    def copies(self, name: str, start: int, stop: int) -> np.ndarray:
        """Those of a stretch of a table's output."""
        starts, *extra = self._layout(name)
        run, out = int(np.searchsorted(starts, start, "right")) - 1, _lines(stop - start)
        place = run, start - int(starts[run])
        kernels.interleave(self.model.tables[name].runs, tuple(extra), self.passes_of(name), place, out)
        return out

    def followed(self, route: Route, copies: np.ndarray) -> np.ndarray:
        kernels.follow(route.lines, self.passes, copies, out := _lines(copies.shape[1]))
        if self.model.tables[route.table].share:
            out[1] %= self.passes_of(route.table)
        return out

    def serials(self, name: str, column: str, copies: np.ndarray) -> np.ndarray:
        kernels.serials(
            self.numbering(name, column), self.passes, copies, out := fresh(copies.shape[1], np.int64)
        )
        return out

    def _route(self, name: str, column: str, seen: tuple[tuple[str, str], ...] = ()) -> Route:
        """A link's column leads to the end of its chain of links, and a repeated text to its original."""
        table = self.model.tables[name]
        carried, lines, end = table.carried[column], np.zeros((table.size, 3), np.int64), (name, column)
        lines[:, 0], lines[:, 2] = -1, self.passes
        for links, theirs in reversed(carried.routes):
            own, parent = self._along(name, links), self.model.links[links[-1]].parent
            further = self.model.tables[parent].carried.get(theirs)
            if (parent, theirs) in (*seen, (name, column)):
                continue
            linked, end = own[:, 0] >= 0, (parent, theirs)
            if carried.orphans is not None and further:
                *onward, rest = self._route(parent, theirs, (*seen, (name, column)))
                own, end = self._joined(own, rest), (onward[0], onward[1])
            lines[linked] = own[linked]
        if carried.orphans is not None:
            lost = carried.orphans >= 0
            lines[lost, 0] = self.model.tables[end[0]].size + carried.orphans[lost]
        if not self.model.tables[end[0]].grows:
            lines[:, 1:] = _TO_FIRST_PASS
        return Route(*end, lines)

    def _along(self, name: str, links: list[int]) -> np.ndarray:
        size = self.model.tables[name].size
        lines = np.c_[np.arange(size), np.zeros(size, np.int64), np.full(size, self.passes)]
        for link in (self.model.links[place] for place in links):
            offsets = link.offsets % self.passes
            last = np.where(self.partial.stays(link), self.passes, offsets)
            step = np.c_[link.rows, offsets, last]
            if not self.model.tables[link.parent].grows:
                step[:, 1:] = _TO_FIRST_PASS
            lines = self._joined(lines, step)
        return lines

    def _joined(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The route that takes one and then the other."""
        then = second[first[:, 0].clip(0)]
        targeted = (first[:, 2] == self.passes) | (then[:, 1] < 0)
        last = np.where(targeted, then[:, 2], (first[:, 2] + then[:, 1]) % self.passes)
        offsets = np.where((first[:, 1] < 0) | (then[:, 1] < 0), -1, (first[:, 1] + then[:, 1]) % self.passes)
        return np.c_[np.where(first[:, 0] < 0, -1, then[:, 0]), offsets, last]

    def _numbering(self, name: str, column: str) -> np.ndarray:
        """The lines that `copies.serials` reads. A key's serials rise as its source values do."""
        table, passes = self.model.tables[name], self.passes_of(name)
        assert table.model
        minted, extra = cast(Minted, table.model.by_name[column]), table.orphans.get(column, 0)
        if column in table.ranks:
            return _ranked(table.ranks[column], table.runs, self.partial_rows(name), extra, passes)
        size = table.size if minted.per_row else minted.source_distinct
        own = np.arange(size) if minted.per_row else minted.ticks[: table.size].clip(0).astype(np.int64)
        first, stride = np.r_[own, size + np.arange(extra)], size + extra
        return np.c_[first, np.full(len(first), stride), first + passes * stride]


def _ranked(
    ranks: np.ndarray, runs: np.ndarray, partial: np.ndarray, orphans: int, passes: int
) -> np.ndarray:
    """A key's numbering, with no gaps. If the key rises with the source's rows, it does with the output's.

    The orphans' missing parents come after all rows.
    """
    size, places = len(ranks), np.arange(len(ranks) + orphans)
    if not np.array_equal(ranks, places[:size]):
        runs = np.arange(size + 1)
    runs, ranks = np.r_[runs[:-1], size + np.arange(orphans + 1)], np.r_[ranks, places[size:]]
    # From here on, everything is by rank.
    held = np.zeros(len(places), bool)
    held[ranks[:size]] = partial
    held_before, lengths = np.r_[0, np.cumsum(held)], np.diff(runs)
    starts, lengths = np.repeat(runs[:-1], lengths), np.repeat(lengths, lengths)
    first = starts * passes + held_before[starts] + places - starts
    unused = len(places) * passes + held_before[-1] + places
    last = np.where(held, (starts + lengths) * passes + held_before[:-1], unused)
    return np.c_[first, lengths, last][ranks]


def _lines(count: int) -> np.ndarray:
    return fresh(2 * count, np.int64).reshape(2, count)
