"""The spellings of a missing value."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from generator.arrays import flags, masked
from generator.source.cells.patterns import literal, matching

# Missing in any column.
_NEVER_TEXT = r"|\\N|<NA>|#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"
# Missing among values, and in text too if the file spells missing values so.
_MISSING = r"NA|N/A|n/a|NULL|null|\(null\)|NaN|nan|NaT|None"
_PRINTED = {"NA", "NULL", "null", "(null)", "NaN", "nan"}  # None and N/A are also answers that people give.
# Missing among values only.
_NO_VALUE = r"(?i:n[./]?a\.?|-?nan|null|none|nil|missing|unknown|#.*[!?]|[-.?\x{2013}\x{2014}]+|0000-00-00.*)"


def without_certain(texts: pa.Array, given: list[str], as_text: bool) -> pa.Array:
    """The texts, with null for those that are missing whatever the column's type. `given` is --missing."""
    return masked(texts, ~matching(texts, "|".join(["" if as_text else _NEVER_TEXT, *map(literal, given)])))


def is_filled(texts: pa.Array) -> np.ndarray:
    """Which texts are neither null nor a spelling that is missing among values."""
    return flags(texts.is_valid()) & ~matching(texts, f"{_MISSING}|{_NO_VALUE}")


def spellings_of_file(typed: Iterable[pa.Array], text: Iterable[pa.Array]) -> set[str]:
    """How a file spells missing values: as a typed column does, or as a program did in two of text.

    Each array holds one column's distinct spellings.
    """
    printed = Counter(word for words in text for word in _PRINTED.intersection(words.to_pylist()))
    shared = {word for word, columns in printed.items() if columns > 1}
    return shared.union(*(words.to_pylist() for words in typed))


def without_spellings(texts: pa.Array, filled: np.ndarray, spellings: set[str]) -> pa.Array:
    """A column of text, with null for the file's own spellings of a missing value."""
    missing = matching(texts, "|".join(map(literal, spellings))) & matching(texts, _MISSING)
    # Among other codes of two capitals, NA is Namibia or North America.
    if filled.any() and matching(texts, "[A-Z]{2}|EMEA|APAC|LATAM")[filled].mean() > 0.5:
        missing &= ~matching(texts, "NA")
    return masked(texts, ~missing)
