"""The database that a model was learnt from, recorded so that no later load replaces its real rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from generator.errors import HundredfoldError
from generator.source.connections import Database
from generator.source.database import list_tables, source_query
from generator.source.lineage import reads

_POSTGRES_DATABASE = """
SELECT oid, datname, has_function_privilege('pg_control_system()', 'EXECUTE'),
  extract(epoch FROM pg_postmaster_start_time())::text
FROM pg_database WHERE datname = current_database()
"""
_MYSQL_SERVER = "SHOW VARIABLES WHERE variable_name IN ('server_uuid', 'hostname', 'datadir')"


@dataclass(frozen=True)
class Origin:
    """It holds no URL, path, password, query or row."""

    #: Digests of facts of which any one identifies the database, whatever URL leads to it.
    identities: list[str]
    #: The tables and views that were read, as SQL names them.
    relations: list[str]

    @classmethod
    def of(cls, database: Database, table: str | None = None, query: str | None = None) -> "Origin":
        """With no table or query, all of the database counts as read."""
        with database.connect(read_only=True) as connection:
            relations = _relations(connection, database)
            if table or query:
                named = _named_in(source_query(connection, database, table, query), database.engine)
                relations = {
                    sql: name for sql, name in relations.items() if name.lower() in named
                } or relations
        return cls(_identities(database), list(relations))

    def refuse(self, target: Database, table: str | None, if_exists: str) -> None:
        """Refuse a whole database's load into this one, and the replacing of a `table` that was read."""
        if (table and if_exists != "replace") or set(self.identities).isdisjoint(_identities(target)):
            return
        if not table:
            raise HundredfoldError(
                f"{target} is the source of these rows, and is only ever read. Load them into a new database."
            )
        with target.connect(read_only=True) as connection:
            present = [sql for sql in _relations(connection, target) if sql in self.relations]
        if any(reads(target, None, f"SELECT * FROM {sql} LIMIT 0", target, table) for sql in present):
            raise HundredfoldError(
                f"These rows were learnt from the table {table!r}, so replacing it would destroy the real "
                "rows. Choose another --table, or another database."
            )


def _relations(connection: Any, database: Database) -> dict[str, str]:
    """Each table's and view's own name, by its full name in SQL."""
    return {database.quoted(*parts): parts[1] for parts in list_tables(connection, database.engine)}


def _named_in(query: str, engine: str) -> set[str]:
    """The names that a query selects from, in lower case. There are none if it can't be parsed."""
    # Here, so that jobs on files don't wait for it to import.
    import sqlglot

    try:
        return {found.name.lower() for found in sqlglot.parse_one(query, engine).find_all(sqlglot.exp.Table)}
    except (sqlglot.errors.SqlglotError, RecursionError):
        return set()


def _identities(database: Database) -> list[str]:
    return [sha256(repr(facts).encode()).hexdigest()[:32] for facts in _identifying_facts(database)]


def _identifying_facts(database: Database) -> Iterator[tuple[object, ...]]:
    """A copy of the file, or a database restored from a dump under another name, shares none of them."""
    if database.is_file:
        if database.file.is_file():
            status = (file := database.file.resolve()).stat()
            yield (str(file),)
            # The inode alone won't do, since a new file may get that of a deleted one.
            yield from ((status.st_dev, status.st_ino, fact) for fact in (file.name, status.st_mtime_ns))
        return
    with database.connect(read_only=True) as connection:
        if database.engine == "mysql":
            server = dict(connection.execute(_MYSQL_SERVER).fetchall())
            (name,) = connection.execute("SELECT DATABASE()").fetchone()
            yield server["hostname"], server["datadir"], name
            # MariaDB has none.
            yield from [(server["server_uuid"], name)] if "server_uuid" in server else ()
            return
        number, name, may_ask, cluster = connection.execute(_POSTGRES_DATABASE).fetchone()
        if may_ask:
            # Unlike the server's start, this outlasts a restart, and replicas share it.
            (cluster,) = connection.execute("SELECT system_identifier FROM pg_control_system()").fetchone()
        yield from ((cluster, number), (cluster, name))
