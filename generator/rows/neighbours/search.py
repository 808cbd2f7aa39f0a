"""Finding each row's nearest neighbours: exactly on small tables, by pynndescent on large ones."""

import logging
import sys
import warnings
from typing import NamedTuple

import numpy as np

from generator.kernels.random import hashed, stream
from generator.kernels.rows import neighbours as kernels
from generator.ordering import stable_order
from generator.rows.neighbours.distance import Space
from generator.threads import in_order

log = logging.getLogger(__name__)

#: The exact search is the faster up to about this many rows.
EXACT_ROWS = 150_000
#: The most points in a cluster of a local search. Among more points, a smaller cluster holds near ones too.
_LOCAL_ROWS, _FEWEST_LOCAL_ROWS = 8192, 2048
#: The points in a block, and the blocks in a page.
_BLOCK, _PAGE = 128, 64
#: Categories with more values than this are embedded as hashed codes of this length.
_CODE_LENGTH = 16


class Search(NamedTuple):
    """How neighbours are looked for."""

    k: int
    #: "exact", "approximate", "auto" for either by size, or "local": exact within clusters of bounded size.
    how: str = "auto"
    #: Whether equal rows count as one point.
    merges_twins: bool = True


def nearest(space: Space, search: Search, threads: int | None) -> np.ndarray:
    """For each point, the nearest others, nearest first; -1 where there are fewer."""
    size, k = space.points.shape[1], search.k
    found = np.full((size, k), -1, np.int32)
    if reach := min(k, size - 1):
        exact = search.how in ("exact", "local") or (search.how == "auto" and size <= EXACT_ROWS)
        find = _exact if exact or size <= 4 * k or not len(space.points) else _approximate
        local = min(_LOCAL_ROWS, max(_FEWEST_LOCAL_ROWS, 2**31 // size))
        clusters = _clusters(space, local if search.how == "local" else size, threads)

        def within(rows: np.ndarray) -> None:
            near = find(
                space._replace(points=space.points.take(rows, 1)), reach, 1 if len(clusters) > 2 else threads
            )
            found[rows, :reach] = np.where(near < 0, -1, rows[near])

        list(in_order(within, clusters, threads if len(clusters) > 2 else 1))
    return found


def _exact(space: Space, k: int, threads: int | None) -> np.ndarray:
    features, size = space.points.shape
    padded = np.arange(size + -size % _BLOCK).clip(max=size - 1).reshape(-1, _BLOCK)
    blocks = np.ascontiguousarray(space.points[:, padded].swapaxes(0, 1))
    ends = np.pad([blocks.min(2), blocks.max(2)], ((0, 0), (0, -len(blocks) % _PAGE), (0, 0)), "edge")
    ends = ends.reshape(2, ends.shape[1] // _PAGE, _PAGE, features)
    bounds = np.array([ends[0].min(1).T, ends[1].max(1).T]).copy(), ends.transpose(1, 0, 3, 2).copy()
    found = np.empty((size, k), np.int32)

    def search(first: int) -> None:
        kernels.nearest(
            blocks, bounds, space.penalties, space.squared, size, first, found[first : first + 2048]
        )

    list(in_order(search, range(0, size, 2048), threads if size > 2048 else 1))
    return found


def _clusters(space: Space, most: int, threads: int | None) -> list[np.ndarray]:
    """The points in clusters of at most that many, where each block is compact: a search reads little else.

    As in a k-d tree, each stretch of the order is cut in two along the feature in which it is widest.
    """
    order = np.arange(size := space.points.shape[1])

    def halves(rows: np.ndarray) -> list[np.ndarray]:
        """Reorder a stretch in place."""
        some = space.points.take(rows[:: len(rows) // 64], 1)
        apart, penalties = np.abs(some - np.roll(some, some.shape[1] // 2, axis=1)), space.penalties[:, None]
        widths = np.where(penalties > 0, penalties * (apart > 0), apart).sum(1, dtype=np.float64)
        line = space.points[widths.argmax()].take(rows)
        rising = stable_order(line)
        rows[:] = rows[rising]
        changes = np.flatnonzero(np.diff(line[rising])) + 1
        middle = changes[np.abs(changes - len(line) / 2).argmin()] if len(changes) else len(line) / 2
        blocks = max(round(middle / _BLOCK), 1 + len(line) // _BLOCK // 16)
        return np.split(rows, [_BLOCK * min(blocks, (len(line) - 1) // _BLOCK)])

    stretches = [order] if len(space.points) else []
    while stretches := [rows for rows in stretches if len(rows) > _BLOCK]:
        busy = threads if size > _LOCAL_ROWS * len(stretches) else 1
        stretches = [half for pair in in_order(halves, stretches, busy) for half in pair]
    return np.array_split(order, -(-size // most))


def _approximate(space: Space, k: int, threads: int | None) -> np.ndarray:
    """Take pynndescent's neighbours in an embedding, and theirs, and keep the nearest by true distance."""
    if "pynndescent" not in sys.modules:
        log.warning("Searching with pynndescent. Its first use on a machine compiles for a minute or two.")
    from pynndescent import NNDescent

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Failed to correctly find n_neighbors")
        # Only the Euclidean search is cached on disk, and one thread gives the same answer every time.
        # The later rounds are ours, which run on all threads.
        index = NNDescent(
            _embedded(space), n_neighbors=max(k + 10, 20), n_trees=5, n_iters=1, random_state=0, n_jobs=1
        )
    return _refined(space, _refined(space, index.neighbor_graph[0], k + 20, threads), k, threads)


def _refined(space: Space, guesses: np.ndarray, k: int, threads: int | None) -> np.ndarray:
    points, found = np.ascontiguousarray(space.points.T), np.empty((len(guesses), k), np.int32)

    def refine(first: int) -> None:
        kernels.refine(points, space.penalties, space.squared, guesses, first, found[first : first + 16384])

    list(in_order(refine, range(0, len(points), 16384), threads))
    return found


def _embedded(space: Space) -> np.ndarray:
    """Points whose Euclidean distances rank neighbours much as the space does."""
    parts = []
    for line, penalty in zip(space.points, space.penalties, strict=True):
        if not penalty:
            parts.append(line[:, None])
            continue
        mismatch = penalty**0.5 if space.squared else penalty
        values, codes = np.unique(line, return_inverse=True)
        if len(values) <= _CODE_LENGTH:
            bits, differing = (np.eye(len(values)), 2) if len(values) > 2 else (np.c_[[0, 1]], 1)
        else:
            random = hashed(stream("codes"), np.arange(len(values)))[:, None]
            bits, differing = random >> np.arange(_CODE_LENGTH, dtype=np.uint64) & 1, _CODE_LENGTH // 2
        parts.append((bits * mismatch / differing**0.5).astype(np.float32)[codes])
    return np.hstack(parts)
