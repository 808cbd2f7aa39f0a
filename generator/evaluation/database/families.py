"""Parents with all of their children: what the children's sequences and a query from the parent down see."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pyarrow as pa

from generator.evaluation import fidelity, sequences
from generator.evaluation.alignment import as_compared
from generator.evaluation.coding import NULL, Coded, code
from generator.evaluation.database import joins
from generator.evaluation.database.planning import Family
from generator.evaluation.database.survey import Ends
from generator.evaluation.scores import Score
from generator.schema import Columns, Schema

_MOST_COLUMNS, _QUERIES = 8, 100


def scored_families(
    schema: Schema, tables: Mapping[str, pa.Table], new: Mapping[str, set[str]]
) -> Iterator[Family]:
    """One for each link to a table of some size that grows, with times first and no column that is `new`."""

    def columns(name: str) -> Columns:
        left = new[name] | {c for k in schema.links_from(name) if schema[k.parent].grows for c in k.columns}
        left |= {key[0] for key in schema[name].keys if len(key) == 1}
        fields = [f for f in tables[name].schema if f.name not in left and not pa.types.is_nested(f.type)]
        return tuple(f.name for f in sorted(fields, key=lambda f: not _is_time(tables[name][f.name])))[
            :_MOST_COLUMNS
        ]

    for link in schema.links:
        sizes = len(tables[link.parent]), len(tables[link.child])
        if schema[link.parent].grows and min(sizes) >= joins.FEWEST_ROWS:
            yield Family(link, (*link.columns, *columns(link.child)), (*link.key, *columns(link.parent)))


def sequence_errors(
    family: Family, real: Ends, made: Ends, scored: Collection[str]
) -> dict[str, fidelity.Error]:
    """Of a parent's children in the order of their times. There are none without a time that varies."""
    names = [name for name in family.of_child if name in scored and name not in family.link.columns]
    times = {n: len(real.children[n].unique()) for n in names if _is_time(real.children[n])}
    if max(times.values(), default=0) < 2:
        return {}
    time, owner = (
        max(times, key=times.__getitem__),
        f"{family.link.parent} ({', '.join(family.link.columns)})",
    )
    owners = [joins.places(family.link, ends.children, ends.parents) for ends in (real, made)]
    steps = [np.count_nonzero(rows >= 0) - len(np.unique(rows[rows >= 0])) for rows in owners]
    if steps[0] < sequences.FEWEST_STEPS or not len(made.children):
        return {}
    source, output = (
        ends.children.select(names).append_column(owner, pa.array(rows, mask=rows < 0))
        for ends, rows in zip((real, made), owners, strict=True)
    )
    return sequences.errors_by(source, output, owner, [time], [name for name in names if name != time])


def downward_queries(family: Family, real: Ends, made: Ends, scored: tuple[Collection[str], ...]) -> Score:
    """Counts of parents under a filter of their own and one on their children, as EXISTS or HAVING gives.

    `scored` has the columns of the child and of the parent that may be filtered.
    """
    link, random = family.link, np.random.default_rng(0)
    real, made = (
        Ends(e.children, e.parents.take(random.permutation(len(e.parents))), e.share) for e in (real, made)
    )
    rows = [joins.places(link, ends.children, ends.parents) for ends in (real, made)]
    sizes = len(real.parents), len(made.parents)

    def per_parent(name: str, reduce: np.ufunc, start: int, values: list[np.ndarray]) -> Coded:
        found = [np.full(size, start) for size in sizes]
        for totals, parents, each in zip(found, rows, values, strict=True):
            reduce.at(totals, parents[parents >= 0], each[parents >= 0].astype(np.int64))
        return code(name, pa.array(found[0]), pa.array(found[1]), sizes[1])

    below = [per_parent(f"count({link.child})", np.add, 0, [np.ones(len(each)) for each in rows])]
    for column in joins.coded(link.child, real.children, made.children, {*family.of_child} & {*scored[0]}):
        sides = [column.source, column.output]
        if column.ordered:
            below.append(per_parent(f"max({column.name})", np.maximum, NULL, sides))
            known = [np.where(codes == NULL, column.size, codes) for codes in sides]
            below.append(per_parent(f"min({column.name})", np.minimum, column.size, known))
        else:  # The commonest category has the code 1.
            below.append(per_parent(f"count({column.name})", np.add, 0, [codes == 1 for codes in sides]))
    own = joins.coded(link.parent, real.parents, made.parents, {*family.of_parent} & {*scored[1]}) or below
    return fidelity.filter_score("join_queries", [own, below], 2, random, _QUERIES)


def _is_time(column: pa.ChunkedArray) -> bool:
    kind = as_compared(column).type
    return bool(pa.types.is_date(kind) or pa.types.is_timestamp(kind))
