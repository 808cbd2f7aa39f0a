"""Check that a whole database's load, killed again and again, ends as an undisturbed one does.

    python -m scripts.check_database_kills sakila.sql --scale 20 --kills 10

SOURCE is a PostgreSQL script or anything that `generate` takes. It starts servers of its own. Each kill is a
SIGKILL at a random moment, after which the target must show no table, or all of them loaded. The command is
then run again, and the rows and the schema are compared.

The process is stopped just before each kill, and the server is asked what its sessions are doing. A moment
when there are none doesn't count. Kills go on until each phase that the engine shows has had one.
"""

import argparse
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from generator.schema.declarations import STAGED, read_definition, read_tables
from generator.sinks.databases.whole.translation import table_sql
from generator.source.connections import Database
from scripts.benchmark_transfer import fitted, hundredfold, timed
from tests.sinks.databases.clubs import ENGINES, ask, empty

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
_NEEDED = {"postgres": {"rows", "indexes", "foreign keys"}, "mysql": {"rows"}}


def phases(url: str) -> set[str]:
    """What the load is doing. None of them unless it has begun."""
    if (database := Database.at(url)).is_file:
        file = database.file
        is_open = [*file.parent.glob(f".{STAGED}*/{file.name}"), *file.parent.glob(f"{file.name}-journal")]
        return {"writing"} if is_open else set()
    running = [sql for (sql,) in ask(url, _STATEMENTS[database.engine])]
    found = {phase for phase, pattern in _PHASES.items() for sql in running if re.search(pattern, sql)}
    return found or ({"between steps"} if running else set())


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


def killed(command: list[str], url: str, moment: float) -> set[str]:
    """Kill the command so many seconds after its load began, and give the phases that it was in."""
    with subprocess.Popen([*command, url], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not phases(url):
            time.sleep(0.05)
        time.sleep(moment)
        run.send_signal(signal.SIGSTOP)
        found = phases(url) if run.poll() is None else set()
        run.kill()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("--scale", default="20")
    parser.add_argument("--engine", choices=ENGINES, default="postgres")
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    chance, landed, seen = random.Random(given.seed), 0, Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        job = hundredfold("generate", fitted(given.source, Path(scratch)), "--scale", given.scale, "--out")
        whole, _ = timed([*job, calm := empty(given.engine, scratch)])
        expected = digests(calm), schema(calm)
        while landed < given.kills or _NEEDED.get(given.engine, set()) - seen.keys():
            if landed >= 3 * max(given.kills, 10):
                sys.exit(f"Some phase got no kill: {dict(seen)}. Give a larger --scale.")
            target, moment = empty(given.engine, scratch), chance.uniform(0, whole)
            if not (found := killed(job, target, moment)):
                whole = moment
                continue
            landed += 1
            seen.update(found)
            if not (left := digests(target)):
                timed([*job, target])
            if (left or digests(target)) != expected[0] or (not left and schema(target) != expected[1]):
                sys.exit(f"DIFFERENT after a kill during {', '.join(found)}.")
            print(
                f"Killed {moment:.1f} s into the load ({', '.join(sorted(found))}), with "
                f"{'all' if left else 'no'} tables showing: the same in the end.",
                flush=True,
            )
    print(f"{landed} kills, by phase: {dict(seen)}")


if __name__ == "__main__":
    main()
