"""What the loaders of a whole database share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from generator.options.database import DatabaseOptions
from generator.quoting import quoted
from generator.schema.declarations import read_tables
from generator.schema.definition import Definition, Statement
from generator.sinks.databases.batches import Stretch, is_sequential, rows_in, stretches
from generator.sinks.databases.staging import (
    BATCH_BYTES,
    BATCHES_PER_COMMIT,
    Advance,
    connections,
    in_parallel,
)
from generator.sinks.databases.tables import Table
from generator.sinks.databases.whole.conforming import ConformingRows
from generator.sinks.databases.whole.plan import Plan
from generator.sinks.databases.whole.translation import table_sql
from generator.source.connections import Database, message_of

log = logging.getLogger(__name__)

# With this many stretches to each connection, their interleaving on disk hardly shows in a table's order.
_STRETCHES_TO_SHARE = 8


class Transfer(ABC):
    """One load of a whole database, over a connection to its target."""

    def __init__(self, database: Database, connection: Any, threads: int | None, progress: Advance) -> None:
        self.database, self.connection, self.engine = database, connection, database.engine
        self.threads, self.progress = threads, progress

    def begin(self, job: str) -> bool:
        """Make the target this run's. True if an earlier run of this job had already loaded all its rows."""
        return False

    def target(self) -> Definition:
        return read_tables(self.connection, self.engine)

    def ask(self, query: str) -> Any:
        """A query's first row, or None."""
        return next(iter(self.connection.execute(query).fetchall()), None)

    @abstractmethod
    def run(self, plan: Plan) -> None: ...

    def name(self, rows: ConformingRows) -> str:
        return table_sql(rows.table, self.engine)

    def table(self, rows: ConformingRows) -> Table:
        """As a single table's loader sees it."""
        options = {"table": quoted(*rows.table.parts), "if_exists": "append"}
        return Table(rows.schema, self.engine, DatabaseOptions.parse(options))

    def attempt(self, statements: Sequence[Statement], execute: Callable[[str], object], errors: Any) -> None:
        """Make the views, triggers and the like that the target accepts, and name the others."""
        failures: dict[Statement, str] = {}
        # One may need another that comes later.
        while statements:
            failures = {}
            for statement in statements:
                try:
                    execute(statement.sql)
                except errors as error:
                    failures[statement] = message_of(error).splitlines()[0]
            statements = list(failures) if len(failures) < len(statements) else []
        for statement, reason in failures.items():
            log.warning(f"Not carried over: the {statement.kind} {statement.name} ({reason}).")


class Step(NamedTuple):
    """Work that a ledger records as done."""

    line: str
    work: Callable[[Any, Advance], object]
    rows: int = 0


class StagedTransfer(Transfer):
    """Rows go to a server's staging tables in steps, which a later run of the same load doesn't repeat."""

    @abstractmethod
    def enter(self, connection: Any, line: str) -> bool:
        """Add a line to the ledger, in the caller's transaction, and say whether it is new."""

    @abstractmethod
    def copy(self, name: str, stretch: Stretch, connection: Any, advance: Advance) -> None: ...

    def copying(self, plan: Plan) -> Iterator[list[Step]]:
        """A table's rows go in order, over one connection, unless there are very many."""
        for number, (name, rows) in enumerate(plan.largest_first()):
            length = rows.count if is_sequential(rows) else rows_in(rows, BATCH_BYTES) * BATCHES_PER_COMMIT
            steps = [
                Step(f"rows {number} {start}", partial(self.copy, name, (start, stop)), stop - start)
                for start, stop in stretches(rows, max(1, length))
            ]
            is_shared = len(steps) >= _STRETCHES_TO_SHARE * connections(self.threads)
            yield from ([step] for step in steps) if is_shared else [steps]

    def take(self, series: Sequence[Sequence[Step]]) -> None:
        """Each series runs in order, beside the others."""

        def work(connection: Any, steps: Sequence[Step], advance: Advance) -> None:
            for step in steps:
                advance(0)
                with connection.transaction():
                    step.work(connection, advance) if self.enter(connection, step.line) else advance(
                        step.rows
                    )

        in_parallel(self.database, self.connection, self.threads, iter(series), work, self.progress)
