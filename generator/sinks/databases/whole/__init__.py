"""Loading all the tables of a grown database, with its schema."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from hashlib import sha256

from generator.errors import HundredfoldError
from generator.schema.definition import Blueprint
from generator.sinks.databases.batches import encoded, trial_stretches
from generator.sinks.databases.staging import Advance
from generator.sinks.databases.whole.duckdb_file import DraftTransfer, drafted
from generator.sinks.databases.whole.embedded import DuckDBTransfer, SQLiteTransfer, check_writable
from generator.sinks.databases.whole.plan import Plan, creation, plan_load
from generator.sinks.databases.whole.transfer import Transfer
from generator.sinks.rows import Rows
from generator.source.connections import Database

log = logging.getLogger(__name__)


def load(
    tables: Mapping[str, Rows],
    blueprint: Blueprint,
    url: str,
    if_exists: str,
    threads: int | None,
    progress: Advance,
) -> int:
    """Put all the rows in the database, or none, and say how many that was."""
    database = Database.at(url)
    job = sha256(repr([if_exists, *(rows.fingerprint for rows in tables.values())]).encode()).hexdigest()
    is_drafted = database.engine == "duckdb" and _is_new_file(database)
    if is_drafted:
        check_writable(database)
    with (drafted if is_drafted else nullcontext)(database) as place, place.connect() as connection:
        kind = DraftTransfer if is_drafted else _transfer(database.engine)
        transfer = kind(place, connection, threads, progress)
        if transfer.begin(job):
            return 0
        plan = plan_load(tables, blueprint, transfer.target(), if_exists, transfer.ask)
        transfer.run(_announced(plan, database.engine))
    return sum(rows.count for rows in plan.tables.values())


def check(tables: Mapping[str, Rows], blueprint: Blueprint, url: str, if_exists: str) -> None:
    """Give the refusals and the notices with which `load` would begin, and write nothing."""
    database = Database.at(url)
    if _is_new_file(database):
        check_writable(database)
        _announced(creation(tables, blueprint, database.engine), database.engine)
        return
    with database.connect(read_only=True) as connection:
        transfer = _transfer(database.engine)(database, connection, None, lambda rows: None)
        plan = plan_load(tables, blueprint, transfer.target(), if_exists, transfer.ask)
    transfer.check_rights(_announced(plan, database.engine))


def _is_new_file(database: Database) -> bool:
    return database.is_file and database.file.parent.is_dir() and not database.file.exists()


def _announced(plan: Plan, engine: str) -> Plan:
    """After a trial of each table's last rows, where keys are widest."""
    for name, rows in plan.tables.items():
        if rows.count:
            encoded(rows, last := trial_stretches(rows, rows.count)[-1], engine, len)
            if bound := rows.outgrown(*last):
                raise HundredfoldError(
                    f"At this scale, the keys of {name} go past its partitions or its CHECK: {bound}. "
                    "Nothing was written. Give a smaller --scale, or make room for them in the schema."
                )
    for notice in plan.notices:
        log.warning(notice)
    return plan


def _transfer(engine: str) -> type[Transfer]:
    """A server's imports its driver, so this comes after connecting, which explains a missing one."""
    if engine == "postgres":
        from generator.sinks.databases.whole.postgres import PostgresTransfer

        return PostgresTransfer
    if engine == "mysql":
        from generator.sinks.databases.whole.mysql import MySQLTransfer

        return MySQLTransfer
    return DuckDBTransfer if engine == "duckdb" else SQLiteTransfer
