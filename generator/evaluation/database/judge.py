"""From two databases to their evaluation."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa

from generator.errors import HundredfoldError
from generator.evaluation import runs, validity
from generator.evaluation.alignment import plain
from generator.evaluation.database import constraints, cross_rules
from generator.evaluation.database.declared import Declared
from generator.evaluation.database.families import scored_families
from generator.evaluation.database.kinds import new_text
from generator.evaluation.database.links import LinkJudge
from generator.evaluation.database.planning import Plan
from generator.evaluation.database.report import DatabaseEvaluation, TableResult
from generator.evaluation.database.row_groups import parquet_tables
from generator.evaluation.database.survey import Survey, Surveyed
from generator.evaluation.judge import Part, judge_table
from generator.evaluation.sampling import Sample, as_sample, output_options, typed_like
from generator.evaluation.scores import SCALES, Score, combined
from generator.evaluation.validity import Finding
from generator.options.evaluate import EvaluateOptions
from generator.options.source import ReadOptions
from generator.schema import Schema, is_whole_database, open_database, split_options
from generator.schema.folders import quietly
from generator.schema.sources import database_in, open_sources
from generator.source.connections import Database, is_database

# The rows of each table that are judged by default, and the cells and bytes of all tables together.
_FEWEST_ROWS, _MOST_ROWS, _CELLS, _BYTES = 2_000, 100_000, 10_000_000, 100e6


def judge_database(
    schema: Schema,
    tables: dict[str, pa.Table],
    source: Any,
    output: Any,
    holdout: Any,
    given: Mapping[str, Any],
) -> DatabaseEvaluation:
    """`schema` and `tables` were read from `source`. Takes the options for evaluating and for reading."""
    for role, place in (("output", output), ("holdout", holdout)):
        if place is not None and not _has_tables(place):
            raise HundredfoldError(
                f"The source is a whole database, and the {role} is not, or doesn't exist. Give a database, "
                "or a folder with a file or subfolder for each table. For one table, give --source-table."
            )
    held = {} if holdout is None else open_database(holdout, ReadOptions.among(given).model_dump())[1]
    return _Judge(schema, tables, given, source, output).evaluation(held)


def database_at(place: Any) -> Database | None:
    return database_in(os.fspath(place)) if isinstance(place, str | os.PathLike) else None


def _affordable_rows(tables: Collection[pa.Table]) -> int:
    columns = sum(table.num_columns for table in tables)
    row_bytes = sum(table.nbytes / len(table) for table in tables if len(table))
    return int(np.clip(min(_CELLS / columns, _BYTES / max(row_bytes, 1)), _FEWEST_ROWS, _MOST_ROWS))


def _has_tables(place: Any) -> bool:
    return is_database(place) or is_whole_database(place)


@dataclass(frozen=True)
class _Sampled:
    """A table of the output, as the survey has sampled it."""

    seen: Surveyed
    like: pa.Schema
    reading: ReadOptions

    def sample(self, scored: Collection[str]) -> Sample:
        seen, run = self.seen, 1
        if seen.places:
            worth = runs.independent_rows(runs.ranks(seen.cells, scored), seen.places, seen.share)
            run = ceil(len(seen.cells) / worth)
        manner = f"from {seen.places:,} even places" if seen.places else "spread evenly over all of them"
        return as_sample(seen.cells, self.like, self.reading, run, (seen.rows, True, manner))

    def by_owner(self, sample: Sample, owner: str, columns: list[str]) -> None:
        return None


class _Judge:
    def __init__(
        self, schema: Schema, tables: dict[str, pa.Table], given: Mapping[str, Any], source: Any, output: Any
    ) -> None:
        self._schema, self._tables, self._chosen = schema, tables, EvaluateOptions.among(given)
        self._options, _ = split_options(given, {name: table.column_names for name, table in tables.items()})
        self._new_text = new_text(schema, tables)
        self._totals = list(cross_rules.find_totals(schema, tables))
        self._families = list(scored_families(schema, tables, self._new_text))
        self._declared = Declared(database_at(source), schema, tables)
        self._source = self._survey_source(source, ReadOptions.among(given))
        self._output, self._names = self._survey_output(output)
        self._results: dict[str, TableResult] = {}
        for table in schema.tables:
            seen = self._output.tables.get(table.name)
            rows, read = (seen.rows, seen.rows_read) if seen else (0, 0)
            is_kept = not table.grows and rows == table.source_rows
            self._results[table.name] = TableResult(table.name, table.source_rows, rows, is_kept, read)
        self._rules: list[validity.Rule] = []
        self._constraints: list[constraints.Constraint] = []

    def _survey_source(self, source: Any, reading: ReadOptions) -> Survey:
        """A sample for learning has extra parents that lack their children, so then the source is read."""
        plan = Plan(self._schema, max(map(len, self._tables.values())))
        plan.add_constraints()
        plan.add_families(self._families)
        if self._schema.share == 1:
            readers = {name: partial(iter, [table]) for name, table in self._tables.items()}
            return Survey(readers, plan, lambda _, rows: rows, {})
        with quietly(), open_sources(source, reading) as real:
            return Survey(real.readers, plan, self._typed_source, {})

    def _survey_output(self, output: Any) -> tuple[Survey, list[str]]:
        """With the names of all of its tables."""
        most = self._chosen.output_rows or _affordable_rows(self._tables.values())
        reading = ReadOptions(encoding=self._chosen.output_encoding)
        with open_sources(output, reading) as made:
            if not self._tables.keys() & made.readers.keys():
                raise HundredfoldError(
                    f"The output has none of the source's tables, such as {next(iter(self._tables))!r}. "
                    "Give an output that was made from this source."
                )
            is_folder = isinstance(output, str | os.PathLike) and not database_at(output)
            stored = parquet_tables(os.fspath(output), reading, self._tables) if is_folder else {}
            plan = Plan(self._schema, most, stored)
            plan.add_constraints(self._declared.needs)
            plan.add_families([*cross_rules.families(self._totals).values(), *self._families])
            if not self._chosen.read_all:
                plan.limit_work()
            return Survey(made.readers, plan, self._typed, self._declared.lengths), list(made.readers)

    def _typed_source(self, name: str, cells: pa.Table) -> pa.Table:
        reading = ReadOptions.among(self._options[name])
        return typed_like(cells, self._tables[name].schema, reading)

    def _reading(self, name: str) -> ReadOptions:
        return output_options(self._tables[name], ReadOptions.among(self._options[name]), self._chosen)

    def _typed(self, name: str, cells: pa.Table) -> pa.Table:
        return typed_like(cells, self._tables[name].schema, self._reading(name))

    def evaluation(self, holdout: Mapping[str, pa.Table]) -> DatabaseEvaluation:
        for result in self._results.values():
            self._judge_table(result, plain(holdout[result.name]) if holdout.get(result.name) else None)
        linked = LinkJudge(self._schema, self._source, self._output, self._results)
        linked.judge(self._families, self._totals)
        findings = [Finding("tables", n, "not in the source") for n in self._names if n not in self._tables]
        findings += [finding for table in self._results.values() for finding in table.findings]
        findings += [finding for link in linked.results.values() for finding in link.findings]
        parts: dict[str, dict[str, tuple[Score, int]]] = defaultdict(dict, linked.parts)
        for table in self._results.values():
            for score in table.scores:
                parts[score.name][table.name] = score, table.source_rows
        return DatabaseEvaluation(
            {name: combined(name, parts[name]) for name in SCALES if name in parts},
            findings,
            self._rules + linked.rules,
            self._chosen,
            self._results,
            list(linked.results.values()),
            self._constraints + linked.constraints,
        )

    def _judge_table(self, result: TableResult, holdout: pa.Table | None) -> None:
        name, table = result.name, self._schema[result.name]
        if name not in self._output.tables or (table.source_rows and not result.rows):
            fault = "has no rows" if name in self._output.tables else "missing from the output"
            result.findings.append(Finding("tables", name, fault))
            return
        real = (
            self._typed_source(name, self._source.tables[name].cells)
            if self._schema.share < 1
            else self._tables[name]
        )
        sampled = _Sampled(self._output.tables[name], real.schema, self._reading(name))
        if len(real) < 2 or not set(real.column_names) & set(sampled.seen.cells.column_names):
            findings = validity.columns(real, sampled.sample(()).table)
        else:
            chosen = self._chosen.model_copy(update={"kind": self._options[name].get("kind", {})})
            result.evaluation = judge_table(real, sampled, chosen, holdout, self._part(result))
            findings = result.evaluation.findings
            self._rules += [replace(rule, rule=f"{name}: {rule.rule}") for rule in result.evaluation.rules]
        keys = [key for key in table.keys if self._output.holds(name, key)]
        checked = [constraints.unique(table, key, self._output) for key in keys]
        checked += self._declared.constraints(table, self._output)
        self._constraints += checked
        broken = [finding for constraint in checked for finding in constraint.findings]
        for finding in findings:
            subject = f"{name}{': ' if finding.check == 'rules' else '.'}{finding.subject}"
            if not any((other.check, other.subject) == (finding.check, subject) for other in broken):
                result.findings.append(replace(finding, subject=subject))
        result.findings += broken

    def _part(self, result: TableResult) -> Part:
        """A link to a table that is kept is a category. Other links and keys are meant to be new."""
        links = self._schema.links_from(result.name)
        new = {c for link in links if not self._results[link.parent].is_kept for c in link.columns}
        kept = {c for link in links for c in link.columns} - new
        keys = {key[0] for key in self._schema[result.name].keys if len(key) == 1}
        text = self._new_text[result.name] - new - keys
        kinds = dict.fromkeys(text, "text") | dict.fromkeys(kept, "category")
        return Part(new | (keys - kept), kinds, result.is_kept)
