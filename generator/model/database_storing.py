"""A database's model as the summary and the parts of a model file, and back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from generator.model import storing
from generator.model.archive import Part
from generator.model.database_checks import check_skeleton
from generator.model.database_model import Carried, DatabaseModel, GrownTable, LinkModel, Summed
from generator.options.fit import FitOptions
from generator.schema import Schema
from generator.schema.definition import Definition


def stored(model: DatabaseModel) -> tuple[dict[str, Any], dict[str, Part]]:
    """An array stands in the summary as the name of its part."""
    parts: dict[str, Part] = {}

    def put(array: Part | None) -> str | None:
        return None if array is None else _added(parts, f"skeleton/{len(parts)}", array)

    tables = []
    for place, (name, table) in enumerate(model.tables.items()):
        own, own_parts = storing.stored(table.model, with_source=False) if table.model else (None, {})
        parts |= {f"table {place}/{key}": part for key, part in own_parts.items()}
        carried = {key: [c.routes, put(c.orphans), put(c.rows)] for key, c in table.carried.items()}
        ranks = {key: put(array) for key, array in table.ranks.items()}
        arrays = {"shape": put(table.shape), "runs": put(table.runs), "ranks": ranks, "carried": carried}
        summed = {key: [s.function, s.link, put(s.values)] for key, s in table.summed.items()}
        tables.append(vars(table) | arrays | {"name": name, "model": own, "summed": summed})
    summary = {
        "options": model.options.model_dump(mode="json"),
        "description": model.description,
        "schema": model.schema.to_json(),
        "tables": tables,
        "links": [
            link._asdict() | {"rows": put(link.rows), "offsets": put(link.offsets)} for link in model.links
        ],
        "closed": model.closed,
        "digest": model.digest,
        "definition": model.definition and asdict(model.definition),
    }
    return summary, parts


def _added(parts: dict[str, Part], name: str, part: Part) -> str:
    parts[name] = part
    return name


def _table(facts: Mapping[str, Any], parts: Mapping[str, Any], own_parts: Mapping[str, Any]) -> GrownTable:
    return GrownTable(
        **{
            key: facts[key]
            for key in ("size", "grows", "share", "copied", "anchors", "orphans", "shifts", "independent")
        },
        shape=parts[facts["shape"]],
        runs=parts[facts["runs"]],
        model=facts["model"] and storing.restored(facts["model"], own_parts),
        carried={
            column: Carried(routes, orphans and parts[orphans], rows and parts[rows])
            for column, (routes, orphans, rows) in facts["carried"].items()
        },
        ranks={column: parts[name] for column, name in facts["ranks"].items()},
        summed={
            column: Summed(function, link, parts[values])
            for column, (function, link, values) in facts.get("summed", {}).items()
        },
    )


def restored(summary: Mapping[str, Any], parts: Mapping[str, Any]) -> DatabaseModel:
    """The inverse of `stored`. Raises ValueError where arrays don't match, since kernels check no index."""
    folders = storing.in_folders(parts)
    tables = {
        facts["name"]: _table(facts, parts, folders.get(f"table {place}", {}))
        for place, facts in enumerate(summary["tables"])
    }
    links = [
        LinkModel(**link | {key: parts[link[key]] for key in ("rows", "offsets")})
        for link in summary["links"]
    ]
    check_skeleton(tables, links)
    options, schema = FitOptions.parse(summary["options"]), Schema.from_json(summary["schema"])
    definition = summary.get("definition") and TypeAdapter(Definition).validate_python(summary["definition"])
    return DatabaseModel(
        options,
        schema,
        summary["description"],
        tables,
        links,
        summary["closed"],
        summary["digest"],
        definition,
    )
