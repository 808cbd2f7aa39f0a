"""Loading a database server: rows go over parallel connections into a staging table, published at the end.

Each stretch of rows commits together with its line in a ledger, so a later run of the same load
knows exactly what is left to do.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from hashlib import sha256
from itertools import chain, islice
from threading import Event, Lock
from typing import Any, TypeVar

from generator.errors import HundredfoldError
from generator.sinks.databases.batches import Stretch, is_sequential, rows_in, stretches
from generator.sinks.databases.tables import Table
from generator.sinks.rows import Rows
from generator.source.connections import Database
from generator.threads import usable_cores

Task = TypeVar("Task")
#: Is told each number of rows just done.
Advance = Callable[[int], object]

BATCH_BYTES = 8 << 20
BATCHES_PER_COMMIT = 10
# A server allows 100 or so by default, for all its users.
MOST_CONNECTIONS = 16


class StagedLoad(ABC):
    """One load of one table, which is in `schema` on the server."""

    def __init__(self, connection: Any, rows: Rows, table: Table, schema: str) -> None:
        self.connection, self.rows, self.table = connection, rows, table
        self.batch_rows = rows_in(rows, BATCH_BYTES)
        self.stretch_rows = rows.count if is_sequential(rows) else self.batch_rows * BATCHES_PER_COMMIT
        self.target = table.sql(schema, table.parts[-1])
        self.digest = sha256(self.target.encode()).hexdigest()[:15]
        self.staging = table.sql(schema, f"_hundredfold_{self.digest}")
        self.ledger = table.sql(schema, f"_hundredfold_{self.digest}_done")
        layout = (rows.count, getattr(rows, "bounds", None), self.stretch_rows, table.columns, table.keys)
        #: Equal for two runs if one can go on with the other's staging table.
        self.mark = "Unfinished load " + sha256(repr((rows.fingerprint, layout)).encode()).hexdigest()

    def run(self, database: Database, threads: int | None, progress: Advance) -> None:
        self.prepare()
        try:
            in_parallel(
                database,
                self.connection,
                threads,
                stretches(self.rows, self.stretch_rows),
                self.copy,
                progress,
            )
            self.publish()
        except (HundredfoldError, self.connection.DataError, self.connection.IntegrityError):
            # The same rows would fail again. Any other interruption leaves them for the next run.
            self.discard()
            raise

    @abstractmethod
    def prepare(self) -> None:
        """Take the table's lock. Make the staging table and the ledger, or find an interrupted run's."""

    @abstractmethod
    def copy(self, connection: Any, stretch: Stretch, advance: Advance) -> None:
        """Stage a stretch, unless the ledger has it. Either way, `advance` is told of all its rows."""

    @abstractmethod
    def publish(self) -> None:
        """Put the staged rows into the table, or give them its name, in one step."""

    @abstractmethod
    def discard(self) -> None: ...


def connections(threads: int | None) -> int:
    return min(threads or usable_cores(), MOST_CONNECTIONS)


def in_parallel(
    database: Database,
    connection: Any,
    threads: int | None,
    tasks: Iterator[Task],
    work: Callable[[Any, Task, Advance], None],
    progress: Advance,
) -> None:
    """Work over this connection and further ones. Each takes the next task as it ends its last."""
    first = list(islice(tasks, connections(threads)))
    waiting, turn, stop = chain(first, tasks), Lock(), Event()

    def take() -> Task | None:
        with turn:
            return None if stop.is_set() else next(waiting, None)

    def advance(rows: int) -> None:
        if stop.is_set():
            raise CancelledError
        with turn:
            progress(rows)

    def work_on(connection: Any) -> None:
        with suppress(CancelledError):
            while (task := take()) is not None:
                work(connection, task, advance)

    with ExitStack() as stack:
        opened = [connection]
        # A server with no more connections to give is loaded over those that it gave.
        with suppress(*[] if database.is_file else [connection.OperationalError]):
            for _ in first[1:]:
                opened.append(stack.enter_context(closing(database.open())))
        pool = stack.enter_context(ThreadPoolExecutor(len(opened)))
        try:
            for worker in as_completed([pool.submit(work_on, each) for each in opened]):
                worker.result()
        except KeyboardInterrupt:
            # An index may take hours to build.
            for each in opened if database.engine == "postgres" else ():
                each.cancel_safe()
            raise
        finally:
            stop.set()
