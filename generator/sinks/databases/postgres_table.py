"""An existing table in PostgreSQL."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
from psycopg import DataError, IntegrityError, ProgrammingError, RawCursor, errors

from generator.quoting import quoted
from generator.sinks.databases.existing import Column, ExistingTable
from generator.sinks.databases.tables import Key
from generator.sinks.databases.types import LEXEME, is_list, sql_type

log = logging.getLogger(__name__)

# In these queries, $1 is the table's name.
_COLUMNS = """
SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull,
  atthasdef OR attidentity <> '' OR typdefault IS NOT NULL, attgenerated <> ''
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_NAMES_OF = """ARRAY(SELECT attname::text FROM unnest({}) WITH ORDINALITY u(number, place)
  JOIN pg_attribute ON attrelid = {} AND attnum = number ORDER BY place)"""
_KEYS = f"""
SELECT {_NAMES_OF.format("conkey", "conrelid")}, (SELECT relname FROM pg_class WHERE oid = confrelid),
  {_NAMES_OF.format("confkey", "confrelid")}
FROM pg_constraint WHERE conrelid = $1::regclass AND contype IN ('p', 'f')
"""
# The foreign keys that refer to the table, to its partitions, or to a table of which it is a partition.
_REFERRERS = """
SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid),
  quote_nullable(obj_description(oid, 'pg_constraint'))
FROM pg_constraint WHERE conparentid = 0 AND NOT (conrelid = confrelid AND conrelid = $1::regclass)
AND confrelid IN (SELECT $1::regclass UNION SELECT relid FROM pg_partition_tree($1::regclass)
  UNION SELECT relid FROM pg_partition_ancestors($1::regclass))
"""
# All that depends on the table, but for its plain keys and those that refer to it. Then its own settings,
# where they differ from those of the staging table, $2.
_BELONGINGS = """
SELECT DISTINCT coalesce(
  (SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite r
   WHERE classid = r.tableoid AND r.oid = objid AND ev_type = '1'), pg_describe_object(classid, objid, 0))
FROM pg_depend d WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::regclass
AND (deptype <> 'i' OR refobjsubid > 0) AND NOT EXISTS (
  SELECT FROM pg_constraint c WHERE classid = c.tableoid AND c.oid = objid AND (
    contype = 'n' OR conrelid <> $1::regclass OR contype IN ('p', 'f') AND NOT condeferrable
    AND confdeltype IN ('a', ' ') AND confupdtype IN ('a', ' ')))
UNION ALL SELECT words FROM pg_class t, pg_class s, LATERAL (VALUES
  ('its partitioning', t.relkind = 'p'),
  ('its place in a parent table', EXISTS (SELECT FROM pg_inherits WHERE inhrelid = t.oid)),
  ('its owner', t.relowner <> s.relowner),
  ('its grants', coalesce(t.relacl, acldefault('r', t.relowner))
    <> coalesce(s.relacl, acldefault('r', t.relowner))),
  ('its row security', t.relrowsecurity),
  ('its replica identity', t.relreplident <> 'd'),
  ('its comments', EXISTS (SELECT FROM pg_description WHERE classoid = t.tableoid AND objoid = t.oid)),
  ('its storage settings', t.reloptions IS NOT NULL
    OR (t.reltablespace, t.relpersistence, t.relam) <> (s.reltablespace, s.relpersistence, s.relam))
) v(words, found) WHERE t.oid = $1::regclass AND s.oid = $2::regclass AND found
UNION ALL SELECT 'the grants or settings of ' || attname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = $1::regclass AND attnum > 0 AND (attacl IS NOT NULL OR attoptions IS NOT NULL
  OR attstattarget >= 0 OR attcollation <> typcollation OR attstorage <> typstorage)
"""
# Each column's sequence: that of its identity or the one that its default calls, here or in a parent table.
_SEQUENCES = """
SELECT DISTINCT attname, seqrelid::regclass::text, seqincrement > 0, seqmin, seqmax FROM pg_attribute a
LEFT JOIN pg_attrdef f ON (adrelid, adnum) = (attrelid, attnum)
JOIN pg_sequence ON seqrelid IN (
  SELECT refobjid FROM pg_depend WHERE classid = f.tableoid AND objid = f.oid
  AND refclassid = 'pg_class'::regclass
  UNION SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid
  AND (refobjid, refobjsubid) = (attrelid, attnum))
WHERE attrelid IN (SELECT $1::regclass UNION SELECT relid FROM pg_partition_ancestors($1::regclass))
"""
_INHERITING = """
SELECT oid::regclass::text FROM pg_inherits JOIN pg_class ON oid = inhrelid
WHERE inhparent = $1::regclass AND NOT relispartition
"""
_CATEGORIES = """
SELECT typcategory, (SELECT typcategory FROM pg_type e WHERE e.oid = t.typelem) FROM pg_type t
WHERE oid = $1::regtype
"""
# The categories of type, as in pg_type, that parse text and never round or cut it: enums, network addresses,
# ranges, shapes, and such types as uuid, json and tsvector. They may spell a value in another way.
_PARSED = ("E", "I", "R", "G", "U")
_TSVECTOR = rf"^({LEXEME}( |\Z))*\Z"


class PostgresTable(ExistingTable):
    def is_table(self) -> bool:
        return bool(self._asked("SELECT 1 FROM pg_class WHERE oid = $1::regclass AND relkind IN ('r', 'p')"))

    def describe(self, name: str) -> list[Column]:
        return [Column(*facts) for facts in self.rows(_COLUMNS, name)]

    def keys(self) -> set[Key]:
        return {self.table.key(*key) for key in self._asked(_KEYS)}

    def belongings(self) -> list[str]:
        return sorted(words for (words,) in self.rows(_BELONGINGS, self.name, self.staging))

    def converted(self, ours: Column, theirs: Column) -> str:
        value, kind = self._unpacked(ours, theirs)
        if kind == theirs.type:
            return value
        if kind == "text" and theirs.type == "tsvector":
            # Text that was composed of pieces of search vectors is seldom one itself. Its words are indexed.
            words = f"to_tsvector('simple', regexp_replace({value}, ':[0-9,A-D]+', ' ', 'g'))"
            return f"CASE WHEN {value} ~ $re${_TSVECTOR}$re$ THEN CAST({value} AS tsvector) ELSE {words} END"
        if kind == "bytea" and theirs.type == "uuid":
            value = f"encode({value}, 'hex')"
        elif self._is_parsed(theirs):
            value = f"CAST({value} AS text)"
        return f"CAST({value} AS {theirs.type})"

    def differs(self, ours: Column, theirs: Column) -> str:
        (value, kind), converted = self._unpacked(ours, theirs), self.converted(ours, theirs)
        if kind == theirs.type or self._is_parsed(theirs):
            # Never true, but it makes the conversion, which fails on a value that doesn't fit.
            return f"CAST({converted} AS text) IS NULL AND {value} IS NOT NULL"
        if kind == "text" and theirs.type.startswith("character("):
            # Spaces at the end of a char(n) mean nothing.
            value = f"rtrim({value})"
        return f"CAST({converted} AS {kind}) IS DISTINCT FROM {value}"

    def change(self, ours: Column, theirs: Column) -> str | None:
        try:
            with self.connection.transaction():
                return super().change(ours, theirs)
        except (DataError, IntegrityError, ProgrammingError) as error:
            return error.diag.message_primary

    def insertion(self, into: str, select: str) -> str:
        """The override lets an identity column take our keys."""
        return f"INSERT INTO {into} OVERRIDING SYSTEM VALUE {select}"

    def rehearse(self) -> None:
        """Put in a few staged rows, for a transaction that will be rolled back."""
        if {name for name, *_ in self._asked(_SEQUENCES)} & {column.name for column in self.others()}:
            # The numbers that the rows would draw aren't given back.
            self.connection.execute(f"DELETE FROM {self.staging}")
        if self.replacing:
            self.drop_referrers()
            self._truncate()
        # A foreign key or a trigger may need the rest of the rows.
        with self.explained(), suppress(errors.ForeignKeyViolation, errors.RaiseException):
            self.insert()

    @contextmanager
    def emptied(self) -> Iterator[None]:
        referrers = self.drop_referrers()
        self._truncate()
        yield
        # A table can't be altered while its deferred checks are pending.
        self.connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
        self.restore_referrers(referrers)

    def drop_referrers(self) -> list[tuple[str, ...]]:
        """Take away the foreign keys that refer to the table, which would forbid or spread its emptying."""
        referrers = self._asked(_REFERRERS)
        for other, name, *_ in referrers:
            self.connection.execute(f"ALTER TABLE {other} DROP CONSTRAINT {quoted(name)}")
        return referrers

    def restore_referrers(self, referrers: list[tuple[str, ...]]) -> None:
        for other, name, key, comment in referrers:
            try:
                self.connection.execute(f"ALTER TABLE {other} ADD CONSTRAINT {quoted(name)} {key}")
            except (IntegrityError, ProgrammingError):
                raise self.orphans(other) from None
            self.connection.execute(f"COMMENT ON CONSTRAINT {quoted(name)} ON {other} IS {comment}")

    def advance_sequences(self) -> None:
        numbers = {
            theirs.name: self.converted(ours, theirs)
            for ours, theirs in self.pairs()
            if self._categories(theirs)[0] == "N"
        }
        advance_sequences(self.connection, self.name, numbers, self.staging)

    def _truncate(self) -> None:
        for (child,) in self._asked(_INHERITING):
            if self.rows(f"SELECT 1 FROM {child} LIMIT 1"):
                raise self.refusal(
                    f"the table {child} inherits from it and holds rows. Empty that table first."
                )
        self.connection.execute(f"TRUNCATE {self.name}")

    def _unpacked(self, ours: Column, theirs: Column) -> tuple[str, str]:
        """A staged value and its type. Lists and structs, staged as JSON, may become arrays and rows."""
        value = quoted(ours.name)
        if ours.type != "jsonb" or self._categories(theirs)[0] not in ("A", "C"):
            return value, ours.type
        element = self.table.schema.field(ours.name).type
        while is_list(element):
            element = element.value_type
        kind = theirs.type if pa.types.is_nested(element) else f"{sql_type(element, 'postgres')}[]".lower()
        if kind == "bytea[]":
            value = rf"""regexp_replace({value}::text, '"(\w*)"', '"\\\\x\1"', 'g')::jsonb"""
        return f"(SELECT v FROM jsonb_to_record(jsonb_build_object('v', {value})) unpacked(v {kind}))", kind

    def _is_parsed(self, column: Column) -> bool:
        own, element = self._categories(column)
        return (element if own == "A" else own) in _PARSED and not column.type.startswith("bytea")

    def _categories(self, column: Column) -> tuple[str, str | None]:
        """That of its type, and that of the type's elements."""
        return tuple(self.rows(_CATEGORIES, column.type)[0])

    def _asked(self, query: str) -> list[Any]:
        return self.rows(query, self.name)

    def rows(self, query: str, *values: object) -> list[Any]:
        """With PostgreSQL's own placeholders, since a name in the query may hold a percent sign."""
        return RawCursor(self.connection).execute(query, values).fetchall()


def advance_sequences(connection: Any, table: str, numbers: dict[str, str], source: str) -> None:
    """Move a table's sequences past the values that `numbers` selects from `source` for its columns."""
    for name, sequence, rises, least, most in RawCursor(connection).execute(_SEQUENCES, [table]).fetchall():
        if name not in numbers:
            continue
        # A bare max or min, which an index can answer.
        end, within = ("max", f"least(n, {most})") if rises else ("min", f"greatest(n, {least})")
        try:
            with connection.transaction():
                RawCursor(connection).execute(
                    f"SELECT setval($1::regclass, {within}::bigint) FROM {sequence},"
                    f" (SELECT {end}({numbers[name]}) FROM {source}) new(n)"
                    f" WHERE n {'>=' if rises else '<='} last_value",
                    [sequence],
                )
        except errors.InsufficientPrivilege:
            log.warning(
                f"This role may not move the sequence {sequence} past the new values of {name!r}. "
                "Have its owner call setval before the next INSERT."
            )
