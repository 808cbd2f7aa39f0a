"""What a database declares beyond its keys and links: enough to make it again, in any engine."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from generator.errors import HundredfoldError
from generator.schema.structure import Columns, Schema

#: A table and one of its columns, by the source's names.
Place = tuple[str, str]
#: For each table's minted identifiers, the highest number or the most characters.
Reach = dict[str, dict[str, int]]

_INTEGER_BITS = {
    "tinyint": 8,
    "smallint": 16,
    "mediumint": 24,
    "int": 32,
    "integer": 32,
    "bigint": 64,
}
# `column IN (...)`, which PostgreSQL keeps as `(column)::text = ANY (ARRAY[...])`.
_LISTING = re.compile(
    r"""(?is)[(\s]*["`\[]?([^"`\]()]+?)["`\]]?(?:\)::text)?\s+(?:IN|= ANY)\s*\((?:'[^']*'|(?!\sOR\s)[^'])*"""
)


@dataclass(frozen=True)
class DeclaredColumn:
    name: str
    #: As the engine spells it.
    type: str
    #: In lower case, and with a domain's underlying type in its place.
    base: str
    nullable: bool = True
    default: str | None = None
    generated: bool = False
    #: Whether the database numbers new rows in it.
    counts: bool = False

    @property
    def length(self) -> int | None:
        """The most characters that it holds."""
        found = re.fullmatch(r"[a-z ]*char[a-z2 ]*\((\d+)\)", self.base)
        return int(found[1]) if found else None

    @property
    def digits(self) -> tuple[int, int] | None:
        """A decimal's precision and scale."""
        found = re.match(r"(?:numeric|decimal) ?\((\d+)(?:, ?(\d+))?\)", self.base)
        return (int(found[1]), int(found[2] or 0)) if found else None

    @property
    def bits(self) -> int | None:
        """Those of an integer, apart from its sign."""
        found = re.fullmatch(rf"(u?)({'|'.join(_INTEGER_BITS)})(?:\(\d+\))?( unsigned.*)?", self.base)
        return _INTEGER_BITS[found[2]] - (not (found[1] or found[3])) if found else None

    @property
    def room(self) -> int | None:
        """The highest whole number that it holds or, for text, the most characters. None is no limit."""
        if self.bits:
            return int(2**self.bits - 1)
        return int(10 ** (self.digits[0] - self.digits[1]) - 1) if self.digits else self.length


@dataclass
class DeclaredTable:
    #: Its schema, unless that is the default one, and its name.
    parts: tuple[str, ...]
    columns: list[DeclaredColumn] = field(default_factory=list)
    #: The conditions of its CHECKs, and those that its columns' domains and enums imply.
    checks: list[str] = field(default_factory=list)
    #: If it is partitioned with no default, the condition that some partition takes a row.
    coverage: str | None = None
    #: Its indexes on plain columns that are not unique.
    indexes: dict[str, Columns] = field(default_factory=dict)

    @property
    def enumerated(self) -> set[str]:
        """The columns that an enum or a CHECK holds to a list of values."""
        listed = {found[1].lower() for check in self.checks if (found := _LISTING.fullmatch(check))}
        return {column.name.strip() for column in self.columns if column.name.lower() in listed}


@dataclass(frozen=True)
class Statement:
    #: Ahead of the rows; after them, as an index or as a foreign key; or last of all.
    stage: Literal["before", "index", "link", "after"]
    #: What it makes, such as "view" and the view's name.
    kind: str
    name: str
    sql: str
    #: The table that it makes or belongs to. A partition counts as its whole table.
    table: str | None = None


@dataclass
class Definition:
    engine: str
    tables: dict[str, DeclaredTable] = field(default_factory=dict)
    #: The engine's own SQL for the whole schema, in order.
    statements: list[Statement] = field(default_factory=list)
    #: Why there are no statements, if they couldn't be had.
    failure: str | None = None


@dataclass(frozen=True)
class Blueprint:
    """All that a database needs, beside the rows, to take a grown one."""

    schema: Schema
    #: None unless the source was a database.
    definition: Definition | None
    reach: Reach
    #: The child and the parent of each link that some of the source's rows break.
    broken: list[tuple[str, str]]


class TooNarrow(HundredfoldError):
    """An existing column has no room for the new keys."""

    def __init__(self, place: Place, column: DeclaredColumn, needed: int, room: Mapping[Place, int]) -> None:
        self._room = room
        need = f"{needed} characters" if column.length else f"values up to {needed:,}"
        self.finding = (
            f"{'.'.join(place)} is {column.type}, and this scale needs {need}. Nothing was written."
        )
        super().__init__(f"{self.finding} Widen the column, or generate at a smaller scale.")

    def fits(self, reach: Reach) -> bool:
        """Whether all the target's columns have room for these keys."""
        return all(reach[table][column] <= most for (table, column), most in self._room.items())
