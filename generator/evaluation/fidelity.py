"""How like the source the output is. Both tables arrive shuffled, so their first rows are a random sample."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations, islice
from math import log, sqrt
from operator import and_, eq, ge, le

import numpy as np

from generator.evaluation.coding import Coded
from generator.evaluation.scores import VERDICTS, Score, judged, unmeasured, verdict, worst_of

HEED = 0.1
_MANY_COLUMNS = 150
_FILTERS = 500
#: Filters are drawn until there are enough, or so many for each that is wanted.
_TRIES = 20
_FEWEST_MATCHES = 30


@dataclass(frozen=True)
class Error:
    """The output's error, and the error that as many real rows would have by chance."""

    value: float
    real: float


def error_and_baseline(
    distance: Callable[[np.ndarray, np.ndarray], float], source: np.ndarray, output: np.ndarray
) -> Error:
    """The output's distance from the source, and that of held-out source rows from the others.

    The parts are smaller than the tables, so their error is scaled by the square-root law of sampling.
    """
    held = _held_out_rows(source, output)
    scale = sqrt((1 / len(source) + 1 / len(output)) / (1 / (len(source) - held) + 1 / held))
    return Error(distance(source, output), float(scale * distance(source[held:], source[:held])))


def _held_out_rows(source: np.ndarray, output: np.ndarray) -> int:
    return min(len(output), len(source) // 2)


def mean_error(name: str, errors: dict[str, Error], heed: float = HEED) -> Score:
    """The verdict also counts the worst error, `heed` times, so that a wide table can't hide it."""
    value, real = np.mean([(error.value, error.real) for error in errors.values()], axis=0)
    faults = {subject: error.value - error.real for subject, error in errors.items()}
    by_mean = verdict(name, value, real, real / np.sqrt(len(errors)))
    by_worst = verdict(name, max(error.value - 2 * error.real for error in errors.values()) * heed, 0)
    return Score(
        name, float(value), float(real), max(by_mean, by_worst, key=VERDICTS.index), worst_of(faults)
    )


def _distance(size: int, ordered: bool, a: np.ndarray, b: np.ndarray) -> float:
    """In percent: Kolmogorov-Smirnov distance between ordered codes, total variation between others."""
    gaps = np.bincount(a, minlength=size) / len(a) - np.bincount(b, minlength=size) / len(b)
    return 100 * float(np.abs(gaps.cumsum()).max() if ordered else np.abs(gaps).sum() / 2)


def shape_error(column: Coded) -> Error:
    """The distance between a column's distributions in the two tables."""
    return error_and_baseline(partial(_distance, column.size, column.ordered), column.source, column.output)


def paired(columns: Sequence[Coded]) -> Sequence[Coded]:
    """Pairs grow with the square of the columns, so a very wide table gives every second, third, ..."""
    return columns[:: 1 + len(columns) // _MANY_COLUMNS]


def pair_errors(columns: Sequence[Coded]) -> dict[tuple[str, str], Error]:
    """Total variation between the joint counts of each two columns' bins."""
    return {(a.name, b.name): pair_error(a, b) for a, b in combinations(paired(columns), 2)}


def pair_error(a: Coded, b: Coded) -> Error:
    """Among many sparse cells, the error falls more slowly than the square-root law says.

    Real rows would differ by at least their share in cells that the source lacks. By Good and Turing's
    estimate, that is the source's share of rows that are alone in their cell.
    """
    a_size, b_size = int(a.bins[-1]) + 1, int(b.bins[-1]) + 1
    real, made = (first * b_size + second for first, second in zip(a.binned, b.binned, strict=True))
    error = error_and_baseline(partial(_distance, a_size * b_size, False), real, made)
    unseen = 100 * np.count_nonzero(np.bincount(real) == 1) / len(real)
    return Error(error.value, max(error.real, float(unseen)))


def distinct_error(column: Coded) -> Error:
    """Distinct counts grow with the rows, so they are compared on equally many."""
    held = _held_out_rows(column.source, column.output)
    base, made, real = (
        len(np.unique(codes[:held])) for codes in (column.source, column.output, column.source[held:])
    )
    return Error(100 * abs(made - base) / max(made, base), 100 * abs(real - base) / max(real, base))


def selectivity(columns: Sequence[Coded], random: np.random.Generator) -> Score:
    """Of filters on 2 to 4 columns."""
    return filter_score("selectivity", [[column] for column in columns], 4, random, _FILTERS)


def filter_score(
    score: str,
    groups: Sequence[Sequence[Coded]],
    most_tests: int,
    random: np.random.Generator,
    count: int,
    is_telling: Callable[[np.ndarray], bool] = lambda kept: True,
) -> Score:
    """The 95th percentile of the factor between the shares of rows that a filter keeps in each table.

    A filter tests one column from each of 2 to `most_tests` groups. It counts if it keeps enough source rows,
    and `is_telling` accepts them.
    """
    filters: list[tuple[Error, list[str]]] = []
    tries = _TRIES * count * (len(groups[0][0].source) >= _FEWEST_MATCHES)
    for tests in islice(_random_filters(groups, most_tests, random, count), tries):
        real = reduce(and_, [test(column.source, value) for column, test, value in tests])
        if np.count_nonzero(real) >= _FEWEST_MATCHES and is_telling(real):
            made = reduce(and_, [test(column.output, value) for column, test, value in tests])
            filters.append((error_and_baseline(_log_ratio, real, made), [c.name for c, *_ in tests]))
            if len(filters) == count:
                break
    if not filters:
        return unmeasured(score, f"no filter keeps {_FEWEST_MATCHES} source rows")
    value, chance = np.quantile([(error.value, error.real) for error, _ in filters], 0.95, axis=0)
    blamed = Counter(name for error, names in filters if error.value > max(value, chance) for name in names)
    return judged(score, np.exp(value), np.exp(chance), np.expm1(chance) / 2, worst_of(blamed))


def _random_filters(
    groups: Sequence[Sequence[Coded]], most_tests: int, random: np.random.Generator, at_once: int
) -> Iterator[list[tuple[Coded, Callable[..., np.ndarray], int]]]:
    """Endless filters, each a list of a column, a comparison and the value of one source row."""
    sizes, rows = np.array([*map(len, groups)]), len(groups[0][0].source)
    while True:
        chosen = random.random((at_once, len(groups))).argsort(axis=1)[:, :most_tests]
        picks = np.dstack([chosen, random.integers(sizes[chosen]), random.integers(2, size=chosen.shape)])
        shapes = random.integers([0, 2], [rows, most_tests + 1], (at_once, 2))
        for (row, length), tests in zip(shapes.tolist(), picks.tolist(), strict=True):
            columns = ((groups[group][place], side) for group, place, side in tests[:length])
            yield [(c, (le, ge)[side] if c.ordered else eq, c.source[row]) for c, side in columns]


def _log_ratio(a: np.ndarray, b: np.ndarray) -> float:
    first, second = (max(int(np.count_nonzero(kept)), 1) / len(kept) for kept in (a, b))
    return abs(log(first / second))
