"""The result of an evaluation."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from generator.evaluation.coding import Coded
from generator.evaluation.fidelity import Error
from generator.evaluation.sampling import Sample
from generator.evaluation.scores import SCALES, Score
from generator.evaluation.validity import CHECKS, Finding, Rule
from generator.evaluation.workload import Comparison
from generator.options.evaluate import EvaluateOptions


@dataclass(frozen=True)
class Report(ABC):
    """What the evaluations of a table and of a database share. `report["shape"]` is a score's value."""

    scores: dict[str, Score]
    findings: list[Finding]
    rules: list[Rule] = field(repr=False)
    options: EvaluateOptions = field(repr=False)
    queries: list[Comparison] = field(default_factory=list, repr=False, kw_only=True)
    #: Each check of validity, and what it means.
    meanings: ClassVar[dict[str, str]] = CHECKS
    #: How to read the scores.
    legend: ClassVar[str] = '"Real rows" is what new rows of the real population would score.'

    def __getitem__(self, name: str) -> float | None:
        """None for a score that couldn't be measured, or doesn't apply."""
        if name in SCALES and name not in self.scores:
            return None
        return len(self.findings) if name == "findings" else self.scores[name].value

    @property
    def checks(self) -> dict[str, list[Finding]]:
        """The findings of every check, also of those that have none."""
        return {
            check: [finding for finding in self.findings if finding.check == check] for check in self.meanings
        }

    @property
    def groups(self) -> dict[str, list[Score]]:
        """The scores under their headings."""
        return {name: list(group) for name, group in groupby(self.scores.values(), lambda s: s.scale.group)}

    @property
    def missed(self) -> list[str]:
        """A sentence for each threshold that isn't met. A score that couldn't be measured meets none."""
        sentences = []
        for limits, sign, side in ((self.options.at_most, 1, "above"), (self.options.at_least, -1, "below")):
            for name, limit in limits.items():
                if name not in ("findings", *self.scores):
                    sentences.append(f"{name} was not measured: it needs {SCALES[name].needs}.")
                elif (value := self[name]) is None:
                    sentences.append(f"{name} was not measured: {self.scores[name].note}.")
                elif sign * value > sign * limit:
                    sentences.append(f"{name} is {value:.4g}, {side} the limit of {limit:g}.")
        return sentences

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            **{name: self[name] for name in ["findings", *self.scores]},
            "missed": self.missed,
            "validity": [asdict(finding) for finding in self.findings],
            "rules": [asdict(rule) for rule in self.rules],
            "scores": [asdict(score) for score in self.scores.values()],
            "queries": [asdict(query) | {"remark": query.remark} for query in self.queries],
        }

    @property
    @abstractmethod
    def summary(self) -> str:
        """What was judged, in a sentence or two."""

    @abstractmethod
    def to_html(self) -> str:
        """One page that needs no other file and no network."""


@dataclass(frozen=True)
class Evaluation(Report):
    """The report on one table. `shapes` and `pairs` hold the errors behind two of its scores."""

    kinds: dict[str, str] = field(repr=False)
    shapes: dict[str, Error] = field(repr=False)
    pairs: dict[tuple[str, str], Error] = field(repr=False)
    source: pa.Table = field(repr=False)
    #: More than `source` has, if that is a sample.
    source_rows: int = field(repr=False)
    #: The source's rows in the order that `compared` has them in.
    order: np.ndarray = field(repr=False)
    sample: Sample = field(repr=False)
    compared: list[Coded] = field(repr=False)

    @property
    def uncompared(self) -> list[str]:
        """Keys, entities and free text. They are meant to be new, so their distributions aren't compared."""
        return [name for name in self.kinds if name not in self.shapes]

    @property
    def summary(self) -> str:
        new = f" Meant to be new, so not compared by value: {', '.join(self.uncompared)}."
        return f"{self.sample}{new if self.uncompared else ''}"

    def to_dict(self) -> dict[str, Any]:
        sample = self.sample
        shapes = {name: {"shape": error.value, "real": error.real} for name, error in self.shapes.items()}
        return super().to_dict() | {
            "sampled": {
                "rows": len(sample.table),
                "scored": sample.scored,
                "of": sample.rows,
                "text": str(sample),
            },
            "columns": [{"name": n, "kind": kind, **shapes.get(n, {})} for n, kind in self.kinds.items()],
        }

    def to_html(self) -> str:
        from generator.evaluation.pages import evaluation_page

        return evaluation_page(self)
