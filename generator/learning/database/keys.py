"""Which columns of keys and links are minted, which carry a parent's values, and which stay as they are."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from generator.arrays import wrap
from generator.columns import Column
from generator.columns.minted import Entity
from generator.errors import HundredfoldError
from generator.learning.database.graph import HUB_ROWS, Graph, Join
from generator.learning.database.mixing import Mixing
from generator.learning.database.people import is_personal
from generator.schema import Columns
from generator.schema.matching import codes, plain

#: A table and one of its columns.
Place = tuple[str, str]


class Orphans(NamedTuple):
    """The values of links that no parent has."""

    #: For each carried column and each row: its value's number among those of the origin, or -1.
    numbers: dict[Place, np.ndarray]
    #: For each origin, how many such values there are.
    counts: dict[Place, int]


class Keys:
    """A column of a link takes its values from an origin: the key column at the end of its chain of links."""

    def __init__(self, graph: Graph, columns: Mapping[str, Sequence[Column]]) -> None:
        """`columns` are each table's, as their values alone show them."""
        self.graph, self._parents = graph, cache(self._find_parents)
        self._chain = cache(self._find_chain)
        #: The origins that get new values in each pass: at least one for each key of a growing table.
        self.growing: set[Place] = set()
        #: The keys of fixed tables that get new values once, since they would give people away.
        self._personal: set[Place] = set()
        linked = sorted({(join.child, column) for join in graph.joins for column in join.link.columns})
        origins = [{self.origin((j.parent, key)) for j, key in self._parents(place)} for place in linked]
        #: The origins that must keep equal values, as a tenant's number in two tables that a third refers to.
        self._shared = {origin for several in origins if len(several) > 1 for origin in several}
        for name in graph.order:
            entry, minted = graph.entries[name], [column for column in columns[name] if column.minted]
            for key in sorted(entry.keys, key=len):
                if entry.grows:
                    self._let_grow(name, key, {column.name for column in minted})
                else:
                    self._personal |= {(name, c.name) for c in minted if c.name in key and is_personal(c)}
            for key, condition in entry.partial if entry.grows else ():
                self._let_partial_grow(name, key, [c for c in columns[name] if c.name not in condition])
        for place in linked:
            self._refuse_two_values(place)

    def _refuse_two_values(self, place: Place) -> None:
        """A column in several links can't follow parents whose new values differ."""
        parents = [(join, (join.parent, key)) for join, key in self._parents(place) if join.valid.any()]
        passes = self.graph.entries[place[0]].grows
        values = {(self.is_minted(p) and self.origin(p), passes and self.grows(p)) for _, p in parents}
        if len(values) > 1:
            raise HundredfoldError(
                f"{'.'.join(place)} is in the links {' and '.join(str(join.link) for join, _ in parents)}, "
                "whose parents would get different values. Let both grow and link their keys, or give "
                "--drop-link for one."
            )

    def _let_grow(self, name: str, key: Columns, minted: set[str]) -> None:
        """Unless a part of the key grows already, choose its own column with the most values."""
        own = [c for c in key if self.origin((name, c)) == (name, c)]
        if any(self.grows((name, column)) for column in key):
            return
        if chosen := self._most_varied(name, own, minted):
            self.growing.update(chosen)
        elif self._would_repeat(name, key):
            raise HundredfoldError(
                f"{name} can't grow, since no part of its key ({', '.join(key)}) can take new values. "
                f"Give --grow {name}=no, or --drop-key {name}={','.join(key)}."
            )

    def _let_partial_grow(self, name: str, key: Columns, columns: Sequence[Column]) -> None:
        """As `_let_grow`, but only a column that is minted anyway, or has many values, may get new ones."""
        own = [c for c in columns if c.name in key and self.origin((name, c.name)) == (name, c.name)]
        usable = tuple(c.name for c in own if c.minted or (c.distinct >= HUB_ROWS and not c.temporal))
        if usable and not any(self.grows((name, column)) for column in key):
            self.growing.update(self._most_varied(name, usable, {c.name for c in own if c.minted}))

    def _most_varied(self, name: str, own: Sequence[str], minted: set[str]) -> list[Place]:
        """Of a table's own columns that can be minted, the one with the most values, if there is any."""
        table = self.graph.tables[name]
        usable = [c for c in own if c in minted or Entity.can_hold(table[c].combine_chunks())]
        usable = [column for column in usable if (name, column) not in self._shared] or usable
        return [(name, max(usable, key=lambda column: len(codes(plain(table, column))[1])))] if usable else []

    def _would_repeat(self, name: str, key: Columns) -> bool:
        """Whether a stated key with no growing part has values, and no parent that may yet give it one."""
        table, entries = self.graph.tables[name], self.graph.entries
        parents = {self.origin((name, column))[0] for column in key} - {name}
        return (
            key not in entries[name].found
            and not any(entries[parent].grows for parent in parents)
            and all(table[column].null_count < len(table) for column in key)
        )

    def _find_parents(self, place: Place) -> list[tuple[Join, str]]:
        joins = [join for join in self.graph.above[place[0]] if place[1] in join.link.columns]
        pairs = [(join, join.link.key[join.link.columns.index(place[1])]) for join in joins]
        return [(join, key) for join, key in pairs if (join.parent, key) != place]

    def _find_chain(self, place: Place) -> list[Place]:
        """From a column along its links to its origin."""
        chain = [place]
        while parents := self._parents(chain[-1]):
            join, key = min(parents, key=lambda pair: not pair[0].grows)
            if (join.parent, key) in chain:  # Two tables whose keys refer to each other.
                return [*chain, min(chain[chain.index((join.parent, key)) :])]
            chain.append((join.parent, key))
        return chain

    def origin(self, place: Place) -> Place:
        return self._chain(place)[-1]

    def grows(self, place: Place) -> bool:
        """Whether each pass gives a column other values, which it can't by way of a fixed table."""
        entries = self.graph.entries
        return self.origin(place) in self.growing and all(entries[t].grows for t, _ in self._chain(place))

    def is_minted(self, place: Place) -> bool:
        return self.origin(place) in self.growing or self.origin(place) in self._personal

    def sources(self, place: Place) -> list[tuple[Join, str]]:
        """The links that give a column new values, each with the parent's column. None if it is an origin."""
        if self.origin(place) == place or not self.is_minted(place):
            return []
        return [
            (j, key) for j, key in self._parents(place) if self.origin((j.parent, key)) == self.origin(place)
        ]

    def offsets(self, place: Place, mixing: Mixing, seen: tuple[Place, ...] = ()) -> np.ndarray | None:
        """For each row, how many passes away its value's origin is. None if two links disagree on that."""
        total = np.zeros(len(self.graph.tables[place[0]]), np.int64)
        known = np.zeros(len(total), bool)
        for join, key in self.sources(place) if place not in seen else ():
            if (further := self.offsets((join.parent, key), mixing, (*seen, place))) is None:
                return None
            own = mixing.along([join], np.arange(len(total))) + further[join.rows.clip(0)]
            if (own != total)[known & join.valid].any():
                return None
            total, known = np.where(join.valid, own, total), known | join.valid
        return total

    def orphans(self) -> Orphans:
        numbers: dict[Place, np.ndarray] = {}
        known: dict[Place, dict[object, int]] = {}
        for name in self.graph.order:
            for column in self.graph.tables[name].column_names:
                if sources := self.sources(place := (name, column)):
                    values = plain(self.graph.tables[name], column)
                    lost = np.flatnonzero(~np.any([join.valid for join, _ in sources], axis=0))
                    places, distinct = codes(values.take(wrap(lost)))
                    own = known.setdefault(self.origin(place), {})
                    table = [own.setdefault(str(value), len(own)) for value in distinct.to_pylist()]
                    numbers[place] = np.full(len(values), -1, np.int32)
                    numbers[place][lost] = np.array([*table, -1])[places]
        return Orphans(numbers, {origin: len(values) for origin, values in known.items()})
