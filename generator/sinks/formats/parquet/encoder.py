"""Making row groups from batches, and files from row groups."""

from base64 import b64encode
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.parquet as pq

from generator.sinks.formats.parquet import metadata
from generator.sinks.formats.parquet.chunks import Chunk, coded_chunks, written_chunks
from generator.sinks.formats.parquet.settings import choose_settings
from generator.sinks.layout import Layout
from generator.sinks.rows import Rows

#: In shorter row groups, our Python for each column costs more than our packing saves.
_FEWEST_PACKED_ROWS = 10_000


class Encoder:
    def __init__(self, rows: Rows, layout: Layout) -> None:
        self._rows, self._settings = rows, choose_settings(rows, layout)
        order = [] if rows.sorted_by is None else [(rows.sorted_by, "ascending")]
        self._order = [
            metadata.SortingColumn(column.column_index, column.descending, column.nulls_first)
            for column in pq.SortingColumn.from_ordering(rows.schema, order)
        ]
        empty = pa.BufferOutputStream()
        with pq.ParquetWriter(empty, rows.schema, **self._settings) as writer:
            # Readers get zones back from it, and see ordinary strings where batches have dictionaries.
            writer.add_key_value_metadata({"ARROW:schema": b64encode(rows.schema.serialize())})
        self._footer = metadata.Footer(empty.getvalue())

    def prepare(self, stretch: range) -> tuple[int, list[Chunk]]:
        """A row group: the number of its rows, and its column chunks in the schema's order."""
        batch = self._rows.batch(stretch.start, stretch.stop, dictionaries=True)
        batch = pa.RecordBatch.from_arrays([*map(_trimmed, batch.columns)], schema=batch.schema)
        packed = self._settings["use_dictionary"] if len(batch) >= _FEWEST_PACKED_ROWS else []
        places = {name: place for place, name in enumerate(batch.schema.names)}
        others = sorted(places.keys() - packed)
        chunks = coded_chunks(batch.select(packed), self._settings)
        chunks += written_chunks(batch.select(others), self._settings)
        return len(batch), sorted(chunks, key=lambda chunk: places[chunk.metadata.path_in_schema[0]])

    def write(self, file: pa.NativeFile, prepared: Iterable[tuple[int, list[Chunk]]]) -> None:
        offset, groups = file.write(metadata.MAGIC), []
        for count, chunks in prepared:
            start, columns = offset, []
            for chunk in chunks:
                columns.append(metadata.ColumnChunk(0, chunk.placed_at(offset)))
                offset += sum(map(file.write, chunk.pages))
            size = sum(chunk.metadata.total_uncompressed_size for chunk in chunks)
            groups.append(metadata.RowGroup(columns, size, count, self._order or None, start, offset - start))
        file.write(self._footer.listing(groups))


def _trimmed(column: pa.Array) -> pa.Array:
    """Drop the unused values of a large dictionary, as it is stored whole in each row group."""
    if not pa.types.is_dictionary(column.type) or len(column.dictionary) <= 0.7 * len(column):
        return column
    used = column.indices.dictionary_encode()
    codes = used.indices.cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(codes, column.dictionary.take(used.dictionary), safe=False)
