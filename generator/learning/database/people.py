"""What a table of people needs beyond its columns' kinds, above all a small one or one that doesn't grow."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np
import pyarrow as pa

from generator.arrays import is_text
from generator.columns import Column, names
from generator.columns.minted import Entity
from generator.columns.time import DAY, Moment
from generator.kernels.random import hashed, stream
from generator.learning.database.contexts import Draft
from generator.values.people import Role

#: Times that lie further apart than this tell people's ages rather than the order of events.
_LONGEST_HISTORY = 40 * 365 * DAY
#: In a table of people with at most this many rows, a value that few share points to one of them.
_FEW_PEOPLE, _NEARLY_UNIQUE = 200, 0.8
_MOST_WEEKS = 12


def holds_births(column: Column) -> bool:
    """Whether a column may tell people's ages rather than when things happened."""
    if not (column.dated and column.distinct):
        return False
    moment = cast(Moment, column)
    first, last = np.quantile(moment.real(moment.ticks[moment.present]), [0.01, 0.99])
    return bool(last - first > _LONGEST_HISTORY) or bool(
        re.search("(?i)birth|born|dob|geb|nais|nac", column.name)
    )


def lists_people(columns: Iterable[Column]) -> bool:
    """Whether a table has people's names or addresses."""
    return any(column.reason in list(Role) and column.reason != Role.COMPANY for column in columns)


def is_personal(column: Column) -> bool:
    """Whether a minted column must be minted even in a lookup table."""
    contacts = column.reason.startswith(("holds contact", "phone", "bank", "card", "secrets"))
    return contacts or column.reason in (*Role, "as told") or names.is_personal(column.name)


def telling_kinds(table: pa.Table, columns: Sequence[Column]) -> dict[str, str]:
    """Minted kinds for the companies and postal codes of a few people, which would otherwise be copied."""
    kinds = {}
    for column in columns if len(table) <= _FEW_PEOPLE and lists_people(columns) else ():
        if column.minted or not _is_nearly_unique(column):
            continue
        if names.is_company(column.name) and is_text(column.type):
            kinds[column.name] = "text"
        elif names.is_postal_code(column.name) and Entity.can_hold(table[column.name].combine_chunks()):
            kinds[column.name] = "text" if is_text(column.type) else "entity"
    return kinds


def blend_own_values(columns: Iterable[Column]) -> None:
    """Let the salaries and dates of a few people take new values, though they are so few."""
    for column in columns:
        if (column.dated or column.numeric) and _is_nearly_unique(column):
            column.blended = True


def move_own_dates(drafts: Mapping[str, Draft]) -> None:
    """Move the drawn dates of a few people by some weeks, wherever that breaks no rule.

    Blending only moves a date toward another on its weekday, which so few rows may not have.
    """
    read = {place for d in drafts.values() for context in d.binding_contexts() for place in context.sources}
    for draft in drafts.values():
        few = draft.size <= _FEW_PEOPLE and lists_people(draft.columns.values())
        bound = {name for name, *_ in draft.equalities} | {c for table, c in read if table == draft.name}
        for column in draft.drawn if few else ():
            if column.dated and column.name not in bound and _is_nearly_unique(column):
                _move(draft, cast(Moment, column))


def _move(draft: Draft, column: Moment) -> None:
    name, ticks = column.name, draft.ticks[column.name]
    # The real dates are the key, so that no one without them can undo the moves.
    luck = hashed(stream("moves", column.identity().hex()), np.arange(len(ticks)))
    weeks = (luck % np.uint64(2 * _MOST_WEEKS)).astype(np.int64) - _MOST_WEEKS
    moved = column.shifted(ticks, 7 * (weeks + (weeks >= 0)))
    for rule in draft.rules:
        if name in rule.names and (rule.fixing or not set(rule.names) <= draft.ticks.keys()):
            return
        if name in rule.names:
            moved = np.where(rule.broken(draft.ticks | {name: moved}), ticks, moved)
    draft.ticks[name] = moved


def _is_nearly_unique(column: Column) -> bool:
    return bool(column.distinct >= max(1, _NEARLY_UNIQUE * column.present.sum()))


def tells_order(column: Column) -> bool:
    """Whether a column could be the time of events."""
    return column.dated and column.distinct > 1 and column.present.mean() >= 0.9 and not holds_births(column)
