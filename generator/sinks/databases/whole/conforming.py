"""Rows made to meet what their table declares: lengths, precisions, integer widths and CHECKs."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from generator.arrays import is_number, is_text
from generator.errors import HundredfoldError
from generator.schema.definition import DeclaredColumn, DeclaredTable
from generator.sinks.databases.types import LEXEME
from generator.sinks.databases.whole.checks import understood
from generator.sinks.rows import Rows

Condition = TypeVar("Condition")
#: An identifier with room for this many characters can be shortened and stay distinct.
SHORTENABLE = 20
#: A row that fails a check takes values from one of this many.
DONORS = 2000
_ROW_HEADER_BYTES = 28
_FLOATS = {"real": pa.float32(), "double precision": pa.float64()}


class Limits(NamedTuple):
    """What a column's values are held to."""

    column: DeclaredColumn
    #: Whether its values must stay distinct, and equal to those of the columns that it is linked with.
    is_key: bool = False
    #: For a key of text, the most characters that all those columns hold.
    length: int | None = None
    #: Added to a key, to pass those that the table has already.
    offset: int = 0


class ConformingRows:
    """Implements `sinks.rows.Rows`, with the table's names for the columns. A row is changed only if the
    table would refuse it, and always in the same way."""

    sorted_by = None

    def __init__(self, rows: Rows, table: DeclaredTable, limits: Mapping[str, Limits], engine: str) -> None:
        """`limits` has the columns to keep, by their names in `rows`. The CHECKs are in `engine`'s SQL."""
        self._rows, self.table, self._limits = rows, table, limits
        self.count, self.widest_row = rows.count, rows.widest_row
        self.fingerprint = repr((rows.fingerprint, dict(limits), table.checks, table.coverage))
        self.bounds, self.format = getattr(rows, "bounds", [0]), getattr(rows, "format", None)
        sample = self._fitted(0, min(self.count, DONORS), dictionaries=False)
        self.schema = sample.schema
        #: About how many bytes the rows take in a database.
        self.size = self.count * (sample.nbytes / max(1, len(sample)) + _ROW_HEADER_BYTES)
        self.checks = understood(filter(None, [*table.checks, table.coverage]), engine, sample)
        keys = {
            limit.column.name
            for limit, field in zip(limits.values(), self.schema, strict=True)
            # A partitioned table's key must include its time, which seldom is what makes a row unique.
            if limit.is_key and not (table.coverage and pa.types.is_temporal(field.type))
        }
        #: The columns that no mending may change.
        self.keys = keys
        own = {check: set(check.columns(self.schema)) - keys for check in self.checks}
        self._mendable = [(check, names) for checks, names in overlapping(own) for check in checks]
        self._donors = sample
        for check, _ in self._mendable:
            self._donors = self._donors.filter(pc.invert(check.fails(self._donors)))

    @property
    def columns(self) -> list[DeclaredColumn]:
        return [limit.column for limit in self._limits.values()]

    def batch(self, start: int, stop: int, dictionaries: bool = False) -> pa.RecordBatch:
        rows = self._fitted(start, stop, dictionaries)
        for check, names in self._mendable if len(self._donors) else ():
            if (fails := check.fails(rows)).true_count:
                donors = self._donors.take(np.arange(start, stop) % len(self._donors))
                for name in names:
                    mended = pc.if_else(fails, donors[name], rows[name].cast(donors[name].type))
                    rows = rows.set_column(rows.schema.get_field_index(name), self.schema.field(name), mended)
        return rows

    def outgrown(self, start: int, stop: int) -> str | None:
        """A condition on integer keys alone that some of these rows fail. No mending can help them."""
        numbers = {field.name for field in self.schema if pa.types.is_integer(field.type)} & self.keys
        bounds = [check for check in self.checks if set(check.columns(self.schema)) <= numbers]
        return next((check.text for check in bounds if check.fails(self.batch(start, stop)).true_count), None)

    def _fitted(self, start: int, stop: int, dictionaries: bool) -> pa.RecordBatch:
        fields, arrays = [], []
        if start < stop:
            given = self._rows.batch(start, stop, dictionaries)
        else:
            given = pa.RecordBatch.from_pylist([], self._rows.schema)
        for name, limits in self._limits.items():
            try:
                arrays.append(_fitted(given[name], limits))
            except pa.ArrowException as error:
                raise HundredfoldError(
                    f"{'.'.join(self.table.parts)}.{limits.column.name} is {limits.column.type}, which can't "
                    f"hold the new values: {error}. Nothing was loaded. Alter the column."
                ) from None
            fields.append(pa.field(limits.column.name, arrays[-1].type, given.schema.field(name).nullable))
        return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields))


def overlapping(columns: Mapping[Condition, set[str]]) -> list[tuple[list[Condition], list[str]]]:
    """Groups of checks that share columns, each with the columns that a failing row takes from a passing one.

    Were it to take only those of the check that it fails, another could fail in its turn.
    """
    groups: list[set[str]] = []
    for names in filter(None, columns.values()):
        groups = [g for g in groups if not g & names] + [names.union(*(g for g in groups if g & names))]
    return [([check for check, names in columns.items() if names & group], sorted(group)) for group in groups]


def _fitted(array: pa.Array, limits: Limits) -> pa.Array:
    column = limits.column
    if pa.types.is_dictionary(array.type):
        return pa.DictionaryArray.from_arrays(array.indices, _fitted(array.dictionary, limits), safe=False)
    if limits.offset:
        array = pc.add_checked(array.cast(pa.int64()), limits.offset)
    if column.length and (is_text(array.type) or pa.types.is_integer(array.type)):
        return _shortened(array.cast(pa.string()), limits.length or column.length, limits.is_key)
    if limits.is_key and column.bits and is_text(array.type):
        array = array.cast(pa.int64())
    if column.base == "tsvector" and is_text(array.type):
        return _as_search_vectors(array.cast(pa.string()))
    if not is_number(array.type):
        return array
    if column.bits:
        signed = column.bits % 8 > 0
        size = next(size for size in (1, 2, 4, 8) if 8 * size >= column.bits)
        kind = pa.from_numpy_dtype(np.dtype(f"{'i' if signed else 'u'}{size}"))
        if array.type == kind or limits.is_key or not pa.types.is_integer(array.type):
            return array.cast(kind)
        most = min(2**column.bits, 2**63) - 1
        return _clipped(array.cast(pa.int64()), -most if signed else 0, most).cast(kind)
    if column.digits and column.digits[0] <= 38:
        return _as_decimal(array, *column.digits, limits.is_key)
    return array.cast(_FLOATS[column.base], safe=False) if column.base in _FLOATS else array


def _shortened(array: pa.Array, length: int, is_key: bool) -> pa.Array:
    """Cut text that is too long. A key stays distinct by a digest of the whole, ahead of any domain."""
    if (pc.max(pc.binary_length(array)).as_py() or 0) <= length:
        return array
    long = pc.greater(pc.utf8_length(array), length).fill_null(False)
    if not is_key:
        return pc.if_else(long, pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(array, 0, length)), array)

    def short(value: str) -> str:
        digest = xxh3_64_hexdigest(value.encode())[:12]
        end = (digest + "".join(value.partition("@")[1:]))[:length]
        return value[: length - len(end)] + end

    values = pa.array(map(short, array.filter(long).to_pylist()), pa.string())
    return pc.replace_with_mask(array, long, values)


def _as_search_vectors(array: pa.Array) -> pa.Array:
    """Text composed of pieces of PostgreSQL's search vectors keeps its whole lexemes, and the other pieces'
    first words. The server would take far longer to parse it as prose."""
    is_whole = pc.match_substring_regex(array, f"^({LEXEME}( |$))*$").fill_null(True)
    if is_whole.false_count == 0:
        return array
    lists = pc.ascii_split_whitespace(array.filter(pc.invert(is_whole)))
    pieces = lists.flatten().dictionary_encode()
    words = pc.replace_substring_regex(
        pc.utf8_lower(pieces.dictionary), r"^[^\pL\pN]*([\pL\pN]*).*$", r"'\1'"
    )
    lexemes = pc.if_else(pc.match_substring_regex(pieces.dictionary, f"^{LEXEME}$"), pieces.dictionary, words)
    # Each with the space that follows it, so that a piece with no word leaves nothing.
    spaced = pc.if_else(pc.equal(lexemes, "''"), "", pc.binary_join_element_wise(lexemes, "", " "))
    joined = pc.binary_join(pa.ListArray.from_arrays(lists.offsets, spaced.take(pieces.indices)), "")
    return pc.replace_with_mask(array, pc.invert(is_whole), joined)


def _as_decimal(array: pa.Array, precision: int, scale: int, is_key: bool) -> pa.Array:
    kind = pa.decimal128(precision, scale)
    if array.type == kind:
        return array
    if not pa.types.is_floating(array.type):
        array = pc.round(array.cast(pa.decimal256(76, 38)), scale, "half_towards_infinity")
    array = array.cast(wide := pa.decimal256(76, scale))
    most = Decimal((0, (9,) * precision, -scale))
    ends = pa.scalar(most.copy_negate(), wide), pa.scalar(most, wide)
    return (array if is_key else _clipped(array, *ends)).cast(kind)


def _clipped(array: pa.Array, least: object, most: object) -> pa.Array:
    return pc.max_element_wise(pc.min_element_wise(array, most, skip_nulls=False), least, skip_nulls=False)
