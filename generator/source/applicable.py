"""Refusing an option for reading that no part of the source has a use for."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from generator.errors import HundredfoldError
from generator.options.applicability import ARROW, DATABASE, JSON, MEMORY, PARQUET, SOURCE, TEXT, WORKBOOK
from generator.options.source import ReadOptions
from generator.source.connections import is_database
from generator.source.files import READ_ERRORS, TABLE_FILE, below, database_engine, find
from generator.source.locations import locate

# By their first bytes. An archive may be a workbook or zipped text, and anything else is text.
_FORMATS = {
    b"PAR1": (PARQUET,),
    b"ARROW1": (ARROW,),
    b"\xff\xff\xff\xff": (ARROW,),
    b"\xd0\xcf\x11\xe0": (WORKBOOK,),
    b"PK\x03\x04": (WORKBOOK, TEXT),
}


def refuse_inapplicable(options: ReadOptions, *sources: Any, spared: Collection[str] = ()) -> None:
    """Refuse an option that applies to none of the sources, unless it is `spared` for another use."""
    SOURCE.refuse(options, *formats_of(options, *sources), spared=spared)


def formats_of(options: ReadOptions, *sources: Any) -> list[str]:
    """The sources' cases of `SOURCE`, until each of the options has found a use.

    There are none if a source can't be opened, since reading it gives the better message.
    """
    if options == ReadOptions():
        return []
    found: dict[str, None] = {}
    with suppress(HundredfoldError, *READ_ERRORS):
        for case in (case for source in sources for case in _formats(source)):
            found[case] = None
            if not SOURCE.unused(options, found):
                break
        return list(found)
    return []


def _formats(source: Any) -> Iterator[str]:
    """What each file or table of the source may be."""
    if isinstance(source, Mapping):
        for table in source.values():
            yield from _formats(table)
    elif not isinstance(source, str | os.PathLike):
        yield MEMORY
    elif is_database(source):
        yield DATABASE
    else:
        filesystem, path = locate(os.fspath(source))
        inside = [] if filesystem.get_file_info(path).is_file else below(filesystem, path)
        tables = [file.path for file in inside if file.is_file and TABLE_FILE.search(file.base_name)]
        for file in tables or find(filesystem, path, path)[1]:
            with filesystem.open_input_file(file) as opened:
                yield from _of_file(opened.read(16), file.rpartition("/")[2].lower().split(".")[1:])


def _of_file(start: bytes, endings: list[str]) -> tuple[str, ...]:
    if database_engine(start):
        return (DATABASE,)
    if start.startswith(b"PK\x03\x04") and endings and endings[-1].startswith(("xls", "ods")):
        return (WORKBOOK,)
    text = JSON if {"json", "jsonl", "ndjson"} & set(endings) else TEXT
    return next((cases for mark, cases in _FORMATS.items() if start.startswith(mark)), (text,))
