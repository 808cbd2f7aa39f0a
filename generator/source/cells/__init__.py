"""Gives cells of text their types: numbers, dates, times, durations and booleans, as people write them."""

import json
import logging
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, masked, wrap
from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source.cells import missing
from generator.source.cells.column import UntypedColumn, examine
from generator.source.cells.patterns import first, matching
from generator.source.cells.reading import Reading
from generator.threads import in_order

log = logging.getLogger(__name__)

#: The origin of cells that come from JSON.
JSON = "json"
_ORIGIN = b"hundredfold.text"


def untyped_field(name: str, origin: str) -> pa.Field:
    """A column that awaits its type. The origin is the file's delimiter, or JSON."""
    return pa.field(name, pa.string(), metadata={_ORIGIN: origin})


def is_untyped(column: pa.Field) -> bool:
    """Whether `untyped_field` made it."""
    return _ORIGIN in (column.metadata or {})


def with_types(table: pa.Table, options: ReadOptions) -> pa.Table:
    """Type the untyped columns. What one column shows of the file's habits serves all."""

    def examined(field: pa.Field) -> UntypedColumn:
        return examine(field.name, field.metadata[_ORIGIN].decode(), table[field.name], options)

    columns = list(in_order(examined, filter(is_untyped, table.schema)))
    ways = {column.readings[0].way for column in columns if len(column.readings) == 1}
    spellings = missing.spellings_of_file(
        typed=[column.missing_spellings for column in columns if column.readings],
        text=[column.missing_spellings for column in columns if not column.readings],
    )
    typed = {}
    for column in columns:
        if column.readings:
            reading = _settle(column, ways)
            values = _values(column, reading)
            if (reading.way, column.origin, options.decimal) == ("comma", ",", None):
                log.warning(
                    f"The column {column.name!r} has decimal commas. If those are lists, give --as-text."
                )
        else:
            values = column.texts if column.name in options.as_text else _text(column, spellings)
        if column.note:
            log.warning(f"The column {column.name!r} {column.note}.")
        typed[column.name] = values.take(column.indices)
    arrays = [typed[name] if name in typed else table[name] for name in table.column_names]
    schema = [pa.field(c.name, typed[c.name].type) if c.name in typed else c for c in table.schema]
    return pa.Table.from_arrays(arrays, schema=pa.schema(schema))


def strays(name: str, cells: pa.ChunkedArray, typed: pa.ChunkedArray, options: ReadOptions) -> pa.Array:
    """The cells that `with_types` made null, though they are no spelling of a missing value."""
    lost = cells.filter(typed.is_null()).drop_null()
    if not len(lost):
        return pa.array([], pa.string())
    column = examine(name, ",", lost, options.model_copy(update={"as_number": []}))
    return column.texts.take(column.indices).filter(wrap(column.filled).take(column.indices))


def _settle(column: UntypedColumn, ways: set[str]) -> Reading:
    """Choose between two readings: by the `ways` that other columns show, then by custom, or else ask."""
    one, other = column.readings[0], column.readings[-1]
    if one.values.equals(other.values):
        return one
    if (one.way in ways) != (other.way in ways):
        return one if one.way in ways else other
    texts = column.filled_texts
    differing = ~flags(pc.equal(one.values.cast(pa.string()), other.values.cast(pa.string())))
    example = first(texts, differing & flags(one.values.is_valid()))
    if one.what == "dates":
        if matching(texts, r"\d+\..*").all():
            return one
        raise HundredfoldError(
            f"The dates in the column {column.name!r}, such as {example}, could have the day or the month "
            "first. Say which with --date-order dmy or --date-order mdy."
        )
    if column.origin == ";" or (column.origin not in (",", JSON) and "," in example):
        raise HundredfoldError(
            f"In the column {column.name!r}, the mark in {example} could be decimal or separate thousands. "
            "Name the file's decimal mark with --decimal point or --decimal comma."
        )
    log.warning(
        f"The column {column.name!r} holds numbers such as {example}. The decimal mark was taken to be "
        "the point; if it is the comma, give --decimal comma."
    )
    return one


def _values(column: UntypedColumn, reading: Reading) -> pa.Array:
    """The reading, spread over all of the column's texts."""
    if reading.note:
        log.warning(f"The column {column.name!r} {reading.note}.")
    return reading.values.take(masked(wrap(np.cumsum(column.filled) - 1), column.filled))


def _text(column: UntypedColumn, spellings: set[str]) -> pa.Array:
    """The texts of a column that no reading fits. In JSON they may be lists or objects."""
    texts = column.texts
    if column.origin == JSON and matching(texts, r"(?s)[\[{].*").sum() == len(texts) - texts.null_count > 0:
        with suppress(ValueError, TypeError, OverflowError):
            return pa.array([text and json.loads(text) for text in texts.to_pylist()])
    return missing.without_spellings(texts, column.filled, spellings)
