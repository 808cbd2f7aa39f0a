"""Finding the columns that are unique, alone or together, where chance would have made repeats."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from generator.ordering import counted
from generator.schema import names
from generator.schema.profiles import Profile, Profiles
from generator.schema.structure import Columns

# Where chance would make this many repeats, none at all has a probability below 1 in 1,000.
_REPEATS = 7
# For keys of each size, how many of the likeliest columns are tried.
_TRIED = {2: 24, 3: 14, 4: 9}
_MOST_KEYS = 2
_FIRST_LOOK_ROWS = 2_000


def own_identifiers(table: str, columns: Profiles) -> list[str]:
    """The single columns that tell the rows apart and look meant to. The likeliest primary key is first."""
    ranked = []
    for place, column in enumerate(columns.values()):
        if not (column.may_identify and column.present == column.rows):
            continue
        named = names.is_identifier(column.name)
        own = names.names_table(column.name, table) * names.is_reference(column.name)
        bare = names.words(column.name) == ("id",)
        if column.is_text:
            meant = named or own or (place == 0 and column.share_like(r"[^\s@]+") == 1)
        else:
            meant = named or own or (place == 0 and (column.is_whole or column.is_time) and _counts(column))
        # In a few rows, a column that refers to another table may be unique by chance.
        if meant and column.is_unique and (own or bare or place == 0 or _is_telling(column)):
            ranked.append((not (bare or own == 1), place, column.name))
    return [name for *_, name in sorted(ranked)]


def is_one_to_one(column: Profile, parents: int) -> bool:
    """Whether no two rows share a parent, where picking parents at random would have had them do so."""
    return column.is_unique and math.comb(column.present, 2) >= _REPEATS * parents


def composite_keys(columns: Profiles, linked: Collection[str], known: Sequence[Columns]) -> list[Columns]:
    """The smallest sets of columns that are unique together against chance, and hold no known key.

    Each has a column that says whose or when the row is: a link, an identifier, a code or a time.
    """
    usable = [
        c for c in columns.values() if c.may_identify and c.present == c.rows and (c.name,) not in known
    ]
    owners = {c.name for c in usable if c.name in linked or names.is_reference(c.name) or c.holds_times}
    owners |= {c.name for c in usable[:2] if c.is_text or c.name == next(iter(columns))}
    usable = [c for c in usable if c.name in owners or not c.is_text or c.share_like(r".{0,24}") == 1]
    usable = sorted(usable, key=lambda c: (c.name not in linked, c.name not in owners))[
        : max(_TRIED.values())
    ]
    usable = [c for c in usable if 1 < c.distinct < c.rows]
    order = list(columns)
    test = _RepeatTest()
    for size, count in _TRIED.items():
        if any(1 < len(key) < size for key in known):
            break
        # The more sets are tried, the more of them chance makes unique.
        needed = _REPEATS + math.log(max(1, math.comb(len(usable[:count]), size)))
        found = []
        for group in combinations(usable[:count], size):
            key = tuple(sorted((c.name for c in group), key=order.index))
            if owners.isdisjoint(key) or any(set(other) <= set(key) for other in known):
                continue
            repeats = math.comb(group[0].rows, 2) * math.prod(c.collision for c in group)
            if repeats >= needed and test.are_unique(group):
                found.append((-len(owners.intersection(key)), -repeats, key))
        if found:
            return [key for *_, key in sorted(found)[:_MOST_KEYS]]
    return []


def are_unique(group: Sequence[Profile]) -> bool:
    return all(column.present == column.rows for column in group) and _RepeatTest().are_unique(group)


class _RepeatTest:
    """Tests for repeats in a few whole groups of rows first, which is where most sets of columns fail."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, int], np.ndarray] = {}

    def are_unique(self, group: Sequence[Profile]) -> bool:
        finest = max(group, key=lambda column: column.distinct)
        if math.prod(column.distinct for column in group) < finest.rows:
            return False
        size = _FIRST_LOOK_ROWS
        while size < finest.rows:
            if (finest.name, size) not in self._rows:
                self._rows[finest.name, size] = np.flatnonzero(finest.codes % (finest.rows // size) == 0)
            if _has_repeats(group, self._rows[finest.name, size]):
                return False
            size *= 16
        return not _has_repeats(group, slice(None))


def _has_repeats(group: Sequence[Profile], rows: np.ndarray | slice) -> bool:
    joint, room = group[0].codes[rows], group[0].distinct
    for column in group[1:]:
        if room * column.distinct >= 2**63:
            joint, room = counted(joint)[1], len(joint)
        joint, room = joint * column.distinct + column.codes[rows], room * column.distinct
    return bool((np.diff(np.sort(joint)) == 0).any())


def _counts(column: Profile) -> bool:
    """Whether distinct numbers or times lie too close together for chance."""
    return column.is_unique and ((column.density == 1 and column.is_whole) or _is_telling(column))


def _is_telling(column: Profile) -> bool:
    if column.is_whole or column.is_time:
        return (column.rows - 1) * column.density / 2 >= _REPEATS
    return column.rows >= 50
