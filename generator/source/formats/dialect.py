"""How a text file separates and quotes its cells."""

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import groupby, islice
from statistics import mode

from generator.options.source import ReadOptions
from generator.quoting import DOUBLE_QUOTED
from generator.source import limits

#: A delimiter that no text holds, for a file of one column.
ONE_COLUMN = "\x1f"
_DELIMITERS = ",;\t|"
# How much of the text's start decides the delimiter.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 1 << 17
_LONG_ROW = 50_000


@dataclass(frozen=True)
class Dialect:
    """The delimiter and the quoting of one file."""

    delimiter: str
    quotes: bool = True
    backslash: bool = False  # Whether a quote inside quotes is written \" as well as "".

    def whole_rows(self, text: str) -> tuple[str, str]:
        """Split after the last row whose quotes are in order, dropping any padding around quotes."""
        if not self.quotes or '"' not in text:
            end = max(text.rfind("\n"), text.rfind("\r")) + 1
            return text[:end], text[end:]
        edge = re.escape(self.delimiter) + r"\r\n"
        opened = r'"[^"\\]*+(?:(?:""|\\.)[^"\\]*+)*' if self.backslash else r'"[^"]*+(?:""[^"]*+)*'
        if self.delimiter != " " and any(
            padded in text for padded in (f'{self.delimiter} "', f'" {self.delimiter}', '  "', '" \n', '" \r')
        ):
            text = re.sub(rf"(?s)(?<![^{edge}]) *+({opened}(?:\"|\Z)) *+(?![^{edge}])", r"\1", text)
        # A quote opens a cell, or stands inside a bare one (5" disk), or opens a bare one ("Al" Smith).
        quotes = rf'(?<![^{edge}]){opened}"(?=[{edge}])|(?<=[^{edge}])"|"[^"\r\n\\]*+"(?![{edge}"])'
        found = re.match(rf'(?s)(?:[^"\r\n]++|([\r\n])|{quotes})*', text)
        end = max(found.end(1), 0) if found else 0
        return text[:end], text[end:]

    def rows(self, text: str, count: int | None = None) -> tuple[list[list[str]], list[int]]:
        """The first `count` rows, or all, with their cells trimmed; and where in the text each starts."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MOST_ROW_CHARACTERS))
        stream = io.StringIO(text, newline="")
        reader = csv.reader(
            stream,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            escapechar="\\" if self.backslash else None,
        )
        rows, starts = [], [0]
        for row in islice(reader, count):
            limits.check_columns(len(row))
            rows.append([cell.strip() for cell in row])
            starts.append(stream.tell())
        return rows, starts


def find_dialect(text: str, is_whole_file: bool, options: ReadOptions) -> Dialect:
    """The dialect that the options give, and otherwise the one that the start of the file shows."""
    dialect = Dialect(options.delimiter or _find_delimiter(text), quotes=not options.no_quotes)
    if dialect.quotes and '\\"' in text:
        escaping = replace(dialect, backslash=True)
        unread, unread_if_escaping = (len(each.whole_rows(text)[1]) for each in (dialect, escaping))
        inside_cell = re.search(r'\\"\w', text) and not re.search(r'\\""\w', text)
        # A block may end inside a cell, so some unread text proves nothing unless the file ends here.
        stuck = unread > (0 if is_whole_file else _LONG_ROW)
        if (stuck and unread_if_escaping < unread) or (unread_if_escaping <= unread and inside_cell):
            return escaping
    return dialect


def _find_delimiter(text: str) -> str:
    """The mark that most lines hold outside quotes. Of several, the one that best makes them a table."""
    bare = re.sub(rf"(?<![^\s,;|]){DOUBLE_QUOTED}", "x", text[:_SAMPLE_CHARACTERS])
    lines = re.split(r"\r*\n|\r", bare.strip("\r\n"), maxsplit=_SAMPLE_LINES)[:_SAMPLE_LINES]
    filled = [line for line in lines if line.strip()] or [""]
    below_titles = filled[len(filled) // 2 :]
    common = [
        mark
        for mark in _DELIMITERS
        if 2 * sum(mark in line for line in filled) > len(filled)
        or all(mark in line for line in below_titles)
    ]
    if not common:
        return next((mark for mark in _DELIMITERS if mark in filled[0]), ONE_COLUMN)
    # An empty line sets a title or a note apart, unless the file is double-spaced.
    rows = filled if 2 * len(filled) <= len(lines) + 1 else lines
    return max(common, key=lambda mark: _regularity([row.count(mark) for row in rows], mark))


def _regularity(counts: list[int], mark: str) -> tuple[int, float]:
    """How like a table's rows the lines are, given how often each holds the mark. More is better.

    Only the longest unbroken stretch counts, which the header joins and a title or a note seldom does.
    In a tie, commas must outnumber the other mark by two, since numbers and names hold them too.
    """
    stretch = max((list(run) for held, run in groupby(counts, bool) if held), key=len)
    usual = mode(stretch)
    return len(stretch) + stretch.count(usual), usual - 1.5 * (mark == ",")
