"""Keys, links and rows from the catalogues of real databases."""

import json
import sqlite3

import duckdb
import pyarrow as pa
import pytest

from generator import HundredfoldError
from generator.options.source import ReadOptions
from generator.schema import Schema, is_whole_database, open_database
from generator.schema.sources import open_sources
from tests.postgres import new_database, query

SCRIPT = """
CREATE TABLE kinds (code VARCHAR(4) PRIMARY KEY, label TEXT NOT NULL UNIQUE);
CREATE TABLE "Big Orders" (shop INTEGER, nr INTEGER, placed DATE, k VARCHAR(4) REFERENCES KINDS (CODE),
    PRIMARY KEY (shop, nr));
CREATE TABLE lines (b INTEGER, a INTEGER, x INTEGER, FOREIGN KEY (a, b) REFERENCES "Big Orders" (shop, nr));
CREATE UNIQUE INDEX once ON lines (x, a);
CREATE UNIQUE INDEX computed ON lines ((x + 1), b);
CREATE TABLE unused (id BIGINT PRIMARY KEY, seen TIMESTAMP);
CREATE VIEW everything AS SELECT * FROM lines;
INSERT INTO kinds VALUES ('b', 'Second'), ('a', 'First');
INSERT INTO "Big Orders" VALUES (2, 1, '2024-03-01', 'a'), (1, 1, '2024-03-02', NULL), (1, 2, NULL, 'b');
INSERT INTO lines VALUES (2, 1, 9), (1, 2, 9), (1, 1, 7);
"""


@pytest.fixture
def sqlite(tmp_path):
    """Makes a SQLite file from a script."""

    def make(script):
        with sqlite3.connect(path := tmp_path / "made.db") as connection:
            connection.executescript(script)
        connection.close()
        return path

    return make


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def source(request, sqlite, tmp_path):
    if request.param == "sqlite":
        return sqlite(SCRIPT)
    if request.param == "duckdb":
        with duckdb.connect(path := tmp_path / "made.duckdb") as connection:
            connection.execute(SCRIPT)
        return path
    query(url := new_database(), SCRIPT)
    return url


def test_every_engine_gives_its_keys_and_its_rows_in_order(source):
    assert is_whole_database(source)
    schema, tables = open_database(source)
    assert set(tables) == {"kinds", "Big Orders", "lines", "unused"}
    assert {(str(link), link.origin) for link in schema.links} == {
        ("Big Orders.k=kinds.code", "declared"),
        ("lines.a,b=Big Orders.shop,nr", "declared"),
    }
    assert schema["kinds"].keys == (("code",), ("label",))
    assert "label" in schema["kinds"].required
    assert (schema["lines"].primary_key, set(schema["lines"].unique)) == ((), {("x", "a"), ("x", "b")})
    assert tables["kinds"]["code"].to_pylist() == ["b", "a"]
    assert tables["Big Orders"]["shop"].to_pylist() == [2, 1, 1]
    assert tables["Big Orders"]["placed"].type == pa.date32()
    assert (len(tables["unused"]), tables["unused"].schema.types) == (0, [pa.int64(), pa.timestamp("us")])
    assert [table.name for table in schema.tables if table.grows] == ["Big Orders", "lines"]
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema


def test_a_large_database_is_read_again_for_its_sample(source):
    schema, tables = open_database(source, {"sample_rows": 5})
    assert schema["lines"].source_rows == 3 > len(tables["lines"])


def test_a_url_of_one_table_or_with_a_table_named_is_a_table(sqlite):
    path = sqlite("CREATE TABLE a (x); INSERT INTO a VALUES (1)")
    assert not is_whole_database(f"sqlite:///{path}")
    assert is_whole_database(path)
    sqlite("CREATE TABLE b (x)")
    assert is_whole_database(f"sqlite:///{path}")
    assert not is_whole_database(f"sqlite:///{path}", {"source_table": "a"})


def test_sqlite_leaves_out_virtual_tables_and_tells_of_broken_declarations(sqlite, caplog):
    path = sqlite("""
        CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, twice);
        CREATE TABLE b (p REFERENCES A, q REFERENCES gone (id), r REFERENCES a (twice));
        CREATE VIRTUAL TABLE words USING fts5(body);
        INSERT INTO a VALUES (1, 5), (2, 5);
        INSERT INTO b VALUES (1, 1, 5), (3, 1, 5);
    """)
    schema, tables = open_database(path)
    assert list(tables) == ["a", "b"]
    assert list(map(str, schema.links)) == ["b.p=a.id"]
    for notice in ("refer to gone", "several rows hold (5)", "1 of 2 rows have no parent"):
        assert notice in caplog.text


def test_a_database_without_rows_is_refused(sqlite):
    with pytest.raises(HundredfoldError, match="are empty"):
        open_database(sqlite("CREATE TABLE a (x); CREATE TABLE b (y)"))


def test_partitions_and_heirs_are_read_with_their_parent():
    query(
        url := new_database(),
        """
        CREATE SCHEMA crm;
        CREATE TABLE crm.people (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF crm.people FOR VALUES FROM (0) TO (10);
        CREATE TABLE high PARTITION OF crm.people FOR VALUES FROM (10) TO (20);
        CREATE TABLE pay (id int, who int, PRIMARY KEY (id) INCLUDE (who));
        CREATE TABLE pay_may (FOREIGN KEY (who) REFERENCES crm.people) INHERITS (pay);
        CREATE TABLE refund (why text) INHERITS (pay);
        INSERT INTO crm.people VALUES (1), (11);
        INSERT INTO pay VALUES (1, 1);
        INSERT INTO pay_may VALUES (2, 11);
        INSERT INTO refund VALUES (3, 1, 'x');
        """,
    )
    schema, tables = open_database(url)
    assert {name: len(table) for name, table in tables.items()} == {"crm.people": 2, "pay": 2, "refund": 1}
    assert list(map(str, schema.links)) == ["pay.who=crm.people.id"]
    assert schema["pay"].primary_key == ("id",)


def test_all_tables_come_from_one_moment():
    query(url := new_database(), "CREATE TABLE a AS SELECT 1 x; CREATE TABLE b AS SELECT 1 y")
    with open_sources(url, ReadOptions()) as sources:
        query(url, "INSERT INTO b VALUES (2)")
        assert sum(map(len, sources.readers["b"]())) == 1
