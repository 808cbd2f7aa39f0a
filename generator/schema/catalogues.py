"""The tables, keys and links that SQLite, DuckDB, PostgreSQL and MySQL declare. Views are left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from generator.quoting import backquoted, quoted
from generator.schema.structure import Columns, Link, Schema, Table
from generator.schema.unique_indexes import indexed_columns
from generator.source.database import named


@dataclass
class Catalogue:
    #: For each table, the query that reads its rows in the order in which they are stored.
    queries: dict[str, str] = field(default_factory=dict)
    _tables: dict[str, Table] = field(default_factory=dict)
    _links: list[Link] = field(default_factory=list)

    @property
    def schema(self) -> Schema:
        return Schema(tuple(self._tables.values()), tuple(dict.fromkeys(self._links)))

    def add_table(self, name: str, query: str, required: Iterable[str]) -> None:
        self.queries[name] = query
        self._tables[name] = Table(name, required=_tidy(required))

    def add_key(self, name: str, columns: Iterable[str], primary: bool) -> None:
        table, key = self._tables[name], _tidy(columns)
        if key and key not in table.keys:
            self._tables[name] = table.with_key(key, primary)

    def add_index(self, name: str, key: Iterable[str], condition: Iterable[str]) -> None:
        """A unique index, by the columns that it reads. Rows that differ in expressions differ in those."""
        table, key, condition = self._tables[name], _tidy(key), _tidy(condition)
        if condition:
            self._tables[name] = replace(table, partial=(*table.partial, (key, condition)))
        else:
            self.add_key(name, key, primary=False)

    def add_link(self, child: str, columns: Iterable[str], parent: str, key: Iterable[str]) -> None:
        self._links.append(Link(child, _tidy(columns), parent, _tidy(key), "declared"))


def read_catalogue(connection: Any, engine: str) -> Catalogue:
    return {"sqlite": _sqlite, "duckdb": _duckdb, "postgres": _postgres, "mysql": _mysql}[engine](connection)


def _sqlite(connection: Any) -> Catalogue:
    """Virtual tables, and the shadow tables that store them, are indexes of other tables or not data."""

    def ask(pragma: str, name: str) -> list[Any]:
        return connection.execute(f"PRAGMA {pragma}({quoted(name)})").fetchall()

    ordinary = {row[1] for row in connection.execute("PRAGMA main.table_list") if row[2] == "table"}
    listed = connection.execute(
        "SELECT name FROM sqlite_master WHERE name NOT GLOB 'sqlite_*' AND type = 'table'"
    )
    columns = {name: ask("table_xinfo", name) for (name,) in listed.fetchall() if name in ordinary}
    primary = {
        name: [c[1] for c in sorted(held, key=lambda c: c[5]) if c[5]] for name, held in columns.items()
    }
    catalogue = Catalogue()
    for name, held in columns.items():
        # A covering index would give the rows in its own order.
        catalogue.add_table(
            name, f"SELECT * FROM main.{quoted(name)} NOT INDEXED", (c[1] for c in held if c[3])
        )
        catalogue.add_key(name, primary[name], primary=True)
        for _, index, unique, _, partial in ask("index_list", name):
            if unique and not partial and None not in (key := [c[2] for c in ask("index_info", index)]):
                catalogue.add_key(name, key, primary=False)
            elif unique:
                (sql,) = connection.execute(
                    "SELECT sql FROM sqlite_master WHERE name = ?", [index]
                ).fetchone()
                catalogue.add_index(name, *indexed_columns(sql, [c[1] for c in held], "sqlite"))
        for _, group in groupby(ask("foreign_key_list", name), lambda row: row[0]):
            _, _, parents, own, written, *_ = zip(*group, strict=True)
            (parent,) = _as_declared(parents[:1], columns)
            known = [c[1] for c in columns.get(parent, ())]
            key = _as_declared(written, known) if written[0] else primary.get(parent, [])
            catalogue.add_link(name, own, parent, key if len(key) == len(own) else ())
    return catalogue


def duckdb_listed(connection: Any, facts: str, catalogue: str, rest: str = "") -> list[Any]:
    """The schema's name and these facts, for the entries of `duckdb_CATALOGUE()` in the open database."""
    query = f"SELECT schema_name, {facts} FROM duckdb_{catalogue}() WHERE database_name = current_database()"
    return list(connection.execute(f"{query} {rest}").fetchall())


def _duckdb(connection: Any) -> Catalogue:
    def ask(facts: str, catalogue: str, rest: str) -> list[Any]:
        return duckdb_listed(connection, f"table_name, {facts}", catalogue, rest)

    columns: dict[str, dict[str, bool]] = {}
    for schema, table, column, nullable in ask(
        "column_name, is_nullable", "columns", "ORDER BY column_index"
    ):
        columns.setdefault(named(schema, table), {})[column] = nullable
    catalogue = Catalogue()
    for schema, table, _ in ask("table_oid", "tables", "ORDER BY 1, 2"):
        required = [column for column, nullable in columns[named(schema, table)].items() if not nullable]
        catalogue.add_table(named(schema, table), f"SELECT * FROM {quoted(schema, table)}", required)
    facts = "constraint_type, constraint_column_names, referenced_table, referenced_column_names"
    for schema, table, kind, own, parent, key in ask(facts, "constraints", "ORDER BY constraint_index"):
        name = named(schema, table)
        own = _as_declared(own, columns[name])
        if kind in ("PRIMARY KEY", "UNIQUE"):
            catalogue.add_key(name, own, primary=kind == "PRIMARY KEY")
        elif kind == "FOREIGN KEY":
            # DuckDB has no foreign keys across schemas.
            (parent,) = _as_declared([named(schema, parent)], columns)
            catalogue.add_link(name, own, parent, _as_declared(key, columns.get(parent, ())))
    for schema, table, sql in ask("sql", "indexes", "AND is_unique ORDER BY index_name"):
        name = named(schema, table)
        catalogue.add_index(name, *indexed_columns(sql, columns[name], "duckdb"))
    return catalogue


_POSTGRES_TABLES = """
SELECT c.oid, n.nspname, c.relname,
    (SELECT min(inhparent) FROM pg_inherits WHERE inhrelid = c.oid),
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND attnotnull
        ORDER BY attnum)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE (c.relkind IN ('r', 'p') OR c.relkind = 'f' AND c.relispartition)
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
ORDER BY 2, 3
"""
_POSTGRES_COLUMNS = """ARRAY(
    SELECT attname::text FROM unnest({1}) WITH ORDINALITY AS k(number, place)
    JOIN pg_attribute ON attrelid = {0} AND attnum = number ORDER BY place)"""
_POSTGRES_KEYS = f"""
SELECT indrelid, {_POSTGRES_COLUMNS.format("indrelid", "(indkey::int2[])[0:indnkeyatts - 1]")}, indisprimary
FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
ORDER BY indisprimary DESC, 2
"""
# Unique indexes on expressions or on some rows, and exclusion constraints. For these, the last item is
# the columns that must be equal for two rows to clash.
_POSTGRES_OTHER_KEYS = f"""
SELECT indrelid, substring(pg_get_indexdef(indexrelid) FROM ' USING (.*)'), CASE WHEN indisexclusion THEN (
  SELECT {_POSTGRES_COLUMNS.format("conrelid", "equal")} FROM pg_constraint, LATERAL (
    SELECT array_agg(number) FROM unnest(conkey, conexclop) k(number, operator)
    JOIN pg_operator o ON o.oid = operator WHERE oprname = '=') e(equal)
  WHERE conindid = indexrelid AND contype = 'x') END
FROM pg_index WHERE indisvalid
AND (indisexclusion OR indisunique AND (indpred IS NOT NULL OR indexprs IS NOT NULL))
ORDER BY 2
"""
_POSTGRES_LINKS = f"""
SELECT conrelid, {_POSTGRES_COLUMNS.format("conrelid", "conkey")},
    confrelid, confrelid::regclass::text, {_POSTGRES_COLUMNS.format("confrelid", "confkey")}
FROM pg_constraint WHERE contype = 'f' ORDER BY conname
"""


def _postgres(connection: Any) -> Catalogue:
    """Partitions, and child tables that add no column, are read with their parent, which gets their links."""
    found = {row[0]: row[1:] for row in connection.execute(_POSTGRES_TABLES).fetchall()}

    def whole(oid: int) -> int:
        _, _, parent, columns, _ = found[oid]
        return whole(parent) if parent in found and set(found[parent][3]) == set(columns) else oid

    wholes = {oid: whole(oid) for oid in found}
    names = {oid: named(*found[wholes[oid]][:2]) for oid in found}
    inherited_from = {
        wholes[parent] for oid, (_, _, parent, *_) in found.items() if parent in found and wholes[oid] == oid
    }
    catalogue = Catalogue()
    for oid, (schema, table, _, _, required) in found.items():
        if wholes[oid] == oid:
            query = f"SELECT * FROM {quoted(schema, table)}"
            if oid in inherited_from:
                query += (
                    f" WHERE tableoid IN ({', '.join(str(part) for part in found if wholes[part] == oid)})"
                )
            catalogue.add_table(names[oid], query, required)
    for oid, columns, primary in connection.execute(_POSTGRES_KEYS):
        if wholes.get(oid) == oid:
            catalogue.add_key(names[oid], columns, primary)
    for oid, sql, equal in connection.execute(_POSTGRES_OTHER_KEYS):
        if wholes.get(oid) == oid:
            key, condition = indexed_columns(sql, found[oid][3], "postgres")
            if equal is not None:
                key, condition = equal, tuple(c for c in (*key, *condition) if c not in equal)
            catalogue.add_index(names[oid], key, condition)
    for oid, columns, parent, written, key in connection.execute(_POSTGRES_LINKS).fetchall():
        if oid in names:
            catalogue.add_link(names[oid], columns, names.get(parent, written), key)
    return catalogue


def _mysql(connection: Any) -> Catalogue:
    """The tables of the URL's database. InnoDB gives a table's rows in the order of its primary key."""

    def ask(facts: str, view: str, rest: str) -> list[Any]:
        query = f"SELECT table_name, {facts} FROM information_schema.{view} WHERE table_schema = DATABASE()"
        return list(connection.execute(f"{query} {rest}").fetchall())

    required = ask("column_name", "columns", "AND is_nullable = 'NO' ORDER BY ordinal_position")
    catalogue = Catalogue()
    for name, _ in sorted(ask("1", "tables", "AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')")):
        catalogue.add_table(name, f"SELECT * FROM {backquoted(name)}", (c for t, c in required if t == name))
    # By bytes, since two tables' names may differ only in case.
    order = "ORDER BY CAST(table_name AS BINARY), 2"
    parts = ask("index_name, column_name", "statistics", f"AND NOT non_unique {order}, seq_in_index")
    for (name, index), group in groupby(parts, lambda row: row[:2]):
        if name in catalogue.queries and None not in (key := [row[2] for row in group]):
            catalogue.add_key(name, key, primary=index == "PRIMARY")
    facts = (
        "constraint_name, CONCAT(IF(referenced_table_schema = table_schema, '',"
        " CONCAT(referenced_table_schema, '.')), referenced_table_name), column_name, referenced_column_name"
    )
    parts = ask(facts, "key_column_usage", f"AND referenced_table_name IS NOT NULL {order}, ordinal_position")
    for (name, _, parent), group in groupby(parts, lambda row: row[:3]):
        *_, own, targets = zip(*group, strict=True)
        catalogue.add_link(name, own, parent, targets)
    return catalogue


def _as_declared(written: Iterable[str], declared: Iterable[str]) -> list[str]:
    """SQLite and DuckDB give a reference as it was typed, in any case."""
    spellings = {name.lower(): name for name in declared}
    return [spellings.get(name.lower(), name) for name in written]


def _tidy(columns: Iterable[str]) -> Columns:
    """Names as reading a table leaves them."""
    return tuple(name.strip() for name in columns)
