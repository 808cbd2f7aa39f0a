"""Refusing an option for reading that no part of the source has a use for."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from generator.errors import HundredfoldError
from generator.options.applicability import ARROW, DATABASE, JSON, MEMORY, PARQUET, SOURCE, TEXT, WORKBOOK
from generator.options.source import ReadOptions
from generator.source.connections import is_database
from generator.source.files import READ_ERRORS
from generator.source.finding import JSON_FILE, TABLE_FILE, below, find
from generator.source.formats.signatures import DATABASES, Format, format_of
from generator.source.locations import locate

# Any other format holds text.
_CASES = {"parquet": PARQUET, "arrow": ARROW, "arrow stream": ARROW, "xls": WORKBOOK}
_CASES |= dict.fromkeys(DATABASES, DATABASE)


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
                yield from _of_file(format_of(opened), file)


def _of_file(found: Format, path: str) -> tuple[str, ...]:
    if found == "zip":
        return (WORKBOOK,) if path.lower().rpartition(".")[2].startswith(("xls", "ods")) else (WORKBOOK, TEXT)
    return (_CASES.get(found, JSON if JSON_FILE.search(path) else TEXT),)
