"""Finding pairs of coordinates, and the places that their points belong to."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from generator.columns import Column, names
from generator.columns.abilities import is_numeric
from generator.columns.number import Number
from generator.rules.discovery.chance import shuffle
from generator.rules.discovery.dependencies import Dependencies
from generator.rules.nearness import Nearness
from generator.rules.rule import BY_CHANCE, sample, source_ticks

_LATITUDE = r"lat(itud\w*)?|breite\w*|breedte\w*|szerokość|enlem|широта|northing|[纬緯]度|위도"
_LONGITUDE = r"lon(g|gitud\w*)?|lng|l(ä|ae)nge\w*|lengte\w*|długość|boylam|долгота|easting|[经經経]度|경도"
#: At most this many pairs that no header names are tried, and a point has at most that many places.
_MOST_UNNAMED, _MOST_PLACES = 8, 3
#: The share of mixed-up points that must fall off the map, if the headers name coordinates and if not.
_OFF_THE_MAP_IF_NAMED, _OFF_THE_MAP = 0.05, 0.25
#: The points of one place are at most this far apart, as a share of the distance between any two.
_COMPACT = 1 / 3
_ENOUGH_PAIRS = 8
#: No coordinate is larger, even in ten-millionths of a degree.
_FARTHEST = 4e9


def find_points(columns: list[Column], known: Dependencies) -> Iterator[Nearness]:
    numbers = [c for c in columns if is_numeric(c) and c.blended and not known.is_looked_up(c)]
    numbers = [c for c in numbers if np.abs(c.real(np.array([c.low, c.high]))).max() <= _FARTHEST]
    labels = [
        c for c in columns if not (c.minted or c.measured) and c.distinct > 1 and not known.is_looked_up(c)
    ]
    labels = sorted(labels, key=lambda column: -column.distinct)[:40]
    named = list(_named_pairs(numbers))
    unnamed = [pair for pair in pairwise(numbers) if _look_like_coordinates(*pair)][:_MOST_UNNAMED]
    taken: set[Column] = set()
    for pair in [*named, *unnamed]:
        if taken.isdisjoint(pair) and (rule := _nearness(*pair, labels, pair in named)):
            taken.update(pair)
            yield rule


def _without(axis: str, name: str) -> str | None:
    """A header less its word for this axis, or None if it has none."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+|(?=\d)", " ", name).lower()
    rest, found = re.subn(rf"\b(?:{axis})\b", "", spaced)
    return " ".join(rest.split()) if found else None


def _named_pairs(numbers: list[Number]) -> Iterator[tuple[Number, Number]]:
    longitudes = {_without(_LONGITUDE, column.name): column for column in numbers}
    for column in numbers:
        rest = _without(_LATITUDE, column.name)
        if rest is not None and longitudes.get(rest, column) is not column:
            yield column, longitudes[rest]


def _look_like_coordinates(first: Number, second: Number) -> bool:
    """Degrees to three decimals or more, or metres on a national grid, over a like extent."""
    if min(first.distinct, second.distinct) < min(1000, len(first.codes) / 4):
        return False
    ends = np.array([column.real(np.array([column.low, column.high])) for column in (first, second)])
    sizes = np.abs(ends).max(1)
    degrees = (
        all((c.unit or 0) <= 0.001 for c in (first, second)) and sizes.min() <= 90 and sizes.max() <= 360
    )
    metres = ends.min() >= 10**4 and sizes.max() <= 10**7
    if not (degrees or metres):
        return False
    extents = np.ptp(ends, axis=1)
    return bool(extents.max() <= 20 * extents.min())


def _nearness(first: Number, second: Number, labels: list[Column], named: bool) -> Nearness | None:
    """The rule for two columns, if their points belong to places or leave much of the map empty."""
    anywhere = Nearness(first, second)
    rows = anywhere.distinct_points
    if len(rows) < _ENOUGH_PAIRS:
        return None
    rows = rows[sample(len(rows), 4096)]
    rows = rows[shuffle(len(rows))]
    points = anywhere.points(source_ticks(anywhere.axes, rows))
    whose = set((_without(_LATITUDE, first.name) or "").split())
    places = []
    for label in labels:
        spread = _spread_within(label.codes[rows] - np.int32(label.nullable), points)
        hinted = names.is_place(label.name) and names.qualifiers(label.name) >= whose
        if (named and hinted) if spread is None else (spread <= _COMPACT and (named or label.distinct >= 10)):
            places.append(label)
    if places:
        return Nearness(first, second, places[:_MOST_PLACES]).learn()
    return anywhere.learn() if _leave_gaps(anywhere, rows[:2048], named) else None


def _leave_gaps(rule: Nearness, rows: np.ndarray, named: bool) -> bool:
    """Whether mixing the points of these rows often gives one that is far from them all.

    Any two numbers that correlate leave corners empty, so only named coordinates may be mixed by swapping.
    """
    trial = rule.on({axis.name: axis.with_ticks(axis.ticks[rows]) for axis in rule.axes}).learn()
    points = trial.points(source_ticks(trial.axes))
    others = np.roll(points, 1, axis=1)
    mixtures = [(points + others) / 2, *([np.array([points[0], others[1]])] if named else [])]
    off = max(
        trial.broken(
            {axis.name: axis.nearest(line) for axis, line in zip(rule.axes, mixed, strict=True)}
        ).sum()
        for mixed in mixtures
    )
    share = _OFF_THE_MAP_IF_NAMED if named else _OFF_THE_MAP
    return bool(off >= max(BY_CHANCE / (1 + named), share * len(rows)))


def _spread_within(groups: np.ndarray, points: np.ndarray) -> float | None:
    """The mean distance between two points of one group, over that of any two. None if few have two."""
    order = np.argsort(groups, kind="stable")
    alike = (np.diff(groups[order]) == 0) & (groups[order[1:]] >= 0)
    if alike.sum() < _ENOUGH_PAIRS:
        return None
    # Roots, so that a few points far off, such as (0, 0) for unknown, don't decide.
    within, anywhere = (np.sqrt(np.abs(np.diff(some)).max(0)) for some in (points[:, order], points))
    return float(within[alike].mean() / anywhere.mean()) ** 2
