"""Whether a source reads a given table, under any spelling of either and by way of any view."""

import json
import logging
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

from generator.quoting import backquoted, name_parts, quoted
from generator.source.connections import Database
from generator.source.database import source_query

log = logging.getLogger(__name__)

_POSTGRES_DATABASE = """
SELECT oid, datname, pg_postmaster_start_time(), pg_is_in_recovery() FROM pg_database
WHERE datname = current_database()
"""
# The given relations, their partitions and child tables, and those that their views select from.
_POSTGRES_REACH = """
WITH RECURSIVE uses(reader, used) AS (
  SELECT inhparent, inhrelid FROM pg_inherits
  UNION SELECT ev_class, refobjid FROM pg_rewrite r JOIN pg_depend ON classid = r.tableoid AND objid = r.oid
  WHERE refclassid = 'pg_class'::regclass AND ev_type = '1'
), reached(oid) AS ({} UNION SELECT used FROM uses JOIN reached ON reader = oid)
SELECT oid FROM reached WHERE oid IS NOT NULL
"""
_MYSQL_LOCK_TIMEOUT = 1205
_MYSQL_NO_TABLE = (1049, 1146)
_POSTGRES_LOCKED = "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'"


def reads(source: Database, table: str | None, query: str | None, target: Database, name: str) -> bool:
    """Whether that table or query of `source` reads the table `name` of `target`, or a partition of it."""
    if source.engine != target.engine:
        return False
    if not source.is_file:
        on_server = _postgres_reads if source.engine == "postgres" else _mysql_reads
        return on_server(source, table, query, target, name_parts(name))
    if not is_same(source, target):
        return False
    with source.connect(read_only=True) as connection:
        query = source_query(connection, source, table, query)
        return (duckdb_reads if source.engine == "duckdb" else sqlite_reads)(
            connection, query, name_parts(name)
        )


def is_same(source: Database, target: Database) -> bool:
    """Whether two URLs lead to one database, or the source is a PostgreSQL replica of the target."""
    if source.engine != target.engine:
        return False
    if source.is_file:
        return source.file.exists() and target.file.exists() and source.file.samefile(target.file)
    with source.connect(read_only=True) as connection:
        if source.engine == "mysql":
            # Only the same server knows of the lock.
            lock = [uuid4().hex]
            ours = connection.execute("SELECT DATABASE(), GET_LOCK(%s, 0)", lock).fetchone()
            with target.connect(read_only=True) as other:
                return bool(ours == other.execute("SELECT DATABASE(), NOT IS_FREE_LOCK(%s)", lock).fetchone())
        *theirs, source_started, is_replica = connection.execute(_POSTGRES_DATABASE).fetchone()
    with target.connect(read_only=True) as connection:
        *ours, started, _ = connection.execute(_POSTGRES_DATABASE).fetchone()
    # A server's start tells it from its clones. A replica would lose the rows along with its primary.
    return bool(ours == theirs and (started == source_started or is_replica))


def duckdb_reads(connection: Any, query: str, parts: Sequence[str]) -> bool:
    """By the query's plan. The optimizer would leave out a table whose statistics answer the query."""
    connection.execute("PRAGMA disable_optimizer")
    plan = connection.execute(f"EXPLAIN (FORMAT json) SELECT * FROM ({query}\n)")
    *_, schema, name = "main", *map(str.lower, parts)
    return any(
        name_parts(scan.lower())[-2:] == [schema, name] for scan in _scans(json.loads(plan.fetchone()[1]))
    )


def sqlite_reads(connection: Any, query: str, parts: Sequence[str]) -> bool:
    """By what SQLite asks leave to read. A virtual table asks only as it runs, so the query is run."""
    import sqlite3

    names = set()

    def note(action: int, name: str | None, *details: object) -> int:
        if action == sqlite3.SQLITE_READ and name:
            names.add(name.lower())
        return sqlite3.SQLITE_OK

    connection.set_authorizer(note)
    try:
        deque(connection.execute(f"SELECT * FROM ({query}\n)"), maxlen=0)
    finally:
        connection.set_authorizer(None)
    return parts[-1].lower() in names


def _scans(operators: list[dict[str, Any]]) -> Iterator[str]:
    for operator in operators:
        if name := operator["extra_info"].get("Table"):
            yield name
        yield from _scans(operator["children"])


def _postgres_reads(
    source: Database, table: str | None, query: str | None, target: Database, parts: Sequence[str]
) -> bool:
    """By the locks that the query takes. A function takes its own only as it runs, so the query is run."""
    with target.connect(read_only=True) as connection:
        replaced = set(
            connection.execute(_POSTGRES_REACH.format("SELECT to_regclass(%s)::oid"), [quoted(*parts)])
        )
    if not (replaced and is_same(source, target)):
        return False
    with source.connect(read_only=True) as connection:
        with connection.cursor("hundredfold") as cursor:
            cursor.execute(source_query(connection, source, table, query))
            connection.execute("MOVE ALL IN hundredfold")
        return not replaced.isdisjoint(connection.execute(_POSTGRES_REACH.format(_POSTGRES_LOCKED)))


def _mysql_reads(
    source: Database, table: str | None, query: str | None, target: Database, parts: Sequence[str]
) -> bool:
    """By whether the target's table is locked just while the source's transaction has its tables open."""
    with target.connect() as probe:

        def is_locked(seconds: int) -> bool:
            probe.execute(f"SET lock_wait_timeout = {seconds}")
            try:
                probe.execute(f"LOCK TABLES {backquoted(*parts)} WRITE")
            except probe.Error as error:
                if error.args[0] not in (_MYSQL_LOCK_TIMEOUT, *_MYSQL_NO_TABLE):
                    raise
                return error.args[0] == _MYSQL_LOCK_TIMEOUT
            probe.execute("UNLOCK TABLES")
            return False

        while True:
            with source.connect(read_only=True) as connection:
                connection.execute(
                    f"SELECT 1 FROM ({source_query(connection, source, table, query)}\n) q LIMIT 0"
                )
                if not is_locked(1):
                    return False
                connection.rollback()
            if not is_locked(1):
                return True
            log.warning("Waiting for another session to finish with %s.", parts[-1])
            is_locked(3600)
