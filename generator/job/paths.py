"""Making the paths in options absolute, so that they mean the same from any folder or machine."""

import os
from pathlib import Path

from generator.options.output import STANDARD_OUTPUT
from generator.options.rows import with_referred
from generator.source.connections import Database, is_database


def anchored(place: str, folder: Path) -> str:
    """A path, or a database file's URL, as seen from `folder`. Other URLs stay as they are."""
    if is_database(place) and (database := Database.at(place)).is_file:
        return str(Database(database.engine, anchored(database.place, folder)))
    if place == STANDARD_OUTPUT or "://" in place:
        return place
    return os.fspath(folder.absolute() / Path(place).expanduser())


def anchored_references(references: dict[str, str], folder: Path) -> dict[str, str]:
    return with_referred(references, lambda to: to._replace(path=anchored(to.path, folder)))
