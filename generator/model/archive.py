"""The container of a model file: a zip archive of JSON, Arrow streams and NumPy arrays, with no pickle."""

import gc
import io
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import fs

from generator.errors import HundredfoldError
from generator.memory import release_memory
from generator.source.connections import is_database
from generator.source.locations import locate, reason, shown, write_whole

VERSION = 2
#: The first entry. A zip archive starts with that entry's name, at byte 30.
_SUMMARY = "hundredfold-model.json"
#: Larger entries aren't deflated, which would take longer than all else in opening a model.
_MOST_DEFLATED = 2**20

Part: TypeAlias = np.ndarray | pa.Array | pa.Table


def pack(summary: Mapping[str, Any], parts: Mapping[str, Part]) -> bytes:
    """The bytes of a model file. The same contents give the same bytes."""
    gc.collect()  # What learning left behind refers to itself, and the file is built in memory beside it.
    release_memory()
    packed, text = io.BytesIO(), json.dumps({"version": VERSION, **summary}, indent=1).encode()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_SUMMARY), text, zipfile.ZIP_DEFLATED)
        for name, part in parts.items():
            suffix, data = _serialised(part)
            method = zipfile.ZIP_DEFLATED if len(data) <= _MOST_DEFLATED else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name + suffix), data, method, compresslevel=1)
    return packed.getvalue()


def _serialised(part: Part) -> tuple[str, bytes]:
    sink = io.BytesIO()
    if isinstance(part, np.ndarray):
        np.save(sink, part, allow_pickle=False)
        return ".npy", sink.getvalue()
    table = part if isinstance(part, pa.Table) else pa.Table.from_arrays([part], [""])
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        if part is table:
            writer.write_table(table)
        else:  # Even an empty array gets its batch.
            writer.write_batch(pa.RecordBatch.from_arrays([part], [""]))
    return ".arrows" if part is table else ".array", sink.getvalue()


@contextmanager
def unpacked(data: bytes) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """A model file's summary and parts. Whatever fails while they are put to use is reported as damage."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            summary = json.loads(archive.read(_SUMMARY))
            if summary["version"] > VERSION:
                raise HundredfoldError(
                    f"This model file has format {summary['version']}, and this release reads up to "
                    f"{VERSION}. Upgrade Hundredfold."
                )
            parts = dict(_parsed(name, archive.open(name)) for name in archive.namelist() if name != _SUMMARY)
        yield summary, parts
    except HundredfoldError:
        raise
    # A flipped bit can make zipfile, zlib, NumPy and Arrow raise nearly anything.
    except Exception as error:
        raise HundredfoldError(
            f"The model file is damaged ({str(error) or 'it ends too soon'}). Fit the source again."
        ) from None


def _parsed(entry: str, stream: IO[bytes]) -> tuple[str, Part]:
    name, _, suffix = entry.rpartition(".")
    if suffix == "npy":
        array = np.lib.format.read_array(stream, allow_pickle=False)
        stream.read()  # The checksum is tested at the entry's end.
        return name, array
    table = pa.ipc.open_stream(stream.read()).read_all()
    table.validate(full=True)
    return name, table if suffix == "arrows" else table.column(0).chunk(0)


def is_model(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike) or is_database(source):
        return False
    with _opening(source, "read") as (filesystem, place):
        if not filesystem.get_file_info(place).is_file:
            return False
        with filesystem.open_input_file(place) as stream:
            return bool(stream.read(30 + len(_SUMMARY))[30:] == _SUMMARY.encode())


def read(path: str | Path) -> bytes:
    if not is_model(path):
        raise HundredfoldError(
            f"{Path(shown(path)).name} is missing or isn't a model file. `hundredfold fit` makes one."
        )
    with _opening(path, "read") as (filesystem, place), filesystem.open_input_file(place) as stream:
        return bytes(stream.read())


def write(data: bytes, path: str | Path) -> None:
    """Write the file whole or not at all, and over nothing but another model."""
    with _opening(path, "write") as (filesystem, place):
        if filesystem.get_file_info(place).type != fs.FileType.NotFound and not is_model(path):
            raise HundredfoldError(f"{shown(path)} exists and isn't a model file. Choose another name.")
        filesystem.create_dir(place.rpartition("/")[0] or "/")
        write_whole(filesystem, place, lambda stream: stream.write(data))


@contextmanager
def _opening(path: str | os.PathLike[str], verb: str) -> Iterator[tuple[fs.FileSystem, str]]:
    try:
        yield locate(path)
    except OSError as error:
        raise HundredfoldError(
            f"Can't {verb} {shown(path)}: {reason(error, path).rstrip('.')}. "
            f"Check the path, and that you may {verb} there."
        ) from None
