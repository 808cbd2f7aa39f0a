"""Loading MySQL and MariaDB, by LOAD DATA LOCAL INFILE.

Their DDL commits at once. So a new table is finished under the staging name and then renamed, and an
existing one is changed only by DELETE and INSERT, in one transaction.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.quoting import backquoted
from generator.schema.definition import DeclaredColumn
from generator.sinks.databases.batches import Stretch, cut, encoded, trial_stretches
from generator.sinks.databases.infile_format import escaped, lines, spelled
from generator.sinks.databases.mysql_table import PER_SECOND, MySQLTable
from generator.sinks.databases.staging import Advance, StagedLoad
from generator.sinks.databases.tables import Table
from generator.sinks.databases.types import held_as
from generator.sinks.rows import Rows
from generator.source.connections import message_of

log = logging.getLogger(__name__)

# The ledger's line for the last step, so that rows are appended once even if the run is killed just after.
_PUBLISHED = -1
_LOCK_SECONDS = 3600


class MySQLLoad(StagedLoad):
    def __init__(self, connection: Any, rows: Rows, table: Table) -> None:
        (current,) = connection.execute("SELECT DATABASE()").fetchone()
        *_, self._schema, _ = current, *table.parts
        super().__init__(connection, rows, table, self._schema)
        self._name = f"_hundredfold_{self.digest}"
        self._retired = table.sql(self._schema, f"{self._name}_old")
        self._primary = [key for key in table.keys if key.startswith("PRIMARY")]
        # A key to the table itself follows the staging table when that is renamed.
        self._foreign = [
            key.replace(f"REFERENCES {table.name} (", f"REFERENCES {self.staging} (")
            for key in table.keys[len(self._primary) :]
        ]

    def prepare(self) -> None:
        wait_for_others(self.connection, self._name, self.table.options.table)
        if exists := self._comment(self.table.parts[-1]) is not None:
            self.table.refuse_existing()
        self._takes_files = takes_files(self.connection)
        if self._comment(self._name) is not None and self._comment(f"{self._name}_done") == self.mark:
            log.warning("Resuming an interrupted load of %s.", self.table.options.table)
            return
        self.discard()
        try:
            self._rehearse()
        finally:
            self.discard()
        # InnoDB stores rows in the order of their primary key, so adding it later would copy them all.
        self._create([] if exists and self.table.options.if_exists == "append" else self._primary)
        self.connection.execute(
            f"CREATE TABLE {self.ledger} (first_row BIGINT PRIMARY KEY) ENGINE = InnoDB COMMENT '{self.mark}'"
        )

    def copy(self, connection: Any, stretch: Stretch, advance: Advance) -> None:
        with connection.transaction():
            if not self._enter(connection, stretch[0]):
                advance(stretch[1] - stretch[0])
                return
            for start, stop in cut(*stretch, self.batch_rows):
                send(connection, self.staging, self.rows, (start, stop), self._takes_files)
                advance(stop - start)

    def publish(self) -> None:
        execute, existing = self.connection.execute, self._existing()
        if existing and existing.takes_rows():
            with self.connection.transaction():
                if self._enter(self.connection, _PUBLISHED):
                    existing.fill()
        else:
            linked = "SELECT 1 FROM information_schema.referential_constraints"
            linked += " WHERE constraint_schema = %s AND table_name = %s"
            if self._foreign and not execute(linked, [self._schema, self._name]).rowcount:
                execute(f"ALTER TABLE {self.staging} ADD {', ADD '.join(self._foreign)}")
            if existing:
                existing.announce_recreation()
            retire = f"{self.target} TO {self._retired}, " if existing else ""
            execute(f"RENAME TABLE {retire}{self.staging} TO {self.target}")
        self.discard()
        execute(f"ANALYZE TABLE {self.target}")

    def discard(self) -> None:
        self.connection.execute(f"DROP TABLE IF EXISTS {self.ledger}, {self.staging}, {self._retired}")

    def _rehearse(self) -> None:
        """With a few rows, find at once most of what would fail at the end."""
        self._create([])
        for stretch in trial_stretches(self.rows, self.batch_rows):
            send(self.connection, self.staging, self.rows, stretch, self._takes_files)
        if not ((existing := self._existing()) and existing.takes_rows()):
            self.discard()
            self._try_keys()

    def _try_keys(self) -> None:
        try:
            self._create(self._primary + self._foreign)
        except self.connection.OperationalError as error:
            parents = sorted({key.parent for key in self.table.key_set if key.parent})
            if not parents:
                raise
            raise HundredfoldError(
                f"MySQL can't make the keys of {self.table.options.table!r}: {message_of(error)}. "
                f"A foreign key must refer to a key of the same type in {', '.join(parents)}."
            ) from None

    def _create(self, keys: list[str]) -> None:
        lines = ", ".join(self.table.columns + keys)
        self.connection.execute(f"CREATE TABLE {self.staging} ({lines}) ENGINE = InnoDB CHARSET = utf8mb4")

    def _existing(self) -> MySQLTable | None:
        if self._comment(self.table.parts[-1]) is None:
            return None
        self.table.refuse_existing()
        return MySQLTable(self.connection, self.table, self._schema, self.staging)

    def _enter(self, connection: Any, line: int) -> bool:
        """Add a line to the ledger, and say whether it is new."""
        return bool(connection.execute(f"INSERT IGNORE INTO {self.ledger} VALUES ({line})").rowcount)

    def _comment(self, name: str) -> str | None:
        """None if there is no such table."""
        query = (
            "SELECT table_comment FROM information_schema.tables WHERE table_schema = %s AND table_name = %s"
        )
        found = self.connection.execute(query, [self._schema, name]).fetchone()
        return found and found[0]


def wait_for_others(connection: Any, lock: str, target: str | None) -> None:
    def take(seconds: int) -> bool:
        return bool(connection.execute("SELECT GET_LOCK(%s, %s)", [lock, seconds]).fetchone()[0])

    if not take(0):
        log.warning("Waiting for another load of %s to end.", target)
        while not take(_LOCK_SECONDS):
            pass


def takes_files(connection: Any) -> bool:
    if not (takes := connection.execute("SELECT @@local_infile").fetchone()[0]):
        log.warning("Rows go by INSERT. For a faster load, run: SET GLOBAL local_infile = ON")
    return bool(takes)


def send(
    connection: Any,
    into: str,
    rows: Rows,
    stretch: Stretch,
    as_file: bool,
    declared: Sequence[DeclaredColumn] = (),
) -> None:
    """`declared` has the table's columns, unless they are of the rows' own types."""
    fields, conversions = [], {}
    bases = {column.name: column.base for column in declared}
    for index, field in enumerate(rows.schema):
        conversion = _conversion(field.type, bases.get(field.name, ""))
        fields.append(f"@v{index}" if conversion else backquoted(field.name))
        conversions[backquoted(field.name)] = conversion
    if not as_file:
        columns = [column.to_pylist() for column in encoded(rows, stretch, "mysql", spelled)]
        marks = ", ".join((conversion or "{}").format("%s") for conversion in conversions.values())
        insert = f"INSERT INTO {into} ({', '.join(conversions)})".replace("%", "%%") + f" VALUES ({marks})"
        connection.cursor().executemany(insert, list(zip(*columns, strict=True)))
        return
    settings = ", ".join(
        f"{name} = {conversion.format(field)}"
        for field, (name, conversion) in zip(fields, conversions.items(), strict=True)
        if conversion
    )
    # The driver sends only a file that has a name.
    with TemporaryDirectory(prefix="hundredfold-") as folder:
        file = Path(folder, "rows")
        file.write_bytes(lines(encoded(rows, stretch, "mysql", escaped)))
        loaded = connection.execute(
            f"LOAD DATA LOCAL INFILE {connection.escape(str(file))} INTO TABLE {into}"
            f" CHARACTER SET binary ({', '.join(fields)}){settings and f' SET {settings}'}"
        )
    # With LOCAL, the server skips a duplicate or cuts a value, and only warns.
    if loaded.warning_count:
        (_, _, warning), *_ = connection.show_warnings()
        raise HundredfoldError(
            f"MySQL can't take the rows as they are, so nothing was loaded: {warning}. "
            "Clean that column in the source, leave it out with --columns, or choose another key."
        )


def _conversion(kind: pa.DataType, declared: str) -> str | None:
    """SQL for a field that can't go to its column as bytes, with {} in the field's place."""
    if declared.startswith("bit"):
        return "CAST({} AS UNSIGNED)"
    if pa.types.is_duration(kind) and declared.startswith("time"):
        return f"SEC_TO_TIME(CAST({{}} AS DECIMAL(29, 9)) / {PER_SECOND[kind.unit]})"
    # A declared column may have another character set.
    is_textual = pa.types.is_nested(kind) or (declared and held_as(kind, "mysql") == pa.string())
    return "CONVERT({} USING utf8mb4)" if is_textual else None
