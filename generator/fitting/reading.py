"""How a table is read: its columns' kinds, its rules, its classes, and which of its rows count."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from generator.arrays import widest_cell, wrap
from generator.columns import Column, recognise
from generator.columns.category import Category
from generator.errors import HundredfoldError, unknown
from generator.learning.flat.structure import ACROSS_ROWS, Structure, find_structure
from generator.model.conditions import parse_conditions
from generator.model.table_model import SourceFacts
from generator.options.fit import FitOptions
from generator.rows.blending import curves
from generator.rows.methods import METHODS
from generator.rules import Rule, find_rules
from generator.rules.dependency import joint_codes
from generator.source import source_rows

log = logging.getLogger(__name__)

MOST_CLASSES = 1000


class Reading(NamedTuple):
    table: pa.Table
    options: FitOptions
    #: For each row of the table, its row in the columns. They differ only for a table that is repeated whole.
    places: np.ndarray
    columns: list[Column]
    rules: list[Rule]
    #: For each row of the columns, its class, or -1 if it is left out.
    classes: np.ndarray
    structure: Structure = Structure()

    def description(self) -> dict[str, Any]:
        """Each column's kind and why, and each rule with the share of rows that keep it."""
        columns = [
            {
                "name": column.name,
                "type": str(self.table.schema.field(column.name).type),
                "kind": column.kind,
                "reason": column.reason + _steps(column),
                "distinct": column.distinct,
                "nulls": int((~column.present[self.places]).sum()),
                "real_text": column.real_text,
            }
            for column in self.columns
        ]
        rules = [
            {
                "rule": str(rule),
                "support": float(1 - rule.dirty.mean()),
                "rows": int((~rule.dirty[self.places]).sum()),
            }
            | ({"example": example} if (example := rule.example()) else {})
            for rule in self.rules
        ]
        rules += [rule | {"support": 1.0, "rows": len(self.table)} for rule in self.structure.rules]
        return {"rows": len(self.table), "columns": columns, "rules": rules}

    def facts(self) -> SourceFacts:
        table, classes = self.table, self.classes[self.places]
        whole = source_rows(table)
        sizes = np.bincount(classes[classes >= 0]).tolist()
        targets = [column for column in self.columns if column.name == self.options.target]
        return SourceFacts(
            self.description(),
            sizes,
            [target.label(code) for target in targets for code in range(len(sizes))],
            int((classes >= 0).sum()) * (whole / len(table) if self.options.one_per is None else 1),
            mean_row=-(-table.nbytes // len(table)),
            widest_row=sum(map(widest_cell, table.columns)),
        )


def _steps(column: Any) -> str:
    if column.numeric and column.blended and column.unit and column.step > 1:
        return f", in steps of {float(column.step * column.unit):g}"
    return ""


def read_table(table: pa.Table, options: FitOptions, threads: int | None = None) -> Reading:
    """Read a table whose rows and columns are already chosen."""
    method = METHODS[options.method]
    if method.base_weights and options.target is None:
        raise HundredfoldError(f"The method {options.method} needs classes. Name their column with --target.")
    kinds: dict[str, str] = dict(options.kind)
    if options.target is not None:
        kinds[options.target] = "category"
    columns = recognise(table, kinds, options.grow, options.ordered)
    conditions = parse_conditions(options.where, table.column_names)
    # New identities wouldn't meet a condition on the source's.
    tested = {condition.column for condition in conditions if condition.test != "is not null"}
    kinds |= {column.name: "category" for column in columns if column.minted and column.name in tested}
    places = _without_repeats(columns)
    once = first_rows(table, places)
    if once is not table or any(column.kind != kinds.get(column.name, column.kind) for column in columns):
        columns = recognise(once, kinds, options.grow, options.ordered)
    structure = find_structure(once, columns, options, tested) if method.stand_ins else Structure()
    if structure.kinds:
        kinds |= {name: kind for name, (kind, _) in structure.kinds.items()}
        columns = recognise(once, kinds, options.grow, options.ordered)
        for column in (column for column in columns if column.name in structure.kinds):
            column.reason = structure.kinds[column.name][1]

    used = np.ones(once.num_rows, bool)
    for condition in conditions:
        used &= condition.met(once)
    if not used.any():
        raise HundredfoldError(f"No source row meets {' and '.join(options.where)!r}. Loosen the condition.")
    if options.drop_outliers:
        used &= ~curves.outliers(columns, used, threads)
    classes = _classes(columns, options.target, used)
    dropped = [text for text in options.drop_rule if not ACROSS_ROWS.search(text)]
    totals = {total.total.name for total in structure.totals}
    rules = find_rules(columns, options.rule, dropped, method.ignores)
    structure.totals = [total.bounded_by(rules) for total in structure.totals]
    rules = [rule for rule in rules if totals.isdisjoint(rule.names)]
    return Reading(table, options, places, columns, rules, classes, structure)


def first_rows(table: pa.Table, places: np.ndarray) -> pa.Table:
    """The first row of the table for each of these places."""
    if places.max() + 1 == len(places):
        return table
    return table.take(wrap(np.unique(places, return_index=True)[1]))


def chosen(table: pa.Table, options: FitOptions, one_per: str | None) -> pa.Table:
    """The columns that the options name, and the first row for each value of `one_per`."""
    columns, known = options.columns or table.column_names, set(table.column_names)
    for name in (*columns, *filter(None, [one_per])):
        if name not in known:
            raise unknown("column", name, table.column_names)
    named: dict[str, Iterable[str | None]] = {
        "target": [options.target],
        "where": [condition.column for condition in parse_conditions(options.where, table.column_names)],
        "kind": options.kind,
        "grow": options.grow,
        "ordered": options.ordered,
    }
    left_out = known - set(columns)
    for flag, names in named.items():
        if missing := left_out.intersection(names):
            raise HundredfoldError(
                f"--{flag} names the column {min(missing)!r}, which --columns leaves out. Add it there."
            )
    if one_per is not None:
        codes = Category(one_per, table[one_per].combine_chunks(), "").codes
        table = table.take(wrap(np.sort(np.unique(codes, return_index=True)[1])))
    return table.select(list(dict.fromkeys(columns)))


def _without_repeats(columns: list[Column]) -> np.ndarray:
    """Number the rows so that a table of measurements that stands several times over is learnt once."""
    rows = len(columns[0].codes)
    measured = any(column.numeric and column.distinct >= 20 for column in columns)
    if not measured or len(columns) < 2 or any(column.counts.min() == 1 for column in columns):
        return np.arange(rows, dtype=np.int32)
    alike = joint_codes([column.codes for column in columns])
    groups = np.argsort(alike, kind="stable").reshape(-1, np.gcd.reduce(np.bincount(alike)))
    places = np.empty(rows, np.int32)
    places[groups] = np.argsort(np.argsort(groups[:, 0]))[:, None]
    return places


def _classes(columns: list[Column], target: str | None, used: np.ndarray) -> np.ndarray:
    if target is None:
        return np.where(used, 0, -1).astype(np.int32)
    column = next(column for column in columns if column.name == target)
    if len(column.levels) > MOST_CLASSES:
        raise HundredfoldError(
            f"The target {target!r} has {len(column.levels):,} values. "
            f"Choose a column of labels, with at most {MOST_CLASSES:,}."
        )
    if len(lone := np.flatnonzero(np.bincount(column.codes[used]) == 1)):
        labels = ", ".join(repr(column.label(code)) for code in lone[:10])
        log.warning("A class of one row can only repeat it. Here that is: %s.", labels)
    return np.where(used, column.codes, -1).astype(np.int32)
