"""The moves of the walk among mixtures. Each takes components out, and names rows for new ones to hold."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from generator.frequencies import mid_ranks
from generator.kernels.distributions.components import ROWS, Bins


class State(NamedTuple):
    """A mixture with refined parameters."""

    components: np.ndarray  # a row of entries for each
    expected: np.ndarray  # by each component, in each bin
    misfit: float  # the negative log-likelihood, apart from a constant
    penalty: float  # for the parameters

    @property
    def energy(self) -> float:
        """Half the BIC, apart from a constant."""
        return self.misfit + self.penalty


class Change(NamedTuple):
    removed: list[int]  # components
    added: list[np.ndarray]  # for each new component, the rows of each bin that it should hold


def swap(bins: Bins, state: State, random: np.random.Generator) -> Change:
    """Give one component's rows to another family. The worse it fits them, the likelier."""
    rows = held(bins, state)
    chosen = _pick(np.sqrt(_misfits(rows, state.expected)), random)
    return Change([chosen], [rows[chosen]])


def add(bins: Bins, state: State, random: np.random.Generator) -> Change:
    """Cover a run of bins that hold more rows than expected. The greater the excess, the likelier."""
    expected = state.expected.sum(axis=0) + 1e-9
    excess = np.maximum(bins.counts - expected, 0) * np.isinf(bins.ceilings)
    runs = ((excess == 0) & (bins.counts > 0)).cumsum()
    deviances = np.bincount(runs, bins.counts * np.log1p(excess / expected) - excess)
    return Change([], [excess * (runs == _pick(deviances**2, random))])


def split(bins: Bins, state: State, random: np.random.Generator) -> Change:
    """Divide a component into a narrow and a wide one or, most often at a valley, a left and a right one."""
    shared = held(bins, state)
    chosen = _pick(_misfits(shared, state.expected), random)
    rows, expected = shared[chosen], state.expected[chosen]
    share = mid_ranks(rows) / rows.cumsum()[-1]
    if random.random() < 0.2:
        part = np.exp(-((4 * (share - random.uniform(0.3, 0.7))) ** 2))
    else:
        lack = np.maximum(expected - rows, 0) ** 2 / (expected + 1)
        part = share <= share[_pick(((lack + 1) * share * (1 - share)) ** 2, random)]
    return Change([chosen], [rows * part, rows - rows * part])


def drop(bins: Bins, state: State, random: np.random.Generator) -> Change:
    """Take a component out. The lighter it is, the likelier."""
    return Change([_pick(np.exp(-state.components[:, ROWS] / 2), random)], [])


def merge(bins: Bins, state: State, random: np.random.Generator) -> Change:
    """Give the rows of two components to one. The more they overlap, the likelier."""
    rows = held(bins, state)
    roots = np.sqrt(rows / (rows.sum(axis=1, keepdims=True) + 1e-9))
    overlaps = roots @ roots.T + 0.01  # Bhattacharyya's coefficients
    np.fill_diagonal(overlaps, 0)
    one, other = divmod(_pick(overlaps.ravel(), random), len(rows))
    return Change([one, other], [rows[one] + rows[other]])


def every_change(bins: Bins, state: State, most: int, random: np.random.Generator) -> Iterator[Change]:
    """Each swap, merge and drop, and as many random adds and splits as there are components."""
    rows = held(bins, state)
    for count in 1, 2:
        for places in combinations(range(len(rows)), count):
            yield Change(list(places), [rows[list(places)].sum(axis=0)])
    for place in range(len(rows)):
        if len(rows) > 1:
            yield Change([place], [])
        if len(rows) < most:
            yield from (add(bins, state, random), split(bins, state, random))


def held(bins: Bins, state: State) -> np.ndarray:
    """The rows of each bin, shared among the components by what each expects there."""
    expected = state.expected + 1e-100
    total = expected.sum(axis=0)
    # A cap may hold rows of its own, beyond those of the tail.
    counts = np.where(bins.ceilings < np.inf, np.minimum(bins.counts, total), bins.counts)
    return expected * (counts / total)


def _misfits(rows: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """A chi-squared statistic for each component."""
    return ((rows - expected) ** 2 / (rows + expected + 1)).sum(axis=1)


def _pick(weights: np.ndarray, random: np.random.Generator) -> int:
    """A position, with a chance in proportion to its weight."""
    totals = weights.cumsum()
    return min(int(totals.searchsorted(random.random() * totals[-1])), len(totals) - 1)
