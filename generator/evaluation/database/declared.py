"""What a source's catalogue declares of single rows: NOT NULL, lengths and CHECKs.

A CHECK is tested by the source's own engine, which alone knows its SQL. The values are a parameter of a
read-only query, so nothing is written there.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil

import pyarrow as pa
from pyarrow import compute as pc

from generator.errors import HundredfoldError
from generator.evaluation.database.constraints import Constraint, rows_have
from generator.evaluation.database.planning import Need
from generator.evaluation.database.survey import Survey, count_longer
from generator.evaluation.key_samples import COUNT, counted
from generator.schema import Schema, Table
from generator.schema.declarations import read_tables
from generator.schema.definition import DeclaredColumn
from generator.source.connections import Database, backquoted, quoted

_BATCH_BYTES, _SOURCE_VALUES = 1 << 20, 5_000
# For each engine: the rows of a JSON array of arrays, and SQL for item {0} of a row in the type {1}.
_JSON_ROWS = {
    "sqlite": ("json_each(?)", "json_extract(value, '$[{0}]')"),
    "duckdb": ("(SELECT unnest(CAST(CAST(? AS JSON) AS JSON[])) AS value)", "CAST(value ->> {0} AS {1})"),
    "postgres": ("json_array_elements(CAST(%s AS json))", "CAST(value ->> {0} AS {1})"),
}
_TEXT_TYPE = re.compile(r"char|text|enum|^set\b")


@dataclass(frozen=True)
class _Check:
    table: str
    condition: str
    columns: tuple[DeclaredColumn, ...]

    @property
    def need(self) -> Need:
        return Need(self.table, tuple(column.name.strip() for column in self.columns))


class Declared:
    """A source that isn't a database declares nothing. `tables` are the source's rows."""

    def __init__(self, database: Database | None, schema: Schema, tables: Mapping[str, pa.Table]) -> None:
        self._database, self._tables = database, tables
        self._checks: list[_Check] = []
        #: The most characters of each table's columns. Keys must outgrow theirs, and SQLite enforces none.
        self.lengths: dict[str, dict[str, int]] = {}
        if not database:
            return
        with database.connect(read_only=True) as connection:
            definition = read_tables(connection, database.engine)
        for name in definition.tables.keys() & tables.keys():
            table, real = definition.tables[name], tables[name]
            columns = [column for column in table.columns if column.name.strip() in real.column_names]
            linked = {c for link in schema.links_from(name) for c in link.columns}
            keys = linked | {c for link in schema.links_to(name) for c in link.key}
            lengths = {c.name.strip(): c.length for c in columns if c.length}
            self.lengths[name] = {
                column: length
                for column, length in lengths.items()
                if column not in (*keys, *schema[name].primary_key) and not count_longer(real[column], length)
            }
            for condition in table.checks:
                named = [c for c in columns if re.search(rf"(?i)(?<!\w){re.escape(c.name)}(?!\w)", condition)]
                self._checks += [_Check(name, condition, tuple(named))] if named else []

    @property
    def needs(self) -> list[Need]:
        return [check.need for check in self._checks if self._can_count(check)]

    def constraints(self, table: Table, output: Survey) -> Iterator[Constraint]:
        """Those whose columns the output has."""
        seen, stored = output.tables[table.name], output.plan.stored.get(table.name)
        for column in filter(seen.cells.column_names.__contains__, table.required):
            stated = stored.nulls(column) if stored else None
            nulls, share = (seen.nulls[column], seen.share) if stated is None else (stated, 1)
            fault = f"{rows_have(nulls, share)} a null, though it is declared NOT NULL" if nulls else ""
            yield Constraint("nulls", f"{table.name}.{column}", share, fault)
        for column, length in self.lengths.get(table.name, {}).items():
            if column in seen.cells.column_names:
                count = seen.too_long[column]
                fault = f"{rows_have(count, seen.share)} more than the {length} characters that are declared"
                yield Constraint("lengths", f"{table.name}.{column}", seen.share, fault if count else "")
        for check in self._checks:
            if check.table == table.name and output.holds(check.table, check.need.key):
                yield self._tested(check, output)

    def _can_count(self, check: _Check) -> bool:
        kinds = [self._tables[check.table][name].type for name in check.need.key]
        return not any(pa.types.is_nested(kind) or pa.types.is_binary(kind) for kind in kinds)

    def _tested(self, check: _Check, output: Survey) -> Constraint:
        """The source's rows go first. If they fail, the values don't reach the engine as it stores them."""
        subject = f"{check.table}: {' '.join(check.condition.split())}"
        if not self._can_count(check):
            return Constraint("checks", subject, 0, note="none, as it reads lists or bytes")
        values, share = output.values(check.need)
        try:
            if len(
                self._failing(
                    check, counted(self._tables[check.table].select(check.need.key))[:_SOURCE_VALUES]
                )
            ):
                return Constraint("checks", subject, 0, note="none, as the source's rows fail it too")
            failing = self._failing(check, values)
        except (HundredfoldError, pa.ArrowException) as error:
            reason = str(error).removeprefix(f"{self._database}: ").splitlines()[0]
            return Constraint("checks", subject, 0, note=f"none, as the test failed: {reason}")
        if not len(failing):
            return Constraint("checks", subject, share)
        example = ", ".join(f"{name} {str(failing[name][0])[:60]!r}" for name in check.need.key)
        rows = rows_have(pc.sum(failing[COUNT]).as_py(), share)
        return Constraint("checks", subject, share, f"{rows} values that fail it, such as {example}")

    def _failing(self, check: _Check, values: pa.Table) -> pa.Table:
        assert self._database
        query, found = _query(check, self._database.engine), []
        rows = list(
            zip(*(_json_values(values[name]) for name in check.need.key), range(len(values)), strict=True)
        )
        step = ceil(_BATCH_BYTES * (1 + len(rows)) / (1 + values.nbytes))
        with self._database.connect(read_only=True) as connection:
            for start in range(0, len(rows), step):
                batch = json.dumps(rows[start : start + step], ensure_ascii=False)
                found += [at for (at,) in connection.execute(query, [batch]).fetchall()]
        return values.take(pa.array(found, pa.int64()))


def _query(check: _Check, engine: str) -> str:
    """For the last item, a number, of each row that fails. A condition that is null doesn't."""
    # A cast to a declared length would cut the text short.
    kinds = ["text" if _TEXT_TYPE.search(c.base) else c.base for c in check.columns] + ["bigint"]
    names = [*(column.name for column in check.columns), "hundredfold row"]
    quote = backquoted if engine == "mysql" else quoted

    def literal(text: str) -> str:
        return text.replace("%", "%%") if engine in ("postgres", "mysql") else text

    columns = list(enumerate(zip((literal(quote(name)) for name in names), kinds, strict=True)))
    if engine == "mysql":
        items = ", ".join(f"{name} {kind} PATH '$[{at}]'" for at, (name, kind) in columns)
        rows = f"JSON_TABLE(%s, '$[*]' COLUMNS ({items}))"
    else:
        table, item = _JSON_ROWS[engine]
        items = ", ".join(f"{item.format(at, kind)} AS {name}" for at, (name, kind) in columns)
        rows = f"(SELECT {items} FROM {table})"
    alias = literal(quote(check.table))
    return f"SELECT {quote(names[-1])} FROM {rows} AS {alias} WHERE NOT ({literal(check.condition)}\n)"


def _json_values(column: pa.ChunkedArray) -> list[object]:
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        column = column.cast(pa.string()).cast(pa.float64())  # so that 0.1 stays 0.1
        column = pc.if_else(pc.is_finite(column), column, None)
    elif pa.types.is_boolean(kind):
        column = column.cast(pa.int8())
    elif pa.types.is_duration(kind):
        return [None if span is None else f"{span.total_seconds():f} seconds" for span in column.to_pylist()]
    elif pa.types.is_temporal(kind):
        column = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    return list(column.to_pylist())
