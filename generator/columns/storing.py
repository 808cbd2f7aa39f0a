"""A column as a model file holds it: JSON facts and flat arrays, from which it is restored with no learning.

| Fact | Holds |
|---|---|
| `form` | A name of `_FORMS` |
| `name`, `reason`, `variants`, `common_ticks` | As on the column |
| the attributes that `_FORMS` lists for the form | As on the column, through `values.learnt.packed` |
| `unit` | A number's or a time's, as a numerator and a denominator, or null |

| Array | Holds |
|---|---|
| `type`, `minted_type` | Nothing: it is an empty Arrow array of that type |
| `levels`, `codes` | The distinct ticks, rising, and each row's place among them |
| any other | What a fact `{"array": NAME}` stands for |
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from generator.columns.category import Category
from generator.columns.coded_time import Clock, DateCode
from generator.columns.column import Column
from generator.columns.measure import Measure
from generator.columns.minted import Entity, Key, Minted, Text
from generator.columns.number import Exact, Float, Rounded
from generator.columns.time import Moment, Time
from generator.columns.written_time import WrittenMoment
from generator.values.learnt import Arrays, is_rising, packed, require, require_indices, unpacked
from generator.values.minter import Minter

_MEASURE = ("blended", "step")
_MOMENT = (*_MEASURE, "zone", "leap", "monthly", "open_hours")
_MINTED = ("values", "per_row", "source_distinct", "stream", "minter")
_FORMS: dict[str, tuple[type[Column], tuple[str, ...]]] = {
    "category": (Category, ("values", "ranked")),
    "exact": (Exact, _MEASURE),
    "rounded": (Rounded, (*_MEASURE, "scale", "odd_ticks", "odd_values")),
    "float": (Float, _MEASURE),
    "time": (Time, _MEASURE),
    "moment": (Moment, _MOMENT),
    "clock": (Clock, (*_MEASURE, "width", "odd_codes")),
    "datecode": (DateCode, (*_MOMENT, "by_month", "odd_codes")),
    "written moment": (WrittenMoment, (*_MOMENT, "separator", "suffix")),
    "key": (Key, _MINTED),
    "entity": (Entity, _MINTED),
    "text": (Text, _MINTED),
}
_FORM_OF = {kind: form for form, (kind, _) in _FORMS.items()}


def stored(column: Column) -> tuple[dict[str, Any], Arrays]:
    form = _FORM_OF[type(column)]
    arrays: Arrays = {"type": pa.nulls(0, column.type), "levels": column.levels, "codes": column.codes}
    facts: dict[str, Any] = {"form": form}
    for name in ("name", "reason", "variants", "common_ticks", *_FORMS[form][1]):
        facts[name] = packed(getattr(column, name), name, arrays)
    if isinstance(column, Measure):
        facts["unit"] = column.unit and list(column.unit.as_integer_ratio())
    if isinstance(column, Minted):
        arrays["minted_type"] = pa.nulls(0, column.minted_type)
    return facts, arrays


def restored(facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray | pa.Array]) -> Column:
    """The inverse of `stored`. Raises ValueError for damage, since kernels don't check their indices."""
    try:
        return _restored(facts, dict(arrays))
    except (ArithmeticError, AttributeError, LookupError, TypeError, pa.ArrowException) as error:
        raise ValueError(f"a column is incomplete: {error!r}") from None


def _restored(facts: Mapping[str, Any], arrays: dict[str, Any]) -> Column:
    kind, held = _FORMS[facts["form"]]
    column = kind.__new__(kind)
    for name in ("name", "reason", "common_ticks", *held):
        setattr(column, name, unpacked(facts[name], arrays))
    column.type, levels, codes, variants = (
        arrays["type"].type,
        arrays["levels"],
        arrays["codes"],
        facts["variants"],
    )
    require_indices(levels, np.int64 if column.measured else np.int32, 2**63, "ticks", -(2**63))
    require_indices(codes, np.int32, len(levels), "a column's codes")
    counts = np.bincount(codes, minlength=len(levels))
    require(is_rising(levels) and counts.all() and variants >= 1, "a column's ticks")
    if isinstance(column, Measure):
        column.unit = facts["unit"] and Fraction(*facts["unit"])
        require(column.step >= 1 and (column.unit is None or column.unit > 0), "a column's steps")
    column.set_levels(levels, codes, counts, variants)
    if isinstance(column, Moment):
        require(column.open_hours.shape == (7 * 24,), "open hours")
    if isinstance(column, Minted):
        column.minted_type = arrays["minted_type"].type
        require(isinstance(column.minter, Minter) and column.source_distinct > 0, "a column's looks")
        require(len(column.values) in (0, column.source_distinct), "a column's values")
        require_indices(levels[column.nullable :], np.int32, column.serials_per_copy, "a column's ticks")
    elif isinstance(column, Category):
        require_indices(levels[column.nullable :], np.int32, len(column.values), "a column's ticks")
    return column
