"""An existing table in DuckDB."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from generator.quoting import name_parts, quoted
from generator.sinks.databases.existing import Column, ExistingTable
from generator.sinks.databases.tables import Key
from generator.source.lineage import duckdb_reads

# Types that parse text. They may spell a value in another way, but never round or cut it.
_PARSED = ("UUID", "JSON", "INET", "BIT", "TIME WITH TIME ZONE")
_THIS = "database_name = current_database() AND schema_name COLLATE NOCASE = ? AND {} COLLATE NOCASE = ?"


class DuckDBTable(ExistingTable):
    def is_table(self) -> bool:
        return bool(self._listed("tables", "1"))

    def describe(self, name: str) -> list[Column]:
        generated = self._listed("columns", "column_name", "is_generated") if name == self.name else []
        return [
            Column(column, kind, null == "YES", default is not None, (column,) in generated)
            for column, kind, null, _, default, _ in self.rows(f"DESCRIBE {name}")
        ]

    def keys(self) -> set[Key]:
        facts = "constraint_column_names, referenced_table, referenced_column_names"
        found = self._listed("constraints", facts, "constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')")
        return {self.table.key(*key) for key in found}

    def belongings(self) -> Iterator[str]:
        for catalogue, words, condition in (
            ("constraints", "constraint_text", "constraint_type IN ('CHECK', 'UNIQUE')"),
            ("columns", "'the default or formula of ' || column_name", "column_default IS NOT NULL"),
            ("columns", "'the comment on ' || column_name", "comment IS NOT NULL"),
            ("tables", "'its comment'", "comment IS NOT NULL"),
            ("tables", "'its collations'", "sql LIKE '% COLLATE %'"),
            ("indexes", "'the index ' || index_name", "true"),
            ("triggers", "'the trigger ' || trigger_name", "true"),
        ):
            yield from (text for (text,) in self._listed(catalogue, words, condition))
        yield from (f"the foreign key of {referrer}" for referrer in self._referrers())
        for view in self.rows("SELECT schema_name, view_name FROM duckdb_views() WHERE NOT internal"):
            # On another connection, since a view that is already broken would end this transaction.
            with suppress(duckdb.Error), self.connection.cursor() as other:
                if duckdb_reads(other, f"FROM {quoted(*view)}", self.table.parts):
                    yield f"the view {view[1]}"

    def converted(self, ours: Column, theirs: Column) -> str:
        return f"TRY_CAST({quoted(ours.name)} AS {theirs.type})"

    def differs(self, ours: Column, theirs: Column) -> str:
        value, converted = quoted(ours.name), self.converted(ours, theirs)
        if ours.type == "VARCHAR" and theirs.type in _PARSED:
            return f"{converted} IS NULL AND {value} IS NOT NULL"
        return f"TRY_CAST({converted} AS {ours.type}) IS DISTINCT FROM {value}"

    @contextmanager
    def emptied(self) -> Iterator[None]:
        referrers = self._referrers()
        for (trigger,) in self._listed("triggers", "trigger_name", "event_manipulation = 'DELETE'"):
            raise self.refusal(
                f"removing its rows would fire the trigger {trigger}. Empty the table yourself."
            )
        try:
            self.connection.execute(f"DELETE FROM {self.name}")
        except duckdb.ConstraintException:
            raise self.refusal(
                f"rows of {', '.join(referrers)} refer to its rows, which DuckDB can't remove even for a "
                "moment. Empty that table first."
            ) from None
        yield

    def advance_sequences(self) -> None:
        defaults = dict(self._listed("columns", "column_name, column_default"))
        for ours, theirs in self.pairs():
            called = re.fullmatch(r"nextval\('(.*)'\)", defaults.get(theirs.name) or "")
            if called and theirs.type.endswith(("INT", "INTEGER")):
                self._advance(called[1].replace("''", "'"), self.converted(ours, theirs))

    def constraint_errors(self) -> tuple[type[Exception], ...]:
        return (duckdb.ConstraintException,)

    def _advance(self, sequence: str, value: str) -> None:
        ((low, high),) = self.rows(f"SELECT min({value}), max({value}) FROM {self.staging}")
        if low is None:
            return
        facts = (
            "SELECT increment_by, min_value, max_value FROM duckdb_sequences() WHERE sequence_name ILIKE ?"
        )
        step, least, most = self.rows(facts, name_parts(sequence)[-1])[0]
        # The catalogue doesn't tell the next value of a sequence that this connection hasn't used.
        ((drawn,),) = self.rows("SELECT nextval(?)", sequence)
        furthest = min(high, most) if step > 0 else max(low, least)
        is_reached = (furthest - drawn) * step >= 0
        self.rows("SELECT setval(?, ?, ?)", sequence, furthest if is_reached else drawn, is_reached)

    def _referrers(self) -> list[str]:
        found = self._listed("constraints", "DISTINCT table_name", column="referenced_table")
        return sorted(name for (name,) in found)

    def _listed(
        self, catalogue: str, facts: str, condition: str = "true", column: str = "table_name"
    ) -> list:
        """What one of DuckDB's catalogue functions says of this table."""
        *_, schema, name = "main", *self.table.parts
        query = f"SELECT {facts} FROM duckdb_{catalogue}() WHERE {_THIS.format(column)} AND {condition}"
        return self.rows(query, schema, name)
