"""Sampled rows beside the rows that they refer to, and the scores of what shows only there."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import ceil

import numpy as np
import pyarrow as pa

from generator.evaluation import fidelity
from generator.evaluation.alignment import align
from generator.evaluation.coding import NULL, Coded, code
from generator.evaluation.database.survey import HOPS, Survey
from generator.evaluation.scores import Score
from generator.schema import Link, Schema, parent_rows

#: Fewer rows show no distribution, however many children repeat them.
FEWEST_ROWS = 30
_MOST_PAIRS, _MOST_PATHS, _QUERIES = 300, 40, 200
_FEWEST_FAMILIES = 10


@dataclass(frozen=True)
class Path:
    """Links that lead up from a table. Each pair has the source's and the output's."""

    links: tuple[Link, ...]
    #: Rows of the table at the end of the path.
    ends: tuple[pa.Table, pa.Table]
    #: For each sampled row of the first table, its place among those, or a negative number.
    rows: tuple[np.ndarray, np.ndarray]
    #: Names the table at the end: `customers`, or `employees(manager_id)` where two links lead there.
    label: str


class Joins:
    """Follows links in the source and in the output alike."""

    def __init__(self, schema: Schema, source: Survey, output: Survey) -> None:
        self._output = output
        self._links = [link for link in schema.links if source.follows(link) and output.follows(link)]
        self._ends = {
            name: (source.referred_to(name), output.referred_to(name))
            for name in {link.parent for link in self._links}
        }
        self._coded: dict[tuple[str, str], Coded] = {}

    def paths(self, name: str, tables: tuple[pa.Table, pa.Table]) -> list[Path]:
        """The paths up from the given rows of a table, shortest first."""
        found, last = [], [Path((), tables, (np.arange(len(tables[0])), np.arange(len(tables[1]))), name)]
        for _ in range(HOPS):
            last = [longer for path in last for longer in self._longer(path, name)][:_MOST_PATHS]
            found += last
        labels = [name, *(path.label for path in found)]
        via = [", ".join(column for link in path.links for column in link.columns) for path in found]
        return [
            path if labels.count(path.label) == 1 else replace(path, label=f"{path.label}({columns})")
            for path, columns in zip(found, via, strict=True)
        ]

    def independent_rows(self, names: Collection[str]) -> int | None:
        """The most rows to score of a join of these tables, if any was read in part.

        The rows of one stretch may all join alike. With half as many rows as stretches, few share one.
        """
        parts = [table for name in names if (table := self._output.tables[name]).places]
        return min((ceil((t.places or 0) / (1 - t.share) / 2) for t in parts), default=None)

    def _longer(self, path: Path, start: str) -> Iterator[Path]:
        for link in self._links:
            if link.child == (path.links[-1].parent if path.links else start):
                ends = self._ends[link.parent]
                real, made = (
                    np.append(places(link, children, parents), -1)[np.maximum(rows, -1)]
                    for children, parents, rows in zip(path.ends, ends, path.rows, strict=True)
                )
                yield Path((*path.links, link), ends, (real, made), link.parent)

    def columns(self, path: Path, names: Sequence[str]) -> list[Coded]:
        """Columns of the table at the end of a path, for each row at its start. No parent gives null."""
        real, made = path.ends
        columns = []
        for name in names:
            if (known := (path.links[-1].parent, name)) not in self._coded:
                (self._coded[known],) = coded(path.label, real, made, [name])
            column = self._coded[known]
            source, output = (
                np.append(codes, NULL)[np.maximum(rows, -1)]
                for codes, rows in zip((column.source, column.output), path.rows, strict=True)
            )
            columns.append(replace(column, name=f"{path.label}.{name}", source=source, output=output))
        return columns


def places(link: Link, children: pa.Table, parents: pa.Table) -> np.ndarray:
    """Each child's place among the parents, or a negative number."""
    return parent_rows(replace(link, child="child", parent="parent"), {"child": children, "parent": parents})


def coded(table: str, real: pa.Table, made: pa.Table, names: Collection[str]) -> list[Coded]:
    """Those of the named columns that both sides have, named as in a join."""
    shared = [name for name in real.column_names if name in names and name in made.column_names]
    pairs = {name: align(real[name].combine_chunks(), made[name].combine_chunks()) for name in shared}
    return [code(f"{table}.{name}", pair.source, pair.output, len(made)) for name, pair in pairs.items()]


def taken(columns: list[Coded], source: np.ndarray | slice, output: np.ndarray | slice) -> list[Coded]:
    return [replace(c, source=c.source[source], output=c.output[output]) for c in columns]


def by_parent(columns: list[Coded], parents: np.ndarray | None) -> list[Coded]:
    """The source's rows a parent at a time. Siblings are alike, so real rows must be held out together."""
    return columns if parents is None else taken(columns, _shuffled(parents), slice(None))


def _shuffled(parents: np.ndarray) -> np.ndarray:
    return np.argsort(np.random.default_rng(0).permutation(parents.max() + 3)[parents], kind="stable")


def pair_errors(own: list[Coded], theirs: list[Coded]) -> dict[str, fidelity.Error]:
    """Of each column of a table with each of an ancestor."""
    pairs = list(product(own, theirs))
    return {
        f"{a.name} & {b.name}": fidelity.pair_error(a, b) for a, b in pairs[:: 1 + len(pairs) // _MOST_PAIRS]
    }


def random_queries(
    groups: list[list[Coded]], parents: np.ndarray | None, random: np.random.Generator
) -> Score:
    """Counts of a table joined with its ancestors, under filters on 2 or 3 of the joined tables.

    `parents` are those of the path with the largest families. A query must keep rows of several of them.
    """
    groups = [by_parent(columns, parents) for columns in groups]
    families = None if parents is None else parents[_shuffled(parents)]

    def is_telling(kept: np.ndarray) -> bool:
        return families is None or int(np.count_nonzero(np.diff(families[kept]))) >= _FEWEST_FAMILIES

    return fidelity.filter_score("join_queries", groups, 3, random, _QUERIES, is_telling)
