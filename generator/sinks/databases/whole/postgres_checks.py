"""Mending the rows that fail a CHECK which only the server can test, such as one that calls a function."""

from typing import Any

import sqlglot
from sqlglot import TokenType

from generator.quoting import quoted
from generator.sinks.databases.whole.conforming import DONORS, ConformingRows, overlapping

#: A temporary table with the target's types and none of its CHECKs, and a column that numbers its rows.
UNCHECKED, PLACE = "pg_temp._hundredfold_unchecked", "_hundredfold_place"
#: Some checks, and the columns that a row which fails one takes from a row which passes all.
Group = tuple[list[str], list[str]]


def left_to_server(rows: ConformingRows) -> list[Group]:
    """The groups that have a check which `rows` can't test. One that reads a generated column is left out."""
    declared, sent = {column.name for column in rows.table.columns}, set(rows.schema.names)
    columns = {}
    for check in rows.table.checks:
        words = {t.text for t in sqlglot.tokenize(check, "postgres") if t.token_type != TokenType.STRING}
        if words & declared <= sent:
            columns[check] = (words & sent) - rows.keys
    tested = {check.text for check in rows.checks}
    return [(checks, names) for checks, names in overlapping(columns) if not tested.issuperset(checks)]


def mend(connection: Any, groups: list[Group]) -> None:
    """Change the failing rows of `UNCHECKED`, as `ConformingRows` does. The first good ones are donors."""
    for checks, names in groups:
        passes, columns = " AND ".join(f"({check})" for check in checks), list(map(quoted, names))
        first = f"SELECT * FROM {UNCHECKED} WHERE ({passes}) IS NOT FALSE ORDER BY {PLACE} LIMIT {DONORS}"
        number = f"row_number() OVER (ORDER BY {PLACE}) - 1"
        connection.execute(
            f"WITH donors AS (SELECT {number} AS {PLACE}, {', '.join(columns)} FROM ({first}) good),"
            f" failing AS (SELECT {PLACE} FROM {UNCHECKED} WHERE NOT ({passes}))"
            f" UPDATE {UNCHECKED} own SET {', '.join(f'{column} = donors.{column}' for column in columns)}"
            f" FROM failing, donors WHERE own.{PLACE} = failing.{PLACE}"
            f" AND donors.{PLACE} = failing.{PLACE} % nullif((SELECT count(*) FROM donors), 0)"
        )
