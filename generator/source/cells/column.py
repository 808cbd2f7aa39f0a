"""One column of untyped cells, and the readings that fit it."""

import unicodedata
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags, masked, unwrap, wrap
from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source.cells import missing
from generator.source.cells.codes import code_or_amount
from generator.source.cells.numbers import read_numbers
from generator.source.cells.patterns import first, matching
from generator.source.cells.reading import Reading
from generator.source.cells.times import read_clocks, read_dates, read_durations, with_numbered_days

_MOST_LABELS = 300
_MOST_PLACEHOLDERS = 5
# A digit after at most two words, as in USD 5 or Friday, May 3. Classes such as \pN are slow to compile.
_LIKE_A_VALUE = r"(?:[A-Za-z]{1,9},? )?[A-Za-z]{0,9}[^A-Za-z]*[\d\x{ff10}-\x{ff19}].*|-?[Ii]nf.*"
_LIKE_A_DATE = r"\d\d?[-/. ]+\S+[-/. ](?:19|20)\d\d(?: .{1,16})?|.{8,16}[ T]\d\d:\d\d:\d\d.{0,24}"
_LIKE_A_CODE = r"[A-Za-z]*[-_]?\d+[-A-Za-z+]\w*|[A-Za-z]+[-_]?\d+|[<>]=? ?\d.*"
# A file marks its missing values in a few ways, with short words or signs: refused, not asked, *.
_LIKE_A_PLACEHOLDER = r"[^\d\r\n]{1,30}"
# A value, then a remark in brackets or the sign of a footnote. The (k) of 401(k) is no remark.
_REMARKED = (
    r"^(.*[\d%)\p{Sc}]|.*\d ?[AaPp][Mm])(?:\s*[*\x{2020}\x{2021}]+|\s*\[[^\[\]]+\]|\s+\([^()]+\)"
    r"|\((?:[^()]{3,}|[^\x00-\x7f]+)\)|\s*\x{ff08}.+\x{ff09})$"
)


@dataclass
class UntypedColumn:
    """A column as its distinct texts, on which all the work is done."""

    name: str
    origin: str  # The file's delimiter, or JSON.
    texts: pa.Array  # Distinct, trimmed, and null where missing for certain.
    indices: pa.Array  # Each row's place in `texts`.
    filled: np.ndarray  # The texts that aren't a spelling of "missing".
    #: The best readings of the filled texts, which differ in their `way`. None if the column stays text.
    readings: list[Reading] = field(default_factory=list)
    note: str = ""  # For the user, after "The column X".

    @property
    def filled_texts(self) -> pa.Array:
        return self.texts.filter(wrap(self.filled))

    @property
    def missing_spellings(self) -> pa.Array:
        return self.texts.filter(wrap(~self.filled)).drop_null()


def examine(name: str, origin: str, cells: pa.ChunkedArray, options: ReadOptions) -> UntypedColumn:
    """Find the readings that fit a column, without a look at the file's other columns."""
    coded = pc.dictionary_encode(cells.combine_chunks(), null_encoding="encode")
    texts = pc.utf8_normalize(pc.utf8_trim(coded.dictionary, " \t\r\n\0\xa0\u200b\u3000\ufeff"), "NFC")
    texts = missing.without_certain(texts, options.missing, name in options.as_text)
    column = UntypedColumn(name, origin, texts, coded.indices, missing.is_filled(texts))
    if column.filled.any() and name not in options.as_text:
        _choose_readings(column, options)
        if not column.readings and name in options.as_number:
            raise HundredfoldError(
                f"The column {name!r} holds no numbers, but cells such as {first(texts, column.filled)}. "
                "Leave it out of --as-number."
            )
        if not column.readings and not column.note:
            column.note = _doubts(texts, column.filled)
    return column


def _choose_readings(column: UntypedColumn, options: ReadOptions) -> None:
    """Keep the readings that fit the most cells, if the other cells are mere strays."""
    texts, told = column.filled_texts, column.name in options.as_number
    counts = np.bincount(unwrap(column.indices))[column.filled]
    bare, remark = _without_remarks(texts, counts)
    readings = read_numbers(bare, options.decimal, told=True) if told else _readings(bare, options)
    if not readings:
        return
    misses = [int(counts[flags(reading.values.is_null())].sum()) for reading in readings]
    strays, cells = min(misses), int(counts.sum())
    best = readings[misses.index(strays)]
    tied = [r for r, missed in zip(readings, misses, strict=True) if missed == strays and r.what == best.what]
    stray, numbers = flags(best.values.is_null()), best.what == "numbers"
    few = strays <= max(cells // 100, cells >= 10)
    if strays == cells:
        return
    if strays and not (told or (few and not (numbers and matching(texts, _LIKE_A_CODE)[stray].any()))):
        column.note = _why_text(texts, best, strays) if 2 * strays < cells else ""
        return
    if numbers and not told:
        are_codes, column.note = code_or_amount(column.name, bare.filter(wrap(~stray)), counts[~stray])
        if are_codes:
            return
    column.readings = [reading.noting(remark) for reading in tied] if remark else tied
    if strays:
        column.note = (
            f"holds {best.what}, except for {strays:,} cell(s) such as {first(texts, stray)}, which were "
            "read as missing. To keep them, name the column with --as-text"
        )


def _without_remarks(texts: pa.Array, counts: np.ndarray) -> tuple[pa.Array, str]:
    """The texts without remarks such as (refunded), and a note for the user."""
    if matching(texts[:100], _LIKE_A_VALUE).mean() < 0.5:
        return texts, ""
    if not pc.any(pc.match_substring_regex(texts, r"[)\]*\x{2020}\x{2021}\x{ff09}]$")).as_py():
        return texts, ""  # The full pattern is slow to compile.
    remarked, bare = matching(texts, _REMARKED), pc.replace_substring_regex(texts, _REMARKED, r"\1")
    # Whole numbers that nearly all have one are labels, such as 1 (poor).
    if not remarked.any() or (counts[remarked].sum() > 0.8 * counts.sum() and matching(bare, r"\d+").all()):
        return texts, ""
    note = (
        f"has remarks in {counts[remarked].sum():,} cell(s) such as {first(texts, remarked)}, which were "
        "read without them. To keep them, name the column with --as-text"
    )
    return bare, note


def _readings(texts: pa.Array, options: ReadOptions) -> list[Reading]:
    """The readings worth weighing: any that fits every text, or else all."""
    if matching(texts[:100], "(?i:true|false)").any():
        truth = masked(wrap(matching(texts, "(?i:true)")), matching(texts, "(?i:true|false)"))
        return [Reading(truth, "booleans")]
    if not matching(texts[:100], _LIKE_A_VALUE).any():
        return []
    numbers = read_numbers(texts, options.decimal)
    if any(not reading.values.null_count for reading in numbers):
        return numbers
    dates = read_dates(texts, options.date_order)
    if any(not reading.values.null_count for reading in dates):
        return dates
    dates = [with_numbered_days(reading, texts) for reading in dates]
    return numbers + dates + read_clocks(texts) + read_durations(texts)


def _why_text(texts: pa.Array, best: Reading, strays: int) -> str:
    """A note on a column that mostly holds values and stays text. None on whole numbers among codes."""
    stray = flags(best.values.is_null())
    example = first(texts, stray)
    note = f"stays text: most of it holds {best.what}, but {strays:,} cell(s) such as {example} don't"
    if stray.sum() <= _MOST_PLACEHOLDERS and matching(texts, _LIKE_A_PLACEHOLDER)[stray].all():
        return f"{note}. If they stand for missing values, name them with --missing"
    if best.what != "numbers":
        return f"{note}. If that is wrong, write them like the rest"
    coded = matching(texts, rf"{_LIKE_A_CODE}|[A-Z][-A-Z\d./ ]*")[stray].mean() > 0.5
    if coded and matching(texts, r"\d+")[~stray].all():
        return ""
    return f"{note}. To read those as missing and the rest as numbers, name the column with --as-number"


def _doubts(texts: pa.Array, filled: np.ndarray) -> str:
    """A note on text that was probably meant as dates, or on two labels that were meant to be one."""
    if matching(texts[:100], _LIKE_A_DATE)[filled[:100]].sum() == filled[:100].sum() > 0:
        return f"stays text: {first(texts, filled)} was not understood as a date. Write dates as 2024-01-31"
    if len(texts) > _MOST_LABELS:
        return ""
    seen: dict[str, str] = {}
    for label in texts.drop_null().to_pylist():
        plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        if len(plain) > 2 and (twin := seen.setdefault(plain, label)) != label:
            return f"holds both {twin[:40]!r} and {label[:40]!r}, which are kept as different values"
    return ""
