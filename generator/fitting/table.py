"""Learning a table's model: its base rows, their partners, and the calibration of their blends."""

from typing import Any

import numpy as np
import pyarrow as pa

from generator.columns import Column
from generator.fitting.copies import CopyGuard
from generator.fitting.reading import Reading, read_table
from generator.learning.flat.drawing import draw_stand_ins
from generator.learning.skeleton import Skeleton
from generator.learning.stand_ins import Given
from generator.model.conditions import parse_conditions
from generator.model.table_model import Source, TableModel
from generator.options.fit import FitOptions
from generator.options.rows import RowOptions
from generator.rows.blending import curves
from generator.rows.copies import share_among
from generator.rows.methods import METHODS
from generator.rows.neighbours.graph import find_graph
from generator.rows.table_generator import TableGenerator
from generator.rules import Rule


def fit_table(table: pa.Table, options: FitOptions, threads: int | None = None) -> TableModel:
    """Learn from a table whose rows and columns are already chosen."""
    reading, method = read_table(table, options, threads), METHODS[options.method]
    columns, rules, classes = reading.columns, reading.rules, reading.classes
    guard, skeleton = None, Skeleton()
    if method.stand_ins:
        columns, classes, guard, skeleton = _stand_ins(reading, threads)
        rules = _over(rules, columns)
    space = method.space([column for column in columns if column.name != options.target] or columns)
    # A pass takes its bases from one variant. With partners from the same, only that need be cached.
    variants = columns[0].variants
    groups = np.where(
        classes < 0, -1, classes * variants + np.arange(len(classes)) * variants // len(classes)
    )
    graph = find_graph(space, groups, method.search(options), threads)
    if guard:
        graph = guard.pruned(graph, columns)
    weights = np.ones(len(classes), np.int32)
    if method.base_weights:
        weights = method.base_weights(space, classes, method.search(options), threads)
    fitted = curves.fit_curves(reading.columns, reading.classes, options.tails, method.parametric, threads)
    partners = method.pairing.partners_in(graph, threads)
    model = assemble(reading, (columns, rules, classes), partners, weights, fitted)
    model.skeleton = skeleton
    if method.stand_ins:
        sample = TableGenerator(model, RowOptions.parse({"rows": 2**20}), ticks_only=True).sample_ticks()
        model.copied_share = share_among(sample, reading.columns)
    return model


def assemble(
    reading: Reading,
    bases: tuple[list[Column], list[Rule], np.ndarray],
    partners: np.ndarray,
    base_weights: np.ndarray,
    fitted: dict[str, dict[str, Any]],
) -> TableModel:
    source = Source(reading.table, reading.classes[reading.places])
    return TableModel(reading.options, reading.facts(), *bases, partners, base_weights, fitted, source)


def _stand_ins(reading: Reading, threads: int | None) -> tuple[list[Column], np.ndarray, CopyGuard, Skeleton]:
    """Stand-ins for the rows that count, their classes, a guard against copies, and their skeleton."""
    options, columns, rules, used = reading.options, reading.columns, reading.rules, reading.classes >= 0
    if not used.all():
        columns = [column.with_ticks(column.ticks[used]) for column in columns]
        rules = _over(rules, columns)
    conditions = parse_conditions(options.where, reading.table.column_names)
    held = [condition.column for condition in conditions if not condition.is_range]
    needed = [rule for rule in rules if not rule.held_within(options.target)]
    given = Given({}, target=options.target, held=held)
    drawn, skeleton = draw_stand_ins(columns, needed, reading.structure, np.flatnonzero(used), given, threads)
    guard, classes = CopyGuard(columns, drawn, needed), np.tile(reading.classes[used], drawn[0].variants)
    return guard.mended(drawn, classes, skeleton.anchors), classes, guard, skeleton


def _over(rules: list[Rule], columns: list[Column]) -> list[Rule]:
    by_name = {column.name: column for column in columns}
    return [rule.on(by_name) for rule in rules]
