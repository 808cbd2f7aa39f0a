"""Times written as digits: 1730 or 095708 on the clock, 20240131 or 202401 in the calendar."""

from abc import abstractmethod
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, is_text, unwrap, wrap
from generator.columns.measure import FEW_VALUES
from generator.columns.time import DAY, HOUR, Moment, Time
from generator.kernels.calendar import FIRST_DAY, date_codes
from generator.values.formats import matches

_MARKS_FOR_NONE = (0, -1, 99_999_999)
#: The share of odd values that leaves a column its kind.
_ODD = 0.05


def _numbers(array: pa.Array) -> np.ndarray:
    return unwrap(array.cast(pa.int64(), safe=False), np.int64)


def _whole(array: pa.Array) -> np.ndarray | None:
    """The values, if all are whole. pandas stores integers with nulls as floats."""
    if not (pa.types.is_integer(array.type) or array.type == pa.float64()) or array.null_count == len(array):
        return None
    values = unwrap(array.cast(pa.float64(), safe=False), np.float64)[flags(array.is_valid())]
    return values.astype(np.int64) if ((values == np.rint(values)) & (np.abs(values) < 1e9)).all() else None


class _Coded(Time):
    """A code that is no time, such as 0 for no date, has a tick below all others, and is never blended."""

    #: The tick of the first such code.
    _first_odd: int

    def __init__(self, name: str, array: pa.Array, reason: str) -> None:
        codes = np.unique(_numbers(array.drop_null()))
        self.odd_codes = codes[~self._are_valid(codes)]
        super().__init__(name, array, reason)

    @abstractmethod
    def _are_valid(self, codes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _read(self, codes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _write(self, ticks: np.ndarray) -> np.ndarray: ...

    def _ticks(self, array: pa.Array) -> np.ndarray:
        codes = _numbers(array)
        odd = self._first_odd + np.searchsorted(self.odd_codes, codes)
        return np.where(np.isin(codes, self.odd_codes), odd, self._read(codes))

    def finite(self, ticks: np.ndarray) -> np.ndarray:
        return ticks >= self._first_odd + len(self.odd_codes)

    def decode(self, ticks: np.ndarray, dictionaries: bool = False) -> pa.Array:
        codes = self._write(ticks)
        if len(self.odd_codes):
            odd = self.odd_codes.take(ticks - self._first_odd, mode="clip")
            codes = np.where(self.finite(ticks), codes, odd)
        return wrap(codes, valid=self.valid(ticks)).cast(self.type)


def clock(name: str, array: pa.Array, reason: str) -> "Clock | None":
    if is_text(array.type):
        texts = array.drop_null()
        padded = (
            w
            for w in (4, 6)
            if matches(texts[:9], rf"\d{{{w}}}").all() and matches(texts, rf"\d{{{w}}}").all()
        )
        if not len(texts) or not (width := next(padded, 0)):
            return None
        values = _numbers(texts)
    elif (whole := _whole(array)) is None:
        return None
    else:
        values = whole
        width = 6 if np.median(values) > 2400 else 4
    # Any number under 60 passes, so only the others are evidence.
    telling = np.unique(values[(values < 0) | (values >= 60)])
    few_odd = np.count_nonzero(~_are_times(telling, width)) <= _ODD * len(telling)
    return Clock(name, array, reason, width) if few_odd else None


def _are_times(codes: np.ndarray, width: int) -> np.ndarray:
    sixties = (codes % 100 < 60) & ((codes // 100 % 100 < 60) | (width == 4))
    return (codes >= 0) & (codes <= 24 * 10 ** (width - 2)) & sixties


class Clock(_Coded):
    """HHMM, whose tick is a minute, or HHMMSS, whose tick is a second. As text, zeros fill its width."""

    kind = "clock"
    wraps = True
    _first_odd = -(2**20)

    def __init__(self, name: str, array: pa.Array, reason: str, width: int) -> None:
        self.width, self.unit = width, Fraction(60 if width == 4 else 1)
        super().__init__(name, array, reason)

    @property
    def convincing(self) -> bool:
        """Whether so many values would hardly all pass for times by chance, or by being round."""
        hour = self.per(HOUR)
        later = self.levels[self.levels >= hour]
        crosses_hours = self.high >= 5 * hour and self.high // hour > self.low // hour
        unround = (later % 60 % 25 != 0).any() or (self.width == 6 and (later // 60 % 5 != 0).any())
        return len(later) > FEW_VALUES and crosses_hours and bool(unround)

    def _are_valid(self, codes: np.ndarray) -> np.ndarray:
        return _are_times(codes, self.width)

    def _read(self, codes: np.ndarray) -> np.ndarray:
        return codes - codes // 100 * 40 - codes // 10_000 * 2400

    def _write(self, ticks: np.ndarray) -> np.ndarray:
        codes = ticks + ticks // 60 * 40
        return codes if self.width == 4 else codes + ticks // HOUR * 4000

    def wrapped(self, ticks: np.ndarray) -> np.ndarray:
        """Midnight is 2400 in a column that writes it so."""
        first = int(self.high == self.per(DAY) and self.low > 0)
        return (ticks - first) % self.per(DAY) + first

    def decode(self, ticks: np.ndarray, dictionaries: bool = False) -> pa.Array:
        array = super().decode(ticks)
        return pc.ascii_lpad(array, self.width, "0") if is_text(self.type) else array


def datecode(name: str, array: pa.Array, reason: str) -> "DateCode | None":
    values = _whole(array)
    if values is None or not len(values := values[~np.isin(values, _MARKS_FOR_NONE)]):
        return None
    by_month = bool(np.median(values) < 10**6)
    codes = values * 100 + 1 if by_month else values
    plausible = ((codes >= 18000101) & (codes <= 22001231)) | (codes // 10000 == 9999)
    if np.count_nonzero(_are_dates(codes[plausible])) < (1 - _ODD) * len(codes):
        return None
    return DateCode(name, array, reason, by_month)


class DateCode(_Coded, Moment):
    """YYYYMMDD, or YYYYMM. A tick is a day."""

    kind = "datecode"
    unit = Fraction(DAY)
    _first_odd = FIRST_DAY

    def __init__(self, name: str, array: pa.Array, reason: str, by_month: bool) -> None:
        self.by_month = by_month
        super().__init__(name, array, reason)

    def _are_valid(self, codes: np.ndarray) -> np.ndarray:
        return _are_dates(codes * 100 + 1 if self.by_month else codes)

    def _read(self, codes: np.ndarray) -> np.ndarray:
        return _days(codes * 100 + 1 if self.by_month else codes)

    def _write(self, ticks: np.ndarray) -> np.ndarray:
        return date_codes(ticks) // 100 if self.by_month else date_codes(ticks)


def _are_dates(codes: np.ndarray) -> np.ndarray:
    return (codes >= 10**7) & (codes < 10**8) & (date_codes(_days(codes.clip(10**7, 10**8))) == codes)


def _days(codes: np.ndarray) -> np.ndarray:
    months = (codes // 10000 - 1970) * 12 + codes // 100 % 100 - 1
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64) + codes % 100 - 1
