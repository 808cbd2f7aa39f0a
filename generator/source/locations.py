"""Paths and URLs to pyarrow's filesystems, and writing a file there whole."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote
from uuid import uuid4

import pyarrow as pa
from pyarrow import fs

from generator.errors import HundredfoldError
from generator.passwords import without_logins

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_S3_KEYS = re.compile(r"(?<=^s3://)[^/:@?]+:[^@]*(@[^/@]*)*(?=@)")
_SCHEMES = ("s3", "gs", "gcs", "abfs", "abfss", "hdfs", "viewfs", "file")
_Result = TypeVar("_Result")


def locate(place: str | os.PathLike[str]) -> tuple[fs.FileSystem, str]:
    """The filesystem that holds a path or URL, and the path inside it, which need not exist."""
    text = os.fspath(place)
    url = _URL.match(text)
    if not text:
        raise HundredfoldError("The path is empty. Name a file or a folder.")
    if url is None:
        # pathlib would raise on a name such as ~draft.csv.
        return fs.LocalFileSystem(), Path(os.path.expanduser(text)).absolute().as_posix()  # noqa: PTH111
    if url[1].lower() not in _SCHEMES:
        raise HundredfoldError(
            f"{shown(text)} is not a place that can be opened. Give a local path, "
            "or a URL that starts with s3://, gs://, abfs://, hdfs:// or file://."
        )
    # Secret keys hold slashes, which would end the host's name and spill the rest into the path.
    uri = _S3_KEYS.sub(lambda keys: quote(keys[0], safe="%:"), text)
    try:
        filesystem, path = fs.FileSystem.from_uri(quote(uri, safe="%/:?&=@+,;"))
    except (OSError, pa.ArrowException) as error:
        raise HundredfoldError(f"Can't open {shown(text)}: {reason(error, text)}") from None
    return filesystem, path.rstrip("/") or path


def inside(folder: str, name: str) -> str:
    """The path or URL of a folder's entry. A URL keeps its query."""
    if not _URL.match(folder):
        return f"{folder.rstrip('/')}/{name}"
    path, mark, query = folder.partition("?")
    return f"{path.rstrip('/')}/{quote(name)}{mark}{query}"


def shown(place: str | os.PathLike[str]) -> str:
    """A path or URL without its login and its query, which may hold a token."""
    text = os.fspath(place)
    if url := _URL.match(text):
        return url[0] + re.sub(r"^[^/]*@|\?.*", "", without_logins(text)[url.end() :])
    return text


def reason(error: BaseException, place: str | os.PathLike[str]) -> str:
    """A library's message about a place, without the URL that it may quote."""
    return re.sub(_URL.pattern + r"\S*", lambda _: shown(place), str(error)).strip()


def write_whole(
    filesystem: fs.FileSystem, path: str, write: Callable[[pa.NativeFile], _Result], draft: str | None = None
) -> _Result:
    """Have `write` fill a file that appears at `path` only when it is complete.

    Until then its name is `draft`, by default the path, with a random ending. A failure leaves no draft.
    """
    draft = f"{draft or path}.{uuid4().hex}"
    try:
        with filesystem.open_output_stream(draft, compression=None) as file:
            result = write(file)
        try:
            filesystem.move(draft, path)
        except pa.ArrowNotImplementedError:
            # Azure can rename only in an account with a hierarchical namespace.
            filesystem.copy_file(draft, path)
            filesystem.delete_file(draft)
    except BaseException:
        with suppress(OSError):
            filesystem.delete_file(draft)
        raise
    return result
