"""Choosing a donor for each new row: a source row in the same leaf of a tree.

Donors are dealt in turn, so a leaf's values come out in its own shares. While the rows are drawn, the pairs
that their values make with other columns are counted, and a donor that would add to a pair already too common
is passed over for another in the leaf. This steers each two-way table to the source's, as raking would.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from generator.kernels.hashing import below, mix
from generator.kernels.instructions import prefetch
from generator.kernels.jit import inlined, kernel
from generator.kernels.learning.trees import FEATURE, LEFT, START, STOP, THRESHOLD

#: The features that depend on the previous row, and so are worked out row by row.
PREDICTION, PREVIOUS = 0, 1
#: The fields of a cell in a two-way table: its share of its line, its weight, and the new rows so far.
SHARE, WEIGHT, COUNT = range(3)
#: Donors are fetched this many rows before they are tried.
_AHEAD = 2


class SourceRows(NamedTuple):
    """The source rows, in the order of the tree's nodes."""

    #: What a donor adds to a new row's prediction, or NaN if it passes on its own value.
    residual: np.ndarray
    #: The level of its value, or -1 if it repeats that of the row before it in its sequence.
    level: np.ndarray


class Scale(NamedTuple):
    """A column's levels. The first three are by level."""

    score: np.ndarray
    #: The bin for a tree, and the wider one for a two-way table.
    fine: np.ndarray
    coarse: np.ndarray
    #: The levels that a prediction and a residual can give, thinned to one for each fine bin, and the scores
    #: between them.
    graded: np.ndarray
    cuts: np.ndarray


class Predictor(NamedTuple):
    """How the previous row's score adds to a prediction, and the predictions between the tree's bins."""

    slope: float
    without_previous: float
    cuts: np.ndarray


class NewRows(NamedTuple):
    """The rows to draw, each after the one before it in its sequence."""

    #: (row, feature) bins, of which PREDICTION and PREVIOUS are filled in here.
    bins: np.ndarray
    #: (row, table) lines of the two-way tables. That of the first is filled in from the previous row.
    lines: np.ndarray
    prediction: np.ndarray
    #: An earlier row, or -1.
    previous: np.ndarray
    #: The rows of the table that each stands for.
    weight: np.ndarray


@kernel
def draw(
    nodes: np.ndarray,
    donors: SourceRows,
    scale: Scale,
    predictor: Predictor,
    new: NewRows,
    tables: tuple[np.ndarray, np.ndarray],
    key: uint64,
    tries: int,
    out: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Fill `out` with each row's leaf, which starts as its root; its donor; its level; and its score.

    `tables` are the cells of the two-way tables, as (line, coarse bin, field), and of the column alone, as
    (level, field). The level of a row with a residual is only that of its fine bin.
    """
    (pairs, alone), (leaves, chosen, levels, scores) = tables, out
    turns, seen, drawn = np.zeros(len(nodes), np.int32), np.zeros(len(pairs)), 0.0
    # Where leaves are known ahead, their donors can be on their way into the cache.
    for row in range(len(leaves)):
        if new.previous[row] < 0:
            prediction = new.prediction[row] + predictor.without_previous
            leaves[row] = _leaf(nodes, leaves[row], new.bins[row], _count_below(predictor.cuts, prediction))
    for row in range(len(leaves)):
        ahead = min(row + _AHEAD, len(leaves) - 1)
        node = np.int64(leaves[ahead])
        prefetch(turns, node)
        for attempt in range(1, tries):
            donor = _any_donor(nodes, node, mix(key, uint64(ahead << 20 | attempt)))
            prefetch(donors.level, donor)
            prefetch(donors.residual, donor)

        bins, lines, before, weight = new.bins[row], new.lines[row], new.previous[row], new.weight[row]
        prediction = new.prediction[row] + predictor.without_previous
        if before >= 0:
            prediction = new.prediction[row] + predictor.slope * scores[before]
            bins[PREVIOUS], lines[0] = scale.fine[levels[before]] + 1, scale.coarse[levels[before]] + 1
            leaves[row] = _leaf(nodes, leaves[row], bins, _count_below(predictor.cuts, prediction))
        node = np.int64(leaves[row])
        start, size = nodes[node, START], nodes[node, STOP] - nodes[node, START]
        # Each round of a leaf starts at a donor of its own, or every variant would give a row the same one.
        first = below(mix(key, uint64(node << 32 | turns[node] // size)), uint64(size))
        donor, least = start + (turns[node] + np.int64(first)) % size, np.inf
        turns[node] += 1
        drawn += weight
        for line in lines:
            seen[line] += weight
        for attempt in range(min(tries * weight, 4 * size - 3)):
            random = mix(key, uint64(row << 20 | attempt))
            if attempt:
                donor = _any_donor(nodes, node, random)
            level, score = donors.level[donor], prediction + donors.residual[donor]
            if level < 0:
                level, score = (
                    (levels[before], scores[before]) if before >= 0 else (~level, scale.score[~level])
                )
            elif np.isnan(score):
                score = scale.score[level]
            else:
                level = scale.graded[_count_below(scale.cuts, score)]
            excess = _excess(alone[level], drawn, weight)
            for line in lines:
                excess += _excess(pairs[line, scale.coarse[level]], seen[line], weight)
            if least - excess > (random & uint64(2**24 - 1)) / 2**24:
                least, chosen[row], levels[row], scores[row] = excess, donor, level, score
        alone[levels[row], COUNT] += weight
        for line in lines:
            pairs[line, scale.coarse[levels[row]], COUNT] += weight


@inlined
def _leaf(nodes: np.ndarray, node: int, bins: np.ndarray, predicted_bin: int) -> int:
    """The leaf under a node that a row with these bins falls in."""
    bins[PREDICTION] = predicted_bin
    while nodes[node, LEFT]:
        node = nodes[node, LEFT] + (bins[nodes[node, FEATURE]] > nodes[node, THRESHOLD])
    return node


@inlined
def _any_donor(nodes: np.ndarray, node: int, random: uint64) -> np.int64:
    return nodes[node, START] + np.int64(below(random, uint64(nodes[node, STOP] - nodes[node, START])))


@inlined
def _excess(cell: np.ndarray, rows: float, weight: int) -> float:
    """How far a cell is ahead of its share of the rows, when half of a new row's weight is added."""
    return (cell[COUNT] + 0.5 * (weight - 1) - cell[SHARE] * rows) * cell[WEIGHT]


@inlined
def _count_below(cuts: np.ndarray, value: float) -> int:
    low, left = 0, len(cuts) + 1
    while left > 1:
        low += left // 2 * (cuts[low + left // 2 - 1] < value)
        left -= left // 2
    return low
