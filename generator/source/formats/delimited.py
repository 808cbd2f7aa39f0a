"""CSV and its relatives, as pieces of text cells.

The text is cut into blocks of whole rows here, and pyarrow parses each. On its own, pyarrow lets an unclosed
quote swallow the rows after it without a word. It also wants rows of one length, so the first and last
rows, among which titles and totals may stand, are looked at with Python's `csv`.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TextIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source import limits
from generator.source.cells import untyped_field
from generator.source.formats.dialect import ONE_COLUMN, Dialect, find_dialect
from generator.source.formats.footer import without_footer
from generator.source.formats.header import Header, find_header, report_header, without_filler
from generator.threads import in_order

log = logging.getLogger(__name__)

#: Whole rows of text, after the number of their first line.
Block = tuple[int, str]

BLOCK = 1 << 20  # characters
_HEAD_ROWS = 200
# Lines that may stand among the rows: blanks, rules, comments, a code fence, and an SQL client's row count.
_REMARK = re.compile(r"[\s,;|\x1a]*|[-+]{3,}|(#|```)[^,;|\t]*|\(\d+ rows?( affected)?\)")


def read_delimited(stream: TextIO, label: str, options: ReadOptions) -> Iterator[pa.Table]:
    """The rows of a text that was opened with newline=""."""
    text = _next_block(stream)
    if "\0" in text[:10]:
        raise HundredfoldError(
            f"{label} is not a table in {options.encoding} text. If it is text in another encoding, "
            "name that, as in --encoding utf-16-le."
        )
    if stated := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text):
        options = options.model_copy(update={"delimiter": options.delimiter or stated[1]})
        text = text[stated.end() :]
    dialect = find_dialect(text, len(text) < BLOCK, options)
    blocks = _blocks(text, stream, dialect, label)
    _, text = next(blocks, (0, ""))
    rows, starts = dialect.rows(text, _HEAD_ROWS + (options.header_row or 0))
    if not any(map(any, rows)):
        raise HundredfoldError(f"{label} is empty. It needs a header and at least one row.")
    header = find_header(rows, options.header_row)
    lone_name = len(rows[0]) == 1 and (header.first, header.body) in ((None, 1), (len(rows) - 1, 2))
    if lone_name and dialect.delimiter == "," and not options.delimiter:
        # One name above values such as 1,5: the commas are part of them.
        dialect, header = replace(dialect, delimiter=ONE_COLUMN), Header(0, 1, rows[0])
    if options.header_row is None:
        report_header(header, rows, label)
    if dialect.delimiter == ONE_COLUMN and min(len(row[0].split()) for row in rows if any(row)) > 2:
        log.warning(f"{label} was read as a single column. If it has more, give --delimiter.")

    start, width = starts[header.body], len(header.names)
    body: Iterator[Block] = chain([(1 + _lines(text[:start]), text[start:])], blocks)
    if width > 1:
        body = _without_footer(body, dialect, width, label)
    pieces = in_order(lambda block: _parse(*block, dialect, header, label), (b for b in body if b[1]))
    last = None
    for piece in filter(len, pieces):
        if last is not None:
            yield last
        last = piece
    if last is not None:
        yield last if width > 1 else _without_blank_end(last)


def _without_footer(blocks: Iterator[Block], dialect: Dialect, width: int, label: str) -> Iterator[Block]:
    """The blocks, with the last two as one, since a footer may begin in the last but one."""
    held, is_whole_body = list(islice(blocks, 2)), True
    for block in blocks:
        yield held.pop(0)
        held.append(block)
        is_whole_body = False
    text = "".join(text for _, text in held)
    yield held[0][0], without_footer(text, is_whole_body, dialect, width, label)


def _next_block(stream: TextIO) -> str:
    """Text up to the end of a line, which the last line of a file is given if it has none."""
    text = stream.read(BLOCK) + stream.readline(limits.MOST_ROW_CHARACTERS)
    unended = 0 < len(text) < BLOCK + limits.MOST_ROW_CHARACTERS and text[-1] not in "\r\n"
    return text + "\n" * unended


def _blocks(text: str, stream: TextIO, dialect: Dialect, label: str) -> Iterator[Block]:
    """`text` and the rest of the stream, cut between rows."""
    line = 1
    while text:
        whole, rest = dialect.whole_rows(text)
        if whole:
            yield line, whole
            line += _lines(whole)
        more = _next_block(stream) if len(rest) < limits.MOST_ROW_CHARACTERS else ""
        if rest and not more:
            if dialect.quotes and '"' in rest:
                raise HundredfoldError(
                    f"{label}, line {line}: a quote is opened and not closed, in {rest[:60]!r}. Close it, "
                    "or give --no-quotes if quotes in this file are ordinary characters."
                )
            raise HundredfoldError(
                f"{label}, line {line}: the row is longer than the limit of "
                f"{limits.MOST_ROW_CHARACTERS >> 20} MB. Check that this file is a table."
            )
        text = rest + more


def _lines(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _parse(line: int, text: str, dialect: Dialect, header: Header, label: str) -> pa.Table:
    """A block as untyped cells, without filler. A row of the wrong length is an error, with its line."""
    ragged = []

    def on_invalid_row(row: arrow_csv.InvalidRow) -> str:
        if not _REMARK.fullmatch(row.text):
            ragged.append(row)
            return "error"
        if row.text.startswith("#"):
            log.warning(f"{label}: left out the comment {row.text[:40]!r}.")
        return "skip"

    data = text.encode()
    names = [str(at) for at in range(len(header.names))]
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quotes and '"',
                escape_char=dialect.backslash and "\\",
                newlines_in_values=True,
                ignore_empty_lines=len(names) > 1,
                invalid_row_handler=on_invalid_row,
            ),
            arrow_csv.ConvertOptions(
                default_column_type=pa.string(),
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        found = re.search(rf"(?<![^\r\n]){re.escape(row.text)}[\r\n]", text)
        raise HundredfoldError(
            f"{label}, line {line + _lines(text[: found.start() if found else 0])}: expected "
            f"{row.expected_columns} cells and found {row.actual_columns}, in {row.text[:60]!r}. Mend or "
            f"remove that line, or give --delimiter if {dialect.delimiter!r} is not what separates cells."
        ) from None
    fields = [untyped_field(name, dialect.delimiter) for name in header.names]
    return pa.Table.from_arrays(without_filler(cells, header).columns, schema=pa.schema(fields))


def _without_blank_end(cells: pa.Table) -> pa.Table:
    """In a single column an empty line is a missing value, unless the only ones are at the end."""
    filled = cells.slice(0, len(cells) - cells.column(0).null_count)
    return cells if filled.column(0).null_count else filled
