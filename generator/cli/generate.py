"""`hundredfold generate`."""

from typing import Annotated, Any

import typer

from generator.cli.flags import with_flags
from generator.cli.progress import report
from generator.errors import HundredfoldError
from generator.options.job import GENERATE_GROUPS

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Write nothing. Estimate size, time and each key's distinct values.")
]


@with_flags(*GENERATE_GROUPS)
def generate(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A table, a database or a model file.")],
    given: dict[str, Any],
    dry_run: DryRun = False,
) -> None:
    """Write any number of rows like those of SOURCE. If interrupted, the same command resumes.

    \b
    Examples:
      hundredfold generate orders.csv --rows 1B --out out
      hundredfold generate orders.csv --scale 100 --out out --format csv --compression zstd
      hundredfold generate shop.sqlite --scale 1000 --out big
      hundredfold generate orders.csv --rows 10M --out - | head
      hundredfold generate orders.model --rows 10B --out s3://lake/orders --parts 8 --part 3
      hundredfold generate orders.csv --rows 10M --out postgresql://me@localhost/shop --table orders
      hundredfold generate postgresql://localhost/small --scale 1000 --out postgresql://localhost/big
    """
    if source.lower().endswith((".yaml", ".yml")):
        raise HundredfoldError("A job file is no source. Start it with `hundredfold run`.")

    from generator.job.checks import check, check_apart

    check(given)
    check_apart(source, given)

    from generator.fitting.opening import open_model
    from generator.job import generate as job

    fit = open_model(source, given, for_rows=True)
    if dry_run:
        typer.echo(job.estimate(fit, given))
    else:
        report(lambda progress: job.generate(fit, given, progress), given["out"])
