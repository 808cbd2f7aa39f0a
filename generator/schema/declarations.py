"""Reading a `Definition` from the catalogues of SQLite, DuckDB, PostgreSQL and MySQL."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from generator.errors import HundredfoldError
from generator.quoting import QUOTED_OR_COMMENT, backquoted, literal, quoted
from generator.schema.catalogues import duckdb_listed, read_catalogue
from generator.schema.definition import DeclaredColumn, DeclaredTable, Definition, Statement
from generator.schema.pg_dump import dumped
from generator.source.connections import Database
from generator.source.database import named

#: How the tables and schemas that an unfinished load has staged begin.
STAGED = "_hundredfold_"
_TOKEN = re.compile(rf"{QUOTED_OR_COMMENT}|\w+|\S")


def read_definition(database: Database) -> Definition:
    """A source's definition, with its statements."""
    with database.connect(read_only=True) as connection:
        definition = read_tables(connection, database.engine)
        is_postgres = database.engine == "postgres"
        wholes = connection.execute(_POSTGRES_WHOLES).fetchall() if is_postgres else []
    try:
        if is_postgres:
            definition.statements = list(dumped(database, {spelt: named(*whole) for spelt, *whole in wholes}))
        else:
            with database.connect(read_only=True) as connection:
                definition.statements = list(own_statements(connection, definition))
    except HundredfoldError as error:
        # The rows may be going to files, which need no schema.
        definition.failure = str(error).rstrip(".")
    return definition


def read_tables(connection: Any, engine: str) -> Definition:
    """A definition without statements. For PostgreSQL, call it within a transaction."""
    listed = read_catalogue(connection, engine).queries
    read = {"sqlite": _sqlite, "duckdb": _duckdb, "postgres": _postgres, "mysql": _mysql}[engine]
    tables = dict(read(connection, list(listed)))
    return Definition(engine, {name: tables[name] for name in listed if not name.startswith(STAGED)})


def own_statements(connection: Any, definition: Definition) -> Iterator[Statement]:
    """The SQL that SQLite, DuckDB or MySQL keeps for its schema."""
    read = {"sqlite": _sqlite_statements, "duckdb": _duckdb_statements, "mysql": _mysql_statements}
    return read[definition.engine](connection, definition)


def _checks_in(create: str) -> Iterator[str]:
    """The conditions of the CHECK clauses in a CREATE TABLE."""
    start, depth = None, 0
    for token in _TOKEN.finditer(create):
        if start is None:
            start = token.end() if token[0].upper() == "CHECK" else None
        elif not (depth := depth + (token[0] == "(") - (token[0] == ")")):
            yield create[start : token.end()].strip()
            start = None


def _sqlite(connection: Any, names: list[str]) -> Iterator[tuple[str, DeclaredTable]]:
    def ask(query: str, name: str) -> list[Any]:
        return list(connection.execute(query, [name]).fetchall())

    for name in names:
        ((create,),) = ask("SELECT sql FROM sqlite_master WHERE type = 'table' AND name = ?", name)
        table = DeclaredTable((name,), checks=list(_checks_in(create)))
        found = ask('SELECT name, type, "notnull", dflt_value, hidden, pk FROM pragma_table_xinfo(?)', name)
        for column, kind, required, default, hidden, key in found:
            base = "bigint" if "INT" in kind.upper() else kind.lower()
            counts = bool(key) and kind.upper() == "INTEGER" and sum(row[-1] for row in found) == 1
            table.columns.append(
                DeclaredColumn(column, kind, base, not required, default, hidden > 0, counts)
            )
        for (index,) in ask('SELECT name FROM pragma_index_list(?) WHERE NOT "unique" AND NOT partial', name):
            if all(columns := tuple(c for (c,) in ask("SELECT name FROM pragma_index_info(?)", index))):
                table.indexes[index] = columns
        yield name, table


def _sqlite_statements(connection: Any, definition: Definition) -> Iterator[Statement]:
    """A virtual table makes its own shadow tables."""
    shadows = {row[1] for row in connection.execute("PRAGMA main.table_list") if row[2] == "shadow"}
    listing = (
        "SELECT type, name, sql, tbl_name FROM sqlite_master WHERE name NOT GLOB 'sqlite_*' ORDER BY rowid"
    )
    for kind, name, sql, table in connection.execute(listing).fetchall():
        if kind == "table" and name in definition.tables:
            yield Statement("before", kind, name, sql, name)
        elif name not in shadows:
            kind = "virtual table" if kind == "table" else kind
            yield Statement("index" if kind == "index" else "after", kind, name, sql, table)


def _duckdb(connection: Any, names: list[str]) -> Iterator[tuple[str, DeclaredTable]]:
    tables = {
        (schema, name): DeclaredTable(_parts(schema, name), checks=list(_checks_in(create)))
        for schema, name, create in duckdb_listed(connection, "table_name, sql", "tables")
    }
    facts = "table_name, column_name, data_type, is_nullable, column_default, is_generated"
    for schema, name, column, kind, nullable, default, generated in duckdb_listed(
        connection, facts, "columns", "ORDER BY column_index"
    ):
        if table := tables.get((schema, name)):
            counts = (default or "").startswith("nextval(")
            table.columns.append(
                DeclaredColumn(column, kind, kind.lower(), nullable, default, bool(generated), counts)
            )
            table.checks += [f"{quoted(column)} IN {kind[4:]}"] * bool(re.fullmatch(r"ENUM\(.*\)", kind))
    facts = "table_name, index_name, expressions::VARCHAR[]"
    for schema, name, index, parts in duckdb_listed(connection, facts, "indexes", "AND NOT is_unique"):
        table, columns = tables[schema, name], tuple(part.strip('"') for part in parts)
        if set(columns) <= {column.name for column in table.columns}:
            table.indexes[index] = columns
    return ((named(*place), table) for place, table in tables.items())


def _duckdb_statements(connection: Any, definition: Definition) -> Iterator[Statement]:
    def listed(kind: str, facts: str = "sql", rest: str = "") -> list[Any]:
        catalogue = "indexes" if kind == "index" else f"{kind}s"
        return duckdb_listed(connection, f"{kind}_name, {facts}", catalogue, f"{rest} ORDER BY {kind}_oid")

    for (schema,) in duckdb_listed(connection, "", "schemas", "AND NOT internal"):
        yield Statement("before", "schema", schema, f"CREATE SCHEMA IF NOT EXISTS {quoted(schema)}")
    for schema, name in listed("type", "", "AND NOT internal"):
        ((_, kind, *_),) = connection.execute(f"DESCRIBE SELECT NULL::{quoted(schema, name)}").fetchall()
        yield Statement("before", "type", name, f"CREATE TYPE {quoted(schema, name)} AS {kind}")
    for _, name, sql in listed("sequence"):
        yield Statement("before", "sequence", name, sql)
    for schema, name, sql in listed("table"):
        yield Statement("before", "table", name, sql, named(schema, name))
    for schema, name, sql, table in listed("index", "sql, table_name"):
        yield Statement("index", "index", name, sql, named(schema, table))
    for schema, name, parameters, body, kind in listed(
        "function", "parameters, macro_definition, function_type", "AND NOT internal"
    ):
        head = f"CREATE MACRO {quoted(schema, name)}({', '.join(map(quoted, parameters))}) AS"
        yield Statement("after", "macro", name, f"{head} {'TABLE ' * (kind == 'table_macro')}{body}")
    for kind, facts in (("table", "comment"), ("column", "table_name, comment")):
        for schema, name, *table, text in duckdb_listed(
            connection, f"{kind}_name, {facts}", f"{kind}s", "AND comment IS NOT NULL"
        ):
            sql = f"COMMENT ON {kind} {quoted(schema, *table, name)} IS {literal(text)}"
            yield Statement("after", "comment on", name, sql, named(schema, [*table, name][0]))
    for _, name, sql in listed("view", rest="AND NOT internal"):
        yield Statement("after", "view", name, sql)
    for schema, name, sql, table in listed("trigger", "sql, table_name"):
        yield Statement("after", "trigger", name, sql, named(schema, table))


_POSTGRES_WHOLES = """
SELECT c.oid::regclass::text, nspname, whole.relname FROM pg_class c
JOIN pg_class whole ON whole.oid = coalesce(pg_partition_root(c.oid), c.oid)
JOIN pg_namespace n ON n.oid = whole.relnamespace WHERE c.relkind IN ('r', 'p')
"""
# `bases` follows each domain down to the type beneath it, and gathers the conditions on the way.
_POSTGRES_COLUMNS = """
WITH RECURSIVE bases(own, type, modifier, checks) AS (
  SELECT oid, oid, -1, '{}'::text[] COLLATE "C" FROM pg_type
  UNION ALL SELECT own, typbasetype, greatest(modifier, typtypmod), checks || ARRAY(
    SELECT pg_get_expr(conbin, 0) FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' ORDER BY 1)
  FROM bases JOIN pg_type t ON t.oid = type AND typtype = 'd')
SELECT nspname, relname, checks, (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
    FROM pg_enum WHERE enumtypid = type),
  attname, format_type(atttypid, atttypmod), format_type(type, greatest(atttypmod, modifier)), NOT attnotnull,
  pg_get_expr(adbin, adrelid), attgenerated <> '',
  attidentity <> '' OR coalesce(pg_get_expr(adbin, adrelid) ^@ 'nextval(', false)
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
JOIN bases ON own = atttypid JOIN pg_type t ON t.oid = type AND typtype <> 'd'
LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE relkind IN ('r', 'p', 'f') AND attnum > 0 AND NOT attisdropped AND nspname !~ '^pg_' ORDER BY attnum
"""
_POSTGRES_CHECKS = """
SELECT nspname, relname, pg_get_expr(conbin, conrelid) FROM pg_constraint
JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE contype = 'c' ORDER BY conname
"""
_POSTGRES_COVERAGE = """
SELECT nspname, relname, string_agg(pg_get_partition_constraintdef(relid), ' OR ' ORDER BY relid::text)
FROM pg_partitioned_table JOIN pg_class c ON c.oid = partrelid JOIN pg_namespace n ON n.oid = relnamespace,
pg_partition_tree(partrelid) WHERE isleaf AND partdefid = 0 GROUP BY 1, 2
"""
_POSTGRES_INDEXES = """
SELECT nspname, c.relname, i.relname, ARRAY(
  SELECT attname::text FROM unnest((indkey::int2[])[0:indnkeyatts - 1]) WITH ORDINALITY k(number, place)
  JOIN pg_attribute ON attrelid = indrelid AND attnum = number ORDER BY place)
FROM pg_index JOIN pg_class c ON c.oid = indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class i ON i.oid = indexrelid JOIN pg_am a ON a.oid = i.relam
WHERE NOT indisunique AND indpred IS NULL AND indexprs IS NULL AND amname = 'btree' ORDER BY 3
"""


def _postgres(connection: Any, names: list[str]) -> Iterator[tuple[str, DeclaredTable]]:
    """With no search path, types and tables are spelt as pg_dump spells them. An enum's base is text."""
    connection.execute("SET LOCAL search_path = ''; SET LOCAL jit = off")
    tables: dict[tuple[str, str], DeclaredTable] = {}
    for schema, name, checks, labels, *facts in connection.execute(_POSTGRES_COLUMNS):
        table = tables.setdefault((schema, name), DeclaredTable(_parts(schema, name)))
        own = quoted((column := DeclaredColumn(*facts)).name)
        table.columns.append(replace(column, base="text") if labels else column)
        table.checks += [own.join(re.split(r"\bVALUE\b", check)) for check in checks]
        table.checks += [f"{own} IN ({labels})"] * bool(labels)
    for schema, name, check in connection.execute(_POSTGRES_CHECKS):
        if (schema, name) in tables:
            tables[schema, name].checks.append(check)
    for schema, name, coverage in connection.execute(_POSTGRES_COVERAGE):
        if (schema, name) in tables:
            tables[schema, name].coverage = coverage
    for schema, name, index, columns in connection.execute(_POSTGRES_INDEXES):
        if (schema, name) in tables:
            tables[schema, name].indexes[index] = tuple(columns)
    return ((named(*place), table) for place, table in tables.items())


def _mysql(connection: Any, names: list[str]) -> Iterator[tuple[str, DeclaredTable]]:
    for name in names:
        create = connection.execute(f"SHOW CREATE TABLE {backquoted(name)}").fetchone()[1]
        table = DeclaredTable((name,), checks=list(_checks_in(create)))
        for column, kind, null, _, default, extra in connection.execute(
            f"SHOW COLUMNS FROM {backquoted(name)}"
        ).fetchall():
            # The server gives a default of text without its quotes.
            if default is not None and not re.fullmatch(r"(?i)current_timestamp|\w+\(.*\)|b?'.*'", default):
                default = connection.escape(default)
            generated, counts = bool(re.search("(VIRTUAL|STORED) GEN", extra)), "auto_increment" in extra
            table.columns.append(
                DeclaredColumn(column, kind, kind.lower(), null == "YES", default, generated, counts)
            )
            table.checks += [f"{backquoted(column)} IN {kind[4:]}"] * kind.startswith("enum(")
        for row in connection.execute(f"SHOW INDEX FROM {backquoted(name)}").fetchall():
            if row[1] and row[4] and row[10] == "BTREE":
                table.indexes[row[2]] = (*table.indexes.get(row[2], ()), row[4])
        yield name, table


def _mysql_statements(connection: Any, definition: Definition) -> Iterator[Statement]:
    """The server leaves the database's name out where it is the current one."""

    def shown(kind: str, name: str) -> str:
        row = connection.execute(f"SHOW CREATE {kind} {backquoted(name)}").fetchone()
        return str(row[1 if kind in ("table", "view") else 2] or "")

    for name in definition.tables:
        yield Statement(
            "before", "table", name, re.sub(r" AUTO_INCREMENT=\d+", "", shown("table", name)), name
        )
    for facts, view, owner, order in (
        ("LOWER(routine_type), routine_name, NULL", "routines", "routine", "2"),
        ("'view', table_name, NULL", "views", "table", "2"),
        ("'trigger', trigger_name, event_object_table", "triggers", "trigger", "action_order, 2"),
    ):
        query = f"SELECT {facts} FROM information_schema.{view} WHERE {owner}_schema = DATABASE()"
        for kind, name, table in connection.execute(f"{query} ORDER BY {order}").fetchall():
            yield Statement("after", kind, name, shown(kind, name), table)


def _parts(schema: str, table: str) -> tuple[str, ...]:
    return (table,) if named(schema, table) == table else (schema, table)
