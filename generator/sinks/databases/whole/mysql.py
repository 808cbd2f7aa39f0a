"""A whole database into MySQL or MariaDB.

Their DDL commits at once. So new tables are finished under staging names and get their own in one RENAME, and
existing ones are changed only by DELETE and INSERT, in one transaction.
"""

import logging
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from pymysql import DataError, IntegrityError, MySQLError

from generator.errors import HundredfoldError
from generator.quoting import backquoted
from generator.schema.declarations import STAGED, own_statements
from generator.schema.definition import Statement
from generator.sinks.databases.batches import Stretch, cut, rows_in
from generator.sinks.databases.mysql import send, takes_files, wait_for_others
from generator.sinks.databases.mysql_table import MySQLTable
from generator.sinks.databases.staging import BATCH_BYTES, Advance
from generator.sinks.databases.whole.plan import Plan
from generator.sinks.databases.whole.transfer import StagedTransfer, Step
from generator.source.connections import message_of

log = logging.getLogger(__name__)

_LEDGER = f"{STAGED}load"
_TABLE = re.compile(r"\b(CREATE TABLE|REFERENCES) (`(?:[^`]|``)+`)(?= \()")
_DEFINER = re.compile(r" DEFINER=`(?:[^`]|``)*`@`(?:[^`]|``)*`")
# A table, view, routine or trigger is there already, as when a load resumes.
_EXISTS = (1050, 1304, 1359)


class MySQLTransfer(StagedTransfer):
    """A line of the ledger may hold a statement, which is to be run once the rows are published."""

    def begin(self, job: str) -> bool:
        self._job = job
        wait_for_others(self.connection, self.ask("SELECT SHA1(DATABASE())")[0], "this database")
        if _LEDGER not in self._staged_tables():
            return False
        self._finish("trigger")
        is_renamed = self._has("renaming") and self._staged_tables() == [_LEDGER]
        if not (is_renamed or self._has("published")):
            return False
        is_same = self._has(job)
        self._finish("after")
        self._discard()
        return is_same

    def check_rights(self, plan: Plan) -> None:
        """The server checks a statement's rights as it prepares it."""
        statements = [f"CREATE TABLE {_LEDGER} (line int)"]
        for rows in () if plan.statements else plan.tables.values():
            statements += [f"INSERT INTO {self.name(rows)} () VALUES ()"]
            statements += [f"DELETE FROM {self.name(rows)}"] * plan.replacing
        with self.database.connect() as connection:
            for statement in statements:
                connection.execute("PREPARE trial FROM %s", [statement])

    def run(self, plan: Plan) -> None:
        self._plan, self._takes_files = plan, takes_files(self.connection)
        self._staged = {name: f"`{STAGED}{plan.digest}_{n}`" for n, name in enumerate(plan.tables)}
        self._renamed = {self.name(rows): self._staged[name] for name, rows in plan.tables.items()}
        self.connection.execute("SET foreign_key_checks = 0")
        try:
            if _LEDGER in self._staged_tables() and self._has(plan.digest):
                log.warning("Resuming an interrupted load.")
            else:
                self._prepare()
            self.take(list(self._series()))
            self._rename() if plan.statements else self._move_in()
        except (HundredfoldError, DataError, IntegrityError):
            # The same rows would fail again. Any other interruption leaves them for the next run.
            self._discard()
            raise
        self.connection.execute(f"ANALYZE TABLE {', '.join(self._renamed)}")
        self._finish("after")
        self._discard()

    def enter(self, connection: Any, line: str, statement: str | None = None) -> bool:
        connection.execute("SET foreign_key_checks = 0")
        added = connection.execute(
            f"INSERT IGNORE INTO {_LEDGER} (line, statement) VALUES (%s, %s)", [line[:190], statement]
        )
        return bool(added.rowcount)

    def copy(self, name: str, stretch: Stretch, connection: Any, advance: Advance) -> None:
        rows = self._plan.tables[name]
        for start, stop in cut(*stretch, rows_in(rows, BATCH_BYTES)):
            send(connection, self._staged[name], rows, (start, stop), self._takes_files, rows.columns)
            advance(stop - start)

    def _series(self) -> Iterator[list[Step]]:
        for name in self._plan.largest_first:
            steps = self.copying(self._plan, name)
            yield from ([step] for step in steps) if self.is_shared(self._plan, name, steps) else [steps]

    def _prepare(self) -> None:
        execute = self.connection.execute
        self._discard()
        execute(
            f"CREATE TABLE {_LEDGER} (place SERIAL, line VARCHAR(190) COLLATE utf8mb4_bin PRIMARY KEY,"
            " statement LONGTEXT) ENGINE = InnoDB CHARSET = utf8mb4"
        )
        for statement in self._plan.at("before"):
            try:
                execute(self._hidden(statement.sql))
            except MySQLError as error:
                raise HundredfoldError(
                    f"MySQL can't make the table {statement.name}: {message_of(error)}. Make the schema "
                    "yourself, and run the command again."
                ) from None
        for statement in self._plan.at("after"):
            self.enter(
                self.connection,
                f"after {statement.kind} {statement.name}",
                _DEFINER.sub("", statement.sql, 1),
            )
        for name, rows in () if self._plan.statements else self._plan.tables.items():
            execute(f"CREATE TABLE {self._staged[name]} LIKE {self.name(rows)}")
            self._existing(name)
        self.enter(self.connection, self._job)
        self.enter(self.connection, self._plan.digest)

    def _rename(self) -> None:
        self.enter(self.connection, "renaming")
        renames = ", ".join(f"{staged} TO {name}" for name, staged in self._renamed.items())
        self.connection.execute(f"RENAME TABLE {renames}")

    def _move_in(self) -> None:
        """A trigger can't be suspended, so it is dropped and made again."""
        execute, tables = self.connection.execute, self._plan.tables
        existing = [self._existing(name) for name in tables]
        try:
            for statement in list(own_statements(self.connection, self.target())):
                if statement.kind == "trigger" and backquoted(statement.table or "") in self._renamed:
                    # This fails if we lack the right to make it again.
                    _once(self.connection, statement.sql)
                    self.enter(self.connection, f"trigger trigger {statement.name}", statement.sql)
                    execute(f"DROP TRIGGER {backquoted(statement.name)}")
            with self.connection.transaction():
                self.enter(self.connection, "published")
                for name, rows in tables.items():
                    if self._plan.replacing:
                        execute(f"DELETE FROM {self.name(rows)}")
                    columns, staged = self.table(rows).listed(), self._staged[name]
                    execute(f"INSERT INTO {self.name(rows)} ({columns}) SELECT {columns} FROM {staged}")
                for table in existing:
                    table.check_links()
                    if self._plan.replacing:
                        table.check_referrers()
        finally:
            if self.connection.open:
                self._finish("trigger")

    def _existing(self, name: str) -> MySQLTable:
        """This refuses a table that can't undo a load."""
        schema = self.ask("SELECT DATABASE()")[0]
        return MySQLTable(self.connection, self.table(self._plan.tables[name]), schema, self._staged[name])

    def _finish(self, group: str) -> None:
        """Run the ledger's statements of one group. A trigger of the target's own must not get lost."""
        execute, statements = self.connection.execute, []
        for line, sql in execute(f"SELECT line, statement FROM {_LEDGER} ORDER BY place").fetchall():
            if line.startswith(f"{group} "):
                _, kind, name = line.split(" ", 2)
                statements.append(Statement("after", kind, name, sql))
        # A trigger or a routine keeps the mode in which it was made.
        execute("SET @loading_mode = @@sql_mode, sql_mode = DEFAULT")
        self.attempt(statements, partial(_once, self.connection), () if group == "trigger" else MySQLError)
        execute("SET sql_mode = @loading_mode")

    def _discard(self) -> None:
        self.connection.execute("SET foreign_key_checks = 0")
        # The ledger first, since it would vouch for rows that are gone.
        for name in sorted(self._staged_tables(), key=lambda name: name != _LEDGER):
            self.connection.execute(f"DROP TABLE {backquoted(name)}")

    def _hidden(self, sql: str) -> str:
        return _TABLE.sub(lambda found: f"{found[1]} {self._renamed.get(found[2], found[2])}", sql)

    def _has(self, line: str) -> bool:
        return bool(self.connection.execute(f"SELECT 1 FROM {_LEDGER} WHERE line = %s", [line]).rowcount)

    def _staged_tables(self) -> list[str]:
        """Those of a single table's load are not among them."""
        names = [name for (name,) in self.connection.execute("SHOW TABLES").fetchall()]
        return [name for name in names if re.fullmatch(rf"{_LEDGER}|{STAGED}[0-9a-f]{{16}}_\d+", name)]


def _once(connection: Any, sql: str) -> None:
    try:
        connection.execute(sql)
    except MySQLError as error:
        if error.args[0] not in _EXISTS:
            raise
