"""What every kind of column offers."""

import copy
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from generator.kernels.search import SortedKeys
from generator.ordering import counted

ATOM_SHARE, ATOM_ROWS = 0.01, 5


class Column(ABC):
    """A source column as ticks: one integer per row, with the type's least integer for null."""

    kind: ClassVar[str]
    #: Whether the order of the ticks means something.
    ranked = False
    #: Whether ticks lie on a scale, as those of numbers and times do. See `Measure`.
    measured = False
    #: Which scale: a `Number`, any `Time`, or a `Moment`, which is a time that has a date.
    numeric = temporal = dated = False
    #: Whether sums go round at midnight, and the numbers in them are minutes, as on a clock.
    wraps = False
    #: Whether new values may lie between the source's.
    blended = False
    #: Whether values are made anew from serial numbers, as keys, entities and text are. See `Minted`.
    minted = False
    #: Whether distinct serial numbers give distinct values: a key or an entity.
    identifies = False
    #: Whether they may give equal ones, as two people may get one name: text.
    composed = False
    #: Whether each row is minted a value of its own, rather than each copy of a source value.
    per_row = False
    #: The cached properties that describe the source, and so hold for other rows too.
    _learnt: ClassVar[tuple[str, ...]] = ()

    def __init__(self, name: str, type_: pa.DataType, ticks: np.ndarray, reason: str) -> None:
        self.name, self.type, self.reason = name, type_, reason
        self._set_rows(ticks, 1)

    def with_ticks(self, ticks: np.ndarray, variants: int = 1) -> Self:
        """The same column over other rows, which are that many variants of the source's.

        The type, the scale and what was learnt of the source's look stay. Levels and counts are the new
        rows'.
        """
        learnt = {name: getattr(self, name) for name in ("common_ticks", *self._learnt)}
        other = copy.copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(other, name)
        vars(other).update(learnt)
        other._set_rows(ticks.astype(self.ticks.dtype, copy=False), variants)
        return other

    def without_source_values(self) -> Self:
        """The same column, holding no identifier, name, address or sentence of the source."""
        return self

    def _set_rows(self, ticks: np.ndarray, variants: int) -> None:
        levels, codes, counts = counted(ticks)
        self.set_levels(levels, codes.astype(np.int32), counts, variants)

    def set_levels(self, levels: np.ndarray, codes: np.ndarray, counts: np.ndarray, variants: int) -> None:
        """Set the rows: the distinct ticks in order, null first; each row's place among them; their rows."""
        self.levels, self.codes, self.counts, self.variants = levels, codes, counts, variants
        self.ticks, self.null = levels.take(codes), np.iinfo(levels.dtype).min
        self.present = self.ticks != self.null
        self.nullable = not self.present.all()
        self.distinct = len(self.levels) - self.nullable

    @cached_property
    def common_ticks(self) -> np.ndarray:
        """The source's common values. They stay the same over other rows, since rules ban pairs of them."""
        return self.levels[self.counts >= max(ATOM_ROWS, ATOM_SHARE * len(self.ticks))]

    @cached_property
    def atoms(self) -> np.ndarray:
        """For each level, whether it is only ever inherited: null, and the common values."""
        return np.isin(self.levels, self.common_ticks) | (self.levels == self.null)

    @cached_property
    def atom_numbers(self) -> np.ndarray:
        """For each row, its atom's number from 1, or 0 for any other value."""
        return (np.cumsum(self.atoms) * self.atoms)[self.codes]

    @cached_property
    def _levels(self) -> SortedKeys:
        return SortedKeys(self.levels)

    @property
    def real_text(self) -> bool:
        """Whether it gives out the source's own text, bytes or nested values."""
        return False

    def valid(self, ticks: np.ndarray) -> np.ndarray | None:
        return ticks != self.null if self.nullable else None

    def allows(self, ticks: np.ndarray) -> np.ndarray:
        """Which ticks, worked out from other columns, could have stood in the source."""
        return self._levels.places(ticks) > 0

    def identity(self) -> bytes:
        """What the codes stand for: equal for two columns only if their values are."""
        return self.levels.tobytes()

    def label(self, code: int) -> str:
        """A level as a user would type it."""
        value = self.decode(self.levels[code : code + 1].copy())[0].as_py()
        return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    @abstractmethod
    def plain_values(self) -> list[object]:
        """The distinct values but null, in a form that compares with another column's."""

    @abstractmethod
    def encode(self, array: pa.Array) -> np.ndarray:
        """The ticks of another array of this column's type."""

    @abstractmethod
    def decode(self, ticks: np.ndarray, dictionaries: bool = False) -> pa.Array:
        """Ticks as an array of this column's type. The ticks may be overwritten."""
