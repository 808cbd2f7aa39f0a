"""What a reader must know of an output folder: its files' names, and whether any was lost."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from pyarrow import fs

from generator.errors import HundredfoldError

MANIFEST, SUCCESS = "_manifest.json", "_SUCCESS"
#: In the output of a whole database, it lists each table and its subfolder.
TABLES = "_tables.json"
SHARD = re.compile(r"part-\d{5,}\.(parquet|arrow|csv(\.gz|\.zst)?)")
REPAIR = "Run the command that wrote it again, which repairs the folder."
_OPENING = b'{\n  "manifest_version": 1,\n  "job_id": "'


def damaged(name: str, folder: str) -> HundredfoldError:
    return HundredfoldError(f"{name} in {folder} is missing or damaged. {REPAIR}")


def is_output(place: object) -> bool:
    """Whether this is the path of a local folder that `generate` wrote."""
    if isinstance(place, str | os.PathLike):
        with suppress(OSError, RuntimeError):  # Reading it explains a bad path.
            return any((Path(place).expanduser() / name).is_file() for name in (MANIFEST, TABLES))
    return False


def is_torn(manifest: bytes) -> bool:
    """Whether this is what a power cut leaves of a manifest: nothing, zeros, or only its beginning."""
    text = manifest.rstrip(b"\0 \r\n")
    return _OPENING.startswith(text[: len(_OPENING)]) and not text.endswith(b"\n}")


def check_outputs(filesystem: fs.FileSystem, paths: Iterable[str], pattern: str = "*") -> None:
    """Refuse shards of a finished folder that has lost another, of those whose names match the pattern."""
    places = (path.rpartition("/") for path in paths)
    for folder in sorted({folder for folder, _, name in places if SHARD.fullmatch(name)}):
        if listed := _listed_sizes(filesystem, folder):
            found = {file.base_name: file.size for file in filesystem.get_file_info(fs.FileSelector(folder))}
            for name, size in listed.items():
                if found.get(name) != size and fnmatchcase(name, pattern):
                    raise damaged(name, folder)


def listed_tables(filesystem: fs.FileSystem, folder: str) -> dict[str, str]:
    """Each table's subfolder in the output of a database. There are none if the list is damaged."""
    with (
        filesystem.open_input_file(f"{folder}/{TABLES}") as file,
        suppress(ValueError, LookupError, TypeError),
    ):
        listed = {table["name"]: table["folder"] for table in json.loads(file.read())["tables"]}
        if all(re.fullmatch(r"[^./\\][^/\\]*", name) for name in listed.values()):
            return listed
    return {}


def _listed_sizes(filesystem: fs.FileSystem, folder: str) -> dict[str, int]:
    """Each shard's size, by the manifest. There are none if another program wrote the folder."""
    with suppress(FileNotFoundError), filesystem.open_input_file(f"{folder}/{MANIFEST}") as file:
        if is_torn(text := file.read()):
            raise damaged(MANIFEST, folder)
        with suppress(ValueError, LookupError, TypeError):
            return {shard["name"]: shard["size"] for shard in json.loads(text)["shards"]}
    return {}
