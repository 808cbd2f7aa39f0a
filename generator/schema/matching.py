"""Comparing the values of keys, within a table and between tables whose types may differ."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import decoded, flags, is_number, is_text, unwrap, wrap
from generator.errors import HundredfoldError
from generator.schema.structure import Columns, Link

#: What `parent_rows` gives for a child whose link has a null, and for one whose parent is missing.
NULL, ORPHAN = -1, -2


def parent_rows(link: Link, tables: Mapping[str, pa.Table]) -> np.ndarray:
    """For each row of the child, the row of its parent, or `NULL`, or `ORPHAN`. The type is int32."""
    child, parent = tables[link.child], tables[link.parent]
    present = np.ones(len(child), bool)
    # Two rows have the same number if they agree in the columns so far, and -1 if they can match nothing.
    wanted, offered = np.zeros(len(child), np.int64), np.zeros(len(parent), np.int64)
    for at, (name, key) in enumerate(zip(link.columns, link.key, strict=True)):
        values, keys = _comparable(plain(child, name), plain(parent, key))
        present &= flags(values.is_valid())
        found = _places(values, keys)
        if len(link.key) == 1:
            wanted = found
            break
        wanted, offered = (
            _paired(*pair, len(keys)) for pair in ((wanted, found), (offered, _places(keys, keys)))
        )
        if at:
            known = wrap(offered, valid=offered >= 0)
            wanted, offered = _places(wrap(wanted), known), _places(known, known)
    return np.where(wanted >= 0, wanted, np.where(present, ORPHAN, NULL)).astype(np.int32)


def plain(table: pa.Table, name: str) -> pa.Array:
    """A column as one array with no dictionary or extension type, and with null for NaN."""
    values = decoded(table[name].chunk(0) if table[name].num_chunks == 1 else table[name].combine_chunks())
    if isinstance(values.type, pa.BaseExtensionType):
        values = values.storage
    if pa.types.is_nested(values.type):
        raise HundredfoldError(
            f"The column {name!r} holds {values.type}, so it can't be part of a key or a link. "
            "Drop that with --drop-key or --drop-link."
        )
    if pa.types.is_decimal(values.type) and values.type.byte_width < 16:
        values = values.cast(pa.decimal128(values.type.precision, values.type.scale))
    if pa.types.is_floating(values.type):
        values = values.cast(pa.float64())
        values = wrap(unwrap(values, np.float64), valid=flags(pc.invert(pc.is_nan(values))))
    return values.cast(pa.string()) if pa.types.is_null(values.type) else values


def codes(values: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each row's place among the distinct values, or -1 for null; and those values, as they first appear."""
    coded = values.dictionary_encode()
    return _filled(coded.indices), coded.dictionary


def repeated_row(table: pa.Table, key: Columns) -> int | None:
    """The first row whose key, free of nulls, an earlier row has too."""
    firsts = parent_rows(Link("", key, "", key, "given"), {"": table})
    repeats = np.flatnonzero((firsts >= 0) & (firsts != np.arange(len(table))))
    return int(repeats[0]) if len(repeats) else None


def spelled(values: pa.Array) -> pa.Array:
    """Values as bytes, such that 7, 7.0 and '7 ' are equal, and so are a date and its midnight."""
    if pa.types.is_floating(values.type):
        # Arrow would print a large whole number with an exponent.
        numbers, valid = unwrap(values, np.float64), flags(values.is_valid())
        whole = valid & (np.abs(numbers) < 2**63) & (numbers == np.floor(numbers))
        integers = wrap(np.where(whole, numbers, 0).astype(np.int64), valid=whole)
        values = pc.coalesce(integers.cast(pa.string()), values.cast(pa.string()))
    elif pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("us"), safe=False)
    if is_text(values.type) or pa.types.is_decimal(values.type) or pa.types.is_temporal(values.type):
        texts = pc.utf8_trim_whitespace(values.cast(pa.large_string()))
        ending = r"^(-?\d+)\.0+$|^([-\d]{10})[ T]00:00:00(?:\.0+)?$"
        values = pc.replace_substring_regex(texts, ending, r"\1\2")
    elif is_number(values.type) or pa.types.is_boolean(values.type):
        values = values.cast(pa.large_string())
    return values.cast(pa.large_binary())


def _comparable(values: pa.Array, keys: pa.Array) -> tuple[pa.Array, pa.Array]:
    if values.type == keys.type:
        return values, keys
    if is_text(values.type) and is_text(keys.type):
        return values.cast(pa.large_string()), keys.cast(pa.large_string())
    if is_number(values.type) and is_number(keys.type):
        with suppress(pa.ArrowInvalid):  # If some are not whole, or too large.
            return values.cast(pa.int64()), keys.cast(pa.int64())
    return spelled(values), spelled(keys)


def _places(values: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each value first stands among the others, or -1."""
    return _filled(pc.index_in(values, among, skip_nulls=True))


def _filled(places: pa.Array) -> np.ndarray:
    if not len(places):
        return np.empty(0, np.int64)
    return np.where(flags(places.is_valid()), unwrap(places, np.int32), -1).astype(np.int64)


def _paired(high: np.ndarray, low: np.ndarray, count: int) -> np.ndarray:
    return np.where((high < 0) | (low < 0), -1, high * count + low)
