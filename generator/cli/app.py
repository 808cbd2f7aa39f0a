"""The `hundredfold` command: its subcommands, its messages and its exit status."""

import gc
import logging
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from generator.cli.flags import GroupedHelp
from generator.errors import HundredfoldError
from generator.passwords import without_logins

#: Each command, with its line in `--help`.
COMMANDS = {
    "generate": "Grow a table or a database, into files or a database.",
    "inspect": "Show how a source is read, and the rules found in it.",
    "evaluate": "Judge an output against its source.",
    "fit": "Learn once, and save a model to generate from.",
    "profile": "Fit a distribution to each column of numbers.",
    "init": "Print a job file to edit.",
    "run": "Run a job file.",
    "load": "Load an output folder into a database.",
    "ddl": "Print the SQL that loads an output folder.",
}
# typer exports only this subclass of it.
_UsageError: Any = typer.BadParameter.__base__


class _Commands(TyperGroup):
    """A usage error quotes what was typed, which may hold a password."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except _UsageError as error:
            error.message = _without_passwords(error.message)
            raise


def _without_passwords(message: str) -> str:
    """The message, in which each URL that was typed has lost its login."""
    for url in (word[word.index("://") :] for word in sys.argv[1:] if "://" in word):
        for typed in (url, repr(url)[1:-1]):
            message = message.replace(typed, without_logins(typed))
    return message


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"hundredfold {version('hundredfold')}")
        raise typer.Exit


@app.callback()
def hundredfold(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the release.")
    ] = False,
) -> None:
    """Turn a small real table or database into billions of realistic rows.

    \b
    To begin:
      hundredfold generate orders.csv --rows 10M --out out
      hundredfold generate shop.sqlite --scale 1000 --out big
      hundredfold generate --help
    """


for name, line in COMMANDS.items():
    app.command(name, cls=GroupedHelp, short_help=line)(getattr(import_module(f"generator.cli.{name}"), name))


def main() -> None:
    # numba's import makes a great many objects that last, and looking through them finds no garbage.
    gc.set_threshold(200_000)
    logging.basicConfig(format="%(message)s")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (HundredfoldError, OSError) as error:
        sys.exit(_without_passwords(f"Error: {error}"))
    finally:
        gc.freeze()  # Nor need they be looked through on the way out.
