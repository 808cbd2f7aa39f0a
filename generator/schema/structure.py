"""What is known of a database apart from its values."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

Columns = tuple[str, ...]
#: By the database's catalogue, from the values, or by an option.
Origin = Literal["declared", "found", "given"]


@dataclass(frozen=True)
class Link:
    """A foreign key: `columns` of `child` hold values of `key`, which is unique in `parent`."""

    child: str
    columns: Columns
    parent: str
    key: Columns
    origin: Origin = field(compare=False)

    def __str__(self) -> str:
        """As `--link` takes it."""
        return f"{self.child}.{','.join(self.columns)}={self.parent}.{','.join(self.key)}"


@dataclass(frozen=True)
class Table:
    name: str
    #: Empty if the table has none.
    primary_key: Columns = ()
    #: The other sets of columns that no two rows share. As in SQL, a row with a null there is exempt.
    unique: tuple[Columns, ...] = ()
    #: Those of the keys that were found from the values.
    found: tuple[Columns, ...] = ()
    #: The columns that are declared NOT NULL.
    required: Columns = ()
    grows: bool = True
    reason: str = ""
    #: The rows that were read, and those of the source. They differ if the database was sampled.
    rows: int = 0
    source_rows: int = 0
    #: Sets of columns that only some rows may not share, each with the columns that say which rows.
    partial: tuple[tuple[Columns, Columns], ...] = ()

    @property
    def keys(self) -> tuple[Columns, ...]:
        """The primary key, if there is one, and then the others."""
        return (self.primary_key, *self.unique) if self.primary_key else self.unique

    @property
    def all_keys(self) -> tuple[Columns, ...]:
        """The keys, and then the partial ones."""
        return (*self.keys, *(key for key, _ in self.partial))

    def with_key(self, key: Columns, primary: bool) -> Self:
        """With one more key, which is the primary one if it may be and there is none yet."""
        if primary and not self.primary_key:
            return replace(self, primary_key=key)
        return replace(self, unique=(*self.unique, key))


@dataclass(frozen=True)
class Schema:
    tables: tuple[Table, ...]
    links: tuple[Link, ...] = ()
    #: The share of owners that was read. Of a table that others refer to, more may have been.
    share: float = 1.0

    def __getitem__(self, name: str) -> Table:
        return {table.name: table for table in self.tables}[name]

    def links_from(self, child: str) -> list[Link]:
        return [link for link in self.links if link.child == child]

    def links_to(self, parent: str) -> list[Link]:
        return [link for link in self.links if link.parent == parent]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        def fields(entry: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
            return {name: _as_tuples(value) for name, value in entry.items() if name in known}

        tables = tuple(Table(**fields(table, Table.__annotations__)) for table in stored["tables"])
        return cls(
            tables,
            tuple(Link(**fields(link, Link.__annotations__)) for link in stored["links"]),
            stored["share"],
        )


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
