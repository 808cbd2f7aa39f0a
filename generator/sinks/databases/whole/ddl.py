"""A script that creates a database's tables, with their keys and links, and loads its folder into them."""

from collections.abc import Mapping

import pyarrow as pa

from generator.options.database import DatabaseOptions
from generator.quoting import quoted
from generator.schema.definition import Blueprint
from generator.sinks.databases.ddl import create, file_schema, loading
from generator.sinks.databases.tables import Table
from generator.sinks.databases.whole.keys import carried_keys, carried_links, families, parents_first
from generator.sinks.stored import StoredRows

# These take keys after the rows, which is faster and lets links form cycles.
_KEYS_LAST = ("postgres", "snowflake", "bigquery")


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
    first, middle, last = ["SET foreign_key_checks = 0;"] * (dialect == "mysql"), [], []
    if if_exists == "replace":
        names = [table.name for table in reversed(tables.values())]
        # PostgreSQL drops tables that refer to each other only together.
        first += [
            f"DROP TABLE IF EXISTS {n};" for n in ([", ".join(names)] if dialect == "postgres" else names)
        ]
    for name, table in tables.items():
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
    return "\n\n".join("\n".join(lines) for lines in (first, middle, last) if lines)


def _alike(stored: Mapping[str, StoredRows], blueprint: Blueprint) -> dict[str, pa.Schema]:
    """Linked integers all get the widest of their types."""
    schemas, related = {name: file_schema(rows) for name, rows in stored.items()}, families(blueprint)

    def widest(name: str, field: pa.Field) -> pa.Field:
        kinds = [schemas[table].field(column).type for table, column in related.get((name, field.name), ())]
        is_numbered = kinds and all(map(pa.types.is_integer, kinds))
        return field.with_type(max(kinds, key=lambda kind: kind.bit_width)) if is_numbered else field

    return {name: pa.schema(widest(name, field) for field in schema) for name, schema in schemas.items()}
