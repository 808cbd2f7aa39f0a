"""Dates, timestamps and times of day."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import unwrap, wrap
from generator.columns.measure import Measure, Room, halves
from generator.kernels.ticks import NULL
from generator.ordering import stable_order

HOUR, DAY, WEEK = 3600, 86400, 7 * 86400
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
#: A time of the week that independent rows would have met this often, and none did, is ruled out.
_EXPECTED = 8
#: The seconds at which the years 2, 1000, 9000 and 9999 begin.
_YEAR_2, _YEAR_1000, _YEAR_9000, _YEAR_9999 = np.array(["0002", "1000", "9000", "9999"], "M8[s]").view(
    np.int64
)


def _calendar(function: Callable[[pa.Array], pa.Array]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda seconds: unwrap(function(wrap(seconds, pa.timestamp("s"))), np.int64)


#: Parts of a moment, from its seconds. The last four are in seconds themselves.
PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "year": _calendar(pc.year),
    "quarter": _calendar(pc.quarter),
    "month": _calendar(pc.month),
    "week": _calendar(pc.iso_week),
    "day": _calendar(pc.day),
    "day_of_year": _calendar(pc.day_of_year),
    "weekday": lambda seconds: (seconds // DAY + 3) % 7,
    "hour": lambda seconds: seconds // HOUR % 24,
    "minute": lambda seconds: seconds // 60 % 60,
    "date": lambda seconds: seconds // DAY * DAY,
    "month_start": _calendar(lambda moments: pc.floor_temporal(moments, unit="month")),
    "hour_start": lambda seconds: seconds // HOUR * HOUR,
    "time": lambda seconds: seconds % DAY,
}


def time(name: str, array: pa.Array, reason: str) -> "Time | None":
    if pa.types.is_time(array.type):
        return Time(name, array, reason)
    return (
        Moment(name, array, reason)
        if pa.types.is_date(array.type) or pa.types.is_timestamp(array.type)
        else None
    )


class Time(Measure):
    """A time of day, or, in subclasses, a moment. Ticks are the stored integers."""

    kind = "time"
    temporal = True
    unit: Fraction

    def __init__(self, name: str, array: pa.Array, reason: str) -> None:
        if pa.types.is_date(array.type):
            self.unit = Fraction(DAY) if array.type == pa.date32() else Fraction(1, 1000)
        elif pa.types.is_temporal(array.type):
            self.unit = Fraction(1, _PER_SECOND[array.type.unit])
        super().__init__(name, array, reason)

    def _ticks(self, array: pa.Array) -> np.ndarray:
        return unwrap(array, f"i{array.type.byte_width}")

    def decode(self, ticks: np.ndarray, dictionaries: bool = False) -> pa.Array:
        return wrap(ticks.astype(f"i{self.type.byte_width}", copy=False), self.type, self.valid(ticks))

    def per(self, seconds: int) -> int:
        """The ticks in that many seconds, and at least one."""
        return max(1, int(seconds / self.unit))

    def local(self, ticks: np.ndarray) -> np.ndarray:
        """Ticks as the wall clock shows them."""
        return ticks

    def seconds(self, ticks: np.ndarray) -> np.ndarray:
        """Whole seconds since 1970 on the wall clock. Those of nulls are arbitrary."""
        return self.local(np.where(ticks == NULL, 0, ticks)) * self.unit.numerator // self.unit.denominator


class Moment(Time):
    """A date or a timestamp. New values keep the weekday and the hour of a source value."""

    dated = True
    _learnt = ("step", "monthly", "open_hours")

    def __init__(self, name: str, array: pa.Array, reason: str) -> None:
        self.zone = getattr(array.type, "tz", None)
        super().__init__(name, array, reason)
        self.leap = self.per(WEEK)

    def local(self, ticks: np.ndarray) -> np.ndarray:
        if self.zone in (None, "UTC"):
            return ticks
        return unwrap(pc.local_timestamp(wrap(ticks, self.type)), np.int64)

    def instant(self, local: np.ndarray) -> np.ndarray:
        """The inverse of `local`. A time that the clocks skip becomes the moment they change."""
        if self.zone in (None, "UTC"):
            return local
        naive = wrap(local, pa.timestamp(self.type.unit))
        return unwrap(
            pc.assume_timezone(naive, self.zone, ambiguous="earliest", nonexistent="latest"), np.int64
        )

    def shifted(self, ticks: np.ndarray, days: np.ndarray) -> np.ndarray:
        """The same time on the wall clock, that many days later."""
        known = ticks != NULL
        return np.where(known, self.instant(self.local(ticks * known) + days * known * self.per(DAY)), NULL)

    def part(self, name: str, ticks: np.ndarray) -> np.ndarray:
        """One of `PARTS`, on the wall clock."""
        return PARTS[name](self.seconds(ticks))

    def room(self, values: np.ndarray, open_: np.ndarray) -> Room:
        down, up, *_ = super().room(values, open_)
        local, hour = self.local(values), self.per(HOUR)
        down = np.minimum(down, local % hour // self.step)
        up = np.minimum(up, (hour - 1 - local % hour) // self.step)
        # Each value may leap toward the next on its weekday. That would change the hour across a change
        # of clocks, and spoil firsts of the month.
        stretch, days = np.r_[0, np.cumsum(~open_ | (np.diff(local - values) != 0))], local // self.per(DAY)
        order = stable_order(stretch, days % 7)
        leaps = (
            (np.diff(stretch[order]) == 0) & (np.diff(days[order]) % 7 == 0) & (self.leap % self.step == 0)
        )
        back, ahead = halves(np.diff(days[order]) // 7 * (leaps & (not self.monthly)))
        places = np.argsort(order)
        return Room(down, up, back[places], ahead[places])

    @cached_property
    def monthly(self) -> bool:
        """Whether the values keep to a few days of the month, though they cover many months."""
        days = (self.seconds(self.levels[self.nullable :]) // DAY).astype("M8[D]")
        return len(np.unique(days - days.astype("M8[M]"))) <= min(4, len(np.unique(days)) / 3)

    @cached_property
    def open_hours(self) -> np.ndarray:
        """For each hour of the week, whether the source leaves it open."""
        hours = self.seconds(self.ticks[self.present]) // HOUR % 168
        seen = np.bincount(hours, minlength=168).reshape(7, 24) > 0
        days, times = seen.any(1), seen.any(0)
        days |= len(hours) * (~days).mean() < _EXPECTED
        times |= len(hours) * (~times).mean() < _EXPECTED
        return np.outer(days, times).ravel()

    @cached_property
    def open_ends(self) -> tuple[bool, bool]:
        """Whether the least and the greatest value stand for "always" and "never", as 9999-12-31 does."""
        levels = self.levels[self.nullable :]
        if len(levels) < 2:
            return False, False
        least, second, penult, greatest = levels[[0, 1, -2, -1]] * float(self.unit)
        return (
            bool(least < _YEAR_2 and second >= _YEAR_1000),
            bool(greatest >= _YEAR_9999 and penult < _YEAR_9000),
        )

    def is_open_end(self, ticks: np.ndarray) -> np.ndarray:
        always, never = self.open_ends
        return np.asarray(always & (ticks == self.low) | never & (ticks == self.high))

    def wrapped(self, ticks: np.ndarray) -> np.ndarray:
        """What comes within centuries of an open end is that end."""
        always, never = self.open_ends
        if always:
            ticks = np.where((ticks < int(int(_YEAR_1000) / self.unit)) & (ticks != NULL), self.low, ticks)
        if never:
            ticks = np.where(ticks >= int(int(_YEAR_9000) / self.unit), self.high, ticks)
        return ticks

    def allows(self, ticks: np.ndarray) -> np.ndarray:
        allowed = super().allows(ticks)
        always, never = self.open_ends
        if always or never:
            first, last = self.levels[[self.nullable + always, -1 - never]]
            allowed &= (first <= ticks) & (ticks <= last) | self.is_open_end(ticks) | (ticks == NULL)
        if not self.open_hours.all():
            allowed &= self.open_hours[self.seconds(np.where(allowed, ticks, 0)) // HOUR % 168] | (
                ticks == NULL
            )
        return allowed
