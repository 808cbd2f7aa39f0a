"""A whole database into PostgreSQL.

New tables are made in their schemas, moved at once into hidden ones, filled and indexed there, and moved
back in one transaction. For existing tables the rows are staged, and one transaction moves them all in.
"""

import logging
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa
from psycopg import DataError, IntegrityError, ProgrammingError, RawCursor, errors

from generator.errors import HundredfoldError
from generator.quoting import name_parts, quoted
from generator.schema.declarations import STAGED
from generator.schema.definition import Definition, Statement
from generator.schema.pg_dump import NAME
from generator.sinks.databases.batches import Stretch, cut, rows_in
from generator.sinks.databases.postgres import SETTINGS, send, wait_for_others
from generator.sinks.databases.postgres_table import PostgresTable, advance_sequences
from generator.sinks.databases.staging import BATCH_BYTES, Advance
from generator.sinks.databases.types import held_as
from generator.sinks.databases.whole import postgres_catalogue as catalogue
from generator.sinks.databases.whole.conforming import ConformingRows
from generator.sinks.databases.whole.plan import Plan
from generator.sinks.databases.whole.transfer import StagedTransfer, Step

log = logging.getLogger(__name__)

_LOCK = int.from_bytes(b"hundredf")
_HOME = f"{STAGED}load"
_SETTINGS = f"""{SETTINGS}; SET LOCAL check_function_bodies = off; SET LOCAL statement_timeout = 0;
SET LOCAL standard_conforming_strings = on; SET LOCAL maintenance_work_mem = '256MB'; SET LOCAL jit = off"""
_RELATION = re.compile(rf"\b((?:TABLE|ON|REFERENCES|INDEX|PARTITION)(?: ONLY)? )({NAME})\.(?={NAME})")
# The declared types whose binary form is the one that we send for an Arrow type.
_SENT_AS = {
    "bool": "boolean",
    "int16": "smallint",
    "int32": "integer",
    "int64": "bigint",
    "float": "real",
    "double": "double precision",
    "string": "text|json|varchar|character|character varying",
    "binary": "bytea",
    "date32[day]": "date",
    "time64[us]": "time|time without time zone",
    "timestamp[us]": "timestamp|timestamp without time zone",
    "timestamp[us, tz=UTC]": "timestamptz|timestamp with time zone",
    "duration[us]": "interval",
}


class PostgresTransfer(StagedTransfer):
    def begin(self, job: str) -> bool:
        wait_for_others(self.connection, _LOCK, "this database")
        return False

    def target(self) -> Definition:
        with self.connection.transaction():
            return super().target()

    def run(self, plan: Plan) -> None:
        self._plan, self._prefix = plan, f"{STAGED}{plan.digest}"
        # A run that another has taken over from finds no ledger of this name.
        self._ledger = f"{_HOME}.done_{plan.digest}"
        with self.connection.transaction():
            self._prepare()
        #: The hidden schema for each of the new tables' own.
        self._homes: dict[str, str] = dict(self._rows(f"SELECT home, hidden FROM {_HOME}.homes"))
        try:
            self.take(list(self.copying(plan)))
            if plan.statements:
                self._constrain()
            with self.connection.transaction():
                self.connection.execute(_SETTINGS)
                self._reveal() if plan.statements else self._move_in()
                self._drop_staging()
        except (HundredfoldError, DataError, IntegrityError):
            # The same rows would fail again. Any other interruption leaves them for the next run.
            with self.connection.transaction():
                self._discard()
            raise

    def enter(self, connection: Any, line: str) -> bool:
        # A crash may lose a late step, but its line in the ledger goes with it.
        connection.execute(f"{_SETTINGS}; SET LOCAL synchronous_commit = off")
        return bool(
            connection.execute(
                f"INSERT INTO {self._ledger} VALUES (%s) ON CONFLICT DO NOTHING", [line]
            ).rowcount
        )

    def copy(self, name: str, stretch: Stretch, connection: Any, advance: Advance) -> None:
        """Types such as uuid and arrays go through a temporary table, where the server converts them."""
        rows = self._plan.tables[name]
        table, batches = self.table(rows), cut(*stretch, rows_in(rows, BATCH_BYTES))
        if all(map(_is_sent_as, rows.schema.types, (column.base for column in rows.columns))):
            send(connection, f"{self._staged(name)} ({table.listed()})", rows, batches, advance)
            return
        connection.execute(f"{table.create(_HOME, keys=False, kind='TEMP TABLE')} ON COMMIT DROP")
        send(connection, f"pg_temp.{_HOME}", rows, batches, advance)
        PostgresTable(connection, table, self._staged(name), f"pg_temp.{_HOME}").insert()

    def _prepare(self) -> None:
        execute = self.connection.execute
        execute(f"SELECT pg_advisory_xact_lock({-_LOCK}); {_SETTINGS}")
        if self._rows("SELECT 1 WHERE to_regclass($1) IS NOT NULL", self._ledger):
            log.warning("Resuming an interrupted load.")
            return
        self._discard()
        execute(f"CREATE SCHEMA {_HOME}; CREATE TABLE {self._ledger} (line text PRIMARY KEY)")
        execute(f"CREATE TABLE {_HOME}.made (place serial, kind text, name text)")
        execute(f"CREATE TABLE {_HOME}.homes (hidden text, home text)")
        if self._plan.statements:
            self._create()
            return
        for name, rows in self._plan.tables.items():
            columns = f"SELECT {self.table(rows).listed()} FROM {self.name(rows)}"
            execute(f"CREATE TABLE {self._staged(name)} AS {columns} WITH NO DATA")
        # So that a missing right stops the load at its start.
        with self.connection.transaction(force_rollback=True):
            self._suspend()

    def _create(self) -> None:
        """Make the schema, note what it added, and hide its tables and views."""
        execute, before = self.connection.execute, set(self._rows(catalogue.OBJECTS))
        for statement in self._plan.at("before"):
            self._optional([statement]) if statement.kind == "comment" else execute(statement.sql)
        hidden: dict[str, str] = {}
        for kind, name, home in (found for found in self._rows(catalogue.OBJECTS) if found not in before):
            if kind not in catalogue.RELATIONS:
                self._rows(f"INSERT INTO {_HOME}.made (kind, name) VALUES ($1, $2) RETURNING 1", kind, name)
                continue
            if home not in hidden:
                hidden[home] = f"{self._prefix}_{len(hidden)}"
                execute(f"CREATE SCHEMA {hidden[home]}")
                execute(f"INSERT INTO {_HOME}.homes VALUES (%s, %s)", [hidden[home], home])
            execute(f"ALTER {kind} {name} SET SCHEMA {hidden[home]}")

    def _constrain(self) -> None:
        """A foreign key is added unchecked, since checking it apart locks far less."""
        plan, homes = self._plan, self._homes
        steps: dict[str | None, list[Step]] = {name: [] for name, _ in plan.largest_first()}
        for number, statement in enumerate(plan.at("index")):
            steps.setdefault(statement.table, []).append(
                _step(f"index {number}", _hidden(statement.sql, homes))
            )
        for name in plan.tables:
            steps[name].append(_step(f"statistics {name}", f"ANALYZE {self._staged(name)}"))
        self.take(list(steps.values()))
        self.take([[Step("links", self._link)]])
        checks: dict[str, list[Step]] = {}
        for table, key in self._rows(catalogue.UNCHECKED, list(homes.values())):
            if self._rows(f"SELECT 1 FROM {self._ledger} WHERE line = $1", f"unchecked {table} {key}"):
                validate = f"ALTER TABLE {table} VALIDATE CONSTRAINT {key}"
                checks.setdefault(table, []).append(_step(f"checked {table} {key}", validate))
        self.take(list(checks.values()))

    def _link(self, connection: Any, advance: Advance) -> None:
        """A key that the source itself had left unchecked stays so."""
        homes, links = self._homes, [statement.sql for statement in self._plan.at("link")]
        for sql in (sql for sql in links if not sql.endswith("NOT VALID")):
            try:
                with connection.transaction():
                    connection.execute(_hidden(sql, homes) + " NOT VALID" * sql.startswith("ALTER TABLE"))
            except errors.WrongObjectType:
                # Before PostgreSQL 18, that of a partitioned table can't be.
                connection.execute(_hidden(sql, homes))
        for table, key in self._rows(catalogue.UNCHECKED, list(homes.values())):
            self.enter(connection, f"unchecked {table} {key}")
        for sql in (sql for sql in links if sql.endswith("NOT VALID")):
            connection.execute(_hidden(sql, homes))

    def _reveal(self) -> None:
        execute, homes, views = self.connection.execute, {v: k for k, v in self._homes.items()}, []
        for kind, name, hidden in self._rows(catalogue.OBJECTS):
            if hidden in homes and kind in catalogue.RELATIONS:
                execute(f"ALTER {kind} {name} SET SCHEMA {quoted(homes[hidden])}")
                views += [quoted(homes[hidden], name_parts(name)[-1])] * (kind == "materialized view")
        refreshes = [Statement("after", "rows of", v, f"REFRESH MATERIALIZED VIEW {v}") for v in views]
        self._optional(self._plan.at("after") + refreshes)
        for rows in self._plan.tables.values():
            for sequence, kind in self._rows(catalogue.NARROW_SEQUENCES, self.name(rows)):
                execute(f"ALTER SEQUENCE {sequence} AS {kind}")
            self._advance_sequences(rows)

    def _move_in(self) -> None:
        execute, tables, restoring = self.connection.execute, self._plan.tables, self._suspend()
        if self._plan.replacing:
            execute(f"TRUNCATE {', '.join(map(self.name, tables.values()))}")
        for name, rows in tables.items():
            into = f"{self.name(rows)} ({self.table(rows).listed()})"
            execute(f"INSERT INTO {into} OVERRIDING SYSTEM VALUE TABLE {self._staged(name)}")
            execute(f"ANALYZE {self.name(rows)}")
        # A table can't be altered while its deferred checks are pending.
        execute("SET CONSTRAINTS ALL IMMEDIATE")
        for sql in restoring:
            execute(sql)
        for rows in tables.values():
            self._advance_sequences(rows)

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
        is_begun = self._rows("SELECT 1 WHERE to_regclass($1) IS NOT NULL", f"{_HOME}.made")
        made = self._rows(f"SELECT kind, name FROM {_HOME}.made ORDER BY place DESC") if is_begun else []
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
        return f"{_HOME}.rows_{self._plan.digest}_{list(self._plan.tables).index(name)}"

    def _rows(self, query: str, *values: object) -> list[Any]:
        return RawCursor(self.connection).execute(query, values).fetchall()


def _is_sent_as(kind: pa.DataType, declared: str) -> bool:
    held = held_as(kind, "postgres")
    pattern = "numeric|decimal" if pa.types.is_decimal(held) else _SENT_AS.get(str(held), "")
    return re.fullmatch(pattern, re.sub(r"\(.*\)", "", declared)) is not None


def _hidden(sql: str, homes: dict[str, str]) -> str:
    """A statement for an index or a key, as it reads while the tables are hidden."""
    return _RELATION.sub(lambda found: f"{found[1]}{homes.get(name_parts(found[2])[0], found[2])}.", sql)


def _step(line: str, sql: str) -> Step:
    return Step(line, lambda connection, advance: connection.execute(sql))
