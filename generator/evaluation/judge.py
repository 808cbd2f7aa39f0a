"""From two tables to their evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from generator.columns import Column, recognise
from generator.errors import HundredfoldError
from generator.evaluation import closeness, fidelity, sequences, texts, validity
from generator.evaluation.alignment import Aligned, align, align_types, plain
from generator.evaluation.coding import Coded, code
from generator.evaluation.detection import detection
from generator.evaluation.report import Evaluation
from generator.evaluation.sampling import Output, Sample
from generator.evaluation.scores import SCALES, Score, unmeasured
from generator.learning.flat.structure import find_structure
from generator.options.evaluate import EvaluateOptions
from generator.options.fit import FitOptions
from generator.rules import Rule, find_rules
from generator.schema.folders import quietly
from generator.source import source_rows

_BY_VALUE = ("shape", "pair", "selectivity", "distinct", "detection", "copies", "repeats", "novelty")


@dataclass(frozen=True)
class Part:
    """What a database says of one of its tables. It checks the table's keys itself."""

    #: Keys and links that are meant to be new.
    new: set[str]
    #: Kinds that follow from other tables.
    kinds: dict[str, str]
    #: Whether the table is meant to be a copy. It then has no scores.
    is_kept: bool


def judge_table(
    table: pa.Table,
    output: Output,
    chosen: EvaluateOptions,
    holdout: pa.Table | None = None,
    part: Part | None = None,
) -> Evaluation:
    """`holdout` has real rows that the output was not made from."""
    new, told = (part.new, part.kinds) if part else (set(), {})
    columns = recognise(table, {**told, **chosen.kind})
    random, real = np.random.default_rng(0), plain(table)
    scored = [column.name for column in columns if not column.minted and column.name not in new]
    sample = output.sample(scored)
    made = sample.table
    aligned = {
        c.name: (align_types if c.minted else align)(
            real[c.name].combine_chunks(), made[c.name].combine_chunks()
        )
        for c in columns
        if c.name in made.column_names
    }
    if not aligned:
        raise HundredfoldError(
            f"The output has none of the source's columns: it begins with {made.column_names[0]!r}, and the "
            f"source with {real.column_names[0]!r}. Give an output that was made from this source."
        )

    order, compared = random.permutation(len(real)), []
    for name in scored:
        pair = aligned.get(name) or Aligned(real[name].combine_chunks(), None, False)
        compared.append(code(name, pair.source.take(order), pair.output, len(made)))
    if not part and (grown := _grown(table, columns, compared, chosen)):
        columns, told = recognise(table, {**grown, **chosen.kind}), grown
        compared = [column for column in compared if column.name not in grown]
        scored = [column.name for column in compared]
    kinds = {column.name: "key" if column.name in new else column.kind for column in columns}
    keys = {column.name for column in columns if column.identifies and column.per_row and not part}

    ruled = {name: pair for name, pair in aligned.items() if name not in new}
    # Times that were read as labels have no rules of times.
    labels = {
        name: "category"
        for name, pair in ruled.items()
        if kinds[name] == "category" and pa.types.is_temporal(pair.source.type)
    }
    rules = validity.rules(real, ruled, sample.scored, {**told, **labels, **chosen.kind})
    findings = [*_findings(real, sample, aligned, keys, compared), *validity.broken(rules)]
    minted = {c.name: aligned[c.name] for c in columns if c.minted and c.name in aligned}
    findings += [finding for name, pair in minted.items() for finding in texts.formats(name, pair)]
    findings += [] if part else validity.composite_keys(table, made)
    compared = [replace(column, output=column.output[: sample.scored]) for column in compared]
    shapes = {column.name: fidelity.shape_error(column) for column in compared}
    pairs = fidelity.pair_errors(compared)
    scores, rows = {}, source_rows(table)
    if not (part and part.is_kept):
        owners = [real[c.name].combine_chunks() for c in columns if c.identifies and not c.per_row]
        ties = partial(find_rules, [column for column in columns if column.name in shapes])
        found = [*_scores(compared, shapes, pairs, ties, random), texts.real_values(minted, owners)]
        if holdout is not None:
            found.append(closeness.membership(real, holdout, {n: aligned[n] for n in scored if n in aligned}))
        if not part:
            shared = [column for column in columns if column.name in aligned]
            found.append(sequences.sequence(real, shared, rows > len(real), partial(output.by_owner, sample)))
        scores = {s.name: s for s in sorted(filter(None, found), key=lambda s: list(SCALES).index(s.name))}
    return Evaluation(
        scores, findings, rules, chosen, kinds, shapes, pairs, real, rows, order, sample, compared
    )


def _grown(
    table: pa.Table, columns: Sequence[Column], compared: list[Coded], chosen: EvaluateOptions
) -> dict[str, str]:
    """The kinds of columns that gain values in the output because a key, hierarchy or sequence needs them.

    A few stores with a row for each day look like a category, and are one if the output keeps to them.
    """
    gaining = {column.name for column in compared if validity.ranges(column)}
    if not gaining:
        return {}
    with quietly():
        found = find_structure(table, columns, FitOptions.parse({"kind": chosen.kind}), ()).kinds
    return {name: kind for name, (kind, _) in found.items() if name in gaining}


def _findings(
    real: pa.Table, sample: Sample, aligned: dict[str, Aligned], keys: set[str], compared: list[Coded]
) -> list[validity.Finding]:
    """The findings of every check of validity but that of rules."""
    made = sample.table
    findings = validity.columns(real, made)
    for name, pair in aligned.items():
        findings += validity.types(
            name, real[name].type, sample.declared.get(name), pair, sample.strays.get(name)
        )
        findings += validity.nulls(name, real[name], made[name])
        if name in keys:
            findings += validity.keys(name, made[name])
    return findings + [finding for column in compared for finding in validity.ranges(column)]


def _scores(
    columns: Sequence[Coded],
    shapes: dict[str, fidelity.Error],
    pairs: dict[tuple[str, str], fidelity.Error],
    rules: Callable[[], list[Rule]],
    random: np.random.Generator,
) -> list[Score]:
    """The scores that compare values. One that the tables don't allow is marked as not measured."""
    if not columns:
        reason = "every column is a key, an entity or free text"
        return [unmeasured(name, reason) for name in _BY_VALUE]
    if all(np.ptp(column.source) == 0 for column in columns):  # Every row would be a copy and a repeat.
        others = (unmeasured(name, "no scored column varies") for name in _BY_VALUE[1:])
        return [fidelity.mean_error("shape", shapes), *others]
    joint = {" & ".join(names): error for names, error in pairs.items()}
    return [
        fidelity.mean_error("shape", shapes),
        fidelity.mean_error("pair", joint) if joint else unmeasured("pair", "needs two columns"),
        fidelity.selectivity(columns, random),
        fidelity.mean_error("distinct", {column.name: fidelity.distinct_error(column) for column in columns}),
        detection(columns),
        *closeness.scores(columns, rules),
    ]
