"""`hundredfold evaluate`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from generator.cli.flags import with_flags
from generator.options.evaluate import EvaluateOptions
from generator.options.schema import SchemaOptions
from generator.options.source import ReadOptions

if TYPE_CHECKING:
    from generator.evaluation import Report

THRESHOLD_MISSED = 3
_SHOWN_FINDINGS, _SHOWN_CONSTRAINTS = 5, 10
_COLOURS = {"good": "green", "fair": "yellow", "poor": "red"}


@with_flags(EvaluateOptions, SchemaOptions, ReadOptions)
def evaluate(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The real table or database.")],
    output: Annotated[str, typer.Argument(metavar="OUTPUT", help="The rows that imitate it.")],
    given: dict[str, Any],
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Also write a page with plots.")] = None,
) -> None:
    """Judge OUTPUT, from any tool, against the table or database SOURCE.

    \b
    Examples:
      hundredfold evaluate orders.csv out/
      hundredfold evaluate orders.csv out/ --html report.html
      hundredfold evaluate shop.sqlite big/ --queries reports.sql
      hundredfold evaluate train.csv out/ --holdout test.csv
      hundredfold evaluate orders.csv other.csv --at-most findings=0 --at-most shape=1
    """
    import generator

    if html:
        from generator.evaluation.pages import page_file

        page = page_file(html)
    evaluation = generator.evaluate(source, output, **given)
    if html:
        page.write_text(evaluation.to_html(), encoding="utf-8")
    if as_json:
        typer.echo(json.dumps(evaluation.to_dict(), indent=2, allow_nan=False))
    else:
        _print(evaluation)
    for sentence in evaluation.missed:
        typer.echo(f"Failed: {sentence}", err=True)
    if evaluation.missed:
        raise typer.Exit(THRESHOLD_MISSED)


def _print(evaluation: "Report") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from generator.evaluation import DatabaseEvaluation

    console = Console(markup=False, emoji=False, highlight=False)
    console.print(evaluation.summary)

    checks = Table(Column("Validity", min_width=11), "Verdict", Column(overflow="fold"), box=None)
    for check, findings in evaluation.checks.items():
        lines = [f"{finding.subject}: {finding.message}" for finding in findings[:_SHOWN_FINDINGS]]
        if len(findings) > _SHOWN_FINDINGS:
            lines.append(f"and {len(findings) - _SHOWN_FINDINGS} more, listed by --json and --html")
        verdict = Text("fail", "red") if findings else Text("pass", "green")
        checks.add_row(check, verdict, "\n".join(lines) or Text(evaluation.meanings[check], "dim"))
    console.print("", checks)

    for group, scores in evaluation.groups.items():
        figures = [Column(name, justify="right", no_wrap=True) for name in ("Output", "Real rows")]
        table = Table(Column(group, min_width=11), "Verdict", *figures, "", box=None)
        for score in scores:
            remark = Text(score.note or score.scale.meaning, "dim")
            if score.worst:
                remark = Text.assemble(remark, f"\nworst: {', '.join(score.worst)}")
            verdict = Text(score.verdict, _COLOURS.get(score.verdict, ""))
            table.add_row(score.name, verdict, score.written(score.value), score.written(score.real), remark)
        console.print("", table)

    console.print("", Text(evaluation.legend, "dim"), sep="\n")

    if isinstance(evaluation, DatabaseEvaluation):
        sizes = [Column(name, justify="right") for name in ("Rows", "In the source")]
        table = Table(Column("Table", min_width=11), "Verdict", *sizes, "", box=None)
        for result in evaluation.tables.values():
            verdict = Text(result.verdict, _COLOURS.get(result.verdict, ""))
            rows = f"{result.rows:,}", f"{result.source_rows:,}"
            table.add_row(result.name, verdict, *rows, Text(result.remark, "dim"))
        console.print("", table)
        if partly := evaluation.partly_checked:
            table = Table(Column("Constraint", min_width=11), Column(overflow="fold"), "Checked on", box=None)
            for constraint in partly[:_SHOWN_CONSTRAINTS]:
                table.add_row(constraint.check, constraint.subject, constraint.extent)
            if more := len(partly[_SHOWN_CONSTRAINTS:]):
                table.add_row("", f"and {more} more on a sample, listed by --json and --html")
            console.print("", table)

    if evaluation.queries:
        figures = [Column(name, justify="right", no_wrap=True) for name in ("Source", "Output", "Scaled")]
        table = Table(
            Column("Rows and time of query", overflow="fold"), *figures, Column(overflow="fold"), box=None
        )
        for query in evaluation.queries:
            scaled = str(query.scaled or "-")
            table.add_row(query.title, str(query.source), str(query.output), scaled, query.remark)
        console.print("", table)
