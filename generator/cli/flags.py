"""Turns groups of options into a command's flags."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo
from typer.core import TyperCommand

from generator.options.base import Options, Shown

Command = Callable[..., None]

#: The heading of the options that most people need, and of those that a command declares itself.
_MAIN = "Main options"
_MOST_NEEDED = (
    *("rows", "scale", "out", "format", "dialect", "table", "overwrite", "seed"),
    *("holdout", "queries"),
)
#: The headings of the other options, in the order that they are listed.
_HEADINGS = {
    "EvaluateOptions": "Sampling and thresholds",
    "ProfileOptions": "What is fitted",
    "RowOptions": "Which rows are made",
    "OutputOptions": "Files and clusters",
    "DatabaseOptions": "Loading into a database",
    "FitOptions": "What is learnt",
    "SchemaOptions": "Keys and links of a database",
    "ReadOptions": "Reading the source",
    "MachineOptions": "This machine",
}


class GroupedHelp(TyperCommand):
    """Lists a command's options under headings, the main ones first."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(str(param.metavar) for param in self.params if _is_argument(param)), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {
            h: [] for h in ("Arguments", _MAIN, *_HEADINGS.values())
        }
        # Click puts a command's own options first, but --rows and --out matter more than --dry-run.
        rank: dict[str | None, int] = {name: place for place, name in enumerate(_MOST_NEEDED)}
        for param in sorted(self.get_params(ctx), key=lambda param: rank.get(param.name, len(rank))):
            if _is_argument(param):
                sections["Arguments"].append((str(param.metavar), getattr(param, "help", "")))
            elif record := param.get_help_record(ctx):
                sections[getattr(param, "rich_help_panel", None) or _MAIN].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def _is_argument(param: Any) -> bool:
    return bool(param.param_type_name == "argument")


def with_flags(*groups: type[Options]) -> Callable[[Command], Command]:
    """Give a command one flag per option. It receives those that were typed as the mapping `given`."""
    fields = {name: field for group in groups for name, field in group.model_fields.items()}
    headings = {name: _HEADINGS.get(group.__name__) for group in groups for name in group.model_fields}
    flags = [_flag(n, field, None if n in _MOST_NEEDED else headings[n]) for n, field in fields.items()]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            typed = {name: value for name in fields if (value := values.pop(name)) not in (None, False, [])}
            joined = {name: ",".join(typed[name]) for name in typed if _holds_names(fields[name])}
            command(**values, given=typed | joined)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "given"]
        run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in [*own, *flags]}
        return run

    return decorate


def _holds_names(field: FieldInfo) -> bool:
    """Such a flag may be given several times: `--columns a --columns b` is `--columns a,b`."""
    return Shown("A,B") in field.metadata


def _flag(name: str, field: FieldInfo, heading: str | None) -> inspect.Parameter:
    """Values stay text here: the group converts them, as it does for a job file."""
    shown = [mark.placeholder for mark in field.metadata if isinstance(mark, Shown)]
    choices = [choice for choice in get_args(field.annotation) if isinstance(choice, str)]
    text = field.description or ""
    if choices and not shown:
        text += f" One of: {', '.join(choices)}."
    if (
        not field.is_required()
        and isinstance(field.default, str | int | float)
        and field.default is not False
    ):
        text += f" Default: {field.default}."
    repeats = _holds_names(field) or get_origin(field.annotation) in (list, dict)
    kind: Any = list[str] | None if repeats else str | None
    option = typer.Option(
        "--" + name.replace("_", "-"),
        help=text,
        metavar=None if field.annotation is bool else (shown or ["NAME"])[0],
        show_default=False,
        rich_help_panel=heading,
    )
    annotation = Annotated[bool if field.annotation is bool else kind, option]  # type: ignore[valid-type]
    default = False if field.annotation is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
