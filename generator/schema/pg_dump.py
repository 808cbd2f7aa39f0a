"""A PostgreSQL database's schema, as the statements that pg_dump writes."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from typing import Literal

from generator.errors import HundredfoldError
from generator.quoting import DOUBLE_QUOTED
from generator.schema.definition import Statement
from generator.source.connections import Database

#: An identifier, quoted or not.
NAME = rf'(?:{DOUBLE_QUOTED}|[^\s".(;]+)'
_HEADING = re.compile(r"^--\n-- Name: (.*); Type: ([A-Z ]+); Schema: .*\n--\n", re.M)
_FOR_THE_SESSION = re.compile(r"^(SET default_\w+ = .*;|\\unrestrict \w+)$", re.M)
_TABLE = re.compile(rf"(?:TABLE|\bON)(?: ONLY)? ({NAME}\.{NAME})")
_LEFT_OUT = ("owner", "privileges", "tablespaces", "publications", "subscriptions", "security-labels")
_STAGES: dict[str, Literal["index", "link"]] = {
    "INDEX": "index",
    "CONSTRAINT": "index",
    "INDEX ATTACH": "link",
    "FK CONSTRAINT": "link",
}


def dumped(database: Database, wholes: Mapping[str, str]) -> Iterator[Statement]:
    """`wholes` gives the name of the whole table for each table or partition, as pg_dump spells it."""
    for section in ("pre-data", "post-data"):
        _, *entries = _HEADING.split(_FOR_THE_SESSION.sub("", _run(database, section)))
        for name, kind, text in zip(entries[::3], entries[1::3], entries[2::3], strict=True):
            # A user mapping holds another server's password.
            if kind != "USER MAPPING" and ";" in text:
                sql, table = text[: text.rindex(";")].strip(), _TABLE.search(text)
                yield Statement(
                    "before" if section == "pre-data" else _STAGES.get(kind, "after"),
                    kind.lower(),
                    name,
                    re.sub("^CREATE SCHEMA", r"\g<0> IF NOT EXISTS", sql),
                    wholes.get(table[1]) if table else None,
                )


def _run(database: Database, section: str) -> str:
    words = ["pg_dump", f"--section={section}", "--schema-only", "--encoding=UTF8", "--no-password"]
    words += [*(f"--no-{part}" for part in _LEFT_OUT), "--exclude-schema=_hundredfold_*"]
    password = {"PGPASSWORD": database.secrets["password"]} if "password" in database.secrets else {}
    try:
        done = subprocess.run(
            [*words, f"--dbname={database}"], capture_output=True, env=os.environ | password
        )
    except OSError:
        raise HundredfoldError(
            "pg_dump is not on the PATH. Install it, and start again from the source"
        ) from None
    if done.returncode:
        raise HundredfoldError(" ".join(done.stderr.decode(errors="replace").split()))
    return done.stdout.decode()
