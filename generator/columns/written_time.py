"""Dates and timestamps that a typed source holds as ISO 8601 text, as SQLite does. They stay text."""

import re
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import array_of, is_text, unwrap, wrap
from generator.columns.time import DAY, Moment

_ZONE = r"Z|[+-]\d\d:?\d\d"
_LAYOUT = re.compile(rf"\d{{4}}-\d\d-\d\d(?:([ T])\d\d:\d\d:\d\d(?:\.(\d{{3}}|\d{{6}}))?({_ZONE})?)?")
_DATE_LENGTH = 10
_TYPES = {DAY: pa.date32(), 1: pa.timestamp("s")} | {
    Fraction(1, 10**digits): pa.timestamp(unit) for digits, unit in ((3, "ms"), (6, "us"))
}


def written_moment(name: str, array: pa.Array, reason: str) -> "WrittenMoment | None":
    """None unless all values are written alike, so that each would come back as it is."""
    first = array.drop_null()[:1].to_pylist() if is_text(array.type) else []
    if not (first and (layout := _LAYOUT.fullmatch(first[0]))):
        return None
    separator, fraction, suffix = layout.groups("")
    unit = Fraction(1, 10 ** len(fraction)) if separator else Fraction(DAY)
    try:
        column = WrittenMoment(name, array, reason, unit, separator, suffix)
    except pa.ArrowInvalid:
        return None
    return column if column.decode(column.ticks).equals(array) else None


class WrittenMoment(Moment):
    """Times are those on the wall clock. `suffix` is the offset that every value has, if any."""

    def __init__(
        self, name: str, array: pa.Array, reason: str, unit: Fraction, separator: str, suffix: str
    ) -> None:
        self.unit, self.separator, self.suffix = unit, separator, suffix
        super().__init__(name, array, reason)

    def as_moments(self, array: pa.Array) -> pa.Array:
        """Texts in any ISO layout as dates or timestamps. Raises `ArrowInvalid` for others."""
        local = (
            pc.replace_substring_regex(array, rf"(:\d\d(?:\.\d+)?)(?:{_ZONE})$", r"\1")
            if self.suffix
            else array
        )
        return local.cast(_TYPES[self.unit])

    def readable(self, texts: pa.Array) -> pa.Array:
        """Whether `as_moments` takes each text. Nulls stay null."""
        labels = texts.drop_null().unique()
        days = pc.utf8_slice_codeunits(labels, 0, _DATE_LENGTH)
        # Parsing carries a day that the month lacks into the next month.
        parsed = pc.strptime(days, "%Y-%m-%d", "s", error_is_null=True).cast(pa.date32()).cast(days.type)
        digits = len(str(self.unit.denominator)) - 1
        fraction = rf"(\.\d{{1,{digits}}})?" if digits else ""
        zone = f"({_ZONE})?" if self.suffix else ""
        clock = rf"([ T]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d{fraction})?{zone})?" if self.separator else ""
        fits = pc.match_substring_regex(labels, rf"^\d{{4}}-\d\d-\d\d{clock}$")
        return pc.and_(fits, pc.equal(parsed, days)).fill_null(False).take(pc.index_in(texts, labels))

    def on_wall_clock(self, moments: pa.Array) -> pa.Array:
        """Timestamps with a zone, as they read at this column's offset."""
        if not moments.type.tz:
            return moments
        zone = "UTC" if self.suffix == "Z" else f"{self.suffix[:3]}:{self.suffix[-2:]}"
        return pc.local_timestamp(moments.cast(pa.timestamp(moments.type.unit, zone)))

    def _ticks(self, array: pa.Array) -> np.ndarray:
        return unwrap(moments := self.as_moments(array), f"i{moments.type.byte_width}")

    def decode(self, ticks: np.ndarray, dictionaries: bool = False) -> pa.Array:
        kind = _TYPES[self.unit]
        texts = wrap(ticks.astype(f"i{kind.byte_width}", copy=False), kind, self.valid(ticks)).cast(self.type)
        if self.separator == "T":
            texts = pc.binary_replace_slice(texts, _DATE_LENGTH, _DATE_LENGTH + 1, "T")
        if self.suffix:
            texts = pc.binary_join_element_wise(texts, *array_of([self.suffix, ""]).cast(self.type))
        return texts
