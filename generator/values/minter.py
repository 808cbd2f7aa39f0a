"""What every minter offers, and how a new value takes its style from a source value."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from generator.kernels.random import stream, uniform
from generator.kernels.search import SortedKeys
from generator.values.learnt import Learnt, is_rising, require, require_indices

#: No output has as many rows as this.
UNLIMITED = 2**62


class Request(NamedTuple):
    """The values to mint. Each array has an entry for each."""

    serials: np.ndarray
    #: The source value that each is to resemble, as its place among the column's distinct values.
    looks: np.ndarray
    key: np.uint64
    #: Whether the source's own rows are in the output, so that no value may be one of theirs.
    fresh: bool = False
    #: The ticks of the rows' other columns. Those that a minter `reads` and doesn't find count as unknown.
    row: Mapping[str, np.ndarray] = {}
    #: If identifiers are to rise with their serial numbers, how many there are in all.
    rising: int = 0

    def only(self, places: np.ndarray) -> "Request":
        row = {name: ticks[places] for name, ticks in self.row.items()}
        return self._replace(serials=self.serials[places], looks=self.looks[places], row=row)


@dataclass(eq=False)
class Minter(Learnt):
    def mint(self, request: Request) -> pa.Array:
        """A value for each serial number, with no nulls."""
        raise NotImplementedError

    def room(self, fresh: bool) -> int:
        """The serial numbers below this can be minted, and identifiers among them all differ."""
        return UNLIMITED

    @property
    def reads(self) -> list[str]:
        """The other columns that values follow, as a name follows the row's gender."""
        return []


@dataclass(eq=False)
class Guide(Learnt, form="guide"):
    """Another column's ticks, sorted into groups that are numbered from 0."""

    column: str
    ticks: np.ndarray
    groups: np.ndarray

    def __post_init__(self) -> None:
        require(len(self.ticks) == len(self.groups) and is_rising(self.ticks), "a guide's ticks")
        require_indices(self.groups, np.int32, 2**31, "a guide's groups", least=-1)

    @cached_property
    def _lookup(self) -> tuple[SortedKeys, np.ndarray]:
        return SortedKeys(self.ticks), np.r_[np.int32(-1), self.groups]

    def groups_of(self, ticks: np.ndarray) -> np.ndarray:
        """Each tick's group, or -1 if it has none."""
        keys, groups = self._lookup
        return groups.take(keys.places(ticks))

    def of(self, request: Request) -> np.ndarray:
        if self.column in request.row:
            return self.groups_of(request.row[self.column])
        return np.full(len(request.serials), -1, np.int32)


@dataclass(eq=False)
class Periods(Guide, form="periods"):
    """A column of times, cut into stretches. Each tick starts one, which lasts until the next."""

    def groups_of(self, ticks: np.ndarray) -> np.ndarray:
        keys, groups = self._lookup
        return groups.take(keys.count_up_to(ticks))


@dataclass(eq=False)
class Styles(Learnt, form="styles"):
    """Which of a minter's styles, such as its templates or its prefixes, each new value has.

    That is the style of its look. But where a guide puts the row in another group than the look's, the look
    is drawn again from the row's group: a French customer gets a French phone number.
    """

    of_look: np.ndarray
    guide: Guide | None = None
    #: Each look's group, or -1.
    groups: np.ndarray | None = None

    def check(self, count: int) -> None:
        require_indices(self.of_look, np.int32, count, "styles")
        require(len(self.of_look), "styles")
        if self.guide:
            require(self.groups is not None and len(self.groups) == len(self.of_look), "groups of looks")

    @property
    def reads(self) -> list[str]:
        return [self.guide.column] if self.guide else []

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The looks by group; and where each group starts among them and its size, from group -1 on."""
        assert self.guide and self.groups is not None
        sizes = np.bincount(self.groups + 1, minlength=self.guide.groups.max(initial=0) + 2)
        return np.argsort(self.groups, kind="stable"), np.cumsum(sizes) - sizes, sizes

    @cached_property
    def _only(self) -> int | None:
        """The style of all looks, if they have one."""
        return None if np.ptp(self.of_look) else int(self.of_look[0])

    def of(self, request: Request) -> np.ndarray:
        if self._only is not None:
            return np.full(len(request.serials), self._only, np.int32)
        styles = self.of_look.take(request.looks)
        if self.guide and self.groups is not None:
            wanted, (members, starts, sizes) = self.guide.of(request), self._members
            astray = np.flatnonzero((wanted >= 0) & (wanted != self.groups.take(request.looks)))
            astray = astray[sizes[wanted[astray] + 1] > 0]
            group, luck = wanted[astray] + 1, uniform(stream(request.key, "style"), request.serials[astray])
            styles[astray] = self.of_look[members[starts[group] + (luck * sizes[group]).astype(np.intp)]]
        return styles
