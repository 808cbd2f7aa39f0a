"""Judging what lies between the tables of a database: links, joins, families and rules across them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from generator.evaluation import fidelity, validity
from generator.evaluation.coding import Coded, code
from generator.evaluation.database import cross_rules, families, joins
from generator.evaluation.database.constraints import Children, Constraint, parents_exist
from generator.evaluation.database.planning import Family
from generator.evaluation.database.report import LinkResult, TableResult
from generator.evaluation.database.survey import Survey
from generator.evaluation.scores import Score, unmeasured
from generator.schema import Link, Schema

# For the few rows of an excerpt. Only a large error stands out from their chance, so the worst counts more.
_ROWS_PER_CELL, _HEED = 25, 0.3
# Where real rows would miscount by a larger factor than this, a verdict would say nothing.
_MOST_CHANCE = 4
_TOO_LARGE = "needs more of a large table; give --read-all"


class LinkJudge:
    """`tables` have been judged each on its own."""

    def __init__(
        self, schema: Schema, source: Survey, output: Survey, tables: Mapping[str, TableResult]
    ) -> None:
        self._schema, self._source, self._output, self._tables = schema, source, output, tables
        self.results = {link: LinkResult(link) for link in schema.links}
        self.rules: list[validity.Rule] = []
        self.constraints: list[Constraint] = []
        #: For each score, its value in each link or table, with that one's weight.
        self.parts: dict[str, dict[str, tuple[Score, int]]] = defaultdict(dict)

    def judge(self, scored: Iterable[Family], totals: list[cross_rules.Total]) -> None:
        for link in filter(self._output.has, self._schema.links):
            self._judge_link(link)
        followed = joins.Joins(self._schema, self._source, self._output)
        for table in self._tables.values():
            self._judge_joins(table, followed)
        for family in scored:
            self._judge_family(family)
        for total, rule in cross_rules.check_totals(totals, self._output):
            if rule:
                self._add_rule(total.link, rule)
            else:
                self.constraints.append(
                    Constraint("rules", str(total), 0, note="none, as no whole family was read")
                )

    def _judge_link(self, link: Link) -> None:
        ends = Family(link)
        real, made = (Children(link, both) for s in (self._source, self._output) if (both := s.ends(ends)))
        has_children, has_parents = map(self._output.plan.is_whole, ends.needs)
        self.constraints.append(
            checked := parents_exist(link, real, made if has_parents else None, self._output)
        )
        self.results[link].is_checked = True
        self.results[link].findings += checked.findings
        if not real.rows or len(real.counts) < 2 or not len(made.counts) or self._tables[link.parent].is_kept:
            return
        if has_children and has_parents:
            shuffled = np.random.default_rng(0).permutation(real.counts)
            counts = code("", pa.array(shuffled), pa.array(made.counts), len(made.counts))
            score = fidelity.mean_error("children", {str(link): fidelity.shape_error(counts)})
            self._add_score(link, replace(score, worst=()))
        else:
            self._add_score(link, unmeasured("children", _TOO_LARGE))

    def _judge_joins(self, table: TableResult, followed: joins.Joins) -> None:
        name, judged = table.name, table.evaluation
        if not judged or len(judged.source) < joins.FEWEST_ROWS:
            return
        sides = judged.source.take(judged.order), judged.sample.table
        filtered = [own := joins.coded(name, *sides, self._scored(name))]
        errors: dict[Link, dict[str, fidelity.Error]] = defaultdict(dict)
        kin: list[np.ndarray] = []
        reached, coarse = {name}, set()
        for path in followed.paths(name, sides):
            end, above = self._tables[path.links[-1].parent], [link.parent for link in path.links]
            draws = followed.independent_rows([name, *above])
            for rule in cross_rules.comparisons(name, sides, path, draws):
                self._add_rule(path.links[0], rule)
            if not end.is_kept and len(np.unique(path.rows[0])) < joins.FEWEST_ROWS:
                continue
            theirs = followed.columns(
                path, [c for c in self._scored(end.name) if c in path.ends[1].column_names]
            )
            parents = None if end.is_kept else path.rows[0]
            if followed.independent_rows(above) is None:
                rows = [np.arange(len(side)) for side in sides]
                filtered += [theirs] if theirs else []
                kin += [parents] if theirs and parents is not None else []
                reached |= set(above)
            else:  # A parent that wasn't found may not have been read, so both sides are inner joins.
                rows = [np.flatnonzero(found >= 0) for found in path.rows]
            rows[1] = rows[1][:draws]
            if not draws or min(map(len, rows)) >= joins.FEWEST_ROWS:
                errors[path.links[0]] |= _pair_errors(own, theirs, rows, parents, bool(draws))
            if draws and own and theirs:
                coarse.add(path.links[0])
        if table.is_kept:
            return
        for link in self._schema.links_from(name):
            if errors[link]:
                heed = _HEED if link in coarse else fidelity.HEED
                self._add_score(link, fidelity.mean_error("join_pair", errors[link], heed))
            elif link in coarse:
                self._add_score(link, unmeasured("join_pair", _TOO_LARGE))
        largest = min(kin, key=lambda parents: len(np.unique(parents)), default=None)
        few = slice(followed.independent_rows(reached))
        if len(groups := [joins.taken(columns, slice(None), few) for columns in filtered if columns]) > 1:
            score = joins.random_queries(groups, largest, np.random.default_rng(0))
            if few.stop and (score.real or 0) > _MOST_CHANCE:
                score = unmeasured(score.name, _TOO_LARGE)
            self.parts[score.name][name] = score, table.source_rows

    def _judge_family(self, family: Family) -> None:
        link = family.link
        real, made = self._source.whole_families(family), self._output.whole_families(family)
        if not real or len(real.parents) < joins.FEWEST_ROWS or not self._output.ends(family):
            return
        scored = self._scored(link.child), self._scored(link.parent)
        if errors := families.sequence_errors(family, real, made or real, scored[0]):
            self._add_score(
                link, fidelity.mean_error("sequence", errors) if made else unmeasured("sequence", _TOO_LARGE)
            )
        if made and len(made.parents):
            self._add_score(link, families.downward_queries(family, real, made, scored))

    def _scored(self, name: str) -> list[str]:
        judged = self._tables[name].evaluation
        return [column.name for column in judged.compared] if judged else []

    def _add_score(self, link: Link, score: Score) -> None:
        self.results[link].scores.append(score)
        self.parts[score.name][str(link)] = score, self._schema[link.child].source_rows

    def _add_rule(self, link: Link, rule: validity.Rule) -> None:
        self.rules.append(rule)
        self.results[link].findings += validity.broken([rule])


def _pair_errors(
    own: list[Coded], theirs: list[Coded], rows: list[np.ndarray], parents: np.ndarray | None, are_few: bool
) -> dict[str, fidelity.Error]:
    """On some rows of the source and of the output. A few rows in a hundred cells would show only chance."""
    kept = None if parents is None else parents[rows[0]]
    sides = [joins.by_parent(joins.taken(columns, rows[0], rows[1]), kept) for columns in (own, theirs)]
    if not are_few:
        return joins.pair_errors(*sides)
    bins = int(np.clip(np.sqrt(len(rows[1]) / _ROWS_PER_CELL), 2, 10))
    errors = joins.pair_errors(*([replace(column, most_bins=bins) for column in side] for side in sides))
    # So few held-out rows may lie close by luck. This is the mean total variation over equally likely cells.
    chance = 100 * float(np.sqrt((bins**2 - 1) / (2 * np.pi * len(rows[1]))))
    return {name: replace(error, real=max(error.real, chance)) for name, error in errors.items()}
