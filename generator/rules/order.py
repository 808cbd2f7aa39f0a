"""One number or time that never passes another."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from generator.columns import Column
from generator.columns.abilities import is_dated, is_numeric, is_temporal
from generator.columns.measure import Measure
from generator.columns.time import DAY
from generator.kernels.ticks import NULL, exceeds
from generator.rules.formula import Formula, Sum
from generator.rules.rule import EqualSides, Rule, Ticks, quoted, sample, source_ticks
from generator.rules.time_formulas import Part


class Order(Rule):
    """One column is at most another, or below it if `strict`. A date and a timestamp compare `by_day`."""

    kind = "order"
    #: Whether the upper column is a time that follows the lower so closely that their gap is modelled.
    close = False

    def __init__(self, low: Measure, high: Measure, strict: bool = False) -> None:
        self.low, self.high, self.strict, self.columns = low, high, strict, (low, high)

    def __str__(self) -> str:
        return f"{quoted(self.low)} {'<' if self.strict else '<='} {quoted(self.high)}"

    def broken(self, ticks: Ticks) -> np.ndarray:
        low, high = ticks[self.low.name], ticks[self.high.name]
        if self.by_day:
            return exceeds(_days(self.low, low), _days(self.high, high), (1, 1), self.strict)
        if self._ratio is not None:
            return exceeds(low, high, self._ratio.as_integer_ratio(), self.strict)
        known = (low != NULL) & (high != NULL)
        return (np.greater_equal if self.strict else np.greater)(
            self.low.real(low), self.high.real(high)
        ) & known

    @cached_property
    def _ratio(self) -> Fraction | None:
        """How many of the upper column's ticks make one of the lower's, if they compare as integers."""
        if self.low.unit is None or self.high.unit is None:
            return None
        if self.low.unit == self.high.unit:
            return Fraction(1)
        ratio, ends = (
            self.low.unit / self.high.unit,
            [abs(end) for c in (self.low, self.high) for end in (c.low, c.high)],
        )
        plain = all(column.finite(column.levels[column.nullable :]).all() for column in (self.low, self.high))
        whole = 1 in (ratio.numerator, ratio.denominator) and max(ends) * max(ratio, 1 / ratio) < 2**53
        return ratio if plain and whole else None

    def as_high(self, low: np.ndarray) -> np.ndarray:
        """The upper column's nearest ticks to these of the lower."""
        same = (self.low.unit, self.low.step) == (self.high.unit, self.high.step)
        return (low if same else self.high.nearest(np.nan_to_num(self.low.real(low)))).clip(
            self.high.low, self.high.high
        )

    @property
    def survives_ties(self) -> bool:
        return not self.strict

    def equal_sides(self) -> EqualSides | None:
        if self.by_day:
            return None
        rare = ~self.high.atoms[self.high.codes] & self.low.present
        rows = rare & (self.as_high(self.low.ticks) == self.high.ticks) & ~self.dirty & (not self.strict)
        return EqualSides(self.low.name, self.high.name, rows, self.as_high) if rows.any() else None

    @cached_property
    def formula(self) -> Formula | None:
        """The upper column as the lower, or its day, plus a gap that isn't negative."""
        if not self.close:
            return None
        if self.by_day and is_dated(self.low) and is_dated(self.high):
            # A gap of whole days would miss midnight across a change of clocks.
            steady = self.high.zone in (None, "UTC") or not holds_dates(self.high)
            return Part(self.high, "date", self.low, at_least=True) if steady else None
        gap = Sum(self.high, [(1, self.low)], at_least=True)
        return gap if gap.factors else None

    def learn(self) -> Self:
        if not self.high.temporal:
            return self
        self.by_day = holds_dates(self.low) != holds_dates(self.high)
        if self.by_day and self.strict:  # A date is also before the later hours of its own day.
            ticks = source_ticks(self.columns)
            by_day, by_instant = self.broken(ticks), Order(self.low, self.high, True).broken(ticks)
            self.by_day = bool(by_day.sum() <= by_instant.sum())
        both = np.flatnonzero(self.low.present & self.high.present)
        if len(both) > 1:
            low, high = (c.real(c.ticks[both[sample(len(both), 4096)]]) for c in (self.low, self.high))
            gaps, times = (np.ptp(np.quantile(values, [0.1, 0.9])) for values in (high - low, high))
            self.close = bool(gaps < times)
        return self

    def learnt(self) -> dict[str, Any]:
        return {"close": self.close, "by_day": self.by_day}

    def recall(self, learnt: Mapping[str, Any]) -> Self:
        self.close, self.by_day = bool(learnt["close"]), bool(learnt["by_day"])
        if self.by_day and not (self.low.dated and self.high.dated):
            raise ValueError("an order by day between columns without dates")
        return self


def _days(column: Measure, ticks: np.ndarray) -> np.ndarray:
    assert is_dated(column)
    return np.where(ticks == NULL, NULL, column.seconds(ticks) // DAY)


def comparable(first: Column, second: Column) -> bool:
    if is_temporal(first) and is_temporal(second):
        return is_dated(first) == is_dated(second)
    return is_numeric(first) and is_numeric(second)


def holds_dates(column: Column) -> bool:
    """Whether a column holds dates, or timestamps that all stand at midnight."""
    if not is_dated(column):
        return False
    some = column.levels[column.nullable :]
    return not any((column.seconds(ticks) % DAY).any() for ticks in (some[:16], some))
