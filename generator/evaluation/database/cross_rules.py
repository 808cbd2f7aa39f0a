"""Rules across tables. They are found here, apart from the generator's search, so that its gaps show."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.arrays import is_number, is_text
from generator.evaluation.alignment import align, as_compared
from generator.evaluation.database.joins import Path, places
from generator.evaluation.database.planning import Family
from generator.evaluation.database.survey import Survey
from generator.evaluation.key_samples import digested
from generator.evaluation.validity import Rule, audited
from generator.schema import Columns, Link, Schema

_FEWEST_ROWS, _FIRST_LOOK, _MOST_FACTORS = 30, 500, 8
# A rule may be broken by this share of source rows, and must be broken far more often by unrelated rows.
_EXCEPTIONS, _BY_CHANCE = 0.01, 10
_DAY, _HALF_CENT = 86_400e6, 0.00501

#: Given the two sides of a rule, says which rows break it.
Test = Callable[[np.ndarray, np.ndarray], np.ndarray]
_COMPARISONS: dict[str, Test] = {
    "=": lambda a, b: ~np.isclose(a, b, rtol=1e-15, atol=1e-9),
    ">=": np.less,
    "<=": np.greater,
}


def comparisons(
    name: str, tables: tuple[pa.Table, pa.Table], path: Path, draws: int | None
) -> Iterator[Rule]:
    """A column equals one of an ancestor, or a time comes before or after one of an ancestor.

    `draws` is the number of random rows that the output's are worth, if they were read in stretches.
    """
    own, theirs = _columns(*tables), _columns(*path.ends)
    for column, (scale, values) in list(theirs.items()):
        joined = [
            np.append(v, np.nan)[np.maximum(rows, -1)] for v, rows in zip(values, path.rows, strict=True)
        ]
        theirs[column] = scale, joined
    for (a, (scale, left)), (b, (other, right)) in product(own.items(), theirs.items()):
        # A key at the end equals the link that leads there, which a shorter path has compared.
        if scale != other or a in path.links[0].columns or (path.links[1:] and b in path.links[-1].key):
            continue
        if scale == "time" and any(
            pa.types.is_date(as_compared(t[c]).type) for t, c in ((tables[0], a), (path.ends[0], b))
        ):
            left, right = ([np.floor(values / _DAY) for values in side] for side in (left, right))
        for sign, test in list(_COMPARISONS.items())[: 3 if scale == "time" else 1]:
            first = _broken(test, left[0][:_FIRST_LOOK], right[0][:_FIRST_LOOK])
            if first.sum() <= 5 * _EXCEPTIONS * _FIRST_LOOK and _is_rule(test, left[0], right[0]):
                real, made = (_broken(test, *sides) for sides in zip(left, right, strict=True))
                # A value of its own where the ancestor has none shows that a row needn't repeat it.
                lone = (path.rows[0] >= 0) & ~np.isnan(left[0]) & np.isnan(right[0]) & (sign == "=")
                natural = (real.sum() + lone.sum()) / (len(real) + lone.sum())
                if len(made):
                    rule = f"{name}.{a} {sign} {path.label}.{b}"
                    yield audited(rule, natural, made.mean(), len(made[:draws]), in_runs=bool(draws))
                break


@dataclass(frozen=True)
class Total:
    """A parent's column is a count of its children, or a sum, least or greatest of a product of theirs."""

    link: Link
    column: str
    function: str
    factors: Columns
    #: The share of the source's parents that break it.
    natural: float = 0

    def __str__(self) -> str:
        terms = " * ".join(f"{self.link.child}.{name}" for name in self.factors) or self.link.child
        return f"{self.link.parent}.{self.column} = {self.function}({terms})"


def find_totals(schema: Schema, tables: Mapping[str, pa.Table]) -> Iterator[Total]:
    """Keys and links are left out: they are names, not amounts."""

    def amounts(name: str) -> dict[str, tuple[str, np.ndarray]]:
        names = {c for link in schema.links_from(name) for c in link.columns}
        names |= {key[0] for key in schema[name].keys if len(key) == 1}
        columns = {c: as_compared(tables[name][c]) for c in tables[name].column_names if c not in names}
        kinds = {c: _scale(values.type) for c, values in columns.items()}
        return {c: (s, _numbers(columns[c])) for c, s in kinds.items() if s in ("number", "time")}

    for link in schema.links:
        theirs, own = amounts(link.parent), amounts(link.child)
        rows = places(link, tables[link.child], tables[link.parent])
        numbers = [name for name, (scale, _) in own.items() if scale == "number"]
        forms: list[tuple[str, Columns]] = [("count", ()), *(("sum", (name,)) for name in numbers)]
        forms += [("sum", pair) for pair in combinations(numbers[:_MOST_FACTORS], 2)]
        forms += [(function, (name,)) for function in ("min", "max") for name in own]
        for function, factors in forms:
            scale = own[factors[0]][0] if factors else "number"
            if left := [name for name in theirs if theirs[name][0] == scale]:
                total = _aggregate(function, [own[f][1] for f in factors], rows, len(tables[link.parent]))
                for name in left:
                    if _is_rule(_differs, theirs[name][1], total):
                        natural = _broken(_differs, theirs.pop(name)[1], total).mean()
                        yield Total(link, name, function, factors, natural)


def families(totals: list[Total]) -> dict[Link, Family]:
    """The columns of each link's child and parent that checking the totals takes."""
    needed: dict[Link, Family] = {}
    for total in totals:
        known = needed.get(total.link, Family(total.link, total.link.columns))
        needed[total.link] = Family(
            total.link, (*known.of_child, *total.factors), (*known.of_parent, total.column)
        )
    return needed


def check_totals(totals: list[Total], output: Survey) -> Iterator[tuple[Total, Rule | None]]:
    """There is no rule for a total of which no whole family was found in a table that was read in part.

    One whose columns are missing or of another type is left to the checks of those.
    """
    for link, family in families(totals).items():
        if not all(output.holds(need.table, need.names) for need in family.needs):
            continue
        ends = (whole := output.whole_families(family)) or output.nearby_families(family)
        for total in (total for total in totals if total.link == link):
            if not (ends and len(ends.parents)):
                yield total, None
                continue
            columns = [ends.parents[total.column], *(ends.children[name] for name in total.factors)]
            columns = list(map(as_compared, columns))
            if all(_scale(column.type) in ("number", "time") for column in columns):
                stated, *factors = map(_numbers, columns)
                rows = places(link, ends.children, ends.parents)
                made = _broken(_differs, stated, _aggregate(total.function, factors, rows, len(stated)))
                if len(made):
                    yield total, audited(str(total), total.natural, made.mean(), len(made) if whole else 1)


def _aggregate(function: str, factors: list[np.ndarray], rows: np.ndarray, parents: int) -> np.ndarray:
    """For each parent. One without children has a count of 0, and no other figure."""
    values = np.prod(factors, axis=0) if factors else np.ones(len(rows))
    kept = (rows >= 0) & ~np.isnan(values)
    rows, values = rows[kept], values[kept]
    counts = np.bincount(rows, minlength=parents).astype(float)
    if function in ("min", "max"):
        extremes = np.full(parents, np.nan)
        (np.fmin if function == "min" else np.fmax).at(extremes, rows, values)
        return extremes
    return np.where(counts > 0, np.bincount(rows, values, parents), np.nan) if factors else counts


def _differs(stated: np.ndarray, total: np.ndarray) -> np.ndarray:
    return ~np.isclose(stated, total, rtol=1e-13, atol=_HALF_CENT)


def _broken(test: Test, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Among the rows that have both sides."""
    both = ~(np.isnan(left) | np.isnan(right))
    return test(left[both], right[both])


def _is_rule(test: Test, left: np.ndarray, right: np.ndarray) -> bool:
    broken = _broken(test, left, right)
    if len(broken) < _FEWEST_ROWS or broken.mean() > _EXCEPTIONS:
        return False
    unrelated = _broken(test, left, np.random.default_rng(0).permutation(right))
    return bool(unrelated.sum() >= _BY_CHANCE * (1 + broken.sum()))


def _columns(real: pa.Table, made: pa.Table) -> dict[str, tuple[str, list[np.ndarray]]]:
    """The scale of each column that can be compared, and its values in the source and in the output."""
    columns = {}
    for name in real.column_names:
        if _scale(real[name].type) and name in made.column_names:
            pair = align(real[name].combine_chunks(), made[name].combine_chunks())
            if pair.output is not None and (scale := _scale(pair.source.type)):
                columns[name] = scale, [_numbers(pair.source), _numbers(pair.output)]
    return columns


def _scale(kind: pa.DataType) -> str | None:
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return "time"
    return "number" if is_number(kind) else "text" if is_text(kind) else None


def _numbers(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Floats, with NaN for null. Times are in microseconds, and text is hashed."""
    if is_text(values.type):
        whole = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        hashed = digested(pc.utf8_trim_whitespace(whole)) >> np.uint64(16)
        return np.where(values.is_valid().to_numpy(zero_copy_only=False), hashed, np.nan)
    if not is_number(values.type):
        values = values.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return np.asarray(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
