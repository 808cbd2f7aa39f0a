"""A column of both tables as small integers, on which every score is counted."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.arrays import is_number
from generator.frequencies import mid_ranks

NULL = 0
_MOST_CATEGORIES = 300
_FARTHEST = 1e300  # beyond this, the length of an axis overflows


@dataclass(frozen=True)
class Coded:
    """Code 0 is null and code k is `levels[k - 1]`. One more marks a column that couldn't be read.

    The levels of an ordered column rise. Those of a category go from the source's commonest to its rarest.
    """

    name: str
    ordered: bool
    levels: pa.Array
    source: np.ndarray
    output: np.ndarray
    #: The most bins, where too few rows are scored to fill the usual ones.
    most_bins: int | None = None

    @property
    def size(self) -> int:
        return len(self.levels) + 2

    def label(self, code: int) -> str:
        return written(self.levels[code - 1])

    def shares(self, codes: np.ndarray) -> np.ndarray:
        """The share of `codes` that each code has."""
        return np.bincount(codes, minlength=self.size) / len(codes)

    @cached_property
    def bins(self) -> np.ndarray:
        """Each code's decile of the source, or its category with the rarest lumped together."""
        codes = np.arange(self.size)
        if self.ordered:
            parts = self.most_bins or 10
            cuts = np.unique(np.quantile(self.source, np.arange(1, parts) / parts, method="lower"))
            bins = np.searchsorted(cuts, codes)
        else:
            bins = np.minimum(codes, self.most_bins or _MOST_CATEGORIES + 1)
        bins[-1] = bins[-2] + 1
        return bins.astype(np.int32)

    @cached_property
    def binned(self) -> tuple[np.ndarray, np.ndarray]:
        """The bin of each row of the source, and of the output."""
        return self.bins[self.source], self.bins[self.output]

    @cached_property
    def places(self) -> np.ndarray:
        """Where each code lies on an axis; NaN for those that lie nowhere."""
        levels = self.levels
        if not self.ordered:
            return np.full(self.size, np.nan)
        if pa.types.is_temporal(levels.type):
            levels = levels.view(pa.int32() if levels.type.bit_width == 32 else pa.int64())
        places = np.concatenate([[np.nan], levels.cast(pa.float64(), safe=False).to_numpy(), [np.nan]])
        return np.where(np.abs(places) < _FARTHEST, places, np.nan)

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each code's place among the source's values, from 0 to 1. Ties take the middle of their range."""
        return mid_ranks(self.shares(self.source))


def code(name: str, source: pa.Array, output: pa.Array | None, rows: int) -> Coded:
    """Code two columns of one type. An output of None stands for `rows` values that couldn't be read."""
    both = _comparable(pa.concat_arrays([source] if output is None else [source, output])).dictionary_encode()
    levels = both.dictionary
    found = both.indices.fill_null(-1).to_numpy() + 1
    ordered = is_number(source.type) or (
        pa.types.is_temporal(source.type) and not pa.types.is_interval(source.type)
    )
    if ordered:
        order = pc.sort_indices(levels).to_numpy().astype(np.int64)
    else:
        order = np.argsort(-np.bincount(found[: len(source)], minlength=len(levels) + 1)[1:], kind="stable")
    recoded = np.full(len(levels) + 1, NULL, np.int32)
    recoded[order + 1] = np.arange(1, len(levels) + 1)
    codes = recoded[found]
    made = np.full(rows, len(levels) + 1, np.int32) if output is None else codes[len(source) :]
    return Coded(name, ordered, levels.take(order), codes[: len(source)], made)


def written(value: pa.Scalar) -> str:
    """A value as a report shows it."""
    if pa.types.is_timestamp(value.type) or pa.types.is_date(value.type):
        # By Arrow, as Python's years end at 9999.
        return re.sub(r"\.0+(?!\d)", "", value.cast(pa.string()).as_py())
    return f"{value.as_py():.11g}" if pa.types.is_floating(value.type) else str(value)


def _comparable(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # 40 bits are 12 digits: 0.1 + 0.2 is the source's 0.3, not a value beside it. Adding 0 unsigns zero.
        fraction, exponent = np.frexp(values.cast(pa.float64()).to_numpy(zero_copy_only=False))
        rounded = np.ldexp(np.rint(np.ldexp(fraction, 40)), exponent - 40) + 0.0
        return pa.array(rounded, mask=values.is_null().to_numpy(zero_copy_only=False))
    if pa.types.is_nested(values.type) or pa.types.is_null(values.type):
        return pa.array([None if value is None else str(value) for value in values.to_pylist()], pa.string())
    return values
