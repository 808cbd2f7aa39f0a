"""Loading rows into a database. It needs no model, so `load` starts without importing one."""

from collections.abc import Mapping
from time import perf_counter

from generator.job.index import stored_database
from generator.job.progress import Progress, towards
from generator.job.summary import counted, in_time
from generator.options.database import DatabaseOptions
from generator.schema.definition import Blueprint
from generator.sinks.rows import Rows
from generator.sinks.stored import StoredRows
from generator.source.connections import Database


def load(
    rows: Rows, url: str, options: DatabaseOptions, threads: int | None, progress: Progress | None
) -> None:
    # Here, so that jobs which write files don't wait for the SQL libraries to import.
    from generator.sinks import databases

    databases.load(rows, url, options, threads, towards(progress, rows.count))


def load_database(
    tables: Mapping[str, Rows],
    blueprint: Blueprint,
    url: str,
    into: DatabaseOptions,
    threads: int | None,
    progress: Progress | None,
) -> int:
    """Says how many rows were loaded."""
    from generator.sinks.databases import whole

    advance = towards(progress, sum(rows.count for rows in tables.values()))
    return whole.load(tables, blueprint, url, into.for_all_tables(), threads, advance)


def load_folder(
    out: str, url: str, into: DatabaseOptions, threads: int | None, progress: Progress | None = None
) -> str:
    """Load a finished folder, and say what was done."""
    began = perf_counter()
    whole = stored_database(out)
    rows = next(iter(whole[0].values())) if whole else StoredRows(out)
    if rows.origin and (whole or into.table):
        rows.origin.refuse(Database.at(url), into.table, into.if_exists)
    if whole:
        count, target = load_database(*whole, url, into, threads, progress), counted(len(whole[0]), "table")
    else:
        load(rows, url, into, threads, progress)
        count, target = rows.count, str(into.table)
    took = in_time(perf_counter() - began)
    return f"Loaded {counted(count, 'row')} into {target} at {Database.at(url)} in {took}."
