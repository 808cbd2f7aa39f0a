"""Dates and times as people write them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, masked, unwrap, wrap
from generator.source.cells.patterns import first, matching
from generator.source.cells.reading import Reading

_MONTHS = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?"),
    *("aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
_NAME = "(?:" + "|".join(_MONTHS) + r")\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r" ?(?P<half>[ap]\.?m\.?)?"
)
_ZONE = r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>\d\d))?)?"
_TIME = rf"(?:(?:t|,? +| at ){_CLOCK}{_ZONE})?"
_YEAR = r"(?P<c>\d{4}|\d\d)"
# Each spelling, with the orders in which its parts a, b and c may stand.
_DATES = (
    (r"(?P<a>\d{4})[-/.年](?P<b>\d\d?)[-/.月](?P<c>\d\d?)日?", ("ymd",)),
    (rf"(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/]{_YEAR}", ("dmy", "mdy", "ymd")),
    (r"(?P<a>\d\d?)\. ?(?P<b>\d\d?)\. ?(?P<c>\d{4})", ("dmy", "mdy")),
    (r"(?P<a>\d\d)\.(?P<b>\d\d)\.(?P<c>\d\d)", ("dmy", "mdy", "ymd")),
    (rf"(?P<a>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<b>{_NAME}),?[-/ ]?{_YEAR}", ("dmy",)),
    (rf"(?P<a>{_NAME})[-/ ](?P<b>\d\d?)(?:st|nd|rd|th)?,?[-/ ]{_YEAR}", ("mdy",)),
    (rf"(?P<a>\d{{4}})[-/ ](?P<b>{_NAME})[-/ ](?P<c>\d\d?)", ("ymd",)),
)
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?"
_COMPACT_DATE = r"(?P<y>[12]\d{3})(?P<m>\d\d)(?P<d>\d\d)"
# Without the seconds, 45:30 could as well be minutes and seconds.
_DURATION = (
    r"(?P<sign>[-+]?)(?P<hour>\d{1,7}):(?P<minute>[0-5]\d):(?P<second>[0-5]\d)(?:\.(?P<fraction>\d{1,6})\d*)?"
)
_SECOND = 10**6
_DAY = 86_400 * _SECOND
_NEAR = 20 * 365 * _DAY
_SERIAL_OF_1970 = 25_569  # Spreadsheets count days from 30 December 1899.

Parts = dict[str, pa.Array]
Spelling = tuple[np.ndarray, Parts, tuple[str, ...]]  # The texts that use it, their parts, its orders.


def read_dates(texts: pa.Array, order: str | None) -> list[Reading]:
    """Dates or timestamps: one reading for each order of day and month that the texts leave open."""
    if matching(texts, _ISO).all():
        zoned = matching(texts[:1], r".{16,}[-+Z].*")[0]
        dated = pc.max(pc.binary_length(texts)).as_py() == 10
        with suppress(pa.ArrowInvalid):
            kind = pa.date32() if dated else pa.timestamp("us", "UTC" if zoned else None)
            return [Reading(texts.cast(kind), "dates")]
    texts = _plain(texts)
    spellings: list[Spelling] = []
    for pattern, orders in _DATES:
        found, parts = _extract(texts, _WEEKDAY + pattern + _TIME)
        if found.any():
            spellings.append((found, parts, orders))
    open_orders = any(len(orders) > 1 for *_, orders in spellings)
    ways = [""] if not open_orders else [order] if order else ["dmy", "mdy"]
    return [_reading(len(texts), spellings, way) for way in ways if spellings]


def with_numbered_days(reading: Reading, texts: pa.Array) -> Reading:
    """Fill a reading of dates where the text is a day as a number: 20240131, or a spreadsheet's 45322.

    A number counts only if it falls near the dates that are written out, and those are more than a few.
    """
    dated = flags(reading.values.is_valid())
    serial = matching(texts, r"[1-9]\d{3,4}(?:[.,]\d+)?") & ~matching(texts, r"(?:18|19|20)\d\d")  # No years.
    compact = matching(texts, _COMPACT_DATE)
    if not (serial | compact).any() or 100 * dated.sum() <= len(texts):
        return reading
    kind = pa.timestamp("us", getattr(reading.values.type, "tz", None))
    ticks, real = unwrap(reading.values.cast(kind), np.int64).copy(), serial | compact
    days = unwrap(pc.replace_substring(texts.filter(wrap(serial)), ",", ".").cast(pa.float64()))
    ticks[serial] = np.round((days - _SERIAL_OF_1970) * 86_400).astype(np.int64) * _SECOND
    if compact.any():
        days, real[compact] = _days(_extract(texts, _COMPACT_DATE)[1])
        ticks[compact] = days * _DAY
    real &= (ticks > ticks[dated].min() - _NEAR) & (ticks < ticks[dated].max() + _NEAR)
    if not real.any():
        return reading
    values = masked(wrap(ticks), dated | real).cast(kind)
    if not (ticks[real] % _DAY).any():
        values = values.cast(reading.values.type)
    example = f"{first(texts, real)} was read as {values[int(real.argmax())].cast(pa.string())}"
    return replace(reading, values=values).noting(f"holds dates, some written as numbers: {example}")


def read_durations(texts: pa.Array) -> list[Reading]:
    """Hours, minutes and seconds, if some are negative or longer than a day and so no time of day."""
    found, parts = _extract(pc.replace_substring(texts, "\u2212", "-"), _DURATION)
    hours, minutes, seconds = (_number(parts[name]) for name in ("hour", "minute", "second"))
    fraction = _number(pc.utf8_rpad(parts["fraction"], 6, "0"))
    ticks = np.zeros(len(texts), np.int64)
    ticks[found] = ((hours * 60 + minutes) * 60 + seconds) * _SECOND + fraction
    ticks[found] *= np.where(matching(parts["sign"], "-"), -1, 1)
    if ticks.min() >= 0 and ticks.max() <= _DAY:
        return []
    values = masked(wrap(ticks), found).cast(pa.duration("us"))
    return [Reading(values if fraction.any() else values.cast(pa.duration("s")), "durations")]


def read_clocks(texts: pa.Array) -> list[Reading]:
    """Times of day. With points for colons they need their seconds, or they would be numbers."""
    found, parts = _extract(masked(_plain(texts), ~matching(texts, r"\d+\.\d+")), _CLOCK)
    ticks, valid = np.zeros(len(texts), np.int64), found.copy()
    ticks[found], valid[found] = _clock(parts)
    return [Reading(masked(wrap(ticks), valid).cast(pa.time64("us")), "times")]


def _plain(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))


def _extract(texts: pa.Array, pattern: str) -> tuple[np.ndarray, Parts]:
    """Which texts match, and the named parts of those that do."""
    found = matching(texts, pattern)
    parts = pc.extract_regex(texts.filter(wrap(found)), f"^{pattern}$")
    return found, dict(zip(parts.type.names, parts.flatten(), strict=True))


def _reading(count: int, spellings: list[Spelling], way: str) -> Reading:
    ticks = np.zeros(count, np.int64)
    valid, timed, zoned = np.zeros((3, count), bool)
    note = ""
    for found, parts, orders in spellings:
        order = way if way in orders else orders[0]
        date = {role: parts[name] for role, name in zip(order, "abc", strict=True)}
        if matching(date["y"], r"\d\d").any():
            note = f"has years of two digits, read as 1969 to 2068, with --date-order {order}"
        days, real_day = _days(date)
        clock, real_clock = _clock(parts)
        offset = (60 * _number(parts["hours"]) + _number(parts["minutes"])) * 60 * _SECOND
        ticks[found] = days * _DAY + clock - np.where(matching(parts["sign"], "-"), -offset, offset)
        valid[found] = real_day & real_clock
        timed[found], zoned[found] = _given(parts["hour"]), _given(parts["zone"])
    if zoned.any() and (valid & ~zoned).any():
        note = "has times with and without an offset; those without were taken as UTC"
    values = masked(wrap(ticks), valid).cast(pa.timestamp("us", "UTC" if zoned.any() else None))
    return Reading(values if timed.any() else values.cast(pa.date32()), "dates", way, note)


def _days(parts: Parts) -> tuple[np.ndarray, np.ndarray]:
    """Days since 1970, and which are real days. A year of two digits is from 1969 to 2068, as in POSIX."""
    names = parts["m"]
    if matching(names[:1], _NAME)[0]:
        month = sum(at * matching(names, name + r"\.?") for at, name in enumerate(_MONTHS, 1))
    else:
        month = _number(names)
    year, day = _number(parts["y"]), _number(parts["d"])
    year = np.where(matching(parts["y"], r"\d\d"), (year + 31) % 100 + 1969, year)
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return days.astype(np.int64), real


def _clock(parts: Parts) -> tuple[np.ndarray, np.ndarray]:
    """Microseconds since midnight, and which are real times."""
    hour, minute, second = (_number(parts[name]) for name in ("hour", "minute", "second"))
    halved = _given(parts["half"])
    real = (hour <= np.where(halved, 12, 23)) & (minute < 60) & (second < 60)
    hour = np.where(halved, hour % 12 + 12 * matching(parts["half"], "p.*"), hour)
    fraction = _number(pc.utf8_rpad(parts["fraction"], 6, "0"))
    return ((hour * 60 + minute) * 60 + second) * _SECOND + fraction, real


def _number(digits: pa.Array) -> np.ndarray:
    return unwrap(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()))


def _given(part: pa.Array) -> np.ndarray:
    return flags(pc.binary_length(part).cast(pa.bool_()))
