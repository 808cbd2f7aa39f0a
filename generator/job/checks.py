"""Refusing a job before its model is fitted, which can take a while."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from pyarrow import fs

from generator.errors import HundredfoldError
from generator.job.shards import explained
from generator.model.archive import is_model
from generator.options.applicability import FOLDER, LOAD, OUTPUT, STREAM
from generator.options.database import DatabaseOptions
from generator.options.job import GENERATE_GROUPS
from generator.options.output import STANDARD_OUTPUT, OutputOptions
from generator.options.rows import Referred, RowOptions
from generator.options.source import ReadOptions
from generator.schema.sources import is_whole_database
from generator.sinks.folder import Folder
from generator.source.connections import Database, is_database
from generator.source.files import database_in
from generator.source.finding import find
from generator.source.lineage import is_same, reads
from generator.source.locations import locate, shown
from generator.source.outputs import MANIFEST, SHARD, TABLES

NEEDS_TABLE = "A database needs the name of a table. Give one with --table."


def check(given: Mapping[str, Any]) -> None:
    """Refuse bad options, options that the destination has no use for, and a folder of other data."""
    for group in GENERATE_GROUPS:
        group.among(given)
    output = OutputOptions.among(given)
    OUTPUT.refuse(output, case := output_case(output.out))
    OUTPUT.refuse(DatabaseOptions.among(given), case)
    if case == LOAD:
        Database.at(output.out).driver()
    elif case == FOLDER:
        with explained(output.out):
            if not (folder := Folder(output.out)).is_file() and TABLES in folder.sizes():
                return
            folder.owner()


def output_case(out: str) -> str:
    """Its case of `OUTPUT`. A folder named like a database file is refused."""
    if is_database(out):
        return LOAD
    if out.lower().endswith((".duckdb", ".sqlite", ".sqlite3", ".db")):
        raise HundredfoldError(
            f"{shown(out)} would be a folder. Name a database as duckdb:///FILE or sqlite:///FILE."
        )
    return STREAM if out == STANDARD_OUTPUT else FOLDER


def check_apart(source: str, given: Mapping[str, Any]) -> None:
    """Refuse an output that would replace its own source, or be read as part of it on resuming."""
    out = OutputOptions.among(given).out
    if is_database(out):
        check_unread(source, given, out, into := DatabaseOptions.among(given))
        check_named(source, given, into)
    elif not is_database(source) and out != STANDARD_OUTPUT:
        _check_folder_apart(source, out)


def check_named(source: str, given: Mapping[str, Any], into: DatabaseOptions) -> None:
    """Refuse to load a single table that has no name. What a model file holds shows only once it is open."""
    if into.table is None and not (is_model(source) or is_whole_database(source, given)):
        raise HundredfoldError(NEEDS_TABLE)


def check_unread(source: str, given: Mapping[str, Any], url: str, into: DatabaseOptions) -> None:
    """Refuse to replace a table that the source or a reference reads, or to load a whole database into
    its own source. `given` has their options."""
    if (
        into.table is None
        and source
        and (origin := database_in(source))
        and is_same(origin, Database.at(url))
    ):
        raise HundredfoldError(
            f"{Database.at(url)} is the source, which is only ever read. Give --out another database."
        )
    if into.if_exists != "replace" or into.table is None:
        return
    reading = ReadOptions.among(given)
    references = [Referred.parse(*pair).path for pair in RowOptions.among(given).reference.items()]
    for place, table, query in [
        (source, reading.source_table, reading.query),
        *((r, None, None) for r in references),
    ]:
        if (
            place
            and (origin := database_in(place))
            and reads(origin, table, query, Database.at(url), into.table)
        ):
            raise HundredfoldError(
                f"The job reads the table {into.table!r}, so replacing it would destroy the real rows. "
                "Choose another --table, or another database."
            )


def _check_folder_apart(source: str, out: str) -> None:
    folder, (filesystem, path) = Folder(out), locate(source)
    if filesystem.type_name != folder.filesystem.type_name:
        return

    def real(place: str) -> PurePath:
        return Path(place).resolve() if filesystem.type_name == "local" else PurePath(place)

    home = real(folder.path)
    overlaps = home.is_relative_to(real(path))
    # A missing source is reported when it is read. An earlier table of the job may yet write it.
    with suppress(HundredfoldError, OSError):
        is_folder = filesystem.get_file_info(path).type == fs.FileType.Directory
        if not (overlaps or is_folder) and MANIFEST in folder.sizes():
            beside = {file.name for file in map(real, find(filesystem, path, "")[1]) if file.parent == home}
            overlaps = any(map(SHARD.fullmatch, beside))
    if overlaps:
        raise HundredfoldError(
            f"The files written to {folder.shown} would replace or join those of the source, "
            f"{shown(source)}. Give --out a folder outside the source."
        )
