"""A file's format, which its first bytes tell."""

import re
from typing import Literal

import pyarrow as pa

#: A zip archive may be a workbook, or hold a text file.
Format = Literal[
    "parquet", "arrow", "arrow stream", "sqlite", "duckdb", "xls", "zip", "xz",
    "gzip", "zstd", "lz4", "bz2", "text",
]  # fmt: skip

DATABASES = ("sqlite", "duckdb")
#: The compressions that `pa.input_stream` undoes.
CODECS = ("gzip", "zstd", "lz4", "bz2")
_SIGNATURES: dict[Format, bytes] = {
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1",
    "arrow stream": rb"\xff{4}",
    "sqlite": rb"SQLite format 3\0",
    "duckdb": rb"(?s).{8}DUCK.*\0",
    "xls": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04",
    "xz": rb"\xfd7zXZ",
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "bz2": rb"BZh[1-9]",
}


def format_of(file: pa.NativeFile) -> Format:
    """The format of a file that stands at its start, where it is left."""
    start = file.read(16)
    file.seek(0)
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), "text")


def codec_of(file: pa.NativeFile) -> str | None:
    """The file's compression, if it is one of `CODECS`."""
    return found if (found := format_of(file)) in CODECS else None
