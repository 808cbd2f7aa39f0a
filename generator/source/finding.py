"""The files that a path, a folder or a glob names, on any filesystem."""

import logging
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from pyarrow import fs

from generator.errors import HundredfoldError
from generator.source.outputs import MANIFEST, SUCCESS, check_outputs

log = logging.getLogger(__name__)

#: The endings of formats that are not text.
BINARY = r"parquet|pq|arrows?|feather|ipc|xls[xmb]?|ods"
TABLE_FILE = re.compile(rf"(?i)\.([ctp]sv|jsonl?|ndjson|{BINARY})(\.(gz|zst|bz2|lz4|xz|zip))?$")
JSON_FILE = re.compile(r"(?i)\.(nd)?jsonl?(\.\w+)?$")
_WILDCARD = re.compile(r"[*?[]")


def find(filesystem: fs.FileSystem, path: str, label: str) -> tuple[str, list[str]]:
    """The folder that the search began in, and the files, in natural order."""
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
    return root, sorted(paths, key=natural_order)


def natural_order(name: str) -> str:
    """A key that sorts part-2 before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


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
    manifest, success = filesystem.get_file_info([f"{folder}/{MANIFEST}", f"{folder}/{SUCCESS}"])
    if manifest.is_file and not success.is_file:
        log.warning(f"{label} has no {SUCCESS} file: the job that writes it hasn't finished.")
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
