"""Writing a model's rows wherever the options say. The command, job files and Python all come here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter
from typing import Any, cast

from generator.errors import HundredfoldError
from generator.fitting.opening import Model, from_bytes, to_bytes
from generator.job.blueprint import blueprint_of, largest_scale
from generator.job.checks import NEEDS_TABLE, check
from generator.job.load import load, load_database
from generator.job.paths import anchored_references
from generator.job.progress import Progress, towards
from generator.job.summary import Estimate, Summary
from generator.job.tables import Job, estimate_tables, write_tables
from generator.model.database_model import DatabaseModel
from generator.options.database import DatabaseOptions
from generator.options.machine import MachineOptions
from generator.options.output import STANDARD_OUTPUT, OutputOptions
from generator.options.rows import RowOptions
from generator.passwords import without_logins
from generator.rows.database.generators import GrownRows
from generator.rows.table_generator import TableGenerator
from generator.rows.tables import ONLY, tables_of
from generator.schema.definition import TooNarrow
from generator.sinks.rows import Rows
from generator.sinks.sizing import lay_out
from generator.sinks.stream import write_standard_output
from generator.source.connections import Database, is_database
from generator.source.locations import shown
from generator.threads import usable_cores


def generate(model: Model, given: Mapping[str, Any], progress: Progress | None = None) -> Summary:
    """Takes the output, row, database and machine options from `given`."""
    began = perf_counter()
    with _naming_the_largest_scale(model, given):
        summary = _write(_job(model, given), given, progress)
    copied = tuple(model.copied_tables) if isinstance(model, DatabaseModel) else ()
    return replace(
        summary, seconds=perf_counter() - began, real_text=tuple(model.real_text), copied_tables=copied
    )


def _write(job: Job, given: Mapping[str, Any], progress: Progress | None) -> Summary:
    output, threads = OutputOptions.among(given), MachineOptions.among(given).threads or usable_cores()
    if job.blueprint and is_database(output.out):
        count = load_database(
            job.tables, job.blueprint, output.out, DatabaseOptions.among(given), threads, progress
        )
        return Summary(_named(given), count, 0, job.copies, tables=len(job.tables))
    if not job.is_single or not (is_database(output.out) or output.out == STANDARD_OUTPUT):
        return write_tables(job, given, progress)
    rows, size = job.tables[ONLY], 0
    if is_database(output.out):
        load(rows, output.out, DatabaseOptions.among(given), threads, progress)
    else:
        size = write_standard_output(rows, lay_out(rows, output), threads, towards(progress, rows.count))
    return Summary(_named(given), rows.count, 0, job.copies, size=size)


def estimate(model: Model, given: Mapping[str, Any]) -> Estimate:
    """What `generate` would write, with all parts together."""
    job = _job(model, given)
    if job.blueprint and is_database(out := OutputOptions.among(given).out):
        from generator.sinks.databases import whole

        with _naming_the_largest_scale(model, given):
            whole.check(job.tables, job.blueprint, out, DatabaseOptions.among(given).for_all_tables())
    found, only = replace(estimate_tables(job, given), out=_named(given)), job.tables.get(ONLY)
    return replace(found, distinct=only.projected_distinct()) if isinstance(only, TableGenerator) else found


def _job(model: Model, given: Mapping[str, Any]) -> Job:
    check(given)
    if model.origin and is_database(out := OutputOptions.among(given).out):
        into = DatabaseOptions.among(given)
        if into.table or isinstance(model, DatabaseModel):
            model.origin.refuse(Database.at(out), into.table, into.if_exists)
    options = RowOptions.among(given)
    tables = tables_of(model, options)
    copies = sum(rows.copies() * rows.count for rows in tables.values()) / sum(
        rows.count for rows in tables.values()
    )
    job = Job(tables, _recorded(model, options), copies, _Rebuild(model, options))
    if isinstance(model, DatabaseModel):
        return replace(job, blueprint=blueprint_of(model, cast(dict[str, GrownRows], tables)))
    if is_database(OutputOptions.among(given).out) and given.get("table") is None:
        raise HundredfoldError(NEEDS_TABLE)
    return job


@contextmanager
def _naming_the_largest_scale(model: Model, given: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except TooNarrow as error:
        largest = largest_scale(cast(DatabaseModel, model), RowOptions.among(given), error.fits)
        remedy = f", or give --scale {largest}, the largest that fits" * bool(largest)
        raise HundredfoldError(f"{error.finding} Widen the column{remedy}.") from None


class _Rebuild:
    """Makes the tables again. It goes to a worker as the model's file would."""

    def __init__(self, model: Model, rows: RowOptions) -> None:
        self._model, self._rows = model, rows

    def __call__(self) -> Mapping[str, Rows]:
        return tables_of(self._model, self._rows)

    def __getstate__(self) -> tuple[bytes, dict[str, Any]]:
        references = anchored_references(self._rows.reference, Path())
        return to_bytes(self._model, self._rows.keep_source), self._rows.model_dump() | {
            "reference": references
        }

    def __setstate__(self, state: tuple[bytes, dict[str, Any]]) -> None:
        self._model, self._rows = from_bytes(state[0]), RowOptions.parse(state[1])


def _named(given: Mapping[str, Any]) -> str:
    out = OutputOptions.among(given).out
    if is_database(out):
        return f"{given['table']} at {Database.at(out)}" if given.get("table") else str(Database.at(out))
    return "standard output" if out == STANDARD_OUTPUT else shown(out)


def _recorded(model: Model, rows: RowOptions) -> dict[str, Any]:
    """The job, as its manifest tells it."""
    references = {column: without_logins(ids) for column, ids in rows.reference.items()}
    groups = (model.options, rows.model_copy(update={"reference": references}))
    dumps = [group.model_dump(mode="json", exclude_defaults=True) for group in groups]
    method = {"method": model.options.method}  # Even the default, which a later release may change.
    origin = {"origin": asdict(model.origin)} if model.origin else {}
    return {"model_fingerprint": model.fingerprint, "options": method | dumps[0] | dumps[1]} | origin
