"""Sampling a large database by owner, so that no child loses its parent.

A table's *owner* is the parent whose rows it is kept or left with, as a line is with its order. Tables
without one are sampled evenly. Then the rows that the sample refers to by other links are added.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, masked, wrap
from generator.errors import HundredfoldError
from generator.schema.matching import plain, spelled
from generator.schema.sources import Reader
from generator.schema.structure import Columns, Link, Schema
from generator.source.sampling import joined, priorities_of

log = logging.getLogger(__name__)

# Sizes are shares of the budget. A lookup table of this size is kept whole.
_WHOLE = 0.05
# So are the smallest owners with all that they own, up to this size together.
_SMALL_FAMILIES = 0.2
# While it is read, a child holds up to twice its share. Past this size, the sample is begun again.
_OVERSIZE = 3
_FEWEST_OWNERS = 10
_MOST_ROUNDS = 12
_RUN_ROWS = 16

#: Given a piece and the numbers of its rows, says which to keep.
Choice = Callable[[pa.Table, np.ndarray], np.ndarray]


@dataclass
class _Rows:
    #: Each row's place in the source, rising.
    numbers: np.ndarray
    table: pa.Table


class _TooLarge(Exception):
    """The owners that were drawn have far more than their share of rows."""


def sample_runs(pieces: Iterable[pa.Table], most: int) -> tuple[pa.Table, int]:
    """All the rows or, past `most`, an even sample of runs of them; and the number of rows seen.

    Siblings stand together, so single rows would make columns look unique that are not.
    """
    held: list[_Rows] = []
    seen, count, share = 0, 0, 1.0

    def thinned(rows: _Rows) -> _Rows:
        kept = _sampled(rows.numbers // min(_RUN_ROWS, most), share)
        return rows if kept.all() else _Rows(rows.numbers[kept], rows.table.filter(wrap(kept)))

    for piece in pieces:
        held.append(thinned(_Rows(np.arange(seen, seen + len(piece)), piece)))
        seen, count = seen + len(piece), count + len(held[-1].numbers)
        while count > most:
            share *= 0.7
            held = [
                thinned(_Rows(np.concatenate([r.numbers for r in held]), joined([r.table for r in held])))
            ]
            count = len(held[0].numbers)
    return joined([rows.table for rows in held]), seen


def sample_by_owner(
    readers: Mapping[str, Reader], schema: Schema, costs: Mapping[str, float]
) -> tuple[dict[str, pa.Table], float]:
    """The sample, in the source's order, and the share of owners in it.

    `costs` are the share of the budget that one row of each table takes.
    """
    shares = 0.9 ** np.arange(1, 200)
    share = next((float(s) for s in shares if _expected_size(schema, costs, s) <= 1), float(shares[-1]))
    for _ in range(_MOST_ROUNDS):
        try:
            return _Sample(readers, schema, costs, share).draw(), share
        except _TooLarge:
            share /= 2
    raise HundredfoldError("No sample of the database is small enough to learn from. Raise --sample-rows.")


def _owners(schema: Schema, costs: Mapping[str, float], share: float) -> dict[str, Link | None]:
    """The owning link of each table that is sampled, with parents ahead of their children."""
    sampled = [t for t in schema.tables if t.grows or t.source_rows * costs[t.name] > _WHOLE]
    able = {table.name for table in sampled if table.source_rows * share >= _FEWEST_OWNERS}
    owners: dict[str, Link | None] = {}

    def choose(name: str, below: frozenset[str]) -> None:
        links = [link for link in schema.links_from(name) if link.parent in able - below]
        # A payment goes with its rental, rather than with the customer that both have.
        distant = {k.parent for link in links for k in schema.links_from(link.parent) if k.parent != k.child}
        leads = schema[name].primary_key[:1]
        # A parent that is added for one child lacks its others, so the owner is the one that has the most.
        link = min(
            links,
            key=lambda k: (k.parent in distant, k.columns[:1] != leads, -len(schema.links_to(k.parent))),
            default=None,
        )
        if link and link.parent not in owners:
            choose(link.parent, below | {link.parent})
        owners[name] = link

    for table in sampled:
        if table.name not in owners:
            choose(table.name, frozenset([table.name]))
    whole = _small_families(owners, {t.name: t.source_rows * costs[t.name] for t in sampled})
    return {name: link for name, link in owners.items() if name not in whole}


def _small_families(owners: Mapping[str, Link | None], sizes: Mapping[str, float]) -> set[str]:
    """The smallest tables without an owner, with all that they own. These are kept whole.

    Links would bring in most of a few employees but not their territories, and no scale would then fit both.
    """
    families: dict[str, list[str]] = {}
    for name, link in owners.items():
        families[name] = families[link.parent] if link and link.parent in families else []
        families[name].append(name)
    tops = sorted((sum(map(sizes.__getitem__, families[top])), top) for top in owners if not owners[top])
    totals = accumulate(size for size, _ in tops)
    kept = [top for (_, top), total in zip(tops, totals, strict=True) if total <= _SMALL_FAMILIES]
    return {name for top in kept for name in families[top]}


def _expected_size(schema: Schema, costs: Mapping[str, float], share: float) -> float:
    """At worst, each row brings in a parent of its own by every link but the one to its owner."""
    owners = _owners(schema, costs, share)
    drawn = {t.name: t.source_rows * (share if t.name in owners else 1) for t in schema.tables}
    rows = dict(drawn)
    for _ in range(3):
        for table in schema.tables:
            links = [link for link in schema.links_to(table.name) if link.child != table.name]
            wanted = sum(rows[k.child] - drawn[k.child] * (owners.get(k.child) == k) for k in links)
            rows[table.name] = min(table.source_rows, drawn[table.name] + wanted)
    return sum(count * costs[name] for name, count in rows.items())


class _Sample:
    def __init__(
        self, readers: Mapping[str, Reader], schema: Schema, costs: Mapping[str, float], share: float
    ) -> None:
        self._readers, self._schema, self._costs, self._share = readers, schema, costs, share
        self._held: dict[str, _Rows] = {}
        # The values that each link's parent is known not to have.
        self._absent = {link: pa.nulls(0, pa.large_binary()) for link in schema.links}

    def draw(self) -> dict[str, pa.Table]:
        owners = _owners(self._schema, self._costs, self._share)
        for name in self._readers.keys() - owners.keys():
            self._scan(name, lambda _, numbers: np.ones(len(numbers), bool))
        for name, link in owners.items():
            if link:
                self._draw_children(link)
            else:
                self._scan(name, lambda _, numbers: _sampled(numbers, self._share))
        for _ in range(_MOST_ROUNDS):
            if not sum(self._add_parents(name) for name in reversed(owners)):
                break
        else:
            self._cut_chains()
        return {name: self._held[name].table for name in self._readers}

    def _draw_children(self, link: Link) -> None:
        """Those of the owners that were drawn, and an even sample of those that have no owner."""
        owners = _keys(self._held[link.parent].table, link.key)
        self._scan(
            link.child,
            lambda piece, numbers: _among(piece, link.columns, owners) | _sampled(numbers, self._share),
        )
        held = self._held[link.child]
        values = _keys(held.table, link.columns)
        wanted, foreign = _without(values, owners), np.zeros(len(values), bool)
        # Only the whole parent can tell an orphan from the child of an owner that was not drawn.
        for _, piece in self._pieces(link.parent):
            keys = _keys(piece, link.key)
            foreign |= _is_in(values, keys.filter(wrap(_is_in(keys, wanted))))
        self._held[link.child] = _Rows(held.numbers[~foreign], held.table.filter(wrap(~foreign)))

    def _add_parents(self, name: str) -> bool:
        """Read the rows of a table that the sample refers to and lacks. Returns whether it lacked any."""
        lacking = {link: keys for link in self._schema.links_to(name) if len(keys := self._lacking(link))}
        if not lacking:
            return False
        held = self._held[name].numbers

        def choose(piece: pa.Table, numbers: np.ndarray) -> np.ndarray:
            wanted = [_among(piece, link.key, keys) for link, keys in lacking.items()]
            return np.any([np.isin(numbers, held), *wanted], axis=0)

        self._scan(name, choose)
        for link, keys in lacking.items():
            absent = _without(keys, _keys(self._held[name].table, link.key))
            self._absent[link] = pa.concat_arrays([self._absent[link], absent])
        return True

    def _lacking(self, link: Link) -> pa.Array:
        known = pa.concat_arrays([_keys(self._held[link.parent].table, link.key), self._absent[link]])
        return _without(_keys(self._held[link.child].table, link.columns), known)

    def _cut_chains(self) -> None:
        """A chain of rows, each referring to the one before, would bring the whole table in."""
        for link in self._schema.links:
            held = self._held[link.child]
            if (cut := _among(held.table, link.columns, self._lacking(link))).any():
                log.warning(
                    f"The link {link} leads on and on, so the sample has it null in {cut.sum():,} rows."
                )
                for name in link.columns:
                    field = held.table.field(name).with_nullable(True)
                    place = held.table.column_names.index(name)
                    held.table = held.table.set_column(place, field, masked(held.table[name], ~cut))

    def _scan(self, name: str, choose: Choice) -> None:
        """Hold the chosen rows of a table, in place of any that were held."""
        self._held.pop(name, None)
        size = sum(len(held.numbers) * self._costs[other] for other, held in self._held.items())
        numbers, pieces = [], []
        for places, piece in self._pieces(name):
            chosen = choose(piece, places)
            numbers.append(places[chosen])
            pieces.append(piece.filter(wrap(chosen)))
            if (size := size + len(numbers[-1]) * self._costs[name]) > _OVERSIZE:
                raise _TooLarge
        self._held[name] = _Rows(np.concatenate(numbers), joined(pieces))

    def _pieces(self, name: str) -> Iterator[tuple[np.ndarray, pa.Table]]:
        seen = 0
        for piece in self._readers[name]():
            yield np.arange(seen, seen + len(piece)), piece
            seen += len(piece)


def _sampled(numbers: np.ndarray, share: float) -> np.ndarray:
    """Which rows are in an even sample of this share. The first row always is."""
    return priorities_of(numbers) <= np.uint64(min(int(share * 2**64), 2**64 - 1))


def _keys(table: pa.Table, columns: Columns) -> pa.Array:
    """Each row's key as one value. A piece of JSON may lack a column."""
    if not set(columns) <= set(table.column_names):
        return pa.nulls(len(table), pa.large_binary())
    parts = [spelled(plain(table, name)) for name in columns]
    return pc.binary_join_element_wise(*parts, pa.scalar(b"\0", pa.large_binary())) if parts[1:] else parts[0]


def _is_in(values: pa.Array, keys: pa.Array) -> np.ndarray:
    return flags(pc.is_in(values, keys, skip_nulls=True))


def _among(table: pa.Table, columns: Columns, keys: pa.Array) -> np.ndarray:
    return _is_in(_keys(table, columns), keys)


def _without(values: pa.Array, known: pa.Array) -> pa.Array:
    values = values.drop_null().unique()
    return values.filter(wrap(~_is_in(values, known)))
