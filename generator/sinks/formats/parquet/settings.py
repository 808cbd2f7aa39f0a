"""Choosing, from a sample of the rows, which columns get a dictionary, statistics and compression."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import is_text
from generator.sinks.layout import Layout
from generator.sinks.rows import Rows

_SAMPLE_ROWS, _LAST_ROWS = 8192, 64
#: Snappy has to shrink a column to this share of its size. On text it takes longer than all else together.
_WORTH_FOR_TEXT, _WORTH_FOR_NUMBERS = 0.4, 0.8


def choose_settings(rows: Rows, layout: Layout) -> dict[str, Any]:
    """The options of `pyarrow.parquet.ParquetWriter` for these rows."""
    sample = rows.batch(0, min(rows.count, layout.batch_rows, _SAMPLE_ROWS), dictionaries=True)
    plain = [field.name for field in sample.schema if not pa.types.is_dictionary(field.type)]
    scattered = _scattered_text(rows, sample)
    return {
        "compression": _codecs(sample, layout.compression),
        "use_dictionary": [name for name in sample.schema.names if _repeats(sample[name])],
        # Every row group holds every category, so their extremes would prune nothing.
        "write_statistics": [name for name in plain if name not in scattered],
        "data_page_version": "1.0",
        # A page can end only after this many rows, so wide rows, whose batches are short, get fewer.
        "write_batch_size": max(1, min(8192, layout.batch_rows // 30)),
        "max_rows_per_page": 65_536,
        "dictionary_pagesize_limit": 4 << 20,
        "store_decimal_as_integer": True,
        "store_schema": False,
    }


def _repeats(column: pa.Array) -> bool:
    """Whether a dictionary pays. Parquet has none for booleans, and Arrow none for nested types."""
    coded = pa.types.is_dictionary(column.type)
    if (column.type.value_type if coded else column.type) in (pa.bool_(), pa.null()):
        return False
    try:
        return coded or len(column.dictionary_encode().dictionary) * 8 <= len(column)
    except pa.ArrowNotImplementedError:
        return False


def _scattered_text(rows: Rows, sample: pa.RecordBatch) -> set[str]:
    """The text columns whose last values lie on both sides of the middle of the first ones.

    Their extremes would prune no row group, and take as long to find as the text takes to write.
    """
    texts = [field.name for field in sample.schema if is_text(field.type) and field.name != rows.sorted_by]
    if not texts or rows.count < 2 * _SAMPLE_ROWS:
        return set()
    last = rows.batch(rows.count - min(len(sample), _LAST_ROWS), rows.count, dictionaries=True)

    def is_scattered(first: pa.Array, later: pa.Array) -> bool:
        return bool(len(first)) and len(pc.less(later, first.sort()[len(first) // 2]).unique()) == 2

    return {name for name in texts if is_scattered(sample[name].drop_null(), last[name].drop_null())}


def _codecs(sample: pa.RecordBatch, codec: str) -> str | dict[str, str]:
    """Snappy is chosen for speed, so it skips what it shrinks little, such as timestamps, names and prose."""
    if codec != "snappy" or any(pa.types.is_nested(kind) for kind in sample.schema.types):
        return codec

    def shrinks(column: pa.Array) -> bool:
        wide = is_text(column.type) or (pa.types.is_primitive(column.type) and column.type.bit_width == 64)
        if not wide or len(column) < _SAMPLE_ROWS:
            return True
        values = pa.concat_arrays([column]).buffers()[-1]
        worth = _WORTH_FOR_TEXT if is_text(column.type) else _WORTH_FOR_NUMBERS
        return len(pa.compress(values, codec)) <= worth * len(values)

    return {name: codec if shrinks(sample[name]) else "none" for name in sample.schema.names}
