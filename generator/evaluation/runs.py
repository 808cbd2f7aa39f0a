"""Seeing from a sample, in the output's order, that the output is sorted or comes in runs of like rows."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

# Neighbours are alike if they differ by less than this share of what distant rows do.
_ALIKE = 0.9


def ranks(cells: pa.Table, names: Collection[str]) -> list[np.ndarray]:
    """Of the named columns that vary. Any order serves, also that of numbers still written as text."""
    found = []
    for name in filter(names.__contains__, cells.column_names):
        with suppress(pa.ArrowNotImplementedError, pa.ArrowTypeError):  # lists have no order
            found.append(pc.rank_quantile(cells[name]).to_numpy().astype(np.float32))
    return [column for column in found if len(column) > 2 and np.ptp(column)]


def alike(columns: list[np.ndarray], apart: int) -> list[bool]:
    """For each column, whether neighbouring rows differ less than rows so far apart, beyond chance."""
    gaps = ([np.abs(column[lag:] - column[:-lag]) for lag in (1, apart)] for column in columns)
    return [near.mean() < _ALIKE * far.mean() - 3 * far.std() / np.sqrt(len(far)) for near, far in gaps]


def run_length(columns: list[np.ndarray], places: int) -> int:
    """How far apart rows must be for most columns to show no likeness, in a sample from so many places.

    They are compared with rows only two places on, as a slow trend is spread evenly over the places.
    """
    step, apart = 1, 2 * len(columns[0]) // max(places, 6) if columns else 0
    while 2 * step < apart and 2 * sum(alike([c[::step] for c in columns], apart // step)) > len(columns):
        step += 1 + step // 4
    return step


def independent_rows(columns: list[np.ndarray], places: int, share: float) -> float:
    """How many random rows tell as much as a sample from so many places, which cover `share` of a table.

    It is Kish's effective size of a cluster sample, for the column whose places differ most.
    """
    between = [np.var([*map(np.mean, np.array_split(c, min(len(c), 2 * places)))]) / c.var() for c in columns]
    return float(places / max([*between, 1e-9]) / (1 - share))
