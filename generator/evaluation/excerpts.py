"""Reading a share of a file, at evenly spaced places, without reading what lies between them."""

import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from typing import ClassVar

import numpy as np
import pyarrow as pa
from pyarrow import fs, parquet

from generator.arrays import wrap
from generator.options.source import ReadOptions
from generator.source.files import read_file
from generator.source.formats.delimited import read_delimited
from generator.source.formats.parquet import dictionary_columns, row_bytes
from generator.source.formats.signatures import CODECS, codec_of, format_of
from generator.source.limits import PIECE_BYTES
from generator.source.tables import PIECE_ROWS, tidy

# Decoding a cell of Parquet, or unpacking a byte of it, counts as reading this many bytes of another format.
_PARQUET_COST = 0.25
_BATCH_COST = 1e6  # decoded at a time
# Compressed text is taken to unpack to this many times its size.
_PACKING = 8
# Bytes that may be unpacked, for each one kept.
_MOST_UNPACKED = 16
# Rows that a block of text must span. Those cut at its ends are lost, and long ones are cut most often.
_BLOCK_ROWS = 32
_TEXT = re.compile(r"(?i)\.([ctp]sv|txt)(\.(gz|zst|bz2|lz4))?$")
# Whole lines, in which each quote that opens a cell closes one.
_ROWS = re.compile(rb'(?<=\n)(?:[^"\n]*+(?:(?<![^,;|\s])"[^"]*+(?:""[^"]*+)*+"(?=[,;|\s])[^"\n]*+)*+\n)++')


@dataclass
class File:
    """A file that can only be read whole. `cost` is the work of doing so, in bytes."""

    filesystem: fs.FileSystem
    path: str
    options: ReadOptions
    cost: float = 0
    rows: float = 0  # known, or estimated once the file has been read
    places: int = 1  # how many separate stretches are read
    counted: bool = True  # whether `rows` is exact
    only_start: bool = False  # whether reading stopped well before the end
    keep: float = 1  # the share of the rows read that is worth passing on, if all files' rows are known
    #: For a sorted output: how many times the usual bytes, and places, can be read in a few seconds more.
    closer_look: ClassVar[tuple[float, int]] = (1, 1)

    def excerpt(self, share: float) -> Iterator[pa.Table]:
        """About that share of the file's rows, in order, none twice. Updates `rows` and `places`."""
        for piece in read_file(self.filesystem, self.path, self.path, self.options, None):
            self.rows += len(piece)
            yield piece


class Parquet(File):
    """A row group can only be decoded from its start, so its first rows stand for any stretch of it."""

    closer_look = (24, 16)

    def excerpt(self, share: float) -> Iterator[pa.Table]:
        with self.filesystem.open_input_file(self.path) as file:
            footer, random = parquet.read_metadata(file), np.random.default_rng(0)
            table = open_parquet(file, footer)
            most_rows = ceil(PIECE_BYTES / row_bytes(file, footer))
            for group, rows in self._wanted(footer, share).items():
                count = min(rows, int(rows * self.keep + random.random()))
                kept = one_from_each(count, rows, random)
                step = min(most_rows, ceil(rows / ceil(rows * self.cost / self.rows / _BATCH_COST)))
                batches = table.iter_batches(step, [group])
                while len(kept):
                    batch = next(batches)
                    yield _taken(batch, kept[kept < len(batch)])
                    kept = kept[kept >= len(batch)] - len(batch)

    def _wanted(self, footer: parquet.FileMetaData, share: float) -> Counter[int]:
        """How many rows to decode of each row group."""
        sizes = [footer.row_group(k).num_rows for k in range(footer.num_row_groups)]
        wanted: Counter[int] = Counter()
        if len(sizes) <= self.places:
            wanted.update({group: round(size * share) for group, size in enumerate(sizes)})
        else:
            for group, start, stop in _windows(sizes, share, self.places):
                wanted[group] += round(stop) - round(start)
        self.places = len(+wanted)
        return +wanted


class Arrow(File):
    """An Arrow file, whose batches can be entered anywhere."""

    closer_look = (10, 8)

    def excerpt(self, share: float) -> Iterator[pa.Table]:
        self.counted = share == 1
        for index, start, stop in _windows([1] * self._open().num_record_batches, share, self.places):
            # Opened anew and copied, since every page that a mapping has touched counts as memory.
            batch = self._open().get_batch(index)
            rows = batch[round(start * len(batch)) : round(stop * len(batch))]
            rows.validate(full=True)  # damaged offsets could crash the process
            self.rows += len(rows) / share
            for at in range(0, len(rows), PIECE_ROWS):
                yield _taken(rows[at : at + PIECE_ROWS], np.arange(min(PIECE_ROWS, len(rows) - at)))

    def _open(self) -> pa.ipc.RecordBatchFileReader:
        local = isinstance(self.filesystem, fs.LocalFileSystem)
        return pa.ipc.open_file((pa.memory_map if local else self.filesystem.open_input_file)(self.path))


class Delimited(File):
    """Compressed text can't be entered in the middle, so a long file is only sampled near its start."""

    closer_look = (2.5, 128)

    def excerpt(self, share: float) -> Iterator[pa.Table]:
        blocks, length = self._blocks(share) if share < 1 else ([], 0)
        head = blocks and _ROWS.match(b"\n" + blocks[0].removeprefix(BOM_UTF8), 1)
        if not head:
            yield from super().excerpt(share)
            return
        # A block may begin inside a quoted cell. Lines read from there soon fail, so the longest run wins.
        text = b"".join([head[0], *(max(_ROWS.findall(block), key=len, default=b"") for block in blocks[1:])])
        self.counted, self.places = False, len(blocks)
        blocks.clear()
        stream = io.TextIOWrapper(io.BytesIO(text), self.options.encoding, newline="")
        for piece in read_delimited(stream, f"A sample of {self.path}", self.options):
            self.rows += len(piece) * length / len(text)
            yield piece

    def _blocks(self, share: float) -> tuple[list[bytes], float]:
        """Evenly spaced bytes, and the length of the whole text."""
        blocks: list[bytes] = []
        with self.filesystem.open_input_file(self.path) as file:
            packed = codec_of(file)
            stream = pa.input_stream(file, compression=packed)
            size, passed = max(int(self.cost * share / self.places), self._least_block(packed)), 0
            self.places = min(self.places, ceil(self.cost * share / size))
            gap = int(size * (min(1 / share, _MOST_UNPACKED) if packed else 1 / share)) - size
            # Text that packs better than expected gets more blocks, as far as unpacking it is affordable.
            most = self.places * (min(2, size * _MOST_UNPACKED / (size + gap)) if packed else 1)
            while len(blocks) < most and (block := stream.read(size)):
                blocks.append(block)
                passed += len(block) + (_read_past(stream, gap) if packed else _seek_past(file, gap))
            self.only_start = file.tell() < 0.99 * file.size()
            return blocks, passed * file.size() / max(file.tell(), 1)

    def _least_block(self, packed: str | None) -> int:
        """The fewest bytes worth reading at one place: the header and a few dozen rows."""
        with self.filesystem.open_input_stream(self.path, compression=packed) as stream:
            header, _, rows = stream.read(1 << 18).partition(b"\n")
        return len(header) + _BLOCK_ROWS * (1 + len(rows) // (1 + rows.count(b"\n")))


def reader_for(filesystem: fs.FileSystem, path: str, options: ReadOptions) -> File:
    """The reader for a file's format, with its cost worked out."""
    with filesystem.open_input_file(path) as file:
        found, size = format_of(file), file.size()
        if found == "parquet":
            footer = parquet.read_metadata(file)
            unpacked = sum(footer.row_group(k).total_byte_size for k in range(footer.num_row_groups))
            cost = (footer.num_rows * footer.num_columns + unpacked) * _PARQUET_COST
            return Parquet(filesystem, path, options, cost, footer.num_rows)
    if found == "arrow":
        return Arrow(filesystem, path, options, size)
    if _TEXT.search(path) and b"a\n" in "a\n".encode(options.encoding):
        return Delimited(filesystem, path, options, size * (_PACKING if found in CODECS else 1))
    return File(filesystem, path, options)


def one_from_each(count: int, rows: int, random: np.random.Generator) -> np.ndarray:
    """A random row from each of `count` even stretches of so many rows, which share no row."""
    edges = np.arange(count + 1) * rows // max(count, 1)
    return random.integers(edges[:-1], edges[1:])


def _taken(batch: pa.RecordBatch, rows: np.ndarray) -> pa.Table:
    table = pa.Table.from_batches([batch])
    try:
        return table.take(wrap(rows))
    except pa.ArrowNotImplementedError:  # Polars stores text as views
        return tidy(table).take(wrap(rows))


def open_parquet(file: pa.NativeFile, footer: parquet.FileMetaData) -> parquet.ParquetFile:
    """For reading the first rows of row groups, with no read ahead."""
    return parquet.ParquetFile(
        file,
        metadata=footer,
        read_dictionary=dictionary_columns(footer),
        coerce_int96_timestamp_unit="us",
        page_checksum_verification=True,
        pre_buffer=False,
        buffer_size=1 << 16,
    )


def _windows(sizes: list[int], share: float, places: int) -> Iterator[tuple[int, float, float]]:
    """Even windows over chunks of these sizes, each as its chunk and its start and stop inside that."""
    edges = np.cumsum([0, *sizes])
    for place in range(places):
        low, high = ((place + (1 + side * share) / 2) * edges[-1] / places for side in (-1, 1))
        for chunk in range(np.searchsorted(edges, low, "right") - 1, np.searchsorted(edges[:-1], high)):
            yield chunk, max(low - edges[chunk], 0), min(high - edges[chunk], sizes[chunk])


def _seek_past(file: pa.NativeFile, gap: int) -> int:
    gap = min(gap, file.size() - file.tell())
    file.seek(gap, io.SEEK_CUR)
    return gap


def _read_past(stream: pa.NativeFile, gap: int) -> int:
    return sum(len(stream.read_buffer(min(1 << 20, gap - at))) for at in range(0, gap, 1 << 20))
