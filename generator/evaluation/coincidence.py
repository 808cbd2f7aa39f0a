"""How often rows that know nothing of the source's rows would still equal one of them, or each other.

An output must keep to the source's categories, and to the ties between them. Where little else is
compared, such as a customer's city and country, it can't help matching real rows.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from generator.evaluation.coding import NULL, Coded
from generator.rules import Rule

_DRAWN_ROWS = 5_000
# Numbers or times are fine-grained if more than this share of rows has a value of its own.
_FINE = 0.75


class Matches(NamedTuple):
    """Percentages of rows that equal a source row, and that equal an earlier one."""

    copies: float
    repeats: float


def matches(source: np.ndarray, output: np.ndarray, rows: int) -> Matches:
    """Both are codes, of shape (rows, columns). Repeats are counted among the output's first `rows`."""
    real, made = np.split(row_numbers(np.concatenate([source, output])), [len(source)])
    return Matches(100 * np.isin(made, real).mean(), 100 * (1 - len(np.unique(made[:rows])) / rows))


def row_numbers(codes: np.ndarray) -> np.ndarray:
    """A number for each row of codes, the same for equal rows."""
    rows = np.ascontiguousarray(codes)
    return np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel(), return_inverse=True)[1]


def by_chance(columns: Sequence[Coded], rules: Iterable[Rule], rows: int) -> Matches:
    """The matches of tables of `rows` rows whose columns are each drawn from the source's on their own.

    A column that a rule ties to a category is drawn with it. A fine-grained number or time that the source
    has only once stands for a new one, so no copy of a measurement passes for chance.
    """
    random, leaders = np.random.default_rng(0), _leaders(columns, rules)
    source = np.column_stack([column.source for column in columns])
    renewed = {column.name: _renewed(column) for column in columns}
    found = []
    for _ in range(-(-_DRAWN_ROWS // rows)):
        donors = {name: random.integers(len(source), size=rows) for name in dict.fromkeys(leaders.values())}
        drawn = []
        for column in columns:
            donor, new = donors[leaders[column.name]], column.size + np.arange(rows)
            drawn.append(np.where(renewed[column.name][donor], new, column.source[donor]))
        found.append(matches(source, np.column_stack(drawn), rows))
    return Matches(*np.mean(found, axis=0))


def _renewed(column: Coded) -> np.ndarray:
    """Which source rows have a value that a new row wouldn't have again."""
    alone = np.bincount(column.source)[column.source] == 1
    return alone & (column.ordered and alone.sum() > _FINE * np.sum(column.source != NULL))


def _leaders(columns: Sequence[Coded], rules: Iterable[Rule]) -> dict[str, str]:
    """For each column, the one that it is drawn with: a category that it is tied to, or itself."""
    leaders = {column.name: column.name for column in columns}
    categories = {column.name for column in columns if not column.ordered}
    for rule in (rule for rule in rules if rule.ties):
        names = [column.name for column in rule.columns]
        given, tied = (rule.fixing[0], [rule.fixing[1]]) if rule.fixing else (names[:1], names[1:])
        if len(given) == 1 and given[0] in categories:
            heads = {name for name in tied if leaders[name] == name}
            leaders |= {name: leaders[given[0]] for name, head in leaders.items() if head in heads}
    return leaders
