"""What is learnt from a table, once."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128

from generator.columns import Column
from generator.errors import unknown
from generator.learning.skeleton import Skeleton
from generator.learning.steps import Steps
from generator.model.conditions import Condition, parse_conditions
from generator.options.fit import FitOptions
from generator.rules import Rule
from generator.source.origin import Origin

#: Raised whenever a release makes other rows from the same model, so that no job mixes the two.
EDITION = 3


class Source(NamedTuple):
    """The table that a model was learnt from."""

    table: pa.Table
    #: Each row's class, or -1 if a condition leaves the row out.
    classes: np.ndarray


@dataclass(frozen=True)
class SourceFacts:
    """All that a model needs to know about a source that it may not hold."""

    #: Its columns and rules, as `inspect --json` prints them.
    description: dict[str, Any]
    #: The rows in each class, among those that the output resembles, and its label.
    class_sizes: list[int]
    class_labels: list[str]
    #: The rows of an output at scale 1. They are more than the model saw if the source was sampled.
    rows_at_scale_one: float
    #: The bytes of a mean row in memory, and of the widest.
    mean_row: int
    widest_row: int


@dataclass(eq=False)
class TableModel:
    """Base rows, and how to blend them. They are stand-ins or the source's own rows, by the method."""

    options: FitOptions
    facts: SourceFacts
    #: The base rows: `variants` copies of one skeleton, one after the other.
    columns: list[Column]
    rules: list[Rule]
    #: Each base's class, or -1 for a row that is left out.
    classes: np.ndarray
    #: A line for each base, of the rows that it may be blended with, each as often as it should be.
    partners: np.ndarray
    #: How many times each row is a base in a pass, where the method favours the borders of classes.
    base_weights: np.ndarray
    #: Fitted distributions, by column and then by class; "all" stands for the whole column.
    curves: dict[str, dict[str, Any]]
    #: None in a model of stand-ins that was read from a file.
    source: Source | None
    #: The calibration of each blended column, once it is worked out.
    calibrations: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    #: The measured share of new rows that equal a source row, where the bases can't tell it.
    copied_share: float | None = None
    #: What binds the rows of a variant to each other.
    skeleton: Skeleton = field(default_factory=Skeleton)
    #: The source, if it is a database. It has no bearing on the rows.
    origin: Origin | None = None
    #: Blenders made so far, by what they take from the base.
    blenders: dict[object, Any] = field(default_factory=dict, repr=False)

    @property
    def description(self) -> dict[str, Any]:
        return self.facts.description

    @property
    def real_text(self) -> list[str]:
        """The columns whose text is the source's own."""
        return [column.name for column in self.columns if column.real_text]

    @property
    def variants(self) -> int:
        return self.columns[0].variants

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str) -> Column:
        """The column that a user has named."""
        if name not in self.by_name:
            raise unknown("column", name, self.by_name)
        return self.by_name[name]

    def class_label(self, code: int) -> str:
        """A class as a user would type it."""
        return self.facts.class_labels[code]

    @cached_property
    def conditions(self) -> list[Condition]:
        return parse_conditions(self.options.where, list(self.by_name))

    def steps(self, extra: tuple[Rule, ...] = ()) -> Steps:
        """The steps of the model's rules and of these."""
        rules = [rule for rule in (*self.rules, *extra) if not rule.held_within(self.options.target)]
        return Steps(self.columns, rules)

    @cached_property
    def digest(self) -> str:
        """Equal for two models only if all that decides their rows is."""
        facts = [self.options.model_dump(mode="json"), self.facts.description, self.curves]
        digest = xxh3_128(json.dumps(facts).encode())
        for array in (self.classes, self.partners, self.base_weights, *self.skeleton.stored()[1].values()):
            digest.update(np.ascontiguousarray(array).data)
        for column in self.columns:
            digest.update(column.codes.data)
            digest.update(column.identity())
        return digest.hexdigest()

    @property
    def fingerprint(self) -> str:
        return in_this_edition(self.digest)


def in_this_edition(digest: str) -> str:
    """A model's fingerprint, which differs wherever its rows might."""
    return xxh3_128(f"{EDITION} {digest}".encode()).hexdigest()
