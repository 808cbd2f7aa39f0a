"""What to keep of each table of a database, and how much of a large one to read for that.

Work is counted in units of about one integer decoded from Parquet.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from generator.evaluation.database.row_groups import RowGroups
from generator.evaluation.key_samples import KeySample
from generator.schema import Columns, Link, Schema

# The work for all the columns of excerpts, and for whole columns beyond those.
_EXCERPT_WORK, _COLUMN_WORK = 1e9, 1.5e9
# The distinct values that are held of all keys and links together, and of each.
_ALL_KEYS, _FEWEST_KEYS, _MOST_KEYS = 8_000_000, 5_000, 3_000_000
_CHECKED_VALUES = 100_000
_HASH_WORK, _TEXT_HASH_WORK, _COUNT_WORK, _TEXT_COUNT_WORK = 0.5, 30, 2, 5


@dataclass(frozen=True)
class Need:
    """A sample of a table by a hash of `key`: of the key's values and counts, or of rows with `columns`."""

    table: str
    key: Columns
    columns: Columns = ()

    @property
    def names(self) -> set[str]:
        return {*self.key, *self.columns}


@dataclass(frozen=True)
class Family:
    """Columns of some parents and of all their children. With none, the link's two ends are only counted."""

    link: Link
    of_child: Columns = ()
    of_parent: Columns = ()

    @property
    def needs(self) -> tuple[Need, Need]:
        link = self.link
        return Need(link.child, link.columns, self.of_child), Need(link.parent, link.key, self.of_parent)


@dataclass
class Plan:
    """`most` rows of each table are sampled evenly. `stored` has the tables that can be read in part."""

    schema: Schema
    most: int
    stored: Mapping[str, RowGroups] = field(default_factory=dict)
    #: For each table that is read in part, the share of its rows.
    excerpts: dict[str, float] = field(default_factory=dict)
    #: The needs of such tables that are met from all rows nonetheless, by reading just their columns.
    apart: set[Need] = field(default_factory=set)
    _sizes: dict[Need, tuple[int, float]] = field(default_factory=dict)
    # Needs whose values are known to fit, so that none is hashed.
    _small: set[Need] = field(default_factory=set)
    # Needs that are of use only together.
    _groups: list[tuple[Need, ...]] = field(default_factory=list)

    @property
    def needs(self) -> list[Need]:
        return list(self._sizes)

    def add_constraints(self, checked: Iterable[Need] = ()) -> None:
        """Every key and link, and the columns of CHECKs. Keys of large tables get more room."""
        keys: list[tuple[str, tuple[Need, ...]]]
        keys = [(table.name, (Need(table.name, key),)) for table in self.schema.tables for key in table.keys]
        keys += [(link.parent, Family(link).needs) for link in self.schema.links]
        rows = {table.name: table.source_rows for table in self.schema.tables}
        total = max(1, sum(rows[name] for name, _ in keys))
        for name, needs in keys:
            most = int(np.clip(_ALL_KEYS * max(1 / len(keys), rows[name] / total), _FEWEST_KEYS, _MOST_KEYS))
            self._add(needs, max(most, rows[name]), name)
        for need in checked:
            self._add((need,), _CHECKED_VALUES)

    def add_families(self, families: Iterable[Family]) -> None:
        for family in families:
            self._add(family.needs, self.most, family.link.child)

    def sample_for(self, need: Need) -> KeySample:
        most, share = self._sizes[need]
        read = 1 if self.is_whole(need) else self.excerpts[need.table]
        return KeySample(need.key, most, need.columns, min(1, share / read))

    def limit_work(self) -> None:
        """Choose `excerpts` and `apart`. Small tables are read whole, and large ones share what is left."""
        work = Counter({name: self._decoding(name, table.widths) for name, table in self.stored.items()})
        for need in filter(self._is_stored, self._sizes):
            work[need.table] += self._keeping(need)
        left = _EXCERPT_WORK
        for done, name in enumerate(sorted(work, key=work.__getitem__)):
            allowed = min(work[name], left / (len(work) - done))
            left -= allowed
            if allowed < work[name]:
                self.excerpts[name] = allowed / work[name]

        def cost(needs: tuple[Need, ...]) -> float:
            unmet = [need for need in filter(self._is_stored, needs) if not self.is_whole(need)]
            return sum(self._decoding(need.table, need.names) + self._keeping(need) for need in unmet)

        # No link can be checked without all of its parent's key, so those come first, and families last.
        parents = {(Family(link).needs[1],) for link in self.schema.links}
        left += _COLUMN_WORK
        for needs in sorted(self._groups, key=lambda g: (g not in parents, bool(g[0].columns), cost(g))):
            if cost(needs) <= left:
                left -= cost(needs)
                self.apart |= {need for need in filter(self._is_stored, needs) if not self.is_whole(need)}

    def is_whole(self, need: Need) -> bool:
        """Whether its sample is drawn from all of the table's rows."""
        return need.table not in self.excerpts or need in self.apart

    def _add(self, needs: tuple[Need, ...], most: int, like: str | None = None) -> None:
        """The samples would be about as large as the table `like`, if nothing were left out."""
        rows = self.stored[like].rows if like and like in self.stored else 0
        size = most, 1.0 if rows <= most else 0.95 * most / rows
        self._groups.append(needs)
        self._small |= set(needs) if 0 < rows <= most else set()
        for need in needs:
            self._sizes[need] = max(size, self._sizes.get(need, size))

    def _is_stored(self, need: Need) -> bool:
        return need.table in self.stored and need.names <= set(self.stored[need.table].schema.names)

    def _decoding(self, name: str, columns: Iterable[str]) -> int:
        table = self.stored[name]
        return round(table.rows * sum(0.5 + table.widths[column] / 16 for column in columns))

    def _keeping(self, need: Need) -> int:
        table = self.stored[need.table]
        kinds = [table.schema.field(name).type for name in need.key]
        are_quick = [pa.types.is_integer(kind) or pa.types.is_temporal(kind) for kind in kinds]
        hashing = sum(_HASH_WORK if is_quick else _TEXT_HASH_WORK for is_quick in are_quick)
        counting = (_COUNT_WORK if all(are_quick) else _TEXT_COUNT_WORK) * self._sizes[need][1]
        return round(table.rows * (counting + hashing * (need not in self._small)))
