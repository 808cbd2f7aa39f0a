"""YAML in which every scalar is text, so that `no`, `007` and dates reach the options as they were typed."""

import os
import re
from itertools import count
from typing import Any
from urllib.parse import quote

import yaml

from generator.errors import HundredfoldError
from generator.passwords import password_spans

MOST_BYTES = 1 << 20
# Aliases can make a small file stand for a vast one.
_MOST_VALUES = 200_000
_DEEPEST = 12
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")


class Blank(str):
    """An unquoted `null`, `~` or nothing. As an option's value it means the default; elsewhere it is text."""


def parse(data: bytes) -> Any:
    """Dictionaries, lists and text, with `${NAME}` taken from the environment."""
    seen = count()

    def value_of(node: yaml.Node, depth: int) -> Any:
        if next(seen) > _MOST_VALUES or depth > _DEEPEST:
            raise _at(node, "This holds far more than any job does. Look for an alias that repeats itself.")
        if isinstance(node, yaml.ScalarNode):
            blank = node.style is None and node.value in ("", "~", "null")
            return Blank(node.value) if blank else _expanded(node)
        if isinstance(node, yaml.SequenceNode):
            return [value_of(item, depth + 1) for item in node.value]
        mapping: dict[str, Any] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _at(key, "A key must be plain text.")
            if key.value in mapping:
                raise _at(key, f"The key {key.value} is given twice. Keep one.")
            mapping[key.value] = value_of(item, depth + 1)
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping

    if len(data) > MOST_BYTES:
        raise HundredfoldError("This is over 1 MB, which is too large for a job file.")
    try:
        root = yaml.compose(data, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise HundredfoldError(
            f"Line {line} is not valid YAML: {error.problem}. Indent with spaces, and put single quotes "
            "round text that holds a backslash or any of : { } [ ] * &."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise HundredfoldError("This is not a YAML file. Save the job as UTF-8 text.") from None
    return None if root is None else value_of(root, 0)


def spell(value: Any) -> str:
    """One line that `parse` reads back as this value."""
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return spell_key(_VARIABLE.sub(r"$\g<0>", value))


def spell_key(text: str) -> str:
    if re.fullmatch(r"[\w/][\w./-]*( [\w./<=>+*-]+)*", text) and text != "null":
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=MOST_BYTES).strip()


def _expanded(node: yaml.ScalarNode) -> str:
    passwords = {start for start, _ in password_spans(node.value)}

    def look_up(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if found[2] not in os.environ:
            raise _at(node, f"The environment variable {found[2]} is not set. Set it, and run the job again.")
        is_password = found.start() in passwords
        return quote(os.environ[found[2]], safe="") if is_password else os.environ[found[2]]

    return _VARIABLE.sub(look_up, node.value)


def _at(node: yaml.Node, message: str) -> HundredfoldError:
    return HundredfoldError(f"Line {node.start_mark.line + 1}: {message}")
