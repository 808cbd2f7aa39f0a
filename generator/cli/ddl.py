"""`hundredfold ddl`."""

from typing import Annotated, Any

import typer

from generator.cli.flags import with_flags
from generator.options.database import DatabaseOptions, DialectOptions


@with_flags(DialectOptions, DatabaseOptions)
def ddl(
    output: Annotated[str, typer.Argument(metavar="OUTPUT", help="A folder that `generate` wrote.")],
    given: dict[str, Any],
) -> None:
    """Print the SQL that creates a table, or a database's tables, and loads the folder OUTPUT.

    \b
    Examples:
      hundredfold ddl out --dialect snowflake --table orders
      hundredfold ddl out --dialect duckdb --table orders | duckdb shop.duckdb
      hundredfold ddl whole_shop --dialect postgresql | psql shop
    """
    from generator.job.index import stored_database
    from generator.sinks.databases import ddl as single
    from generator.sinks.databases.whole import ddl as whole

    dialect, options = DialectOptions.among(given).dialect, DatabaseOptions.among(given)
    if database := stored_database(output):
        typer.echo(whole.script(*database, dialect, options.for_all_tables()))
    else:
        typer.echo(single.script(output, dialect, options))
