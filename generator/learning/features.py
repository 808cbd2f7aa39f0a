"""Columns as trees and two-way tables see them: bins and normal scores."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from generator.columns import Column
from generator.columns.measure import Measure
from generator.frequencies import mid_ranks
from generator.kernels.learning import trees
from generator.kernels.search import SortedKeys
from generator.learning.closeness import CAUTIOUS, Closeness
from generator.rules.rule import sample
from generator.threads import in_order

#: One bin of a tree's is left for "no previous row".
FINE_BINS = trees.BINS - 1
#: Two-way tables have at most this many bins of a number, and this many of labels.
_NUMBER_BINS, _LABEL_BINS = 16, 64
#: A label with fewer rows shares a bin with all such, so that no table is steered to a few real rows.
_FEWEST_ROWS = 8
#: Associations are measured on about this many pairs of values in all, in this many bins.
_ASSOCIATION_WORK, _ASSOCIATION_BINS = 2 * 10**8, 12
#: An association this small is about three times what chance leaves in a sample of 10,000 rows or more.
BY_CHANCE = 0.01


class Feature:
    """A source column, with a table for each view of its levels."""

    def __init__(self, column: Column, closeness: Closeness = CAUTIOUS) -> None:
        self.closeness = closeness
        self.column, self.codes, counts = column, column.codes, column.counts
        #: The levels that stand on a scale. The others are labels: categories, null and infinities.
        self.scaled = column.ranked & (column.levels != column.null)
        if column.measured:
            self.scaled = cast(Measure, column).finite(column.levels)
        #: Normal scores by rank, and 0 for labels.
        self.score = normal_scores(counts * self.scaled) * self.scaled
        if column.ranked:
            wide = int(np.clip(np.sqrt(len(self.codes)) * closeness.bins_per_root, 2, _NUMBER_BINS))
            self.fine, self.coarse = (quantile_bins(counts, self.scaled, most) for most in (FINE_BINS, wide))
        else:
            self.fine, self.coarse = (
                _commonest(counts, FINE_BINS, 1),
                _commonest(counts, _LABEL_BINS, _FEWEST_ROWS),
            )

    def codes_of(self, ticks: np.ndarray) -> np.ndarray:
        """For each of these ticks, the place of the nearest level at or below it."""
        return (SortedKeys(self.column.levels).count_up_to(ticks) - 1).clip(0).astype(np.int32)


def normal_scores(counts: np.ndarray) -> np.ndarray:
    """For rising values with these counts, about the normal quantile of each one's mid-rank.

    This is Tukey's lambda distribution at 1/8, which needs only square roots: all machines agree on those.
    """
    shares = (mid_ranks(counts) / max(counts.sum(), 1)).clip(0, 1)
    lower, upper = (np.sqrt(np.sqrt(np.sqrt(side))) for side in (shares, 1 - shares))
    return 5.4 * (lower - upper)


def quantile_bins(counts: np.ndarray, scaled: np.ndarray, most: int) -> np.ndarray:
    """For rising levels, about `most` bins of equal counts. Labels and large levels have their own."""
    alone = ~scaled | (counts * most >= counts.sum())
    shared = counts * ~alone
    slots = (np.cumsum(shared) - shared) * max(1, most - 2 * alone.sum()) // max(shared.sum(), 1)
    starts = (np.diff(slots) > 0) | alone[1:] | alone[:-1] | (len(counts) <= most)
    return np.r_[0, np.cumsum(starts)].clip(max=FINE_BINS - 1).astype(np.uint8)


def _commonest(counts: np.ndarray, most: int, fewest_rows: int) -> np.ndarray:
    """A bin for each of the commonest labels, in that order, and a last one for the rest."""
    places = np.argsort(np.argsort(-counts, kind="stable"))
    return places.clip(max=min(most - 1, (counts >= fewest_rows).sum())).astype(np.uint8)


def associations(features: Sequence[Feature], threads: int | None) -> np.ndarray:
    """How much each of these columns tells about each other: about 0 if nothing, and 1 or more if all."""
    size = len(features)
    rows = sample(len(features[0].codes), int(np.clip(_ASSOCIATION_WORK // size**2, 500, 20_000)))
    bins = np.array([_few_bins(feature)[feature.codes[rows]] for feature in features])
    sizes, found = bins.max(1).astype(np.int64) + 1, np.zeros((size, size))

    def measure(first: int) -> None:
        trees.associations(bins, sizes, first, found[first : first + 64])

    list(in_order(measure, range(0, size, 64), threads if size > 64 else 1))
    return (found + found.T).clip(0)


def _few_bins(feature: Feature) -> np.ndarray:
    most = int(feature.coarse.max()) + 1
    if feature.column.ranked and most > _ASSOCIATION_BINS:
        return quantile_bins(feature.column.counts, feature.scaled, _ASSOCIATION_BINS)
    return feature.coarse.clip(max=2 * _ASSOCIATION_BINS)
