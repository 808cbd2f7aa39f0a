"""What every rule offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from generator import quoting
from generator.columns import Column
from generator.columns.measure import DIRT
from generator.kernels.random import hashed, stream

if TYPE_CHECKING:
    from generator.rules.formula import Formula

#: The ticks of some rows, by the name of their column.
Ticks = Mapping[str, np.ndarray]

#: Shuffled columns must break a rule this often, and this many times as often as the source does.
BY_CHANCE, CONTRAST = 20, 10


class EqualSides(NamedTuple):
    """Rows in which two ordered columns hold the same rare value. Moved apart, half would break the order."""

    low: str
    high: str
    #: For each of the columns' rows, whether it is one of them.
    rows: np.ndarray
    #: Turns ticks of the lower column into the upper column's nearest.
    as_high: Callable[[np.ndarray], np.ndarray]


class Rule(ABC):
    """Something true of the rows of some columns.

    A constructor takes what `str(rule)` says, and reads no rows. `learn` then takes the details from
    the rows, or `recall` from a model file. The members below say how a rule can be kept, so that no
    caller has to test its class.
    """

    kind: ClassVar[str]
    #: Whether the columns occur only in the source's combinations, and so must come from one row.
    ties: ClassVar[bool] = False
    columns: tuple[Column, ...]
    #: Whether it reads only the day of a timestamp, on the wall clock.
    by_day = False

    @abstractmethod
    def broken(self, ticks: Ticks) -> np.ndarray:
        """Which of these rows break the rule. Unless it `ties`, each row is judged by its own values."""

    @abstractmethod
    def __str__(self) -> str:
        """The rule in the notation of `--rule`."""

    def learn(self) -> Self:
        """Take from the columns' rows the details that the rule's text leaves open."""
        return self

    def learnt(self) -> dict[str, Any]:
        """What `learn` found, fit for JSON."""
        return {}

    def recall(self, learnt: Mapping[str, Any]) -> Self:
        """Take the details from `learnt` of an equal rule, without reading any rows."""
        return self

    def on(self, columns: Mapping[str, Column]) -> Self:
        """This rule with all that it learnt, over columns that hold other rows in the same ticks."""
        rule = object.__new__(type(self))
        for name, value in vars(self).items():
            if not isinstance(getattr(type(self), name, None), cached_property):
                setattr(rule, name, _with_columns(value, columns))
        return rule

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def dirty(self) -> np.ndarray:
        """Which of the columns' own rows break the rule."""
        return self.broken(source_ticks(self.columns))

    @property
    def formula(self) -> "Formula | None":
        """The formula by which the rule derives one of its columns, if it does."""
        return None

    @property
    def fixing(self) -> tuple[tuple[str, ...], str] | None:
        """If some columns fix the value of another, their names and its name."""
        return None

    @property
    def groups(self) -> tuple[Column, ...]:
        """The columns within whose groups of equal values the rule's other values must be drawn."""
        return self.columns if self.ties else ()

    @property
    def banned(self) -> np.ndarray | None:
        """If the rule bans pairs of atoms, a table of them, by each column's atom numbers."""
        return None

    @property
    def survives_ties(self) -> bool:
        """Whether it still holds when its values keep their order, but not their gaps, and some meet."""
        return False

    def equal_sides(self) -> EqualSides | None:
        """The rows in which two columns must stay equal to stay in order, if there are any."""
        return None

    def example(self) -> str | None:
        """A few words on what the rule means, if its text doesn't say."""
        return None

    def held_within(self, target: str | None) -> bool:
        """Whether the rule keeps itself when all of a row's donors share their value of `target`."""
        return False

    def natural_breaks(self) -> float:
        """The share of further real rows that can be expected to break the rule."""
        return float(self.dirty.mean())


def _with_columns(value: Any, columns: Mapping[str, Column]) -> Any:
    """A value with each column in it, at any depth, replaced by its namesake."""
    if isinstance(value, Column):
        return columns[value.name]
    if type(value) in (tuple, list):
        return type(value)(_with_columns(item, columns) for item in value)
    return value


def tolerance(rows: int) -> int:
    """The dirty rows that a rule may have."""
    return int(max(DIRT * rows, min(3, 3 * DIRT * rows)))


def source_ticks(columns: Iterable[Column], rows: np.ndarray | None = None) -> Ticks:
    return {column.name: column.ticks if rows is None else column.ticks[rows] for column in columns}


def distinct_rows(columns: Sequence[Column]) -> np.ndarray:
    """The first row with each combination of these columns' values, told apart by a 64-bit hash."""
    rows = len(columns[0].codes)
    if any(len(column.levels) == rows for column in columns):
        return np.arange(rows)
    keys = np.zeros(rows, np.int64)
    for factor, column in zip(hashed(stream("rows"), np.arange(len(columns))), columns, strict=True):
        keys += column.codes * factor.view(np.int64)
    order = np.argsort(keys)
    keys = keys[order]
    return np.sort(np.minimum.reduceat(order, np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])))


def sample(rows: int, most: int) -> np.ndarray:
    """Row numbers from all over the table. A stride of the golden ratio falls in with no period."""
    return np.arange(rows) if rows <= most else (np.arange(most) * 0.6180339887498949 % 1 * rows).astype(int)


def quoted(column: Column) -> str:
    name = column.name
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else quoting.quoted(name)
