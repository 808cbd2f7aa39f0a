"""Column chunks: one column's pages in one row group, ready to be put anywhere in a file."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from generator.arrays import flags, fresh, unwrap, wrap
from generator.kernels.sinks.parquet import pack, packed_room
from generator.sinks.formats.parquet import metadata as md
from generator.sinks.formats.parquet.dictionaries import dictionary_of

#: A page of codes then takes at most a megabyte, the usual limit.
_PAGE_ROWS = 250_000
#: Each dictionary is written as one list, which so becomes one page of plain values.
_AS_ONE_PAGE = {
    "compression": "none",
    "use_dictionary": False,
    "write_statistics": True,
    "data_page_size": 2**31 - 1,
}
#: No header of such a page is longer: it holds no statistics of over 4 kB.
_LONGEST_HEADER = 20_000


@dataclass
class Chunk:
    #: A `ColumnMetaData`, whose offsets count from the first of the pages.
    metadata: Any
    pages: list[pa.Buffer | bytes]

    def placed_at(self, offset: int) -> Any:
        """The metadata for a file in which the pages begin at this offset."""
        return _moved(self.metadata, offset)


def written_chunks(batch: pa.RecordBatch, settings: dict[str, Any]) -> list[Chunk]:
    """The chunks that pyarrow writes for a batch that has rows: one for each leaf of each column."""
    if not batch.num_columns:
        return []
    with pq.ParquetWriter(stream := pa.BufferOutputStream(), batch.schema, **settings) as writer:
        writer.write_batch(batch, row_group_size=len(batch))
    file = stream.getvalue()
    (group,) = md.row_groups(file)
    chunks = []
    for column in (chunk.meta_data for chunk in group.columns):
        start = column.dictionary_page_offset or column.data_page_offset
        chunks.append(Chunk(_moved(column, -start), [file.slice(start, column.total_compressed_size)]))
    return chunks


def coded_chunks(batch: pa.RecordBatch, settings: dict[str, Any]) -> list[Chunk]:
    """A chunk in dictionary encoding for each column. pyarrow encodes the dictionaries, all in one call."""
    columns = [*map(dictionary_of, batch.columns)]
    lists = [
        pa.ListArray.from_arrays(wrap(np.array([0, len(c.dictionary)], np.int32)), c.dictionary)
        for c in columns
    ]
    dictionaries = written_chunks(pa.record_batch(lists, batch.schema.names), settings | _AS_ONE_PAGE)
    codecs, measured = settings["compression"], set(settings["write_statistics"])
    chunks = []
    for field, column, dictionary in zip(batch.schema, columns, dictionaries, strict=True):
        codec = codecs if isinstance(codecs, str) else codecs[field.name]
        chunks.append(chunk := _coded_chunk(field, column, dictionary, codec))
        # The dictionary of a measured column holds just its values, but only one of its NaNs.
        extremes = dictionary.metadata.statistics
        if field.name in measured and extremes and not extremes.nan_count:
            chunk.metadata.statistics = replace(extremes, null_count=column.null_count)
    return chunks


def _coded_chunk(field: pa.Field, column: pa.DictionaryArray, dictionary: Chunk, codec: str) -> Chunk:
    number, arrow_codec = md.CODECS[codec]
    pages: list[pa.Buffer | bytes] = []
    sizes = []

    def add_page(kind: int, body: pa.Buffer, **details: Any) -> None:
        stored = pa.compress(body, arrow_codec) if arrow_codec else body
        header = md.encode(md.PageHeader(kind, len(body), len(stored), **details))
        pages.extend((header, stored))
        sizes.append(len(header) + len(body))

    listed = md.DictionaryPageHeader(len(column.dictionary), md.PLAIN)
    add_page(md.DICTIONARY_PAGE, _plain_values(dictionary), dictionary_page_header=listed)
    width = max(1, (len(column.dictionary) - 1).bit_length())
    for start in range(0, len(column), _PAGE_ROWS):
        codes = column.indices.slice(start, _PAGE_ROWS)
        counted = md.DataPageHeader(len(codes), md.RLE_DICTIONARY, md.RLE, md.RLE)
        add_page(md.DATA_PAGE, _page_of_codes(codes, width, field.nullable), data_page_header=counted)
    metadata = md.ColumnMetaData(
        type=dictionary.metadata.type,
        encodings=[md.PLAIN, md.RLE, md.RLE_DICTIONARY],
        path_in_schema=[field.name],
        codec=number,
        num_values=len(column),
        total_uncompressed_size=sum(sizes),
        total_compressed_size=sum(map(len, pages)),
        data_page_offset=sum(map(len, pages[:2])),
        dictionary_page_offset=0,
        encoding_stats=[
            md.PageEncodingStats(md.DICTIONARY_PAGE, md.PLAIN, 1),
            md.PageEncodingStats(md.DATA_PAGE, md.RLE_DICTIONARY, len(sizes) - 1),
        ],
    )
    return Chunk(metadata, pages)


def _plain_values(one_list: Chunk) -> pa.Buffer:
    """The values in the only page of a list. Before them stand two kinds of level, each after its length."""
    (page,) = one_list.pages
    _, start = md.decode(md.PageHeader, page[:_LONGEST_HEADER])
    for _ in ("repetition levels", "definition levels"):
        start += 4 + int.from_bytes(page[start : start + 4], "little")
    return page[start:]


def _page_of_codes(codes: pa.Array, width: int, nullable: bool) -> pa.Buffer:
    """If nullable, the length of a bit for each row and those bits. Then the width and the non-null codes."""
    page, at = fresh(5 + packed_room(len(codes), 1) + packed_room(len(codes), width), np.uint8), 0
    if nullable:
        at = pack(flags(codes.is_valid()).astype(np.int32), 1, page, 4)
        page[:4].view("<u4")[0] = at - 4
    page[at] = width
    present = unwrap((codes.drop_null() if codes.null_count else codes).cast(pa.int32()), np.int32)
    return pa.py_buffer(page[: pack(present, width, page, at + 1)])


def _moved(column: Any, distance: int) -> Any:
    first = column.dictionary_page_offset
    return replace(
        column,
        data_page_offset=column.data_page_offset + distance,
        dictionary_page_offset=None if first is None else first + distance,
    )
