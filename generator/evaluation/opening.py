"""Where an evaluation begins: the source decides whether a table or a database is judged."""

import logging
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import PurePath
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.evaluation import workload
from generator.evaluation.alignment import plain
from generator.evaluation.database.judge import database_at, judge_database
from generator.evaluation.judge import judge_table
from generator.evaluation.report import Evaluation, Report
from generator.evaluation.sampling import TableOutput, output_options
from generator.options.applicability import ONE_TABLE, SCOPE
from generator.options.base import refuse_unknown
from generator.options.evaluate import EvaluateOptions
from generator.options.schema import SchemaOptions
from generator.options.source import ReadOptions
from generator.quoting import name_parts
from generator.schema import is_whole_database, open_database
from generator.schema.folders import quietly
from generator.schema.sources import open_sources
from generator.source import read, read_pieces
from generator.source.applicable import refuse_inapplicable
from generator.source.connections import Database
from generator.source.outputs import is_output

log = logging.getLogger(__name__)

# A source this many times the size of its output may be the output.
_LARGER = 2
_ORDER = "If they are the wrong way round, give the real data first."


def evaluate(source: Any, output: Any, **options: Any) -> Report:
    """Judge any tool's output against the table or database that it imitates.

    Each is a path, glob, URL or table, or for a database a dict of tables. So is the option `holdout`.
    """
    holdout = options.pop("holdout", None)
    refuse_unknown(options, EvaluateOptions, ReadOptions, SchemaOptions)
    chosen, reading = EvaluateOptions.among(options), ReadOptions.among(options)
    # The output is read with the first two as well, and the queries with the third.
    spared = ["date_order", "missing", *["encoding"] * bool(chosen.queries)]
    refuse_inapplicable(reading, *(real for real in (source, holdout) if real is not None), spared=spared)
    queries = workload.read_queries(chosen.queries, reading.encoding) if chosen.queries else []
    source, output = _readable_twice(source), _readable_twice(output)
    is_swapped = is_output(source) and not is_output(output)
    if is_swapped:
        log.warning("The source is a folder that Hundredfold wrote, and the output isn't. %s", _ORDER)
    is_whole = is_whole_database(source, options)
    databases = _of_one_engine(source, output) if queries and is_whole else []
    if queries and not (databases or find_spec("duckdb")):
        raise HundredfoldError("--queries needs DuckDB to query files. Install it with: pip install duckdb")

    report: Report
    if is_whole:
        schema, tables = open_database(source, options)
        tables = {name: plain(table) for name, table in tables.items()}
        report = judge_database(schema, tables, source, output, holdout, options)
        sizes = {name: (table.source_rows, table.rows) for name, table in report.tables.items()}
    else:
        report = _judge_one(source, output, holdout, options)
        tables = {(name := _table_name(source, reading)): report.source}
        sizes = {name: (report.source_rows, report.sample.rows)}
    real, judged = map(sum, zip(*sizes.values(), strict=True))
    is_stored = isinstance(output, str | os.PathLike)
    if real >= _LARGER * judged and is_stored and not (is_swapped or is_output(output)):
        log.warning("The source has %s rows, and the output only %s. %s", f"{real:,}", f"{judged:,}", _ORDER)
    if not queries:
        return report

    with quietly(), ExitStack() as stack:
        made = output_options(pa.table({}), reading, chosen)
        for place, how in () if databases else ((source, reading), (output, made)):
            if is_whole:
                readers = stack.enter_context(open_sources(place, how)).readers
            else:
                readers = {name: partial(read_pieces, place, how) for name in tables}
            databases.append(stack.enter_context(workload.copied(readers, tables, how)))
        return replace(report, queries=workload.compare(queries, databases[0], databases[1], sizes))


def _judge_one(source: Any, output: Any, holdout: Any, options: Mapping[str, Any]) -> Evaluation:
    SCOPE.refuse(SchemaOptions.among(options), ONE_TABLE)
    chosen, reading = EvaluateOptions.among(options), ReadOptions.among(options)
    table = read(source, reading)
    if len(table) < 2:
        raise HundredfoldError("The source has one row, which shows no distribution. Give two or more.")
    real = plain(table)
    made = TableOutput(output, real, chosen, output_options(real, reading, chosen))
    if holdout is not None:
        habits = reading.model_copy(update={"query": None, "source_table": None})
        holdout = plain(read(holdout, reading if database_at(holdout) else habits))
    return judge_table(table, made, chosen, holdout)


def _readable_twice(data: Any) -> Any:
    """A database's streams become tables, since samples and queries each read them."""
    if isinstance(data, Mapping):
        return {name: t.read_all() if isinstance(t, pa.RecordBatchReader) else t for name, t in data.items()}
    return data


def _of_one_engine(source: Any, output: Any) -> list[Database]:
    """Both, if they are databases of the same kind. Queries then run there, with its indexes and dialect."""
    real, made = database_at(source), database_at(output)
    return [real, made] if real and made and real.engine == made.engine else []


def _table_name(source: Any, reading: ReadOptions) -> str:
    """What queries call a single table."""
    if reading.source_table:
        return name_parts(reading.source_table)[-1]
    is_file = isinstance(source, str | os.PathLike) and not database_at(source)
    return PurePath(source).name.partition(".")[0] if is_file else "source"
