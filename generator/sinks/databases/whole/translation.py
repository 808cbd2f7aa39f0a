"""A schema for another engine than the source's, or for a source that was only files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import sqlglot
from sqlglot import exp

from generator.arrays import is_number, is_text
from generator.options.database import DatabaseOptions
from generator.quoting import quoted
from generator.schema.definition import Blueprint, DeclaredColumn, DeclaredTable, Statement
from generator.schema.structure import Link
from generator.sinks.databases.tables import Table
from generator.sinks.databases.types import held_as, identifier, sql_type
from generator.sinks.databases.whole.conforming import ConformingRows
from generator.sinks.databases.whole.keys import carried_keys, carried_links, parents_first
from generator.source.database import named

_TEXT_TYPES = {
    "uuid": {"postgres": "uuid", "duckdb": "UUID", "mysql": "CHAR(36)"},
    "json": {"postgres": "json", "duckdb": "JSON", "mysql": "JSON"},
    "jsonb": {"postgres": "jsonb", "duckdb": "JSON", "mysql": "JSON"},
}
# Longer text would fill the 64 kB that MySQL allows a row.
_LONGEST_VARCHAR = 1000
_CODE = re.compile("view|trigger|function|procedure|aggregate|rule|policy|macro|virtual")
_ACTION = re.compile(r"\bON (?:DELETE|UPDATE) (?:CASCADE|SET \w+)", re.I)
_PLAIN_UNIQUE = re.compile(r"CREATE UNIQUE INDEX[^()]*\([^()]*\);?", re.I)
_NOW = re.compile(r"\(?(now\(\)|current_timestamp(\(\d?\))?|datetime\('now'\))\)?", re.I)


def translated_table(name: str, schema: pa.Schema, blueprint: Blueprint, engine: str) -> DeclaredTable:
    """The columns have the rows' types, with the source's lengths and precisions."""
    source = blueprint.definition.tables[name] if blueprint.definition else DeclaredTable((name,))
    parts = source.parts if engine in ("postgres", "duckdb") else (name,)
    # This refuses the names and types that the engine can't hold.
    Table(schema, engine, DatabaseOptions.parse({"table": quoted(*parts)}))
    declared = {column.name.strip(): column for column in source.columns}
    indexed = {column for key in blueprint.schema[name].keys for column in key}.union(
        *(link.columns for link in blueprint.schema.links_from(name))
    )
    columns = []
    for field in schema:
        column = declared.get(field.name) or DeclaredColumn(field.name, "", "", field.nullable)
        kind = _type(field.type, column, field.name in indexed, engine)
        base = "bigint" if engine == "sqlite" and "INT" in kind.upper() else kind.lower()
        columns.append(replace(column, name=field.name, type=kind, base=base, generated=False))
    return replace(source, parts=parts, columns=columns, coverage=None)


def _type(kind: pa.DataType, column: DeclaredColumn, is_key: bool, engine: str) -> str:
    held = held_as(kind, engine)
    if column.digits and is_number(held) and column.digits[0] <= 38:
        return sql_type(pa.decimal128(*column.digits), engine)
    if not is_text(held):
        return sql_type(kind, engine).replace("LONGBLOB", "VARBINARY(255)" if is_key else "LONGBLOB")
    if column.length and (engine != "mysql" or column.length <= _LONGEST_VARCHAR):
        return f"VARCHAR({column.length})"
    unbounded = "VARCHAR(255)" if is_key and engine == "mysql" else sql_type(kind, engine)
    return _TEXT_TYPES.get(column.base, {}).get(engine, unbounded)


class Translation:
    """The statements for tables that `translated_table` has declared. `lost` gathers what they leave out."""

    def __init__(self, tables: Mapping[str, ConformingRows], blueprint: Blueprint, engine: str) -> None:
        self._tables, self._schema, self._engine = tables, blueprint.schema, engine
        self._source, self._blueprint = blueprint.definition, blueprint
        self._index_names = {rows.table.parts[-1].lower() for rows in tables.values()}
        self.lost: list[str] = []

    def statements(self) -> Iterator[Statement]:
        for schema in sorted({rows.table.parts[0] for rows in self._tables.values() if rows.table.parts[1:]}):
            yield Statement("before", "schema", schema, f"CREATE SCHEMA IF NOT EXISTS {quoted(schema)}")
        links, orphaned = carried_links(self._blueprint)
        self.lost += [f"the foreign key {link}, which the source's rows break" for link in orphaned]
        made: list[str] = []
        for name in parents_first(list(self._tables), links):
            made.append(name)
            own = [link for link in links if link.child == name]
            if self._engine == "duckdb":
                # It takes a foreign key only with its table, and only to an earlier one of the same schema.
                held = [k for k in own if k.parent in made and self._home(k.parent) == self._home(name)]
                self.lost += [f"the foreign key {link}" for link in own if link not in held]
                own = held
            yield from self._table(name, own)
        for statement in _with_whole_views(self._source.statements) if self._source else ():
            if statement.kind == "view" and (view := self._view(statement)):
                yield view
            elif _CODE.search(statement.kind) or self._is_special_index(statement):
                self.lost.append(f"the {statement.kind} {statement.name}")
            elif actions := dict.fromkeys(map(str.upper, _ACTION.findall(statement.sql))):
                self.lost.append(f"{' and '.join(actions)} in {statement.name}")

    def _is_special_index(self, statement: Statement) -> bool:
        """Whether it is on an expression, on some rows only, or of a kind that only its own engine has."""
        rows = self._tables.get(statement.table or "")
        is_plain = (rows and statement.name in rows.table.indexes) or _PLAIN_UNIQUE.fullmatch(statement.sql)
        return statement.kind == "index" and not is_plain

    def _table(self, name: str, links: list[Link]) -> Iterator[Statement]:
        rows, entry, engine = self._tables[name], self._schema[name], self._engine
        keys = carried_keys(self._blueprint, name)
        lines = []
        for column in rows.columns:
            counts = column.counts and bool(column.bits) and keys[:1] == [(column.name,)]
            if counts and engine == "duckdb":
                yield Statement("before", "sequence", name, f"CREATE SEQUENCE {self._sequence(name)}")
            lines.append(self._column(name, column, counts))
        portable = [
            c for c in rows.checks if engine != "sqlite" or not c.tree.find(exp.RegexpLike, exp.RegexpILike)
        ]
        lines += [f"CHECK ({check.sql(rows.schema, engine)})" for check in portable]
        kept = {check.text for check in portable}
        self.lost += [
            f"the check {' '.join(t.split())} of {name}" for t in rows.table.checks if t not in kept
        ]
        unique = [
            f"{'PRIMARY KEY' if k == entry.primary_key else 'UNIQUE'} ({self._listed(k)})" for k in keys
        ]
        foreign = [
            f"FOREIGN KEY ({self._listed(k.columns)})"
            f" REFERENCES {self._name(k.parent)} ({self._listed(k.key)})"
            for k in links
        ]
        indexes = dict(plain_indexes(rows.table, engine, self._index_names))
        if engine == "mysql":
            # A foreign key would otherwise build an index of its own, to be replaced by this one.
            lines += [f"KEY {self._listed([index])} ({columns})" for index, columns in indexes.items()]
        body = ",\n  ".join(lines if engine == "postgres" else lines + unique + foreign)
        # By default, MySQL would take "a" and "A" for one key.
        options = " ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin" * (engine == "mysql")
        yield Statement(
            "before", "table", name, f"CREATE TABLE {self._name(name)} (\n  {body}\n){options}", name
        )
        for index, columns in indexes.items() if engine != "mysql" else ():
            create = f"CREATE INDEX {self._listed([index])} ON {self._name(name)} ({columns})"
            yield Statement("index", "index", index, create, name)
        if engine == "postgres":
            alter = f"ALTER TABLE {self._name(name)} ADD"
            yield from (Statement("index", "key", name, f"{alter} {key}", name) for key in unique)
            yield from (Statement("link", "foreign key", name, f"{alter} {key}", name) for key in foreign)

    def _column(self, table: str, column: DeclaredColumn, counts: bool) -> str:
        words = [
            self._listed([column.name]),
            "INTEGER" if counts and self._engine == "sqlite" else column.type,
        ]
        words += ["NOT NULL"] * (not column.nullable)
        if counts:
            counters = {
                "postgres": "GENERATED BY DEFAULT AS IDENTITY",
                "mysql": "AUTO_INCREMENT",
                "duckdb": f"DEFAULT nextval({exp.Literal.string(self._sequence(table)).sql()})",
            }
            return " ".join([*words, counters.get(self._engine, "")]).rstrip()
        if self._source and any(
            c.name == column.name and c.generated for c in self._source.tables[table].columns
        ):
            self.lost.append(f"the formula of {table}.{column.name}")
        elif self._source and column.default and column.default.upper() != "NULL":
            if default := portable_default(column, self._source.engine, self._engine):
                words.append(f"DEFAULT ({default})")
            else:
                self.lost.append(f"the default of {table}.{column.name}")
        elif column.counts:
            self.lost.append(f"the counter of {table}.{column.name}")
        return " ".join(words)

    def _view(self, view: Statement) -> Statement | None:
        assert self._source
        with suppress(sqlglot.errors.SqlglotError):
            tree = sqlglot.parse_one(view.sql, self._source.engine)
            if isinstance(tree, exp.Create):
                tree.set("properties", None)
                tree.set("replace", False)
                for table in list(tree.find_all(exp.Table)):
                    self._rehome(table)
                for call in list(tree.find_all(exp.Anonymous)):
                    # As DuckDB stores count(*).
                    if call.name == "count_star":
                        call.replace(exp.Count(this=exp.Star()))
                raising = sqlglot.ErrorLevel.RAISE
                return replace(
                    view, stage="after", sql=tree.sql(self._engine, identify=True, unsupported_level=raising)
                )
        return None

    def _rehome(self, table: exp.Table) -> None:
        """Name a view's table as the target does. In MySQL and SQLite, its schema is part of its name."""
        if table.db in ("public", "main"):
            table.set("db", None)
        elif table.db and self._engine in ("mysql", "sqlite"):
            if not (table.alias or isinstance(table.parent, exp.Create | exp.Schema)):
                table.set("alias", exp.TableAlias(this=table.this.copy()))
            table.set("this", exp.to_identifier(named(table.db, table.name)))
            table.set("db", None)

    def _home(self, name: str) -> tuple[str, ...]:
        return self._tables[name].table.parts[:-1]

    def _sequence(self, name: str) -> str:
        return quoted(*self._home(name), f"{self._tables[name].table.parts[-1]}_seq")

    def _name(self, name: str) -> str:
        return table_sql(self._tables[name].table, self._engine)

    def _listed(self, names: Sequence[str]) -> str:
        return ", ".join(identifier(name, self._engine) for name in names)


def _with_whole_views(statements: Sequence[Statement]) -> Iterator[Statement]:
    """pg_dump writes a view that needs a key as a placeholder of nulls, and later its query as a rule."""
    rules = {s.name.removesuffix(" _RETURN"): s for s in statements if s.name.endswith(" _RETURN")}
    for statement in statements:
        if statement.kind == "view" and statement.name in rules:
            yield replace(statement, sql=rules[statement.name].sql)
        elif not statement.name.endswith(" _RETURN"):
            yield statement


def portable_default(column: DeclaredColumn, source: str, engine: str) -> str | None:
    """A default of the engine `source` in the SQL of another, if it is a constant or the present time."""
    if not column.default:
        return None
    if column.default.strip("()").upper() in ("CURRENT_DATE", "CURDATE"):
        return "CURRENT_DATE" if column.base == "date" else None
    if _NOW.fullmatch(column.default):
        return "CURRENT_TIMESTAMP" if re.match("timestamp|datetime", column.base) else None
    with suppress(sqlglot.errors.SqlglotError):
        value = sqlglot.parse_one(column.default, source)
        while isinstance(value, exp.Cast | exp.Paren):
            value = value.this
        if column.base == "boolean" and isinstance(value, exp.Literal | exp.Boolean):
            return str(str(value.this).lower() in ("1", "t", "true")).upper()
        if isinstance(value, exp.Literal | exp.Neg) and not str(value.this).startswith(("0000-", "now")):
            return str(value.sql(engine))
    return None


def plain_indexes(table: DeclaredTable, engine: str, taken: set[str]) -> Iterator[tuple[str, str]]:
    """The name of each, and the SQL for its columns. `taken` gathers the names in use, in lower case."""
    unbounded = {column.name for column in table.columns if column.base.startswith("long")}
    for index, columns in table.indexes.items():
        # Only MySQL lets two tables use one name.
        own = index if index.lower() not in taken else f"{table.parts[-1]}_{index}"[:63]
        taken.add(own.lower())
        yield own, ", ".join(identifier(c, engine) + "(255)" * (c in unbounded) for c in columns)


def table_sql(table: DeclaredTable, engine: str) -> str:
    """In PostgreSQL, always with its schema."""
    parts = ("public", *table.parts)[-2:] if engine == "postgres" else table.parts
    return ".".join(identifier(part, engine) for part in parts)
