"""Quoting as SQL does it, where a quote inside quotes is written twice. Options and CSV do the same."""

import re

#: A pattern for a text in double quotes, and one for a text in either kind.
DOUBLE_QUOTED = r'"[^"]*+(?:""[^"]*+)*"'
QUOTED = rf"{DOUBLE_QUOTED}|'(?:[^']|'')*'"
#: A pattern for the stretches of a statement that hold no keywords: strings, quoted names and comments.
QUOTED_OR_COMMENT = r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*(?s:.*?)\*/"""
_NAME_PART = rf'{DOUBLE_QUOTED}|[^."]+'


def quoted(*parts: str) -> str:
    """An identifier in standard SQL, which every engine but MySQL reads."""
    return ".".join(_enclosed(part, '"') for part in parts)


def backquoted(*parts: str) -> str:
    """An identifier for MySQL."""
    return ".".join(_enclosed(part, "`") for part in parts)


def literal(text: str) -> str:
    """A string in standard SQL."""
    return _enclosed(text, "'")


def unquoted(text: str) -> str:
    """What stands between the quotes. A text that isn't in quotes stays as it is."""
    return text[1:-1].replace(text[0] * 2, text[0]) if re.fullmatch(QUOTED, text) else text


def name_parts(name: str) -> list[str]:
    """Split SCHEMA.TABLE at its dots. A part in double quotes may hold dots of its own."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", name):
        return [name]
    return [unquoted(part) if part[0] == '"' else part for part in re.findall(_NAME_PART, name)]


def _enclosed(text: str, quote: str) -> str:
    return quote + text.replace(quote, 2 * quote) + quote
