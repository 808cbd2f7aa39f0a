"""A job file, as the options of each of its tables."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from generator.errors import HundredfoldError
from generator.job import yaml_text
from generator.job.checks import output_case
from generator.job.paths import anchored, anchored_references
from generator.job.unused_keys import runnable, without, without_unused
from generator.options.applicability import FOLDER, OUTPUT
from generator.options.base import refuse_unknown
from generator.options.job import FileOptions, LoadOptions, TableOptions
from generator.options.output import STANDARD_OUTPUT
from generator.options.rows import with_referred
from generator.passwords import without_logins
from generator.source.connections import is_database
from generator.source.locations import inside, shown

log = logging.getLogger(__name__)

_SIZES = {"rows", "scale"}


def read_job(path: Path, overrides: Mapping[str, Any]) -> list[TableOptions]:
    """Every table is validated before any runs. `overrides` take the place of the file's keys."""
    top, entries = _parsed(path)
    shared = {key: value for key, value in top.items() if key not in FileOptions.model_fields}
    places = [f"{path}, table {n + 1}" if "tables" in top else str(path) for n in range(len(entries))]
    in_subfolders = len(entries) > 1 and "out" in overrides and output_case(overrides["out"]) == FOLDER
    # Each out of the file, and the subfolder of --out that takes its place.
    moved: dict[str, str] = {}
    tables: list[TableOptions] = []
    inherited: list[set[str]] = []
    for number, (entry, place) in enumerate(zip(entries, places, strict=True), 1):
        with blamed_on(place):
            keys = _merged(shared, own := _keys(entry, "A table"))
            table = _table(keys, overrides, path.parent)
            if in_subfolders:
                table = _in_subfolder(
                    table, anchored(str(keys.get("out", f"table_{number}")), path.parent), moved
                )
            if _target(table) in map(_target, tables):
                raise HundredfoldError(
                    "Standard output takes one table, and the job has several. Give --out a folder."
                    if overrides.get("out") == STANDARD_OUTPUT
                    else "An earlier table has the same out. Give each table its own."
                )
            tables.append(_redirected(table, overrides) if "out" in overrides else table)
            inherited.append(shared.keys() - own.keys() | overrides.keys())
    with blamed_on(str(path)):
        tables = without_unused(tables, inherited)
    for index, place in enumerate(places):
        with blamed_on(place):
            tables[index] = runnable(tables[index], tables[:index], overrides)
    return tables


def _parsed(path: Path) -> tuple[dict[str, Any], list[Any]]:
    """The file's keys, and each table's own."""
    try:
        with path.open("rb") as file:
            data = file.read(yaml_text.MOST_BYTES + 1)
    except OSError as error:
        raise HundredfoldError(
            f"Can't read the job file {path}: {error.strerror}. `hundredfold init SOURCE` prints one."
        ) from None
    with blamed_on(str(path)):
        parsed = yaml_text.parse(data)
        top = _keys({"tables": parsed} if isinstance(parsed, list) else parsed, "A job")
        refuse_unknown(top, FileOptions, TableOptions)
        return top, FileOptions.among(top).tables


@contextmanager
def blamed_on(where: str) -> Iterator[None]:
    try:
        yield
    except HundredfoldError as error:
        raise HundredfoldError(f"{where}: {without_logins(str(error))}") from None


def _table(keys: dict[str, Any], overrides: Mapping[str, Any], folder: Path) -> TableOptions:
    if "load" in keys:
        with blamed_on("Under load"):
            load = LoadOptions.parse(_keys(keys["load"], "This"))
        keys["load"] = load.model_copy(update={"url": anchored(load.url, folder)})
    table = TableOptions.parse(_merged(keys, overrides))
    paths = {
        "source": anchored(table.source, folder),
        "out": anchored(table.out, folder),
        "reference": anchored_references(table.reference, folder),
    }
    # A path typed on the command line is relative to the current folder.
    return table.model_copy(update={key: path for key, path in paths.items() if key not in overrides})


def _redirected(table: TableOptions, overrides: Mapping[str, Any]) -> TableOptions:
    """Without the file's keys that don't suit another --out. With another size too, the run is a trial."""
    unsuited = OUTPUT.unused(table, [output_case(table.out)]) - overrides.keys()
    if table.load and _SIZES & overrides.keys():
        log.warning(f"{shown(table.out)} is a trial, and won't be loaded. `hundredfold load` can load it.")
        unsuited.add("load")
    return without(table, unsuited)


def _in_subfolder(table: TableOptions, own_out: str, moved: dict[str, str]) -> TableOptions:
    """One of several tables under one --out. What it reads of earlier tables is read from there too."""

    def followed(place: str) -> str:
        for old, new in moved.items():
            if PurePath(place).is_relative_to(old):
                return "/".join([new, *PurePath(place).relative_to(old).parts])
        return place

    name = re.sub(
        r"[^\w-]", "_", (table.table or "table") if is_database(own_out) else PurePath(own_out).name
    )
    out = inside(table.out, name)
    if out in moved.values():
        out += f"_{len(moved) + 1}"
    changes = {
        "source": followed(table.source),
        "reference": with_referred(table.reference, lambda to: to._replace(path=followed(to.path))),
    }
    moved[out if own_out in moved or is_database(own_out) else own_out] = out
    return table.model_copy(update=changes | {"out": out})


def _keys(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise HundredfoldError(f"{what} is written as lines of `key: value`, with a space after the colon.")
    return {key: item for key, item in value.items() if not isinstance(item, yaml_text.Blank)}


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`rows` and `scale` replace each other, and `load` merges key by key."""
    replaced = _SIZES if _SIZES & over.keys() else set()
    merged = {key: value for key, value in under.items() if key not in replaced} | dict(over)
    if isinstance(under.get("load"), dict) and isinstance(over.get("load"), dict):
        merged["load"] = under["load"] | over["load"]
    return merged


def _target(table: TableOptions) -> tuple[str, str | None]:
    return os.path.normpath(table.out), table.table
