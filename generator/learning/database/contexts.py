"""Contexts: columns that a table's trees and rules may read, but that come from outside its rows."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from generator.columns import Column
from generator.learning.database.equalities import Likeness
from generator.learning.database.graph import Join, Path
from generator.learning.database.running_totals import RunningTotal
from generator.learning.sequences import Sequences
from generator.rules import Rule
from generator.rules.rule import Ticks, quoted

SomeColumn = TypeVar("SomeColumn", bound=Column)


class Context(NamedTuple):
    #: Over the table's source rows.
    column: Column
    #: Its ticks over that many variants of them, given the stand-ins so far; None if those aren't drawn yet.
    fill: Callable[[int], np.ndarray | None]
    #: The links that it crosses, and the tables' columns that it is made from.
    joins: tuple[Join, ...] = ()
    sources: tuple[tuple[str, str], ...] = ()


class Equality(NamedTuple):
    """A column that equals a context in some rows, which stay the same rows."""

    name: str
    context: Context
    rows: np.ndarray


class Total(NamedTuple):
    """A column of a fixed table that sums up a growing one, and so depends on the scale."""

    name: str
    context: Context
    function: str
    #: What each of the children adds, given their stand-ins and their number.
    values: Callable[[Ticks, int], np.ndarray]


@dataclass(eq=False)
class Draft:
    """A table on its way to a model."""

    name: str
    grows: bool
    columns: dict[str, Column]
    #: The columns that belong to the skeleton, apart from minted ones.
    kept: set[str]
    rules: list[Rule] = field(default_factory=list)
    sequences: Sequences | None = None
    #: The kept column that orders each owner's rows.
    time: str | None = None
    #: How its columns compare with its ancestors'.
    likenesses: list[Likeness] = field(default_factory=list)
    contexts: list[Context] = field(default_factory=list)
    equalities: list[Equality] = field(default_factory=list)
    #: Columns that go with a context of the children so closely that they are drawn again once that is known.
    followers: list[tuple[str, Context]] = field(default_factory=list)
    running_totals: list[RunningTotal] = field(default_factory=list)
    totals: list[Total] = field(default_factory=list)
    #: The columns and contexts that its parents sum up.
    summed: set[str] = field(default_factory=set)
    variants: int = 1
    #: The stand-ins so far, and the contexts that they were drawn with.
    ticks: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())).codes)

    @property
    def drawn(self) -> list[Column]:
        return [c for c in self.columns.values() if not c.minted and c.name not in self.kept]

    def binding_contexts(self) -> list[Context]:
        """Those that a rule, an equality or a total reads, and not only a tree."""
        names = {name for rule in self.rules for name in rule.names}
        names |= {equality.context.column.name for equality in self.equalities}
        bound = [context for context in self.contexts if context.column.name in names]
        return bound + [total.context for total in self.totals]

    def qualified(self) -> dict[str, Column]:
        """Its columns and contexts, under the names that users see: TABLE.COLUMN."""
        own = {name: renamed(column, f"{self.name}.{name}") for name, column in self.columns.items()}
        return own | {context.column.name: context.column for context in self.contexts}

    def spell(self, name: str) -> str:
        return spelled(self.columns[name], f"{self.name}.{name}")


def spelled(column: Column, name: str) -> str:
    """A name as rules write it."""
    return quoted(renamed(column, name))


def renamed(column: SomeColumn, name: str) -> SomeColumn:
    other = copy.copy(column)
    other.name = name
    return other


def of_skeleton(column: Column, joins: tuple[Join, ...] = (), *sources: tuple[str, str]) -> Context:
    """A context that is the same in every variant."""
    return Context(column, lambda variants: np.tile(column.ticks, variants), joins, sources)


def taken(column: Column, ticks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows of the last axis, and null for negative ones."""
    return np.where(rows < 0, column.null, ticks[..., rows.clip(0)])


def of_parent(path: Path, drafts: Mapping[str, Draft], name: str, label: str) -> Context:
    """A column of the table that a path leads to."""
    parent = drafts[path.end]
    column = parent.columns[name]

    def fill(variants: int) -> np.ndarray:
        lines = taken(column, parent.ticks[name].reshape(parent.variants, -1), path.rows)
        return lines[np.arange(variants) % parent.variants].ravel()

    seen = renamed(column.with_ticks(taken(column, column.ticks, path.rows)), label)
    return Context(seen, fill, path.joins, ((path.end, name),))
