"""Choosing a table's dependencies from those that its rows support."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from generator.columns import Column
from generator.rules.dependency import Dependency, joint_codes
from generator.rules.discovery.chance import agreement, needed_surprise, surprise
from generator.rules.discovery.dependency_search import DependencySearch, is_continuous
from generator.rules.rule import CONTRAST, distinct_rows

#: Pairs are tried among this many columns.
_PAIRED_COLUMNS = 30


def _is_plain(column: Column, derived: set[str]) -> bool:
    """Whether it may fix a column that a formula fixes too, as a flight's clock time does its hour."""
    return not (column.minted or column.dated or column.name in derived)


class Dependencies:
    """The dependencies of a table, and what they tell the other searches."""

    def __init__(self, columns: list[Column], derived: set[str]) -> None:
        """`derived` names the columns that formulas already fix."""
        self.rules: list[Dependency] = []
        #: For each column, those that fix it on their own.
        self._fixers: dict[Column, list[Column]] = defaultdict(list)
        self._places = {column: place for place, column in enumerate(columns)}
        usable = [column for column in columns if len(column.levels) > 1 and not column.per_row]
        #: A row for each value of an entity, and under None the distinct rows.
        self._rows: dict[Column | None, np.ndarray] = {None: distinct_rows(usable or columns)}
        if len(usable) > 1:
            search = DependencySearch(usable, self._rows[None])
            self._add_singles(search, usable, derived)
            self._add_pairs(search, usable, derived)

    def independent_rows(self, columns: Sequence[Column]) -> np.ndarray:
        """The rows that are separate evidence about some columns: one for each entity that fixes them all."""
        owners = [
            c for c in self._fixers[columns[0]] if c.minted and all(c in self._fixers[o] for o in columns)
        ]
        owner = min(owners, key=lambda column: column.distinct, default=None)
        if owner is not None and owner not in self._rows:
            self._rows[owner] = np.union1d(distinct_rows([owner]), np.flatnonzero(~owner.present))
        return self._rows[owner]

    def is_looked_up(self, column: Column) -> bool:
        """Whether another column, not an entity, fixes this one. Of two that fix each other, the later."""
        return any(
            not other.minted
            and (column not in self._fixers[other] or self._places[other] < self._places[column])
            for other in self._fixers[column]
        )

    def links(self, given: Column, fixed: Column) -> bool:
        return given in self._fixers[fixed]

    def _add_singles(self, search: DependencySearch, columns: list[Column], derived: set[str]) -> None:
        found = [
            (given, fixed)
            for given in columns
            for fixed in dict.fromkeys(search.fixed_by(given))
            if fixed.name not in derived or _is_plain(given, derived)
        ]
        # An order's timestamp may tell which order it is, but not once there are a hundred times as many.
        # Nor may a customer's name.
        aliases = {given for given, fixed in found if fixed.identifies and (fixed, given) in found}
        labels = {fixed for given, fixed in found if given.identifies and fixed.composed}
        found = [
            (given, fixed)
            for given, fixed in found
            if given not in labels and (given.minted or not (fixed.minted or given in aliases))
        ]
        for given, fixed in found:
            if given.minted:
                self._fixers[fixed].append(given)
        for given, fixed in found:
            if given.minted or self._holds_across_entities([given], fixed, len(columns) ** 2):
                self.rules.append(Dependency([given], fixed))
                self._fixers[fixed] += [] if given.minted else [given]

    def _add_pairs(self, search: DependencySearch, columns: list[Column], derived: set[str]) -> None:
        free = [c for c in columns if c.name not in derived and not c.minted and c.distinct > 1]
        paired = sorted((c for c in free if not is_continuous(c)), key=lambda c: -c.distinct)[
            :_PAIRED_COLUMNS
        ]
        explained = {rule.fixed.name for rule in self.rules if not rule.given[0].minted} | derived
        for pair in combinations(sorted(paired, key=self._places.__getitem__), 2):
            for fixed in search.fixed_by_pair(*pair):
                if fixed.name not in explained and self._holds_across_entities(
                    pair, fixed, len(columns) ** 3
                ):
                    explained.add(fixed.name)
                    self.rules.append(Dependency(pair, fixed))

    def _holds_across_entities(self, given: Sequence[Column], fixed: Column, tried: int) -> bool:
        """A customer's birth date seems to fix her city, but only because her rows repeat both."""
        rows = self.independent_rows([*given, fixed])
        if rows is self._rows[None]:
            return True
        groups = joint_codes([column.codes[rows] for column in given])
        groups[~np.all([column.present[rows] for column in given], axis=0)] = -1
        repeats, breaks, chance = agreement(groups, fixed.codes[rows] - np.int32(fixed.nullable))
        evident = surprise(repeats, breaks, chance) >= needed_surprise(tried)
        return bool(evident) and CONTRAST * breaks <= repeats * chance
