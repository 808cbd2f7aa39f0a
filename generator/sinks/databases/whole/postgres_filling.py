"""The steps that fill PostgreSQL's hidden or staging tables, and give new ones their indexes and keys."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from math import isqrt
from typing import Any

import pyarrow as pa
from psycopg import RawCursor, errors

from generator.quoting import name_parts
from generator.schema.declarations import STAGED
from generator.schema.pg_dump import NAME
from generator.sinks.databases.batches import Stretch, cut, rows_in
from generator.sinks.databases.postgres import SETTINGS, send
from generator.sinks.databases.postgres_table import PostgresTable
from generator.sinks.databases.staging import BATCH_BYTES, Advance
from generator.sinks.databases.types import held_as
from generator.sinks.databases.whole import postgres_catalogue as catalogue
from generator.sinks.databases.whole.plan import Plan
from generator.sinks.databases.whole.postgres_checks import PLACE, UNCHECKED, Group, left_to_server, mend
from generator.sinks.databases.whole.transfer import StagedTransfer, Step

#: The schema of the ledger and of the staging tables.
HOME = f"{STAGED}load"
LOAD_SETTINGS = f"""{SETTINGS}; SET LOCAL check_function_bodies = off; SET LOCAL statement_timeout = 0;
SET LOCAL standard_conforming_strings = on; SET LOCAL maintenance_work_mem = '256MB'; SET LOCAL jit = off"""
# Rows can be frozen only within one transaction, which a kill undoes. This bounds the work that is then lost.
_FROZEN_STRETCHES = 100
# From a profile of Sakila's load. Rows that go by a temporary table cost so many copies of them, and so does
# an index such as GiST. An entry of a B-tree costs as much as copying so many bytes.
_CONVERTING_COST, _OTHER_INDEX_COST, _BTREE_COST_BYTES = 4, 5, 40
_RELATION = re.compile(rf"\b((?:TABLE|ON|REFERENCES|INDEX|PARTITION)(?: ONLY)? )({NAME})\.(?={NAME})")
_NOT_A_BTREE = re.compile(r"\bUSING (?!btree\b)")
# The declared types whose binary form is the one that we send for an Arrow type.
_SENT_AS = {
    "bool": "boolean",
    "int16": "smallint",
    "int32": "integer",
    "int64": "bigint",
    "float": "real",
    "double": "double precision",
    "string": r"text|json|varchar|character|character varying|\w+\.citext",
    "binary": "bytea",
    "date32[day]": "date",
    "time64[us]": "time|time without time zone",
    "timestamp[us]": "timestamp|timestamp without time zone",
    "timestamp[us, tz=UTC]": "timestamptz|timestamp with time zone",
    "duration[us]": "interval",
}


class PostgresFilling(StagedTransfer):
    """All that happens between making the tables and publishing them. Any step may be the last of a run."""

    _plan: Plan
    _ledger: str
    #: The hidden schema for each of the new tables' own.
    _homes: dict[str, str]

    @abstractmethod
    def _staged(self, name: str) -> str:
        """The table into which a table's rows are copied."""

    def fill(self) -> None:
        """A table is indexed straight after its rows, while they are cached, unless it is dominant."""
        plan, series, dominant = self._plan, [], self.dominant(self._plan)
        for name in sorted(plan.tables, key=lambda name: -self.cost(plan, name)):
            steps = self.copying(plan, name)
            if self.is_shared(plan, name, steps):
                series += [[step] for step in steps]
            elif name in dominant or not plan.statements:
                series.append(self._frozen(name, steps))
            else:
                indexes = self._indexing(name, _working_memory(plan.tables[name].count))
                series.append([*self._frozen(name, steps), *indexes, self._analyzing(name)])
        self.take(series)
        if plan.statements:
            others = dict.fromkeys(s.table for s in plan.at("index") if s.table not in plan.tables)
            self.take([[step] for name in (*dominant, *others) for step in self._indexing(name)])
            self.take([[self._analyzing(name)] for name in dominant])
            self._add_links()

    def cost(self, plan: Plan, name: str) -> float:
        rows, indexes = plan.tables[name], [s.sql for s in plan.at("index") if s.table == name]
        others = sum(bool(_NOT_A_BTREE.search(sql)) for sql in indexes)
        copies = (1 if self._goes_directly(name) else _CONVERTING_COST) + others * _OTHER_INDEX_COST
        return rows.size * copies + rows.count * (len(indexes) - others) * _BTREE_COST_BYTES

    def enter(self, connection: Any, line: str) -> bool:
        # A crash may lose a late step, but its line in the ledger goes with it.
        connection.execute(f"{LOAD_SETTINGS}; SET LOCAL synchronous_commit = off")
        entering = f"INSERT INTO {self._ledger} VALUES (%s) ON CONFLICT DO NOTHING"
        return bool(connection.execute(entering, [line]).rowcount)

    def copy(
        self, name: str, stretch: Stretch, connection: Any, advance: Advance, freeze: bool = False
    ) -> None:
        """Where the server must convert types, such as uuid, or test CHECKs, rows go by temporary tables."""
        rows = self._plan.tables[name]
        table, batches = self.table(rows), cut(*stretch, rows_in(rows, BATCH_BYTES))
        if self._goes_directly(name):
            send(connection, f"{self._staged(name)} ({table.listed()})", rows, batches, advance, freeze)
            return
        connection.execute(f"{table.create(HOME, keys=False, kind='TEMP TABLE')} ON COMMIT DROP")
        send(connection, f"pg_temp.{HOME}", rows, batches, advance, freeze=True)
        if not (groups := self._left_to_server(name)):
            PostgresTable(connection, table, self._staged(name), f"pg_temp.{HOME}").insert()
            return
        selected = f"SELECT {table.listed()} FROM"
        connection.execute(
            f"CREATE TEMP TABLE {UNCHECKED} ON COMMIT DROP AS {selected} {self._staged(name)} WITH NO DATA;"
            f"ALTER TABLE {UNCHECKED} ADD {PLACE} bigint GENERATED ALWAYS AS IDENTITY"
        )
        PostgresTable(connection, table, UNCHECKED, f"pg_temp.{HOME}").insert()
        mend(connection, groups)
        into = f"{self._staged(name)} ({table.listed()}) OVERRIDING SYSTEM VALUE"
        connection.execute(f"INSERT INTO {into} {selected} {UNCHECKED} ORDER BY {PLACE}")

    def _goes_directly(self, name: str) -> bool:
        rows = self._plan.tables[name]
        is_binary = all(map(_is_sent_as, rows.schema.types, (column.base for column in rows.columns)))
        return is_binary and not self._left_to_server(name)

    def _left_to_server(self, name: str) -> list[Group]:
        return [] if self._plan.translated else left_to_server(self._plan.tables[name])

    def _frozen(self, name: str, steps: list[Step]) -> list[Step]:
        """The steps, with the first ones joined so that their rows can be frozen as they are written.

        No later scan then rewrites a page to mark its rows as committed, and indexes alone can check links.
        """
        if not (steps and self._goes_directly(name) and self._rows(catalogue.IS_PLAIN, self._staged(name))):
            return steps
        first = steps[:_FROZEN_STRETCHES]
        joined = Step(f"first rows {name}", partial(self._freeze, name, first), sum(s.rows for s in first))
        return [joined, *steps[_FROZEN_STRETCHES:]]

    def _freeze(self, name: str, steps: Sequence[Step], connection: Any, advance: Advance) -> None:
        """FREEZE needs a table that this transaction has emptied. An earlier run may have left it rows."""
        connection.execute(f"LOCK ONLY {self._staged(name)}")
        if is_empty := not connection.execute(f"SELECT FROM ONLY {self._staged(name)} LIMIT 1").rowcount:
            connection.execute(f"TRUNCATE ONLY {self._staged(name)}")
        for step in steps:
            self.perform(step._replace(work=partial(step.work, freeze=is_empty)), connection, advance)

    def _indexing(self, name: str | None, for_btrees: str = "") -> list[Step]:
        """Constraints come first, since each locks the other builds out. `for_btrees` changes a setting."""
        steps = []
        for number, statement in sorted(
            enumerate(self._plan.at("index")), key=lambda s: s[1].kind == "index"
        ):
            if statement.table == name:
                sql = _hidden(statement.sql, self._homes)
                if for_btrees and not _NOT_A_BTREE.search(sql):
                    sql = f"{for_btrees}; {sql}"
                steps.append(_step(f"index {number}", sql))
        return steps

    def _analyzing(self, name: str) -> Step:
        return _step(f"statistics {name}", f"ANALYZE {self._staged(name)}")

    def _add_links(self) -> None:
        """A foreign key is added unchecked, since checking it apart locks far less."""
        self.take([[Step("links", self._link)]])
        checks: dict[str, list[Step]] = {}
        for table, key, rows, by_indexes in self._rows(catalogue.UNCHECKED, list(self._homes.values())):
            if self._rows(f"SELECT 1 FROM {self._ledger} WHERE line = $1", f"unchecked {table} {key}"):
                # The planner prefers a hash join, though merging two indexes takes a third of the time.
                validate = f"{_working_memory(rows)}; SET LOCAL enable_hashjoin = {not by_indexes}"
                validate += f"; ALTER TABLE {table} VALIDATE CONSTRAINT {key}"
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
        for table, key, *_ in self._rows(catalogue.UNCHECKED, list(homes.values())):
            self.enter(connection, f"unchecked {table} {key}")
        for sql in (sql for sql in links if sql.endswith("NOT VALID")):
            connection.execute(_hidden(sql, homes))

    def _rows(self, query: str, *values: object) -> list[Any]:
        return RawCursor(self.connection).execute(query, values).fetchall()


def _working_memory(rows: int) -> str:
    """The setting for sorting or hashing so many rows. Short runs go faster, in the processor's cache.

    One pass must still merge them all: a row takes about 50 bytes, and each run a buffer of 300 kB.
    """
    return f"SET LOCAL maintenance_work_mem = '{max(4, isqrt(rows * 50 * 300_000) >> 20)}MB'"


def _is_sent_as(kind: pa.DataType, declared: str) -> bool:
    held = held_as(kind, "postgres")
    pattern = "numeric|decimal" if pa.types.is_decimal(held) else _SENT_AS.get(str(held), "")
    return re.fullmatch(pattern, re.sub(r"\(.*\)", "", declared)) is not None


def _hidden(sql: str, homes: dict[str, str]) -> str:
    """A statement for an index or a key, as it reads while the tables are hidden."""
    return _RELATION.sub(lambda found: f"{found[1]}{homes.get(name_parts(found[2])[0], found[2])}.", sql)


def _step(line: str, sql: str) -> Step:
    return Step(line, lambda connection, advance: connection.execute(sql))
