"""Which timestamps move by a few minutes in each pass, so that the skeleton's real ones aren't repeated.

Times that rules join move together, so their orders, gaps and equalities hold. A group stays where it is
if a rule or a link ties it to something that can't move with it. One that is compared with a date moves
within its day.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple, cast

import numpy as np

from generator.columns.time import DAY, Moment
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
    #: The ticks in a day, if values must stay within theirs.
    day: int = 0

    def ticks(self, key: np.uint64, numbers: np.ndarray) -> np.ndarray:
        """The move for each of these passes, or whatever else moves whole."""
        steps = (hashed(key, numbers) >> np.uint64(1)).view(np.int64) % (2 * self.reach) - self.reach
        return np.asarray((steps + (steps >= 0)) * self.step)

    def apply(self, ticks: np.ndarray, moves: np.ndarray) -> None:
        """Move all but nulls, in place. One that keeps its day goes at most halfway to midnight."""
        if self.day:
            elapsed = ticks % self.day
            back, forward = (
                room // (2 * self.step) * self.step for room in (elapsed, self.day - 1 - elapsed)
            )
            moves = moves.clip(-back, forward)
        np.add(ticks, moves, out=ticks, where=ticks != np.iinfo(ticks.dtype).min)


class _Bond(NamedTuple):
    """Columns, as nodes, that something ties together."""

    nodes: set[str]
    #: Whether they can move, all by the same amount.
    movable: bool
    #: As for a `Rule`.
    survives_ties: bool = False
    by_day: bool = False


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
    daily = {node for bond in bonds if bond.by_day for node in bond.nodes}
    bonds = [bond for bond in bonds if not bond.by_day]
    stuck = {node for bond in bonds if not bond.movable for node in bond.nodes}
    rigid = {node for bond in bonds if not bond.survives_ties for node in bond.nodes}
    groups = joined(times, [bond.nodes & times.keys() for bond in bonds])
    shifts: dict[str, dict[str, Shift]] = {name: {} for name in drafts}
    for nodes in dict.fromkeys(groups.values()):
        members = [times[node] for node in nodes]
        columns, keeps_day = [column for _, column in members], not daily.isdisjoint(nodes)
        # Other times are blended, and so are new without moving.
        real = len({d.name for d, _ in members}) > 1 or any(c.name in d.kept for d, c in members)
        can_move = stuck.isdisjoint(nodes) and all(d.grows for d, _ in members)
        if keeps_day:
            can_move &= rigid.isdisjoint(nodes) and _share_midnights(columns)
        if real and can_move:
            for (draft, column), shift in zip(members, small_shifts(columns), strict=False):
                shifts[draft.name][column.name] = shift._replace(day=column.per(DAY) * keeps_day)
    return shifts


def _share_midnights(columns: Sequence[Moment]) -> bool:
    """Whether they lie on one grid, and their days all have the same length."""
    return len({(c.unit, c.step) for c in columns}) == 1 and all(c.zone in (None, "UTC") for c in columns)


def _node(table: str, column: str) -> str:
    return f"{table}\0{column}"


def _bonds(graph: Graph, draft: Draft, mixing: Mixing) -> Iterator[_Bond]:
    contexts = {context.column.name: context for context in draft.contexts}

    def bond(names: list[str], movable: bool, **more: bool) -> _Bond:
        crossed = [contexts[name] for name in names if name in contexts]
        nodes = {_node(draft.name, name) for name in names} | {
            _node(*place) for c in crossed for place in c.sources
        }
        mixes = any(mixing.mixes(join) for context in crossed for join in context.joins)
        return _Bond(nodes, movable and not mixes, **more)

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
            movable = all(column.dated or column.minted for column in rule.columns)
            yield bond(rule.names, movable, survives_ties=rule.survives_ties, by_day=rule.by_day)
    for name, context, _ in draft.equalities:
        yield bond([name, context.column.name], True, survives_ties=True)
    for join in graph.above[draft.name]:
        for name, theirs in zip(join.link.columns, join.link.key, strict=True):
            nodes = {_node(draft.name, name), _node(join.parent, theirs)}
            yield _Bond(nodes, join.grows and not mixing.mixes(join))
    for key in graph.entries[draft.name].all_keys:
        # Copies from two passes could meet in a key, unless it has a part that only one pass holds.
        mixed = [mixing.mixes(j) for j in graph.above[draft.name] if j.grows and {*j.link.columns} <= {*key}]
        yield bond(list(key), not (mixed and all(mixed)))
