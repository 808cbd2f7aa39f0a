"""A whole database into a DuckDB file that doesn't exist yet.

It is written under another name, so it needs no single transaction. Tables that don't refer to each other
are then loaded side by side, and DuckDB holds the uncommitted rows of only those.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import TopologicalSorter
from hashlib import sha256
from typing import Any

from generator.errors import HundredfoldError
from generator.schema.catalogues import read_catalogue
from generator.schema.declarations import STAGED
from generator.sinks.databases.staging import Advance, in_parallel
from generator.sinks.databases.whole.embedded import DuckDBTransfer
from generator.sinks.databases.whole.plan import Plan
from generator.source.connections import Database


@contextmanager
def drafted(database: Database) -> Iterator[Database]:
    """Yields a new file, which takes the database's place if the block succeeds.

    It has the same name in a folder of its own, since DuckDB names its catalogue after the file.
    """
    file = database.file.resolve()
    folder = file.with_name(f".{STAGED}{sha256(os.fsencode(file.name)).hexdigest()[:16]}")
    draft = Database(database.engine, str(folder / file.name))
    if draft.file.exists():
        _refuse_if_in_use(draft, database)
        shutil.rmtree(folder)
    folder.mkdir(exist_ok=True)
    try:
        yield draft
        if file.exists():
            raise HundredfoldError(f"Something else has made {file} meanwhile, so nothing was loaded.")
        # DuckDB would replay the log of a deleted database.
        file.with_name(f"{file.name}.wal").unlink(missing_ok=True)
        draft.file.rename(file)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _refuse_if_in_use(draft: Database, database: Database) -> None:
    """A draft that fails to open for another reason was only cut short by a kill."""
    try:
        with draft.connect():
            pass
    except HundredfoldError as error:
        if re.search("Could not set lock|used by another process", str(error)):
            raise HundredfoldError(f"Another load is writing {database}. Wait for it to end.") from None


class DraftTransfer(DuckDBTransfer):
    def run(self, plan: Plan) -> None:
        def load(connection: Any, name: str, advance: Advance) -> None:
            own = DuckDBTransfer(self.database, connection, self.threads, advance)
            own.begin(name)
            own.fill(plan.tables[name])
            connection.execute("COMMIT")
            # After the commit, an index is built in bulk and on all threads.
            own.execute([statement for statement in plan.at("index") if statement.table == name])

        self.execute(plan.at("before"))
        self.connection.execute("COMMIT")
        waiting = TopologicalSorter(dict.fromkeys(plan.tables, ()))
        for link in read_catalogue(self.connection, self.engine).schema.links:
            if link.child != link.parent:
                waiting.add(link.child, link.parent)
        waiting.prepare()
        while ready := waiting.get_ready():
            names = (name for name in plan.largest_first if name in ready)
            in_parallel(self.database, self.connection, self.threads, names, load, self.progress)
            waiting.done(*ready)
        # One at a time, since tables may share a sequence.
        for rows in plan.tables.values():
            self.advance_sequences(rows)
        self.finish(plan)
        self.connection.execute("CHECKPOINT")
