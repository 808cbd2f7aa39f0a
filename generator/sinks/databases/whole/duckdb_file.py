"""A whole database into a DuckDB file that doesn't exist yet.

It is written under another name, so it needs no single transaction. DuckDB checks a statement's keys on one
thread, so stretches of rows are inserted side by side, and committed in their order.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from hashlib import sha256
from threading import Event
from typing import Any

from generator.errors import HundredfoldError
from generator.schema.catalogues import read_catalogue
from generator.schema.declarations import STAGED
from generator.sinks.databases.batches import Stretch, is_sequential, stretches
from generator.sinks.databases.staging import Advance, in_parallel
from generator.sinks.databases.whole.embedded import DuckDBTransfer
from generator.sinks.databases.whole.plan import Plan
from generator.source.connections import Database

#: Whole row groups of DuckDB's, which it writes to the file and not to its log.
_PART_ROWS = 4 * 122_880
#: Seconds.
_PATIENCE = 0.1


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


@dataclass
class _Part:
    """The rows of one transaction."""

    name: str
    #: None for a table that must go whole.
    stretch: Stretch | None
    previous: "_Part | None" = None
    committed: Event = field(default_factory=Event)


class DraftTransfer(DuckDBTransfer):
    def run(self, plan: Plan) -> None:
        def load(connection: Any, part: _Part, advance: Advance) -> None:
            own, rows = (
                DuckDBTransfer(self.database, connection, self.threads, advance),
                plan.tables[part.name],
            )
            own.begin(part.name)
            own.insert(self.name(rows), rows, part.stretch) if part.stretch else own.fill(rows)
            while part.previous and not part.previous.committed.wait(_PATIENCE):
                advance(0)  # Raises if another connection has failed.
            connection.execute("COMMIT")
            part.committed.set()

        # A checkpoint after each commit would write the keys' indexes again and again.
        self.connection.execute("SET checkpoint_threshold = '1TB'")
        self.execute(plan.at("before"))
        self.connection.execute("COMMIT")
        waiting = TopologicalSorter(dict.fromkeys(plan.tables, ()))
        for link in read_catalogue(self.connection, self.engine).schema.links:
            if link.child != link.parent:
                waiting.add(link.child, link.parent)
        waiting.prepare()
        while ready := waiting.get_ready():
            parts = [part for name in plan.largest_first if name in ready for part in self._parts(plan, name)]
            in_parallel(self.database, self.connection, self.threads, iter(parts), load, self.progress)
            # After the commits, an index is built in bulk and on all threads. A checkpoint frees its memory.
            self.connection.execute("CHECKPOINT")
            self.execute([statement for statement in plan.at("index") if statement.table in ready])
            waiting.done(*ready)
        # One at a time, since tables may share a sequence.
        for rows in plan.tables.values():
            self.advance_sequences(rows)
        self.finish(plan)
        self.connection.execute("CHECKPOINT")

    def _parts(self, plan: Plan, name: str) -> Iterator[_Part]:
        rows, part = plan.tables[name], None
        is_whole = is_sequential(rows) or self.own_links(rows)
        for stretch in [None] if is_whole else stretches(rows, _PART_ROWS):
            yield (part := _Part(name, stretch, part))
