"""Parquet's headers and footer, as far as it takes to move column chunks between files.

Names and field ids are those of the format's `parquet.thrift`. Apache Thrift reads and writes the bytes, and
skips the optional fields that are not listed here.
"""

from dataclasses import field, make_dataclass
from typing import Any

import pyarrow as pa
from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocol, TCompactProtocolAccelerated
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

MAGIC = b"PAR1"
DATA_PAGE, DICTIONARY_PAGE = 0, 2
PLAIN, RLE, RLE_DICTIONARY = 0, 3, 8
#: By the name in `--compression`: the codec's number in Parquet, and its name in Arrow.
CODECS = {
    "none": (0, None),
    "snappy": (1, "snappy"),
    "gzip": (2, "gzip"),
    "zstd": (6, "zstd"),
    "lz4": (7, "lz4_raw"),
}

#: A file ends with the footer's length in four bytes, and the magic.
_TAIL = 4 + len(MAGIC)
_NUM_ROWS, _ROW_GROUPS = 3, 4
_I32, _I64, _BOOL = (TType.I32, None), (TType.I64, None), (TType.BOOL, None)
_TEXT, _BYTES = (TType.STRING, "UTF8"), (TType.STRING, "BINARY")


def _struct(name: str, **members: tuple[int, Any]) -> Any:
    """A Thrift struct as a dataclass. A member is its id and its type: a scalar, a struct or a list."""

    def described(kind: Any) -> tuple[int, Any]:
        if isinstance(kind, list):
            return TType.LIST, (*described(kind[0]), False)
        return kind if isinstance(kind, tuple) else (TType.STRUCT, [kind, kind.thrift_spec])

    spec: list[Any] = [None] * (1 + max(number for number, _ in members.values()))
    for member, (number, kind) in members.items():
        code, details = described(kind)
        spec[number] = (number, code, member, details, None)
    optional = [(member, Any, field(default=None)) for member in members]
    return make_dataclass(name, optional, bases=(TBase,), namespace={"thrift_spec": tuple(spec)})


Statistics = _struct(
    "Statistics",
    max=(1, _BYTES),
    min=(2, _BYTES),
    null_count=(3, _I64),
    max_value=(5, _BYTES),
    min_value=(6, _BYTES),
    is_max_value_exact=(7, _BOOL),
    is_min_value_exact=(8, _BOOL),
    nan_count=(9, _I64),
)
PageEncodingStats = _struct("PageEncodingStats", page_type=(1, _I32), encoding=(2, _I32), count=(3, _I32))
ColumnMetaData = _struct(
    "ColumnMetaData",
    type=(1, _I32),
    encodings=(2, [_I32]),
    path_in_schema=(3, [_TEXT]),
    codec=(4, _I32),
    num_values=(5, _I64),
    total_uncompressed_size=(6, _I64),
    total_compressed_size=(7, _I64),
    data_page_offset=(9, _I64),
    dictionary_page_offset=(11, _I64),
    statistics=(12, Statistics),
    encoding_stats=(13, [PageEncodingStats]),
)
ColumnChunk = _struct("ColumnChunk", file_offset=(2, _I64), meta_data=(3, ColumnMetaData))
SortingColumn = _struct("SortingColumn", column_idx=(1, _I32), descending=(2, _BOOL), nulls_first=(3, _BOOL))
RowGroup = _struct(
    "RowGroup",
    columns=(1, [ColumnChunk]),
    total_byte_size=(2, _I64),
    num_rows=(3, _I64),
    sorting_columns=(4, [SortingColumn]),
    file_offset=(5, _I64),
    total_compressed_size=(6, _I64),
)
DataPageHeader = _struct(
    "DataPageHeader",
    num_values=(1, _I32),
    encoding=(2, _I32),
    definition_level_encoding=(3, _I32),
    repetition_level_encoding=(4, _I32),
)
DictionaryPageHeader = _struct("DictionaryPageHeader", num_values=(1, _I32), encoding=(2, _I32))
PageHeader = _struct(
    "PageHeader",
    type=(1, _I32),
    uncompressed_page_size=(2, _I32),
    compressed_page_size=(3, _I32),
    data_page_header=(5, DataPageHeader),
    dictionary_page_header=(7, DictionaryPageHeader),
)
_FileMetaData = _struct("FileMetaData", row_groups=(_ROW_GROUPS, [RowGroup]))
#: The same fields of `FileMetaData`, to follow its second. Thrift stores an id as the step from the last one.
_Listing = _struct("Listing", num_rows=(_NUM_ROWS - 2, _I64), row_groups=(_ROW_GROUPS - 2, [RowGroup]))


def encode(struct: TBase) -> bytes:
    struct.write(TCompactProtocolAccelerated(buffer := TMemoryBuffer()))
    return buffer.getvalue()


def decode(struct: Any, data: pa.Buffer) -> tuple[Any, int]:
    """The struct that the data begins with, and how many bytes it takes."""
    decoded, buffer = struct(), TMemoryBuffer(data)
    decoded.read(TCompactProtocolAccelerated(buffer))
    return decoded, buffer.cstringio_buf.tell()


def row_groups(file: pa.Buffer) -> list[Any]:
    return decode(_FileMetaData, _footer(file))[0].row_groups


class Footer:
    """The end of a file, made from that of a file with the same schema and no rows."""

    def __init__(self, empty_file: pa.Buffer) -> None:
        footer = _footer(empty_file).to_pybytes()
        protocol, ends = TCompactProtocol(buffer := TMemoryBuffer(footer)), {}
        protocol.readStructBegin()
        while _ROW_GROUPS not in ends:
            _, kind, number = protocol.readFieldBegin()
            protocol.skip(kind)
            protocol.readFieldEnd()
            ends[number] = buffer.cstringio_buf.tell()
        self._before, self._after = footer[: ends[_NUM_ROWS - 1]], footer[ends[_ROW_GROUPS] :]

    def listing(self, groups: list[Any]) -> bytes:
        """What follows these row groups in their file."""
        listed = encode(_Listing(sum(group.num_rows for group in groups), groups))
        footer = self._before + listed[:-1] + self._after  # The last byte would end the struct.
        return footer + len(footer).to_bytes(4, "little") + MAGIC


def _footer(file: pa.Buffer) -> pa.Buffer:
    return file[-_TAIL - int.from_bytes(file[-_TAIL : -len(MAGIC)], "little") : -_TAIL]
