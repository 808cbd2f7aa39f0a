"""Running the steps of rules on stand-ins: deriving columns, and finding the rows that break a rule."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from generator.columns import Column
from generator.columns.number import from_ticks
from generator.kernels.random import hashed, stream
from generator.kernels.search import SortedKeys
from generator.kernels.ticks import NULL
from generator.learning.steps import Action, Step
from generator.ordering import distinct
from generator.rules import Rule
from generator.rules.formula import Formula
from generator.rules.rule import Ticks


def _part_names(target: str) -> tuple[str, str]:
    """No column of a table has these names."""
    return f"\0remainder of {target}", f"\0underived {target}"


def drawn_parts(formula: Formula) -> Iterator[Column]:
    """What a formula leaves to be drawn: a remainder that varies, and the target where an input is null."""
    target, rest = formula.target, formula.remainder
    remainder, underived = _part_names(target.name)
    if (rest != formula.offset).any():
        yield from_ticks(remainder, np.where(rest == target.null, NULL, rest.astype(np.int64)))
    if (formula.underived & ~formula.dirty).any():
        part = target.with_ticks(target.ticks)
        part.name = underived
        yield part


def row_hashes(lines: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each row of these lines of ticks. Different rows all but never share one."""
    total = np.zeros(len(lines[0]), np.int64)
    for line in lines:
        total = hashed(stream("rows"), total + line).view(np.int64)
    return total >> 2


class RuleSteps:
    """Steps that need no drawing, to be run in order on any rows."""

    def __init__(self, steps: Sequence[Step], source: Mapping[str, Column]) -> None:
        self.steps, self._source = steps, source
        self._combinations: dict[tuple[str, ...], SortedKeys] = {}
        self._tables: dict[tuple[str, str], np.ndarray] = {}
        #: All that they may read or write.
        self.names = {part for step in steps for name in step.names for part in (name, *_part_names(name))}

    def run(self, ticks: dict[str, np.ndarray], size: int) -> np.ndarray:
        """Add the derived columns to `ticks`, and tell which of the rows break a rule."""
        broken = np.zeros(size, bool)
        for step in self.steps:
            assert step.rule
            if step.action is Action.DERIVE:
                ticks[step.writes[0]] = _derived(step.formula, ticks, size)
                broken |= ~step.formula.target.allows(ticks[step.writes[0]])
            elif step.writes:
                ticks[step.writes[0]] = self._looked_up(step.writes[0], step.reads[0], ticks)
            broken |= self._unlike_source(step.rule, ticks) if step.rule.ties else step.rule.broken(ticks)
        return broken

    def _looked_up(self, name: str, given: str, ticks: Ticks) -> np.ndarray:
        """The values that the source has with those of the given column."""
        fixed, keys = self._source[name], self._source[given]
        if (values := self._tables.get((name, given))) is None:
            values = self._tables[name, given] = np.empty(len(keys.levels), fixed.ticks.dtype)
            values[keys.codes] = fixed.ticks
        return np.asarray(values[np.searchsorted(keys.levels, ticks[given]).clip(max=len(values) - 1)])

    def _unlike_source(self, rule: Rule, ticks: Ticks) -> np.ndarray:
        """Values that the source never shows contradict nothing that they would fix."""
        unseen = ~self.seen(tuple(rule.names), ticks)
        return unseen & self.seen(rule.fixing[0], ticks) if rule.fixing else unseen

    def seen(self, names: tuple[str, ...], ticks: Ticks) -> np.ndarray:
        """Which rows hold, in these columns, a combination that the source has."""
        if names not in self._combinations:
            known = distinct(row_hashes([self._source[name].ticks for name in names]))
            self._combinations[names] = SortedKeys(known)
        return self._combinations[names].places(row_hashes([ticks[name] for name in names])) > 0


def _derived(formula: Formula, ticks: Ticks, size: int) -> np.ndarray:
    remainder, underived = map(ticks.get, _part_names(formula.target.name))
    if remainder is None:
        remainder = np.full(size, formula.offset)
    result = formula.derive(ticks, np.where(remainder == NULL, formula.target.null, remainder))
    if underived is not None:
        np.copyto(result, underived, where=np.any([ticks[c.name] == NULL for c in formula.inputs], axis=0))
    return result
