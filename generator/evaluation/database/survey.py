"""Reading the tables of a database, to keep all that judging it needs in bounded memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.arrays import is_text
from generator.evaluation.alignment import plain
from generator.evaluation.database.planning import Family, Need, Plan
from generator.evaluation.database.row_groups import covered
from generator.evaluation.excerpts import one_from_each
from generator.evaluation.key_samples import ALL, KeySample, hashes
from generator.schema import Columns, Link, Schema
from generator.schema.opening import blamed_on
from generator.schema.sources import Reader
from generator.source.sampling import joined, sample

#: How many links a join follows up from a table.
HOPS = 2
# The row groups of a child that are read for some whole families, and the most of its parent.
_CHILD_GROUPS, _PARENT_GROUPS = 4, 16


@dataclass(frozen=True)
class Ends:
    """Rows of a link's child and of its parent, for the same `share` of the key's values."""

    children: pa.Table
    parents: pa.Table
    share: float


@dataclass
class Surveyed:
    """What was seen of one table."""

    #: The even sample, as it was read.
    cells: pa.Table
    rows: int = 0
    rows_read: int = 0
    #: The number of stretches that the rows were read from, if some were left out.
    places: int | None = None
    #: In the rows that were read: each column's nulls, and the values that pass its declared length.
    nulls: Counter[str] = field(default_factory=Counter)
    too_long: Counter[str] = field(default_factory=Counter)
    #: The rows that are 1, 2, ... links above an even sample.
    above: list[pa.Table] = field(default_factory=list)

    @property
    def share(self) -> float:
        return self.rows_read / self.rows if self.places else 1


class Survey:
    """An even sample of each table, the rows that it refers to, and the samples that the plan needs.

    `typed` gives types to cells of the named table. `lengths` has the declared lengths of tables' columns.
    """

    def __init__(
        self,
        readers: Mapping[str, Reader],
        plan: Plan,
        typed: Callable[[str, pa.Table], pa.Table],
        lengths: Mapping[str, Mapping[str, int]],
    ) -> None:
        self.plan, self._typed, self._lengths = plan, typed, lengths
        self.tables: dict[str, Surveyed] = {}
        self._samples: dict[Need, KeySample] = {}
        pool = ThreadPoolExecutor(1)
        try:
            apart = {need: pool.submit(self._read_apart, need) for need in plan.needs if need in plan.apart}
            for name in filter(readers.__contains__, _children_first(plan.schema)):
                with blamed_on(name):
                    self._scan(name, readers[name])
            for need, future in reversed(apart.items()):  # This thread takes work from the other end.
                self._samples[need] = self._read_apart(need) if future.cancel() else future.result()
        finally:
            pool.shutdown(cancel_futures=True)
        pa.default_memory_pool().release_unused()

    def has(self, link: Link) -> bool:
        """Whether the tables and columns of a link are there."""
        return self.holds(link.child, link.columns) and self.holds(link.parent, link.key)

    def holds(self, name: str, columns: Iterable[str]) -> bool:
        return name in self.tables and set(columns) <= set(self.tables[name].cells.column_names)

    def follows(self, link: Link) -> bool:
        """Whether the sampled children's parents are held. In a cycle, a large parent may have come first."""
        order = list(self.tables)
        return self.has(link) and (
            self._is_held(link.parent) or order.index(link.child) < order.index(link.parent)
        )

    def referred_to(self, name: str) -> pa.Table:
        """Of the rows that were read, those that the samples of other tables lead to, and maybe more."""
        table = self.tables[name]
        return self._typed(name, table.cells if self._is_held(name) else joined(table.above))

    def values(self, need: Need) -> tuple[pa.Table, float]:
        """A sample, and about the share of the table's rows that it stands for."""
        held = self._samples[need]
        return self._typed(need.table, held.rows()), held.share * self.share_read(need)

    def share_read(self, need: Need) -> float:
        return 1 if self.plan.is_whole(need) else self.tables[need.table].share

    def ends(self, family: Family) -> Ends | None:
        """None if a column is missing. Of a table that was read in part, some rows may be."""
        if not set(family.needs) <= self._samples.keys():
            return None
        return self._ends(family.link, *(self._samples[need] for need in family.needs))

    def whole_families(self, family: Family) -> Ends | None:
        """A fair sample of parents with all of their children, if the plan could afford one."""
        return self.ends(family) if all(map(self.plan.is_whole, family.needs)) else None

    def nearby_families(self, family: Family) -> Ends | None:
        """Parents with all of their children in a few row groups, as the extremes of the others prove."""
        link, stored = family.link, self.plan.stored
        if not (set(family.needs) <= self._samples.keys() and {link.child, link.parent} <= stored.keys()):
            return None
        child, parent = stored[link.child], stored[link.parent]
        spans, above = child.extremes(link.columns[0]), parent.extremes(link.key[0])
        if spans is None or above is None:
            return None
        read = child.spaced(_CHILD_GROUPS)
        meet = (above[:, :1] <= spans[read, 1]) & (spans[read, 0] <= above[:, 1:])
        if not len(wanted := np.flatnonzero(meet.any(axis=1))[:_PARENT_GROUPS]):
            return None
        children, parents = (KeySample(need.key, self.plan.most, need.columns) for need in family.needs)
        for piece in child.read(child.whole(read), children.names):
            children.add(piece)
        for piece in parent.read(parent.whole(wanted), parents.names):
            keys = piece[link.key[0]].to_numpy()
            parents.add(piece.filter(covered(keys, spans[read]) & ~covered(keys, np.delete(spans, read, 0))))
        return self._ends(link, children, parents)

    def _ends(self, link: Link, child: KeySample, parent: KeySample) -> Ends:
        bound = min(child, parent, key=lambda held: held.share).bound
        children, parents = child.rows(bound), parent.rows(bound)
        return Ends(self._typed(link.child, children), self._typed(link.parent, parents), bound / ALL)

    def _is_held(self, name: str) -> bool:
        return len(self.tables[name].cells) == self.tables[name].rows

    def _read_apart(self, need: Need) -> KeySample:
        stored, held = self.plan.stored[need.table], self.plan.sample_for(need)
        with blamed_on(need.table):
            for piece in stored.read(stored.excerpt(1), held.names):
                held.add(piece)
            held.rows()
        return held

    def _scan(self, name: str, read: Reader) -> None:
        plan, keep, stored = self.plan, 1.0, self.plan.stored.get(name)
        excerpt = stored.excerpt(plan.excerpts.get(name, 1)) if stored else {}
        pieces = stored.read(excerpt) if stored else read()
        if stored:
            keep = min(1, 1.1 * plan.most / sum(excerpt.values()))
        first = next(pieces)
        seen = Surveyed(plain(first[:0]))
        needs = [n for n in plan.needs if n.table == name and n.names <= set(first.column_names)]
        samples = {need: plan.sample_for(need) for need in needs if need not in plan.apart}
        wanted = [self._wanted(name, hop, first.column_names) for hop in range(HOPS)]
        above = [[seen.cells] for _ in wanted]
        random = np.random.default_rng(0)

        def examined(piece: pa.Table) -> pa.Table:
            for column in seen.cells.schema:  # A piece of JSON may lack one.
                if column.name not in piece.column_names:
                    piece = piece.append_column(column, pa.nulls(len(piece), column.type))
            self._tally(name, piece, seen)
            for held in samples.values():
                held.add(piece)
            hashed = {key: hashes(piece, key) for key in {key for keys in wanted for key in keys}}
            for found, keys in zip(above, wanted, strict=True):
                if np.any(hits := [known.has(hashed[key]) for key, known in keys.items()]):
                    found.append(plain(piece.filter(np.any(hits, axis=0))))
            if keep < 1:
                count = int(len(piece) * keep + random.random())
                piece = piece.take(one_from_each(count, len(piece), random))
            return plain(piece)

        cells, _ = sample(filter(len, map(examined, chain([first], pieces))), plan.most)
        seen.cells, seen.above = cells if len(cells) else seen.cells, list(map(joined, above))
        seen.rows = stored.rows if stored else seen.rows_read
        seen.places = len(excerpt) if seen.rows_read < seen.rows else None
        self.tables[name] = seen
        for need, held in samples.items():
            held.rows()
            self._samples[need] = held

    def _tally(self, name: str, piece: pa.Table, seen: Surveyed) -> None:
        seen.rows_read += len(piece)
        for column in piece.column_names:
            seen.nulls[column] += piece[column].null_count
        for column, length in self._lengths.get(name, {}).items():
            if column in piece.column_names:
                seen.too_long[column] += count_longer(piece[column], length)

    def _wanted(self, name: str, hop: int, columns: list[str]) -> dict[Columns, "_Hashes"]:
        """For each key of a table, the hashes that rows `hop` links above a sample refer to."""
        wanted: dict[Columns, list[np.ndarray]] = {}
        for link in self.plan.schema.links_to(name):
            if self.holds(link.child, link.columns) and set(link.key) <= set(columns):
                child = self.tables[link.child]
                if len(rows := child.above[hop - 1] if hop else child.cells):
                    wanted.setdefault(link.key, []).append(hashes(rows, link.columns))
        return {key: _Hashes(np.concatenate(found)) for key, found in wanted.items()}


def count_longer(values: pa.ChunkedArray, length: int) -> int:
    """The texts of more characters than that. As in SQL, spaces at the end don't count."""
    count = 0
    for chunk in values.chunks:
        words = chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk
        if is_text(words.type) and (pc.max(pc.binary_length(words)).as_py() or 0) > length:
            long = pc.greater(pc.utf8_length(pc.utf8_rtrim(words, " ")), length)
            count += (long if words is chunk else long.take(chunk.indices)).true_count
    return count


class _Hashes:
    """A set of uint64. A table of their leading bits spares most values the search."""

    def __init__(self, values: np.ndarray) -> None:
        self._sorted, bits = np.sort(values), min(23, len(values).bit_length() + 5)
        self._shift, self._marked = np.uint64(64 - bits), np.zeros(1 << bits, bool)
        self._marked[values >> self._shift] = True

    def has(self, values: np.ndarray) -> np.ndarray:
        found = self._marked.take((values >> self._shift).view(np.int64))
        likely = values[at := np.flatnonzero(found)]
        found[at] = self._sorted.take(np.searchsorted(self._sorted, likely), mode="clip") == likely
        return found


def _children_first(schema: Schema) -> list[str]:
    """In a cycle the larger table goes first, since a small parent is held whole anyway."""
    left = {table.name: {k.child for k in schema.links_to(table.name)} for table in schema.tables}
    sizes = {table.name: table.source_rows for table in schema.tables}
    order = []
    while left:
        order.append(min(left, key=lambda n: (any(c in left and c != n for c in left[n]), -sizes[n])))
        del left[order[-1]]
    return order
