"""Searching for neighbours.

A feature with a positive penalty is a category, and costs that much when it differs.
"""

import numpy as np
from numpy import float32, uint64

from generator.kernels.hashing import mix
from generator.kernels.jit import inlined, kernel


@kernel
def _cost(difference: float32, penalty: float32, squared: bool) -> float32:
    if penalty > 0:
        return penalty if difference != 0 else float32(0)
    return difference * difference if squared else abs(difference)


@kernel
def nearest(
    blocks: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    penalties: np.ndarray,
    squared: bool,
    size: int,
    first: int,
    out: np.ndarray,
) -> None:
    """Fill `out` with the nearest other points to the points from `first` on, nearest first.

    Points are stored as (block, feature, place in block), so that the inner loops run on vectors. Blocks
    form pages, 2**n to each. `bounds` holds the least and the greatest values of the pages, by
    feature and page, and of the blocks, by page, feature and block. Both are visited outward from the
    point's own, and skipped if they lie beyond the worst neighbour so far.
    """
    (count, features, width), (of_pages, of_blocks), k = blocks.shape, bounds, out.shape[1]
    pages, length = of_pages.shape[2], of_blocks.shape[3]
    far, floor, distance = np.empty(pages, float32), np.empty(length, float32), np.empty(width, float32)
    values, best, luck = np.empty(features, float32), np.empty(k, float32), np.empty(k, uint64)
    for point in range(first, first + len(out)):
        home, found = point // width, out[point - first]
        for f in range(features):
            values[f] = blocks[home, f, point % width]
        for j in range(k):
            best[j], luck[j] = np.inf, 0
        _floors(values, of_pages, penalties, squared, far)
        for visit in range(2 * pages):
            page = home // length + (visit + 1) // 2 * (1 if visit & 1 else -1)
            if page < 0 or page >= pages or far[page] > best[k - 1]:
                continue
            _floors(values, of_blocks[page], penalties, squared, floor)
            for turn in range(length):
                place = turn ^ home & length - 1
                b = page * length + place
                if b >= count or floor[place] > best[k - 1]:
                    continue
                for j in range(width):
                    distance[j] = 0
                for f in range(features):
                    value, penalty = values[f], penalties[f]
                    for j in range(width):
                        distance[j] += _cost(blocks[b, f, j] - value, penalty, squared)
                close, worst = 0, best[k - 1]
                for j in range(width):
                    close += distance[j] <= worst
                for j in range(min(width, size - b * width) if close else 0):
                    if distance[j] <= best[k - 1]:
                        _offer(point, b * width + j, distance[j], best, luck, found)


@inlined
def _floors(
    values: np.ndarray, bounds: np.ndarray, penalties: np.ndarray, squared: bool, out: np.ndarray
) -> None:
    """The least distance from a point to anything in each box."""
    for box in range(len(out)):
        out[box] = 0
    for f in range(len(values)):
        value, penalty = values[f], penalties[f]
        for box in range(len(out)):
            outside = max(bounds[0, f, box] - value, value - bounds[1, f, box], float32(0))
            out[box] += _cost(outside, penalty, squared)


@kernel
def refine(
    points: np.ndarray, penalties: np.ndarray, squared: bool, guesses: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Like `nearest`, among a point's guessed neighbours and theirs. Here `points` is (point, feature)."""
    k = out.shape[1]
    best, luck = np.empty(k, float32), np.empty(k, uint64)
    tried_for = np.full(len(points), -1, np.int32)
    for point in range(first, first + len(out)):
        for j in range(k):
            best[j], luck[j], out[point - first, j] = np.inf, 0, -1
        for near in guesses[point]:
            for j in range(-1, guesses.shape[1] if near >= 0 else -1):
                other = near if j < 0 else guesses[near, j]
                if other >= 0 and tried_for[other] != point:
                    tried_for[other], distance = point, float32(0)
                    for f in range(len(penalties)):
                        distance += _cost(points[other, f] - points[point, f], penalties[f], squared)
                    if distance <= best[k - 1]:
                        _offer(point, np.int64(other), distance, best, luck, out[point - first])


@kernel
def _offer(
    point: int, other: int, distance: float32, best: np.ndarray, luck: np.ndarray, found: np.ndarray
) -> None:
    """Put a neighbour in its place among the best so far.

    Tied distances go by a hash of the pair: by row number, a few rows would be everyone's neighbour.
    """
    tie, at = mix(uint64(point * other), uint64(point + other)), len(best)
    while (
        other != point
        and at
        and (distance < best[at - 1] or (distance == best[at - 1] and tie < luck[at - 1]))
    ):
        at -= 1
        if at + 1 < len(best):
            best[at + 1], luck[at + 1], found[at + 1] = best[at], luck[at], found[at]
    if at < len(best):
        best[at], luck[at], found[at] = distance, tie, other
