"""The serial numbers from which keys, entities and text are minted.

A key's serial is the row's number. An entity's comes from the base's entity and the number of its copy, which
the schedule gives unless a distinct count or a reference asks for fewer or more copies.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import cast

import numpy as np
import pyarrow as pa

from generator.arrays import fresh, masked
from generator.columns.minted import Entity, Minted
from generator.columns.names import share_subject
from generator.errors import HundredfoldError
from generator.kernels.random import stream
from generator.kernels.ticks import numbered
from generator.model.table_model import TableModel
from generator.options.rows import RowOptions
from generator.rows.minting.hierarchy import Hierarchy
from generator.rows.minting.quotas import Quota, merged, quota
from generator.rows.minting.references import Reference
from generator.rows.minting.unique import Laps, keep_unique, unique_columns
from generator.rows.schedules.bases import Bases
from generator.rules.dependency import Dependency, joint_codes
from generator.rules.rule import Ticks


class Serials:
    """Gives each minted column its values, and each column with a distinct count or a reference new ids."""

    def __init__(self, model: TableModel, options: RowOptions) -> None:
        self.model, self.options = model, options
        self.columns = {column.name: cast(Minted, column) for column in model.columns if column.minted}
        if both := options.distinct.keys() & options.reference.keys():
            raise HundredfoldError(
                f"{min(both)!r} has both --distinct and --reference. Leave out one of them."
            )
        self.controlled = [*options.distinct, *options.reference]
        for name in self.controlled:
            self.columns[name] = self._as_identifier(name)
        self.references = {name: Reference(name, text) for name, text in options.reference.items()}
        # A key gives no evidence of what it fixes, so names have to: `Customer ID` fixes `Customer Name`.
        hinted = [
            Dependency([model.by_name[name]], other)
            for name in self.controlled
            for other in model.columns
            if other.name != name and any(share_subject(name, kin) for kin in self._same_person(other.name))
        ]
        self.rules = tuple(rule for rule in hinted if not rule.dirty.any())
        self.steps = model.steps(self.rules)

        #: The columns whose values rows share, finest first, each with the one whose copies it follows.
        self.leaders: dict[str, str | None] = {}
        finest_first = sorted(
            self.columns.values(),
            key=lambda c: (-c.distinct, c.name not in self.controlled, not c.identifies),
        )
        for column in finest_first:
            leader = next(
                (name for name in reversed(self.leaders) if name in self.steps.fixers[column.name]), None
            )
            if column.name in self.controlled or leader or not column.per_row:
                self.leaders[column.name] = leader
        self.quotas: dict[str, Quota] = {}
        self.hierarchy = Hierarchy(model, options)
        self._keys, self._laps = unique_columns(model, self.columns), dict[str, Laps]()
        #: About how many distinct values each column will have.
        self.projected: dict[str, int] = {}

    def _same_person(self, name: str) -> list[str]:
        """The columns that are minted in step with this one, and itself."""
        own = self.columns.get(name)
        return [
            name,
            *(column.name for column in self.columns.values() if own and column.stream == own.stream),
        ]

    def _as_identifier(self, name: str) -> Minted:
        model, column = self.model, self.model.column(name)
        if column.minted and not column.identifies and name in self.options.distinct:
            raise HundredfoldError(
                f"{name!r} is read as text, which is composed and may repeat, so its distinct count can't be "
                f"set. Set that of an id that fixes it, or give --kind '{name}=entity'."
            )
        if column.minted:
            return cast(Minted, column)
        array = column.decode(column.ticks.copy())
        held = name == model.options.target or any(name == condition.column for condition in model.conditions)
        reckoned = any(name in rule.names and not rule.ties and rule.banned is None for rule in model.rules)
        if held or reckoned or not Entity.can_hold(array):
            raise HundredfoldError(
                f"{name!r} can't be given new ids: it isn't whole numbers or text, or --target, "
                f"--where or a rule needs its values. If it is an identifier, give --kind '{name}=entity'."
            )
        return Entity(name, array, "given a distinct count")

    def _wanted(self, name: str) -> int:
        return self.options.distinct.get(name) or self.references[name].size

    def copies_wanted(self, name: str) -> int:
        """How many copies of each of the source's ids a distinct count or a reference asks for."""
        return self._wanted(name) // self.columns[name].source_distinct

    def with_kept_entities(self, rows: np.ndarray) -> np.ndarray:
        """Those of these bases whose entities remain, where fewer are wanted and they fix other columns."""
        for name in self.controlled:
            if any(name in fixers for fixers in self.steps.fixers.values()):
                column = self.columns[name]
                codes, present = column.codes[rows], column.present[rows]
                into = merged(np.bincount(codes[present], minlength=len(column.levels)), self._wanted(name))
                rows = rows[into[codes] == codes]
        return rows

    def allot(self, visits: np.ndarray, rows: int) -> None:
        """Settle each column's copies, given how often each row is a base."""
        reach: dict[str | None, np.ndarray] = {None: visits}
        for name, column in self.columns.items():
            self.projected[name] = int(visits[column.present].sum())
        for name, leader in self.leaders.items():
            column = self.columns[name]
            most = np.zeros(len(column.levels), np.int64)
            np.maximum.at(most, column.codes, reach[leader] * column.present)
            if name in self.controlled:
                self.quotas[name] = self._quota(column, leader, reach[leader] * column.present, rows)
                most = self.quotas[name].copies
            reach[name], self.projected[name] = most[column.codes], int(most.sum())
        self._keep_keys(visits)
        self.hierarchy.count_variants(visits)
        #: How many serial numbers each column uses.
        self._serials = {name: int(visits.sum()) for name in self.columns}
        for name in self.leaders:
            copies = int(reach[name].max()) * self.columns[name].serials_per_copy
            self._serials[name] = self.projected[name] if name in self.quotas else copies

    def _keep_keys(self, visits: np.ndarray) -> None:
        for key in self._keys:
            chains = {name: self._chain(name) for name in key.names}
            if any(link in self.quotas for chain in chains.values() for link in chain):
                codes = {name: self.columns[name].codes for name in key.names}
                present = np.all([self.columns[name].present for name in key.names], axis=0)
                keep_unique(key, codes, chains, self.quotas, visits * present, self._laps)

    def _chain(self, name: str | None) -> list[str]:
        """A column, the one whose copies it follows, and so on."""
        return [name, *self._chain(self.leaders.get(name))] if name else []

    def most_variants(self, passes: int) -> int:
        """Variants share the ids out among them, which leaves fewer combinations for a key."""
        limited = [key.names for key in self._keys if key.names and {*key.names} <= {*self.controlled}]
        rooms = [math.prod(map(self.copies_wanted, names)) // (2 * passes + 2) for names in limited]
        return min([self.model.variants, *rooms])

    def check_room(self) -> None:
        """Refuse, before any row is made, identifiers that would outgrow their type."""
        for name, column in self.columns.items():
            if name not in self.references and name not in self.hierarchy.links:
                column.check_room(self._serials[name], self.options.keep_source)

    def _quota(self, column: Minted, leader: str | None, reach: np.ndarray, rows: int) -> Quota:
        # The parts of a level that keep one id are its rows, or the leader's entities within it.
        parts = self.columns[leader].codes if leader else np.arange(len(reach))
        whole = not leader and self.model.skeleton.owner == [column.name]
        units = joint_codes([column.codes] if whole else [column.codes, parts])
        turns = np.zeros(units.max() + 1, np.int64)
        np.maximum.at(turns, units, reach)
        name, most = column.name, int(turns.sum())
        if self.options.distinct.get(name, 0) > most:
            limit = f"{most:,} values of {leader!r}" if leader else f"{min(rows, most):,} rows"
            limit = f"{most:,} sequences" if whole else limit
            raise HundredfoldError(
                f"{name!r} can't have {self._wanted(name):,} distinct values in {limit}. "
                "Ask for fewer, or for more rows."
            )
        in_key = any(name in self._chain(part) for key in self._keys for part in key.names)
        return quota(column, min(self._wanted(name), most), units, turns, in_key)

    def type_of(self, name: str) -> pa.DataType:
        """The Arrow type of any of the model's columns in the output."""
        if name in self.references:
            return self.references[name].type
        name = self.hierarchy.links.get(name, name)
        return self.columns[name].minted_type if name in self.columns else self.model.by_name[name].type

    def owners(self, names: Collection[str]) -> list[str]:
        """The shared columns that fix any of these, finest first: an order has one date."""
        return [owner for owner in self.leaders if any(owner in self.steps.fixers[name] for name in names)]

    def owner_codes(self, name: str) -> np.ndarray:
        """A number for each base row, shared by those that must share this column's value."""
        owners = self.owners([name])
        return self.model.by_name[owners[-1]].codes if owners else np.arange(len(self.model.classes))

    def owner_serials(self, names: Collection[str], first: int, bases: Bases, ticks: Ticks) -> np.ndarray:
        """A number for each new row, shared by those that must share these columns' values."""
        owners = self.owners(names)
        return (
            self._shared_serials(bases, ticks)[owners[-1]]
            if owners
            else np.arange(first, first + len(bases.rows))
        )

    def _shared_serials(self, bases: Bases, ticks: Ticks) -> dict[str, np.ndarray]:
        serials: dict[str, np.ndarray] = {}
        copies: dict[str | None, np.ndarray | None] = {None: bases.copies}
        for name, leader in self.leaders.items():
            column, copy = self.columns[name], copies[leader]
            assert copy is not None
            if shares := self.quotas.get(name):
                own, codes = column.codes.take(bases.rows), shares.levels.take(bases.rows)
                copy = self._laps[name].skewed(copy, bases.rows) if name in self._laps else copy
                copy = (copy * shares.stride[own] + shares.offset[bases.rows]) % shares.copies[codes].clip(1)
                serials[name] = (shares.first_serial[codes] + copy).clip(max=self.projected[name] - 1)
            else:
                serials[name] = fresh(len(copy), np.int64)
                numbered(copy, column.serials_per_copy, ticks[name], serials[name])
            copies[name] = copy
        return serials

    @cached_property
    def _followed(self) -> dict[str, list[str]]:
        """The columns that each minted one follows. A shared value follows only what its rows agree on."""

        def is_fixed(name: str, column: Minted) -> bool:
            fixers = (self.columns[fixer] for fixer in self.steps.fixers[name] if fixer in self.columns)
            return any(
                f.stream == column.stream or np.array_equal(f.ticks, self.columns[column.stream].ticks)
                for f in fixers
            )

        return {
            name: [read for read in column.reads if column.per_row or is_fixed(read, column)]
            for name, column in self.columns.items()
        }

    def mint(self, first: int, bases: Bases, ticks: Ticks, dictionaries: bool) -> dict[str, pa.Array]:
        """The minted columns of the new rows from `first` on."""
        shared, arrays = self._shared_serials(bases, ticks), {}
        for name in self.columns:
            column = self.columns[key := self.hierarchy.links.get(name, name)]
            how = stream(self.options.seed, "mint", column.stream), self.options.keep_source
            serials = shared[name] if name in shared else np.arange(first, first + len(bases.rows))
            valid = self.model.by_name[name].valid(ticks[name])
            row = {read: ticks[read] for read in self._followed[name]}
            if key in self.hierarchy.links.values():
                serials, rows = self.hierarchy.serials(name, bases)
                values = column.mint(serials, column.ticks[rows].clip(0), *how)
                valid = rows >= 0 if self.hierarchy.has_roots(name) else valid
            elif name in self.references:
                values = self.references[name].take(serials, how[0])
            elif name in self.quotas:
                looks = column.levels[self.quotas[name].levels.take(bases.rows)]
                values = column.mint(serials, looks.clip(0), *how, row)
            elif name in shared:
                arrays[name] = column.mint_shared(serials, valid, *how, dictionaries, row)
                continue
            else:
                values = column.mint(
                    serials, ticks[name].clip(0) if column.nullable else ticks[name], *how, row
                )
            arrays[name] = masked(values, valid)
        return arrays
