"""From neighbours to partners: a table with a line for each base, from which a row draws one slot."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from generator.kernels.random import stream, uniform
from generator.kernels.rows import partners as kernels
from generator.ordering import stable_order
from generator.rows.neighbours.distance import Space
from generator.rows.neighbours.search import Search, nearest
from generator.rules.dependency import joint_codes
from generator.threads import in_order

_SELF_EDGE = 0.01
_ROUNDS = 60
#: The rows that a thread takes at a time.
_PART_ROWS = 2**17


class NeighbourGraph(NamedTuple):
    #: For each row, the first row that stands at the same point.
    twins: np.ndarray
    #: For each such first row, the nearest others in its class; -1 where there are none.
    neighbours: np.ndarray


def find_graph(space: Space, classes: np.ndarray, search: Search, threads: int | None) -> NeighbourGraph:
    """Search within each class, leaving out class -1."""
    twins = np.arange(len(classes), dtype=np.int32)
    neighbours = np.full((len(classes), search.k), -1, np.int32)
    if not search.k:
        return NeighbourGraph(twins, neighbours)
    if search.merges_twins:
        points = joint_codes([classes + 1, *space.points.astype(np.int64)])
        np.minimum.at(firsts := np.full(len(twins), len(twins), np.int32), points, twins)
        twins = firsts[points]
    searched = np.flatnonzero((twins == np.arange(len(twins))) & (classes >= 0))
    for rows in split_by(searched, classes):
        found = nearest(space.of(rows), search, threads)
        neighbours[rows] = np.append(rows, -1).astype(np.int32).take(found)
    return NeighbourGraph(twins, neighbours)


def split_by(rows: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    """These rows, class by class."""
    rows = rows[stable_order(classes[rows])]
    return np.split(rows, np.flatnonzero(np.diff(classes[rows])) + 1)


def plain_partners(graph: NeighbourGraph) -> np.ndarray:
    """Each neighbour equally often, as in the textbook. A row with none is its own partner."""
    rows, k = graph.neighbours.shape
    known = (graph.neighbours >= 0).sum(1, keepdims=True)
    slots = (np.arange(k) + np.arange(rows)[:, None]) % known.clip(1)
    return np.where(
        known > 0, np.take_along_axis(graph.neighbours, slots, axis=1), np.arange(rows)[:, None]
    ).astype(np.uint32)


def balanced_partners(graph: NeighbourGraph, threads: int | None = None) -> np.ndarray:
    """Symmetric edges, weighted so that every row is a partner as often as it is a base."""
    rows, k = graph.neighbours.shape
    sizes = np.bincount(graph.twins, minlength=rows)
    edges = np.zeros(rows + 1, np.int64), np.empty(2 * rows * k, np.uint32)
    kernels.symmetric_edges(graph.neighbours, *edges)
    parts = [slice(first, first + _PART_ROWS) for first in range(0, rows, _PART_ROWS)]

    def side_by_side(work: Callable[[slice], None]) -> None:
        list(in_order(work, parts, threads if len(parts) > 1 else 1))

    scales, rescaled = np.ones((2, rows))
    for _ in range(_ROUNDS):
        side_by_side(
            lambda part: kernels.rescale(edges, _SELF_EDGE, sizes, scales, part.start, rescaled[part])
        )
        scales[:] = rescaled

    # Small tables get more slots, as their rounding shows.
    partners = np.empty((rows, int(np.clip(2**16 // rows, max(k, 8 if k < 8 else 16), 1024))), np.uint32)
    offsets = 0.001 + 0.998 * uniform(stream("slots"), np.arange(rows))
    side_by_side(
        lambda part: kernels.fill_slots(
            edges, _SELF_EDGE, scales, graph.twins[part], offsets[part], partners[part]
        )
    )
    return _shared_among_twins(partners, graph.twins, sizes)


def _shared_among_twins(partners: np.ndarray, twins: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The rows that stand at a point take the slots that name it in turn."""
    crowded = (sizes > 1)[partners]
    points = partners[crowded]
    turns = np.empty(len(points), np.int64)
    turns[stable_order(points)] = np.arange(len(points))
    turns %= sizes[points]
    partners[crowded] = stable_order(twins)[(np.cumsum(sizes) - sizes)[points] + turns]
    return partners
