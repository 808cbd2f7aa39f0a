"""The user's own queries, run on the source and on the output."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pyarrow as pa

from generator.errors import HundredfoldError
from generator.evaluation.alignment import plain
from generator.evaluation.sampling import typed_like
from generator.options.source import ReadOptions
from generator.quoting import quoted
from generator.schema.sources import Reader
from generator.source.connections import Database, message_of

_MOST_BYTES, _FETCHED, _TITLE = 1 << 20, 10_000, 60
# An output that returns up to this many times more or fewer rows than expected is as expected.
_SLACK = 1.5
_SHORT_SECONDS = 1


@dataclass(frozen=True)
class Query:
    title: str
    sql: str


@dataclass(frozen=True)
class Run:
    """A query that failed has its `error` in place of figures."""

    rows: int | None = None
    seconds: float | None = None
    error: str = ""

    def times(self, factor: float) -> "Run | None":
        if self.rows is None or self.seconds is None:
            return None
        return Run(round(self.rows * factor), self.seconds * factor)

    def __str__(self) -> str:
        return "failed" if self.error else f"{self.rows:,} in {self.seconds:.3f} s"


@dataclass(frozen=True)
class Comparison:
    """`scaled` is the source's rows and time, times the growth of the query's largest table."""

    title: str
    source: Run
    output: Run
    scaled: Run | None

    @property
    def remark(self) -> str:
        """A filter's rows grow with the scale, and a report's stay as they are. Some lie in between."""
        real, made = self.source.rows, self.output.rows
        if real is None or made is None or self.scaled is None or (scaled := self.scaled.rows) is None:
            return self.source.error or self.output.error
        for expected, remark in ((real, "as in the source"), (scaled, "grows with the scale")):
            if expected / _SLACK <= made <= expected * _SLACK:
                return remark
        low, high = sorted((real, scaled))
        return "too few rows" if made < low else "too many rows" if made > high else "between the two"


def read_queries(place: str, encoding: str) -> list[Query]:
    """Statements end with a semicolon, and a comment ahead of one is its title. Only queries are allowed."""
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        with Path(place).expanduser().open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise HundredfoldError(f"{place} is larger than 1 MB. Give --queries a file of SQL queries.")
        tokens = tokenize(text := data.decode(encoding).removeprefix("\ufeff"), "duckdb")
    except (OSError, UnicodeError, TokenError) as error:
        raise HundredfoldError(
            f"Can't read the queries in {place}: {error}. Give --queries a file of SQL in {encoding}."
        ) from None
    ends = [at for at, token in enumerate(tokens) if token.token_type == TokenType.SEMICOLON]
    reading = (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.FROM, TokenType.VALUES)
    queries = []
    for before, end in zip([-1, *ends], [*ends, len(tokens)], strict=True):
        if statement := tokens[before + 1 : end]:
            sql, comments = text[statement[0].start : statement[-1].end + 1], statement[0].comments
            title = " ".join((comments[-1] if comments else sql).split())[:_TITLE]
            if statement[0].token_type not in reading:
                raise HundredfoldError(f"In {place}, {title!r} is not a query. Leave only SELECT statements.")
            queries.append(Query(title, sql))
    if not queries:
        raise HundredfoldError(
            f"{place} holds no query. Write SELECT statements, each ending with a semicolon."
        )
    return queries


def compare(
    queries: list[Query], source: Database, output: Database, sizes: Mapping[str, tuple[int, int]]
) -> list[Comparison]:
    """`sizes` has each table's rows in the source and in the output."""
    compared = []
    for query in queries:
        named = [
            s for name, s in sizes.items() if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", query.sql)
        ]
        real, made = max(named, default=(1, 1))
        first, second = _warm_run(query, source), _warm_run(query, output)
        compared.append(Comparison(query.title, first, second, first.times(made / max(real, 1))))
    return compared


def _warm_run(query: Query, database: Database) -> Run:
    """A short query's first run is mostly the engine's start, which no scale would multiply."""
    first = _run(query, database)
    if first.seconds is None or first.seconds > _SHORT_SECONDS:
        return first
    return min(first, _run(query, database), key=lambda run: run.seconds or _SHORT_SECONDS)


def _run(query: Query, database: Database) -> Run:
    """Each has a read-only connection of its own, so that one that fails doesn't spoil the next."""
    try:
        with database.connect(read_only=True) as connection:
            # On PostgreSQL, only a named cursor leaves the rows on the server until they are fetched.
            cursor = connection.cursor("query") if database.engine == "postgres" else connection.cursor()
            began, rows = perf_counter(), 0
            if database.engine == "duckdb":
                rows = sum(map(len, cursor.sql(query.sql).to_arrow_reader(_FETCHED)))
            else:
                cursor.execute(query.sql)
                rows = sum(iter(lambda: len(cursor.fetchmany(_FETCHED)), 0))
            seconds = perf_counter() - began
            cursor.close()
            return Run(rows, seconds)
    except (HundredfoldError, OSError) as error:
        return Run(error=message_of(error).removeprefix(f"{database}: ").splitlines()[0])


@contextmanager
def copied(
    readers: Mapping[str, Reader], tables: Mapping[str, pa.Table], options: ReadOptions
) -> Iterator[Database]:
    """Those of the source's `tables` that can be read, in a temporary DuckDB file."""
    with TemporaryDirectory(prefix="hundredfold-") as folder:
        database = Database("duckdb", f"{folder}/copy.duckdb")
        with database.connect() as connection:
            for name in tables.keys() & readers.keys():
                view, start = f"{name} piece", f"CREATE TABLE {quoted(name)} AS"
                for piece in readers[name]():
                    connection.register(view, _in_source_types(piece, tables[name].schema, options))
                    connection.execute(f"{start} SELECT * FROM {quoted(view)}")
                    connection.unregister(view)
                    start = f"INSERT INTO {quoted(name)} BY NAME"
        yield database


def _in_source_types(piece: pa.Table, like: pa.Schema, options: ReadOptions) -> pa.Table:
    """Pieces of text are typed one by one, and must end alike. Integers stay wide, since keys grow."""
    text = [field.name for field in like if field.type == pa.string()]
    piece = typed_like(plain(piece), like, options.model_copy(update={"as_text": text, "as_number": []}))
    for at, name in enumerate(piece.column_names):
        if name in like.names:
            kind = like.field(name).type
            with suppress(pa.ArrowException):
                piece = piece.set_column(
                    at, name, piece[at].cast(pa.int64() if pa.types.is_integer(kind) else kind)
                )
    return piece
