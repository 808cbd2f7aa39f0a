"""`hundredfold profile`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from generator.cli.flags import with_flags
from generator.options.machine import MachineOptions
from generator.options.profile import ProfileOptions
from generator.options.source import ReadOptions

if TYPE_CHECKING:
    from generator.distributions import ColumnProfile, Profile

_BARS = " ▁▂▃▄▅▆▇█"
_LISTED = 6


@with_flags(ProfileOptions, ReadOptions, MachineOptions)
def profile(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A table, or a database with --source-table.")
    ],
    given: dict[str, Any],
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Also write a page with plots.")] = None,
) -> None:
    """Fit a distribution to each column of numbers in SOURCE, and find its atoms and outliers.

    \b
    Examples:
      hundredfold profile orders.csv
      hundredfold profile orders.csv --families norm,lognorm,gamma --json
      hundredfold profile orders.csv --target returned --html profile.html
    """
    import generator

    if html:
        from generator.evaluation.pages import page_file, profile_page

        page = page_file(html)
    found = generator.profile(source, **given)
    if html:
        page.write_text(profile_page(found), encoding="utf-8")
    if as_json:
        typer.echo(json.dumps(found.to_dict(), indent=2, allow_nan=False))
    else:
        _print(found)


def _print(found: "Profile") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(markup=False, emoji=False, highlight=False)

    def section(title: str, lines: list[tuple[str, str]]) -> None:
        table = Table.grid(Column(min_width=10, overflow="fold"), Column(overflow="fold"), padding=(0, 2))
        table.pad_edge = True
        for label, text in lines:
            table.add_row(Text(_printable(label), "dim"), text)
        if lines:
            console.print(Text(_printable(title), "bold"), table, "")

    for column in found.columns:
        if column.family:
            section(column.name, [*_fit_lines(column), *_left_out(column)])
    section("Not fitted", [(column.name, _why(column)) for column in found.columns if not column.family])
    ranking = [(column.name, f"{column.information:6.1%}") for column in found.ranking]
    section(f"How much each column tells about {found.target}", ranking)


def _fit_lines(column: "ColumnProfile") -> Iterator[tuple[str, str]]:
    several = len(column.components) > 1
    fit = f"a mixture of {len(column.components)}" if several else str(column.components[0])
    yield "fit", f"Nothing fits well. The nearest is {fit}" if column.poor else fit
    for component in column.components if several else ():
        yield f"{100 * component.weight:9.3g}%", str(component)
    if cut := column.mixture.describe_caps():
        yield "cut off", cut
    yield "scores", f"KS {column.ks:.3f}, R2 {column.r2:.3f}, AIC {column.aic:,.1f}, BIC {column.bic:,.1f}"
    if column.runners_up and column.bic is not None:
        behind = [f"{curve.family} (BIC +{abs(curve.bic - column.bic):,.1f})" for curve in column.runners_up]
        yield "runners-up", ", ".join(behind)
    if drawn := column.histogram(32):
        tallest = max(drawn.observed.max(), drawn.expected.max())
        for label, rows in ("observed", drawn.observed), ("fitted", drawn.expected):
            heights = (max(round(8 * count / tallest), count >= 0.5) for count in rows.tolist())
            yield label, f"{drawn.edges[0]:.6g} |{''.join(_BARS[h] for h in heights)}| {drawn.edges[-1]:.6g}"


def _left_out(column: "ColumnProfile") -> Iterator[tuple[str, str]]:
    if column.nulls:
        yield "nulls", f"{column.nulls:,}"
    if column.atoms:
        commonest = sorted(column.atoms.items(), key=lambda atom: -atom[1])
        yield "atoms", _some([f"{value:.15g} ({rows:,} rows)" for value, rows in commonest])
    if column.outliers:
        yield "outliers", "row " + _some([str(row) for row in column.outliers])


def _why(column: "ColumnProfile") -> str:
    return "; ".join([str(column.reason), *(f"{label}: {text}" for label, text in _left_out(column))])


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)


def _some(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED:,} more" if items[_LISTED:] else "")
