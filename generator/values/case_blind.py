"""Identifiers that stay distinct in a database that ignores case, as MySQL does by default."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import unwrap
from generator.kernels.random import stream, uniform
from generator.values.identifiers import Identifiers
from generator.values.learnt import require
from generator.values.masks import identifiers
from generator.values.minter import Minter, Request
from generator.values.words import as_array

#: Codes of this many characters have so many spellings that no two will differ only in case.
_LONG = 20


@dataclass(eq=False)
class CaseBlind(Minter, form="case-blind"):
    """Mints in lower case, and then makes capitals of as many letters in each position as the source has."""

    lower: Minter
    #: For each position, the share of its letters that are capitals. The last holds for all further ones.
    capitals: np.ndarray

    def __post_init__(self) -> None:
        require(len(self.capitals), "the shares of capitals")

    def room(self, fresh: bool) -> int:
        return self.lower.room(fresh)

    def mint(self, request: Request) -> pa.Array:
        offsets, data, rows, places = _letters(self.lower.mint(request))
        luck = uniform(stream(request.key, "capitals"), request.serials[rows] * 256 + places)
        is_capital = (luck < self.capitals.take(places, mode="clip")) & _between(data, "a", "z")
        return as_array((offsets, data - np.uint8(ord("a") - ord("A")) * is_capital))


def case_blind(minter: Minter, values: pa.Array) -> Minter:
    """The minter itself, unless two of its values could differ only in case. `values` are the source's."""
    if not isinstance(minter, Identifiers) or not _may_fold_together(minter):
        return minter
    _, data, _, places = _letters(values := values.cast(pa.string()))
    upper, lower = (np.bincount(places, _between(data, *ends)) for ends in ("AZ", "az"))
    if not (upper.any() and lower.any()):
        return minter
    return CaseBlind(identifiers(pc.ascii_lower(values)), upper / np.maximum(1, upper + lower))


def _may_fold_together(minter: Identifiers) -> bool:
    """One mask spells its numbers apart, in any case, unless an alphabet has a letter in both."""
    short = [mask for mask in minter.masks if len(mask.alphabets) < _LONG]
    return len(short) > 1 or any(len(set(a.lower())) < len(a) for mask in short for a in mask.alphabets)


def _letters(texts: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The offsets and the bytes of texts with no nulls, and each byte's text and its place in it."""
    lengths = unwrap(pc.binary_length(texts))
    offsets, rows = np.r_[0, np.cumsum(lengths)].astype(np.int32), np.repeat(np.arange(len(texts)), lengths)
    whole = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")[0].as_buffer()
    return offsets, np.frombuffer(whole, np.uint8), rows, np.arange(len(rows)) - offsets[rows]


def _between(data: np.ndarray, first: str, last: str) -> np.ndarray:
    return (data >= ord(first)) & (data <= ord(last))
