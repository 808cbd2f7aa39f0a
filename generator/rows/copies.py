"""How many new rows equal a source row."""

from collections.abc import Sequence

import numpy as np

from generator.columns import Column
from generator.learning.rule_steps import row_hashes
from generator.rules.rule import Ticks


def share_among(sample: Ticks, source: Sequence[Column]) -> float:
    """The share of the sample's rows that equal a source row in the columns that the sample has.

    Minted columns can't be compared, so where any are left out, the others must single out one source row.
    """
    compared = [column for column in source if column.name in sample]
    if not compared:
        return 0.0
    rows, twins = np.unique(row_hashes([column.ticks for column in compared]), return_counts=True)
    telling = rows[twins == 1] if len(compared) < len(source) else rows
    made = row_hashes([sample[column.name] for column in compared])
    return float((np.searchsorted(telling, made) < np.searchsorted(telling, made, "right")).mean())
