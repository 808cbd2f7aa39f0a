"""Points on a map that stay near the source's points, and near those of their own city or postal code."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from generator.columns import Column
from generator.columns.measure import Measure
from generator.kernels.random import hashed, stream
from generator.kernels.search import SortedKeys
from generator.ordering import counted, distinct
from generator.rules.rule import Rule, Ticks, distinct_rows, quoted, sample, source_ticks

#: The cells' width is chosen on this many points. A large source thus gives its points away no more exactly.
_POINTS = 16_384
#: The share of real points that must have another in reach: anywhere, and among those of their place.
_IN_REACH, _IN_REACH_OF_PLACE = 0.99, 0.95
#: Where hardly any place has two points, cells are as wide as brings this share within reach of a stranger.
_IN_REACH_OF_STRANGERS = 0.25
_ENOUGH_POINTS = 10
_KEY_BITS = 2**62 - 1


class Nearness(Rule):
    """A point lies in, or next to, a square cell that holds a source point of the same `places`.

    A cell's key is a linear hash of its coordinates and places, so its neighbours' keys are a sum away.
    """

    kind = "nearness"

    def __init__(self, first: Measure, second: Measure, places: Sequence[Column] = ()) -> None:
        self.axes, self.places, self.columns = (first, second), tuple(places), (*places, first, second)
        #: The side of a cell, in the coordinates' own unit, and the keys of the cells that hold a point.
        self.width, self.cells = 1.0, np.empty(0, np.int64)
        self._factors = hashed(stream("cells"), np.arange(len(self.columns))).view(np.int64)
        steps = np.array([-1, 0, 1])
        self._around = (steps[:, None] * self._factors[0] + steps * self._factors[1]).ravel()

    def __str__(self) -> str:
        return f"near({', '.join(map(quoted, (*self.axes, *self.places)))})"

    @property
    def groups(self) -> tuple[Column, ...]:
        return self.places

    def example(self) -> str:
        return f"in or next to {len(self.cells):,} cells of width {self.width:.2g}"

    def broken(self, ticks: Ticks) -> np.ndarray:
        points = self.points(ticks)
        far = self._reach.places(self._keys(points, self._place_keys(ticks), self.width)) == 0
        return far & np.isfinite(points[0]) & np.isfinite(points[1])

    def natural_breaks(self) -> float:
        """The share of points that have no other in reach."""
        ticks = source_ticks(self.columns, self.distinct_points)
        keys = self._keys(self.points(ticks), self._place_keys(ticks), self.width)
        return self._count_isolated(keys) / max(1, len(keys))

    def learn(self) -> Self:
        ticks = source_ticks(self.columns, self.distinct_points)
        points, places = self.points(ticks), self._place_keys(ticks)
        if len(places):
            some = sample(len(places), _POINTS)
            self.width = self._choose_width(points[:, some], places[some])
            self.cells = distinct(self._keys(points, places, self.width))
        return self

    def learnt(self) -> dict[str, Any]:
        return {"width": self.width, "cells": self.cells.tolist()}

    def recall(self, learnt: Mapping[str, Any]) -> Self:
        self.width, self.cells = float(learnt["width"]), np.array(learnt["cells"], np.int64).ravel()
        if not 0 < self.width < np.inf:
            raise ValueError(f"cells of width {self.width}")
        return self

    def points(self, ticks: Ticks) -> np.ndarray:
        """The coordinates of these rows, as (axis, row), with NaN for null."""
        return np.array([axis.real(ticks[axis.name]) for axis in self.axes])

    @cached_property
    def distinct_points(self) -> np.ndarray:
        """One of the columns' rows for each point in each place. A point that is repeated counts once."""
        rows = distinct_rows(self.columns)
        first, second = (axis.finite(axis.ticks[rows]) for axis in self.axes)
        return rows[first & second]

    @cached_property
    def _reach(self) -> SortedKeys:
        return SortedKeys(distinct((self.cells[:, None] + self._around) & _KEY_BITS))

    def _place_keys(self, ticks: Ticks) -> np.ndarray:
        keys = np.zeros(len(ticks[self.axes[0].name]), np.int64)
        for factor, place in zip(self._factors[2:], self.places, strict=True):
            keys += ticks[place.name].clip(-(2**61)) * factor
        return keys

    def _keys(self, points: np.ndarray, places: np.ndarray, width: float) -> np.ndarray:
        with np.errstate(all="ignore"):
            cells = np.floor(points / width)
            cells = np.where(np.abs(cells) < 2**60, cells, 2**60).astype(np.int64)
        return (cells[0] * self._factors[0] + cells[1] * self._factors[1] + places) & _KEY_BITS

    def _count_isolated(self, keys: np.ndarray) -> int:
        """How many of the points with these keys have no other in or next to their cell."""
        cells, counts = np.unique(keys, return_counts=True)
        around = (cells[counts == 1] + self._around[:, None]) & _KEY_BITS
        occupied = cells.take(np.searchsorted(cells, around), mode="clip") == around
        return int((occupied.sum(0) == 1).sum())

    def _choose_width(self, points: np.ndarray, places: np.ndarray) -> float:
        """The narrowest cells with which nearly every real point would pass, had it been left out."""
        _, place, sizes = counted(places)
        shared, share = sizes[place] > 1, _IN_REACH_OF_PLACE if self.places else _IN_REACH
        if shared.sum() >= _ENOUGH_POINTS:
            points, places = points[:, shared], places[shared]
        else:
            places, share = np.zeros_like(places), _IN_REACH_OF_STRANGERS
        widths = np.outer(2.0 ** np.arange(-32, 32), [1, 1.5]).ravel()
        widths = widths[widths >= min(widths[-1], 2 * max(float(axis.unit or 0) for axis in self.axes))]

        def is_enough(width: float) -> bool:
            return self._count_isolated(self._keys(points, places, width)) <= (1 - share) * len(places)

        return float(widths[bisect_left(widths[:-1], True, key=is_enough)])
