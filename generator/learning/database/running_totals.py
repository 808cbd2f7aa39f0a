"""A column that adds up another along each owner's sequence, as a balance does with its payments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple, cast

import numpy as np

from generator.columns import Column
from generator.columns.measure import Measure
from generator.learning.rule_steps import row_hashes
from generator.learning.sequences import Sequences
from generator.rules.rule import BY_CHANCE, Rule, Ticks, sample

#: The share of steps that must add up. Ledgers round, and book rows out of order.
_AGREEING = 0.9
_MOST_NUMBERS, _MOST_SIGNS = 12, 12
#: Amounts are traded in sequences up to this long, in this many rounds.
_LONGEST_TRADED, _TRADING_ROUNDS = 2000, 5
#: An amount that is too large is replaced by the first that fits, at these shares of its rank.
_SHRINKING = (0.97, 0.93, 0.87, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.15, 0.0)


class RunningTotal(NamedTuple):
    total: Measure
    amount: Measure
    #: The label that tells whether an amount is added or taken away, and the sign for each of its levels.
    label: Column | None
    signs: np.ndarray
    #: Whether each sequence starts from 0.
    from_zero: bool
    #: The orders between the total and other columns, such as an amount that never passes the balance.
    bounds: tuple[Rule, ...] = ()

    def bounded_by(self, rules: Iterable[Rule]) -> "RunningTotal":
        """Take over the orders among these rules. No other rule on the total can be kept beside it."""
        orders = (rule for rule in rules if not (rule.ties or rule.formula is rule) and rule.banned is None)
        return self._replace(bounds=tuple(rule for rule in orders if self.total.name in rule.names))

    def text(self, spell: Callable[[str], str]) -> str:
        sign = f" signed by {spell(self.label.name)}" if self.label else " negated" * bool(self.signs[0] < 0)
        return f"{spell(self.total.name)} = running_sum({spell(self.amount.name)}{sign})"

    @staticmethod
    def labels_among(columns: Iterable[Column]) -> list[str]:
        """The columns in which rows should be alike to trade amounts."""
        return [c.name for c in columns if not (c.minted or c.blended) and len(c.levels) <= 50]

    def signed(self, ticks: dict[str, np.ndarray]) -> np.ndarray:
        if self.label is None:
            return np.full(len(ticks[self.amount.name]), self.signs[0])
        return self.signs[
            np.searchsorted(self.label.levels, ticks[self.label.name]).clip(max=len(self.signs) - 1)
        ]

    def apply(self, ticks: dict[str, np.ndarray], sequences: Sequences, alike: Sequence[str] | None) -> None:
        """Work the totals out from the amounts.

        Amounts drawn one by one would let totals wander off. So at each position, the rows that agree in the
        `alike` columns trade amounts, to bring their totals near the ones that were drawn. None forbids that.
        """
        variants = len(ticks[self.total.name]) // len(sequences.owners)
        owners = (sequences.owners + (sequences.owners.max() + 1) * np.arange(variants)[:, None]).ravel()
        positions, signs = np.tile(sequences.positions, variants), self.signed(ticks)
        amounts, known = ticks[self.amount.name], ticks[self.total.name] != self.total.null
        drawn, order = np.nan_to_num(self.total.real(ticks[self.total.name])), np.lexsort((positions, owners))
        opening, first = np.zeros(owners.max() + 1), positions == 0

        def steps(rows: np.ndarray) -> np.ndarray:
            return np.asarray(signs[rows] * np.nan_to_num(self.amount.real(amounts[rows])))

        def totals() -> np.ndarray:
            sums, result = np.cumsum(own := steps(order)), opening[owners]
            result[order] += sums - (sums - own)[np.arange(len(order)) - positions[order]]
            return np.asarray(result)

        opening[owners[first]] = (drawn[first] - steps(first)) * (not self.from_zero)
        if alike is not None and positions.max() < _LONGEST_TRADED:
            groups = row_hashes([signs, amounts == self.amount.null, *(ticks[name] for name in alike)])
            by_position, wanted = np.argsort(positions, kind="stable"), drawn.copy()
            for round_ in range(_TRADING_ROUNDS):
                reached = opening.copy()
                for rows in np.split(by_position, np.flatnonzero(np.diff(positions[by_position])) + 1):
                    needs = (wanted[rows] - reached[owners[rows]]) * signs[rows]
                    by_need, by_size = (rows[np.lexsort((k, groups[rows]))] for k in (needs, amounts[rows]))
                    amounts[by_need] = amounts[by_size]
                    if round_ == _TRADING_ROUNDS - 1:
                        self._keep_in_bounds(ticks, rows, groups[rows], reached[owners[rows]], signs[rows])
                    reached[owners[rows]] += steps(rows)
                # The next round aims at the same totals, in an order that the amounts can reach.
                wanted[np.argsort(totals(), kind="stable")] = np.sort(drawn)
        ticks[self.total.name][known] = as_ticks(self.total, totals()[known])

    def _keep_in_bounds(
        self, ticks: Ticks, rows: np.ndarray, groups: np.ndarray, before: np.ndarray, signs: np.ndarray
    ) -> None:
        """Give a smaller amount to those of these rows that break a bound, or pass the source's lowest total.

        Each trades with a row of its group that can afford it. Failing that, it takes one without trading.
        """
        amounts = ticks[self.amount.name][rows]

        def broken(some: np.ndarray, tried: np.ndarray) -> np.ndarray:
            totals = as_ticks(self.total, before[some] + signs[some] * np.nan_to_num(self.amount.real(tried)))
            trial = {name: ticks[name][rows[some]] for rule in self.bounds for name in rule.names}
            trial |= {self.amount.name: tried, self.total.name: totals}
            return np.any([totals < self.total.low, *(rule.broken(trial) for rule in self.bounds)], axis=0)

        if not len(failing := np.flatnonzero(broken(np.arange(len(rows)), amounts))):
            return
        groups = row_hashes([groups, amounts < 0])
        order = np.lexsort((np.abs(amounts), groups))
        firsts, ranks = np.searchsorted(groups[order], groups), np.argsort(order)
        for trading, share in product((True, False), _SHRINKING):
            others = order[firsts[failing] + (share * (ranks - firsts)[failing]).astype(np.intp)]
            mended = ~broken(failing, amounts[others])
            if trading:
                alone = np.isin(np.arange(len(others)), np.unique(others, return_index=True)[1])
                mended &= alone & ~np.isin(others, failing) & ~broken(others, amounts[failing])
            own, amounts[failing[mended]] = amounts[failing[mended]], amounts[others[mended]]
            if trading:
                amounts[others[mended]] = own
            if not len(failing := failing[~mended]):
                break
        ticks[self.amount.name][rows] = amounts


def as_ticks(column: Measure, real: np.ndarray) -> np.ndarray:
    """Finite values as the nearest ticks that the column's type can hold, whatever its step."""
    ticks = (
        column.nearest(real)
        if column.unit is None
        else np.rint(real / float(column.unit)).clip(-(2**62), 2**62)
    )
    return ticks.astype(np.int64).clip(*column.limits())


def find_running_totals(
    columns: Sequence[Column], drawn: set[str], sequences: Sequences
) -> Iterator[RunningTotal]:
    rows, times = np.flatnonzero(sequences.previous >= 0), sequences.times
    if times is not None:  # Rows of one moment may be listed in any order.
        tied = np.zeros(len(times), bool)
        tied[rows[same := times[rows] == times[sequences.previous[rows]]]] = True
        tied[sequences.previous[rows[same]]] = True
        rows = rows[~tied[rows] & ~tied[sequences.previous[rows]]]
    if len(rows := rows[sample(len(rows), 5000)]) < BY_CHANCE:
        return
    numbers = [cast(Measure, c) for c in columns if c.numeric and c.distinct > 2][:_MOST_NUMBERS]
    labels = [c for c in columns if not c.minted and 1 < len(c.levels) <= _MOST_SIGNS]
    for total, amount in permutations(numbers, 2):
        if total.name not in drawn:
            continue
        with np.errstate(invalid="ignore"):  # Two infinities have no difference.
            change = total.real(total.ticks[rows]) - total.real(total.ticks[sequences.previous[rows]])
        size = np.nan_to_num(amount.real(amount.ticks[rows]))
        tick, typical = float(total.unit or 0), float(np.median(np.abs(size)))
        rounding = min(1.01 * tick, 1e-3 * typical)
        slack = rounding + 1e-9 * np.abs(change)
        fits = np.array([np.abs(change - sign * size) <= slack for sign in (1, -1)]) & (size != 0)
        if np.count_nonzero(fits.any(0)) < _AGREEING * max(BY_CHANCE, int(np.count_nonzero(size))):
            continue
        found = []
        for label in (None, *labels):
            codes, levels = (label.codes[rows], len(label.levels)) if label else (0 * rows, 1)
            votes = np.array([np.bincount(codes, line, levels) for line in fits])
            found.append((votes.max(0).sum(), label, 1 - 2 * votes.argmax(0)))
        agreeing, label, signs = max(found, key=lambda entry: entry[0])
        if agreeing >= _AGREEING * np.count_nonzero(size):
            first = np.flatnonzero(sequences.previous < 0)
            starts = np.isclose(*(np.abs(c.real(c.ticks[first])) for c in (total, amount)))
            yield RunningTotal(total, amount, label, signs, bool(starts.mean() >= _AGREEING))
            drawn = drawn - {total.name, amount.name}
