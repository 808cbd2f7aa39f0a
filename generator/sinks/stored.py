"""A finished output folder, read back as `Rows`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import pyarrow as pa

from generator.arrays import is_text
from generator.errors import HundredfoldError
from generator.sinks.folder import Folder
from generator.sinks.formats import format_of, parquet
from generator.sinks.manifest import Manifest
from generator.sinks.rows import WORST_BATCH_BYTES
from generator.source.origin import Origin
from generator.source.outputs import MANIFEST, REPAIR, SUCCESS, damaged
from generator.threads import usable_cores


@dataclass
class _Cursor:
    """An open shard: the rows already read from `row` on, and the batches that follow them."""

    row: int
    held: pa.RecordBatch
    rest: Iterator[pa.RecordBatch]

    def take(self, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        while self.row < stop:
            if not len(self.held):
                self.held = next(self.rest, None)
                if self.held is None:
                    raise pa.ArrowInvalid("It holds too few rows.")
            used = min(len(self.held), stop - self.row)
            if self.row + used > start:
                yield self.held[max(0, start - self.row) : used]
            self.row, self.held = self.row + used, self.held[used:]


class StoredRows:
    """Stretches that follow one another are cheap, and so is starting at one of `bounds`.

    Each shard is held to its checksum when it is first read.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.place, self.folder = os.fspath(folder), Folder(folder)
        self._manifest = manifest = self._finished_manifest()
        self.layout = manifest.layout
        self.count = manifest.layout.rows
        self.schema = manifest.read_schema()
        self.sorted_by = manifest.sorted_by
        # As far as the length of its batches tells.
        self.widest_row = WORST_BATCH_BYTES // manifest.layout.batch_rows
        self.fingerprint = manifest.rows_fingerprint
        self.origin = Origin(**manifest.job["origin"]) if "origin" in manifest.job else None
        self.format = manifest.layout.format
        self.bounds = range(0, self.count, manifest.layout.shard_rows)
        self._verified: set[int] = set()
        self._idle: list[_Cursor] = []
        self._lock = Lock()

    def batch(self, start: int, stop: int, dictionaries: bool = False) -> pa.RecordBatch:
        """Only Parquet shards have dictionaries to give."""
        pieces: list[pa.RecordBatch] = []
        while start < stop:
            shard = start // self.layout.shard_rows
            end = min(stop, self.layout.rows_of(shard).stop)
            try:
                pieces += self._read(shard, start, end)
            except (pa.ArrowInvalid, FileNotFoundError) as error:
                raise self._damaged(self.layout.name(shard)) from error
            start = end
        batch = pieces[0] if len(pieces) == 1 else pa.concat_batches([self._none, *pieces])
        return batch if dictionaries else batch.cast(self.schema)

    @cached_property
    def _none(self) -> pa.RecordBatch:
        """No rows, in the types that every shard is read as."""
        schema = self.schema
        if self.format == "parquet":
            with self._verified_file(0) as file:
                texts = pa.schema(f.with_type(pa.string()) if is_text(f.type) else f for f in schema)
                coded = parquet.with_dictionaries(file, texts)
            schema = pa.schema(c if pa.types.is_dictionary(c.type) else schema.field(c.name) for c in coded)
        return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], schema=schema)

    def _read(self, shard: int, start: int, stop: int) -> list[pa.RecordBatch]:
        cursor = self._idle_cursor(shard, start) or self._open(shard, start)
        pieces = list(cursor.take(start, stop))
        if stop < self.layout.rows_of(shard).stop:
            with self._lock:
                self._idle = [*self._idle[-max(8, usable_cores()) :], cursor]
        return pieces

    def _idle_cursor(self, shard: int, start: int) -> _Cursor | None:
        """The nearest cursor before `start`, if reading on from it beats opening the shard again."""
        reach = self.layout.shard_rows if self.format == "csv" else self.layout.batch_rows
        earliest = max(self.layout.rows_of(shard).start, start - reach)
        with self._lock:
            near = [cursor for cursor in self._idle if earliest <= cursor.row <= start]
            nearest = max(near, key=lambda cursor: cursor.row, default=None)
            self._idle = [cursor for cursor in self._idle if cursor is not nearest]
        return nearest

    def _open(self, shard: int, start: int) -> _Cursor:
        skip = start - self.layout.rows_of(shard).start
        rest = format_of(self.layout).read(self._verified_file(shard), self._none.schema, self.layout, skip)
        return _Cursor(start, self._none, rest)

    def _verified_file(self, shard: int) -> pa.NativeFile:
        name = self.layout.name(shard)
        if shard not in self._verified and not self.folder.is_intact(self._manifest.shards[shard]):
            raise self._damaged(name)
        self._verified.add(shard)
        return self.folder.open(name)

    def _finished_manifest(self) -> Manifest:
        folder = self.folder
        if folder.is_file() or (manifest := folder.manifest()) is None:
            raise HundredfoldError(
                f"{folder.shown} is not a folder with a {MANIFEST}. "
                "Give one that `hundredfold generate` wrote."
            )
        sizes = folder.sizes()
        if SUCCESS not in sizes or len(manifest.shards) != len(manifest.layout.shards):
            raise HundredfoldError(f"The job in {folder.shown} is unfinished. {REPAIR}")
        for shard in manifest.shards:
            if sizes.get(shard.name) != shard.size:
                raise self._damaged(shard.name)
        return manifest

    def _damaged(self, name: str) -> HundredfoldError:
        return damaged(name, self.folder.shown)
