"""Putting together the keys and links that are declared, given and found, and checking them."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError, unknown
from generator.options.fit import FitOptions
from generator.options.schema import SchemaOptions
from generator.schema.growth import with_growth
from generator.schema.keys import are_unique, composite_keys, is_one_to_one, own_identifiers
from generator.schema.links import composite_links, single_links
from generator.schema.matching import NULL, ORPHAN, parent_rows, repeated_row
from generator.schema.notation import read_column, read_columns, read_key, read_link
from generator.schema.profiles import profile
from generator.schema.structure import Columns, Link, Schema, Table

log = logging.getLogger(__name__)


def find_schema(
    tables: Mapping[str, pa.Table],
    given: Mapping[str, Any] | None = None,
    declared: Schema | None = None,
    source_rows: Mapping[str, int] | None = None,
    notice: Callable[[str], None] = log.warning,
    enumerated: Mapping[str, Collection[str]] | None = None,
) -> Schema:
    """The schema of tables in memory, or of one flat table. Every key in it holds, and every link has one.

    Takes `key`, `link`, `drop_key`, `drop_link` and `grow` from `given`. If the tables are even samples,
    each drawn on its own, `source_rows` are their true sizes. A table's `enumerated` columns can
    take no new values.
    """
    draft = _Draft(tables, SchemaOptions.among(given or {}), source_rows or {}, notice)
    draft.take_stated(declared or Schema(()))
    draft.find()
    grow = FitOptions.among({"grow": (given or {}).get("grow", {})}).grow
    for name in grow.keys() - tables.keys():
        if "." not in name:
            raise unknown("table", name, tables)
        read_column(name, draft.names)
    told = {name: grow[name] for name in tables if name in grow}
    return with_growth(draft.finished(), draft.profiles, told, enumerated or {})


class _Draft:
    """A schema in the making."""

    def __init__(
        self,
        tables: Mapping[str, pa.Table],
        options: SchemaOptions,
        source_rows: Mapping[str, int],
        notice: Callable[[str], None],
    ) -> None:
        self._data, self._options, self._notice = tables, options, notice
        self.names = {name: table.column_names for name, table in tables.items()}
        self.profiles = {name: profile(table) for name, table in tables.items()}
        self._tables = {
            name: Table(name, rows=len(table), source_rows=source_rows.get(name, len(table)))
            for name, table in tables.items()
        }
        self._shares = {name: max(t.rows, 1) / max(t.source_rows, 1) for name, t in self._tables.items()}
        self._links: list[Link] = []
        # Each thing to drop, with the text that asked for it. Those that were met are noted.
        self._dropped_keys = {text: read_key(text, self.names) for text in options.drop_key if text != "all"}
        self._dropped_links = {
            text: read_link(text, self.names) if "=" in text else read_columns(text, self.names)
            for text in options.drop_link
            if text != "all"
        }
        self._met = {"all"}

    def take_stated(self, declared: Schema) -> None:
        """What the user gives must hold. What a catalogue declares is left out if it doesn't."""
        for table in declared.tables:
            held = set(self.names[table.name])
            partial = tuple(
                (key, condition)
                for key, condition in table.partial
                if held >= {*key, *condition} and not self._drops_key(table.name, key)
            )
            self._tables[table.name] = replace(
                self._tables[table.name], required=table.required, partial=partial
            )
            for key in table.keys:
                if not self._drops_key(table.name, key) and self._holds(table.name, key, "declared"):
                    self._add_key(table.name, key, primary=key == table.primary_key)
        for name, key in (read_key(text, self.names) for text in self._options.key):
            self._holds(name, key, "given")
            self._add_key(name, key, primary=True)
        given = [read_link(text, self.names) for text in self._options.link]
        replaced = {(link.child, link.columns) for link in given}
        for link in [*given, *(k for k in declared.links if (k.child, k.columns) not in replaced)]:
            if not set(link.key or [None]) <= set(self.names.get(link.parent, ())):
                self._notice(
                    f"{link.child}.{','.join(link.columns)} is declared to refer to {link.parent}, but the "
                    "database has no such table or key. The link is left out."
                )
            elif link.origin == "given" or not (
                self._drops_link(link) or self._drops_key(link.parent, link.key)
            ):
                self._take_link(link)

    def find(self) -> None:
        own = {name: own_identifiers(name, columns) for name, columns in self.profiles.items()}
        targets = {name: self._targets(name, own[name]) for name in self._tables}
        self._add_found(single_links(self._data, self.profiles, targets, self._links, self._shares))
        for name, table in self._tables.items():
            if table.rows:
                self._find_keys(name, own[name])
        keys = {name: table.keys for name, table in self._tables.items()}
        self._add_found(composite_links(self._data, self.profiles, keys, self._links, self._shares))

    def finished(self) -> Schema:
        for text in [*self._options.drop_key, *self._options.drop_link]:
            if text not in self._met:
                raise HundredfoldError(
                    f"There is no key or link {text!r} to drop. `hundredfold inspect` lists those there are."
                )
        order = list(self._tables)
        links = sorted(
            self._links, key=lambda k: (order.index(k.child), self.names[k.child].index(k.columns[0]))
        )
        return Schema(tuple(self._tables.values()), tuple(links))

    def _take_link(self, link: Link) -> None:
        if link in self._links or not (
            self._has_key(link.parent, link.key) or self._holds(link.parent, link.key, link.origin)
        ):
            return
        rows = parent_rows(link, self._data) if self._shares[link.parent] == 1 else None
        if rows is not None and (orphans := int((rows == ORPHAN).sum())):
            if link.origin == "given" and orphans == (rows != NULL).sum():
                raise HundredfoldError(f"In the link {link}, no child has a parent. Check the two columns.")
            self._notice(
                f"In the link {link}, {orphans:,} of {len(rows):,} rows have no parent. That share is kept."
            )
        self._add_key(link.parent, link.key)
        self._links.append(link)

    def _targets(self, name: str, own: Sequence[str]) -> list[str]:
        """The columns that a link could lead to. A first column of names is one, though it is no key yet."""
        table, columns = self._tables[name], self.profiles[name]
        first = [c.name for c in list(columns.values())[:1] if c.may_identify and c.is_unique]
        stated = [key[0] for key in table.keys if len(key) == 1]
        return list(dict.fromkeys([*stated, *own, *([] if stated or own else first)])) if table.rows else []

    def _add_found(self, links: Sequence[Link]) -> None:
        for link in links:
            is_new = not self._has_key(link.parent, link.key)
            if not (self._drops_link(link) or self._drops_key(link.parent, link.key, found=is_new)):
                self._links.append(link)

    def _find_keys(self, name: str, own: Sequence[str]) -> None:
        columns = self.profiles[name]
        links = [link for link in self._links if link.child == name]
        parents = {k.columns[0]: self._tables[k.parent].source_rows for k in links if len(k.columns) == 1}
        linked = {column for link in links for column in link.columns}
        one_to_one = [c for c, rows in parents.items() if is_one_to_one(columns[c], rows)]
        # A link that is unique by chance is no key, unless it is all that tells the rows apart.
        singles = [c for c in own if c not in linked] + one_to_one
        singles += [link.key[0] for link in self._links if link.parent == name and len(link.key) == 1]
        found: list[Columns] = [(column,) for column in singles]
        together = composite_keys(columns, linked, [*self._tables[name].keys, *found])
        is_junction = (
            len(parents) == 2 and not together and not self._tables[name].keys and set(singles) <= linked
        )
        if is_junction and are_unique([columns[column] for column in parents]):
            found.insert(0, tuple(column for column in columns if column in parents))
        for key in [*found, *together] or [(column,) for column in own[:1]]:
            if not self._has_key(name, key) and not self._drops_key(name, key, found=True):
                self._add_key(name, key, all(columns[c].present == columns[c].rows for c in key), found=True)

    def _holds(self, name: str, key: Columns, origin: str) -> bool:
        if (row := repeated_row(self._data[name], key)) is None:
            return True
        values = ", ".join(str(self._data[name][column][row]) for column in key)
        fault = f"({', '.join(key)}) is {origin} as a key of {name}, but several rows hold ({values[:80]})."
        if origin == "given":
            raise HundredfoldError(f"{fault} Name columns that are unique together, or mend the source.")
        self._notice(f"{fault} The key and the links to it are left out.")
        return False

    def _has_key(self, name: str, key: Columns) -> bool:
        return set(key) in map(set, self._tables[name].keys)

    def _add_key(self, name: str, key: Columns, primary: bool = False, found: bool = False) -> None:
        if self._has_key(name, key):
            return
        table = self._tables[name].with_key(key, primary)
        self._tables[name] = replace(table, found=(*table.found, key)) if found else table

    def _drops_key(self, name: str, key: Columns, found: bool = False) -> bool:
        asked = {
            text
            for text, (table, named) in self._dropped_keys.items()
            if (table, set(named)) == (name, set(key))
        }
        self._met |= asked
        return bool(asked) or (found and "all" in self._options.drop_key)

    def _drops_link(self, link: Link) -> bool:
        asked = {
            text for text, named in self._dropped_links.items() if named in (link, (link.child, link.columns))
        }
        self._met |= asked
        return bool(asked) or (link.origin == "found" and "all" in self._options.drop_link)
