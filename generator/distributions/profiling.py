"""The profile of a table: each column's fit, and what it tells about a target."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from generator.arrays import unwrap, wrap
from generator.columns import Column, recognise
from generator.columns.abilities import is_numeric
from generator.distributions.families import named
from generator.distributions.fitting import ColumnFit, fit_columns
from generator.distributions.information import groups, information
from generator.errors import unknown
from generator.options.base import refuse_unknown
from generator.options.machine import MachineOptions
from generator.options.profile import ProfileOptions
from generator.options.source import ReadOptions
from generator.source import read, source_rows
from generator.source.applicable import refuse_inapplicable
from generator.source.sampling import sample

_NO_MEASURE = {
    "category": "it holds labels",
    "text": "it holds text",
    "key": "it is a key",
    "entity": "it holds identifiers",
    "time": "it holds dates or times",
    "clock": "it holds times of day",
    "datecode": "it holds dates",
}
_PIECE = 2**20


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnProfile(ColumnFit):
    name: str
    kind: str
    information: float | None = None  # about the target, from 0 to 1

    def to_dict(self) -> dict[str, Any]:
        curve = ("family", "parameters", "bic", "aic", "log_likelihood")
        plain = ("name", *curve, "ks", "r2", "outliers", "poor", "reason", "kind", "rows", "nulls")
        return {key: getattr(self, key) for key in (*plain, "information", "evaluations")} | {
            "components": [component.to_dict() for component in self.components],
            "caps": list(self.caps),
            "atoms": [{"value": value, "rows": rows} for value, rows in self.atoms.items()],
            "runners_up": [{key: getattr(other, key) for key in curve} for other in self.runners_up],
        }


@dataclass(frozen=True)
class Profile:
    """`profile["price"]` is one column's."""

    columns: list[ColumnProfile]  # in the source's order
    rows: int
    target: str | None = None

    def __getitem__(self, name: str) -> ColumnProfile:
        columns = {column.name: column for column in self.columns}
        if name not in columns:
            raise unknown("column", name, columns)
        return columns[name]

    @property
    def ranking(self) -> list[ColumnProfile]:
        """The columns that tell most about the target first. Empty without a target."""
        scored = [column for column in self.columns if column.information is not None]
        return sorted(scored, key=lambda column: -(column.information or 0))

    def to_dict(self) -> dict[str, Any]:
        """What `hundredfold profile --json` prints."""
        return {"columns": [column.to_dict() for column in self.columns]}


def profile(source: Any, **options: Any) -> Profile:
    """Fit a distribution to each column of numbers in a path, glob, URL or in-memory table."""
    refuse_unknown(options, ProfileOptions, ReadOptions, MachineOptions)
    chosen, threads = ProfileOptions.among(options), MachineOptions.among(options).threads
    families = [family.name for family in named(chosen.families)]
    refuse_inapplicable(reading := ReadOptions.among(options), source)
    table = read(source, reading)
    columns = recognise(table, chosen.kind)
    told = {} if chosen.target is None else _information(columns, chosen.target)
    numbers = (column.real(column.ticks) for column in columns if is_numeric(column))
    effort: dict[str, Any] = {
        "search": chosen.search,
        "max_components": chosen.max_components,
        "seed": chosen.seed,
    }
    fits = iter(fit_columns(numbers, threads=threads, families=families, **effort))
    rows = _row_numbers(table)
    profiles = []
    for column in columns:
        fit = next(fits) if is_numeric(column) else _unfitted(column)
        fit = replace(fit, outliers=rows[fit.outliers].tolist())
        profiles.append(
            ColumnProfile(**vars(fit), name=column.name, kind=column.kind, information=told.get(column.name))
        )
    return Profile(profiles, len(table), chosen.target)


def _unfitted(column: Column) -> ColumnFit:
    reason = f"{_NO_MEASURE[column.kind]}, {column.distinct:,} distinct" if column.distinct else "it is empty"
    return ColumnFit(reason=reason, nulls=int(np.sum(~column.present)))


def _information(columns: list[Column], target: str) -> dict[str, float]:
    others = {column.name: column for column in columns}
    if target not in others:
        raise unknown("column", target, others)
    classes = groups(others.pop(target))
    return {name: information(groups(column), classes) for name, column in others.items()}


def _row_numbers(table: pa.Table) -> np.ndarray:
    """Where each row stands in the source. Sampling goes by position alone, so it can be replayed."""
    total = source_rows(table)
    numbers = (np.arange(start, min(start + _PIECE, total)) for start in range(0, total, _PIECE))
    kept, _ = sample((pa.Table.from_arrays([wrap(piece)], ["row"]) for piece in numbers), len(table))
    return unwrap(kept["row"].combine_chunks(), np.int64)
