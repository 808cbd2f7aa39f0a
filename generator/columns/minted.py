"""Columns whose values are made anew from a serial number: keys, entities and text."""

import copy
import json
import logging
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import decoded, is_number, is_text, unwrap, wrap
from generator.columns import names
from generator.columns.category import Category
from generator.errors import HundredfoldError
from generator.kernels.random import stream
from generator.kernels.ticks import rebased
from generator.values import formats
from generator.values.documents import Field, as_type
from generator.values.identifiers import Addresses
from generator.values.learnt import Arrays, packed
from generator.values.masks import binary_identifiers, identifiers
from generator.values.minter import Minter, Request
from generator.values.numbering import numbering
from generator.values.people import Role
from generator.values.words import Words

log = logging.getLogger(__name__)


class Minted(Category):
    """To the rules and the model, a category that always comes from the base.

    Variant v's copy of the source's value t has the tick `v * source_distinct + t`, and the look of t.
    """

    minted = True
    _learnt = ("minter", "minted_type")
    #: Learns the minter, when it is first needed. Recognition sets it, since it may depend on other columns.
    learn: Callable[[], Minter] | None = None

    def __init__(self, name: str, array: pa.Array, reason: str) -> None:
        super().__init__(name, decoded(array), reason)
        self.source_distinct = self.distinct
        self.per_row = bool(self.distinct == self.present.sum())
        #: Names the random numbers that values are minted with. The columns of one person share it.
        self.stream = name

    @cached_property
    def minter(self) -> Minter:
        assert self.learn
        return self.learn()

    @cached_property
    def minted_type(self) -> pa.DataType:
        """The source's type, but wider where it holds keys."""
        nested = pa.types.is_nested(self.type) and isinstance(self.minter, Field)
        return self.minter.type.type if nested else self.type  # type: ignore[attr-defined]

    @property
    def reads(self) -> list[str]:
        """The columns whose ticks `mint` is to be given, as a name follows the row's gender."""
        return self.minter.reads

    @property
    def serials_per_copy(self) -> int:
        """All ticks lie below this, so `copy * serials_per_copy + tick` numbers each copy of each value."""
        return self.variants * self.source_distinct

    def without_source_values(self) -> Self:
        other = copy.copy(self)
        other.minter, other.minted_type, other.learn = self.minter, self.minted_type, None
        other.values = pa.nulls(0, self.values.type)  # A slice would keep the values' memory.
        vars(other).pop("words", None)
        return other

    def identity(self) -> bytes:
        arrays: Arrays = {}
        held = [json.dumps(packed(self.minter, "", arrays)).encode(), super().identity()]
        for array in arrays.values():
            held.append(array.tobytes() if isinstance(array, np.ndarray) else repr(array.tolist()).encode())
        return b"".join(held)

    def _looks(self, numbers: np.ndarray) -> np.ndarray:
        size = self.source_distinct
        return numbers - numbers // size * size  # Several times as fast as NumPy's `%`.

    def decode(self, ticks: np.ndarray, dictionaries: bool = False) -> pa.Array:
        """The source's values with the look of these ticks, or minted ones where it holds none."""
        if len(self.values):
            return super().decode(np.where(ticks < 0, ticks, self._looks(ticks)), dictionaries)
        return self.mint_shared(ticks.clip(0).astype(np.int64), ticks >= 0, stream("example"), False, False)

    def check_room(self, serials: int, fresh: bool) -> None:
        """Refuse to mint the serial numbers up to this one if identifiers would wrap around."""
        if serials > (room := self.minter.room(fresh)):
            raise HundredfoldError(
                f"{self.name!r} has room for {room:,} new values, and {serials:,} are needed: past that they "
                f"wouldn't fit in {self.minted_type}. Ask for fewer rows, "
                f"{'leave out --keep-source, ' * fresh}or give the column smaller numbers."
            )
        if isinstance(self.minter, Addresses) and serials > self.minter.count:
            log.warning(
                "IPv4 has too few addresses for %r, so they repeat after %s.",
                self.name,
                f"{self.minter.count:,}",
            )

    def mint(
        self,
        serials: np.ndarray,
        ticks: np.ndarray,
        key: np.uint64,
        fresh: bool,
        row: Mapping[str, np.ndarray] = {},
        rising: int = 0,
    ) -> pa.Array:
        """A value for each serial, with the look of its tick, which isn't null.

        `key` is to come from the seed and `stream`. With `fresh`, the source's own rows are in the output,
        and no value may be one of theirs. `row` has the same rows' ticks, for the columns of `reads`.
        `rising` is as in a `Request`.
        """
        looks = ticks if self.variants == 1 else self._looks(ticks)
        read = {name: row[name] for name in self.reads if name in row}
        made = self.minter.mint(
            Request(serials.astype(np.int64, copy=False), looks, key, fresh, read, rising)
        )
        return as_type(made, self.minted_type)

    def mint_shared(
        self,
        serials: np.ndarray,
        valid: np.ndarray | None,
        key: np.uint64,
        fresh: bool,
        dictionaries: bool,
        row: Mapping[str, np.ndarray] = {},
    ) -> pa.Array:
        """Values for serials of the form `copy * serials_per_copy + tick`. Close ones are minted once."""
        low, high = rebased(serials, places := np.empty(len(serials), np.int32))
        if close := 0 <= high - low < len(serials) and not any(name in row for name in self.reads):
            serials = np.arange(low, high + 1)
        else:
            places = np.arange(len(serials), dtype=np.int32)
        values = self.mint(serials, self._looks(serials).astype(np.int32), key, fresh, row)
        if dictionaries and is_text(values.type) and self.distinct <= 0.6 * len(self.codes):
            values = values.cast(pa.string())
            if not (close and self.identifies):  # Only then are the values known to differ.
                encoded = values.dictionary_encode()
                values, places = encoded.dictionary, unwrap(encoded.indices).take(places)
            return pa.DictionaryArray.from_arrays(wrap(places, valid=valid), values, safe=False)
        if not close and valid is None:
            return values
        return (
            Words(values).take(places, valid)
            if values.type == pa.string()
            else values.take(wrap(places, valid=valid))
        )


class Text(Minted):
    """Names, prose, documents: values that are composed anew, and may repeat."""

    kind = "text"
    composed = True
    #: What it says of a person, if anything. Only recognition knows, and no model file.
    role: Role | None = None
    #: Whether it is a name in a key, which no two people may then share. To be set before it is learnt.
    in_key = False

    def number_by(self, owners: np.ndarray, stream: str) -> None:
        """Give each owner one tick, though some have the same value, as people have the same first name.

        `owners` numbers each row's from 0. Columns with the same owners and stream then mint in step.
        """
        ticks = np.full(owners.max() + 1, self.null, np.int32)
        ticks[owners[self.present]] = self.ticks[self.present]
        self.values = self.values.take(wrap(ticks.clip(0), valid=ticks >= 0))
        self.source_distinct, self.per_row, self.stream = len(ticks), len(ticks) == len(owners), stream
        vars(self).pop("words", None)
        self._set_rows(np.where(self.present, owners, self.null).astype(np.int32), 1)


class Entity(Minted):
    """An identifier that rows share, such as a customer's. Distinct serials give distinct values."""

    kind = "entity"
    identifies = True

    def __init__(self, name: str, array: pa.Array, reason: str) -> None:
        super().__init__(name, array, reason)
        if is_number(self.type):
            low, high = (int(end) for end in pc.min_max(self.values).as_py().values())
            fits = low > -(2**62) and high < 2**63 and high - low < 2**63
            self.minted_type = pa.int64() if fits else pa.decimal128(38, 0)
        self.learn = self._learn

    @staticmethod
    def can_hold(array: pa.Array) -> bool:
        type_ = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if is_number(type_):
            floats = unwrap(array.drop_null().cast(type_).cast(pa.float64(), safe=False), np.float64)
            return len(floats) > 0 and bool(((floats == np.rint(floats)) & (np.abs(floats) < 1e30)).all())
        return array.null_count < len(array) and (is_text(type_) or type_ in (pa.uuid(), pa.binary(16)))

    def _learn(self) -> Minter:
        private, phone = names.is_personal(self.name), names.is_phone(self.name)
        if is_text(self.type):
            return identifiers(self.values, private, phone)
        if not is_number(self.type):
            return binary_identifiers(getattr(self.values, "storage", self.values).to_pylist())
        if self.minted_type != pa.int64():
            digits = pa.array([str(int(value)) for value in self.values.to_pylist()])
            return identifiers(digits, private, most_digits=38)
        numbers = unwrap(self.values.cast(pa.int64()), np.int64)
        low, high = int(numbers.min()), int(numbers.max())
        # Cards, accounts and phones have check digits or prefixes, which only a mask keeps.
        if 10**7 <= low <= high < min(10**18, 100 * low):
            digits = wrap(numbers).cast(pa.string())
            surrogate = names.is_identifier(self.name) or high - low < 100 * len(numbers)
            if private or not surrogate or formats.check_scheme(digits[:2000]):
                return identifiers(digits, True, phone, most_digits=18)
        return numbering(np.sort(numbers), private or (low >= 10**8 and not names.is_identifier(self.name)))


class Key(Entity):
    """An identifier that no two rows share."""

    kind = "key"

    def __init__(self, name: str, array: pa.Array, reason: str) -> None:
        super().__init__(name, array, reason)
        self.per_row = True
