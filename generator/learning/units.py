"""The rows for which a column gets a value drawn: all of them, or one for each entity that fixes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from generator.kernels.random import hashed, shuffled, stream
from generator.learning.sequences import Sequences
from generator.ordering import counted
from generator.rules import Rule
from generator.rules.dependency import joint_codes

#: Units of more rows than this are drawn first, so that the many small ones can make up for them.
_HEAVY = 8


class Units(NamedTuple):
    """In the order in which they are drawn."""

    #: A row of each.
    rows: np.ndarray
    #: How many rows each has.
    weights: np.ndarray
    #: The unit before each in its sequence, which is drawn earlier, or -1.
    previous: np.ndarray
    #: For each row, its unit.
    of_row: np.ndarray

    def vary_in(self, values: np.ndarray) -> bool:
        """Whether the rows of some unit differ in these values."""
        return len(self.rows) < len(values) and bool((values[self.rows][self.of_row] != values).any())

    def copied(self, variants: int) -> "Units":
        """The units of that many copies of the table, which stand one after the other."""
        if variants == 1:
            return self
        copies = np.arange(variants)[:, None]
        return Units(
            (self.rows + len(self.of_row) * copies).ravel(),
            np.tile(self.weights, variants),
            np.where(self.previous < 0, -1, self.previous + len(self.rows) * copies).ravel(),
            (self.of_row + len(self.rows) * copies).ravel(),
        )


def units_of(name: str, groups: np.ndarray, sequences: Sequences | None) -> Units:
    """A unit for each group of rows, in an order that is the column's own. Sequences stay whole."""
    rows, sizes = shuffled(stream("units", name), len(groups)), np.bincount(groups)
    if len(sizes) < len(groups):
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
        rows = rows[np.argsort(-sizes[groups[rows]].clip(_HEAVY), kind="stable")]
    elif sequences:
        rows = sequences.order[
            np.argsort(hashed(stream("units", name), sequences.owners[sequences.order]), kind="stable")
        ]
    places = np.empty(len(sizes), np.int64)
    places[groups[rows]] = np.arange(len(rows))
    before = sequences.previous[rows] if sequences and len(sizes) == len(groups) else np.full(len(rows), -1)
    return Units(rows, sizes[groups[rows]], np.where(before < 0, -1, places[groups[before]]), places[groups])


def sharing_groups(rules: Sequence[Rule], size: int) -> np.ndarray:
    """Number the rows so that those which must share a value, by any of these dependencies, are equal."""
    groups, lines = np.arange(size), []
    for rule in rules:
        given = rule.columns[1:]
        alone = ~np.all([column.present for column in given], axis=0)
        if len(rules) > 1:  # One dirty row would join two groups that have different values.
            alone |= rule.dirty
        lines.append(joint_codes([*(column.codes for column in given), (1 + groups) * alone]))
    while lines:
        before = groups
        for line in lines:
            np.minimum.at(least := np.full(size, size), line, groups)
            groups = least[line]
        if ((groups := groups[groups]) == before).all():
            return counted(groups)[1]
    return groups
