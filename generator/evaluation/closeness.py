"""How near the output's rows lie to the source's, and to each other. Both tables arrive shuffled."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from generator.arrays import is_text
from generator.errors import HundredfoldError
from generator.evaluation.alignment import Aligned, align
from generator.evaluation.coding import Coded, code
from generator.evaluation.coincidence import Matches, by_chance, matches, row_numbers
from generator.evaluation.scores import Score, judged, unmeasured, verdict
from generator.kernels.evaluation.closeness import nearest_distances
from generator.rules import Rule

_MISMATCH = 0.5
# The percentage of held-out rows that may equal a source row, beyond that of source rows with a twin.
_MOST_SHARED = 25
_PROBES = (200, 2_000)
_COMPARISONS, _MEMBER_COMPARISONS = 4 * 10**9, 4 * 10**10


def scores(columns: Sequence[Coded], rules: Callable[[], Iterable[Rule]]) -> list[Score]:
    """`copies`, `repeats` and `novelty`. `rules` finds the source's, and is called only if rows match often.

    A real row counts as a copy if it equals another source row. Repeats are among equally many rows.
    """
    source, output = _stacked(columns)
    rows = min(len(source), len(output))
    made, numbers = matches(source, output, rows), row_numbers(source)
    real = Matches(_twinned(numbers), 100 * (1 - len(np.unique(numbers[:rows])) / rows))
    chance = real
    if any(verdict(*figures) != "good" for figures in zip(Matches._fields, made, real, strict=True)):
        chance = Matches(*map(max, real, by_chance(columns, rules(), rows)))
    allowed = [
        share - usual + 2 * np.sqrt(share * (100 - share) / count)
        for share, usual, count in zip(chance, real, (len(output), rows), strict=True)
    ]
    # Of the rows that would be new if they were real, this share can't be.
    forced = (chance.copies - real.copies) / max(100 - real.copies, 1)
    return [*map(judged, Matches._fields, made, real, allowed), _novelty(columns, forced)]


def _stacked(columns: Sequence[Coded]) -> tuple[np.ndarray, np.ndarray]:
    """The codes of the source and of the output, each of shape (rows, columns)."""
    return np.column_stack([c.source for c in columns]), np.column_stack([c.output for c in columns])


def _twinned(numbers: np.ndarray) -> float:
    """The percentage of rows that share their number with another."""
    return float(100 * np.mean(np.bincount(numbers)[numbers] > 1))


def _novelty(columns: Sequence[Coded], allowed: float) -> Score:
    """The mean distance to the nearest source row, as a share of that from one source row to the next."""
    probes = slice(np.clip(_COMPARISONS // (len(columns) * len(columns[0].source)), *_PROBES))
    real = distances(columns, slice(None), probes, within_source=True).mean()
    if real == 0:
        return unmeasured("novelty", "source rows have equal twins, so real rows aren't new either")
    return judged("novelty", distances(columns, slice(None), probes).mean() / real, 1, allowed)


def membership(source: pa.Table, holdout: pa.Table, columns: Mapping[str, Aligned]) -> Score:
    """The AUC with which nearness to an output row tells source rows from real rows that were held out."""
    rows = min(len(source), len(holdout), _PROBES[1])
    random = np.random.default_rng(0)
    members, others = (random.permutation(len(table))[:rows] for table in (source, holdout))
    coded, both = [], []
    for name, pair in columns.items():
        own = source[name].combine_chunks() if is_text(source[name].type) else pair.source
        held = align(own, holdout[name].combine_chunks()) if name in holdout.column_names else None
        if held is None or held.output is None:
            raise HundredfoldError(
                f"The holdout has no column {name!r} like the source's. Give --holdout other real rows "
                "of the same table."
            )
        both.append(code(name, held.source, held.output.take(others), rows))
        if pair.output is not None and (made := align(held.source, pair.output).output) is not None:
            probes = pa.concat_arrays([held.source.take(members), held.output.take(others)])
            coded.append(code(name, made, probes.cast(made.type, safe=False), len(probes)))
    if not coded:
        return unmeasured("membership", "every column is a key, an entity or free text")
    real, held_out = _stacked(both)
    if matches(real, held_out, rows).copies > _twinned(row_numbers(real)) + _MOST_SHARED:
        return unmeasured(
            "membership", "the holdout's rows are in the source; split them off before generating"
        )
    from sklearn.metrics import roc_auc_score

    # The output stands in the place of the source here, as it is what is searched.
    searched = slice(_MEMBER_COMPARISONS // (2 * rows * len(coded)))
    auc = roc_auc_score(np.repeat([False, True], rows), distances(coded, searched, slice(None)))
    return judged("membership", auc, 0.5, 2 / np.sqrt(6 * rows))


def distances(
    columns: Sequence[Coded], rows: slice, probes: slice, within_source: bool = False
) -> np.ndarray:
    """From each of some output rows to the nearest of some source rows: numbers by rank, others by match.

    `within_source` measures from source rows to the nearest other one; both slices must then start at 0.
    """
    places = [(c, (c.ranks if c.ordered else np.arange(c.size)).astype(np.float32)) for c in columns]
    caps = np.array([1 if column.ordered else _MISMATCH for column in columns], np.float32)
    targets = np.array([at[c.source[rows]] for c, at in places])
    starts = np.array([at[(c.source if within_source else c.output)[probes]] for c, at in places])
    return nearest_distances(targets, starts, caps, within_source)
