"""Reading each table of a database: its columns' kinds, its skeleton, its sequences and its own rules."""

from collections.abc import Mapping
from contextlib import suppress
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import decoded, is_text
from generator.columns import Column, recognise
from generator.columns.category import Category
from generator.columns.links import joint
from generator.columns.minted import Entity, Minted, Text
from generator.columns.recognition import as_kind
from generator.errors import HundredfoldError
from generator.learning.database.contexts import Draft
from generator.learning.database.equalities import Likeness, closest, compare_with_ancestors
from generator.learning.database.graph import Graph
from generator.learning.database.keys import Keys
from generator.learning.database.people import (
    blend_own_values,
    is_personal,
    lists_people,
    telling_kinds,
    tells_order,
)
from generator.learning.sequences import LEAST_LENGTH, Sequences
from generator.options.fit import FitOptions
from generator.values import formats
from generator.values.case_blind import case_blind
from generator.values.numbering import Scatter, Sequence
from generator.values.people import Role

#: One of a few owners needs this many rows on average to have a sequence.
_LEAST_HUB_LENGTH = 50
#: Larger ids may be account or card numbers, which keep their scattered look.
_LARGEST_SURROGATE = 10**8


def read_drafts(graph: Graph, options: Mapping[str, FitOptions]) -> tuple[dict[str, Draft], Keys]:
    first = {
        name: recognise(graph.tables[name], options[name].kind, options[name].grow, options[name].ordered)
        for name in graph.order
    }
    keys = Keys(graph, first)
    drafts: dict[str, Draft] = {}
    for name, columns in first.items():
        drafts[name] = _draft(graph, keys, name, options[name], columns, drafts)
    return drafts, keys


def _draft(
    graph: Graph, keys: Keys, name: str, options: FitOptions, columns: list[Column], read: Mapping[str, Draft]
) -> Draft:
    """`columns` are read from their values alone. A fixed table is copied, unless it lists people."""
    entry, people = graph.entries[name], lists_people(columns)
    told = {*options.kind, *options.grow, *options.ordered}
    structural = {c for key in (*entry.keys, *(j.link.columns for j in graph.above[name])) for c in key}
    structural |= {c for key, condition in entry.partial for c in (*key, *condition)}
    free = [column for column in columns if column.name not in structural]
    copied = [] if entry.grows or people else [c.name for c in free if c.minted and not is_personal(c)]
    telling = telling_kinds(graph.tables[name], columns)
    plain = [c.name for c in free if entry.grows and not c.minted and c.name not in told]
    compared = [column.name for column in free if entry.grows or people]
    likenesses = list(compare_with_ancestors(graph, name, compared))
    repeated = _minted_originals(graph.tables[name], [one for one in likenesses if one.name in plain], read)
    named = _names_in_keys(graph, name, columns)
    in_keys = _kinds_in_keys(graph, keys, name, columns)
    changes = {
        "copied": dict.fromkeys(copied, "category"),
        "it would point to one person": {c: telling[c] for c in telling.keys() - told - structural},
        "repeats a parent's new values": {c: "text" if o.composed else "entity" for c, o in repeated.items()},
        "part of a key or a link": {c: kind for c, kind in in_keys.items() if c not in named},
    }
    roles = {c: role for c, o in repeated.items() if o.composed and (role := cast(Text, o).role)}
    columns = _read_again(graph, name, options, columns, changes, roles)
    for column in columns:
        if column.name in named:
            cast(Text, column).in_key = True
    kept = structural if entry.grows or people else {column.name for column in columns}
    draft = Draft(name, entry.grows, {column.name: column for column in columns}, kept, likenesses=likenesses)
    for column in columns:
        if (name, column.name) in keys.growing:
            _count_up(key := cast(Minted, column))
            key.minter = case_blind(key.minter, key.values) if is_text(key.type) else key.minter
    if entry.grows:
        _find_sequences(graph, draft)
    if people:
        blend_own_values(draft.drawn)
    return draft


def _minted_originals(
    table: pa.Table, compared: list[Likeness], read: Mapping[str, Draft]
) -> dict[str, Column]:
    """The parents' minted columns that are repeated. The other rows, if copied, would give those away."""

    def wanted(found: Likeness) -> bool | None:
        parent, theirs = read.get(found.path.end), found.theirs
        return None if parent and parent.columns[theirs].minted and theirs not in parent.kept else False

    originals = {
        found.name: read[found.path.end].columns[found.theirs] for found in closest(compared, wanted)
    }
    return {c: o for c, o in originals.items() if o.composed or Entity.can_hold(table[c].combine_chunks())}


def _names_in_keys(graph: Graph, name: str, columns: list[Column]) -> set[str]:
    """The full names, and pairs of first and last names, that can keep a key unique and still be names."""
    linked = {column for join in graph.above[name] for column in join.link.columns}
    own = [cast(Text, c) for c in columns if c.composed and c.per_row and c.name not in linked]
    # A placeholder such as "-" would stand as it is in every copy.
    own = [c for c in own if c.role and formats.matches(c.values.drop_null(), r".*\pL.*").all()]
    found: set[str] = set()
    for key in graph.entries[name].keys:
        for stream in {column.stream for column in own}:
            roles = {c.role: c.name for c in own if c.name in key and c.stream == stream}
            if {*roles} in ({Role.FULL}, {Role.FIRST, Role.LAST}):
                found.update(roles.values())
    return found


def _read_again(
    graph: Graph,
    name: str,
    options: FitOptions,
    columns: list[Column],
    changes: Mapping[str, Mapping[str, str]],
    roles: Mapping[str, Role],
) -> list[Column]:
    """`changes` has new kinds of columns, under the reason for them, and `roles` those of new text."""
    kinds = {column: kind for changed in changes.values() for column, kind in changed.items()}
    reasons = {column: reason for reason, changed in changes.items() for column in changed}
    unchanged = {c.name: c.reason for c in columns if c.kind == kinds.get(c.name)}
    if unchanged.keys() == kinds.keys():
        return columns
    columns = recognise(graph.tables[name], {**options.kind, **kinds}, options.grow, options.ordered, roles)
    reasons |= unchanged
    for column in columns:
        column.reason = reasons.get(column.name, column.reason)
    return columns


def _kinds_in_keys(graph: Graph, keys: Keys, name: str, columns: list[Column]) -> dict[str, str]:
    """What keys and links demand of their columns."""
    entry, kinds = graph.entries[name], {}
    linked = {column for join in graph.above[name] for column in join.link.columns}
    referred = {column for join in graph.below[name] for column in join.link.key}
    in_keys = {column for key in entry.keys for column in key}
    for column in columns:
        own, place = column.name, (name, column.name)
        unique = "key" if column.distinct == column.present.sum() else "entity"
        if keys.is_minted(place) or (column.minted and entry.grows and own in in_keys - linked - referred):
            if column.reason != Role.EMAIL and Entity.can_hold(graph.tables[name][own].combine_chunks()):
                kinds[own] = unique
        elif own in linked or own in referred:
            if not column.temporal:
                kinds[own] = "category"
        elif column.minted and not entry.grows and own in in_keys:
            kinds[own] = "category"
    return kinds


def _count_up(column: Minted) -> None:
    """Let integer ids count up though the source's have gaps, so that they still rise with dates."""
    if (
        isinstance(minter := column.minter, Scatter)
        and abs(minter.low) + minter.size * minter.step < _LARGEST_SURROGATE
    ):
        column.minter = Sequence(
            int(pc.min(column.values).as_py()), 1, minter.ceiling, 0, 0, minter.size * minter.step
        )


def _find_sequences(graph: Graph, draft: Draft) -> None:
    """The owner is the rest of a key with a time in it, or else the parent with the fewest children."""
    times = list(filter(tells_order, draft.columns.values()))
    for key in graph.entries[draft.name].keys[:1]:
        time = next((column for column in times if column.name in key), None)
        if time and len(key) > 1:
            owners = joint([draft.columns[name] for name in key if name != time.name])
            draft.time, draft.sequences = time.name, Sequences(owners, time.ticks)
            return
    joins = [
        j for j in graph.above[draft.name] if j.grows and j.parent != j.child and j.fan_out >= LEAST_LENGTH
    ]
    if joins := [join for join in joins if not join.is_hub or join.fan_out > _LEAST_HUB_LENGTH]:
        join = min(joins, key=lambda join: (join.is_hub, not join.is_contiguous, join.fan_out))
        draft.time = times[0].name if times else None
        draft.sequences = Sequences(join.rows.astype(np.int64), times[0].ticks if times else None)
        draft.kept.update(column.name for column in times[:1])


def widened(draft: Draft, name: str, own: pa.Array, theirs: pa.Array) -> None:
    """Let a column hold all the values of the one that it repeats, which its own rows may not show."""
    old = draft.columns[name]
    own, theirs = decoded(own), decoded(theirs)
    both = pa.concat_arrays([own, theirs.cast(own.type, safe=False)])
    column = None
    if old.measured:
        # Times in text may be written in another way among the parent's other rows.
        with suppress(HundredfoldError):
            column = as_kind(old.kind, name, both, old.reason.partition(", to ")[0])
    column = column or Category(name, both, old.reason)
    draft.columns[name] = column.with_ticks(column.ticks[: len(own)])
