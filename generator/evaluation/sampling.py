"""An even sample of an output of any size, taken in bounded time and memory."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import ceil, inf
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from generator.errors import HundredfoldError
from generator.evaluation.alignment import plain
from generator.evaluation.excerpts import File, Parquet, reader_for
from generator.evaluation.key_samples import KeySample
from generator.evaluation.runs import alike, ranks, run_length
from generator.options.evaluate import EvaluateOptions
from generator.options.source import ReadOptions
from generator.schema.folders import quietly
from generator.source import read_pieces
from generator.source.cells import is_untyped, strays, untyped_field, with_types
from generator.source.files import READ_ERRORS, with_partitions
from generator.source.finding import find
from generator.source.locations import locate, reason, shown
from generator.source.sampling import sample
from generator.source.tables import read_memory, spare_columns, tidy

# The most that a sample holds by default.
_ROWS, _CELLS, _BYTES = 300_000, 10_000_000, 256 << 20
_BYTES_PER_CELL = 6  # that are read, for each cell that the sample may hold
_PLACES, _COLUMN_PLACES = 256, 8_000
_MOST_FILES = 2_000
_CELLS_READ_WHOLE = 200_000_000  # to find all rows of some owners


@dataclass(frozen=True)
class Sample:
    """Rows of the output, shuffled. `declared` has the types that it states; CSV states none."""

    table: pa.Table
    #: How many rows, from the first, count toward the scores. All count toward validity.
    scored: int
    declared: dict[str, pa.DataType]
    #: For each column of text that was given a type, the cells that don't fit it. They are null in `table`.
    strays: dict[str, pa.Array]
    rows: int  # in the whole output
    counted: bool  # whether `rows` is exact
    manner: str  # where the rows were taken from, as the end of a sentence

    def __str__(self) -> str:
        if len(self.table) == self.rows:
            return f"Judged all {self.rows:,} rows of the output."
        total = f"{self.rows:,}" if self.counted else f"about {int(float(f'{self.rows:.3g}')):,}"
        text = f"Judged {len(self.table):,} of {total} output rows, {self.manner}."
        if self.scored < len(self.table):
            text += (
                f" They come in runs of like rows, so {self.scored:,} were scored, about one for each run, "
                "beside as few real rows. --read-all gives finer figures."
            )
        return text


class Output(Protocol):
    """The rows that imitate one table."""

    def sample(self, scored: Collection[str]) -> Sample:
        """An even sample. `scored` names the columns that it must be fair to."""

    def by_owner(self, sample: Sample, owner: str, columns: list[str]) -> pa.Table | None:
        """All rows of some values of `owner`, or None if finding them would take too long."""


@dataclass(frozen=True)
class TableOutput:
    """A file, folder, glob or table in memory."""

    place: Any
    source: pa.Table
    chosen: EvaluateOptions
    options: ReadOptions

    def sample(self, scored: Collection[str]) -> Sample:
        return take_sample(self.place, self.source, scored, self.chosen, self.options)

    def by_owner(self, sample: Sample, owner: str, columns: list[str]) -> pa.Table | None:
        if len(sample.table) == sample.rows:
            return sample.table
        if sample.rows * len(self.source.schema) > _CELLS_READ_WHOLE and not self.chosen.read_all:
            return None
        held, seen = KeySample((owner,), len(sample.table), (owner, *columns)), False
        with quietly():
            for piece in read_pieces(self.place, self.options):
                if {owner, *columns} <= set(piece.column_names):
                    held.add(piece)
                    seen = True
        if not seen:  # A stream, which the sample has used up.
            return None
        return typed_like(held.rows(), self.source.schema, self.options)


def take_sample(
    output: Any, source: pa.Table, scored: Collection[str], chosen: EvaluateOptions, options: ReadOptions
) -> Sample:
    """Sample the output of one table."""
    like = source.schema
    rows = chosen.output_rows or min(
        _ROWS, _CELLS // len(like), ceil(_BYTES * len(source) / (source.nbytes + 1))
    )
    if isinstance(output, str | os.PathLike):
        reader = _Reader(output, options, len(like), rows)
        budget = inf if chosen.read_all else _BYTES_PER_CELL * max(_CELLS, rows * len(like))
        limited = {*chosen.at_most, *chosen.at_least} - {"findings"}
        cells, run = reader.fair_sample(budget, scored, precise=bool(limited))
        extent = reader.extent()
    else:
        cells, seen = sample(map(tidy, read_memory(output)), rows)
        run, extent = 1, (seen, True, "spread evenly over all of them")
    if not (len(cells) and cells.num_columns):
        raise HundredfoldError("The output has no rows. Give one with at least one.")
    return as_sample(plain(cells), like, options, run, extent)


def output_options(real: pa.Table, reading: ReadOptions, chosen: EvaluateOptions) -> ReadOptions:
    """Text stays as it is written, unless NA and its like may stand for the source's nulls."""
    text = [n for n in real.column_names if real[n].type == pa.string() and not real[n].null_count]
    habits = reading.model_dump(include={"date_order", "missing"})
    return ReadOptions.parse({**habits, "encoding": chosen.output_encoding, "as_text": text})


def typed_like(cells: pa.Table, like: pa.Schema, options: ReadOptions) -> pa.Table:
    """Text is typed as a source's would be, where the source's column holds values."""
    values = {field.name for field in like if field.type != pa.string()}
    fields = [
        untyped_field(field.name, ",")
        if field.type == pa.string() and not is_untyped(field) and field.name in values
        else field
        for field in cells.schema
    ]
    with quietly():  # Its advice names options that apply only to the source.
        return plain(with_types(cells.cast(pa.schema(fields)), options)) if len(cells) else cells


def as_sample(
    cells: pa.Table, like: pa.Schema, options: ReadOptions, run: int, extent: tuple[int, bool, str]
) -> Sample:
    """Type and shuffle cells that come in runs of `run` like rows. `extent` ends a `Sample`."""
    declared = {field.name: field.type for field in cells.schema if not is_untyped(field)}
    table = typed_like(cells, like, options)
    typed = [f.name for f in cells.schema if f.type == pa.string() != table[f.name].type]
    unread = {name: strays(name, cells[name], table[name], options) for name in typed}
    # By one row, as the row labels that pandas writes repeat in a resampled table.
    table = table.drop_columns(list(set(spare_columns(cells.schema, table[:1])) - set(like.names)))
    # A run of like rows tells no more than one row. Scored as many, its chance would pass for error.
    order = np.random.default_rng(1).permutation(len(table))
    order = order[np.argsort(order % run, kind="stable")]
    return Sample(table.take(order), ceil(len(table) / run), declared, unread, *extent)


class _Reader:
    """Reads the same share of every file of an output: as much as `budget` bytes allow."""

    def __init__(self, place: str | os.PathLike[str], options: ReadOptions, columns: int, rows: int) -> None:
        self._place, self._options, self._rows = place, options, rows
        self._places = min(_PLACES, _COLUMN_PLACES // columns)
        self._filesystem, path = locate(place)
        self._root, self._paths = find(self._filesystem, path, shown(place))
        self._files: list[File] = []
        self._reading = shown(place)
        self._share = 1.0

    def fair_sample(self, budget: float, scored: Collection[str], precise: bool) -> tuple[pa.Table, int]:
        """The sample, and the length of its runs of like rows, which is 1 if it must be `precise`.

        A few hundred stretches stand badly for a sorted output, so that is read again, more closely.
        """
        cells = self._sample(budget)
        if self._share == 1 or not any(alike(ranks(cells, scored), len(cells) // 3)):
            return cells, 1
        del cells
        cells = self._sample(budget, closely=True)
        run = 1 if self._share == 1 else run_length(ranks(cells, scored), self._places_read)
        return (self._sample(inf), 1) if self._only_start or (precise and run > 1) else (cells, run)

    @property
    def _only_start(self) -> bool:
        return any(file.only_start for file in self._files)

    @property
    def _places_read(self) -> int:
        return sum(file.places for file in self._files)

    def _sample(self, budget: float, closely: bool = False) -> pa.Table:
        try:
            return sample(filter(len, self._pieces(budget, closely)), self._rows)[0]
        except UnicodeError:
            raise HundredfoldError(
                f"{self._reading} is not {self._options.encoding} text. "
                "Name its encoding with --output-encoding."
            ) from None
        except READ_ERRORS as error:
            raise HundredfoldError(
                f"Can't read {self._reading}: {reason(error, self._place).rstrip('.')}. Check that the "
                "output's files are complete, and that their columns have the same types."
            ) from None

    def _pieces(self, budget: float, closely: bool) -> Iterator[pa.Table]:
        self._files = []
        for path in self._paths[:: 1 if budget == inf else ceil(len(self._paths) / _MOST_FILES)]:
            self._reading = path
            self._files.append(reader_for(self._filesystem, path, self._options))
        cost = max(1, sum(file.cost for file in self._files))
        more_bytes, more_places = self._files[0].closer_look if closely else (1, 1)
        self._share = share = min(1, more_bytes * budget / cost)
        keep = 1.0
        if all(isinstance(file, Parquet) for file in self._files):
            keep = min(1, (1.2 * self._rows + 100) / (1 + share * sum(file.rows for file in self._files)))
        for file in self._files:
            self._reading, file.keep = file.path, keep
            file.places = 1 if share == 1 else max(1, ceil(more_places * self._places * file.cost / cost))
            for piece in file.excerpt(share):
                yield with_partitions(plain(tidy(piece)), file.path.removeprefix(self._root))
        self._reading = shown(self._place)

    def extent(self) -> tuple[int, bool, str]:
        """The output's rows, whether they were counted rather than estimated, and which were read."""
        read, listed = len(self._files), len(self._paths)
        rows = round(sum(file.rows for file in self._files) * listed / read)
        files = (
            "its one file"
            if listed == 1
            else f"{'all' if read == listed else f'{read:,} of'} {listed:,} files"
        )
        if self._share == 1 and read == listed:
            return rows, True, f"spread evenly over {files}"
        if self._only_start:
            where = f"from near the start of {files}, as compressed text can't be entered in the middle"
        else:
            where = f"from {self._places_read:,} even place{'s' * (self._places_read > 1)} across {files}"
        return rows, read == listed and all(file.counted for file in self._files), where
