"""Whether the rows of one session, customer or other owner follow each other as they do in the source."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.columns import Column
from generator.evaluation import fidelity
from generator.evaluation.alignment import align
from generator.evaluation.coding import code
from generator.evaluation.scores import Score, unmeasured

FEWEST_STEPS = 100
_MOST_OWNERS, _MOST_COLUMNS = 3, 50


def sequence(
    source: pa.Table,
    columns: Sequence[Column],
    is_sampled: bool,
    by_owner: Callable[[str, list[str]], pa.Table | None],
) -> Score | None:
    """Errors in rows per owner, in the gaps between its times, and in each column beside its value before.

    `by_owner` gives the named columns of all output rows of some owners, or None if that takes too long.
    There is no score if no identifier repeats.
    """
    owners = [c for c in columns if c.identifies and c.present.sum() - c.distinct >= FEWEST_STEPS]
    if not owners:
        return None
    if is_sampled:
        return unmeasured("sequence", "the source was sampled, which tears sequences; raise --sample-rows")
    times = [c for c in columns if c.dated]
    time = [max(times, key=lambda c: c.distinct).name] if times else []
    names = [c.name for c in columns if not c.minted and c.name not in time][:_MOST_COLUMNS]
    errors: dict[str, fidelity.Error] = {}
    for owner in owners[:_MOST_OWNERS]:
        if (output := by_owner(owner.name, [*time, *names])) is None:
            return unmeasured("sequence", "needs every row of the output; give --read-all, and files")
        errors |= errors_by(source, output, owner.name, time, names)
    return fidelity.mean_error("sequence", errors)


def errors_by(
    source: pa.Table, output: pa.Table, owner: str, time: list[str], names: list[str]
) -> dict[str, fidelity.Error]:
    """The errors for one column of owners. `time` names the column that orders their rows, if any does."""
    pairs = {n: align(source[n].combine_chunks(), output[n].combine_chunks()) for n in (*time, *names)}
    clock = pairs[time[0]] if time and pairs[time[0]].output is not None else None
    real = _Steps(source[owner].combine_chunks(), clock.source if clock else None)
    made = _Steps(output[owner].combine_chunks(), clock.output if clock else None)

    def distance(a: np.ndarray, b: np.ndarray) -> fidelity.Error:
        if not (len(a) > 1 and len(b)):
            return fidelity.Error(100.0 * (len(a) > 1), 0)
        return fidelity.shape_error(code("", pa.array(a), pa.array(b), len(b)))

    errors = {f"rows per {owner}": distance(real.sizes, made.sizes)}
    if clock:
        errors[f"gaps in {time[0]} by {owner}"] = distance(real.gaps, made.gaps)
    for name in names if len(made.before) else ():
        coded = code(name, pairs[name].source, pairs[name].output, len(output))
        before = replace(coded, source=coded.source[real.before], output=coded.output[made.before])
        after = replace(coded, source=coded.source[real.after], output=coded.output[made.after])
        errors[f"{name} by {owner}"] = fidelity.pair_error(before, after)
    return errors


class _Steps:
    """Each two rows of an owner that are next in time, or in no order without one. Owners come shuffled."""

    def __init__(self, owners: pa.Array, times: pa.Array | None) -> None:
        random, coded = np.random.default_rng(0), owners.dictionary_encode()
        rows = random.permutation(np.flatnonzero(owners.is_valid().to_numpy(zero_copy_only=False)))
        owner = random.permutation(len(coded.dictionary))[coded.indices.take(rows).to_numpy()]
        moments = np.zeros(len(rows)) if times is None else _moments(times)[rows]
        order = np.lexsort((moments, owner))
        same = np.diff(owner[order]) == 0
        self.sizes = np.bincount(owner)
        self.before, self.after = rows[order][:-1][same], rows[order][1:][same]
        gaps = np.diff(moments[order])[same]
        self.gaps = gaps[~np.isnan(gaps)]


def _moments(times: pa.Array) -> np.ndarray:
    """Floats, with NaN for null. A date that is written as a number or as text keeps its order."""
    if pa.types.is_temporal(times.type):
        times = times.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    elif pa.types.is_string(times.type):
        times = pc.if_else(times.is_valid(), pc.rank(times, tiebreaker="dense"), None)
    return np.asarray(times.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
