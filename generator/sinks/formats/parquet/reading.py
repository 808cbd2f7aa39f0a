"""Reading a shard back."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from generator.sinks.layout import Layout


def read(file: pa.NativeFile, schema: pa.Schema, layout: Layout, skip: int) -> Iterator[pa.RecordBatch]:
    """A shard's rows, after the first `skip`."""
    coded = [field.name for field in schema if pa.types.is_dictionary(field.type)]
    shard = pq.ParquetFile(file, read_dictionary=coded)
    first, skip = divmod(skip, layout.batch_rows)
    for group in range(first, shard.num_row_groups):
        # In pieces, so that a reader which is left open holds little.
        for piece in shard.iter_batches(max(1, layout.batch_rows // 10), [group], use_threads=False):
            yield piece.slice(skip).cast(schema)
            skip = max(0, skip - len(piece))


def with_dictionaries(file: pa.NativeFile, schema: pa.Schema) -> pa.Schema:
    """The schema that is quickest to `read`: text that the shard stores in a dictionary stays in one."""
    if not (metadata := pq.read_metadata(file)).num_row_groups:
        return schema
    group = metadata.row_group(0)
    chunks = map(group.column, range(group.num_columns))
    coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    kind = pa.dictionary(pa.int32(), pa.string())
    return pa.schema(f.with_type(kind) if f.name in coded and f.type == pa.string() else f for f in schema)
