"""Self-contained pages. The templates escape every value, and a page may load nothing and run nothing."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from generator.distributions import Profile, profile
from generator.errors import HundredfoldError
from generator.evaluation.coding import written
from generator.evaluation.database.report import DatabaseEvaluation
from generator.evaluation.pages import comparisons, fits
from generator.evaluation.pages.diagram import draw
from generator.evaluation.pages.drawing import short
from generator.evaluation.report import Evaluation

_SHOWN_ROWS, _WORST_PAIRS, _CELL_CHARACTERS = 8, 10, 60
_PLOTS, _PLOTS_PER_DATABASE, _PLOTS_PER_TABLE = 48, 100, 8


def page_file(place: str) -> Path:
    """Where a page will go, with its folder made. Asked before the work, so that none is wasted."""
    path = Path(place).expanduser()
    if "://" in place or place.endswith(("/", os.sep)) or path.is_dir():
        raise HundredfoldError("--html needs the name of a local file, such as report.html.")
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise HundredfoldError(f"{place} exists and isn't a page. Give --html a name that ends in .html.")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    if not (path.parent.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)):
        raise HundredfoldError(f"Can't write {place}. Give --html a file in a folder that you may write to.")
    return path


def evaluation_page(evaluation: Evaluation) -> str:
    columns = evaluation.compared
    pairs = sorted(evaluation.pairs.items(), key=lambda pair: -pair[1].value)
    return _render(
        "evaluation.html",
        evaluation=evaluation,
        columns=_overlays(evaluation, _PLOTS),
        heat_map=comparisons.heat_map(evaluation.pairs) if pairs else None,
        worst_pairs=pairs[:_WORST_PAIRS],
        scatters=[(a.name, b.name, comparisons.scatter(a, b)) for a, b in comparisons.strongest(columns)],
        tables={"Source": _rows(evaluation.source), "Output": _rows(evaluation.sample.table)},
    )


def database_page(evaluation: DatabaseEvaluation) -> str:
    """Each table shows its worst columns, and fewer of them the more tables there are."""
    judged = {t.name: t.evaluation for t in evaluation.tables.values() if t.evaluation and not t.is_kept}
    most = min(_PLOTS_PER_TABLE, _PLOTS_PER_DATABASE // max(1, len(judged)))
    plots = {name: _overlays(table, most, constants=False) for name, table in judged.items()}
    return _render("database.html", evaluation=evaluation, diagram=draw(evaluation), plots=plots)


def _overlays(
    evaluation: Evaluation, most: int, constants: bool = True
) -> list[tuple[str, Markup, list[str]]]:
    """Plots of the columns with the largest errors beyond chance, in the table's order."""
    excess = {name: error.value - error.real for name, error in evaluation.shapes.items()}
    if not constants:
        excess = {
            c.name: excess[c.name] for c in evaluation.compared if len(c.levels) > 1 or excess[c.name] > 0
        }
    worst = set(sorted(excess, key=excess.__getitem__, reverse=True)[:most])
    columns = [column for column in evaluation.compared if column.name in worst]
    if not (names := [column.name for column in columns]):
        return []
    fitted = profile(evaluation.source.select(names), kind={name: evaluation.kinds[name] for name in names})
    return [(column.name, *comparisons.overlay(column, fitted[column.name])) for column in columns]


def profile_page(profile: Profile) -> str:
    """Each column's histogram under its fitted curve, beside its Q-Q plot."""
    plots = [(column, fits.fit_plots(column)) for column in profile.columns if column.family]
    return _render("profile.html", profile=profile, plots=plots, colours=fits.COMPONENT_COLOURS)


def _rows(table: pa.Table) -> tuple[list[str], list[tuple[str | None, ...]]]:
    shown = table.take(list(range(0, len(table), -(-len(table) // _SHOWN_ROWS))))
    cells = [[short(written(cell), _CELL_CHARACTERS) if cell.is_valid else None for cell in c] for c in shown]
    return table.column_names, list(zip(*cells, strict=True))


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
