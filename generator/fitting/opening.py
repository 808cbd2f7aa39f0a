"""What every command starts from: a source to learn from, or a model file."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.fitting.database import fit_database
from generator.fitting.database_reading import DatabaseReading
from generator.fitting.format_1 import migrated
from generator.fitting.reading import chosen, read_table
from generator.fitting.table import fit_table
from generator.model import archive, database_storing, storing
from generator.model.database_model import DatabaseModel
from generator.model.table_model import TableModel
from generator.options.applicability import METHOD, MODEL_FILE, ONE_TABLE, SCOPE, SOURCE, WHOLE_DATABASE
from generator.options.database import DatabaseOptions
from generator.options.fit import FitOptions
from generator.options.machine import MachineOptions
from generator.options.rows import RowOptions
from generator.options.schema import SchemaOptions
from generator.options.source import ReadOptions
from generator.rows.blending.blender import blender
from generator.rows.database.generators import asked_scale
from generator.rows.methods import METHODS
from generator.schema import is_whole_database, open_database
from generator.schema.declarations import read_definition
from generator.source import read
from generator.source.applicable import refuse_inapplicable
from generator.source.files import database_in
from generator.source.origin import Origin

Model = TableModel | DatabaseModel


def open_model(source: Any, given: Mapping[str, Any], for_rows: bool = False) -> Model:
    """Fit a source, or load a model file. Given other options, the table in a model file is fitted again.

    With `for_rows`, a request in `given` that a database can't meet is refused before the learning.
    """
    found, threads = _opened(source, given, for_rows), MachineOptions.among(given).threads
    if isinstance(found, Model):
        return found
    model = fit_database(found, threads) if isinstance(found, DatabaseReading) else fit_table(*found, threads)
    if archive.is_model(source):
        model.origin = load(source).origin
    elif isinstance(source, str | os.PathLike) and (database := database_in(os.fspath(source))):
        reading = ReadOptions.among(given)
        model.origin = Origin.of(database, reading.source_table, reading.query)
        if isinstance(model, DatabaseModel):
            model.definition = read_definition(database)
    return model


def describe(source: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The description that `open_model` would give its model, without the rest of the learning."""
    found = _opened(source, given)
    if isinstance(found, Model):
        return found.description
    return (
        read_table(*found, MachineOptions.among(given).threads) if isinstance(found, tuple) else found
    ).description()


def _read_database(source: Any, given: Mapping[str, Any], for_rows: bool) -> DatabaseReading:
    SCOPE.refuse(options := FitOptions.among(given), WHOLE_DATABASE)
    METHOD.refuse(options, options.method)
    if for_rows:
        SCOPE.refuse(DatabaseOptions.among(given), WHOLE_DATABASE)
        asked_scale(RowOptions.among(given))
    schema, tables = open_database(source, given)
    if for_rows:
        asked_scale(RowOptions.among(given), schema)
    return DatabaseReading(schema, tables, given)


def _opened(
    source: Any, given: Mapping[str, Any], for_rows: bool = False
) -> Model | DatabaseReading | tuple[pa.Table, FitOptions]:
    reading = ReadOptions.among(given)
    spared = ["encoding"] if given.get("reference") else []
    if archive.is_model(source):
        SOURCE.refuse(reading, MODEL_FILE, spared=spared)
        return _reopened(load(source), given)
    refuse_inapplicable(reading, source, spared=spared)
    if is_whole_database(source, given):
        return _read_database(source, given, for_rows)
    SCOPE.refuse(SchemaOptions.among(given), ONE_TABLE)
    METHOD.refuse(options := FitOptions.among(given), options.method)
    return chosen(read(source, reading), options, options.one_per), options


def _reopened(stored: Model, given: Mapping[str, Any]) -> Model | tuple[pa.Table, FitOptions]:
    """The model itself, or its source and the options to fit that with, if `given` changes any."""
    scope = WHOLE_DATABASE if isinstance(stored, DatabaseModel) else ONE_TABLE
    SCOPE.refuse(FitOptions.among(given), scope)
    SCOPE.refuse(schema := SchemaOptions.among(given), scope)
    options = FitOptions.among(stored.options.model_dump() | dict(given))
    METHOD.refuse(FitOptions.among(given), options.method)
    changed = [name for name, value in options if value != getattr(stored.options, name)]
    changed += schema.model_dump(exclude_defaults=True)
    if not changed:
        return stored
    if isinstance(stored, DatabaseModel) or stored.source is None:
        raise HundredfoldError(
            f"--{changed[0].replace('_', '-')} changes what is learnt, and this model file holds no source "
            "rows to learn from. Give the original source in its place."
        )
    # The stored table is already cut by its own `one_per` column, which `columns` may have left out.
    one_per = None if options.one_per == stored.options.one_per else options.one_per
    return chosen(stored.source.table, options, one_per), options


def to_bytes(model: Model, with_source: bool = False) -> bytes:
    """A model as its file holds it. One of stand-ins leaves its source out, unless asked not to."""
    # Making the blenders works out the calibrations, which are to be stored.
    if isinstance(model, DatabaseModel):
        for table in model.tables.values():
            if table.model:
                blender(table.model, table.anchors)
        summary, parts = database_storing.stored(model)
    else:
        blender(model, model.skeleton.anchors)
        summary, parts = storing.stored(model, with_source or not METHODS[model.options.method].stand_ins)
    return archive.pack(summary | ({"origin": asdict(model.origin)} if model.origin else {}), parts)


def from_bytes(data: bytes) -> Model:
    with archive.unpacked(data) as (summary, parts):
        if summary["version"] == 1:
            return migrated(summary, parts)
        model: Model = (database_storing if "tables" in summary else storing).restored(summary, parts)
        model.origin = Origin(**summary["origin"]) if "origin" in summary else None
        return model


def save(model: Model, path: str | Path) -> None:
    archive.write(to_bytes(model), path)


def load(path: str | Path) -> Model:
    return from_bytes(archive.read(path))
