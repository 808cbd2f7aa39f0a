"""Dealing a database's options out to its tables."""

import re
from collections.abc import Mapping
from typing import Any

from generator.errors import HundredfoldError
from generator.options.fit import FitOptions
from generator.options.notation import any_of
from generator.options.rows import RowOptions
from generator.options.schema import SchemaOptions
from generator.options.source import ReadOptions
from generator.schema.notation import Names, read_column

_BY_COLUMN = ("kind", "grow", "ordered", "span", "distinct", "reference")
_ONE_COLUMN = ("target", "one_per", "order_by")
_COLUMNS = ("columns", "as_text", "as_number")
_EXPRESSIONS = ("where", "rule", "drop_rule")


def split_options(
    given: Mapping[str, Any], names: Names
) -> tuple[dict[str, dict[str, Any]], dict[str, list[str]]]:
    """Each table's options, with TABLE.COLUMN cut down to COLUMN; and the expressions that span tables.

    An option that names no column goes to every table. Those for keys, links and whole tables go to none.
    The second result lists, under `where`, `rule` and `drop_rule`, the texts that name several tables.
    """
    dealt = {*_BY_COLUMN, *_ONE_COLUMN, *_COLUMNS, *_EXPRESSIONS}
    shared = {
        key: v for key, v in given.items() if key not in dealt and key not in SchemaOptions.model_fields
    }
    tables = {table: dict(shared) for table in names}
    across: dict[str, list[str]] = {}
    to_deal = {key: value for key, value in given.items() if key in dealt}
    parsed = {k: v for group in (FitOptions, RowOptions, ReadOptions) for k, v in group.among(to_deal) if v}
    for option in _BY_COLUMN:
        for text, value in parsed.get(option, {}).items():
            if not (option == "grow" and text in names):
                table, column = read_column(text, names)
                tables[table].setdefault(option, {})[column] = value
    for option in parsed.keys() & _ONE_COLUMN:
        table, column = read_column(parsed[option], names)
        tables[table][option] = column
    for option in _COLUMNS:
        for table, column in (read_column(text, names) for text in parsed.get(option, ())):
            tables[table].setdefault(option, []).append(column)
    for option in _EXPRESSIONS:
        for text in parsed.get(option, ()):
            named, bare = (list(names), text) if text == "all" else _without_tables(text, names)
            if len(named) > 1:
                across.setdefault(option, []).append(text)
            for table in named if len(named) == 1 or text == "all" else ():
                tables[table].setdefault(option, []).append(bare)
    return tables, across


def _without_tables(text: str, names: Names) -> tuple[list[str], str]:
    """The tables that an expression names, and the expression with their names taken out."""
    spellings = {spelling: table for table in names for spelling in (table, f'"{table}"')}
    prefixes = [
        rf'{re.escape(spelling)}\.(?="?{any_of(names[table])}(?!\w))'
        for spelling, table in sorted(spellings.items(), key=lambda pair: -len(pair[0]))
    ]
    pattern = re.compile(rf"(?<![\w.])(?:{'|'.join(prefixes)})")
    if not (named := {spellings[prefix[:-1]]: None for prefix in pattern.findall(text)}):
        raise HundredfoldError(f"In a database, write each column of {text!r} as TABLE.COLUMN.")
    return list(named), pattern.sub("", text)
