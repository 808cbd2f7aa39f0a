"""Names within an option's text, as rules, conditions and classes write them.

This is not SQL, and no parser of SQL reads it: names and values stand bare, as in `unit price > 3`,
`city = New York` and `<=50K=0.3`. They can be told apart because the names are known.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from generator.quoting import QUOTED, unquoted


class Clause(NamedTuple):
    name: str  # Without its quotes. It need not be a known one.
    sign: str
    value: str  # As it is written.


def any_of(names: Iterable[str]) -> str:
    """A pattern for the longest of these names."""
    return f"(?:{'|'.join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or '(?!)'})"


def clauses(text: str, names: Collection[str], sign: str, value: str, joint: str) -> list[Clause]:
    """Read NAME SIGN VALUE, repeated with a joint between, given patterns for the last three.

    A name may be in quotes, and a known one may hold a sign or a joint. Any other text has no clauses.
    """
    pattern = re.compile(
        rf"(?s)\s*({QUOTED}|{any_of(names)}|.+?)\s*({sign})\s*?({value})\s*?(?:(?:{joint})\s*|\Z)"
    )
    read, at = [], 0
    while found := pattern.match(text, at):
        name, at = found[1] if found[1] in names else unquoted(found[1]), found.end()
        read.append(Clause(name, found[2], found[3].strip()))
    return read if at == len(text) else []
