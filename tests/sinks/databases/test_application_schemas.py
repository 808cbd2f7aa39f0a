"""What ordinary applications declare: enums, patterns, keys of text, and a migration tool's own table."""

import pytest

import generator
from generator.errors import HundredfoldError
from generator.job.index import stored_database
from generator.job.load import load_folder
from generator.options.database import DatabaseOptions
from generator.schema import open_database
from generator.sinks.databases.whole.ddl import script
from tests.sinks.databases.clubs import ENGINES, ask, empty

_SHOP = """
CREATE TYPE state AS ENUM ('new', 'paid', 'void');
CREATE TABLE customers (id uuid PRIMARY KEY, region text CHECK (region ~* '^[ns]\\w+$'));
CREATE TABLE orders (id int PRIMARY KEY CHECK (id < 2000), customer_id uuid REFERENCES customers, state state,
  placed date DEFAULT current_date);
CREATE TABLE flyway_schema_history (installed_rank int PRIMARY KEY, installed_on timestamp);
INSERT INTO customers SELECT md5(n::text)::uuid, (ARRAY['North', 'south'])[n % 2 + 1]
  FROM generate_series(0, 59) n;
INSERT INTO orders SELECT n, md5((n * n % 59)::text)::uuid, (enum_range(NULL::state))[n % 3 + 1],
  date '2024-01-01' + n / 2 FROM generate_series(1, 400) n;
INSERT INTO flyway_schema_history SELECT n, date '2024-01-01' + n FROM generate_series(1, 5) n;
CREATE SCHEMA logs;
CREATE TABLE logs.audit (id serial PRIMARY KEY, what text);
CREATE VIEW audited AS SELECT count(audit.what) AS n FROM logs.audit;
CREATE VIEW paid AS SELECT id FROM orders WHERE state = 'paid';
CREATE VIEW by_key AS SELECT id, placed FROM orders GROUP BY id;
CREATE MATERIALIZED VIEW sales AS SELECT count(*) FROM paid
"""


@pytest.fixture(scope="module")
def shop():
    ask(source := empty("postgres", None), _SHOP)
    return generator.fit(source)


@pytest.mark.parametrize("engine", ENGINES)
def test_labels_and_migrations_stay_and_an_append_with_taken_keys_is_refused(shop, engine, tmp_path):
    shop.write(target := empty(engine, tmp_path), scale=2)
    assert sorted(ask(target, "SELECT DISTINCT state FROM orders")) == [("new",), ("paid",), ("void",)]
    if engine != "duckdb":  # It won't select a column that only a key makes one of the group.
        assert ask(target, "SELECT count(placed) FROM by_key") == [(800,)]
    assert ask(target, "SELECT n FROM audited") == [(0,)]
    assert ask(target, "SELECT count(*) FROM flyway_schema_history") == [(5,)]
    with pytest.raises(HundredfoldError, match=r"customers already has .* \(id\)\. Nothing was written"):
        shop.write(target, scale=2, if_exists="append")
    shop.write(target, scale=2, seed=1, if_exists="append")
    assert ask(target, "SELECT count(*) FROM customers") == [(240,)]
    ask(target, "INSERT INTO orders (id) VALUES (0)")
    assert ask(target, "SELECT count(placed) FROM orders WHERE id = 0") == [(1,)]
    if engine == "postgres":
        assert ask(target, "TABLE sales") == ask(target, "SELECT count(*) FROM paid")
    if engine != "sqlite":
        with pytest.raises(HundredfoldError, match=r"(?i)check|constraint"):
            ask(target, "UPDATE customers SET region = 'West'")


@pytest.mark.parametrize("engine", ["postgres", "mysql", "duckdb"])
def test_sqlites_loose_links_and_own_checks_reach_a_stricter_engine(engine, tmp_path):
    numbers = "WITH RECURSIVE s(n) AS (SELECT 1 UNION SELECT n + 1 FROM s WHERE n < 50)"
    ask(
        source := empty("sqlite", tmp_path),
        "CREATE TABLE users (id INTEGER PRIMARY KEY,"
        " tier TEXT CHECK (tier LIKE 'g%') CHECK (typeof(`tier`) = 'text'))",
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id TEXT REFERENCES users)",
        "CREATE TABLE unused (user_id REFERENCES users)",
        f"{numbers} INSERT INTO users SELECT n, iif(n % 2, 'Gold', 'green') FROM s",
        "INSERT INTO orders SELECT id, id / 2 + 1 FROM users",
    )
    generator.fit(source).write(target := empty(engine, tmp_path), scale=2)
    assert ask(target, "SELECT count(*) FROM orders JOIN users u ON u.id = user_id") == [(100,)]
    assert sorted(ask(target, "SELECT DISTINCT tier FROM users")) == [("Gold",), ("green",)]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_key_of_dates_and_listed_values_gets_no_new_values(engine, tmp_path):
    rows = [f"('2024-01-{day:02}', '{kind}')" for day in range(1, 29) for kind in ("web", "shop")]
    ask(
        source := empty(engine, tmp_path),
        "CREATE TABLE users (id int PRIMARY KEY)",
        "CREATE TABLE totals (day date, via varchar(9) CHECK (via IN ('web', 'shop')), UNIQUE (day, via))",
        "INSERT INTO users VALUES (1), (2), (3)",
        f"INSERT INTO totals VALUES {', '.join(rows)}",
    )
    assert [table.name for table in open_database(source)[0].tables if table.grows] == ["users"]


def test_keys_that_outgrow_a_check_are_refused_before_writing(shop, tmp_path):
    with pytest.raises(HundredfoldError, match=r"keys of orders go past .* 2000.* Nothing was written"):
        shop.write(empty("sqlite", tmp_path), scale=6)


def test_a_folder_with_an_empty_table_is_loaded_and_scripted(shop, tmp_path):
    shop.write(folder := str(tmp_path / "out"), scale=2)
    load_folder(folder, loaded := empty("duckdb", tmp_path), DatabaseOptions(), None)
    ask(scripted := empty("duckdb", tmp_path), script(*stored_database(folder), "duckdb", "fail"))
    for target in (loaded, scripted):
        assert ask(target, "SELECT count(*) FROM orders") == [(800,)]
