"""One column's distribution given some others: a linear prediction, and a tree on what that leaves over."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from generator.columns.measure import Measure
from generator.kernels.learning import donors, trees
from generator.kernels.learning.trees import PARENT, START, STOP
from generator.kernels.random import hashed, shuffled, stream, uniform
from generator.kernels.rows import quantiles
from generator.learning.features import FINE_BINS, Feature, normal_scores
from generator.learning.new_values import intervals
from generator.learning.regression import level_means, ridge
from generator.learning.strata import Split, Strata
from generator.learning.units import Units
from generator.ordering import stable_order

#: A tree splits on, and is steered by, this many of its first features. The rest only join the prediction.
_SPLIT_FEATURES = 24
#: Smaller leaves would pass on the few real rows in them.
_LEAF_ROWS = 15
#: What the labels' impurity counts for, beside the variance.
_LABEL_WEIGHT = 2.0
#: A number with this share of the rows, and this many, is a spike, which a donor passes on as it is.
_SPIKE_SHARE, _SPIKE_ROWS = 0.0125, 30
_RESIDUAL_BINS = 6
#: How hard the column's own shares are steered.
_OWN_STEERING = 2.0
#: The mean of a label with this many rows is trusted by half.
_PRIOR_ROWS = 5.0


class Drawn(NamedTuple):
    """For each new unit."""

    ticks: np.ndarray
    #: The source row that it was drawn from.
    donors: np.ndarray
    leaves: np.ndarray


class ColumnTree:
    """Fitted on the source alone, so the trees of all columns can be fitted side by side."""

    def __init__(
        self, target: Feature, features: Sequence[Feature], splits: Sequence[Split], units: Units
    ) -> None:
        """A donor always shares the new row's `splits`, or as many of the first as any source row does."""
        self.target, self._predictors, column, rows = target, features, target.column, units.rows
        self.features = features = features[:_SPLIT_FEATURES]
        self._splits, self._closeness = splits, target.closeness.for_rows(len(rows))
        self._strata = Strata([split.line(split.feature.codes[rows]) for split in splits], len(rows))
        levels, lines = target.codes[rows], [feature.codes[rows] for feature in features]
        #: How many units have each level.
        self._owners = np.bincount(levels, minlength=len(column.levels))
        spikes = self._owners >= max(_SPIKE_ROWS, _SPIKE_SHARE * len(rows))
        #: The levels that are drawn as a prediction and a residual.
        self._graded = target.scaled & column.blended & ~spikes
        self._sequenced = bool((units.previous >= 0).any())

        score = target.score if column.ranked else _label_scores(target, levels, features, lines)
        fitted = np.flatnonzero((self._graded if self._graded.any() else score != 0)[levels])
        prediction = self._fit_prediction(score[levels], units, fitted)
        residual = np.where(self._graded[levels], score[levels] - prediction, np.nan)
        numbers = np.nan_to_num(residual) if self._graded.any() else score[levels]
        repeats = _repeats(levels, units.previous)

        fine = target.fine if column.ranked else _by_score(score, target.fine)
        self._bins = _bins_in_order(
            features, lines, normal_scores(column.counts)[levels] if column.ranked else numbers
        )
        bins = np.empty((2 + len(features), len(rows)), np.uint8)
        bins[donors.PREDICTION] = np.searchsorted(self._predictor.cuts, prediction)
        bins[donors.PREVIOUS] = (fine[levels[units.previous]] + 1) * (units.previous >= 0)
        for line, table, codes in zip(bins[2:], self._bins, lines, strict=True):
            line[:] = table.take(codes)
        order = self._grow(bins, _labels(levels, residual, repeats), numbers * ~repeats)
        self._rows, self._weights = rows[order], units.weights[order]
        self._donors = donors.SourceRows(residual[order], np.where(repeats, ~levels, levels)[order])
        graded = np.flatnonzero(self._graded)
        starts = np.flatnonzero(np.diff(target.fine[graded], prepend=-1))
        cuts = (score[graded[starts[1:]]] + score[graded[starts[1:] - 1]]) / 2
        self._scale = donors.Scale(score, fine, target.coarse, graded[starts].astype(np.int32), cuts)
        self._shares = self._source_shares(units, levels, lines)

    def _fit_prediction(self, scores: np.ndarray, units: Units, fitted: np.ndarray) -> np.ndarray:
        """Learn what each level of each feature adds to the target's score, and predict the source's."""
        lines, previous = [feature.codes[units.rows] for feature in self._predictors], units.previous
        terms: list[tuple[int, np.ndarray]] = []
        for place, (feature, codes) in enumerate(
            list(zip(self._predictors, lines, strict=True))[: len(fitted) // 8]
        ):
            if feature.scaled.any():
                terms.append((place, feature.score))
            if not feature.scaled.all():
                means = level_means(codes[fitted], scores[fitted], len(feature.scaled), _PRIOR_ROWS)
                terms.append((place, means * ~feature.scaled))
        inputs = [table.take(lines[place]) for place, table in terms]
        before = [scores[previous] * (previous >= 0), previous < 0] if self._sequenced else []
        slopes = ridge([*inputs, *before], scores, fitted)
        self._effects = [np.zeros(len(feature.scaled)) for feature in self._predictors]
        for (place, table), slope in zip(terms, slopes, strict=False):
            self._effects[place] += slope * table
        prediction = self._predict(lines, len(scores))
        slope, without_previous = slopes[-2:] if before else (0.0, 0.0)
        if before:
            prediction += slope * before[0] + without_previous * before[1]
        self._predictor = donors.Predictor(slope, without_previous, _cuts(prediction, FINE_BINS))
        return prediction

    def _predict(self, lines: Sequence[np.ndarray], size: int) -> np.ndarray:
        prediction = np.zeros(size)
        for effect, codes in zip(self._effects, lines, strict=True):
            prediction += effect.take(codes)
        return prediction

    def _grow(self, bins: np.ndarray, labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Grow the tree, and return the units in the order of its nodes."""
        strata, order = self._strata, shuffled(stream("donors", self.target.column.name), len(labels))
        order = order[stable_order(strata.groups[order])].astype(np.uint32)
        smallest = int(np.clip(len(labels) // 8, 3, _LEAF_ROWS))
        nodes = np.pad(strata.nodes, ((0, 2 * (len(labels) // smallest)), (0, 0)))
        limits = smallest, self._closeness.least_worth, _LABEL_WEIGHT
        count = trees.grow(bins, (labels, numbers), limits, order, nodes, strata.first, len(strata.nodes))
        self._nodes = nodes[:count]
        return order

    def _source_shares(
        self, units: Units, levels: np.ndarray, lines: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The source's two-way tables, one under the other, and its counts of levels."""
        coarse, width = self.target.coarse[levels], int(self.target.coarse.max()) + 1
        before = (coarse[units.previous].astype(np.int32) + 1) * (units.previous >= 0)
        binned = [feature.coarse.take(codes) for feature, codes in zip(self.features, lines, strict=True)]
        heights = [width + 1, *(int(feature.coarse.max()) + 1 for feature in self.features)]
        self._first_lines = np.cumsum(heights)
        tables = [
            np.bincount(line.astype(np.int32) * width + coarse, units.weights, height * width)
            for line, height in zip([before, *binned], heights, strict=True)
        ]
        thinned, graded = np.arange(len(self._graded)), np.flatnonzero(self._graded)
        thinned[graded] = self._scale.graded[np.searchsorted(self._scale.graded, graded, "right") - 1]
        return np.concatenate(tables).reshape(-1, width), np.bincount(
            thinned.take(levels), units.weights, len(self._graded)
        )

    def draw(self, codes: Mapping[Feature, np.ndarray], units: Units, new_values: bool) -> Drawn:
        """Draw for rows whose features have these codes. Without `new_values`, all are the source's."""
        size, column, closeness = len(units.rows), self.target.column, self._closeness
        key, lines = stream("draw", column.name), [codes[feature][units.rows] for feature in self._predictors]
        prediction, lines = self._predict(lines, size), lines[: len(self.features)]
        bins, tables = np.zeros((2 + len(lines), size), np.uint8), np.zeros((1 + len(lines), size), np.uint16)
        for place, (feature, line) in enumerate(zip(self.features, lines, strict=True)):
            bins[2 + place] = self._bins[place].take(line)
            tables[1 + place] = (self._first_lines[place] + feature.coarse).astype(np.uint16).take(line)
        new = donors.NewRows(bins.T.copy(), tables.T.copy(), prediction, units.previous, units.weights)
        roots = self._strata.nodes_of(
            [split.line(codes[split.feature][units.rows]) for split in self._splits], size
        )
        leaves, chosen, levels, scores = roots.copy(), *np.empty((2, size), np.int32), np.empty(size)
        growth = units.weights.sum() / self._shares[1].sum()
        cells = (
            _cells(self._shares[0], growth, closeness.steering),
            _cells(self._shares[1], growth, _OWN_STEERING),
        )
        cells[0][: self._first_lines[0], :, donors.WEIGHT] *= self._sequenced
        out = leaves, chosen, levels, scores
        donors.draw(
            self._nodes, self._donors, self._scale, self._predictor, new, cells, key, closeness.tries, out
        )

        ticks = column.ticks[self._rows[chosen]]
        repeats = (self._donors.level[chosen] < 0) & (units.previous >= 0)
        if len(graded := np.flatnonzero(self._graded[levels] & ~repeats & (roots >= self._strata.first))):
            groups, copies = roots[graded] - self._strata.first, graded // len(self._rows)
            ranks = _ranks_within(
                groups + copies * len(self._rows), scores[graded], units.weights[graded], key
            )
            ticks[graded] = self._values_at(groups, ranks, new_values)
        return Drawn(ticks[_first_of_run(units.previous, repeats)], self._rows[chosen], leaves)

    def _values_at(self, groups: np.ndarray, ranks: np.ndarray, new_values: bool) -> np.ndarray:
        """The quantiles of the source's graded values in these strata."""
        column, codes = cast(Measure, self.target.column), self.target.codes[self._rows]
        lines = [split.line(split.feature.codes[self._rows]) for split in self._splits]
        own = self._strata.nodes_of(lines, len(codes)) - self._strata.first
        graded = self._graded[codes] & (own >= 0)
        rising = np.flatnonzero(graded)[stable_order(own[graded], codes[graded])]
        own, codes, weights = own[rising], codes[rising], self._weights[rising]
        sizes = np.bincount(own, weights, groups.max() + 1)
        places = ((np.cumsum(sizes) - sizes)[groups] + ranks * sizes[groups]).clip(0, weights.sum() - 1e-3)
        ticks = column.levels[codes.repeat(weights)[places.astype(np.intp)]]
        if new_values:
            joined = np.diff(own) == 0
            room = intervals(column, codes, column.levels[codes], joined, leaps=True, owners=self._owners)
            room = room.repeat(weights, axis=0)
            quantiles.values_at(room, (column.step, column.leap), (places * 2**32).astype(np.uint64), ticks)
        return ticks

    def other_values(self, leaves: np.ndarray, climb: int, key: np.uint64) -> np.ndarray:
        """For each leaf, the tick of any donor in the node that many levels above it."""
        for _ in range(climb):
            leaves = self._nodes[leaves, PARENT]
        starts, stops = self._nodes[leaves, START], self._nodes[leaves, STOP]
        places = starts + (hashed(key, np.arange(len(leaves))) >> np.uint64(33)).astype(np.int64) % (
            stops - starts
        )
        return self.target.column.ticks[self._rows[places]]


def _ranks_within(groups: np.ndarray, scores: np.ndarray, weights: np.ndarray, key: np.uint64) -> np.ndarray:
    """Each score's rank in its group, from 0 up to 1, at a random point of its weight's share."""
    order, totals = stable_order(groups, scores), np.bincount(groups, weights)
    ends = np.empty(len(order))
    ends[order] = np.cumsum(weights[order])
    ranks = ends - weights * uniform(key, np.arange(len(order))) - (np.cumsum(totals) - totals)[groups]
    return (ranks / totals[groups]).clip(0, 1 - 1e-7)


def _label_scores(
    target: Feature, levels: np.ndarray, features: Sequence[Feature], lines: list[np.ndarray]
) -> np.ndarray:
    """A score for each label, alike for labels that go with like features (reciprocal averaging)."""
    size = len(target.fine)
    score = uniform(stream("labels"), np.arange(size)) - 0.5
    for _ in range(3 if size > 2 and features else 0):
        guide = np.zeros(len(levels))
        for feature, codes in list(zip(features, lines, strict=True))[:4]:
            bins = (feature.coarse if feature.column.ranked else feature.fine)[codes]
            guide += level_means(bins, score[levels], FINE_BINS, _PRIOR_ROWS)[bins]
        score = level_means(levels, guide, size, 1.0)
    order = np.argsort(score, kind="stable")
    score[order] = normal_scores(target.column.counts[order])
    return score


def _by_score(score: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """The bins of some levels, numbered again so that they rise with the levels' mean score."""
    means = np.bincount(bins, score) / np.bincount(bins).clip(1)
    return np.argsort(np.argsort(means, kind="stable")).astype(np.uint8)[bins]


def _bins_in_order(
    features: Sequence[Feature], lines: list[np.ndarray], scores: np.ndarray
) -> list[np.ndarray]:
    """Each feature's bins by level. Those of labels are put in the order of the target's mean."""
    return [
        feature.fine
        if feature.column.ranked
        else _by_score(level_means(codes, scores, len(feature.fine), _PRIOR_ROWS), feature.fine)
        for feature, codes in zip(features, lines, strict=True)
    ]


def _cuts(values: np.ndarray, bins: int) -> np.ndarray:
    """The values between bins of about equal counts."""
    rising = np.sort(values[:: 1 + len(values) // 50_000])
    return np.unique(rising[np.arange(1, bins) * len(rising) // bins]) if len(rising) else rising


def _labels(levels: np.ndarray, residual: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """What a tree sorts rows by: the bin of the residual, or else the level; or that the row repeats."""
    graded = ~np.isnan(residual)
    used = np.cumsum(np.bincount(levels[~graded], minlength=levels.max() + 1) > 0)
    labels = used[levels] + _RESIDUAL_BINS
    labels[graded] = 1 + np.searchsorted(_cuts(residual[graded], _RESIDUAL_BINS), residual[graded])
    return (labels * ~repeats).astype(np.uint32)


def _repeats(levels: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """The rows that repeat the value before them, if that is far commoner than chance makes it."""
    repeats = (previous >= 0) & (levels == levels[previous])
    by_chance = ((np.bincount(levels) / len(levels)) ** 2).sum() * (previous >= 0).sum()
    return repeats & (repeats.sum() > 2 * by_chance + 10)


def _first_of_run(previous: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """For each row, the earliest that it repeats through any number of others, or else itself."""
    firsts = np.where(repeats, previous, np.arange(len(previous)))
    while repeats[firsts].any():
        firsts = firsts[firsts]
    return firsts


def _cells(counts: np.ndarray, growth: float, steering: float) -> np.ndarray:
    """The cells that `donors.draw` steers by. A row too many weighs less in a cell that expects many."""
    cells = np.zeros((*counts.shape, 3))
    cells[..., donors.SHARE] = counts / counts.sum(-1, keepdims=True).clip(1)
    cells[..., donors.WEIGHT] = steering / np.sqrt(growth * (counts + 1))
    return cells
