"""A Parquet file, in pieces of a bounded size in memory."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from generator.source import limits
from generator.source.tables import PIECE_ROWS, as_pieces

# Spark's 96-bit times reach years that nanoseconds can't hold.
_open = partial(parquet.ParquetFile, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=1 << 18)
# Encodings that store a repeated text once, so that the size in the file says nothing of that in memory.
_SHARING = {"RLE_DICTIONARY", "PLAIN_DICTIONARY", "DELTA_BYTE_ARRAY"}


def read_parquet(file: pa.NativeFile, column: str | None) -> Iterator[pa.Table]:
    """All the rows. If the file has the named column, the others are left out."""
    table = _open(file, page_checksum_verification=True)
    names = table.schema_arrow.names
    limits.check_columns(len(names))
    by_cells = limits.SAMPLE_CELLS // 10 // max(len(names), 1)
    rows = min(PIECE_ROWS, by_cells, 1 + int(limits.PIECE_BYTES / row_bytes(file, table.metadata)))
    return as_pieces(table.iter_batches(rows, columns=[column] if column in names else None))


def dictionary_columns(footer: parquet.FileMetaData) -> list[str]:
    """The text columns that a file stores as short codes, and that are far quicker to read as such."""
    if not footer.num_row_groups:
        return []
    text = {f.name for f in footer.schema.to_arrow_schema() if f.type in (pa.string(), pa.large_string())}
    chunks = map(footer.row_group(0).column, range(footer.num_columns))
    return [*text & {c.path_in_schema for c in chunks if c.total_uncompressed_size < 4 * c.num_values}]


def row_bytes(file: pa.NativeFile, footer: parquet.FileMetaData) -> float:
    """About how much memory a decoded row can take, in the row group where that is most."""
    most = 1.0
    for index in range(footer.num_row_groups):
        group = footer.row_group(index)
        if not group.num_rows:
            continue
        size = group.total_byte_size / group.num_rows
        for chunk in map(group.column, range(group.num_columns)):
            shared = chunk.physical_type == "BYTE_ARRAY" and _SHARING.intersection(chunk.encodings)
            if shared and chunk.total_uncompressed_size * chunk.num_values > limits.PIECE_BYTES:
                size += _longest_text(file, footer, index, chunk) * chunk.num_values / group.num_rows
        most = max(most, size)
    return most


def _longest_text(
    file: pa.NativeFile, footer: parquet.FileMetaData, group: int, chunk: parquet.ColumnChunkMetaData
) -> int:
    """The longest text in a column's dictionary, which comes whole with its first rows, or else in those."""
    path = chunk.path_in_schema
    as_dictionary = [] if "DELTA_BYTE_ARRAY" in chunk.encodings else [path]
    reader = _open(file, metadata=footer, read_dictionary=as_dictionary)
    return max(map(_longest, next(reader.iter_batches(16, [group], [path])).columns), default=0)


def _longest(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return _longest(array.dictionary)
    if isinstance(array, pa.StructArray):
        return max(map(_longest, array.flatten()), default=0)
    if pa.types.is_nested(array.type):
        return _longest(array.values)
    try:
        return pc.max(pc.binary_length(array)).as_py() or 0
    except pa.ArrowNotImplementedError:  # Decimals, views and extension types.
        return array.nbytes // max(len(array), 1)
