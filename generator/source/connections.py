"""Database URLs and connections, for reading and for loading."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from generator.errors import HundredfoldError
from generator.passwords import split_secrets
from generator.quoting import backquoted, quoted

_ENGINES = {
    "postgresql": "postgres",
    "postgres": "postgres",
    "duckdb": "duckdb",
    "sqlite": "sqlite",
    "mysql": "mysql",
    "mariadb": "mysql",
}
# The engines that are servers, and the scheme that each is shown with. The others are files.
_SERVERS = {"postgres": "postgresql", "mysql": "mysql"}
# Known only so that they are refused here, where their passwords stay out of the message.
_OTHERS = ("mssql", "oracle", "clickhouse", "snowflake", "bigquery", "redshift")
_DRIVERS = {
    "postgres": ("psycopg", '"psycopg[binary]"'),
    "mysql": ("pymysql", '"PyMySQL[rsa]"'),
    "duckdb": ("duckdb", "duckdb"),
    "sqlite": ("sqlite3", ""),
}
_URL = re.compile(rf"(?:jdbc:)?({'|'.join([*_ENGINES, *_OTHERS])})(?:\+\w+)?://(.*)", re.I | re.S)


def is_database(source: object) -> bool:
    """Whether this is the URL of a database."""
    return isinstance(source, str) and _URL.fullmatch(source) is not None


@dataclass(frozen=True)
class Database:
    """A parsed URL. It prints without its passwords."""

    engine: str
    place: str
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def at(cls, url: str) -> "Database":
        match = _URL.fullmatch(url)
        if not match or match[1].lower() in _OTHERS:
            raise HundredfoldError(
                "A database URL is postgresql://USER@HOST/NAME, mysql://USER@HOST/NAME, duckdb:///FILE or "
                "sqlite:///FILE. For other databases, write files and print their SQL with `hundredfold ddl`."
            )
        engine, place = _ENGINES[match[1].lower()], match[2]
        if engine in _SERVERS:
            bare, secrets = split_secrets(url)
            return cls(engine, bare.partition("://")[2], secrets)
        if not place.startswith("/") or place in ("/", "/:memory:"):
            raise HundredfoldError(
                f"Name the database's file as {engine}:///relative/path or {engine}:////absolute/path."
            )
        return cls(engine, place[1:])

    def __str__(self) -> str:
        return f"{self.engine}:///{self.place}" if self.is_file else f"{_SERVERS[self.engine]}://{self.place}"

    @property
    def is_file(self) -> bool:
        return self.engine not in _SERVERS

    @property
    def file(self) -> Path:
        return Path(self.place).expanduser().absolute()

    def quoted(self, *parts: str) -> str:
        """An identifier as this engine reads it."""
        return (backquoted if self.engine == "mysql" else quoted)(*parts)

    @contextmanager
    def connect(self, read_only: bool = False) -> Iterator[Any]:
        """As `open`, but the driver's errors leave the block as errors for the user."""
        driver = self.driver()
        try:
            with closing(self.open(read_only)) as connection:
                yield connection
                if read_only and self.engine == "postgres":
                    # A pooler would otherwise have to discard the session.
                    connection.rollback()
        except driver.Error as error:
            raise HundredfoldError(f"{self}: {message_of(error)}") from None
        except RuntimeError as error:
            # This is how DuckDB reports Ctrl-C.
            if isinstance(error.__cause__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise

    def open(self, read_only: bool = False) -> Any:
        """A connection in autocommit mode. Read-only on a server, it is one transaction with one snapshot.

        Behind a pooler, the session passes on to other clients. So it gets no prepared statements, and
        callers must change settings only with SET LOCAL.
        """
        driver = self.driver()
        if self.engine == "mysql":
            from generator.source import mysql

            return mysql.connect(str(self), self.secrets.get("password"), read_only)
        if self.engine == "postgres":
            settings = {"autocommit": not read_only, "client_encoding": "utf8", "prepare_threshold": None}
            connection = driver.connect(str(self), **settings, **self.secrets)
            connection.read_only = read_only or None
            connection.isolation_level = driver.IsolationLevel[
                "REPEATABLE_READ" if read_only else "READ_COMMITTED"
            ]
            return connection
        if not (self.file.is_file() if read_only else self.file.parent.is_dir()):
            missing = f"database file {self.file}" if read_only else f"folder {self.file.parent}"
            raise HundredfoldError(
                f"There is no {missing}. An absolute path takes four slashes: {self.engine}:////path."
            )
        if self.engine == "duckdb":
            offline = {"autoinstall_known_extensions": False}
            # Without the prefix, a CSV or Parquet file opens as a database in memory, and a load is lost.
            return driver.connect(f"duckdb:{self.file}", read_only=read_only, config=offline)
        uri = f"{self.file.as_uri()}?mode={'ro' if read_only else 'rwc'}"
        return driver.connect(uri, uri=True, isolation_level=None, check_same_thread=False)

    def driver(self) -> Any:
        """The engine's module. A missing one is refused, with the way to install it."""
        module, package = _DRIVERS[self.engine]
        try:
            return import_module(module)
        except ImportError:
            remedy = f"Install it with: pip install {package}" if package else "Use a Python that has it."
            raise HundredfoldError(f"{self} needs the module {module}. {remedy}") from None


def message_of(error: Exception) -> str:
    """A driver's error in words. PyMySQL puts a number ahead of them."""
    return str(error.args[-1] if error.args else error).strip()
