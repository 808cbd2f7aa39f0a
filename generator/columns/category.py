"""Values that are only ever picked: labels, booleans, and anything nested or binary."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import decoded, flags, is_number, is_text, unwrap, wrap
from generator.columns.column import Column
from generator.errors import HundredfoldError
from generator.values.words import Words


class Category(Column):
    """A tick is an index into `values`."""

    kind = "category"

    def __init__(self, name: str, array: pa.Array, reason: str, order: Sequence[str] = ()) -> None:
        if pa.types.is_dictionary(array.type):
            self.values, self.ranked = array.dictionary, array.type.ordered
            indices = array.indices
        else:
            encoded = _comparable(array).dictionary_encode()
            indices = encoded.indices
            if encoded.dictionary.type == array.type or is_text(array.type):
                self.values = encoded.dictionary
            else:
                rows = np.flatnonzero(flags(array.is_valid()))
                first = np.unique(unwrap(indices, np.int32)[rows], return_index=True)[1]
                self.values = array.take(wrap(rows[first]))
        ticks = _as_ticks(indices)
        if order:
            ticks = self._reorder(name, ticks, list(order))
        super().__init__(name, array.type, ticks, reason)

    def _reorder(self, name: str, ticks: np.ndarray, order: list[str]) -> np.ndarray:
        labels = [str(value) for value in self.values.to_pylist()]
        if missing := [label for label in labels if label not in order]:
            raise HundredfoldError(f"The order of {name!r} leaves out {missing[0]!r}. List all its values.")
        moved = np.argsort([order.index(label) for label in labels])
        self.values, self.ranked = self.values.take(wrap(moved)), True
        return np.where(ticks < 0, ticks, np.argsort(moved)[ticks.clip(0)]).astype(np.int32)

    @property
    def real_text(self) -> bool:
        plain = is_number(self.values.type) or pa.types.is_temporal(self.values.type)
        return not (self.minted or plain or pa.types.is_boolean(self.values.type)) and self.distinct > 0

    @cached_property
    def words(self) -> Words:
        return Words(self.values)

    def plain_values(self) -> list[object]:
        return [str(self.values[tick].as_py()) for tick in self.levels[self.nullable :].tolist()]

    def identity(self) -> bytes:
        if not is_text(self.values.type):
            return super().identity() + repr(self.values.to_pylist()).encode()
        return (
            super().identity()
            + self.words.starts.tobytes()
            + self.words.data[: self.words.starts[-1]].tobytes()
        )

    def encode(self, array: pa.Array) -> np.ndarray:
        """Values that the source doesn't have get ticks of their own, past its last."""
        plain = decoded(array)
        known = _comparable(self.values)
        both = pa.concat_arrays([known, _comparable(plain).cast(known.type)])
        return _as_ticks(both.dictionary_encode().indices)[len(known) :]

    def decode(self, ticks: np.ndarray, dictionaries: bool = False) -> pa.Array:
        if not len(self.values):
            return pa.nulls(len(ticks), self.type)
        valid = self.valid(ticks)
        if valid is not None:
            np.maximum(ticks, 0, out=ticks)
        if pa.types.is_dictionary(self.type):
            indices = wrap(ticks, valid=valid).cast(self.type.index_type)
            return pa.DictionaryArray.from_arrays(indices, self.values, ordered=self.type.ordered, safe=False)
        if pa.types.is_boolean(self.type) and len(self.values) == 2:
            return wrap(ticks == int(self.values[1].as_py()), valid=valid)
        if not is_text(self.type):
            return pc.take(self.values, wrap(ticks, valid=valid), boundscheck=False).cast(self.type)
        if dictionaries:
            return pa.DictionaryArray.from_arrays(wrap(ticks, valid=valid), self.values, safe=False)
        array = self.words.take(ticks, valid)
        return array if self.type == array.type else array.cast(self.type)


def _as_ticks(indices: pa.Array) -> np.ndarray:
    ticks = unwrap(indices.cast(pa.int32()), np.int32)
    return np.where(flags(indices.is_valid()), ticks, np.iinfo(np.int32).min)


def _comparable(array: pa.Array) -> pa.Array:
    """An array that Arrow can hash, with equal values where this one has them."""
    if is_text(array.type):
        return array.cast(pa.string())
    if isinstance(array.type, pa.BaseExtensionType):
        return _comparable(array.storage)
    if pa.types.is_nested(array.type) or pa.types.is_null(array.type):
        return pa.array([None if value is None else repr(value) for value in array.to_pylist()], pa.string())
    return array
