"""`hundredfold load`."""

from functools import partial
from typing import Annotated, Any

import typer

from generator.cli.flags import with_flags
from generator.cli.progress import report
from generator.options.database import DatabaseOptions
from generator.options.machine import MachineOptions


@with_flags(DatabaseOptions, MachineOptions)
def load(
    output: Annotated[str, typer.Argument(metavar="OUTPUT", help="A folder that `generate` wrote.")],
    url: Annotated[str, typer.Argument(metavar="URL", help="The database, as in the examples.")],
    given: dict[str, Any],
) -> None:
    """Load the folder OUTPUT into PostgreSQL, MySQL, DuckDB or SQLite: all its tables and rows, or none.

    \b
    Examples:
      hundredfold load out postgresql://me@localhost/shop --table orders --primary-key id
      hundredfold load out duckdb:///shop.duckdb --table orders --if-exists replace
      hundredfold load more sqlite:///shop.db --table orders --if-exists append
      hundredfold load whole_shop postgresql://me@localhost/big
    """
    from generator.job.load import load_folder

    options, threads = DatabaseOptions.among(given), MachineOptions.among(given).threads
    report(partial(load_folder, output, url, options, threads), url)
