"""The few facts about a column that finding keys and links needs, each worked out once."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import is_number, is_text, unwrap, wrap
from generator.columns.written_time import written_moment
from generator.schema import names
from generator.schema.matching import codes, plain, spelled
from generator.source.cells.patterns import matching

_PROBE_VALUES = 500
_LONGEST_KEY = 64


class Profile:
    def __init__(self, table: pa.Table, name: str) -> None:
        self.name, self.rows = name, len(table)
        self.values = plain(table, name)
        self.present = self.rows - self.values.null_count
        self.is_time = pa.types.is_temporal(self.values.type)
        self.is_text = is_text(self.values.type)
        #: Some of the values, from all over the column and without nulls.
        self.some = _spread(self.values).drop_null()

    @cached_property
    def _coded(self) -> tuple[np.ndarray, pa.Array]:
        return codes(self.values)

    @property
    def codes(self) -> np.ndarray:
        return self._coded[0]

    @property
    def distinct(self) -> int:
        return len(self._coded[1])

    @cached_property
    def is_unique(self) -> bool:
        """Whether no value stands twice, nulls aside."""
        return len(self.some.unique()) == len(self.some) and self.distinct == self.present

    @cached_property
    def collision(self) -> float:
        """The chance that two rows hold the same value."""
        counts = np.bincount(self.codes[self.codes >= 0]).astype(float)
        return float((counts * (counts - 1)).sum()) / max(1, self.present * (self.present - 1))

    @cached_property
    def probe(self) -> pa.Array:
        """Some of the distinct values, spelled so that they compare with those of any type."""
        return spelled(_spread(self._coded[1]))

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers. pandas stores them as floats if some are missing."""
        if not is_number(self.values.type) or pa.types.is_integer(self.values.type):
            return pa.types.is_integer(self.values.type)
        numbers = unwrap(self.some.cast(pa.float64()), np.float64) if len(self.some) else np.empty(0)
        plausible = names.is_reference(self.name) or self.present < self.rows
        return plausible and bool((numbers == np.floor(numbers)).all())

    @cached_property
    def integers(self) -> np.ndarray:
        """The distinct values of a column of whole numbers or times, in order."""
        values = self._coded[1]
        if self.is_time:
            return np.sort(unwrap(values, f"i{values.type.byte_width}").astype(np.int64))
        return np.sort(unwrap(values.cast(pa.int64(), safe=False), np.int64))

    @cached_property
    def density(self) -> float:
        """The share of their grid that the whole numbers or times fill, from the least to the greatest."""
        gaps = np.diff(self.integers).view(np.uint64)
        return len(self.integers) / (float(gaps.sum()) / float(np.gcd.reduce(gaps)) + 1) if len(gaps) else 1.0

    @cached_property
    def may_identify(self) -> bool:
        """Whether its values are of a kind that keys are made of, unlike amounts, flags and prose."""
        kind = self.values.type
        if not self.present:
            return False
        if self.is_text or kind in (pa.binary(), pa.large_binary()):
            return (pc.max(pc.binary_length(self.some)).as_py() or 0) <= _LONGEST_KEY
        return self.is_whole or pa.types.is_fixed_size_binary(kind) or (self.is_time and kind.byte_width <= 8)

    @cached_property
    def holds_times(self) -> bool:
        """By its type, or as text."""
        return self.is_time or bool(written_moment(self.name, self.some, ""))

    def share_like(self, pattern: str) -> float:
        """The share of the values that are text and match in full."""
        if not (self.is_text and len(self.some)):
            return 0
        return float(matching(self.some, pattern).mean())


#: A table's columns by name, without those of lists and records.
Profiles = dict[str, Profile]


def profile(table: pa.Table) -> Profiles:
    flat = (f.name for f in table.schema if not pa.types.is_nested(getattr(f.type, "storage_type", f.type)))
    return {name: Profile(table, name) for name in flat}


def _spread(values: pa.Array) -> pa.Array:
    if len(values) <= _PROBE_VALUES:
        return values
    return values.take(wrap(np.arange(_PROBE_VALUES) * len(values) // _PROBE_VALUES))
