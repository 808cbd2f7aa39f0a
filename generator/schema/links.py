"""Finding the columns that hold another table's keys.

Small integers lie among any table's ids, so values count as evidence only as far as chance would not
explain them. Otherwise the names must agree.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags
from generator.schema import names
from generator.schema.matching import NULL, ORPHAN, codes, parent_rows, spelled
from generator.schema.profiles import Profile, Profiles
from generator.schema.structure import Columns, Link

# The share of a column's distinct values that must be keys, if the names agree and if they don't.
_NAMED, _UNNAMED = 0.5, 0.9
# Minus the logarithm of the probability below which chance is ruled out.
_EVIDENCE = 20
_MOST_GENERATIONS = 2**20


@dataclass(frozen=True)
class _Side:
    table: str
    column: Profile

    @property
    def standing(self) -> tuple[float, int]:
        """Of two tables with the same unique values, the parent is the one that they are named after."""
        bare = names.words(self.column.name) == ("id",)
        return 1 if bare else names.names_table(self.column.name, self.table), self.column.rows


def single_links(
    tables: Mapping[str, pa.Table],
    profiles: Mapping[str, Profiles],
    targets: Mapping[str, Sequence[str]],
    known: Sequence[Link],
    shares: Mapping[str, float],
) -> list[Link]:
    """The best link, if any, for each column that has none yet.

    `targets` are each table's unique columns, and `shares` the share of each table's rows that was read.
    """
    taken = {(link.child, name) for link in known for name in link.columns}
    children = [
        _Side(table, column)
        for table, columns in profiles.items()
        for column in columns.values()
        if column.may_identify and (table, column.name) not in taken
    ]
    if not children:
        return []
    places, probes = codes(pa.concat_arrays([child.column.probe for child in children]))
    sizes = np.array([len(child.column.probe) for child in children])
    starts, order = np.cumsum(sizes) - sizes, list(tables)
    best: dict[int, tuple[tuple[float, ...], Link]] = {}
    for table, name in ((table, name) for table, columns in targets.items() for name in columns):
        parent = _Side(table, profiles[table][name])
        hits = np.add.reduceat(
            flags(pc.is_in(probes, spelled(parent.column.values)))[places], starts, dtype=int
        )
        contained = hits / sizes / shares[table]
        if shares[table] < 1:
            # A thin sample of the parent may hold none of the values. Names will do for now.
            contained[[_by_name(child, parent) >= 0.8 for child in children]] = 1
        for at in np.flatnonzero(contained >= _NAMED).tolist():
            child = children[at]
            # The gaps that sampling leaves in a parent's numbers are no evidence.
            if shares[table] < 1 and parent.column.is_whole and not _is_named(child, parent):
                continue
            link = Link(child.table, (child.column.name,), table, (name,), "found")
            if child == parent or not (score := _score(child, parent, contained[at], link, tables)):
                continue
            if child.table == table:
                if name != targets[table][0] or child.column.name in targets[table]:
                    continue
            elif child.column.name in targets[child.table]:
                ours, theirs = ((*side.standing, -order.index(side.table)) for side in (child, parent))
                if ours > theirs or any(k.child == table and k.columns == (name,) for k in known):
                    continue
            rank = (score, parent.standing[0], round(min(contained[at], 1), 1), parent.column.rows)
            if at not in best or rank > best[at][0]:
                best[at] = rank, link
    return [best[at][1] for at in sorted(best)]


def composite_links(
    tables: Mapping[str, pa.Table],
    profiles: Mapping[str, Profiles],
    keys: Mapping[str, Sequence[Columns]],
    known: Sequence[Link],
    shares: Mapping[str, float],
) -> list[Link]:
    """Links to keys of several columns, each of which the child names alike or links to the same parent."""
    parents = {(k.child, k.columns[0]): (k.parent, k.key) for k in known if len(k.columns) == 1}

    def counterparts(child: str, parent: str, key: str) -> Iterator[str]:
        for name in profiles[child]:
            alike = name == key or names.same_name(name, key)
            if alike or parents.get((child, name), 0) == parents.get((parent, key)):
                yield name

    links = list(known)
    # Of two tables with the same key, the larger is the parent.
    for parent in sorted(tables, key=lambda name: -len(tables[name]) / shares[name]):
        for key, child in product([key for key in keys[parent] if len(key) > 1], tables):
            if child == parent or not len(tables[child]):
                continue
            for columns in product(*(counterparts(child, parent, name) for name in key)):
                link = Link(child, columns, parent, key, "found")
                if len(set(columns)) < len(key) or any(_overlaps(link, other) for other in links):
                    continue
                rows = parent_rows(link, tables)
                if shares[parent] < 1 or (rows >= 0).sum() >= max(1, _UNNAMED * (rows != NULL).sum()):
                    links.append(link)
    return links[len(known) :]


def _overlaps(link: Link, other: Link) -> bool:
    """Whether the other link has the same columns, or is this one the other way round."""
    ends = {(other.child, frozenset(other.columns))}
    if (other.child, other.parent) == (link.parent, link.child):
        ends.add((other.parent, frozenset(other.key)))
    return (link.child, frozenset(link.columns)) in ends


def _score(
    child: _Side, parent: _Side, contained: float, link: Link, tables: Mapping[str, pa.Table]
) -> float:
    """How sure a link is, or 0 if it is none."""
    column, key = child.column, parent.column
    by_values = contained >= _UNNAMED and _beyond_chance(column, key)
    if child.table == parent.table:
        named = names.names_superior(column.name) or 0.8 <= names.names_table(column.name, child.table) < 1
        if not (named or by_values or (names.is_reference(column.name) and column.distinct >= 10)):
            return 0
        rows = parent_rows(link, tables)
        if named or by_values:
            return 0.7 * (_is_forest(rows) or (named and by_values))
        return 0.2 * bool(rows[0] == NULL and (rows < np.arange(len(rows))).all() and ORPHAN not in rows)
    by_name = _by_name(child, parent)
    if by_name and _are_ordinals(column, key):
        return 0
    if not (by_name or by_values or names.is_reference(column.name)):
        return 0
    is_own = column.is_unique and child.standing[0] > by_name
    both_count = column.is_unique and column.is_whole and not parent.standing[0]
    if by_values and not (is_own and column.is_whole):
        return by_name + 0.3
    if is_own or both_count or (by_name < 0.8 and contained < _UNNAMED):
        return 0
    return by_name or 0.1 * _covers(column, key, contained)


def _by_name(child: _Side, parent: _Side) -> float:
    return max(
        names.names_table(child.column.name, parent.table),
        0.95 * names.same_name(child.column.name, parent.column.name),
        0.4 * names.names_role_in(child.column.name, parent.table),
    )


def _is_named(child: _Side, parent: _Side) -> bool:
    is_superior = child.table == parent.table and names.names_superior(child.column.name)
    return is_superior or _by_name(child, parent) > 0


def _beyond_chance(column: Profile, key: Profile) -> bool:
    """Whether the column's values are too particular to lie among the keys by accident."""
    if column.holds_times or key.holds_times:
        return False
    if not (column.is_whole and key.is_whole):
        texts = column if column.is_text else key
        return column.distinct >= 2 and texts.share_like(r"\d{1,5}|.") < 0.5
    if column.distinct < 5:
        return False
    values, keys = column.integers, key.integers
    if int(keys[0]) > max(3000, 2 * (int(keys[-1]) - int(keys[0]))) and not column.is_unique:
        return True  # Ids that start far from zero, and from the years.
    if int(keys[-1]) - int(keys[0]) < len(keys) / _UNNAMED:
        return False
    low, high, step = int(values[0]), int(values[-1]), int(np.gcd.reduce(np.diff(values)))
    near = keys[np.searchsorted(keys, low) : np.searchsorted(keys, high, "right")]
    density = int(((near - low) % step == 0).sum()) / ((high - low) // step + 1)
    return density > 0 and -math.log(density / _UNNAMED) * column.distinct >= _EVIDENCE


def _are_ordinals(column: Profile, key: Profile) -> bool:
    """Whether numbers such as a `track_number` keep to the lowest ids, as no reference would."""
    if not (column.is_whole and key.is_whole) or names.is_identifier(column.name):
        return False
    return column.present >= 20 and column.integers[-1] < key.integers[len(key.integers) // 4]


def _covers(column: Profile, key: Profile, contained: float) -> bool:
    """Whether an identifier, under a name that says nothing, takes just the values of a large key."""
    alike = contained == 1 and 30 <= 0.95 * key.distinct <= column.distinct <= key.distinct
    return alike and names.is_identifier(column.name) and not column.is_unique


def _is_forest(parents: np.ndarray) -> bool:
    """Whether every row leads up to a root, which has no parent or is its own, and most are not roots."""
    own = np.arange(len(parents))
    above = np.where(parents < 0, own, parents)
    roots = above == own
    if roots.all() or np.count_nonzero(parents == own) > len(parents) / 2:
        return False
    for _ in range(_MOST_GENERATIONS.bit_length()):
        above = above[above]
    return bool(roots[above].all())
