"""The columns that links tie together, and whether they have room for the new keys."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from generator.schema.definition import Blueprint, DeclaredColumn, Place, Reach
from generator.schema.structure import Columns, Link
from generator.sinks.databases.whole.conforming import SHORTENABLE


def families(blueprint: Blueprint) -> dict[Place, frozenset[Place]]:
    """For each column of a key or a link, all the columns that hold the same values."""
    found = {
        (table.name, column): frozenset({(table.name, column)})
        for table in blueprint.schema.tables
        for key in table.all_keys
        for column in key
    }
    for link in blueprint.schema.links:
        for own, theirs in zip(link.columns, link.key, strict=True):
            ends = (link.child, own), (link.parent, theirs)
            family = frozenset(ends).union(*(found.get(end, ()) for end in ends))
            found |= dict.fromkeys(family, family)
    return found


def limited(reach: Reach, columns: Mapping[Place, DeclaredColumn]) -> Iterator[tuple[Place, int, int]]:
    """Each minted identifier that its column limits, with how far it reaches and how far it may."""
    for (table, name), column in columns.items():
        if name in reach.get(table, {}) and column.room and (column.length or 0) < SHORTENABLE:
            yield (table, name), reach[table][name], column.room


def widened(column: DeclaredColumn, needed: int) -> DeclaredColumn:
    """In a type that all four engines spell alike."""
    if column.length:
        kind = f"varchar({max(needed, SHORTENABLE)})"
    elif column.digits:
        kind = f"decimal({len(str(needed)) + column.digits[1] + 1}, {column.digits[1]})"
    else:
        kind = "integer" if needed < 2**31 else "bigint"
    return replace(column, type=kind, base=kind)


def origins(links: Sequence[Link]) -> dict[Place, Place]:
    """For each column of a link, the key column at the end of its chain of links."""
    keys = {
        (link.child, own): (link.parent, theirs)
        for link in links
        for own, theirs in zip(link.columns, link.key, strict=True)
    }
    found = {}
    for place in keys:
        chain = [place]
        while chain[-1] in keys and keys[chain[-1]] not in chain:
            chain.append(keys[chain[-1]])
        found[place] = chain[-1]
    return found


def typed_as_parents(
    links: Sequence[Link], columns: Mapping[Place, DeclaredColumn]
) -> dict[Place, DeclaredColumn]:
    """The columns of links that must take their keys' types, since no engine but SQLite links unlike types.

    Integers of two widths are left to be widened, and text of two lengths may stay.
    """
    retyped = {}
    for place, origin in origins(links).items():
        own, key = columns[place], columns[origin]
        if not (own.base == key.base or (own.bits and key.bits) or (own.length and key.length)):
            retyped[place] = replace(own, type=key.type, base=key.base)
    return retyped


def carried_keys(blueprint: Blueprint, name: str) -> list[Columns]:
    """A table's keys. Those found from the values count only where the source could declare none."""
    table, referred = blueprint.schema[name], {k.key for k in carried_links(blueprint)[0] if k.parent == name}
    return [
        key for key in table.keys if not blueprint.definition or key not in table.found or key in referred
    ]


def carried_links(blueprint: Blueprint) -> tuple[list[Link], list[Link]]:
    """The links to declare, likewise; and those that would be, if the source's own rows didn't break them."""
    links = [link for link in blueprint.schema.links if not blueprint.definition or link.origin != "found"]
    broken = [link for link in links if (link.child, link.parent) in blueprint.broken]
    return [link for link in links if link not in broken], broken


def parents_first(names: list[str], links: Sequence[Link]) -> list[str]:
    """A table comes ahead of a parent only where the two are on a cycle."""
    waiting = {name: {k.parent for k in links if k.child == name and k.parent != name} for name in names}
    order = []
    while waiting:
        # Going up from any table ends at one that waits for nothing, or comes round to one on a cycle.
        path, name = [], next(iter(waiting))
        while name not in path and (parents := waiting[name] & waiting.keys()):
            path.append(name)
            name = min(parents)
        order.append(name)
        del waiting[name]
    return order
