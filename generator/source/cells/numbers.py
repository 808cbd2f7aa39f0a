"""Numbers as people write them: 1,234.5, 1.234,5, $12, 12%, (12) and 12-."""

import re
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, masked, unwrap, wrap
from generator.source.cells.patterns import first, matching
from generator.source.cells.reading import Reading

_PLAIN = r"-?(?:(?:0|[1-9]\d{0,17})(?:\.\d+)?)"
_TWO_WAYS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_CURRENCY = r"(?:[A-Z]{1,2}\$|\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|kr\.?|zł|Kč)"
_UNIT = rf"(?:{_CURRENCY}|%|°[CF]?| (?:[mk]?g|[mck]?m|lbs?|oz|mi|ft|m[ls]|kWh?|[KMGT]B))"
_UNIT_BEFORE = rf"^([-+(\x{{2212}}]?)({_CURRENCY}) ?([-(]?[\d.][\d.,' ]*[-)]?)$"
_UNIT_AFTER = rf"^([-+(\x{{2212}}]?[\d.,' ]*\d\)?) ?({_UNIT})(\)?)$"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # Decimal, then thousands.
# A leading zero or a phone number's plus sign would be lost in a number.
_CODE = r"[-+]?0\d[\d.,' ]*|\+(?:\d ?){7,}"
_GROUPED_CODE = r"\d{3}(?:[ .]\d{3}){2,}"  # 555 123 456, 192.168.100.200
_ZEROS = r"^[-+]?[0.]*|\."


def unambiguous(number: str) -> str:
    """A number whose point is known to be decimal, written so that it can't be taken for thousands."""
    return number + "0" if re.fullmatch(_TWO_WAYS, number) else number


def read_numbers(texts: pa.Array, decimal: str | None, told: bool = False) -> list[Reading]:
    """The readings with a decimal point and a decimal comma, or one reading where they can't differ.

    Codes such as 00417 have none, unless the user has `told` that they are numbers.
    """
    if matching(texts, _PLAIN).all():
        if not pc.any(pc.match_substring(texts, ".")).as_py():
            return [Reading(texts.cast(pa.int64()), "numbers")]
        if decimal != "comma" and not matching(texts[:50], rf"{_TWO_WAYS}|[^.]*").all():
            return [_reading(texts, "point", "")]
    texts = pc.utf8_normalize(texts, "NFKC")
    codes = matching(texts, _CODE)
    if not told and (codes.any() or (len(texts) > 2 and matching(texts, _GROUPED_CODE).all())):
        return []
    texts = pc.replace_substring_regex(texts, r"^([$€£]) *-$", r"\1 0")  # An accountant's zero.
    marked = matching(texts, f"{_UNIT_BEFORE}|{_UNIT_AFTER}")
    units = pc.utf8_trim_whitespace(_around_unit(texts.filter(wrap(marked)), r"\2")).unique().to_pylist()
    note = ""
    if len(units) == 1:
        note = f"holds values such as {first(texts, marked)}, read as numbers without the {units[0]}"
        texts = _around_unit(texts, r"\1\3")
    elif marked.all():
        return [Reading(texts, "numbers", note=f"it mixes the units {units[0]} and {units[1]}")]
    for written, meant in (("\u2212|^\u2013", "-"), (r"^\((.*)\)$|^([^-]*)-$", r"-\1\2"), (r"^\+", "")):
        texts = pc.replace_substring_regex(texts, written, meant)
    readings = [_reading(_bare(texts, *marks), way, note) for way, marks in _MARKS.items()]
    # The option doesn't undo a column that is plainly written the other way.
    return [r for r in readings if r.way == decimal and 2 * r.values.null_count <= len(texts)] or readings


def _around_unit(texts: pa.Array, groups: str) -> pa.Array:
    """Group 2 is the unit, and groups 1 and 3 are the rest."""
    for pattern in (_UNIT_BEFORE, _UNIT_AFTER):
        texts = pc.replace_substring_regex(texts, pattern, groups)
    return texts


def _bare(texts: pa.Array, mark: str, group: str) -> pa.Array:
    """The numbers with a decimal point and no thousands marks; null for other texts."""
    groups = rf"[{group} '\x{{2019}}]"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (group == ",")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}\d{{3}})+{lakhs})"
    number = rf"-?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?|-?(?i:inf|infinity)"
    numbers = masked(texts, matching(texts, number))
    return pc.replace_substring(pc.replace_substring_regex(numbers, groups, ""), mark, ".")


def _reading(bare: pa.Array, way: str, note: str) -> Reading:
    values = _exact(bare)
    too_long = pa.types.is_string(values.type)
    return Reading(values, "numbers", way, "its numbers have more than 38 digits" if too_long else note)


def _exact(texts: pa.Array) -> pa.Array:
    """Bare numbers in the simplest type that loses no digit; as text if none does."""
    filled = texts.drop_null()
    if matching(filled, r"-?\d+").all():
        for kind in (pa.int64(), pa.decimal128(38, 0)):
            if _fits(filled, kind):
                return texts.cast(kind)
        return texts
    if not _finer_than_floats(filled):
        floats = texts.cast(pa.float64())
        # An id such as 12e345 is no infinity.
        return masked(floats, ~(flags(pc.is_inf(floats)) & matching(texts, r".*\d")))
    scale = pc.max(pc.binary_length(pc.replace_substring_regex(filled, r"^[^.]*\.?", ""))).as_py()
    return texts.cast(pa.decimal128(38, scale)) if _fits(filled, pa.decimal128(38, scale)) else texts


def _fits(texts: pa.Array, kind: pa.DataType) -> bool:
    if pa.types.is_decimal(kind):
        return kind.scale < 38 and bool(matching(texts, rf"-?\d{{0,{38 - kind.scale}}}(?:\.\d*)?").all())
    try:
        texts.cast(kind)
    except pa.ArrowInvalid:
        return False
    return True


def _finer_than_floats(texts: pa.Array) -> bool:
    """Whether the digits go past a float's, and aren't what printing a float gives."""
    lengths = unwrap(pc.binary_length(texts))
    if lengths.max() < 16 or matching(texts, ".*[a-zA-Z].*").any():
        return False
    longest = [texts[at].as_py() for at in np.argsort(-lengths, kind="stable")[:100]]
    longest = [text for text in longest if len(re.sub(_ZEROS, "", text).rstrip("0")) > 15]
    lost = sum(not _is_printed_float(text) for text in longest)
    return 10 * lost > len(longest)


def _is_printed_float(text: str) -> bool:
    number, places = float(text), len(text.partition(".")[2])
    return Decimal(text) in (Decimal(repr(number)), Decimal(f"{number:.{places}f}"))
