"""What is learnt from a database, once: its skeleton, and a model of each table's other columns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from generator.model.table_model import TableModel, in_this_edition
from generator.options.fit import FitOptions
from generator.schema import Schema
from generator.schema.definition import Definition
from generator.source.origin import Origin


class LinkModel(NamedTuple):
    """A link between two tables that have rows. The arrays are by the child's rows."""

    child: str
    parent: str
    #: The parent's row, or a negative number.
    rows: np.ndarray
    #: How many passes later the parent's copy is, before that is taken modulo their number.
    offsets: np.ndarray
    #: Whether a parent's copy always comes with these children, when a pass holds only part of the rows.
    owns: bool
    #: Whether no path has to agree with it, so that such a pass may send it to any copy.
    free: bool


class Carried(NamedTuple):
    """A column that holds the minted values of another table's, in all rows or in some."""

    #: The ways there, of which a row takes the first it has: links, by their places, and a column.
    routes: list[tuple[list[int], str]]
    #: For a link's column: each row's number among the values that have no parent, or -1.
    orphans: np.ndarray | None = None
    #: For a repeated text: the rows that repeat it. The others have values of their own.
    rows: np.ndarray | None = None


class Summed(NamedTuple):
    """A column of a fixed table that sums up its growing children."""

    #: count, sum, avg, min or max.
    function: str
    #: The place of the children's link.
    link: int
    #: What each of their stand-ins adds, or NaN.
    values: np.ndarray


@dataclass(eq=False)
class GrownTable:
    #: The source's columns, with no rows.
    shape: pa.Table
    size: int
    grows: bool
    #: Where each run of siblings starts. The copies of a run stand together in the output.
    runs: np.ndarray
    #: The share of the source's rows that it stands for, if a sample holds more of it than of the owners.
    share: float | None = None
    #: Whether it is a lookup table, whose rows are the source's own.
    copied: bool = False
    #: All columns but those of growing links. None if there are no others, or no rows.
    model: TableModel | None = None
    #: The model's columns that must come from the base, because something outside the row binds them.
    anchors: list[str] = field(default_factory=list)
    carried: dict[str, Carried] = field(default_factory=dict)
    #: For each key column, each row's rank in it.
    ranks: dict[str, np.ndarray] = field(default_factory=dict)
    #: For each column that links refer to, how many of their values no row has.
    orphans: dict[str, int] = field(default_factory=dict)
    #: The timestamps that each pass moves, each with the numbers of its `Shift`.
    shifts: dict[str, tuple[int, ...]] = field(default_factory=dict)
    #: Groups of columns that depend on nothing else, so that each row takes them from any stand-in.
    independent: list[list[str]] = field(default_factory=list)
    summed: dict[str, Summed] = field(default_factory=dict)


@dataclass(eq=False)
class DatabaseModel:
    options: FitOptions
    schema: Schema
    #: The schema, the columns, and the rules within and across tables, as `inspect --json` prints them.
    description: dict[str, Any]
    tables: dict[str, GrownTable]
    links: list[LinkModel]
    #: Whether a pass that holds only part of the rows must keep all its links within itself.
    closed: bool
    #: Equal for two models only if all that decides their rows is.
    digest: str = ""
    #: What the source declares, if it is a database. It has no bearing on the rows.
    definition: Definition | None = None
    #: Which database that is.
    origin: Origin | None = None

    @property
    def fingerprint(self) -> str:
        return in_this_edition(self.digest)

    @property
    def copied_tables(self) -> list[str]:
        return [name for name, table in self.tables.items() if table.copied]

    @property
    def real_text(self) -> list[str]:
        """The columns whose text is the source's own, apart from those of lookup tables."""
        models = {name: table.model for name, table in self.tables.items() if not table.copied}
        return [f"{name}.{column}" for name, model in models.items() if model for column in model.real_text]
