"""A file, a folder or a glob, on any filesystem, as pieces of one table."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source.cells import untyped_field
from generator.source.connections import Database, is_database
from generator.source.formats.delimited import read_delimited
from generator.source.formats.records import read_records
from generator.source.formats.workbooks import read_workbook
from generator.source.locations import locate, reason, shown
from generator.source.outputs import check_outputs
from generator.source.tables import as_pieces, tidy

log = logging.getLogger(__name__)

_BINARY = r"parquet|pq|arrows?|feather|ipc|xls[xmb]?|ods"
TABLE_FILE = re.compile(rf"(?i)\.([ctp]sv|jsonl?|ndjson|{_BINARY})(\.(gz|zst|bz2|lz4|xz|zip))?$")
_JSON = re.compile(r"(?i)\.(nd)?jsonl?(\.\w+)?$")
_WILDCARD = re.compile(r"[*?[]")
# How the CSV shards of an output folder are read, whatever the options say of the job's sources.
_AS_WRITTEN = {"encoding": "utf-8", "header_row": 1}
COMPRESSIONS = {b"\x1f\x8b": "gzip", b"(\xb5/\xfd": "zstd", b'\x04"M\x18': "lz4"}
COMPRESSIONS |= {b"BZh%d" % level: "bz2" for level in range(1, 10)}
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
                if label != expected[0] and not _JSON.search(file):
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
    return bool(named and filesystem.get_file_info(f"{named[1]}/_manifest.json").is_file)


def find(filesystem: fs.FileSystem, path: str, label: str) -> tuple[str, list[str]]:
    """The folder that the search began in, and the files, with part-2 before part-10."""
    found = filesystem.get_file_info(path).type
    if found == fs.FileType.File:
        return path, [path]
    if found == fs.FileType.Unknown:
        raise HundredfoldError(f"{label} is a pipe or a device. Save its content to a file, and give that.")
    if found == fs.FileType.Directory:
        root, paths = path, _in_folder(filesystem, path, label)
    elif _WILDCARD.search(path):
        root, paths = _globbed(filesystem, path)
    else:
        raise HundredfoldError(f"There is no file or folder {label}. Check the path.")
    if not paths:
        raise HundredfoldError(f"There are no files to read in {label}. Check the path.")
    check_outputs(filesystem, paths, "*" if root == path else path.rpartition("/")[2])
    return root, sorted(paths, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def listing(filesystem: fs.FileSystem, folder: str) -> list[fs.FileInfo]:
    """What a folder holds, without markers, hidden files and Excel's lock files."""
    listed = filesystem.get_file_info(fs.FileSelector(folder or "/", allow_not_found=True))
    return [entry for entry in listed if not entry.base_name.startswith(("_", ".", "~$"))]


def below(filesystem: fs.FileSystem, folder: str) -> Iterator[fs.FileInfo]:
    for entry in listing(filesystem, folder):
        yield entry
        if entry.type == fs.FileType.Directory:
            yield from below(filesystem, entry.path)


def _in_folder(filesystem: fs.FileSystem, folder: str, label: str) -> list[str]:
    files = [entry.path for entry in below(filesystem, folder) if entry.is_file]
    tables = list(filter(TABLE_FILE.search, files)) or files
    if others := sorted(set(files) - set(tables)):
        log.warning(f"{label}: left out {len(others)} file(s) not named as tables, such as {others[0]}.")
    manifest, success = filesystem.get_file_info([f"{folder}/_manifest.json", f"{folder}/_SUCCESS"])
    if manifest.is_file and not success.is_file:
        log.warning(f"{label} has no _SUCCESS file: the job that writes it hasn't finished.")
    return tables


def _globbed(filesystem: fs.FileSystem, pattern: str) -> tuple[str, list[str]]:
    root = _WILDCARD.split(pattern)[0].rpartition("/")[0]
    entries = [fs.FileInfo(root, fs.FileType.Directory)]
    for step in pattern[len(root) + 1 :].split("/"):
        folders = [entry for entry in entries if entry.type == fs.FileType.Directory]
        if step == "**":
            entries = folders + [entry for folder in folders for entry in below(filesystem, folder.path)]
        else:
            listed = (entry for folder in folders for entry in listing(filesystem, folder.path))
            entries = [e for e in listed if e.base_name == step or fnmatchcase(e.base_name, step)]
    return root, list({entry.path for entry in entries if entry.is_file})


def read_file(
    filesystem: fs.FileSystem, path: str, label: str, options: ReadOptions, column: str | None
) -> Iterator[pa.Table]:
    """A file's first bytes tell its format."""
    with filesystem.open_input_file(path) as file:
        start = file.read(16)
        file.seek(0)
        if start.startswith(b"PAR1") or path.lower().endswith(".parquet"):
            from generator.source.formats.parquet import read_parquet  # Slow to import.

            yield from read_parquet(file, column)
        elif start.startswith(b"ARROW1"):
            reader = pa.ipc.open_file(file)
            yield from _validated(map(reader.get_batch, range(reader.num_record_batches)))
        elif start.startswith(b"\xff\xff\xff\xff"):
            yield from _validated(pa.ipc.open_stream(file))
        elif engine := database_engine(start):
            raise HundredfoldError(f"{label} is a database. Give it as a URL: {engine}:///{label}")
        elif start.startswith(b"\xfd7zXZ"):
            yield from _read_xz(file, label, options)
        elif start.startswith(b"PK\x03\x04") and (text := _zipped_text(file, label)):
            yield from _read_text(text, label, options)
        elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            yield from read_workbook(file, label, options)
        else:
            packed = next((name for mark, name in COMPRESSIONS.items() if start.startswith(mark)), None)
            yield from _read_text(pa.input_stream(file, packed, buffer_size=4 << 20), label, options)


def database_in(place: str) -> Database | None:
    """The database at a URL, or in a local file."""
    if is_database(place):
        return Database.at(place)
    filesystem, path = locate(place)
    if filesystem.type_name != "local" or not filesystem.get_file_info(path).is_file:
        return None
    with filesystem.open_input_file(path) as file:
        return Database(engine, path) if (engine := database_engine(file.read(16))) else None


def database_engine(start: bytes) -> str | None:
    """The engine whose files begin with these 16 bytes."""
    if start == b"SQLite format 3\0":
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and b"\0" in start[12:] else None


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
    if len(names) != 1 or re.search(rf"(?i)\.({_BINARY})$", names[0]):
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
    is_json = _JSON.search(label) or re.match(rb'[\s[]*\{\s*"', buffered.peek())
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
