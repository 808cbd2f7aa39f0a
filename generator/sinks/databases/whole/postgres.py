"""A whole database into PostgreSQL.

New tables are made in their schemas, moved at once into hidden ones, filled and indexed there, and moved
back in one transaction. For existing tables the rows are staged, and one transaction moves them all in.
"""

import logging
from contextlib import suppress

from psycopg import DataError, IntegrityError, ProgrammingError, errors

from generator.errors import HundredfoldError
from generator.quoting import name_parts, quoted
from generator.schema.declarations import STAGED
from generator.schema.definition import Definition, Statement
from generator.sinks.databases.postgres import wait_for_others
from generator.sinks.databases.postgres_table import advance_sequences
from generator.sinks.databases.whole import postgres_catalogue as catalogue
from generator.sinks.databases.whole.conforming import ConformingRows
from generator.sinks.databases.whole.plan import Plan
from generator.sinks.databases.whole.postgres_filling import HOME, LOAD_SETTINGS, PostgresFilling
from generator.source.connections import message_of

log = logging.getLogger(__name__)

_LOCK = int.from_bytes(b"hundredf")


class PostgresTransfer(PostgresFilling):
    def begin(self, job: str) -> bool:
        wait_for_others(self.connection, _LOCK, "this database")
        return False

    def target(self) -> Definition:
        with self.connection.transaction():
            return super().target()

    def check_rights(self, plan: Plan) -> None:
        """By beginning the load, in a transaction that is rolled back."""
        with self.database.connect() as self.connection:
            wait_for_others(self.connection, _LOCK, "this database")
            with self.connection.transaction(force_rollback=True):
                self._prepare(plan)

    def run(self, plan: Plan) -> None:
        with self.connection.transaction():
            if self._prepare(plan):
                log.warning("Resuming an interrupted load.")
        self._homes = dict(self._rows(f"SELECT home, hidden FROM {HOME}.homes"))
        try:
            self.fill()
            with self.connection.transaction():
                self.connection.execute(LOAD_SETTINGS)
                self._reveal() if plan.statements else self._move_in()
                self._drop_staging()
        except (HundredfoldError, DataError, IntegrityError) as error:
            # The same rows would fail again. Any other interruption leaves them for the next run.
            with self.connection.transaction():
                self._discard()
            if isinstance(error, IntegrityError):
                raise HundredfoldError(
                    f"The new rows break a constraint, so nothing was loaded: {message_of(error)}\n"
                    "Keep to it with --rule or --key, let a parent table grow with --grow, or drop it."
                ) from None
            raise

    def _prepare(self, plan: Plan) -> bool:
        """Make the ledger and the tables to be filled. True if an earlier run has left them."""
        execute, self._plan = self.connection.execute, plan
        # A run that another has taken over from finds no ledger of this name.
        self._ledger = f"{HOME}.done_{plan.digest}"
        execute(f"SELECT pg_advisory_xact_lock({-_LOCK}); {LOAD_SETTINGS}")
        if self._rows("SELECT 1 WHERE to_regclass($1) IS NOT NULL", self._ledger):
            return True
        self._discard()
        execute(f"CREATE SCHEMA {HOME}; CREATE TABLE {self._ledger} (line text PRIMARY KEY)")
        execute(f"CREATE TABLE {HOME}.made (place serial, kind text, name text)")
        execute(f"CREATE TABLE {HOME}.homes (hidden text, home text)")
        self._create() if plan.statements else self._create_staging()
        # Autovacuum would only take cores from the load, and hold up each ALTER TABLE for a second.
        execute(f"CREATE TABLE {HOME}.unvacuumed AS {catalogue.AUTOVACUUMED}")
        for (table,) in self._rows(f"SELECT id::regclass::text FROM {HOME}.unvacuumed"):
            execute(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        return False

    def _create_staging(self) -> None:
        for name, rows in self._plan.tables.items():
            columns = f"SELECT {self.table(rows).listed()} FROM {self.name(rows)}"
            self.connection.execute(f"CREATE TABLE {self._staged(name)} AS {columns} WITH NO DATA")
        # So that a missing right stops the load at its start.
        with self.connection.transaction(force_rollback=True):
            self._suspend()
            self._insert_staged()

    def _create(self) -> None:
        """Make the schema, note what it added, and hide its tables and views."""
        execute, before = self.connection.execute, set(self._rows(catalogue.OBJECTS))
        for statement in self._plan.at("before"):
            self._optional([statement]) if statement.kind == "comment" else execute(statement.sql)
        hidden: dict[str, str] = {}
        for kind, name, home in (found for found in self._rows(catalogue.OBJECTS) if found not in before):
            if kind not in catalogue.RELATIONS:
                self._rows(f"INSERT INTO {HOME}.made (kind, name) VALUES ($1, $2) RETURNING 1", kind, name)
                continue
            if home not in hidden:
                hidden[home] = f"{STAGED}{self._plan.digest}_{len(hidden)}"
                execute(f"CREATE SCHEMA {hidden[home]}")
                execute(f"INSERT INTO {HOME}.homes VALUES (%s, %s)", [hidden[home], home])
            execute(f"ALTER {kind} {name} SET SCHEMA {hidden[home]}")

    def _reveal(self) -> None:
        execute, homes, views = self.connection.execute, {v: k for k, v in self._homes.items()}, []
        for (table,) in self._rows(f"SELECT id::regclass::text FROM {HOME}.unvacuumed"):
            execute(f"ALTER TABLE {table} RESET (autovacuum_enabled)")
        for kind, name, hidden in self._rows(catalogue.OBJECTS):
            if hidden in homes and kind in catalogue.RELATIONS:
                execute(f"ALTER {kind} {name} SET SCHEMA {quoted(homes[hidden])}")
                views += [quoted(homes[hidden], name_parts(name)[-1])] * (kind == "materialized view")
        self._optional(self._plan.at("after") + list(map(_refresh, views)))
        for rows in self._plan.tables.values():
            for sequence, kind in self._rows(catalogue.NARROW_SEQUENCES, self.name(rows)):
                execute(f"ALTER SEQUENCE {sequence} AS {kind}")
            self._advance_sequences(rows)

    def _move_in(self) -> None:
        execute, tables, restoring = self.connection.execute, self._plan.tables, self._suspend()
        self._insert_staged()
        for rows in tables.values():
            execute(f"ANALYZE {self.name(rows)}")
        # A table can't be altered while its deferred checks are pending.
        execute("SET CONSTRAINTS ALL IMMEDIATE")
        for sql in restoring:
            execute(sql)
        views = self._rows(catalogue.MATERIALIZED, [self.name(rows) for rows in tables.values()])
        self._optional([_refresh(view) for (view,) in views])
        for rows in tables.values():
            self._advance_sequences(rows)

    def _insert_staged(self) -> None:
        execute, tables = self.connection.execute, self._plan.tables
        if self._plan.replacing:
            execute(f"TRUNCATE {', '.join(map(self.name, tables.values()))}")
        for name, rows in tables.items():
            into = f"{self.name(rows)} ({self.table(rows).listed()})"
            execute(f"INSERT INTO {into} OVERRIDING SYSTEM VALUE TABLE {self._staged(name)}")

    def _suspend(self) -> list[str]:
        """Take foreign keys, triggers and rules out of the way, and give the SQL that restores them."""
        found = self._rows(catalogue.SUSPENDED, [self.name(rows) for rows in self._plan.tables.values()])
        for suspend, _ in found:
            self.connection.execute(suspend)
        return [restore for _, restore in found]

    def _advance_sequences(self, rows: ConformingRows) -> None:
        numbers = {
            column.name: quoted(column.name) for column in rows.columns if column.bits or column.digits
        }
        advance_sequences(self.connection, self.name(rows), numbers, self.name(rows))

    def _discard(self) -> None:
        """Remove all that an unfinished load has made. What something else has come to need stays."""
        is_begun = self._rows("SELECT 1 WHERE to_regclass($1) IS NOT NULL", f"{HOME}.made")
        made = self._rows(f"SELECT kind, name FROM {HOME}.made ORDER BY place DESC") if is_begun else []
        self._drop_staging()
        for kind, name in made:
            with suppress(errors.DependentObjectsStillExist, ProgrammingError), self.connection.transaction():
                self.connection.execute(f"DROP {kind} {name}")

    def _drop_staging(self) -> None:
        for (schema,) in self._rows("SELECT nspname FROM pg_namespace WHERE nspname ^@ $1", STAGED):
            self.connection.execute(f"DROP SCHEMA {quoted(schema)} CASCADE")

    def _optional(self, statements: list[Statement]) -> None:
        def execute(sql: str) -> None:
            with self.connection.transaction():
                self.connection.execute(sql)

        self.attempt(statements, execute, (ProgrammingError, DataError, errors.ObjectNotInPrerequisiteState))

    def _staged(self, name: str) -> str:
        if self._plan.statements:
            *_, home, own = "public", *self._plan.tables[name].table.parts
            return quoted(self._homes[home], own)
        return f"{HOME}.rows_{self._plan.digest}_{list(self._plan.tables).index(name)}"


def _refresh(view: str) -> Statement:
    return Statement("after", "rows of", view, f"REFRESH MATERIALIZED VIEW {view}")
