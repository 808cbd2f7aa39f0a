"""Guessing which columns are parts of a date, ages, or the time between two others."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from generator.columns import Column
from generator.columns.abilities import is_dated, is_numeric, is_temporal
from generator.columns.names import words
from generator.columns.number import Number
from generator.columns.time import DAY, PARTS, Moment, Time
from generator.ordering import counted, distinct
from generator.rules.formula import Formula, Sum
from generator.rules.rule import sample
from generator.rules.time_formulas import SPANS, Age, Elapsed, Part


def guess_parts(columns: list[Column], times: list[Time]) -> Iterator[Formula]:
    rows = sample(len(columns[0].codes), 256)
    for moment in times:
        if not is_dated(moment):
            continue
        known = rows[moment.present[rows]]
        for part in PARTS:
            values = counted(moment.part(part, moment.ticks[known]))[1]
            for target in columns:
                if _could_be_part(target, part, moment):
                    pairs = distinct(values * len(target.levels) + target.codes[known])
                    if len(pairs) <= values.max(initial=0) + 1 + len(known) // 25:
                        yield Part(target, part, moment)


def _could_be_part(target: Column, part: str, moment: Moment) -> bool:
    if target is moment or target.minted or target.distinct == 0:
        return False
    if is_temporal(target) or part in ("date", "month_start", "hour_start", "time"):
        whole = part in ("date", "month_start", "hour_start")
        return is_temporal(target) and target.distinct > 1 and (whole if is_dated(target) else part == "time")
    counted = is_numeric(target) and target.unit == 1
    if target.distinct == 1:
        return counted and part in words(target.name) and is_numeric(target) and target.low > 0
    return (counted and target.distinct <= 366) or (
        part in Part.CYCLES and target.distinct <= len(Part.CYCLES[part])
    )


def guess_elapsed(numbers: list[Number], times: list[Time]) -> Iterator[Formula]:
    if len(times) < 2 or not numbers:
        return
    rows = sample(len(times[0].codes), 256)
    values = np.array([column.real(column.ticks[rows]) for column in numbers])
    slack = np.array([[float(column.unit or 1e-6)] for column in numbers])
    for start, end in permutations(times, 2):
        seconds = end.real(end.ticks[rows]) - start.real(start.ticks[rows])
        if start.wraps and end.wraps:
            for index in np.flatnonzero(_mostly((values - seconds / 60) % 1440 == 0, values + seconds)):
                yield Sum(end, [(1, start), (1, numbers[index])])
        elif is_dated(start) == is_dated(end):
            for span, (length, *others) in SPANS.items():
                spans = seconds / float(length)
                # Other ways to count differ by less than one, or by the lengths of years and months.
                leeway = 1 + 0.02 * np.abs(spans) * (span != "days") if others else 0
                close = np.abs(values - spans) <= 1.001 * slack + leeway
                for index in np.flatnonzero(_mostly(close, values + seconds)):
                    if np.nanstd(spans) > slack[index, 0] / 2:
                        yield Elapsed(numbers[index], span, end, start)


def guess_ages(numbers: list[Number], times: list[Time]) -> Iterator[Formula]:
    """Whole numbers that, added to a date as years, give nearly the same date in every row."""
    whole = [column for column in numbers if column.unit == 1 and column.distinct > 2]
    for birth in times if whole else ():
        if is_dated(birth):
            rows = np.flatnonzero(birth.present)
            rows = rows[sample(len(rows), 256)]
            born = birth.real(birth.ticks[rows]) / (365.25 * DAY)
            years = born + np.array([column.real(column.ticks[rows]) for column in whole])
            close = np.abs(np.diff(years)) <= 1.01
            if np.std(born) > 1:
                yield from (Age(whole[i], birth) for i in np.flatnonzero(_mostly(close, np.diff(years))))


def _mostly(agrees: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each line, whether nearly all of the values that aren't NaN agree."""
    known = ~np.isnan(values)
    return (agrees & known).sum(-1) >= np.maximum(3, 0.9 * known.sum(-1))
