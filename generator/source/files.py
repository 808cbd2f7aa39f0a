"""A file, a folder or a glob, on any filesystem, as pieces of one table."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source.cells import untyped_field
from generator.source.connections import Database, is_database
from generator.source.finding import BINARY, JSON_FILE, find
from generator.source.formats.delimited import read_delimited
from generator.source.formats.records import read_records
from generator.source.formats.signatures import DATABASES, codec_of, format_of
from generator.source.formats.workbooks import read_workbook
from generator.source.locations import locate, reason, shown
from generator.source.outputs import MANIFEST
from generator.source.tables import as_pieces, tidy

# How the CSV shards of an output folder are read, whatever the options say of the job's sources.
_AS_WRITTEN = {"encoding": "utf-8", "header_row": 1}
#: What reading a missing or damaged file raises.
READ_ERRORS = (OSError, EOFError, pa.ArrowException, zipfile.BadZipFile, zlib.error)


def read_files(place: str, options: ReadOptions, column: str | None) -> Iterator[pa.Table]:
    """If a column is named, the pieces may leave the others out."""
    filesystem, path = locate(place)
    label = shown(place)
    try:
        root, paths = find(filesystem, path, label)
        expected = None
        for file in paths:
            label = shown(place) if file == path else file
            reading = options.model_copy(update=_AS_WRITTEN) if _is_shard(filesystem, file) else options
            for piece in map(tidy, read_file(filesystem, file, label, reading, column)):
                expected = expected or (label, set(piece.column_names))
                if label != expected[0] and not JSON_FILE.search(file):
                    _check_same_columns(*expected, label, set(piece.column_names))
                yield with_partitions(piece, file.removeprefix(root))
    except UnicodeError:
        raise HundredfoldError(
            f"{label} is not {options.encoding} text. Name its encoding with --encoding: files saved on "
            "Windows are often cp1252 or utf-16. If it is not text at all, save it as CSV or Parquet."
        ) from None
    except READ_ERRORS as error:
        raise HundredfoldError(
            f"Can't read {label}: {reason(error, place).rstrip('.')}. "
            "Check that it is complete and that you may read it."
        ) from None


def _is_shard(filesystem: fs.FileSystem, path: str) -> bool:
    """Whether it is a CSV file of an output folder."""
    named = re.fullmatch(r"(.*)/part-\d+\.csv(\.\w+)?", path)
    return bool(named and filesystem.get_file_info(f"{named[1]}/{MANIFEST}").is_file)


def read_file(
    filesystem: fs.FileSystem, path: str, label: str, options: ReadOptions, column: str | None
) -> Iterator[pa.Table]:
    """One file, in the format that its content shows."""
    with filesystem.open_input_file(path) as file:
        found = format_of(file)
        if found == "parquet" or path.lower().endswith(".parquet"):
            from generator.source.formats.parquet import read_parquet  # Slow to import.

            yield from read_parquet(file, column)
        elif found == "arrow":
            reader = pa.ipc.open_file(file)
            yield from _validated(map(reader.get_batch, range(reader.num_record_batches)))
        elif found == "arrow stream":
            yield from _validated(pa.ipc.open_stream(file))
        elif found in DATABASES:
            raise HundredfoldError(
                f"{label} is a database, and one table is needed here. Name it with --source-table."
            )
        elif found == "xz":
            yield from _read_xz(file, label, options)
        elif found == "zip" and (text := _zipped_text(file, label)):
            yield from _read_text(text, label, options)
        elif found in ("zip", "xls"):
            yield from read_workbook(file, label, options)
        else:
            yield from _read_text(pa.input_stream(file, codec_of(file), 4 << 20), label, options)


def database_in(place: str) -> Database | None:
    """The database at a URL, or in a local file."""
    if is_database(place):
        return Database.at(place)
    filesystem, path = locate(place)
    if filesystem.type_name != "local" or not filesystem.get_file_info(path).is_file:
        return None
    with filesystem.open_input_file(path) as file:
        return Database(engine, path) if (engine := format_of(file)) in DATABASES else None


def _validated(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Arrow's reader trusts the offsets in a file, and a damaged one could crash the process."""
    for batch in batches:
        batch.validate(full=True)
        yield from as_pieces([batch])


def _read_xz(file: pa.NativeFile, label: str, options: ReadOptions) -> Iterator[pa.Table]:
    import lzma  # Here, since some builds of Python lack it.

    try:
        with lzma.open(file) as stream:
            yield from _read_text(stream, label, options)
    except lzma.LZMAError as error:
        raise OSError(error) from None


def _zipped_text(file: pa.NativeFile, label: str) -> Any:
    """An archive's only file. None if it has more, as a workbook does."""
    archive = zipfile.ZipFile(file)
    # macOS adds hidden files.
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
    if len(names) != 1 or re.search(rf"(?i)\.({BINARY})$", names[0]):
        return None
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # A password, or a rare compression.
        raise HundredfoldError(f"Can't read {label}: {error}. Unpack it first.") from None


def _read_text(stream: Any, label: str, options: ReadOptions) -> Iterator[pa.Table]:
    """Decode a stream, and read it as JSON or as delimited text."""
    buffered = io.BufferedReader(stream)
    if buffered.peek().startswith((b"ustar\0", b"ustar  \0"), 257):
        raise HundredfoldError(f"{label} is a tar archive. Unpack it, and give the file or folder inside.")
    is_json = JSON_FILE.search(label) or re.match(rb'[\s[]*\{\s*"', buffered.peek())
    encoding = "utf-8-sig" if re.fullmatch(r"(?i)utf.?8", options.encoding) else options.encoding
    text = io.TextIOWrapper(buffered, encoding, newline="")
    return read_records(text, label) if is_json else read_delimited(text, label, options)


def _check_same_columns(first: str, expected: set[str], label: str, names: set[str]) -> None:
    if names != expected:
        raise HundredfoldError(
            f"{first} and {label} have different columns: only one has {min(names ^ expected)!r}. "
            "Give a glob that matches the files of one table."
        )


def with_partitions(piece: pa.Table, path: str) -> pa.Table:
    """Folders named like year=2024 hold a column that the files in them leave out."""
    for name, value in re.findall(r"([^/=]+)=([^/]*)/", path):
        if unquote(name) not in piece.column_names:
            text = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            cells = pa.repeat(pa.scalar(text, pa.string()), len(piece))
            piece = piece.append_column(untyped_field(unquote(name), ","), cells)
    return piece
