"""Minting JSON and nested values field by field, and bytes.

Inside a document, a request's looks are rows of a field's own table: documents, or the items of their lists.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, masked, unwrap, wrap
from generator.kernels.random import hashed, stream, uniform
from generator.values.learnt import require, require_indices
from generator.values.minter import Minter, Request
from generator.values.words import Words, interleaved

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


@dataclass(eq=False)
class Picked(Minter, form="picked"):
    """Labels and numbers. Look i takes one of the `width` values from `i * width` on."""

    values: pa.Array
    width: int = 1

    def mint(self, request: Request) -> pa.Array:
        places = request.looks.astype(np.int64) * self.width
        if self.width > 1:
            places += (uniform(request.key, request.serials) * self.width).astype(np.int64)
        return self.values.take(wrap(places))


@dataclass(eq=False)
class Field(Minter, form="field"):
    """One column of a table inside documents."""

    minter: Minter
    #: For each of the table's rows, the look that `minter` is given, or -1 for null.
    looks: np.ndarray
    #: Names its random numbers. The fields of one person share it.
    stream: str
    #: An empty array of the type to give.
    type: pa.Array
    #: If rows share values, as they do a customer's id: how many there are, and the serial numbers in a pass.
    distinct: int = 0
    period: int = 1

    def mint(self, request: Request) -> pa.Array:
        looks, serials = self.looks.take(request.looks), request.serials
        valid, looks = looks >= 0, looks.clip(0)
        if not valid.any():
            return pa.nulls(len(looks), self.type.type)
        if self.distinct:
            serials = serials // self.period * self.distinct + looks
        made = self.minter.mint(Request(serials, looks, stream(request.key, self.stream), request.fresh))
        return masked(as_type(made, self.type.type), valid)


def as_type(made: pa.Array, type_: pa.DataType) -> pa.Array:
    """Minters spell bytes and long numbers as strings."""
    storage = getattr(type_, "storage_type", type_)
    if made.type == pa.string() and pa.types.is_fixed_size_binary(storage):
        made = made.view(pa.binary())
    return made if made.type == type_ else _cast(made, storage).cast(type_)


def _cast(made: pa.Array, type_: pa.DataType) -> pa.Array:
    """Arrow casts no list to a map, so maps are cast as the lists that they are stored as."""
    return (
        made.cast(_as_lists(type_, made.type)).view(type_) if pa.types.is_nested(type_) else made.cast(type_)
    )


def _as_lists(type_: pa.DataType, like: pa.DataType) -> pa.DataType:
    """The type, with lists for its maps and the names of `like` for their fields."""
    if pa.types.is_map(type_):
        type_ = pa.list_(pa.struct([type_.key_field, type_.item_field]))
    if pa.types.is_struct(type_):
        return pa.struct([(b.name, _as_lists(a.type, b.type)) for a, b in zip(type_, like, strict=True)])
    if not pa.types.is_list(like):
        return type_
    item = _as_lists(type_.value_type, like.value_type)
    return (
        pa.large_list(item)
        if pa.types.is_large_list(type_)
        else pa.list_(item, getattr(type_, "list_size", -1))
    )


@dataclass(eq=False)
class Record(Minter, form="record"):
    """A struct."""

    names: list[str]
    fields: list[Minter]
    #: For each look, whether it is null.
    nulls: np.ndarray

    def mint(self, request: Request) -> pa.Array:
        made = [field.mint(request) for field in self.fields]
        return pa.StructArray.from_arrays(made, self.names, mask=wrap(self.nulls.take(request.looks)))


@dataclass(eq=False)
class Items(Minter, form="items"):
    """A list, or the entries of a map, as many as the look has."""

    items: Minter
    #: Where each look's items start, and then their count.
    firsts: np.ndarray
    nulls: np.ndarray

    def __post_init__(self) -> None:
        require(len(self.firsts) == len(self.nulls) + 1 and (np.diff(self.firsts) >= 0).all(), "lists")

    def mint(self, request: Request) -> pa.Array:
        offsets, rows, places = _spread(self.firsts, request.looks)
        serials = request.serials[rows] * int(np.diff(self.firsts).max(initial=1)) + places
        looks = (self.firsts[request.looks[rows]] + places).astype(np.int32)
        made = self.items.mint(Request(serials, looks, request.key, request.fresh))
        nulls = wrap(self.nulls.take(request.looks))
        return pa.ListArray.from_arrays(wrap(offsets.astype(np.int32)), made, mask=nulls)


def _spread(firsts: np.ndarray, looks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With these looks' items end to end: where each look's start, and each item's look and place in it."""
    counts = firsts[looks + 1] - firsts[looks]
    offsets, rows = np.r_[0, np.cumsum(counts)], np.repeat(np.arange(len(looks)), counts)
    return offsets, rows, np.arange(len(rows)) - offsets[rows]


@dataclass(eq=False)
class Json(Minter, form="json"):
    """JSON as text. A look is a run of slots, each filled by a field; the first field has the punctuation."""

    fields: list[Field]
    #: For each field: whether it fills a string, and its most slots in one document.
    quoted: list[bool]
    widths: list[int]
    #: Each look's first slot, and then the count of slots.
    firsts: np.ndarray
    #: For each slot: its field, its row in that field's table, and its place among the document's rows there.
    field: np.ndarray
    row: np.ndarray
    place: np.ndarray

    def __post_init__(self) -> None:
        require_indices(self.field, np.int32, len(self.fields), "fields")
        require_indices(self.firsts, np.int64, len(self.field) + 1, "documents")
        require((np.diff(self.firsts) >= 0).all(), "documents")

    def mint(self, request: Request) -> pa.Array:
        offsets, rows, places = _spread(self.firsts, request.looks)
        slots = self.firsts[request.looks[rows]] + places

        def fill(field: int, own: np.ndarray | None) -> pa.Array:
            some, documents = (slots, rows) if own is None else (slots[own], rows[own])
            serials = request.serials[documents] * self.widths[field] + self.place[some]
            made = self.fields[field].mint(Request(serials, self.row[some], request.key, request.fresh))
            return _escaped(made) if self.quoted[field] else made

        filled = interleaved(self.field[slots], fill)
        starts = np.frombuffer(filled.buffers()[1], np.int32)[filled.offset :][offsets]
        return pa.StringArray.from_buffers(len(request.looks), pa.py_buffer(starts), filled.buffers()[2])


def _escaped(texts: pa.Array) -> pa.Array:
    if flags(pc.match_substring_regex(texts, r'[\x00-\x1f"\\]')).any():
        for character, escape in _ESCAPES.items():
            texts = pc.replace_substring(texts, character, escape)
        texts = pc.replace_substring_regex(texts, r"[\x00-\x1f]", " ")
    return texts


@dataclass(eq=False)
class Bytes(Minter, form="bytes"):
    """Random bytes, as many as the look has, after the few that all values start with."""

    lengths: np.ndarray
    signature: np.ndarray

    def __post_init__(self) -> None:
        require_indices(self.lengths, np.int64, 2**31, "lengths")

    def mint(self, request: Request) -> pa.Array:
        lengths = self.lengths.take(request.looks)
        offsets, rows, places = _spread(np.r_[0, np.cumsum(-(-self.lengths // 8))], request.looks)
        data = hashed(request.key, hashed(request.key, request.serials).view(np.int64)[rows] + places).view(
            np.uint8
        )
        for at, byte in enumerate(self.signature):
            data[8 * offsets[:-1][lengths > at] + at] = byte
        # Each value is followed by the unused rest of its last word, which is skipped.
        ends = np.c_[8 * offsets[:-1], 8 * offsets[:-1] + lengths].ravel()
        buffers = [None, pa.py_buffer(np.r_[ends, len(data)]), pa.py_buffer(data)]
        padded = pa.Array.from_buffers(pa.large_binary(), len(ends), buffers)
        return padded.take(wrap(np.arange(0, len(ends), 2)))


def random_bytes(values: pa.Array) -> Bytes:
    values = values.cast(pa.large_binary())
    words, lengths = Words(values), unwrap(pc.binary_length(values)).copy()
    heads = words.data[words.starts[:-1, None][lengths >= 32] + np.arange(8)]
    common = np.logical_and.accumulate((heads == heads[:1]).all(0)) & (len(heads) > 1)
    return Bytes(lengths, heads[:1, common].ravel())
