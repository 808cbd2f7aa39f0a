"""Check that a whole database's load, killed again and again, ends as an undisturbed one does.

    python -m scripts.check_database_kills sakila.sql --scale 20 --kills 10

SOURCE is a PostgreSQL script or anything that `generate` takes. It starts servers of its own. Each kill is a
SIGKILL at a random moment, after which the target must show no table, or all of them loaded. The command is
then run again, and the rows and the schema are compared.

The kills take turns among the phases that the engine shows. The process is stopped just before each, and the
server is asked what its sessions are doing. A kill that missed its phase is tried again.
"""

import argparse
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import cycle, islice
from pathlib import Path

from generator.schema.declarations import STAGED, read_definition, read_tables
from generator.sinks.databases.whole.translation import table_sql
from generator.source.connections import Database
from scripts.benchmark_transfer import fitted, hundredfold, timed
from tests.sinks.databases.clubs import ENGINES, empty

_STATEMENTS = {
    "postgres": "SELECT CASE state WHEN 'idle' THEN '' ELSE query END FROM pg_stat_activity"
    " WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'",
    "mysql": "SELECT coalesce(info, '') FROM information_schema.processlist"
    " WHERE db = DATABASE() AND id <> CONNECTION_ID()",
}
_PHASES = {
    "rows": r"^(COPY|LOAD DATA)|OVERRIDING SYSTEM VALUE",
    "indexes": r"CREATE (UNIQUE )?INDEX|ADD (CONSTRAINT \S+ )?(PRIMARY KEY|UNIQUE)",
    "statistics": r"^ANALYZE",
    "foreign keys": r"FOREIGN KEY|VALIDATE CONSTRAINT",
    "publishing": r"SET SCHEMA|^RENAME|RESET \(|setval",
}
# MySQL builds its indexes as the rows arrive. Of a file, all that shows is that it is being written.
_AIMS = {"postgres": ["rows", "indexes", "foreign keys"], "mysql": ["rows"]}
_POLL_SECONDS, _TRIES = 0.02, 10


@contextmanager
def watched(command: list[str], url: str) -> Iterator[tuple[subprocess.Popen[bytes], Callable[[], set[str]]]]:
    """Start a load. Yields its process, which is killed afterwards, and a function that tells its phases."""
    database = Database.at(url)

    def phases() -> set[str]:
        if database.is_file:
            folder, name = database.file.parent, database.file.name
            return {"writing" for mark in (f".{STAGED}*/{name}", f"{name}-journal") if any(folder.glob(mark))}
        running = [sql for (sql,) in connection.execute(_STATEMENTS[database.engine]).fetchall()]
        return {phase for phase, pattern in _PHASES.items() for sql in running if re.search(pattern, sql)}

    with (
        nullcontext() if database.is_file else database.connect() as connection,
        subprocess.Popen([*command, url], stderr=subprocess.DEVNULL) as run,
    ):
        try:
            yield run, phases
        finally:
            run.kill()


def durations(command: list[str], url: str) -> dict[str, float]:
    """Load undisturbed. Gives the seconds from the first sight of each phase to the last."""
    sightings = defaultdict(list)
    with watched(command, url) as (run, phases):
        while run.poll() is None:
            for phase in phases():
                sightings[phase].append(time.monotonic())
            time.sleep(_POLL_SECONDS)
    if run.returncode:
        sys.exit(f"The undisturbed load failed: {' '.join(command)} URL")
    return {phase: times[-1] - times[0] for phase, times in sightings.items()}


def killed(command: list[str], url: str, aim: str, moment: float) -> set[str]:
    """Kill a load so many seconds after a phase began, and give the phases that it was then in."""
    with watched(command, url) as (run, phases):
        while run.poll() is None and aim not in phases():
            time.sleep(_POLL_SECONDS)
        time.sleep(moment)
        run.send_signal(signal.SIGSTOP)
        return phases() if run.poll() is None else set()


def digests(url: str) -> dict[str, tuple[int, int]]:
    """Each table's number of rows, and a sum of their hashes that ignores their order."""
    database, found = Database.at(url), {}
    if database.is_file and not database.file.exists():
        return {}
    # A file that was left in mid-transaction is rolled back only by a writer.
    with database.connect(read_only=not database.is_file) as connection:
        for name, table in read_tables(connection, database.engine).tables.items():
            rows = connection.execute(f"SELECT * FROM {table_sql(table, database.engine)}").fetchall()
            found[name] = len(rows), sum(hash(repr(row)) for row in rows)
    return found


def schema(url: str) -> list[str]:
    return sorted(statement.sql for statement in read_definition(Database.at(url)).statements)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("--scale", default="20")
    parser.add_argument("--engine", choices=ENGINES, default="postgres")
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    chance, aims, seen = random.Random(given.seed), _AIMS.get(given.engine, ["writing"]), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        job = hundredfold("generate", fitted(given.source, Path(scratch)), "--scale", given.scale, "--out")
        lengths = durations(job, calm := empty(given.engine, scratch))
        expected = digests(calm), schema(calm)
        for aim in islice(cycle(aims), given.kills):
            for _ in range(_TRIES):
                target, moment = empty(given.engine, scratch), chance.uniform(0, lengths.get(aim, 0))
                if aim in (found := killed(job, target, aim, moment)):
                    break
            else:
                sys.exit(f"No kill landed during {aim}. Give a larger --scale.")
            seen.update(found)
            if not (left := digests(target)):
                timed([*job, target])
            if (left or digests(target)) != expected[0] or (not left and schema(target) != expected[1]):
                sys.exit(f"DIFFERENT after a kill during {', '.join(found)}.")
            print(
                f"Killed {moment:.2f} s after {aim} began, during {' and '.join(sorted(found))}, with "
                f"{'all' if left else 'no'} tables showing: the same in the end.",
                flush=True,
            )
    print(f"{given.kills} kills, by phase: {dict(seen)}")


if __name__ == "__main__":
    main()
