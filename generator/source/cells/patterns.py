"""Matching patterns against a column of texts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import flags


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts match the pattern from end to end."""
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def first(values: pa.Array, among: np.ndarray) -> str:
    """An example for a message."""
    return repr(values[int(among.argmax())].as_py()[:40])


def literal(text: str) -> str:
    """A pattern for exactly this text."""
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)
