"""The Python interface."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.fitting import opening
from generator.job.paths import anchored
from generator.job.summary import size_in_words
from generator.options.applicability import SOURCE
from generator.options.base import Options, refuse_unknown
from generator.options.database import DatabaseOptions
from generator.options.fit import FitOptions
from generator.options.job import GENERATE_GROUPS
from generator.options.machine import MachineOptions
from generator.options.output import OutputOptions
from generator.options.rows import RowOptions
from generator.options.schema import SchemaOptions
from generator.options.source import ReadOptions
from generator.rows.database.generators import GrownRows
from generator.rows.table_generator import TableGenerator
from generator.rows.tables import ONLY, tables_of
from generator.sinks.rows import most_rows
from generator.source.applicable import formats_of
from generator.source.connections import is_database
from generator.threads import in_order

if TYPE_CHECKING:
    from generator.job.generate import Summary

_TAKEN_BY: dict[str, tuple[type[Options], ...]] = {
    "fit": (ReadOptions, FitOptions, SchemaOptions, MachineOptions),
    "sample or batches": (RowOptions, MachineOptions),
    "write": (RowOptions, OutputOptions, DatabaseOptions, MachineOptions),
}


class Model:
    """What was learnt from a table or a database. Options are the command line's, with underscores."""

    def __init__(
        self, model: opening.Model, encoding: str | None = None, origin: dict[str, Any] | None = None
    ) -> None:
        """`origin` has the `source` and its options if that is a database, so that `write` can spare it."""
        self._model, self._origin = model, origin or {}
        self._for_references = {"encoding": encoding} if encoding else {}

    def __repr__(self) -> str:
        return f"<Model: {self._model.options.method}, from {size_in_words(self._model.description)}>"

    def __getstate__(self) -> tuple[bytes, dict[str, str]]:
        """A model goes to another process as its file would."""
        return opening.to_bytes(self._model), self._for_references

    def __setstate__(self, state: tuple[bytes, dict[str, str]]) -> None:
        self._model, self._for_references = opening.from_bytes(state[0]), state[1]
        self._origin = {}

    def sample(self, rows: int | str | None = None, **options: Any) -> Any:
        """Make a table in memory, or for a database a dict of them."""
        made = self.batches(rows, **options)
        return (
            {name: reader.read_all() for name, reader in made.items()}
            if isinstance(made, dict)
            else made.read_all()
        )

    def batches(self, rows: int | str | None = None, *, dictionaries: bool = False, **options: Any) -> Any:
        """Stream rows in order, made on all cores, in flat memory. A database gives a dict of readers.

        With `dictionaries`, text columns of repeated values come as dictionary arrays, which is faster.
        """
        _check_keywords(options, "sample or batches")
        tables = tables_of(self._model, RowOptions.among(self._for_references | {"rows": rows} | options))
        threads = MachineOptions.among(options).threads
        readers = {name: _reader(table, dictionaries, threads) for name, table in tables.items()}
        return readers[ONLY] if list(readers) == [ONLY] else readers

    def write(self, out: str | Path, **options: Any) -> "Summary":
        """Write shards into a folder, or rows into a database, as `hundredfold generate` does."""
        from generator.job.checks import check_unread
        from generator.job.generate import generate

        _check_keywords(options, "write")
        if is_database(out):
            into = DatabaseOptions.among(options)
            check_unread(self._origin.get("source", ""), self._origin | options, str(out), into)
        return generate(self._model, self._for_references | {"out": out} | options)

    def describe(self) -> dict[str, Any]:
        """How each column is read and the rules found, as `hundredfold inspect --json` prints them."""
        return deepcopy(self._model.description)

    def save(self, path: str | Path) -> None:
        """Write a model file. Unless the method is `novel`, it holds the source's rows."""
        opening.save(self._model, path)


def _check_keywords(options: Mapping[str, Any], call: str) -> None:
    """Refuse an unknown keyword, and name the call that a misplaced one belongs to."""
    refuse_unknown(options, *GENERATE_GROUPS)
    for name in options:
        homes = [home for home, groups in _TAKEN_BY.items() if any(name in g.model_fields for g in groups)]
        if call not in homes:
            raise HundredfoldError(f"The option {name} is for {homes[0]}, not for {call}. Give it there.")


def _reader(
    rows: TableGenerator | GrownRows, dictionaries: bool, threads: int | None
) -> pa.RecordBatchReader:
    mean_row = rows.model.facts.mean_row if rows.model else 1
    size = int(min(max(1, min(2**18, 2**26 // max(1, mean_row))), most_rows(rows)))
    batches = in_order(
        lambda start: rows.batch(start, min(start + size, rows.count), dictionaries),
        range(0, rows.count, size),
        threads if rows.count > size else 1,
    )
    return pa.RecordBatchReader.from_batches(
        rows.batch(0, 0, True).schema if dictionaries else rows.schema, batches
    )


def fit(source: Any, **options: Any) -> Model:
    """Learn from a file, a folder, a database, a table that speaks the Arrow C stream, or a dict of those."""
    _check_keywords(options, "fit")
    in_database = is_database(source) or options.get("source_table") or options.get("query")
    origin = options | {"source": anchored(str(source), Path())} if in_database else None
    # The encoding is kept for the references that rows may have, even if the source has no use for it.
    reading, encoding = ReadOptions.among(options), options.get("encoding")
    if "encoding" in SOURCE.unused(reading, formats_of(reading, source)):
        del options["encoding"]
    return Model(opening.open_model(source, options), encoding, origin)


def load(path: str | Path) -> Model:
    """Open a model file."""
    return Model(opening.load(path))
