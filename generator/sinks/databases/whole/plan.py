"""What a whole database's load will do to its target, with all that can be refused before writing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any

from generator.errors import HundredfoldError
from generator.schema.definition import (
    Blueprint,
    DeclaredColumn,
    DeclaredTable,
    Definition,
    Place,
    Statement,
    TooNarrow,
)
from generator.sinks.databases.types import identifier
from generator.sinks.databases.whole.appending import Ask, refuse_taken_keys
from generator.sinks.databases.whole.conforming import ConformingRows, Limits
from generator.sinks.databases.whole.keys import (
    carried_keys,
    carried_links,
    families,
    limited,
    parents_first,
    typed_as_parents,
    widened,
)
from generator.sinks.databases.whole.translation import (
    Translation,
    table_sql,
    translated_table,
)
from generator.sinks.rows import Rows

_MOST_NAMED = 12
# Raised when a ledger's lines change their meaning, so that no load resumes from such a ledger.
_LEDGER_FORMAT = 2


@dataclass
class Plan:
    #: The rows for each table, parents first.
    tables: dict[str, ConformingRows]
    #: Those that make the schema. There are none if the target has it already.
    statements: list[Statement] = field(default_factory=list)
    #: Whether the tables' own rows are to go.
    replacing: bool = False
    #: Whether the schema is a translation, which has only the CHECKs that the rows are held to.
    translated: bool = False
    notices: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str:
        """Equal for two runs if one can go on with what the other staged."""
        tables = [(name, rows.fingerprint, list(rows.bounds)) for name, rows in self.tables.items()]
        return sha256(repr((_LEDGER_FORMAT, tables, self.statements)).encode()).hexdigest()[:16]

    @property
    def largest_first(self) -> list[str]:
        return sorted(self.tables, key=lambda name: -self.tables[name].size)

    def at(self, stage: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.stage == stage]


def plan_load(
    tables: Mapping[str, Rows], blueprint: Blueprint, target: Definition, if_exists: str, ask: Ask
) -> Plan:
    found = {name: table for name in tables if (table := _matching(name, target.tables))}
    if not found:
        return creation(tables, blueprint, target.engine)
    if missing := [name for name in tables if name not in found]:
        raise HundredfoldError(
            f"The target has the table {next(iter(found))}, but lacks {_listed(missing)}. "
            "Give it all the source's tables, or none of them."
        )
    return _filling(tables, blueprint, found, target.engine, if_exists, ask)


def creation(tables: Mapping[str, Rows], blueprint: Blueprint, engine: str) -> Plan:
    """For a target that has none of the tables."""
    source, notices = blueprint.definition, []
    own = source.statements if source and source.engine == engine else []
    declared = {
        name: source.tables[name]
        if source and own
        else translated_table(name, rows.schema, blueprint, engine)
        for name, rows in tables.items()
    }
    columns = _columns(tables, declared)
    if not own:
        columns |= typed_as_parents(carried_links(blueprint)[0], columns)
    for place, column in _wider(blueprint, columns, linked_alike=not own).items():
        if column.room != columns[place].room and (own or source):
            notices.append(f"{'.'.join(place)} is widened from {columns[place].type} to {column.type}.")
        own = [_retyped(s, columns[place], column) if s.table == place[0] else s for s in own]
        columns[place] = column
    plan = Plan(
        _conforming(tables, blueprint, declared, columns, source.engine if source else engine, {}), own
    )
    plan.notices = notices
    if not own:
        translation = Translation(plan.tables, blueprint, engine)
        plan.statements, plan.translated = list(translation.statements()), True
        plan.notices += [f"Not carried over: {', '.join(translation.lost)}."] * bool(translation.lost)
    if source and source.failure:
        plan.notices.append(f"Only part of the schema is carried over, since {source.failure}.")
    return plan


def _wider(
    blueprint: Blueprint, columns: Mapping[Place, DeclaredColumn], linked_alike: bool
) -> dict[Place, DeclaredColumn]:
    """The columns to retype. MySQL and DuckDB need a foreign key to have the very type of its parent."""
    related = families(blueprint)
    wider: dict[Place, DeclaredColumn] = {}
    for place, needed, room in limited(blueprint.reach, columns):
        if needed > room:
            bounded = [p for p in related.get(place, [place]) if p in columns and columns[p].room]
            kind = widened(columns[place], needed)
            wider |= {p: kind for p in sorted(bounded) if (columns[p].room or 0) < (kind.room or 0)}
    for place, family in related.items() if linked_alike else ():
        numbers = [wider.get(p, columns[p]) for p in sorted(family) if p in columns and columns[p].bits]
        if place in columns and columns[place].bits:
            wider[place] = max(numbers, key=lambda column: column.bits or 0)
    return {p: replace(columns[p], type=kind.type, base=kind.base) for p, kind in wider.items()}


def _retyped(statement: Statement, old: DeclaredColumn, new: DeclaredColumn) -> Statement:
    """In the engine's own CREATE TABLE. Altering the column afterwards would be refused for its views."""
    if statement.kind != "table":
        return statement
    spelt = "".join(f"{re.escape(c)}{{1,2}}" if c in '"`' else re.escape(c) for c in old.name)
    pattern = rf'([(,]\s*["`\[]?{spelt}["`\]]?\s+){re.escape(old.type)}'
    return replace(statement, sql=re.sub(pattern, rf"\g<1>{new.type}", statement.sql, count=1))


def _filling(
    tables: Mapping[str, Rows],
    blueprint: Blueprint,
    declared: Mapping[str, DeclaredTable],
    engine: str,
    if_exists: str,
    ask: Ask,
) -> Plan:
    """For a target that has all the tables."""
    filled = [name for name in tables if ask(f"SELECT 1 FROM {table_sql(declared[name], engine)} LIMIT 1")]
    if filled and if_exists == "fail":
        raise HundredfoldError(
            f"The target has rows in {_listed(filled)}. Give --if-exists replace or --if-exists append, "
            "or an empty database."
        )
    columns = _columns(tables, declared)
    offsets: dict[Place, int] = {}
    if if_exists == "append":
        tables = {n: rows for n, rows in tables.items() if blueprint.schema[n].grows or n not in filled}
        for family in set(families(blueprint).values()):
            numbers = [
                p for p in family if p in columns and columns[p].bits and p[1] in blueprint.reach[p[0]]
            ]
            query = "SELECT max({}) FROM {}".format
            highest = [
                ask(query(identifier(columns[p].name, engine), table_sql(declared[p[0]], engine)))[0]
                for p in numbers
            ]
            offsets |= dict.fromkeys(numbers, max((n + 1 for n in highest if n is not None), default=0))
    keys = [
        (place, needed, room - offsets.get(place, 0))
        for place, needed, room in limited(blueprint.reach, columns)
    ]
    for place, needed, room in sorted(keys, key=lambda key: key[2] / max(1, key[1])):
        if needed > room:
            raise TooNarrow(place, columns[place], needed + offsets.get(place, 0), {p: r for p, _, r in keys})
    plan = Plan(_conforming(tables, blueprint, declared, columns, engine, offsets))
    plan.replacing = bool(filled) and if_exists == "replace"
    for name in (name for name in filled if name in tables and if_exists == "append"):
        unmoved = [
            tuple(columns[name, column].name for column in key)
            for key in carried_keys(blueprint, name)
            if all((name, column) in columns and not offsets.get((name, column)) for column in key)
        ]
        refuse_taken_keys(name, plan.tables[name], unmoved, engine, ask)
    if kept := [name for name in declared if name not in tables]:
        plan.notices.append(f"These tables don't grow, and keep the rows that they have: {_listed(kept)}.")
    return plan


def _columns(
    tables: Mapping[str, Rows], declared: Mapping[str, DeclaredTable]
) -> dict[Place, DeclaredColumn]:
    """The target's column for each of ours, but for those that it computes."""
    columns = {}
    for name, rows in tables.items():
        theirs = {column.name.strip(): column for column in declared[name].columns}
        for own in rows.schema.names:
            if not (column := _matching(own, theirs)):
                raise HundredfoldError(
                    f"The target's table {name} has no column {own!r}. Add it to the table."
                )
            del theirs[column.name.strip()]
            if not column.generated:
                columns[name, own] = column
        for column in theirs.values() if rows.count else ():
            if not (column.nullable or column.default or column.generated or column.counts):
                raise HundredfoldError(
                    f"The target's column {name}.{column.name} needs a value, and the source has no such "
                    "column. Give it a default, or drop it."
                )
    return columns


def _conforming(
    tables: Mapping[str, Rows],
    blueprint: Blueprint,
    declared: Mapping[str, DeclaredTable],
    columns: Mapping[Place, DeclaredColumn],
    engine: str,
    offsets: Mapping[Place, int],
) -> dict[str, ConformingRows]:
    related = families(blueprint)
    limits: dict[str, dict[str, Limits]] = {name: {} for name in declared}
    for place, column in columns.items():
        lengths = [columns[p].length for p in related.get(place, ()) if p in columns]
        length = min(filter(None, lengths), default=None)
        limits[place[0]][place[1]] = Limits(column, place in related, length, offsets.get(place, 0))
    return {
        name: ConformingRows(tables[name], declared[name], limits[name], engine)
        for name in parents_first(list(tables), blueprint.schema.links)
    }


def _matching(name: str, among: Mapping[str, Any]) -> Any:
    """Engines differ in how they fold names."""
    return among.get(name) or next((v for key, v in among.items() if key.lower() == name.lower()), None)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f", and {len(names) - _MOST_NAMED} more" * (
        len(names) > _MOST_NAMED
    )
