"""Which timestamps move by a few minutes in each pass, so that the skeleton's real ones aren't repeated.

Times that rules join move together, so their orders, gaps and equalities hold. A group stays where it is
if a rule or a link ties it to something that can't move with it.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple, cast

import numpy as np

from generator.columns.time import Moment
from generator.kernels.random import hashed
from generator.learning.database.contexts import Draft
from generator.learning.database.graph import Graph
from generator.learning.database.mixing import Mixing
from generator.learning.steps import joined

#: Seconds. Coarser times, such as dates and hourly readings, stay on their grid.
_COARSEST_STEP, _FURTHEST = 60, 600


class Shift(NamedTuple):
    """A pass moves a column by 1 to `reach` times `step` ticks, forward or back."""

    step: int
    reach: int

    def ticks(self, key: np.uint64, numbers: np.ndarray) -> np.ndarray:
        """The move for each of these passes, or whatever else moves whole."""
        steps = (hashed(key, numbers) >> np.uint64(1)).view(np.int64) % (2 * self.reach) - self.reach
        return np.asarray((steps + (steps >= 0)) * self.step)


def small_shifts(columns: Sequence[Moment]) -> list[Shift]:
    """For times that move together, each one's shift. There are none if any is too coarse."""
    steps = [column.step * column.unit if column.distinct > 1 else column.unit for column in columns]
    step = Fraction(lcm(*(s.numerator for s in steps)), min(s.denominator for s in steps))
    length = max(float((column.high - column.low) * column.unit) for column in columns)
    reach = max(1, int(min(_FURTHEST, length / 100) / float(step)))
    return [Shift(int(step / column.unit), reach) for column in columns if step <= _COARSEST_STEP]


def time_shifts(graph: Graph, drafts: Mapping[str, Draft], mixing: Mixing) -> dict[str, dict[str, Shift]]:
    """For each table, the columns that move."""
    times = {
        _node(d.name, c.name): (d, cast(Moment, c))
        for d in drafts.values()
        for c in d.columns.values()
        if c.dated
    }
    bonds = [bond for draft in drafts.values() for bond in _bonds(graph, draft, mixing)]
    stuck = {node for nodes, movable in bonds for node in nodes if not movable}
    groups = joined(times, [nodes & times.keys() for nodes, _ in bonds])
    shifts: dict[str, dict[str, Shift]] = {name: {} for name in drafts}
    for nodes in dict.fromkeys(groups.values()):
        members = [times[node] for node in nodes]
        # Other times are blended, and so are new without moving.
        real = len({d.name for d, _ in members}) > 1 or any(c.name in d.kept for d, c in members)
        if real and stuck.isdisjoint(nodes) and all(d.grows for d, _ in members):
            for (draft, column), shift in zip(members, small_shifts([c for _, c in members]), strict=False):
                shifts[draft.name][column.name] = shift
    return shifts


def _node(table: str, column: str) -> str:
    return f"{table}\0{column}"


def _bonds(graph: Graph, draft: Draft, mixing: Mixing) -> Iterator[tuple[set[str], bool]]:
    """Sets of columns that must move together, and whether they can."""
    contexts = {context.column.name: context for context in draft.contexts}

    def bond(names: list[str], movable: bool) -> tuple[set[str], bool]:
        crossed = [contexts[name] for name in names if name in contexts]
        nodes = {_node(draft.name, name) for name in names} | {
            _node(*place) for c in crossed for place in c.sources
        }
        return nodes, movable and not any(mixing.mixes(join) for context in crossed for join in context.joins)

    for rule in draft.rules:
        own = all(name in draft.columns for name in rule.names)
        if own and rule.formula is rule and rule.formula.follows_shift:
            # The target is worked out again, which no other rule may mind.
            target = rule.formula.target.name
            alone = (
                target not in draft.kept
                and sum(target in r.names and r.banned is None for r in draft.rules) == 1
            )
            yield bond([column.name for column in rule.formula.inputs], alone)
        elif rule.banned is None:
            yield bond(rule.names, all(column.dated or column.minted for column in rule.columns))
    for name, context, _ in draft.equalities:
        yield bond([name, context.column.name], True)
    for join in graph.above[draft.name]:
        for name, theirs in zip(join.link.columns, join.link.key, strict=True):
            yield {_node(draft.name, name), _node(join.parent, theirs)}, join.grows and not mixing.mixes(join)
    for key in graph.entries[draft.name].all_keys:
        # Copies from two passes could meet in a key, unless it has a part that only one pass holds.
        mixed = [mixing.mixes(j) for j in graph.above[draft.name] if j.grows and {*j.link.columns} <= {*key}]
        yield bond(list(key), not (mixed and all(mixed)))
