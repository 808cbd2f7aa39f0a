"""A parent's column that sums up its children: a total of lines, a count, a first date."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np

from generator.columns import Column
from generator.columns.measure import Measure
from generator.learning.database.contexts import Context, Draft, Equality, renamed
from generator.learning.database.graph import Join
from generator.learning.database.running_totals import as_ticks
from generator.rules.rule import BY_CHANCE, Ticks, quoted, sample, source_ticks

#: The share of parents that must agree with an aggregate.
_AGREEING = 0.9
#: A column whose ranks correlate this well with a sum of a few children is drawn again once that is known.
_CLOSE, _FEW_CHILDREN = 0.5, 12
_MOST_TERMS, _SAMPLE = 8, 2000


class Aggregate(NamedTuple):
    """A function of the children's `terms`, multiplied together, and by one less any `discount`."""

    function: str
    terms: tuple[Measure, ...]
    discount: Measure | None = None

    @property
    def columns(self) -> tuple[Measure, ...]:
        return (*self.terms, self.discount) if self.discount else self.terms

    def text(self, child: Draft) -> str:
        names = [child.spell(c.name) if c.name in child.columns else quoted(c) for c in self.columns]
        factors = [*names[:-1], f"(1 - {names[-1]})"] if self.discount else names
        return f"{self.function}({' * '.join(factors) or child.name})"

    def values(self, ticks: Ticks, rows: int) -> np.ndarray:
        """What each of so many children adds."""
        values = np.ones(rows)
        for term in self.terms:
            values *= term.real(ticks[term.name])
        if self.discount:
            values *= 1 - self.discount.real(ticks[self.discount.name])
        return values

    def of(self, ticks: Ticks, parents: np.ndarray, size: int) -> np.ndarray:
        return aggregated(self.function, self.values(ticks, len(parents)), parents, size)


def aggregated(
    function: str, values: np.ndarray, parents: np.ndarray, size: int, copies: np.ndarray | int = 1
) -> np.ndarray:
    """For each of `size` parents, over so many copies of each child.

    As in SQL, nulls are skipped; with no values it is NaN.
    """
    known = (parents >= 0) & np.isfinite(values) & (copies > 0)
    parents, values, copies = parents[known], values[known], np.broadcast_to(copies, len(known))[known]
    counts, result = np.bincount(parents, copies, size), np.full(size, np.nan)
    if function in ("min", "max"):
        (np.fmin if function == "min" else np.fmax).at(result, parents, values)
        return result
    sums = np.bincount(parents, values * copies, size)
    return np.divide(sums, counts if function == "avg" else 1, out=result, where=counts > 0)


def find_aggregates(
    join: Join, parent: Draft, child: Draft, columns: Sequence[Column]
) -> tuple[list[tuple[Equality, Aggregate]], list[tuple[str, Context]]]:
    """Those of the parent's columns that equal an aggregate of these children, and those that follow one."""
    targets = [cast(Measure, c) for c in columns if c.measured and c.distinct > 1]
    parents = np.flatnonzero(join.counts)[sample(int(np.count_nonzero(join.counts)), _SAMPLE)]
    if not targets or len(parents) < BY_CHANCE / 4:
        return [], []
    places = np.full(len(join.counts) + 2, -1)
    places[parents] = np.arange(len(parents))
    rows = np.flatnonzero(places[join.rows] >= 0)
    readable = [c for c in child.columns.values() if c.measured]
    readable += [
        c.column
        for c in child.contexts
        if c.sources and c.column.numeric and join not in c.joins and c.column.name[0] != "\0"
    ]
    ticks, candidates = source_ticks(readable, rows), list(_candidates(readable, child.kept, join))
    results = [found.of(ticks, places[join.rows[rows]], len(parents)) for found in candidates]
    exact, close = [], []
    repeated = {place for equality in child.equalities for place in equality.context.sources}
    for target in (target for target in targets if (parent.name, target.name) not in repeated):
        actual = target.real(target.ticks[parents])
        suited = [
            i for i, found in enumerate(candidates) if target.temporal == any(c.temporal for c in found.terms)
        ]
        fits = {i: _agrees(target, actual, results[i]) for i in suited}
        best = max(suited, key=lambda i: fits[i].sum(), default=None)
        known = np.isfinite(actual).sum()
        if best is not None and fits[best].sum() >= _AGREEING * known and _varies(actual[fits[best]]):
            context, real = _context(candidates[best], target, join, child)
            agreeing = _agrees(target, target.real(target.ticks), real)
            exact.append((Equality(target.name, context, agreeing), candidates[best]))
        elif target.blended and 1.5 <= join.fan_out <= _FEW_CHILDREN and known >= 5 * BY_CHANCE:
            sums = [i for i in suited if candidates[i].function == "sum"]
            likeness = {i: _rank_correlation(actual, results[i]) for i in sums}
            if likeness and max(likeness.values()) > _CLOSE:
                found = candidates[max(likeness, key=likeness.__getitem__)]
                close.append((target.name, _context(found, target, join, child)[0]))
    return exact, close


def _candidates(columns: Sequence[Column], kept: set[str], join: Join) -> Iterator[Aggregate]:
    """The plainest first. With one child each, an aggregate would only say that the two are equal."""
    if join.fan_out <= 1:
        return
    measures = [cast(Measure, column) for column in columns if column.distinct]
    numbers = [column for column in measures if column.numeric and column.name not in kept][:_MOST_TERMS]
    yield Aggregate("count", ())
    yield from (Aggregate("sum", (number,)) for number in numbers)
    products = [*combinations(numbers, 2)]
    yield from (Aggregate("sum", pair) for pair in products)
    for discount in numbers:
        low, high = discount.real(np.array([discount.low, discount.high]))
        if 0 <= low < high <= 1:
            rest = [terms for terms in (*zip(numbers), *products) if discount not in terms]
            yield from (Aggregate("sum", terms, discount) for terms in rest)
    times = [column for column in measures if column.dated and column.name not in kept][:_MOST_TERMS]
    yield from (
        Aggregate(function, (column,)) for column in (*numbers, *times) for function in ("min", "max")
    )
    yield from (Aggregate("avg", (number,)) for number in numbers)


def _agrees(target: Measure, actual: np.ndarray, result: np.ndarray) -> np.ndarray:
    """A total of lines that were rounded one by one can be a tick off."""
    slack = 1.01 * float(target.unit) if target.unit and target.unit < 1 else 0.5 * bool(target.unit)
    with np.errstate(invalid="ignore"):
        return np.abs(actual - result) <= slack + 1e-13 * np.abs(actual) * (1 if target.temporal else 1e4)


def _varies(values: np.ndarray) -> bool:
    """Whether agreement on these values is evidence: all but a few being the same is none."""
    counts = np.unique(values, return_counts=True)[1]
    return bool(counts.sum() - counts.max(initial=0) >= max(4, 0.15 * counts.sum()))


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    both = np.isfinite(first) & np.isfinite(second)
    a, b = (np.searchsorted(np.sort(line[both]), line[both]) for line in (first, second))
    a, b = a - int(a.sum() // max(1, len(a))), b - int(b.sum() // max(1, len(b)))
    return float((a * b).sum() / max(1, np.sqrt(float((a * a).sum()) * float((b * b).sum()))))


def _context(found: Aggregate, like: Measure, join: Join, child: Draft) -> tuple[Context, np.ndarray]:
    """The aggregate in the ticks of the parent's column, and its values in the source."""
    size = len(join.counts)

    def ticks_of(real: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(real), like.null, as_ticks(like, np.nan_to_num(real)))

    def fill(variants: int) -> np.ndarray | None:
        if not child.ticks:
            return None
        parents = np.where(join.valid, join.rows + size * np.arange(child.variants)[:, None], -1).ravel()
        return ticks_of(found.of(child.ticks, parents, size * child.variants))[: size * variants]

    child.summed.update(column.name for column in found.columns)
    real = found.of(source_ticks(found.columns), join.rows, size)
    column = renamed(like.with_ticks(ticks_of(real)), found.text(child))
    further = {context.column.name: context.sources for context in child.contexts}
    sources = [place for c in found.columns for place in further.get(c.name, [(child.name, c.name)])]
    return Context(column, fill, (join,), tuple(sources)), real
