"""An existing table in SQLite."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby

from generator.quoting import QUOTED_OR_COMMENT, name_parts, quoted
from generator.sinks.databases.existing import Column, ExistingTable, example
from generator.sinks.databases.tables import Key
from generator.source.lineage import sqlite_reads

# SQLite's catalogue has these only as the text of CREATE TABLE.
_CLAUSES = re.compile(
    r"\b(CHECK|UNIQUE|COLLATE|DEFAULT|AUTOINCREMENT|STRICT|VIRTUAL|DEFERRABLE|WITHOUT\s+ROWID"
    r"|ON\s+(?:CONFLICT|DELETE|UPDATE)(?!\s+NO\s+ACTION))\b",
    re.I,
)
_TRIAL = "temp.hundredfold_trial"


class SQLiteTable(ExistingTable):
    def is_table(self) -> bool:
        return bool(self._attached("table"))

    def describe(self, name: str) -> list[Column]:
        facts = 'SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo(?)'
        return [
            # An INTEGER PRIMARY KEY numbers the rows by itself.
            Column(
                column, kind, not required, bool(default or (key and kind.upper() == "INTEGER")), hidden > 0
            )
            for column, kind, required, default, key, hidden in self.rows(facts, name_parts(name)[-1])
        ]

    def keys(self) -> set[Key]:
        (name,) = self.table.parts
        keys = {self.table.key(primary)} if (primary := self._primary_key(name)) else set()
        links = self.rows('SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?)', name)
        for (_, parent), pairs in groupby(links, lambda link: link[:2]):
            *_, columns, targets = zip(*pairs, strict=True)
            keys.add(self.table.key(columns, parent, targets if all(targets) else self._primary_key(parent)))
        return keys

    def belongings(self) -> Iterator[str]:
        ((_, create),) = self._attached("table")
        clauses = _CLAUSES.findall(re.sub(QUOTED_OR_COMMENT, " ", create))
        yield from (f"its {clause} clause" for clause in dict.fromkeys(map(str.upper, clauses)))
        yield from (f"the formula of {c.name}" for c in self.columns.values() if c.generated)
        for kind in ("index", "trigger"):
            yield from (f"the {kind} {name}" for name, _ in self._attached(kind))
        for (view,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'view'"):
            # A view may be broken already.
            with suppress(self.connection.OperationalError):
                if sqlite_reads(self.connection, f"SELECT * FROM {quoted(view)} LIMIT 0", self.table.parts):
                    yield f"the view {view}"

    def converted(self, ours: Column, theirs: Column) -> str:
        return quoted(ours.name)

    def differs(self, ours: Column, theirs: Column) -> str:
        return "+given IS NOT +stored AND CAST(given AS TEXT) IS NOT CAST(stored AS TEXT)"

    def change(self, ours: Column, theirs: Column) -> str | None:
        """What a column does to a value differs from what CAST does, and shows only when it is stored."""
        execute, value = self.connection.execute, quoted(ours.name)
        execute(f"DROP TABLE IF EXISTS {_TRIAL}")
        execute(f"CREATE TABLE {_TRIAL} (given, stored {theirs.type and quoted(theirs.type)})")
        execute(f"INSERT INTO {_TRIAL} SELECT DISTINCT {value}, {value} FROM {self.staging}")
        return example(self.rows(f"SELECT given FROM {_TRIAL} WHERE {self.differs(ours, theirs)} LIMIT 1"))

    def insertion(self, into: str, select: str) -> str:
        """A table's own ON CONFLICT clause could skip new rows, or remove old ones."""
        return f"INSERT OR ABORT INTO {into} {select}"

    @contextmanager
    def emptied(self) -> Iterator[None]:
        """The loader has turned foreign keys off, and checks them at the end."""
        triggers = self._attached("trigger")
        for name, _ in triggers:
            self.connection.execute(f"DROP TRIGGER {quoted(name)}")
        self.connection.execute(f"DELETE FROM {self.name}")
        for _, create in triggers:
            self.connection.execute(create)
        yield

    def _primary_key(self, name: str) -> list[str]:
        found = self.rows("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", name)
        return [column for (column,) in found]

    def _attached(self, kind: str) -> list[tuple[str, str]]:
        """The name and the SQL of each object of a kind that belongs to the table."""
        found = "SELECT name, sql FROM sqlite_master WHERE type = ? AND tbl_name = ? COLLATE NOCASE"
        return self.rows(f"{found} AND sql IS NOT NULL ORDER BY rowid", kind, self.table.parts[-1])
