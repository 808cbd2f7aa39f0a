"""A score beside what real rows would score, and the verdict that follows from the two."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

Verdict = Literal["good", "fair", "poor", "not measured"]
VERDICTS = get_args(Verdict)


@dataclass(frozen=True)
class Scale:
    """How to read a score. `good` and `fair` are how far it may lie on the bad side of real rows' score."""

    group: str
    meaning: str
    unit: str
    good: float
    fair: float
    higher_is_better: bool = False
    #: What a score takes, if it doesn't apply to every evaluation.
    needs: str = "a table that grows"


_LINKS = "a database with links between tables of some size"
SCALES = {
    "shape": Scale("Fidelity", "error in each column's distribution", "%", 0.5, 2),
    "pair": Scale("Fidelity", "error in each pair of columns", "%", 1, 3),
    "selectivity": Scale("Fidelity", "factor by which random filters miscount", "x", 0.1, 0.5),
    "distinct": Scale("Fidelity", "error in the number of distinct values", "%", 5, 20),
    "detection": Scale("Fidelity", "AUC of a classifier that tells the tables apart", "", 0.05, 0.2),
    "sequence": Scale(
        "Fidelity",
        "error in how an owner's rows follow each other",
        "%",
        2,
        5,
        needs="an identifier that repeats, or children with times",
    ),
    "copies": Scale("Closeness", "rows equal to a source row", "%", 1, 10),
    "repeats": Scale("Closeness", "rows equal to an earlier row", "%", 1, 10),
    "novelty": Scale("Closeness", "distance to the source; 0 for copies", "", 0.2, 0.8, True),
    "real_values": Scale(
        "Closeness",
        "real names, codes or texts that appear in the output",
        "%",
        1,
        10,
        needs="a column of rare names, codes or texts",
    ),
    "membership": Scale(
        "Closeness", "AUC of guessing who was in the source", "", 0.1, 0.25, needs="--holdout"
    ),
    "children": Scale("Joins", "error in the number of children per parent", "%", 1, 5, needs=_LINKS),
    "join_pair": Scale("Joins", "error in pairs of columns up to two links apart", "%", 2, 5, needs=_LINKS),
    "join_queries": Scale(
        "Joins", "factor by which random join queries miscount", "x", 0.15, 0.5, needs=_LINKS
    ),
}


@dataclass(frozen=True)
class Score:
    """`value` and `real` are None only where the tables don't allow the score, and `note` then says why."""

    name: str
    value: float | None
    real: float | None
    verdict: Verdict
    worst: tuple[str, ...] = ()
    note: str = ""

    @property
    def scale(self) -> Scale:
        return SCALES[self.name]

    def written(self, figure: float | None) -> str:
        return "-" if figure is None else f"{figure:.2f}{self.scale.unit}"


def verdict(name: str, value: float, real: float, noise: float = 0) -> Verdict:
    """`noise` is how far real rows would stray from `real` by chance."""
    scale = SCALES[name]
    excess = (real - value if scale.higher_is_better else value - real) - noise
    return "good" if excess <= scale.good else "fair" if excess <= scale.fair else "poor"


def judged(name: str, value: float, real: float, noise: float = 0, worst: tuple[str, ...] = ()) -> Score:
    """A measured score, with its verdict."""
    return Score(name, float(value), float(real), verdict(name, value, real, noise), worst)


def unmeasured(name: str, reason: str) -> Score:
    """A score that the tables don't allow."""
    return Score(name, None, None, "not measured", note=reason)


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    """Of those that were measured. There must be one."""
    return max((found for found in verdicts if found != "not measured"), key=VERDICTS.index)


def combined(name: str, parts: Mapping[str, tuple[Score, int]]) -> Score:
    """The weighted mean of one score over tables or links. It has the worst verdict, and names its causes."""
    figures = [(s.value, s.real, weight) for s, weight in parts.values() if s.value is not None]
    if not figures:
        return unmeasured(name, next(score.note for score, _ in parts.values()))
    values, reals, weights = np.array(figures).T
    value, real = (float(np.average(figure, weights=weights)) for figure in (values, reals))
    faults = {
        f"{part} ({score.written(score.value)} against {score.written(score.real)})": VERDICTS.index(
            score.verdict
        )
        * (weights.sum() + weight)
        for part, (score, weight) in parts.items()
        if score.value is not None
    }
    return Score(
        name, value, real, worst_verdict(score.verdict for score, _ in parts.values()), worst_of(faults)
    )


def worst_of(faults: Mapping[str, float]) -> tuple[str, ...]:
    """The names of the three largest faults above zero."""
    return tuple(name for name in sorted(faults, key=lambda name: -faults[name])[:3] if faults[name] > 0)
