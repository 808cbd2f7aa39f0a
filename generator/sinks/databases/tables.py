"""The table to load: its names and keys, checked against the database's limits, and its SQL."""

import re
import string
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from generator.errors import HundredfoldError, unknown
from generator.options.database import DatabaseOptions
from generator.quoting import name_parts
from generator.sinks.databases.types import TITLES, NoSuchType, column_type, identifier

POSTGRES_NAME_BYTES = 63
MYSQL_NAME_LENGTH = 64
# Characters that even its flexible column names lack, reserved prefixes, and all past the 300th character.
_REFUSED_BY_BIGQUERY = re.compile(
    r'[!"$()*,./;?@[\\\]^`{}~]|^_(TABLE_|FILE_|PARTITION|ROW_TIMESTAMP|_ROOT__|COLIDENTIFIER)|(?<=.{300}).+',
    re.I | re.S,
)
_FOLD_ASCII = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_CASE_SENSITIVE = ("postgres", "clickhouse", "snowflake")
_MOST_PARTS = {"sqlite": 1, "postgres": 2, "duckdb": 2, "mysql": 2}
_LEAVE_OUT = "Rename it in the source, or leave it out with --columns."


class Key(NamedTuple):
    """A foreign key or, with no parent, a primary key."""

    parent: str
    columns: tuple[str, ...]
    targets: tuple[str, ...]

    def __str__(self) -> str:
        listed = ", ".join(self.columns)
        return (
            f"the foreign key ({listed}) to {self.parent}" if self.parent else f"the primary key ({listed})"
        )


class Table:
    """Refuses at once what the dialect can't hold."""

    def __init__(
        self, schema: pa.Schema, dialect: str, options: DatabaseOptions, indexed: Iterable[str] = ()
    ) -> None:
        """`indexed` names the columns of keys that the options don't give."""
        self._indexed = {*indexed, *(options.primary_key or ()), *options.foreign_key}
        if options.table is None:
            raise HundredfoldError("Name the database table with --table.")
        self.schema, self.dialect, self.options = schema, dialect, options
        self.parts = name_parts(options.table)
        self._check_names()
        self.columns = [f"{self.sql(field.name)} {self._type(field)}" for field in schema]
        self.key_set: set[Key] = set()
        self.keys = self._keys()

    @property
    def name(self) -> str:
        return self.sql(*self.parts)

    def sql(self, *parts: str) -> str:
        return ".".join(identifier(part, self.dialect) for part in parts)

    def listed(self, names: Sequence[str] | None = None) -> str:
        return ", ".join(map(self.sql, names or self.schema.names))

    def create(self, name: str, keys: bool, kind: str = "TABLE") -> str:
        lines = ",\n  ".join(self.columns + self.keys if keys else self.columns)
        return f"CREATE {kind} {name} (\n  {lines}\n)"

    def folded(self, name: str) -> str:
        """The form in which the database compares names."""
        if self.dialect == "mysql":
            return name.lower()
        return name if self.dialect in _CASE_SENSITIVE else name.translate(_FOLD_ASCII)

    def refuse_existing(self) -> None:
        if self.options.if_exists == "fail":
            raise HundredfoldError(
                f"The table {self.options.table!r} exists already. "
                "Use --if-exists append or --if-exists replace, or choose another --table."
            )

    def key(self, columns: Iterable[str], parent: str | None = None, targets: Iterable[str] = ()) -> Key:
        return Key(
            self.folded(parent or ""), tuple(map(self.folded, columns)), tuple(map(self.folded, targets))
        )

    def unheld(self, field: pa.Field) -> HundredfoldError:
        return HundredfoldError(
            f"The column {field.name!r} is {field.type}, which no type in {TITLES[self.dialect]} can "
            "hold. Cast it in the source, or leave it out with --columns."
        )

    def _type(self, field: pa.Field) -> str:
        in_key = field.name in (self.options.primary_key or ())
        try:
            kind = column_type(field.with_nullable(False) if in_key else field, self.dialect)
        except NoSuchType:
            raise self.unheld(field) from None
        if self.dialect == "mysql" and field.name in self._indexed:
            # MySQL indexes only text of a bounded length, and by default takes "a" and "A" for one key.
            kind = kind.replace("LONGTEXT", "VARCHAR(255) COLLATE utf8mb4_bin")
            return kind.replace("LONGBLOB", "VARBINARY(255)")
        return kind

    def _check_names(self) -> None:
        seen: dict[str, str] = {}
        for name in self.schema.names:
            if (twin := seen.setdefault(self.folded(name), name)) != name:
                raise HundredfoldError(
                    f"The column {name!r} is the same as {twin!r} to {TITLES[self.dialect]}, which "
                    f"ignores case. {_LEAVE_OUT}"
                )
            if fault := self._fault(name) or self._column_fault(name):
                raise HundredfoldError(f"The column name {name!r} {fault}. {_LEAVE_OUT}")
        if len(self.parts) > _MOST_PARTS.get(self.dialect, 3):
            raise HundredfoldError(
                f"{self.options.table!r} has more parts than a table's name in {TITLES[self.dialect]}. "
                "If a dot is part of the name, put the name in double quotes."
            )
        for name in self.parts:
            if fault := self._fault(name):
                raise HundredfoldError(f"The table name {name!r} {fault}. Choose another --table.")

    def _fault(self, name: str) -> str | None:
        if not name or "\0" in name:
            return "is empty or holds a NUL character"
        if self.dialect == "postgres" and len(name.encode()) > POSTGRES_NAME_BYTES:
            return f"is longer than the {POSTGRES_NAME_BYTES} bytes that PostgreSQL keeps"
        if self.dialect == "mysql" and len(name) > MYSQL_NAME_LENGTH:
            return f"is longer than the {MYSQL_NAME_LENGTH} characters that MySQL allows"
        if self.dialect == "mysql" and (name[-1].isspace() or max(name) > "\uffff"):
            return "ends in a space or holds an emoji or the like, which MySQL doesn't allow"
        return None

    def _column_fault(self, name: str) -> str | None:
        if self.dialect == "bigquery" and (refused := _REFUSED_BY_BIGQUERY.search(name)):
            return f"has {refused[0][:30]!r} where BigQuery doesn't allow it"
        return None

    def _keys(self) -> list[str]:
        primary, foreign = self.options.primary_key or (), self.options.foreign_key
        for name in (*primary, *foreign):
            if name not in self.schema.names:
                raise unknown("column", name, self.schema.names)
        keys = []
        if primary:
            keys.append(f"PRIMARY KEY ({self.listed(primary)})")
            self.key_set.add(self.key(primary))
        for name, target in foreign.items():
            *table, column = name_parts(target)
            if not table:
                raise HundredfoldError(f"Write the foreign key of {name!r} as TABLE.COLUMN, not {target!r}.")
            keys.append(f"FOREIGN KEY ({self.sql(name)}) REFERENCES {self.sql(*table)} ({self.sql(column)})")
            self.key_set.add(self.key([name], table[-1], [column]))
        return [f"{key} NOT ENFORCED" for key in keys] if self.dialect == "bigquery" else keys
