"""The columns of a fixed table that sum up a growing one, at one scale."""

from typing import cast

import numpy as np

from generator.columns.measure import Measure
from generator.errors import HundredfoldError
from generator.learning.database.aggregates import aggregated
from generator.learning.database.running_totals import as_ticks
from generator.rows.database.skeleton import GrownSkeleton


def totals(skeleton: GrownSkeleton, table: str, name: str) -> np.ndarray:
    """Each row's ticks. A null stays, as does the value of a row without children."""
    own = skeleton.model.tables[table]
    assert own.model
    column, (function, place, values) = cast(Measure, own.model.by_name[name]), own.summed[name]
    link = skeleton.model.links[place]
    variants = len(values) // len(link.rows)
    # Pass p has variant p modulo their number, and the partial pass comes last.
    rounds, rest = divmod(skeleton.passes_of(link.child), variants)
    copies = np.full((variants, len(link.rows)), rounds)
    copies[:rest] += 1
    copies[rest] += skeleton.partial_rows(link.child)
    real = aggregated(function, values, np.tile(link.rows, variants), own.size, copies.ravel())
    low, high = column.real(np.array(column.limits()))
    if ((real < low) | (real > high)).any():
        raise HundredfoldError(
            f"{table}.{name} sums up {link.child}, and wouldn't fit in {column.type} at this scale. Lower "
            "--scale, give the column a wider type, or give --drop-rule with the rule that `inspect` lists."
        )
    ticks = column.ticks[: own.size]
    return np.where(np.isnan(real) | (ticks == column.null), ticks, as_ticks(column, np.nan_to_num(real)))
