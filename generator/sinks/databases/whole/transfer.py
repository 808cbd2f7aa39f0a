"""What the loaders of a whole database share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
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
    def check_rights(self, plan: Plan) -> None:
        """Refuse a target that this user may not write to, and leave it as it is."""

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
    #: Takes a connection and an `Advance`.
    work: Callable[..., object]
    rows: int = 0


class StagedTransfer(Transfer):
    """Rows go to a server's staging tables in steps, which a later run of the same load doesn't repeat."""

    @abstractmethod
    def enter(self, connection: Any, line: str) -> bool:
        """Add a line to the ledger, in the caller's transaction, and say whether it is new."""

    @abstractmethod
    def copy(self, name: str, stretch: Stretch, connection: Any, advance: Advance) -> None: ...

    def copying(self, plan: Plan, name: str) -> list[Step]:
        """The steps that copy a table's rows. They don't depend on the number of connections."""
        rows, number = plan.tables[name], list(plan.tables).index(name)
        length = rows.count if is_sequential(rows) else rows_in(rows, BATCH_BYTES) * BATCHES_PER_COMMIT
        return [
            Step(f"stretch {number} {start}", partial(self.copy, name, (start, stop)), stop - start)
            for start, stop in stretches(rows, max(1, length))
        ]

    def cost(self, plan: Plan, name: str) -> float:
        """About how much work a table is, in bytes to copy."""
        return plan.tables[name].size

    def dominant(self, plan: Plan) -> list[str]:
        """The tables that are more than one connection's share of the work."""
        costs = {name: self.cost(plan, name) for name in plan.largest_first}
        share = sum(costs.values()) / connections(self.threads)
        return [name for name, cost in costs.items() if cost > share]

    def is_shared(self, plan: Plan, name: str, steps: Sequence[Step]) -> bool:
        """Whether all connections copy a table. Otherwise its rows go in order, over one."""
        return len(steps) >= _STRETCHES_TO_SHARE * connections(self.threads) and name in self.dominant(plan)

    def take(self, series: Sequence[Sequence[Step]]) -> None:
        """Each series runs in order, beside the others. Each step is a transaction."""

        def work(connection: Any, steps: Sequence[Step], advance: Advance) -> None:
            for step in steps:
                advance(0)
                with connection.transaction():
                    self.perform(step, connection, advance)

        in_parallel(self.database, self.connection, self.threads, iter(series), work, self.progress)

    def perform(self, step: Step, connection: Any, advance: Advance) -> None:
        """In the caller's transaction, unless the ledger has it."""
        if self.enter(connection, step.line):
            step.work(connection, advance)
        else:
            advance(step.rows)
