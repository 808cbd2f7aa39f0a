"""Drawing donors for a block of rows: one pair for the whole row, or one for each group of columns."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from generator.arrays import fresh
from generator.kernels.random import stream
from generator.kernels.rows import donors as kernels
from generator.kernels.rows.donors import (
    CONFLICT_BITS,
    EVERY_COLUMN,
    LINES,
    ONE,
    PARTNER,
    SHARED_COIN,
    WEIGHT,
)
from generator.model.table_model import TableModel
from generator.rows.blending.companions import companions
from generator.rows.blending.conflicts import Conflicts
from generator.rows.blending.coupling import Coupling
from generator.rows.neighbours.graph import NeighbourGraph, balanced_partners, plain_partners, split_by
from generator.rules.dependency import joint_codes


class Donors(NamedTuple):
    """For some columns of a block of rows. `drawn` has the lines that `kernels.rows.donors` names."""

    names: tuple[str, ...]
    base: np.ndarray
    drawn: np.ndarray

    def chosen(self, rows: np.ndarray) -> np.ndarray:
        """The donor that the shared coin chose for these rows."""
        return np.where(self.drawn[SHARED_COIN, rows], self.drawn[PARTNER, rows], self.base[rows])


class Pairing(ABC):
    """A way to give each new row its donors. Its partners are the model's."""

    #: The sets of columns that share their donors. None of the coupling's groups is split between two.
    groups: Collection[tuple[str, ...]]

    @abstractmethod
    def __init__(self, model: TableModel, coupling: Coupling, nearness: int) -> None:
        """A partner's weight is at most one part in 2 to the power of `nearness`."""

    @staticmethod
    def partners_in(graph: NeighbourGraph, threads: int | None = None) -> np.ndarray:
        """The edges that blending runs along, with a line for each base."""
        return balanced_partners(graph, threads)

    @abstractmethod
    def draw(self, seed: int, first: int, base: np.ndarray) -> Iterator[Donors]:
        """Each group's donors, for the rows from `first` on."""


def _lines(count: int) -> np.ndarray:
    return fresh(len(LINES) * count, np.uint32).reshape(len(LINES), count)


class Balanced(Pairing):
    """One partner and one weight for all columns, which keeps their correlations."""

    def __init__(self, model: TableModel, coupling: Coupling, nearness: int) -> None:
        self.names, self.nearness, self.leave = tuple(model.by_name), nearness, not coupling.base_only
        self.groups = [self.names]
        self.conflicts = Conflicts(coupling.exclusions, len(model.classes))
        self.edges = self.conflicts.edges(model.partners, coupling.bits)

    def draw(self, seed: int, first: int, base: np.ndarray) -> Iterator[Donors]:
        drawn = _lines(len(base))
        kernels.draw(
            self.edges, stream(seed, "donors"), first, base, (-1 if self.leave else 0, self.nearness), drawn
        )
        yield Donors(self.names, base, drawn)


class Textbook(Balanced):
    """Any of the nearest neighbours. Categories follow a coin, the nearer donor, or the majority."""

    def __init__(self, model: TableModel, coupling: Coupling, nearness: int) -> None:
        super().__init__(model, coupling, nearness)
        self.categories, self.majorities = model.options.categories, {}
        if self.categories == "majority":
            held, rows = self.conflicts.has.T.copy(), np.arange(len(model.classes))
            for group in dict.fromkeys(coupling.groups.values()):
                blended = any(model.by_name[name].measured and coupling.is_free(name) for name in group)
                if coupling.anchored.isdisjoint(group) and not blended:
                    codes = joint_codes([model.by_name[name].codes for name in group])
                    drawn = np.ones((len(LINES), len(rows)), np.uint32)
                    drawn[PARTNER] = _majority(model.partners, codes)
                    _Veto(self.conflicts, group).apply(1, held, drawn)
                    self.majorities[group] = Donors(group, rows, drawn).chosen(rows).astype(np.uint32)
            rest = tuple(name for name in model.by_name if coupling.groups[name] not in self.majorities)
            self.names, self.groups = rest, [rest, *self.majorities]

    @staticmethod
    def partners_in(graph: NeighbourGraph, threads: int | None = None) -> np.ndarray:
        return plain_partners(graph)

    def draw(self, seed: int, first: int, base: np.ndarray) -> Iterator[Donors]:
        (donors,) = super().draw(seed, first, base)
        drawn = donors.drawn
        if self.categories == "nearer":
            drawn[SHARED_COIN] = (drawn[WEIGHT] >= ONE // 2) & (
                self.leave | (drawn[CONFLICT_BITS] == drawn[PARTNER])
            )
            drawn[SHARED_COIN] *= ONE
        elif self.categories == "majority":
            drawn[SHARED_COIN] = 0
        if self.categories != "coin":
            drawn[CONFLICT_BITS] = EVERY_COLUMN
        yield donors
        for group, chosen in self.majorities.items():
            yield Donors(group, chosen[base], donors.drawn)


def _majority(partners: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, a partner that holds the most common of its partners' codes."""
    held = codes[partners]
    votes = np.sum([held == line[:, None] for line in held.T], axis=0)
    return partners[np.arange(len(codes)), votes.argmax(1)]


class _Veto:
    """Keeps a group of columns from a partner whose values would clash with the rest of the row."""

    def __init__(self, conflicts: Conflicts, names: tuple[str, ...]) -> None:
        self.own = conflicts.owned(names)
        has = conflicts.has & self.own
        #: Rows with one pattern hold the same atoms in the group.
        self.patterns = joint_codes([np.zeros(len(has), np.int64), *has.T.view(np.int64)]).astype(np.uint32)
        firsts = np.unique(self.patterns, return_index=True)[1]
        self.sets = self.patterns, (conflicts.bans(names) & ~self.own)[firsts].T.copy(), has[firsts].T.copy()

    def risky(self, partners: np.ndarray) -> np.ndarray:
        """The edges whose ends differ in the group's common values."""
        return self.patterns[:, None] != self.patterns[partners]

    def apply(self, bit: int, held: np.ndarray, drawn: np.ndarray) -> None:
        kernels.veto(self.sets, self.own, np.uint32(bit), held, drawn)


class Recombined(Pairing):
    """A partner of its own for each group of columns that belong together."""

    def __init__(self, model: TableModel, coupling: Coupling, nearness: int) -> None:
        self.nearness = nearness
        self.conflicts, self.edges = (
            Conflicts(coupling.exclusions, len(model.classes)),
            model.partners | np.uint32(EVERY_COLUMN),
        )
        self.has = self.conflicts.has.T.copy()
        #: For each group, the odds that its picked columns come from its partner.
        self.odds: dict[tuple[str, ...], int] = {}
        self.groups = self.odds.keys()
        self.vetoes: dict[tuple[str, ...], tuple[_Veto, int]] = {}
        for group in companions(model, coupling):
            free = coupling.anchored.isdisjoint(group)
            self.odds[group] = int(ONE * min(1, 0.2 + 1.6 * model.options.spread)) * free
            if free and self.conflicts.owned(group).any():
                veto, bit = self.vetoes[group] = (
                    _Veto(self.conflicts, group),
                    1 << min(coupling.bits[name] for name in group),
                )
                self.edges |= veto.risky(model.partners) * np.uint32(bit)

    def draw(self, seed: int, first: int, base: np.ndarray) -> Iterator[Donors]:
        held = self.has.take(base, axis=1)
        for group, odds in self.odds.items():
            drawn = _lines(len(base))
            kernels.draw(
                self.edges, stream(seed, "donors", group[0]), first, base, (odds, self.nearness), drawn
            )
            if group in self.vetoes:
                veto, bit = self.vetoes[group]
                veto.apply(bit, held, drawn)
            yield Donors(group, base, drawn)


class Independent(Pairing):
    """Each group of columns from any row of the base's class, with no partner but itself."""

    def __init__(self, model: TableModel, coupling: Coupling, nearness: int) -> None:
        self.anchored = self.groups = {
            group: not coupling.anchored.isdisjoint(group) for group in coupling.groups.values()
        }
        classes = split_by(np.flatnonzero(model.classes >= 0), model.classes)
        members = np.concatenate(classes).astype(np.uint32)
        #: The rows in order of class, unless they already are; and each row's class as a stretch of them.
        self.members = None if np.array_equal(members, model.partners[:, 0]) else members
        self.starts, self.sizes = np.zeros((2, len(model.classes)), np.uint32)
        for start, rows in zip(np.cumsum([0, *map(len, classes)]), classes, strict=False):
            self.starts[rows], self.sizes[rows] = start, len(rows)

    @staticmethod
    def partners_in(graph: NeighbourGraph, threads: int | None = None) -> np.ndarray:
        return np.arange(len(graph.twins), dtype=np.uint32)[:, None]

    def draw(self, seed: int, first: int, base: np.ndarray) -> Iterator[Donors]:
        """Both donors are the same row, so the coins may fall as they like."""
        starts, sizes = self.starts.take(base), self.sizes.take(base)
        for group, anchored in self.anchored.items():
            kernels.stranger(
                starts, sizes, stream(seed, "donors", group[0]), first, drawn := _lines(len(base))
            )
            if anchored:
                drawn[PARTNER] = base
            elif self.members is not None:
                drawn[PARTNER] = self.members.take(drawn[PARTNER])
            yield Donors(group, drawn[PARTNER], drawn)
