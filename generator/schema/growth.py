"""Which tables grow. The others are lookup tables, and are written as they are."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.schema import names
from generator.schema.profiles import Profile, Profiles
from generator.schema.structure import Columns, Schema, Table

_LOOKUPS = names.words(
    "type kind category subcategory class status genre tag role level priority rating reason method mode "
    "unit currency language locale colour color size country nation region state province county district "
    "city territory zone continent timezone airline airport carrier shipper department channel plan tier "
    "permission setting migration version calendar date time holiday lookup code"
)
_ACTORS = names.words(
    "customer client user account member person people employee staff patient student teacher doctor author "
    "artist actor player driver supplier vendor seller company store shop product item article part book "
    "film movie album track playlist project device order"
)
_PERSONAL = names.words(
    "email mail phone mobile address street birth birthday dob ssn password surname salary"
)
_AUDIT = names.words("update updated modified created inserted loaded")
# The tables in which Rails, Flyway, Liquibase, Alembic and other migration tools keep their state.
_BOOKKEEPING = re.compile(
    r"(?i)(migrations?_?(history|lock)|schema_history|databasechangelog(lock)?|ar_internal_metadata"
    r"|sequelizemeta|alembic_version|goose_db_version|(^|[._])schema_(versions?|migrations)"
    r"|(django|prisma|knex|sqlx|drizzle)_migrations)$"
)
_PERSONS_NAME = r"(first|last|full|user|contact|manager|owner|head|person|customer|employee)name$"
_EMAIL = r"\S+@\S+\.\w+"
_FULL_NAME = r"\p{Lu}[\pL'.-]*,?( \p{Lu}[\pL'.-]*){1,2}"
_ONE_NAME = r"\p{Lu}\p{Ll}+"
# The most rows of a lookup table: one that is named so or has codes for keys, and any other.
_MOST_NAMED_ROWS, _MOST_ROWS = 50_000, 300
_USES_PER_ROW = 10


def with_growth(
    schema: Schema,
    profiles: Mapping[str, Profiles],
    given: Mapping[str, bool],
    enumerated: Mapping[str, Collection[str]],
) -> Schema:
    """Decide for each table, and drop the keys that were found but that a growing table could not keep."""
    reasons = {name: "as given" for name, grows in given.items() if grows}
    lookups = {table.name: _as_lookup(table, schema, profiles[table.name]) for table in schema.tables}
    free = [table for table in schema.tables if table.rows and table.name not in given]

    def growing_parent(table: Table) -> str | None:
        links = schema.links_from(table.name)
        return next((k.parent for k in links if k.parent in reasons and k.parent != table.name), None)

    def stuck_keys(table: Table, keys: Iterable[Columns] = ()) -> list[Columns]:
        linked = dict.fromkeys(enumerated.get(table.name, ()), False)
        linked |= {c: False for k in schema.links_from(table.name) for c in k.columns}
        linked |= {c: True for k in schema.links_from(table.name) if k.parent in reasons for c in k.columns}
        # Beside a stated key, one that was only found is no reason to invent labels, such as statuses.
        chance = table.found if set(table.keys) - set(table.found) else ()
        return [
            key
            for key in keys or table.keys
            if not _has_growing_part(key, linked, profiles[table.name], len(key) == 1 or key not in chance)
        ]

    def obstacle(table: Table) -> Columns | None:
        """A key that was only found gives way to a growing parent, to another key or to the user."""
        stuck = stuck_keys(table)
        yields = growing_parent(table) or table.name in reasons or len(stuck) < len(table.keys)
        return next((key for key in stuck if not (yields and key in table.found)), None)

    def spread() -> None:
        """From parents to children, until no more tables grow."""
        before = -1
        while before < len(reasons):
            before = len(reasons)
            for table in free:
                is_lookup, reason = lookups[table.name]
                if (growing_parent(table) or not is_lookup) and not obstacle(table):
                    reasons.setdefault(table.name, reason)

    spread()
    if free and not reasons:
        largest = max(free, key=lambda table: table.source_rows)
        blocked = set(obstacle(largest) or ())
        parents = {k.parent for k in schema.links_from(largest.name) if blocked.intersection(k.columns)}
        for name in sorted(parents - set(given))[:1] or [largest.name]:
            lookups[name] = False, "no other table would grow"
        if len(schema.tables) == 1:
            reasons[largest.name] = "it is the only table"
        spread()
    # Bookings that may not overlap in a room need more rooms.
    for table in (table for table in schema.tables if table.partial and table.name in reasons):
        for key in stuck_keys(table, [key for key, _ in table.partial]):
            within = [k.parent for k in schema.links_from(table.name) if {*k.columns} <= {*key}]
            for name in [parent for parent in within if parent not in given][:1]:
                lookups[name] = False, f"a constraint limits each one's rows in {table.name}"
            spread()

    def decided(table: Table) -> Table:
        key = obstacle(table)
        if table.name not in reasons:
            reason = f"no part of its key ({', '.join(key)}) grows" if key else lookups[table.name][1]
            reason = "as given" if table.name in given else reason if table.rows else "it is empty"
            return replace(table, grows=False, reason=reason)
        if key:
            raise HundredfoldError(
                f"The table {table.name} can't grow, since no part of its key ({', '.join(key)}) does. Let a "
                f"parent in that key grow too, or give --drop-key '{table.name}={','.join(key)}'."
            )
        referred = {link.key for link in schema.links_to(table.name)}
        kept = [key for key in table.keys if key in referred or key not in stuck_keys(table)]
        primary = table.primary_key if table.primary_key in kept else ()
        unique, found = (tuple(k for k in keys if k in kept) for keys in (table.unique, table.found))
        parent = None if table.name in given else growing_parent(table)
        reason = f"its parent {parent} grows" if parent else reasons[table.name]
        return replace(table, primary_key=primary, unique=unique, found=found, reason=reason)

    return replace(schema, tables=tuple(map(decided, schema.tables)))


def _has_growing_part(key: Columns, linked: Mapping[str, bool], columns: Profiles, by_label: bool) -> bool:
    """Whether a key holds a link to a growing table, or an identifier of its own that can be minted.

    `linked` says for each column that takes its values from a parent or from a declared list whether those
    grow. With `by_label`, the key's first column that is no time counts as an identifier, whatever its name.
    """
    timeless = [
        name
        for name in key
        if not (columns[name].holds_times or pa.types.is_boolean(columns[name].values.type))
        and not (len(key) > 1 and names.is_calendar(name))
    ]
    own = [name for name in timeless if name not in linked]
    return any(linked.get(name) for name in key) or any(
        (by_label and n == timeless[0]) or names.is_identifier(n) for n in own
    )


def _as_lookup(table: Table, schema: Schema, columns: Profiles) -> tuple[bool, str]:
    """Whether a table, its parents aside, is a lookup table, and why."""
    links = schema.links_from(table.name)
    structural = {*table.primary_key, *(name for link in links for name in link.columns)}
    described = [column for column in columns.values() if column.name not in structural and column.present]
    noun = "".join(names.table_words(table.name)[-1:])
    if _BOOKKEEPING.search(table.name):
        return True, "a migration tool keeps it"
    if personal := next((c.name for c in described if _is_personal(c)), None):
        return False, f"{personal} may be personal"
    if noun in _LOOKUPS and table.source_rows <= _MOST_NAMED_ROWS:
        return True, "it is named as a lookup table"
    if noun in _ACTORS:
        return False, "it is named for people or things that multiply"
    if dated := next((c.name for c in described if _is_event_time(c)), None):
        return False, f"{dated} dates its rows"
    texts = [c for c in columns.values() if c.is_text and 2 * len(c.some.unique()) > len(c.some)]
    coded = any(c.share_like(r"[A-Z0-9]{1,4}") == 1 for c in texts if (c.name,) == table.primary_key)
    if coded and table.source_rows <= _MOST_NAMED_ROWS and len(texts) > 1 and not _names_people(texts, 0.9):
        return True, "it gives names to short codes"
    if not texts or table.source_rows > _MOST_ROWS or (table.rows > 10 and _names_people(texts, 0.7)):
        return False, "its rows are more than a short list of labels"
    uses = sum(schema[link.child].source_rows for link in schema.links_to(table.name))
    if uses >= _USES_PER_ROW * table.source_rows:
        return True, "it is a short list of labels that many rows share"
    if len(described) <= 2 and not uses and not links:
        return True, "it is a short list of labels"
    return False, "few rows share each of its rows"


def _is_personal(column: Profile) -> bool:
    said = names.words(column.name)
    is_name = column.is_text and re.search(_PERSONS_NAME, "".join(said)) is not None
    is_flag = pa.types.is_boolean(column.values.type)
    return is_name or not (is_flag or set(_PERSONAL).isdisjoint(said)) or column.share_like(_EMAIL) > 0.5


def _is_event_time(column: Profile) -> bool:
    return (
        column.holds_times
        and column.distinct > column.rows / 4
        and set(_AUDIT).isdisjoint(names.words(column.name))
    )


def _names_people(texts: list[Profile], share: float) -> bool:
    """Whether the labels could be full names, or first and last names, whatever their headers."""
    parts = sum(column.share_like(_ONE_NAME) > share for column in texts)
    return parts >= 2 or any(column.share_like(_FULL_NAME) > share for column in texts)
