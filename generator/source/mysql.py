"""Connecting to MySQL and MariaDB, and reading from them."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa
import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import SSCursor

from generator.errors import HundredfoldError, unknown
from generator.quoting import backquoted
from generator.source.cursors import as_stored, decimal_type, fetched, settled

log = logging.getLogger(__name__)

_PARAMETERS = ("user", "unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "read_default_file", "connect_timeout")
# A value that doesn't fit is an error, and a key of 0 stays 0.
_LOADING_MODE = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"
_DATES = (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP)
_TEXTS = (FIELD_TYPE.STRING, FIELD_TYPE.VAR_STRING, FIELD_TYPE.BLOB)
# The types to try for a column. The driver doesn't tell whether an integer is signed, or text is binary.
_TYPES = {
    FIELD_TYPE.TINY: [pa.int8(), pa.uint8()],
    FIELD_TYPE.SHORT: [pa.int16(), pa.uint16()],
    FIELD_TYPE.YEAR: [pa.int16()],
    FIELD_TYPE.INT24: [pa.int32()],
    FIELD_TYPE.LONG: [pa.int32(), pa.uint32()],
    FIELD_TYPE.LONGLONG: [pa.int64(), pa.uint64()],
    FIELD_TYPE.BIT: [pa.int64(), pa.uint64()],
    FIELD_TYPE.FLOAT: [pa.float32()],
    FIELD_TYPE.DOUBLE: [pa.float64()],
    FIELD_TYPE.DATE: [pa.date32()],
    FIELD_TYPE.DATETIME: [pa.timestamp("us")],
    FIELD_TYPE.TIMESTAMP: [pa.timestamp("us", "UTC")],
    FIELD_TYPE.TIME: [pa.time64("us"), pa.duration("us")],
}
_WHOLE_TABLE = re.compile(r"SELECT \* FROM ((?:`[^`]*`\.?)+)")


class Connection(pymysql.Connection):
    """With the two methods of psycopg's that the other engines' code relies on."""

    def execute(self, query: str, values: Sequence[object] | None = None) -> Any:
        cursor = self.cursor()
        cursor.execute(query, values)
        return cursor

    def close(self) -> None:
        # The driver would fetch a stream's unread rows from the closed socket, and print a traceback.
        if stream := getattr(self, "_result", None):
            stream.unbuffered_active = False
        super().close()

    @contextmanager
    def transaction(self, force_rollback: bool = False) -> Iterator[None]:
        self.begin()
        try:
            yield
        except Exception:
            if self.open:
                self.rollback()
            raise
        (self.rollback if force_rollback else self.commit)()


def connect(url: str, password: str | None, read_only: bool) -> Connection:
    try:
        parts = urlsplit(url)
        port = parts.port or 0
    except ValueError:
        raise HundredfoldError(
            f"{url} has no valid host and port. Write mysql://USER@HOST:PORT/NAME."
        ) from None
    if not (name := unquote(parts.path[1:])):
        raise HundredfoldError(f"{url} names no database. Write mysql://USER@HOST:PORT/NAME.")
    given: dict[str, Any] = dict(parse_qsl(parts.query, keep_blank_values=True))
    for key in given.keys() - _PARAMETERS:
        raise unknown("parameter of a MySQL URL", key, _PARAMETERS)
    given.setdefault("user", unquote(parts.username or ""))
    if "connect_timeout" in given:
        if not re.fullmatch(r"[1-9]\d{0,5}", given["connect_timeout"]):
            raise HundredfoldError("Give connect_timeout as a whole number of seconds, from 1.")
        given["connect_timeout"] = int(given["connect_timeout"])
    connection = Connection(
        host=parts.hostname,
        port=port,
        database=name,
        password=(password or os.environ.get("MYSQL_PWD", "")).encode(),
        charset="utf8mb4",
        autocommit=True,
        ssl_verify_identity="ssl_ca" in given,
        local_infile=not read_only,
        sql_mode=None if read_only else _LOADING_MODE,
        init_command="SET time_zone = '+00:00'",
        **given,
    )
    if read_only:
        # For the session, since DDL would end a transaction and then run.
        connection.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
    return connection


@contextmanager
def read_mysql(connection: Connection, query: str) -> Iterator[pa.RecordBatchReader]:
    """Rows stream from the server, where the default cursor would hold them all."""
    exact = query
    if table := _WHOLE_TABLE.fullmatch(query):
        # The server sends only six digits of a FLOAT.
        columns = connection.execute(f"{query} LIMIT 0").description
        values = (backquoted(name) + " + 0e0" * (code == FIELD_TYPE.FLOAT) for name, code, *_ in columns)
        exact = f"SELECT {', '.join(values)} FROM {table[1]}"
    cursor = connection.cursor(SSCursor)
    cursor.execute(exact)
    if not (columns := columns if table else cursor.description):
        raise HundredfoldError("The source has no columns.")
    names, undated = [column[0] for column in columns], set()

    def convert(index: int, values: Sequence[Any]) -> pa.Array:
        code = columns[index][1]
        if code == FIELD_TYPE.BIT:
            values = [None if value is None else int.from_bytes(value) for value in values]
        if code in _DATES and any(isinstance(value, str) for value in values):
            undated.add(names[index])
            values = [None if isinstance(value, str) else value for value in values]
        array = pa.array(values, _TYPES[code][0]) if code in _DATES else as_stored(values)
        return array.cast(pa.string()) if code in _TEXTS and array.type == pa.null() else array

    with settled(fetched(cursor, names, convert), names, list(map(_types, columns))) as reader:
        for name in sorted(undated):
            log.warning(f"{name!r} has dates such as 0000-00-00, which are read as missing.")
        yield reader


def _types(column: Sequence[Any]) -> list[pa.DataType]:
    _, code, _, length, _, scale, _ = column
    if code == FIELD_TYPE.NEWDECIMAL:
        # The length counts the point, and the sign if there is one.
        digits = length - (scale > 0)
        return [kind for size in (digits - 1, digits) if (kind := decimal_type(size, scale))]
    is_flag = code in (FIELD_TYPE.TINY, FIELD_TYPE.BIT) and length == 1
    return [pa.bool_()] * is_flag + _TYPES.get(code, [])
