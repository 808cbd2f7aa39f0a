"""An even, repeatable sample of a stream of rows, in bounded memory."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from generator.arrays import wrap
from generator.source import limits


def priorities_of(rows: np.ndarray) -> np.ndarray:
    """Row numbers times the golden ratio, modulo 2^64. The rows of lowest priority are a sample.

    It is even at every share, and doesn't fall into step with a weekly cycle as "every kth row" does.
    """
    return rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def sample(pieces: Iterable[pa.Table], rows: int | None) -> tuple[pa.Table, int]:
    """At most `rows` rows, or as many as the limits allow, in order; and the number of rows seen."""
    held: list[pa.Table] = []
    priorities: list[np.ndarray] = []
    highest = np.uint64(2**64 - 1)
    seen = size = count = width = 0
    for piece in pieces:
        priority = priorities_of(np.arange(seen, seen + len(piece)))
        seen, size, width = seen + len(piece), size + piece.nbytes, max(width, piece.num_columns)
        most = rows or _affordable(width, size / seen)
        if not (kept := priority <= highest).all():
            piece, priority = piece.filter(wrap(kept)), priority[kept]
        held.append(piece)
        priorities.append(priority)
        count += len(piece)
        if count > 1.25 * most:
            held, priorities = _lowest(held, priorities, most)
            highest, count = priorities[0].max(), most
    if count and count > most:
        held, priorities = _lowest(held, priorities, most)
    return joined(held), seen


def joined(pieces: list[pa.Table]) -> pa.Table:
    """One table. A column that a piece lacks is null there."""
    if not pieces:
        return pa.schema([]).empty_table()
    return pa.concat_tables(pieces, promote_options="permissive")


def _affordable(width: int, row_bytes: float) -> int:
    """The most rows of that width and size that the limits allow in a sample."""
    by_size = int(limits.SAMPLE_BYTES / max(row_bytes, 1))
    return max(1, min(limits.SAMPLE_ROWS, limits.SAMPLE_CELLS // width, by_size))


def _lowest(
    held: list[pa.Table], priorities: list[np.ndarray], most: int
) -> tuple[list[pa.Table], list[np.ndarray]]:
    """The `most` rows of lowest priority, as one piece, and their priorities."""
    priority = np.concatenate(priorities)
    kept = priority <= np.partition(priority, most - 1)[most - 1]
    return [joined(held).filter(wrap(kept))], [priority[kept]]
