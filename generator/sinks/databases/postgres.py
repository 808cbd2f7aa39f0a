"""Loading PostgreSQL, by binary COPY.

Behind a pooler such as PgBouncer, each transaction may reach another session, which other clients then use.
So settings and locks last one transaction, and the ledger's comment says which run owns the staging table.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from generator.errors import HundredfoldError
from generator.quoting import quoted
from generator.sinks.databases.batches import Stretch, cut, encoded, trial_stretches
from generator.sinks.databases.copy_format import HEADER, TRAILER, fields, tuples
from generator.sinks.databases.postgres_table import PostgresTable
from generator.sinks.databases.staging import Advance, StagedLoad
from generator.sinks.databases.tables import Table
from generator.sinks.rows import Rows

log = logging.getLogger(__name__)

# So that a cast between text and a time or a float means the same on every server.
SETTINGS = "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3"
_SCHEMA = """SELECT coalesce(
  (SELECT nspname FROM pg_namespace n JOIN pg_class c ON relnamespace = n.oid WHERE c.oid = to_regclass(%s)),
  current_schema(), 'public')"""


class _TakenOver(HundredfoldError):
    """The staging table now belongs to another run."""


class PostgresLoad(StagedLoad):
    def __init__(self, connection: Any, rows: Rows, table: Table) -> None:
        """The schema is the one that was named, else that of an existing table, else the default one."""
        *named, _ = table.parts
        super().__init__(
            connection, rows, table, named[0] if named else _value(connection, _SCHEMA, table.name)
        )
        self._claim = f"{self.mark} by {uuid4().hex}"

    def prepare(self) -> None:
        wait_for_others(self.connection, int(self.digest, 16), self.table.options.table)
        execute = self.connection.execute
        with self._turn(self.connection, claiming=True):
            if self._exists(self.target):
                self.table.refuse_existing()
            if self._exists(self.staging) and self._owner(self.connection).startswith(self.mark):
                log.warning("Resuming an interrupted load of %s.", self.table.options.table)
            else:
                self._drop_staging()
                # Vacuuming a table that is still filling would only take cores from the load.
                execute(f"{self.table.create(self.staging, keys=False)} WITH (autovacuum_enabled = off)")
                execute(f"CREATE TABLE {self.ledger} (first_row bigint PRIMARY KEY)")
                with self.connection.transaction(force_rollback=True):
                    self._rehearse()
                # Rows would otherwise fill the gaps in the rehearsal's pages, and lose their order.
                execute(f"TRUNCATE {self.staging}")
            execute(f"COMMENT ON TABLE {self.ledger} IS '{self._claim}'")

    def copy(self, connection: Any, stretch: Stretch, advance: Advance) -> None:
        with self._turn(connection, shared=True):
            # A crash may lose a late stretch, but its line in the ledger goes with it.
            connection.execute("SET LOCAL synchronous_commit = off")
            if connection.execute(
                f"INSERT INTO {self.ledger} VALUES ({stretch[0]}) ON CONFLICT DO NOTHING"
            ).rowcount:
                send(connection, self.staging, self.rows, cut(*stretch, self.batch_rows), advance)
            else:
                advance(stretch[1] - stretch[0])

    def publish(self) -> None:
        with self._turn(self.connection):
            existing = self._existing()
            if existing and existing.takes_rows():
                existing.fill()
            elif existing:
                existing.announce_recreation()
                referrers = existing.drop_referrers()
                self._rename(replacing=True)
                existing.restore_referrers(referrers)
            else:
                self._rename(replacing=False)
            self._drop_staging()
            self.connection.execute(f"ANALYZE {self.target}")

    def discard(self) -> None:
        with suppress(_TakenOver), self._turn(self.connection):
            self._drop_staging()

    def _rehearse(self) -> None:
        """With a few rows, find at once most of what would fail at the end: rights, types, constraints."""
        send(
            self.connection,
            self.staging,
            self.rows,
            trial_stretches(self.rows, self.batch_rows),
            lambda rows: None,
        )
        existing = self._existing()
        if existing and existing.takes_rows():
            existing.rehearse()
            return
        if existing:
            existing.drop_referrers()
        self.connection.execute(f"DELETE FROM {self.staging}")
        self._rename(replacing=existing is not None)

    def _existing(self) -> PostgresTable | None:
        if not self._exists(self.target):
            return None
        self.table.refuse_existing()
        self.connection.execute(SETTINGS)
        return PostgresTable(self.connection, self.table, self.target, self.staging)

    def _rename(self, replacing: bool) -> None:
        """Give the staging table the target's place and keys."""
        execute = self.connection.execute
        if replacing:
            execute(f"DROP TABLE {self.target}")
        execute(f"ALTER TABLE {self.staging} RESET (autovacuum_enabled)")
        execute(f"ALTER TABLE {self.staging} RENAME TO {quoted(self.table.parts[-1])}")
        for key in self.table.keys:
            execute(f"ALTER TABLE {self.target} ADD {key}")

    def _drop_staging(self) -> None:
        self.connection.execute(f"DROP TABLE IF EXISTS {self.ledger}, {self.staging}")

    @contextmanager
    def _turn(self, connection: Any, shared: bool = False, claiming: bool = False) -> Iterator[None]:
        """A transaction throughout which the staging table is this run's."""
        with connection.transaction():
            _value(connection, f"SELECT pg_advisory_xact_lock{'_shared' * shared}(%s)", -int(self.digest, 16))
            if not claiming and self._owner(connection) != self._claim:
                raise _TakenOver(
                    f"Another load of {self.table.options.table!r} began meanwhile and took over, so this "
                    "one has loaded nothing. Run one load of a table at a time."
                )
            yield

    def _owner(self, connection: Any) -> str:
        return _value(connection, "SELECT obj_description(to_regclass(%s), 'pg_class')", self.ledger) or ""

    def _exists(self, name: str) -> bool:
        return bool(_value(self.connection, "SELECT to_regclass(%s) IS NOT NULL", name))


def send(
    connection: Any, into: str, rows: Rows, batches: Iterable[Stretch], advance: Advance, freeze: bool = False
) -> None:
    """`freeze` is for a table that this transaction has made or truncated."""
    statement = f"COPY {into} FROM STDIN (FORMAT binary, FREEZE {freeze})"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        copy.write(HEADER)
        for start, stop in batches:
            copy.write(tuples(encoded(rows, (start, stop), "postgres", fields)))
            advance(stop - start)
        copy.write(TRAILER)


def wait_for_others(connection: Any, key: int, target: str | None) -> None:
    """Only a session of our own, which ends with this connection, may hold a lock for the whole load."""
    is_direct = _value(connection, "SELECT pg_backend_pid()") == connection.info.backend_pid
    if is_direct and not _value(connection, "SELECT pg_try_advisory_lock(%s)", key):
        log.warning("Waiting for another load of %s to end.", target)
        _value(connection, "SELECT pg_advisory_lock(%s)", key)


def _value(connection: Any, query: str, *values: object) -> Any:
    return connection.execute(query, values).fetchone()[0]
