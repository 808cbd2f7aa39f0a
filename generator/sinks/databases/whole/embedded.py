"""A whole database into SQLite or DuckDB, in one transaction."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from generator.errors import HundredfoldError
from generator.quoting import quoted
from generator.schema.declarations import own_statements
from generator.schema.definition import Statement
from generator.sinks.databases import embedded
from generator.sinks.databases.batches import Stretch, cut, encoded, rows_in, stretches
from generator.sinks.databases.whole.conforming import ConformingRows
from generator.sinks.databases.whole.plan import Plan
from generator.sinks.databases.whole.transfer import Transfer
from generator.source.connections import Database
from generator.threads import in_order, usable_cores


def check_writable(database: Database) -> None:
    """A journal goes beside the file."""
    for path in (database.file, database.file.parent):
        if path.exists() and not os.access(path, os.W_OK):
            raise HundredfoldError(f"You may not write to {path}. Give --out another place.")


class EmbeddedTransfer(Transfer):
    """Closing the connection before the commit undoes everything."""

    _loader: embedded.SQLite | embedded.DuckDB

    def check_rights(self, plan: Plan) -> None:
        check_writable(self.database)

    def _own(self, plan: Plan) -> list[Statement]:
        """The target's own statements for the tables that it has."""
        target, places = self.target(), {rows.table.parts for rows in plan.tables.values()}
        names = {name.lower() for name, table in target.tables.items() if table.parts in places}
        return [s for s in own_statements(self.connection, target) if (s.table or "").lower() in names]

    def execute(self, statements: list[Statement]) -> None:
        for statement in statements:
            self.connection.execute(statement.sql)

    def insert(self, into: str, rows: ConformingRows, stretch: Stretch | None = None) -> None:
        """A stretch, or all the rows. Other threads make the next batches while the database takes one."""
        length = rows_in(rows, self._loader.batch_bytes)
        batches = list(cut(*stretch, length) if stretch else stretches(rows, length))
        make = partial(encoded, rows, engine=self.engine, encode=self._loader.encode)
        threads = 1 if rows.format or self.engine == "sqlite" else self.threads

        def made() -> Iterator[Any]:
            for (start, stop), columns in zip(batches, in_order(make, batches, threads), strict=True):
                yield columns
                self.progress(stop - start)

        if batches:
            self._loader.insert(f"{into} ({self.table(rows).listed()})", made())


class SQLiteTransfer(EmbeddedTransfer):
    def begin(self, job: str) -> bool:
        # Further threads for the sorting that builds an index.
        self.connection.execute(f"PRAGMA threads = {self.threads or usable_cores()}")
        self._loader = embedded.SQLite(self.connection)
        return False

    def run(self, plan: Plan) -> None:
        execute = self.connection.execute
        suspended = [s for s in self._own(plan) if s.kind in ("trigger", "index") and not plan.statements]
        for statement in suspended:
            execute(f"DROP {statement.kind} {quoted(statement.name)}")
        self.execute(plan.at("before"))
        for rows in plan.tables.values():
            if plan.replacing:
                execute(f"DELETE FROM {self.name(rows)}")
            self.insert(self.name(rows), rows)
        self.execute(plan.at("index") + suspended)
        self.attempt(plan.at("after"), self._make, self.connection.OperationalError)
        # A schema that we made has only links that hold, or that the source itself broke.
        if not plan.statements and (broken := self.ask("SELECT * FROM pragma_foreign_key_check LIMIT 1")):
            raise HundredfoldError(
                f"A foreign key of {broken[0]!r} would have values that {broken[2]!r} lacks, so nothing was "
                "loaded. Name that link with --link, or drop the key."
            )
        execute("PRAGMA analysis_limit = 1000")
        execute("ANALYZE")
        execute("COMMIT")

    def _make(self, sql: str) -> None:
        """SQLite accepts any view, and finds fault with it only when it is read."""
        execute, views = self.connection.execute, "SELECT name FROM sqlite_master WHERE type = 'view'"
        before = set(execute(views))
        execute(sql)
        for (view,) in set(execute(views)) - before:
            try:
                execute(f"SELECT * FROM {quoted(view)} LIMIT 0")
            except self.connection.OperationalError:
                execute(f"DROP VIEW {quoted(view)}")
                raise


class DuckDBTransfer(EmbeddedTransfer):
    def begin(self, job: str) -> bool:
        if self.threads:
            self.connection.execute(f"SET threads = {self.threads}")
        self._loader = embedded.DuckDB(self.connection)
        return False

    def run(self, plan: Plan) -> None:
        execute, own = self.connection.execute, [] if plan.statements else self._own(plan)
        if plan.replacing:
            # DuckDB can't delete rows that were referred to when the transaction began.
            for statement in reversed([s for s in own if s.kind == "table"]):
                execute(f"DROP TABLE {quoted(*self.target().tables[statement.table or ''].parts)}")
        else:
            own = [statement for statement in own if statement.kind == "trigger"]
            for statement in own:
                table = quoted(*self.target().tables[statement.table or ""].parts)
                execute(f"DROP TRIGGER {quoted(statement.name)} ON {table}")
        self.execute(plan.at("before") + [s for s in own if s.stage == "before"])
        for rows in plan.tables.values():
            self.fill(rows)
            self.advance_sequences(rows)
        self.execute(plan.at("index") + [s for s in own if s.stage != "before"])
        execute("COMMIT")
        self.finish(plan)

    def finish(self, plan: Plan) -> None:
        """Make the views and the like. This follows the commit, since a failure would end a transaction."""
        from duckdb import Error

        self.attempt(plan.at("after"), self.connection.execute, Error)

    def advance_sequences(self, rows: ConformingRows) -> None:
        from generator.sinks.databases.duckdb_table import DuckDBTable

        DuckDBTable(self.connection, self.table(rows), self.name(rows), self.name(rows)).advance_sequences()

    def own_links(self, rows: ConformingRows) -> list[tuple[list[str], list[str]]]:
        """The columns and the keys of the table's links to itself."""
        *_, schema, own = "main", *rows.table.parts
        found = self.connection.execute(
            "SELECT constraint_column_names, referenced_column_names FROM duckdb_constraints()"
            " WHERE schema_name = $1 AND table_name = $2 AND lower(referenced_table) = lower($2)",
            [schema, own],
        )
        return list(found.fetchall())

    def fill(self, rows: ConformingRows) -> None:
        """DuckDB refuses a row that refers to one of the same statement, so a hierarchy goes by levels."""
        execute, name, columns = self.connection.execute, self.name(rows), self.table(rows).listed()
        if not (links := self.own_links(rows)):
            self.insert(name, rows)
            return
        execute(f"CREATE TEMP TABLE {embedded.STAGING} AS SELECT {columns} FROM {name} LIMIT 0")
        self.insert(embedded.STAGING, rows)
        conditions = []
        for ours, theirs in links:
            equal = " AND ".join(f"s.{quoted(a)} = t.{quoted(b)}" for a, b in zip(ours, theirs, strict=True))
            nulls = " OR ".join(f"s.{quoted(column)} IS NULL" for column in ours)
            conditions.append(f"({nulls} OR EXISTS (FROM {name} t WHERE {equal}))")
        ready = f"FROM {embedded.STAGING} s WHERE {' AND '.join(conditions)}"
        while self.ask(f"CREATE OR REPLACE TEMP TABLE hundredfold_level AS SELECT rowid AS line {ready}")[0]:
            level = f"FROM {embedded.STAGING} WHERE rowid IN (FROM hundredfold_level)"
            execute(f"INSERT INTO {name} ({columns}) {level}; DELETE {level}")
        # Any that are left refer to each other, and DuckDB says so.
        execute(f"INSERT INTO {name} ({columns}) FROM {embedded.STAGING}; DROP TABLE {embedded.STAGING}")
