"""A database's model and a scale: tables of which any stretch can be made on demand."""

from functools import cached_property
from hashlib import blake2b
from math import ceil
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import fresh, is_text, masked, wrap
from generator.columns import Column
from generator.columns.minted import Minted
from generator.errors import HundredfoldError
from generator.kernels.random import stream
from generator.kernels.rows.copies import any_rows
from generator.learning.database.time_shifts import Shift
from generator.model.database_model import DatabaseModel
from generator.options.applicability import SCOPE, WHOLE_DATABASE
from generator.options.base import MOST_ROWS
from generator.options.rows import RowOptions
from generator.rows.blending.blender import blender
from generator.rows.database.skeleton import GrownSkeleton
from generator.rows.database.totals import totals
from generator.schema import Schema
from generator.values.numbering import Sequence


def asked_scale(options: RowOptions, schema: Schema | None = None) -> float:
    """Refuse what a database can't be asked for. Its schema, once that is known, bounds the scale."""
    SCOPE.refuse(options, WHOLE_DATABASE)
    if options.scale is None:
        raise HundredfoldError("Say how many times to grow the database, with --scale (such as 100).")
    if schema:
        most = MOST_ROWS * schema.share / max(table.rows for table in schema.tables)
        if not schema.share <= options.scale <= most:
            least = ceil(schema.share * 1e4) / 1e4
            raise HundredfoldError(
                f"This database takes a scale from {least:g} to {int(most):,}. Change --scale."
            )
    return options.scale


def grown_tables(model: DatabaseModel, options: RowOptions) -> dict[str, "GrownRows"]:
    skeleton = GrownSkeleton(model, asked_scale(options, model.schema))
    tables: dict[str, GrownRows] = {}
    tables |= {name: GrownRows(skeleton, name, options, tables) for name in model.tables}
    for table in tables.values():
        table.check_room()
    return tables


def _is_ordered(ranks: np.ndarray) -> bool:
    """Whether ranks correlate with their places, by more than 0.1 and than chance would."""
    size = len(ranks)
    return size > 1 and abs(np.corrcoef(ranks, np.arange(size))[0, 1]) > max(0.1, 3 / size**0.5)


class GrownRows:
    """Row r is a pure function of the model, the scale, the seed and r. This implements `sinks.rows.Rows`."""

    sorted_by = None

    def __init__(
        self, skeleton: GrownSkeleton, name: str, options: RowOptions, tables: dict[str, "GrownRows"]
    ) -> None:
        """`tables` is to hold all tables of the database, whose columns mint the values that links carry."""
        self.skeleton, self.name, self.seed, self.tables = skeleton, name, options.seed, tables
        self.table, self.count = skeleton.model.tables[name], skeleton.count(name)
        self.model = self.table.model
        self.columns = self.model.by_name if self.model else {}
        self.widest_row = self.model.facts.widest_row if self.model else 0
        self.blender = blender(self.model, self.table.anchors) if self.model else None
        self.totals = {column: totals(skeleton, name, column) for column in self.table.summed}
        text = f"{skeleton.model.fingerprint} {options.scale} {options.seed} {name}"
        self.fingerprint = blake2b(text.encode(), digest_size=16).hexdigest()

    def check_room(self) -> None:
        for name, column in self.columns.items():
            if column.identifies:
                cast(Minted, column).check_room(self.last_serial(name) + 1, False)

    def last_serial(self, name: str) -> int:
        first, stride, last = self.skeleton.numbering(self.name, name).T
        passes = self.skeleton.passes_of(self.name)
        orphans = np.full(len(last) - self.table.size, self.skeleton.has_partial)
        partial = np.r_[self.skeleton.partial_rows(self.name), orphans]
        return max(int((first + (passes - 1) * stride).max()), int(last[partial].max(initial=0)))

    @cached_property
    def rising(self) -> dict[str, int]:
        """The keys whose order in the source goes with that of the rows, each with its number of serials."""
        return {name: self.last_serial(name) + 1 for name, r in self.table.ranks.items() if _is_ordered(r)}

    @cached_property
    def schema(self) -> pa.Schema:
        if not self.table.size:
            return self.table.shape.schema
        return pa.schema(
            pa.field(f.name, self._type(f), self._nullable(f.name)) for f in self.table.shape.schema
        )

    def _type(self, field: pa.Field) -> pa.DataType:
        """An integer key keeps its type until its values outgrow that."""
        table, name = self, field.name
        while name in table.table.carried:
            route = self.skeleton.route(table.name, name)
            table, name = self.tables[route.table], route.column
        if not table.columns[name].minted:
            return table.columns[name].type
        column = cast(Minted, table.columns[name])
        if is_text(field.type):
            return field.type
        if pa.types.is_integer(field.type) and isinstance(column.minter, Sequence):
            highest = column.minter.low + table.last_serial(name) * column.minter.step
            if highest <= np.iinfo(field.type.to_pandas_dtype()).max:
                return field.type
        return column.minted_type

    def _nullable(self, name: str) -> bool:
        own = name in self.columns and self.columns[name].nullable
        if name not in self.table.carried:
            return own
        route = self.skeleton.route(self.name, name)
        if self.table.carried[name].rows is None:
            return bool((route.lines[:, 0] < 0).any())
        return own or self.tables[route.table]._nullable(route.column)

    def batch(self, start: int, stop: int, dictionaries: bool = False) -> pa.RecordBatch:
        if not self.table.size:
            return pa.RecordBatch.from_arrays(
                [pa.nulls(0, field.type) for field in self.schema], schema=self.schema
            )
        copies = self.skeleton.copies(self.name, start, stop)
        ticks = self._ticks(start, copies)
        arrays = [
            self.values(field.name, copies).cast(field.type, safe=False)
            if field.name in self.table.carried or self.columns[field.name].minted
            else self.columns[field.name].decode(ticks[field.name], dictionaries)
            for field in self.schema
        ]
        fields = (field.with_type(array.type) for field, array in zip(self.schema, arrays, strict=True))
        return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields) if dictionaries else self.schema)

    def _bases(self, copies: np.ndarray) -> np.ndarray:
        """An orphan's missing parent takes the look of some row."""
        assert self.model
        rows, size, variants = copies[0], self.table.size, self.model.variants
        if len(rows) and (rows.min() < 0 or rows.max() >= size):
            rows = rows % size
        if variants > 1:
            rows = rows + (copies[1] - copies[1] // variants * variants) * size
        return rows.astype(np.uint32)

    def _ticks(self, start: int, copies: np.ndarray) -> dict[str, np.ndarray]:
        if not (self.blender and self.model):
            return {}
        ticks = self.blender.blend(int(stream(self.seed, self.name)), start, self._bases(copies))
        for group in self.table.independent:
            key, rows = (
                stream(self.seed, "independent", self.name, group[0]),
                fresh(copies.shape[1], np.uint32),
            )
            any_rows(key, start, len(self.model.classes), rows)
            for name in group:
                self.columns[name].ticks.take(rows, out=ticks[name], mode="clip")
        for name, summed in self.totals.items():
            summed.take(copies[0], out=ticks[name])
        if self.table.shifts:
            for name, numbers in self.table.shifts.items():
                shift = Shift(*numbers)
                shift.apply(ticks[name], shift.ticks(stream(self.seed, "shift"), copies[1]))
            for formula in (rule.formula for rule in self.model.rules if rule.formula is rule):
                if formula and formula.follows_shift and formula.inputs[0].name in self.table.shifts:
                    formula.follow(ticks)
        return ticks

    def values(self, name: str, copies: np.ndarray) -> pa.Array:
        """A minted or carried column in these copies. A negative row gives null."""
        if not (carried := self.table.carried.get(name)):
            return self._own(self.columns[name], copies)
        route = self.skeleton.route(self.name, name)
        if (missing := copies[0] < 0).any():
            copies = copies.clip(0)
        parents = self.skeleton.followed(route, copies)
        parents[0, missing] = -1
        theirs = self.tables[route.table].values(route.column, parents)
        if carried.rows is None or carried.rows.all():
            return theirs
        own = self._own(self.columns[name], copies)
        return pc.if_else(wrap(carried.rows[copies[0]] | missing), theirs.cast(own.type), own)

    def _own(self, column: Column, copies: np.ndarray) -> pa.Array:
        """Its stand-in's value, or the one minted for the copy."""
        bases = self._bases(copies)
        ticks, valid = column.ticks.take(bases), copies[0] >= 0
        if column.nullable:
            valid &= (ticks != column.null) | (copies[0] >= self.table.size)
        if column.minted:
            minted, serials = cast(Minted, column), self.skeleton.serials(self.name, column.name, copies)
            row = {name: self.columns[name].ticks.take(bases) for name in self._followed(minted)}
            key = stream(self.seed, "mint", self.name, minted.stream)
            values = minted.mint(
                serials,
                ticks.clip(0) if column.nullable else ticks,
                key,
                False,
                row,
                self.rising.get(column.name, 0),
            )
        else:
            values = column.decode(ticks)
        return masked(values, valid)

    def _followed(self, column: Minted) -> list[str]:
        """The columns that a minted one follows. A shared value follows only what its rows agree on."""
        assert self.model
        fixed = {
            r.fixing[1]
            for r in self.model.rules
            if r.fixing and r.fixing[0] in ((column.name,), (column.stream,))
        }
        # Text that fills the gaps in a parent's repeated one stands among the rest of that parent's values.
        free = column.per_row or (column.composed and column.name in self.table.carried)
        return [name for name in column.reads if name in self.columns and (free or name in fixed)]

    def copies(self) -> float:
        """About what share of the rows equal a source row, where the table is meant to be new."""
        return (self.model.copied_share or 0.0) if self.model and not self.table.copied else 0.0
