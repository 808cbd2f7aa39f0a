"""A script that creates a database's tables, with keys, links and indexes, and loads its folder."""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from generator.options.database import DatabaseOptions
from generator.quoting import literal, quoted
from generator.schema.definition import Blueprint, Definition
from generator.sinks.databases.ddl import create, file_schema, loading
from generator.sinks.databases.tables import Table
from generator.sinks.databases.types import sql_type
from generator.sinks.databases.whole.keys import carried_keys, carried_links, families, origins, parents_first
from generator.sinks.databases.whole.translation import plain_indexes, portable_default
from generator.sinks.stored import StoredRows

# These take keys after the rows, which is faster and lets links form cycles.
_KEYS_LAST = ("postgres", "snowflake", "bigquery")
# Without the mode, a counter would renumber a key of 0.
_MYSQL_SETTINGS = "SET foreign_key_checks = 0, sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO');"
# These also get the source's indexes, defaults and counters.
_TRANSACTIONAL = ("postgres", "mysql", "duckdb", "sqlite")


def script(stored: Mapping[str, StoredRows], blueprint: Blueprint, dialect: str, if_exists: str) -> str:
    """The columns have the files' types, since a client loads the files as they are."""
    dialect, links = "postgres" if dialect == "postgresql" else dialect, carried_links(blueprint)[0]
    order, schemas = parents_first(list(stored), links), _alike(stored, blueprint)
    in_keys = families(blueprint)
    tables = {
        name: Table(
            schemas[name],
            dialect,
            DatabaseOptions.parse(
                {"table": quoted(name), "primary_key": blueprint.schema[name].primary_key or None}
            ),
            indexed=[column for table, column in in_keys if table == name],
        )
        for name in order
    }
    first, middle, last = [_MYSQL_SETTINGS] * (dialect == "mysql"), [], []
    if if_exists == "replace":
        names = [table.name for table in reversed(tables.values())]
        # PostgreSQL drops tables that refer to each other only together.
        first += [
            f"DROP TABLE IF EXISTS {n};" for n in ([", ".join(names)] if dialect == "postgres" else names)
        ]
    source, indexes = blueprint.definition if dialect in _TRANSACTIONAL else None, []
    taken = {name.lower() for name in tables}
    for name, table in tables.items():
        if source and if_exists != "append":
            first += _add_defaults(name, table, stored[name], blueprint)
            indexes += _indexes(name, table, source, taken)
        unique = [key for key in carried_keys(blueprint, name) if key != blueprint.schema[name].primary_key]
        table.keys += [f"UNIQUE ({table.listed(key)})" for key in unique if dialect != "bigquery"]
        foreign = []
        for link in (link for link in links if link.child == name):
            if dialect == "duckdb" and order.index(link.parent) >= order.index(name):
                first.append(f"-- DuckDB can't load under the foreign key {str(link)!r}, so it is left out.")
                continue
            key = f"FOREIGN KEY ({table.listed(link.columns)}) REFERENCES {tables[link.parent].name}"
            foreign.append(f"{key} ({table.listed(link.key)}){' NOT ENFORCED' * (dialect == 'bigquery')}")
        if dialect in _KEYS_LAST:
            last += [f"ALTER TABLE {table.name} ADD {key};" for key in foreign if if_exists != "append"]
        else:
            table.keys += foreign
        first += [create(table, None)] * (if_exists != "append")
        middle += loading(stored[name], table) if stored[name].count else []
    if source:
        first.insert(
            0, "-- `hundredfold load` also carries lengths, CHECKs, views and the rest of the schema."
        )
    return "\n\n".join("\n".join(lines) for lines in (first, middle, indexes, last) if lines)


def _add_defaults(name: str, table: Table, rows: StoredRows, blueprint: Blueprint) -> list[str]:
    """Give the columns their defaults and the key its counter. Returns the SQL that must come first."""
    assert blueprint.definition
    source, dialect, before = blueprint.definition, table.dialect, []
    declared = {column.name.strip(): column for column in source.tables[name].columns}
    for place, field in enumerate(table.schema):
        if not (column := declared.get(field.name)) or column.generated or pa.types.is_nested(field.type):
            continue
        kind = sql_type(field.type, dialect)
        if column.counts and pa.types.is_integer(field.type) and table.options.primary_key == (field.name,):
            # The table doesn't grow if its key has no reach, and is then small.
            highest = blueprint.reach[name].get(field.name)
            if rows.count and not highest:
                highest = pc.max(rows.batch(0, rows.count)[place]).as_py()
            start, sequence = max(highest or 0, 0) + 1, quoted(f"{name}_seq")
            before += [f"CREATE OR REPLACE SEQUENCE {sequence} START {start};"] * (dialect == "duckdb")
            counters = {
                "postgres": f"{kind} GENERATED BY DEFAULT AS IDENTITY (START {start})",
                "mysql": f"{kind} AUTO_INCREMENT",
                "duckdb": f"{kind} DEFAULT nextval({literal(sequence)})",
                "sqlite": "INTEGER",
            }
            table.columns[place] = f"{table.sql(field.name)} {counters[dialect]}"
        elif default := portable_default(replace(column, base=kind.lower()), source.engine, dialect):
            table.columns[place] += f" DEFAULT ({default})"
    return before


def _indexes(name: str, table: Table, source: Definition, taken: set[str]) -> list[str]:
    types = {
        field.name: sql.removeprefix(table.sql(field.name))
        for field, sql in zip(table.schema, table.columns, strict=True)
    }
    columns = [replace(c, base=types.get(c.name, "").strip().lower()) for c in source.tables[name].columns]
    found = plain_indexes(replace(source.tables[name], columns=columns), table.dialect, taken)
    return [f"CREATE INDEX {table.sql(index)} ON {table.name} ({listed});" for index, listed in found]


def _alike(stored: Mapping[str, StoredRows], blueprint: Blueprint) -> dict[str, pa.Schema]:
    """A link's columns get the type of its key, and linked integers all get the widest of their types."""
    schemas, related = {name: file_schema(rows) for name, rows in stored.items()}, families(blueprint)
    keys = origins(carried_links(blueprint)[0])

    def widest(name: str, field: pa.Field) -> pa.Field:
        table, column = keys.get((name, field.name), (name, field.name))
        kinds = [schemas[t].field(c).type for t, c in related.get((name, field.name), ())]
        if not pa.types.is_integer(own := schemas[table].field(column).type):
            return field.with_type(own)
        return field.with_type(
            max([own, *filter(pa.types.is_integer, kinds)], key=lambda kind: kind.bit_width)
        )

    return {name: pa.schema(widest(name, field) for field in schema) for name, schema in schemas.items()}
