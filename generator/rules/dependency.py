"""One or two columns that fix another: a zone its borough, a route its distance."""

from collections.abc import Sequence

import numpy as np

from generator.columns import Column
from generator.ordering import counted
from generator.rules.rule import Rule, Ticks, quoted


class Dependency(Rule):
    """Rows that agree in the `given` columns agree in the `fixed` one."""

    kind = "dependency"
    ties = True

    def __init__(self, given: Sequence[Column], fixed: Column) -> None:
        self.given, self.fixed, self.columns = tuple(given), fixed, (fixed, *given)

    def __str__(self) -> str:
        return f"{', '.join(map(quoted, self.given))} -> {quoted(self.fixed)}"

    @property
    def fixing(self) -> tuple[tuple[str, ...], str]:
        return tuple(column.name for column in self.given), self.fixed.name

    def held_within(self, target: str | None) -> bool:
        """A measurement that parts the classes needs no tie to them."""
        return self.fixed.name == target and all(
            column.measured and column.distinct > len(column.codes) / 10 for column in self.given
        )

    def broken(self, ticks: Ticks) -> np.ndarray:
        """The rows that differ from the most common value in their group, or from all in the source.

        A value that is left blank contradicts none that is filled in.
        """
        groups = joint_codes(
            [*(ticks[column.name] for column in self.given), ticks[self.fixed.name] == self.fixed.null]
        )
        pairs = joint_codes([groups, ticks[self.fixed.name]])
        by_count = np.argsort(np.bincount(pairs)[pairs] * len(pairs) + pairs)
        leaders = np.zeros(len(groups), np.int64)
        np.maximum.at(leaders, groups[by_count], np.arange(len(groups)))
        known = np.all([ticks[column.name] != column.null for column in self.given], axis=0)
        return known & ((pairs != pairs[by_count[leaders[groups]]]) | self._contradicts_source(ticks))

    def _contradicts_source(self, ticks: Ticks) -> np.ndarray | bool:
        if ticks[self.fixed.name] is self.fixed.ticks or any(c.minted for c in self.columns):
            return False
        fixed, *given = (np.r_[column.ticks, ticks[column.name]] for column in self.columns)
        groups, rows = joint_codes(given), len(self.fixed.ticks)
        pairs = joint_codes([groups, fixed])
        return np.isin(groups[rows:], groups[:rows]) & ~np.isin(pairs[rows:], pairs[:rows])


def joint_codes(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Number the distinct rows of these lines from 0, in their sorted order."""
    joint, size = np.zeros(len(lines[0]), np.int64), 1
    for line in lines:
        if line.min(initial=0) < 0 or line.max(initial=0) >= 2**31:
            line = counted(line)[1]
        width = int(line.max(initial=0)) + 1
        if size * width >= 2**62:
            joint, size = counted(joint)[1], len(joint)
        joint, size = joint * width + line, size * width
    return counted(joint)[1]
