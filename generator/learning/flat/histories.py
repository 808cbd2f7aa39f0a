"""Finding whose events a table holds, and what orders them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from generator.columns import Column
from generator.columns.links import fixes
from generator.columns.time import DAY, Time
from generator.kernels.ticks import NULL
from generator.learning.database.people import tells_order
from generator.learning.database.running_totals import RunningTotal, find_running_totals
from generator.learning.flat import evidence
from generator.learning.sequences import LEAST_LENGTH, Sequences, owner_numbers
from generator.rules.rule import BY_CHANCE, quoted

#: Evidence is sought in whole owners with about this many rows in all.
_SAMPLE_ROWS = 20_000
#: No more owners, and no more times, are tried.
_MOST_TRIED = 3


class History(NamedTuple):
    """The columns that make sequences of a table's rows."""

    #: Whose a row is. Without any, the table is one sequence.
    owner: tuple[Column, ...]
    #: What orders an owner's rows: a counter, a time, or a date and a time of day. Else they stand in order.
    order: tuple[Column, ...]
    #: The time of each event, if they have one.
    time: Column | None

    def __str__(self) -> str:
        owner, order = (", ".join(map(quoted, columns)) for columns in (self.owner, self.order))
        return f"sequence({' '.join(filter(None, [owner, order and f'by {order}']))})"

    def tells_owners(self) -> bool:
        """Whether a key's owners have events, rather than being one axis of a full grid of numbers."""
        lengths = np.bincount(owner_numbers(self.owner, np.arange(len(self.order[0].codes))))
        return bool(self.time or np.ptp(lengths))

    def sequences(self, rows: np.ndarray) -> Sequences:
        """Those of these rows. Rows without an owner have no neighbours."""
        owners = owner_numbers(self.owner, rows)
        if len(self.order) < 2:
            return Sequences(owners, self.order[0].ticks[rows].astype(np.int64) if self.order else None)
        seconds = sum(cast(Time, column).seconds(column.ticks[rows]) for column in self.order)
        return Sequences(owners, np.where(self.order[0].present[rows], seconds, NULL))


class Histories:
    """Tries the likely owners and orders of a table, and takes the one with evidence."""

    def __init__(self, columns: Sequence[Column], may_grow: Callable[[Column], bool]) -> None:
        """`may_grow` tells the identifiers with few values, which become entities if they own sequences."""
        self.columns, self.may_grow, self.size = columns, may_grow, len(columns[0].codes)
        self.entities = [column for column in columns if column.identifies and not column.per_row]
        finest_first = sorted([*self.entities, *filter(may_grow, columns)], key=lambda c: -c.distinct)
        self.owners = [c for c in finest_first if c.present.sum() >= LEAST_LENGTH * c.distinct][:_MOST_TRIED]
        self.times = [
            time
            for time in list(filter(tells_order, columns))[:_MOST_TRIED]
            # A time that an entity fixes is that entity's, and no event's.
            if not any(owner.identifies and fixes(owner, time) for owner in self.owners)
        ]

    def of_key(self, key: Sequence[Column]) -> History | None:
        """A key holds one if a part is a time, or counts the rows that agree in the others."""
        by_time = [column for column in key if column in self.times]
        counters = [column for column in reversed(key) if column.numeric and not self.may_grow(column)]
        for order in by_time or counters:
            found = History(tuple(c for c in key if c is not order), (order,), order if by_time else None)
            rows = self._sample(found)
            sequences = found.sequences(rows)
            if by_time or evidence.is_regular(sequences):
                rising = (t for t in self.times if _rises(evidence.gaps(sequences, t.ticks[rows])))
                return found._replace(time=found.time or next(rising, None))
        return None

    def best(self, keyed: Sequence[History], others: Sequence[History]) -> History | None:
        """`keyed` are those of the keys that are kept, which need no more evidence. A ledger comes first."""
        tried = [*keyed, *others, *self._unkeyed()]
        ledgers = (found for found in tried if self.totals(found))
        return next(ledgers, None) or next((h for h in tried if h in keyed or self._is_shown(h)), None)

    def totals(self, history: History) -> list[RunningTotal]:
        """The running totals along its sequences."""
        free = {c.name for c in self.columns if c.numeric and c not in (*history.owner, *history.order)}
        if len(free) < 2:
            return []
        sequences = history.sequences(np.arange(self.size))
        return list(find_running_totals(self.columns, free, sequences))

    def _unkeyed(self) -> Iterator[History]:
        for owner in self.owners:
            yield from (History((owner,), (time,), time) for time in self.times)
            yield History((owner,), (), None)
        clocks = [column for column in self.columns if pa.types.is_time(column.type) and column.temporal]
        for time in self.times if not self.entities else ():
            steps = np.diff(time.ticks[time.present])
            if min((steps < 0).mean(), (steps > 0).mean()) < 0.01:  # A single series stands in its order.
                is_date = cast(Time, time).step >= cast(Time, time).per(DAY)
                yield History((), (time, *clocks[:is_date]), time)

    def _is_shown(self, history: History) -> bool:
        """Rows that can't get new owners would only be repeated, which is right for readings alone."""
        if not history.order:
            return False
        rows = self._sample(history)
        sequences = history.sequences(rows)
        others = [column for column in self.columns if column not in (*history.owner, *history.order)]
        if any(column in self.owners for column in history.owner):
            first = history.order[0]
            starts = [c for c in others if c.dated and c.type == first.type and _unit(c) == _unit(first)]
            own = [c.ticks[rows] for c in starts if c.present.all() and fixes(history.owner[0], c)]
            return evidence.comes_in_bursts(sequences, own) or evidence.has_memory(sequences, others, rows)
        return evidence.is_regular(sequences) and evidence.has_memory(sequences, others, rows)

    def _sample(self, history: History) -> np.ndarray:
        owners = owner_numbers(history.owner, np.arange(self.size))
        return np.flatnonzero(owners % -(-self.size // _SAMPLE_ROWS) == 0)[: 2 * _SAMPLE_ROWS]


def _rises(gaps: np.ndarray) -> bool:
    return bool(len(gaps) >= BY_CHANCE and (gaps >= 0).mean() >= 0.9 and (gaps > 0).mean() >= 0.25)


def _unit(column: Column) -> object:
    """What a tick is worth, which the type doesn't tell of times in text."""
    return cast(Time, column).unit if column.temporal else None
