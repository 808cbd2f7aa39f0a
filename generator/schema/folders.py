"""Telling a folder of several tables from a folder of one table's shards."""

import json
import logging
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
from pyarrow import fs

from generator.options.source import ReadOptions
from generator.source.files import READ_ERRORS, read_files
from generator.source.finding import JSON_FILE, TABLE_FILE, below, find, listing, natural_order
from generator.source.formats.signatures import format_of
from generator.source.locations import inside, locate, shown
from generator.source.outputs import MANIFEST, TABLES, damaged, listed_tables

_SHARD_NUMBER = re.compile(r"[-_. ]*\d[-\d_. ]*")


def tables_in(folder: str, options: ReadOptions) -> dict[str, list[str]]:
    """The files and subfolders of each table. It is empty if the folder is one table, or is no folder."""
    filesystem, path = locate(folder)
    if filesystem.get_file_info(path).type != fs.FileType.Directory:
        return {}
    if filesystem.get_file_info(f"{path}/{TABLES}").is_file:
        return _written_tables(filesystem, path, folder)
    entries = sorted(entry.base_name for entry in listing(filesystem, path) if _holds_rows(filesystem, entry))
    stems = {entry: TABLE_FILE.sub("", entry) for entry in entries}
    if (
        len(entries) < 2
        or any("=" in e for e in entries)
        or filesystem.get_file_info(f"{path}/{MANIFEST}").is_file
    ):
        return {}
    # Names that differ only in their numbers are those of shards, and need not all be opened.
    alike: dict[str, list[str]] = {}
    for entry in sorted(entries, key=natural_order):
        alike.setdefault(_SHARD_NUMBER.sub("", stems[entry]), []).append(entry)
    ends = {entry for group in alike.values() for entry in (group[0], group[-1])}
    columns = {entry: _column_names(inside(folder, entry), options) for entry in ends}
    if _are_one_table({entry: names for entry, names in columns.items() if names}):
        return {}
    tables: dict[str, list[str]] = {}
    for common, group in alike.items():
        is_sharded = (
            common and len(group) > 1 and _are_one_table({e: columns[e] for e in (group[0], group[-1])})
        )
        for entry in group:
            tables.setdefault(common if is_sharded else stems[entry], []).append(entry)
    # A table that was saved in two formats is read once.
    once = {name: {stems[entry]: entry for entry in group}.values() for name, group in tables.items()}
    return {name: [inside(folder, entry) for entry in group] for name, group in once.items()}


def no_rows(place: str, options: ReadOptions) -> pa.Table:
    """The columns of a file or folder that has no rows. Those of a text file are text."""
    filesystem, path = locate(place)
    with (
        suppress(*READ_ERRORS, ValueError, LookupError),
        filesystem.open_input_file(f"{path}/{MANIFEST}") as file,
    ):
        return pa.ipc.read_schema(
            pa.py_buffer(b64decode(json.loads(file.read())["arrow_schema"]))
        ).empty_table()
    with filesystem.open_input_file(find(filesystem, path, shown(place))[1][0]) as file:
        if (found := format_of(file)) == "parquet":
            from pyarrow import parquet

            return parquet.read_schema(file).empty_table()
        if found == "arrow":
            return pa.ipc.open_file(file).schema.empty_table()
    headers = read_files(place, options.model_copy(update={"header_row": 0}), None)
    names = [str(column[0]).strip() for header in headers if len(header) for column in header.columns]
    return pa.schema((name, pa.string()) for name in dict.fromkeys(names)).empty_table()


@contextmanager
def quietly() -> Iterator[None]:
    """For reading a source again, without the notices of the first time."""
    logger = logging.getLogger("generator.source")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _written_tables(filesystem: fs.FileSystem, path: str, folder: str) -> dict[str, list[str]]:
    if not (listed := listed_tables(filesystem, path)):
        raise damaged(TABLES, shown(folder))
    return {name: [inside(folder, subfolder)] for name, subfolder in listed.items()}


def _holds_rows(filesystem: fs.FileSystem, entry: fs.FileInfo) -> bool:
    files = [entry] if entry.is_file else below(filesystem, entry.path)
    return any(file.is_file and file.size and TABLE_FILE.search(file.base_name) for file in files)


def _column_names(place: str, options: ReadOptions) -> set[str]:
    """There are none for a file without rows, which could be a shard of any table."""
    with quietly():
        return next(
            (set(piece.column_names) for piece in read_files(place, options, None) if len(piece)), set()
        )


def _are_one_table(columns: dict[str, set[str]]) -> bool:
    """Records of JSON may each leave some fields out, so their files need only share most of them."""
    if len(columns) < 2:
        return True
    shared, held = set.intersection(*columns.values()), set.union(*columns.values())
    loose = any(map(JSON_FILE.search, columns))
    return shared == held or (loose and 2 * len(shared) >= len(held))
