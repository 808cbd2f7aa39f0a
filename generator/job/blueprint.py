"""What a grown database's target must know of it, from its model."""

from collections.abc import Callable, Mapping
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import is_number, is_text
from generator.columns.minted import Minted
from generator.kernels.random import stream
from generator.model.database_model import DatabaseModel
from generator.options.rows import RowOptions
from generator.rows.database.generators import GrownRows, grown_tables
from generator.schema import ORPHAN
from generator.schema.definition import Blueprint, Reach

_TRIAL_SERIALS = 4096


def blueprint_of(model: DatabaseModel, tables: Mapping[str, GrownRows]) -> Blueprint:
    broken = {(link.child, link.parent) for link in model.links if (link.rows == ORPHAN).any()}
    return Blueprint(model.schema, model.definition, _reach(tables), sorted(broken))


def largest_scale(model: DatabaseModel, options: RowOptions, fits: Callable[[Reach], bool]) -> int:
    """The largest whole scale, below that of the options, whose keys fit. 0 if there is none."""
    low, high = 0, int(np.ceil(options.scale or 1))
    while high - low > 1:
        middle = (low + high) // 2
        is_fit = fits(_reach(grown_tables(model, options.model_copy(update={"scale": middle}))))
        low, high = (middle, high) if is_fit else (low, middle)
    return low


def _reach(tables: Mapping[str, GrownRows]) -> Reach:
    """A column of a link reaches as far as the key that it carries."""
    own = {
        (name, column): found
        for name, rows in tables.items()
        for column in rows.columns
        if rows.columns[column].identifies and (found := _furthest(rows, column)) is not None
    }
    reach: Reach = {name: {} for name in tables}
    for name, rows in tables.items():
        for column in rows.schema.names:
            place = name, column
            while place[1] in tables[place[0]].table.carried:
                place = rows.skeleton.route(*place)[:2]
            if place in own:
                reach[name][column] = own[place]
    return reach


def _furthest(rows: GrownRows, name: str) -> int | None:
    """By minting the last values, and some spread over the rest. It is exact for ids that count up."""
    column, last = cast(Minted, rows.columns[name]), rows.last_serial(name)
    spread = np.linspace(0, last, _TRIAL_SERIALS, endpoint=False).astype(np.int64)
    serials = np.r_[spread, np.arange(max(0, last - _TRIAL_SERIALS), last + 1)]
    looks = np.resize(column.ticks[column.ticks >= 0], len(serials))
    key = stream(rows.seed, "mint", rows.name, column.stream)
    values = column.mint(serials, looks, key, False, rising=rows.rising.get(name, 0))
    if is_text(values.type):
        return int(pc.max(pc.utf8_length(values.cast(pa.string()))).as_py())
    return int(pc.max(values).as_py()) if is_number(values.type) else None
