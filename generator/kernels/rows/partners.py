"""Turning each point's neighbours into weighted edges, and those into slots that a row draws from.

Edges are listed point by point: those of point p are `heads[starts[p] : starts[p + 1]]`.
"""

import numpy as np
from numpy import uint64

from generator.kernels.jit import inlined, kernel


@kernel
def symmetric_edges(neighbours: np.ndarray, starts: np.ndarray, heads: np.ndarray) -> None:
    """List each point's neighbours, and then the others whose neighbour it is. `starts` is zeros at first."""
    points, k = neighbours.shape
    lone = np.zeros((points, k), np.bool_)
    for point in range(points):
        for j in range(k):
            other = neighbours[point, j]
            if other >= 0:
                lone[point, j] = not _lists(neighbours, other, point)
                starts[point + 1] += 1
                starts[other + 1] += lone[point, j]
    ends = np.empty(points, np.int64)
    for point in range(points):
        starts[point + 1] += starts[point]
        ends[point] = starts[point]
        for j in range(k):
            if neighbours[point, j] >= 0:
                heads[ends[point]] = neighbours[point, j]
                ends[point] += 1
    for point in range(points):
        for j in range(k):
            if lone[point, j]:
                heads[ends[neighbours[point, j]]] = point
                ends[neighbours[point, j]] += 1


@inlined
def _lists(neighbours: np.ndarray, point: int, other: int) -> bool:
    found = False
    for j in range(neighbours.shape[1]):
        found |= neighbours[point, j] == other
    return found


@kernel
def rescale(
    edges: tuple[np.ndarray, np.ndarray],
    own_edge: float,
    sizes: np.ndarray,
    scales: np.ndarray,
    first: int,
    out: np.ndarray,
) -> None:
    """A round of Sinkhorn's scaling in its symmetric form, for the points from `first` on.

    An edge weighs the product of its ends' scales, and a point's edge to itself `own_edge` times that. A
    point's edges are to add up to its size.
    """
    starts, heads = edges
    for point in range(first, first + len(out)):
        total = own_edge * scales[point]
        for edge in range(uint64(starts[point]), uint64(starts[point + 1])):
            total += scales[heads[edge]]
        out[point - first] = np.sqrt(scales[point] * sizes[point] / total) if sizes[point] else 0.0


@kernel
def fill_slots(
    edges: tuple[np.ndarray, np.ndarray],
    own_edge: float,
    scales: np.ndarray,
    points: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    """For rows at these points, the heads at even steps along their edges' weights, from their offsets."""
    (starts, heads), slots = edges, out.shape[1]
    for row in range(len(out)):
        point = points[row]
        edge, stop, reached = starts[point], starts[point + 1], own_edge * scales[point]
        head, total = np.int64(point), reached
        for other in range(edge, stop):
            total += scales[heads[other]]
        for slot in range(slots):
            while reached < (slot + offsets[row]) / slots * total and edge < stop:
                head = np.int64(heads[edge])
                reached += scales[head]
                edge += 1
            out[row, slot] = head
