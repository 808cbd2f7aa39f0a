"""Conditions such as `age >= 30 and state in (CA, NY)`, and the source rows that meet them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import decoded, flags, is_text
from generator.errors import HundredfoldError, unknown
from generator.options.notation import Clause, any_of, clauses
from generator.quoting import QUOTED, unquoted

_COMPARISONS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_TEST = r"""<=|>=|!=|<>|==|[<>=]|(?<=[\s"])(?i:is not null|is null|not in|in)\b"""
# As little text as will do, which takes each stretch in quotes whole. The quote in O'Hare opens none.
_VALUE = rf"(?:(?<!\w)(?:{QUOTED})|.)*?"


@dataclass(frozen=True)
class Condition:
    column: str
    test: str
    values: tuple[str, ...]

    @property
    def is_range(self) -> bool:
        """Whether all that lies between two values that meet the condition meets it too."""
        return self.test in _COMPARISONS or self.test == "is not null"

    def met(self, table: pa.Table) -> np.ndarray:
        array = decoded(table[self.column].combine_chunks())
        if self.test.startswith("is"):
            return flags(array.is_valid()) == (self.test == "is not null")
        compare = _COMPARISONS.get(self.test, "equal")
        try:
            array = array.cast(pa.string()) if is_text(array.type) else array
            results = [
                flags(pc.call_function(compare, [array, _typed(text, array.type)])) for text in self.values
            ]
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise HundredfoldError(
                f"The column {self.column!r} holds {array.type} values, which can't be compared with "
                f"{', '.join(self.values)}. Write a value of that type."
            ) from None
        found = np.any(results, axis=0)
        return ~found & flags(array.is_valid()) if self.test in ("!=", "<>", "not in") else found


def parse_conditions(texts: Sequence[str], names: Sequence[str]) -> list[Condition]:
    """The conditions in these texts, each of which may join several with `and`."""
    # The word joins conditions only where a test follows it, and so not in Trinidad and Tobago.
    tested = rf"(?:{QUOTED}|{any_of(names)})\s*(?:{_TEST})|(?:(?!\s(?i:and)\s).)*(?:[<>=]|\s(?i:i[ns])\s)"
    conditions = []
    for text in texts:
        read = clauses(text, names, _TEST, _VALUE, rf"\s(?i:and)\s+(?={tested})")
        if not read or not all(map(_is_well_formed, read)):
            raise HundredfoldError(
                f"The condition {text!r} has no known form. Write one like 'age >= 30', 'state = CA', "
                "'state in (CA, NY)' or 'email is not null', and join several with 'and'."
            )
        for name, test, value in read:
            if name not in names:
                raise unknown("column", name, names)
            values = _listed(value) if test.lower().endswith("in") else [value]
            conditions.append(Condition(name, test.lower(), tuple(map(unquoted, values))))
    return conditions


def _is_well_formed(clause: Clause) -> bool:
    """Whether it has a value just if its test needs one, and no second condition after an `or`."""
    has_or = re.search(r"\s(?:or|OR)\s.*[<>=]", re.sub(rf"(?<!\w)(?:{QUOTED})", "", clause.value))
    return bool(clause.value) != clause.sign.lower().startswith("is") and not has_or


def _listed(text: str) -> list[str]:
    """The values of `(a, b)`, `[a, b]` or `a, b`."""
    inside = re.sub(r"^[(\[]|[)\]]$", "", text)
    return [value.strip() for value in re.findall(rf"(?s)({_VALUE}),", f"{inside},")]


def _typed(text: str, type_: pa.DataType) -> pa.Scalar:
    value = pa.scalar(text)
    if pa.types.is_integer(type_) and not re.fullmatch(r"-?\d+", text):
        return value.cast(pa.float64())
    if getattr(type_, "tz", None) and not re.search(r":.*(Z|[+-]\d\d(:?\d\d)?)$", text):
        return pc.assume_timezone(value.cast(pa.timestamp(type_.unit)), type_.tz)
    return value.cast(pa.int64() if pa.types.is_signed_integer(type_) else type_)
