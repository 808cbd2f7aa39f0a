"""A table in Parquet files, whose footers tell its size and extremes, and whose row groups are read apart."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import fs, parquet

from generator.errors import HundredfoldError
from generator.evaluation.excerpts import open_parquet
from generator.options.source import ReadOptions
from generator.schema.folders import quietly, tables_in
from generator.source.files import READ_ERRORS, find
from generator.source.formats.parquet import row_bytes
from generator.source.limits import PIECE_BYTES
from generator.source.locations import locate, reason, shown
from generator.source.tables import tidy
from generator.threads import in_order

# Reading a row group's first rows decodes a whole page, so fewer rows than these cost as much.
_PAGE_ROWS = 20_000
_FEWEST_PLACES, _MOST_PLACES, _PIECE_ROWS = 256, 4_096, 1 << 17

#: How many of the first rows to read, for some row groups by their numbers.
Excerpt = dict[int, int]


@dataclass(frozen=True)
class _File:
    filesystem: fs.FileSystem
    path: str
    footer: parquet.FileMetaData


class RowGroups:
    """The row groups that have rows, numbered across all the files, which share one schema."""

    def __init__(self, files: Sequence[_File]) -> None:
        self._groups = [
            (file, at)
            for file in files
            for at in range(file.footer.num_row_groups)
            if file.footer.row_group(at).num_rows
        ]
        self.schema: pa.Schema = files[0].footer.schema.to_arrow_schema()
        first = self._groups[0][0]
        with _reading(first.path), first.filesystem.open_input_file(first.path) as opened:
            width = 8 * len(self.schema) + row_bytes(opened, first.footer)
        self._piece_rows = min(_PIECE_ROWS, ceil(PIECE_BYTES / width))
        self.sizes = np.array([file.footer.row_group(at).num_rows for file, at in self._groups], np.int64)
        self.rows = int(self.sizes.sum())
        #: For each column, the bytes that a row takes in the files, unpacked.
        self.widths = dict.fromkeys(self.schema.names, 0.0)
        self._statistics: dict[str, list[Any]] = {name: [] for name in self.schema.names}
        for file, at in self._groups:
            group = file.footer.row_group(at)
            for chunk in map(group.column, range(group.num_columns)):
                path = chunk.path_in_schema
                name = path if path in self.widths else path.partition(".")[0]
                self.widths[name] = self.widths.get(name, 0) + chunk.total_uncompressed_size / self.rows
                if name == path:
                    self._statistics[name].append(chunk.statistics)

    def nulls(self, column: str) -> int | None:
        """A column's nulls in all rows, if the footers count them."""
        found = self._statistics[column]
        known = found and all(each and each.has_null_count for each in found)
        return sum(each.null_count for each in found) if known else None

    def extremes(self, column: str) -> np.ndarray | None:
        """The least and greatest value of each row group (groups x 2), for integers that state them."""
        found = self._statistics[column]
        if not pa.types.is_signed_integer(self.schema.field(column).type):
            return None
        known = all(each and each.has_min_max for each in found)
        return np.array([(each.min, each.max) for each in found], np.int64) if known else None

    def excerpt(self, share: float) -> Excerpt:
        """About that share of the rows, from evenly spaced row groups."""
        places = np.clip(share * self.rows // _PAGE_ROWS, _FEWEST_PLACES, _MOST_PLACES)
        chosen = self.spaced(len(self.sizes) if share == 1 else int(places))
        each = min(1, share * self.rows / self.sizes[chosen].sum())
        return {int(group): ceil(each * self.sizes[group]) for group in chosen}

    def whole(self, groups: np.ndarray) -> Excerpt:
        return {int(group): int(self.sizes[group]) for group in groups}

    def spaced(self, count: int) -> np.ndarray:
        """The numbers of up to so many evenly spaced row groups."""
        return np.unique((2 * np.arange(count) + 1) * len(self.sizes) // (2 * count))

    def read(self, excerpt: Excerpt, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """In pieces of a bounded size, in which text may be in dictionaries."""
        for group, left in excerpt.items():
            file, at = self._groups[group]
            with _reading(file.path), file.filesystem.open_input_file(file.path) as opened:
                step = ceil(left / ceil(left / self._piece_rows))
                batches = open_parquet(opened, file.footer).iter_batches(step, [at], columns, False)
                while left > 0:
                    yield tidy(pa.Table.from_batches([(batch := next(batches))[:left]]))
                    left -= len(batch)


def covered(values: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """Whether each value lies within any of the closed ranges (ranges x 2)."""
    begun = np.searchsorted(np.sort(ranges[:, 0]), values, "right")
    return begun > np.searchsorted(np.sort(ranges[:, 1]), values, "left")


def parquet_tables(folder: str, options: ReadOptions, names: Collection[str]) -> dict[str, RowGroups]:
    """Those of the named tables of a folder that have rows, and are plain Parquet files of one schema."""
    found = {}
    with quietly():
        for name, places in tables_in(folder, options).items():
            paths = []
            for place in places if name in names else ():
                filesystem, path = locate(place)
                root, below = find(filesystem, path, shown(place))
                # A folder such as year=2024 holds a column that its files lack.
                paths += [(filesystem, p, "=" not in p.removeprefix(root)) for p in below]
            if paths and all(is_plain and path.lower().endswith(".parquet") for _, path, is_plain in paths):
                files = list(in_order(lambda entry: _opened(*entry[:2]), paths))
                is_alike = all(file.footer.schema.equals(files[0].footer.schema) for file in files)
                if is_alike and any(file.footer.num_rows for file in files):
                    found[name] = RowGroups(files)
    return found


def _opened(filesystem: fs.FileSystem, path: str) -> _File:
    with _reading(path), filesystem.open_input_file(path) as file:
        return _File(filesystem, path, parquet.read_metadata(file))


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except READ_ERRORS as error:
        raise HundredfoldError(
            f"Can't read {path}: {reason(error, path).rstrip('.')}. Check that the file is complete."
        ) from None
