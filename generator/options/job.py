"""The keys of a job file: every option of `generate`, and a few of its own."""

from typing import Any, Literal

from pydantic import Field, field_validator
from pydantic.json_schema import GenerateJsonSchema

from generator.options.base import Options, Place
from generator.options.database import DatabaseOptions
from generator.options.fit import FitOptions
from generator.options.machine import MachineOptions
from generator.options.output import OutputOptions
from generator.options.rows import RowOptions
from generator.options.schema import SchemaOptions
from generator.options.source import ReadOptions

GENERATE_GROUPS = (
    RowOptions,
    OutputOptions,
    DatabaseOptions,
    FitOptions,
    SchemaOptions,
    ReadOptions,
    MachineOptions,
)


class LoadOptions(DatabaseOptions):
    """The database that a table's files are loaded into."""

    url: Place = Field(
        description="postgresql://USER:${PASSWORD}@HOST/NAME, mysql://..., duckdb:///FILE or sqlite:///FILE."
    )


class TableOptions(
    RowOptions, OutputOptions, DatabaseOptions, FitOptions, SchemaOptions, ReadOptions, MachineOptions
):
    """One table of a job."""

    source: Place = Field(description="A table, a model file or a database URL.")
    load: LoadOptions | None = Field(None, description="Load the finished files into a database.")


class FileOptions(Options):
    version: Literal["1"] = Field("1", description="The version of the job file format.")
    tables: list[Any] = Field(
        [{}], min_length=1, description="Tables to make, in order. They share the keys beside this one."
    )

    @field_validator("version", mode="before")
    @classmethod
    def _known_version(cls, version: Any) -> Any:
        if version != "1":
            raise ValueError("this release reads version 1. Upgrade Hundredfold")
        return version


class _AsEditorsReadYaml(GenerateJsonSchema):
    """Hundredfold reads every scalar as text, while an editor takes `007` for a number."""

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def bool_schema(self, schema: Any) -> dict[str, Any]:
        return {"enum": [True, False, "yes", "no"]}

    def field_is_required(self, field: Any, total: bool) -> bool:
        """Any key may be given once, beside `tables`, in place of in each table."""
        return False

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    """What `generator/job/job.schema.json` holds."""
    table = TableOptions.model_json_schema(schema_generator=_AsEditorsReadYaml)
    own = FileOptions.model_json_schema(schema_generator=_AsEditorsReadYaml)["properties"]
    tables = {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/TableOptions"}}
    keys: dict[str, Any] = {
        name: {"$ref": f"#/$defs/TableOptions/properties/{name}"} for name in table["properties"]
    }
    keys["version"] = {"description": own["version"]["description"], "enum": [1, "1"]}
    keys["tables"] = {"description": own["tables"]["description"], **tables}
    return {
        "$schema": _AsEditorsReadYaml.schema_dialect,
        "title": "Hundredfold job",
        "anyOf": [{"type": "object", "properties": keys, "additionalProperties": False}, tables],
        "$defs": table.pop("$defs") | {"TableOptions": table},
    }
