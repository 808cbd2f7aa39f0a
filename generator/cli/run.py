"""`hundredfold run`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from generator.cli.flags import with_flags
from generator.cli.generate import DryRun
from generator.cli.progress import report
from generator.options.machine import MachineOptions
from generator.options.output import OutputOptions
from generator.options.rows import RowOptions


@with_flags(RowOptions, OutputOptions, MachineOptions)
def run(
    job: Annotated[Path, typer.Argument(metavar="JOB", help="A YAML job file, such as `init` prints.")],
    given: dict[str, Any],
    dry_run: DryRun = False,
) -> None:
    """Make the tables of a job file, in order. The flags below take the place of its keys.

    \b
    Examples:
      hundredfold run job.yaml
      hundredfold run job.yaml --dry-run
      hundredfold run job.yaml --rows 1000 --out trial
      hundredfold run job.yaml --parts 8 --part 3
    """
    from generator.job.file import read_job
    from generator.job.load import load_folder
    from generator.job.run import check_sources_kept, check_table, estimate_table, write_table

    tables = read_job(job, given)
    for table in tables:
        check_table(table)
    for index, table in enumerate(tables):
        if not dry_run:
            # Not sooner, since an earlier table may have to make this one's source.
            check_sources_kept(table, tables[:index])
            report(partial(write_table, table), table.out)
            if table.load:
                url = table.load.url
                report(partial(load_folder, table.out, url, table.load, table.threads), url)
        elif estimate := estimate_table(table, tables[:index]):
            typer.echo(estimate)
