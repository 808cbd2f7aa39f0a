"""A column that repeats one of a parent's: a line's price, or an invoice's copy of an address."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, is_number, is_text, wrap
from generator.kernels.random import shuffled, stream
from generator.learning.database.graph import Graph, Path
from generator.rules.rule import sample
from generator.schema.matching import plain

#: At least this share of the rows must be equal, and by chance at least this many would not be.
_LEAST_SHARE, _BY_CHANCE = 0.5, 8
_SAMPLE = 1000


class Repeat(NamedTuple):
    name: str
    path: Path
    #: The column of the path's last table.
    theirs: str
    #: Where the two are equal, or both null.
    rows: np.ndarray


class Likeness(NamedTuple):
    """How often a column equals one of an ancestor's."""

    name: str
    path: Path
    theirs: str
    #: The share of a sample's rows, or 0 if it is small or chance explains it.
    share: float


def compare_with_ancestors(graph: Graph, name: str, columns: Sequence[str]) -> Iterator[Likeness]:
    """Each of these columns with each of the ancestors' that has a like type."""
    table = graph.tables[name]
    own = {column: plain(table, column) for column in columns if not pa.types.is_nested(table[column].type)}
    for path in graph.paths(name) if own else ():
        rows = np.flatnonzero(path.rows >= 0)
        rows, parent = rows[sample(len(rows), _SAMPLE)], graph.tables[path.end]
        order = wrap(shuffled(stream("chance"), len(rows)))
        samples = {column: values.take(wrap(rows)) for column, values in own.items()}
        for other in (field.name for field in parent.schema if not pa.types.is_nested(field.type)):
            theirs = plain(parent, other).take(wrap(path.rows[rows]))
            for column, values in samples.items():
                if _comparable(values.type, theirs.type):
                    known = len(rows) - max(values.null_count, theirs.null_count)
                    equal = int(_equal(values, theirs).sum())
                    often = equal >= _LEAST_SHARE * known
                    evident = often and _beats_chance(values, theirs.take(order), equal, known)
                    yield Likeness(column, path, other, equal / known if evident else 0.0)


def closest(compared: Iterable[Likeness], wanted: Callable[[Likeness], bool | None]) -> list[Likeness]:
    """For each column, the ancestor's that it repeats, if any. `wanted` can overrule the evidence."""
    best: dict[str, Likeness] = {}
    for found in compared:
        share = {True: 2.0, False: 0.0, None: found.share}[wanted(found)]
        if share > (best[found.name].share if found.name in best else 0):
            best[found.name] = found._replace(share=share)
    return list(best.values())


def as_repeat(graph: Graph, table: str, found: Likeness) -> Repeat:
    name, path, other, _ = found
    own = plain(graph.tables[table], name)
    theirs = plain(graph.tables[path.end], other).take(wrap(path.rows.clip(0), valid=path.rows >= 0))
    blank = flags(own.is_null()) & flags(theirs.is_null())
    return Repeat(name, path, other, (_equal(own, theirs) | blank) & (path.rows >= 0))


def _comparable(first: pa.DataType, second: pa.DataType) -> bool:
    numbers = pa.types.is_floating(first) and is_number(second)
    return (
        first == second
        or numbers
        or all(map(is_text, (first, second)))
        or (pa.types.is_decimal(first) and pa.types.is_decimal(second) and first.scale >= second.scale)
    )


def _equal(first: pa.Array, second: pa.Array) -> np.ndarray:
    return flags(pc.equal(first, second.cast(first.type, safe=False)))


def _beats_chance(values: pa.Array, mixed: pa.Array, equal: int, known: int) -> bool:
    both = flags(values.is_valid()) & flags(mixed.is_valid())
    unequal = known * (1 - _equal(values, mixed).sum() / max(1, both.sum()))
    # Nearly always equal, or equal in most rows where chance would make it so in few.
    return bool(unequal >= max(_BY_CHANCE, (2 if unequal > 0.8 * known else 10) * (known - equal)))
