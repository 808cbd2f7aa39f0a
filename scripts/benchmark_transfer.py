"""Compare growing a whole database into each engine with that engine's own import of the same rows.

    python -m scripts.benchmark_transfer sakila.sql --scale 1000 --engines postgres
    python -m scripts.benchmark_transfer chinook.sqlite --scale 100 --engines mysql duckdb sqlite

SOURCE is a PostgreSQL script or anything that `generate` takes. Run it from a checkout, on a quiet machine.
It starts servers of its own with default settings. Each time covers a whole command, with its indexes.
Hundredfold starts from a model file and makes the rows as it goes. The other way starts from ready files:
an uncompressed dump for `pg_restore -j 2`, and otherwise CSV or Parquet, with the script that `ddl` prints,
which builds the same keys and indexes. Only Hundredfold also gathers statistics. With --repeats, the two ways
take turns, and the table has the medians.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter

from generator.source.connections import Database
from scripts.benchmark_load import hundredfold
from tests import postgres
from tests.sinks.databases.clubs import ENGINES, ask, empty, run_script


def timed(command: list[str], fails: bool = False) -> tuple[float, float]:
    """Seconds, and the command's peak megabytes."""
    began, quiet = perf_counter(), [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0)
    if bool(status) != fails:
        sys.exit(f"Unexpected exit status from: {' '.join(command)}")
    return perf_counter() - began, usage.ru_maxrss / 1024


def fitted(source: str, scratch: Path) -> Path:
    """A model file. A script is run first, less its lines that make and choose a database."""
    if source.endswith(".sql"):
        script = Path(source).read_text().rpartition("\n\\c ")[2]
        client = [postgres.program("psql"), "-Xq", source := postgres.new_database()]
        subprocess.run(client, input=script, text=True, capture_output=True, check=True)
    subprocess.run(hundredfold("fit", source, "--out", model := scratch / "source.model"), check=True)
    return model


def new_target(engine: str, scratch: Path) -> str:
    """An empty database, with nothing still to be written for an earlier one."""
    url = postgres.new_database(durable=True) if engine == "postgres" else empty(engine, scratch)
    if engine == "postgres":
        postgres.query(url, "CHECKPOINT")
    os.sync()
    return url


def discard(url: str) -> None:
    """Drop a loaded database, so that no vacuuming or writing of it competes with the next load."""
    if (database := Database.at(url)).is_file:
        database.file.unlink()
        return
    server, _, name = url.rpartition("/")
    ask(f"{server}/{database.engine}", f"DROP DATABASE {name}{' (FORCE)' * (database.engine == 'postgres')}")


def write_files(engine: str, generate: list[str], loaded: str, files: str) -> None:
    if engine == "postgres":
        subprocess.run([postgres.program("pg_dump"), "-Fd", "-Z0", "-j2", "-f", files, loaded], check=True)
    else:
        timed([*generate, "--out", files, "--format", "parquet" if engine == "duckdb" else "csv"])


def own_import(engine: str, files: str, url: str) -> float:
    if engine == "postgres":
        return timed([postgres.program("pg_restore"), "-j2", "-d", url, files])[0]
    script = subprocess.check_output(hundredfold("ddl", files, "--dialect", engine), text=True)
    began = perf_counter()
    # In a process of its own, since a later child's peak memory would count what this one held.
    with ProcessPoolExecutor(1, get_context("fork")) as apart:
        apart.submit(run_script, url, script).result()
    return perf_counter() - began


def compare(engine: str, generate: list[str], scale: int, repeats: int, scratch: Path) -> str:
    """A line of the table. The first load, which may compile kernels, isn't counted."""
    for small in (1, max(1, scale // 10)):
        _, least = timed([*generate, str(small), "--out", url := new_target(engine, scratch)])
        discard(url)
    full, files, ours, theirs = [*generate, str(scale)], str(scratch / engine), [], []
    for _ in range(repeats):
        ours.append(timed([*full, "--out", url := new_target(engine, scratch)]))
        if not theirs:
            write_files(engine, full, url, files)
        discard(url)
        theirs.append(own_import(engine, files, url := new_target(engine, scratch)))
        discard(url)
    seconds, peak = map(median, zip(*ours, strict=True))
    return f"| {engine} | {seconds:.1f} | {median(theirs):.1f} | {peak:.0f} | {least:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("--scale", type=int, default=100)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=["postgres"])
    parser.add_argument("--repeats", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        generate = hundredfold("generate", fitted(given.source, scratch := Path(name)), "--scale")
        print(
            "| Engine | Hundredfold s | Own import s | Peak MB | Peak MB at a tenth |\n|---|---|---|---|---|"
        )
        for engine in given.engines:
            print(compare(engine, generate, given.scale, given.repeats, scratch), flush=True)


if __name__ == "__main__":
    main()
