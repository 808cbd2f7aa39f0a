"""Whether a classifier can tell the output from the source. Both tables arrive shuffled."""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from generator.evaluation.closeness import distances
from generator.evaluation.coding import Coded
from generator.evaluation.scores import Score, judged, unmeasured, verdict, worst_of

# Rows of each table in each half.
_FEWEST_ROWS, _MOST_ROWS = 50, 5_000
_COMPARISONS = 10**9
# Each split tries every bin of every column, so a wide table gets fewer bins.
_ALL_BINS = 10_000
# A near copy is this many times nearer to one half of the source than to the other.
_NEARER = 2


def detection(columns: Sequence[Coded]) -> Score:
    """Boosted trees learn from some rows of each table, and are scored on as many others."""
    affordable = min(_MOST_ROWS, isqrt(_COMPARISONS // len(columns)))
    rows = min(len(columns[0].source) // 2, len(columns[0].output) // 2, affordable)
    if rows < _FEWEST_ROWS:
        return unmeasured("detection", f"needs {2 * _FEWEST_ROWS} rows in each table")
    # These take half a second to import, which is a third of a small evaluation.
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.inspection import permutation_importance
    from sklearn.metrics import roc_auc_score
    from threadpoolctl import threadpool_limits

    train, test = _halves(columns, rows)
    made = np.repeat([False, True], rows)
    noise = 2 / np.sqrt(6 * rows)  # two standard errors of an AUC near 0.5
    blame, bins = {}, int(np.clip(_ALL_BINS // len(columns), 16, 255))
    with threadpool_limits(1, "openmp"):  # more threads only spin on a job this small
        trees = HistGradientBoostingClassifier(max_bins=bins, early_stopping=False, random_state=0).fit(
            train, made
        )
        auc = roc_auc_score(made, trees.decision_function(test))
        if verdict("detection", auc, 0.5, noise) != "good":
            few = slice(None, None, 1 + rows // 500)
            importances = permutation_importance(
                trees, test[few], made[few], scoring="roc_auc", n_repeats=1, random_state=0
            )
            blame = {
                c.name: importance
                for c, importance in zip(columns, importances.importances_mean, strict=True)
            }
    return judged("detection", auc, 0.5, noise, worst_of(blame))


def _halves(columns: Sequence[Coded], rows: int) -> list[np.ndarray]:
    """Each half has `rows` source rows, then `rows` output rows, among them the near copies of those.

    Split at random, a source row and its near copy would often land in different halves. The trees would
    learn one and be wrong about the other, which lowers the AUC and hides real differences.
    """
    halves = slice(rows), slice(rows, 2 * rows)
    first, second = (distances(columns, half, slice(2 * rows)) for half in halves)
    nearer_half = (first > _NEARER * second).astype(int) - (second > _NEARER * first)
    order = np.argsort(nearer_half, kind="stable")
    return [
        np.column_stack([np.concatenate([c.source[half], c.output[order[half]]]) for c in columns])
        for half in halves
    ]
