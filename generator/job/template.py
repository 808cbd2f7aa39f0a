"""The commented job file that `init` prints."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from generator.job.paths import anchored
from generator.job.yaml_text import spell, spell_key
from generator.options.job import TableOptions
from generator.passwords import password_spans
from generator.schema import Schema

SCHEMA = Path(__file__).with_name("job.schema.json")

_SUGGESTED = {"format": "csv", "seed": "1", "method": "recombine", "threads": "4"}


def template(source: str, given: Mapping[str, Any], found: Mapping[str, Any]) -> str:
    """`found` is a model's description. Taking the `# ` off any key leaves a valid job."""
    lines = _opening(source, given, f"rows: 1M  # The source has {found['rows']:,}. Or write scale: 100.")
    # Where the key is given above, these stay as remarks.
    mark = "##" if "kind" in given else "#"
    lines += [
        "",
        "## How each column was read. To change one, uncomment `kind` and its line.",
        f"{mark} kind:",
    ]
    for column in found["columns"]:
        remark = _one_line(f"{column['type']}; {column['reason']}")
        lines.append(f"{mark}   {spell_key(column['name'])}: {column['kind']}  # {remark}")
    if found["rules"]:
        mark = "##" if "drop_rule" in given else "#"
        lines += ["", "## The rules found, which every row will keep. Uncomment one to drop it."]
        lines += [f"{mark} drop_rule:", *(f"{mark}   - {spell(rule['rule'])}" for rule in found["rules"])]
    else:
        lines += ["", "## No rules were found. Add your own under the key rule."]
    lines += [
        "",
        "## Load the files into a database.",
        "# load:",
        "#   url: sqlite:///out.db",
        "#   table: data",
    ]
    return "\n".join(lines)


def database_template(source: str, given: Mapping[str, Any], found: Mapping[str, Any]) -> str:
    """As `template`, for a whole database."""
    schema = Schema.from_json(found)
    rows = sum(table.source_rows for table in schema.tables)
    lines = _opening(source, given, f"scale: 100  # The source has {rows:,} rows.")

    def section(key: str, heading: str, entries: list[str]) -> None:
        mark = "##" if key in given else "#"
        lines.extend(["", f"## {heading}", f"{mark} {key}:", *(f"{mark}   {entry}" for entry in entries)])

    section(
        "grow",
        "Which tables grow. To change one, uncomment `grow` and its line.",
        [
            f"{spell_key(t.name)}: {'yes' if t.grows else 'no'}  # {_one_line(t.reason)}"
            for t in schema.tables
        ],
    )
    section(
        "drop_key",
        "The keys, which no two rows will share. Uncomment one to drop it, or add your own under `key`.",
        [f"- {spell(t.name + '=' + ','.join(key))}" for t in schema.tables for key in t.keys],
    )
    section(
        "drop_link",
        "The links. Uncomment one to drop it, or add your own under `link`.",
        [f"- {spell(str(link))}  # {link.origin}" for link in schema.links],
    )
    section(
        "drop_rule",
        "The rules across rows and tables. Uncomment one to drop it, or add your own under `rule`.",
        [f"- {spell(rule['rule'])}" for rule in found["rules"]],
    )
    return "\n".join(lines)


def _opening(source: str, given: Mapping[str, Any], size: str) -> list[str]:
    return [
        f"# yaml-language-server: $schema={SCHEMA.as_uri()}",
        "## Run this with `hundredfold run FILE`. Relative paths start from this file.",
        "## Every option of `hundredfold generate` is a key, with _ in place of -.",
        "version: 1",
        f"source: {_without_password(anchored(source, Path()))}",
        size,
        "out: out",
        *(f"{key}: {spell(value)}" for key, value in given.items()),
        "",
        *(
            f"# {key}: {value}  # {TableOptions.model_fields[key].description}"
            for key, value in _SUGGESTED.items()
            if key not in given
        ),
    ]


def _without_password(source: str) -> str:
    """Spelled for the file, with `${SOURCE_PASSWORD}` where a URL had its password."""
    for start, stop in reversed(password_spans(source)):
        source = f"{source[:start]}SOURCE_PASSWORD{source[stop:]}"
    return spell(source).replace("SOURCE_PASSWORD", "${SOURCE_PASSWORD}")


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
