"""Drawing the stand-ins of one table, on the skeleton that its structure asks for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from generator.columns import Column
from generator.columns.number import from_ticks
from generator.columns.time import WEEK, Moment
from generator.kernels.random import stream
from generator.kernels.ticks import NULL
from generator.learning.database.running_totals import RunningTotal
from generator.learning.database.time_shifts import Shift, small_shifts
from generator.learning.flat.structure import Structure
from generator.learning.flat.transitions import is_label, mend_transitions, never_together
from generator.learning.sequences import Sequences, owner_numbers
from generator.learning.skeleton import Skeleton
from generator.learning.stand_ins import Drawing, Given, as_stand_ins, variants_for
from generator.learning.steps import joined
from generator.rules import Rule
from generator.rules.combination import Combination
from generator.rules.dependency import joint_codes

#: An owner's dates move by at most this many weeks. So many moves are tried for one that stays in range.
_FURTHEST_WEEKS, _TRIES = 4, 6
#: With more entities than this for each row, too few rows have a sibling to learn from.
_MOSTLY_LONE = 0.95


def draw_stand_ins(
    columns: Sequence[Column],
    rules: Sequence[Rule],
    structure: Structure,
    rows: np.ndarray,
    given: Given,
    threads: int | None,
) -> tuple[list[Column], Skeleton]:
    """The same columns over made-up rows that keep the rules: several variants, one after the other.

    The columns hold these `rows` of the table whose structure it is. Each variant has their skeleton: their
    classes, which of them share an entity, and their structure. `given` names the target and what is held.
    """
    by_name, variants = {column.name: column for column in columns}, variants_for(len(rows))
    skeleton = Skeleton(structure.keys, {name: key for name, (key, _) in structure.links.items()})
    skeleton.parents = {name: _among(rows, parents) for name, (_, parents) in structure.links.items()}
    kept = {given.target, *(name for key in structure.keys for name in key)}
    if history := structure.history:
        given = given._replace(sequences=history.sequences(rows))
        kept |= {column.name for column in (*history.owner, *history.order, history.time) if column}
        skeleton.sequence, skeleton.owner = str(history), [column.name for column in history.owner]
        skeleton.time = history.time.name if history.time else None
    ticks = {c.name: np.tile(c.ticks, variants) for c in columns if c.name in kept and not c.minted}
    skeleton.anchors = [name for name in ticks if name != given.target]
    if skeleton.links:
        by_name |= {place.name: place for place in _places_in_hierarchy(skeleton)}
        ticks |= {name: np.tile(c.ticks, variants) for name, c in by_name.items() if c not in columns}
    rules, given = [rule for rule in rules if set(rule.names) - ticks.keys()], given._replace(ticks=ticks)
    if history:
        ticks = _draw_sequences(by_name, rules, structure.totals, skeleton, given, threads)
    else:
        drawing = Drawing([*by_name.values()], rules, variants, given._replace(sequences=_siblings(columns)))
        ticks = drawing.run(threads)
    if history or skeleton.anchors or skeleton.links:
        skeleton.walk = _walk(skeleton, given.sequences, by_name)
    return as_stand_ins(columns, ticks, variants), skeleton


def _draw_sequences(
    by_name: Mapping[str, Column],
    rules: Sequence[Rule],
    totals: Sequence[RunningTotal],
    skeleton: Skeleton,
    given: Given,
    threads: int | None,
) -> dict[str, np.ndarray]:
    """Draw each row knowing its place and the row before, and note in the skeleton what that binds."""
    sequences = cast(Sequences, given.sequences)
    columns, variants, ticks = [*by_name.values()], variants_for(len(sequences.order)), dict(given.ticks)
    if skeleton.time:
        time, skeleton.groups = cast(Moment, by_name[skeleton.time]), _groups(skeleton, sequences)
        grows = skeleton.groups.any() and any(by_name[name].identifies for name in skeleton.owner)
        if grows and time.name not in given.held and _is_free(time, rules, ticks):
            skeleton.shift = next(iter(small_shifts([time])), None)
            ticks[time.name] = _moved(time, skeleton.base_groups(variants), skeleton.shift)
    drawn = [column for column in columns if not column.minted and column.name not in ticks]
    ends = from_ticks("\0ends", (sequences.previous < 0) + 2 * (sequences.next < 0))
    marks = [
        Combination([ends, column])
        for column in filter(is_label, drawn)
        if never_together(ends.codes, column.codes, (len(ends.levels), len(column.levels))) is not None
    ]
    places = [*sequences.features(), ends]
    ticks |= {place.name: np.tile(place.ticks, variants) for place in places}
    ticks = Drawing([*columns, *places], [*rules, *marks], variants, given._replace(ticks=ticks)).run(threads)

    # What an entity or the time binds differs from variant to variant.
    bound = joined(by_name, [rule.names for rule in rules if rule.banned is None])
    free = [c.name for c in drawn if not any(by_name[n].minted or n == skeleton.time for n in bound[c.name])]
    mend_transitions(ticks, by_name, sequences, {name: bound[name] for name in free})
    anchors = {*sequences.followers(drawn), *(name for mark in marks for name in mark.names[1:])}
    for total in totals:
        trades = total.amount.name in free and len(bound[total.amount.name]) == 1
        total.apply(ticks, sequences, total.labels_among(columns) if trades else None)
        anchors.update(column.name for column in (total.total, total.amount, total.label) if column)
    skeleton.anchors = sorted(anchors.union(skeleton.anchors))
    return ticks


def _siblings(columns: Sequence[Column]) -> Sequences | None:
    """Each of the finest entities' rows, as they stand, so that a row is drawn knowing a sibling."""
    entities = [c for c in columns if c.identifies and c.distinct < _MOSTLY_LONE * c.present.sum()]
    if not entities:
        return None
    finest = max(entities, key=lambda column: column.distinct)
    return Sequences(owner_numbers([finest], np.arange(len(finest.codes))))


def _among(rows: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """The parents of these rows, by their places among them. One that is left out is none."""
    places = np.full(len(parents) + 1, -1, np.int32)
    places[rows] = np.arange(len(rows))
    return np.asarray(places[parents[rows]])


def _places_in_hierarchy(skeleton: Skeleton) -> Iterator[Column]:
    """What a tree may know of a row's place: how many rows refer to it, and how far down it stands."""
    for name, parents in skeleton.parents.items():
        yield from_ticks(f"\0children by {name}", np.bincount(parents + 1, minlength=len(parents) + 1)[1:])
        above = np.where(parents < 0, np.arange(len(parents)), parents)
        depths = (above != np.arange(len(parents))).astype(np.int64)
        for _ in range(len(parents).bit_length()):
            depths, above = depths + depths[above], above[above]
        yield from_ticks(f"\0depth by {name}", depths)


def _groups(skeleton: Skeleton, sequences: Sequences) -> np.ndarray:
    """Each owner's times move together, or all do, where a key holds them apart from other owners'."""
    shared = any(skeleton.time in key and not {*skeleton.owner} <= {*key} for key in skeleton.keys)
    return (joint_codes([sequences.owners]) * (not shared)).astype(np.int32)


def _is_free(time: Column, rules: Sequence[Rule], given: Collection[str]) -> bool:
    """Whether the columns that rules join to a time can follow it to values that the source lacks."""
    return not any(
        rule.ties
        or any(name in given and name != time.name for name in rule.names)
        or (rule.formula is rule and rule.formula.target.name == time.name)
        for rule in rules
        if time.name in rule.names and rule.banned is None
    )


def _moved(time: Moment, groups: np.ndarray, shift: Shift | None) -> np.ndarray:
    """Move each group of each variant whole, so that it keeps its gaps and not its real times.

    Timestamps move by minutes, and coarser times by weeks. A group stays if it would leave the range.
    """
    ticks, week = np.resize(time.ticks, len(groups)), time.per(WEEK)
    if not shift and (time.monthly or week % time.step or time.zone not in (None, "UTC")):
        return ticks
    shift = shift or Shift(week, int(np.clip((time.high - time.low) // (25 * week), 1, _FURTHEST_WEEKS)))
    waiting = ticks != NULL
    for attempt in range(_TRIES):
        moved = np.where(waiting, ticks + shift.ticks(stream("owners", attempt), groups), ticks)
        failed = np.bincount(groups, waiting & ~time.allows(moved)) > 0
        ticks, waiting = np.where(failed[groups], ticks, moved), waiting & failed[groups]
    return ticks


def _walk(skeleton: Skeleton, sequences: Sequences | None, columns: dict[str, Column]) -> np.ndarray:
    """Owners in the order of their first rows, each one whole; and every parent before its children."""
    size = len(next(iter(columns.values())).codes)
    if not sequences:
        entities = [columns[name].codes for key in skeleton.keys for name in key if columns[name].minted]
        sequences = Sequences(entities[0] if entities else np.arange(size))
    _, firsts, owners = np.unique(sequences.owners, return_index=True, return_inverse=True)
    order = np.lexsort((sequences.positions, firsts[owners]))
    return _parents_first(order, list(skeleton.parents.values())).astype(np.int32)


def _parents_first(order: np.ndarray, links: list[np.ndarray]) -> np.ndarray:
    """The same order, but with each row's ancestors brought ahead of it. A cycle is cut where it closes."""
    places = np.r_[np.argsort(order), -1]
    if all((places[parents] <= places[:-1]).all() for parents in links):
        return order
    above, seen, found = np.transpose(links).tolist(), [False] * len(order) + [True], []
    for row in order.tolist():
        path = [] if seen[row] else [row]
        while path:
            seen[path[-1]] = True
            if (parent := next((p for p in above[path[-1]] if not seen[p]), None)) is None:
                found.append(path.pop())
            else:
                path.append(parent)
    return np.array(found)
