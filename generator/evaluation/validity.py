"""Whether the output's rows could have stood in the source. Each check returns its findings."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.arrays import is_text
from generator.evaluation.alignment import Aligned, family
from generator.evaluation.coding import NULL, Coded
from generator.rules import audit
from generator.schema import find_schema

# How far and how often a value may pass an end of the range follows from its last few distinct values.
_LAST, _FARTHER, _OFTENER = 8, 3, 6
# Fewer distinct values than the first are a fixed set, and so are fewer than the second if they repeat.
_FEWEST_VALUES, _FEWEST_REPEATING = 5, 20
# Timestamps are moved by a few minutes on purpose, so that no real one is repeated.
_CLOCK_SLACK = np.timedelta64(10, "m")
_ODD_RUNS = 5

CHECKS = {
    "columns": "the same columns as the source",
    "types": "each column has the source's type",
    "ranges": "values keep to the source's range or categories",
    "nulls": "no nulls where the source has none",
    "keys": "unique keys stay unique",
    "formats": "new text keeps the source's formats",
    "rules": "the rules found in the source hold",
}
DATABASE_CHECKS = {
    "tables": "the same tables as the source",
    **CHECKS,
    "links": "every foreign key has its parent",
    "lengths": "text fits its declared length",
    "checks": "the declared CHECKs hold",
}


@dataclass(frozen=True)
class Finding:
    """A failed check. `subject` is the column or the rule."""

    check: str
    subject: str
    message: str


@dataclass(frozen=True)
class Rule:
    """The percentage of rows that break a rule in each table."""

    rule: str
    source: float
    output: float
    holds: bool


def columns(source: pa.Table, output: pa.Table) -> list[Finding]:
    """Columns that only one of the tables has."""
    real, made = source.column_names, output.column_names
    return [
        *(Finding("columns", name, "missing from the output") for name in real if name not in made),
        *(Finding("columns", name, "not in the source") for name in made if name not in real),
    ]


def types(
    name: str, real: pa.DataType, declared: pa.DataType | None, aligned: Aligned, strays: pa.Array | None
) -> list[Finding]:
    """A text file declares no types, so there only values that don't convert are a fault."""
    faults = [] if aligned.exact else [f"some values aren't {real}"]
    if aligned.strays:
        faults = [f"some values aren't times like the source's, such as {aligned.strays[0].as_py()[:60]!r}"]
    if strays:
        faults = [f"some values aren't {real}, such as {strays[0].as_py()[:60]!r}"]
    if declared is not None and family(declared) not in (family(real), "null"):
        faults.insert(0, f"{declared} in place of {real}")
    return [Finding("types", name, ", and ".join(faults))] if faults else []


def ranges(column: Coded) -> list[Finding]:
    """Categories that the source lacks, and values farther outside its range than new real rows would lie."""
    seen = column.source[column.source != NULL]
    made = column.output[(column.output != NULL) & (column.output <= len(column.levels))]
    outside = made[(made < seen.min()) | (made > seen.max())] if len(seen) else made
    if len(outside) and len(seen) and column.ordered:
        outside = outside[~_are_plausible(column, seen, outside)]
    if not len(outside):
        return []
    if column.ordered and len(seen):
        place = f"outside {column.label(seen.min())} to {column.label(seen.max())}"
    else:
        place = "that the source never shows"
    example = column.label(outside[0]) if column.ordered else repr(column.label(outside[0])[:60])
    message = f"{_rows(len(outside), len(column.output))} a value {place}, such as {example}"
    return [Finding("ranges", column.name, message)]


def _are_plausible(column: Coded, seen: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Which of the codes outside the source's range a larger real table could have too.

    Of n distinct values and a new one, the new one is the greatest once in n + 1 times, and then passes the
    others by about the gaps between the last few. An end without gaps, as of 1 to 5 stars, is a limit, and so
    is zero.
    """
    codes, counts = np.unique(seen, return_counts=True)
    values, found = column.places[codes], column.places[outside]
    plausible = np.zeros(len(outside), bool)
    if pa.types.is_timestamp(kind := column.levels.type):
        slack = _CLOCK_SLACK / np.timedelta64(1, kind.unit)
        plausible |= (values[0] - slack <= found) & (found <= values[-1] + slack)
    if len(codes) < max(_FEWEST_VALUES, min(_FEWEST_REPEATING, len(seen) / 2)):
        return plausible
    step, expected = np.diff(values).min(), _OFTENER * len(column.output) / len(codes)
    for sign, last in ((-1, np.arange(len(codes))[:_LAST]), (1, np.arange(len(codes))[::-1][:_LAST])):
        end, spread = values[last[0]], np.ptp(values[last])
        is_limit = spread <= (len(last) - 0.5) * step and counts[last[0]] > 1
        near = ~plausible & (sign * (found - end) > 0) & (abs(found - end) <= _FARTHER * spread)
        near &= (np.sign(found) == np.sign(end)) | pa.types.is_temporal(kind)
        if not is_limit and near.sum() <= expected + 3 * expected**0.5:
            plausible |= near
    return plausible


def nulls(name: str, real: pa.ChunkedArray, made: pa.ChunkedArray) -> list[Finding]:
    """Nulls in a column where the source has none."""
    if real.null_count or not made.null_count:
        return []
    return [Finding("nulls", name, f"{_rows(made.null_count, len(made))} a null, and the source has none")]


def keys(name: str, made: pa.ChunkedArray) -> list[Finding]:
    """Repeated values in a column that is a key in the source."""
    counts = pc.value_counts(made.drop_null()).field("counts").to_numpy()
    repeats = int(counts.sum()) - len(counts)
    return [_repeated(name, repeats, len(made))] if repeats else []


def composite_keys(source: pa.Table, output: pa.Table) -> list[Finding]:
    """Repeats in several columns that are a key of the source together."""
    findings = []
    for key in find_schema({"source": source}, notice=lambda text: None)["source"].keys:
        if len(key) > 1 and set(key) <= set(output.column_names):
            rows = output.select(key).drop_null()
            if repeats := len(rows) - len(rows.group_by(key).aggregate([])):
                findings.append(_repeated(", ".join(key), repeats, len(output)))
    return findings


def _repeated(key: str, repeats: int, rows: int) -> Finding:
    return Finding("keys", key, f"{_rows(repeats, rows)} the key of another row")


def rules(
    source: pa.Table, aligned: Mapping[str, Aligned], rows: int, kinds: Mapping[str, str]
) -> list[Rule]:
    """The rules of the source, with how often each table breaks them. The output counts as `rows` rows."""
    made = {}
    source = pa.table(
        {n: pair.source if is_text(source[n].type) else source[n] for n, pair in aligned.items()}
    )
    for name, pair in aligned.items():
        if pair.output is not None and (values := _nearest(pair.output, source[name].type)) is not None:
            made[name] = values
    if not made:
        return []
    told = {name: kinds[name] for name in made if name in kinds}
    found = audit(source.select(list(made)), output := pa.table(made), told)
    return [audited(*finding, rows, in_runs=rows < len(output)) for finding in found]


def audited(rule: str, source: float, output: float, rows: int, in_runs: bool = False) -> Rule:
    """A rule that a share of source rows break holds if the output breaks it at most about twice as often.

    `in_runs` says that the sample has `rows` runs of like rows, a few of which may be one exception's copies.
    """
    holds = output <= 2 * source + 3 * (source / rows) ** 0.5 + _ODD_RUNS * (in_runs and source > 0) / rows
    return Rule(rule, 100 * float(source), 100 * float(output), bool(holds))


def broken(checked: list[Rule]) -> list[Finding]:
    """A finding for each rule that doesn't hold."""
    return [
        Finding("rules", r.rule, f"broken in {r.output:.3g}% of rows, against {r.source:.3g}% in the source")
        for r in checked
        if not r.holds
    ]


def _nearest(values: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Values that were widened for comparison, rounded back to the source's type."""
    if values.type == kind:
        return values
    try:
        return (pc.round(values) if pa.types.is_integer(kind) else values).cast(kind, safe=False)
    except pa.ArrowException:
        return None  # reported under types


def _rows(count: int, total: int) -> str:
    return f"{count:,} of {total:,} rows {'has' if count == 1 else 'have'}"
