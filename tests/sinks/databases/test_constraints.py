"""Constraints as an application's migrations declare them hold in the grown database."""

import random
import string

import numpy as np
import pytest

import generator
from generator.errors import HundredfoldError
from generator.schema.unique_indexes import indexed_columns
from tests.postgres import new_database
from tests.sinks.databases.clubs import ask, empty

CASE_BLIND = {
    "postgres": [
        "CREATE TABLE links (code varchar(9), visits int)",
        "CREATE UNIQUE INDEX u ON links (lower(code))",
    ],
    "duckdb": [
        "CREATE TABLE links (code varchar(9), visits int)",
        "CREATE UNIQUE INDEX u ON links (lower(code))",
    ],
    "sqlite": ["CREATE TABLE links (code varchar(9) COLLATE NOCASE UNIQUE, visits int)"],
    "mysql": [
        "CREATE TABLE links (code varchar(9) COLLATE utf8mb4_general_ci UNIQUE, visits int) CHARSET utf8mb4"
    ],
}


def insert(table, rows):
    return f"INSERT INTO {table} VALUES {', '.join(map(str, rows))}"


@pytest.mark.parametrize("engine", CASE_BLIND)
def test_short_codes_of_mixed_case_differ_in_more_than_case(engine, tmp_path):
    luck, source = random.Random(0), empty(engine, tmp_path)
    codes = {(code := "".join(luck.choices(string.ascii_letters, k=4))).lower(): code for _ in range(400)}
    rows = insert("links", ((code, luck.randrange(50)) for code in codes.values()))
    ask(source, *CASE_BLIND[engine], rows, "CREATE TABLE other (n int)")
    generator.fit(source, grow={"links": True}).save(tmp_path / "model")
    generator.load(tmp_path / "model").write(target := empty(engine, tmp_path), scale=30)
    letters = "".join(code for (code,) in ask(target, "SELECT code FROM links"))
    assert len(letters) == 4 * 30 * len(codes)
    assert 0.4 < np.mean([letter.isupper() for letter in letters]) < 0.6


@pytest.mark.parametrize("engine", ["postgres", "sqlite"])
def test_unique_indexes_on_some_rows_hold(engine, tmp_path):
    luck, source = random.Random(0), empty(engine, tmp_path)
    cards = [
        (3 * n + k, n, int(k == main)) for n in range(100) for main in [luck.randrange(4)] for k in range(3)
    ]
    ask(
        source,
        "CREATE TABLE users (id int PRIMARY KEY, seat int, is_gone int)",
        "CREATE TABLE cards (id int PRIMARY KEY, user_id int REFERENCES users, is_main int)",
        "CREATE UNIQUE INDEX one_main ON cards (user_id) WHERE is_main = 1",
        "CREATE UNIQUE INDEX one_seat ON users (seat) WHERE is_gone = 0",
        insert("users", ((n, n % 80, int(n >= 80)) for n in range(100))),
        insert("cards", cards),
    )
    generator.fit(source).write(target := empty(engine, tmp_path), scale=7)
    assert ask(target, "SELECT sum(is_main) FROM cards") == [(7 * sum(card[2] for card in cards),)]
    assert ask(target, "SELECT count(DISTINCT seat) FROM users WHERE is_gone = 0") == [(560,)]


def test_an_index_is_read_for_its_columns():
    sql = """btree (a, lower(("B c")::text) text_pattern_ops) INCLUDE (d) WHERE ((e = 'a') AND (lower > 0))"""
    assert indexed_columns(sql, ["a", "B c", "d", "e", "lower", "text"], "postgres") == (
        ("a", "B c"),
        ("e", "lower"),
    )


BOOKINGS = """
CREATE EXTENSION btree_gist;
CREATE FUNCTION fits(int, int) RETURNS bool IMMUTABLE RETURN ($1 * $1 + $2) % 7 <> 3;
CREATE TABLE rooms (id int PRIMARY KEY, name text);
CREATE TABLE bookings (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, room_id int REFERENCES rooms,
  starts timestamp, ends timestamp, adults int, fee int, CHECK (fits(adults, fee)), CHECK (fee > adults),
  EXCLUDE USING gist (room_id WITH =, tsrange(starts, ends) WITH &&));
"""


@pytest.fixture(scope="module")
def bookings():
    ask(
        source := new_database(),
        f"""{BOOKINGS} SELECT setseed(0);
        INSERT INTO rooms SELECT n, 'Room ' || n FROM generate_series(0, 3) n;
        INSERT INTO bookings (room_id, starts, ends, adults, fee)
        SELECT n % 4, at, at + random() * interval '4 hours', adults, fee FROM (
          SELECT n, timestamp '2024-01-01' + n * interval '1 hour',
            (random() * 90)::int, (random() * 900)::int
          FROM generate_series(1, 600) n) s(n, at, adults, fee) WHERE fits(adults, fee) AND fee > adults""",
    )
    return source


@pytest.mark.parametrize("is_migrated", [False, True])
def test_postgres_tests_what_only_it_can_and_bookings_get_more_rooms(bookings, postgres, is_migrated):
    if is_migrated:
        ask(postgres, BOOKINGS)
    generator.fit(bookings).write(postgres, scale=5)
    (count,), ids = (
        ask(bookings, "SELECT count(*) FROM bookings")[0],
        ask(postgres, "SELECT id FROM bookings"),
    )
    assert len(ids) == 5 * count and np.corrcoef(np.ravel(ids), range(len(ids)))[0, 1] > 0.99
    assert ask(postgres, "SELECT count(*) FROM rooms") == [(20,)]


def test_a_constraint_that_cannot_hold_is_named_and_nothing_is_loaded(bookings, postgres):
    with pytest.raises(HundredfoldError, match=r"(?s)nothing was loaded.*exclusion constraint.*--grow"):
        generator.fit(bookings, grow={"rooms": False}).write(postgres, scale=2)
    assert not ask(postgres, "SELECT FROM pg_tables WHERE tablename = 'rooms'")


@pytest.mark.parametrize("scale", [1, 20.5])
def test_a_sorted_key_of_text_stays_sorted(scale, tmp_path):
    luck, source = random.Random(0), empty("sqlite", tmp_path)
    codes = sorted({"".join(luck.choices(string.ascii_uppercase, k=5)) for _ in range(200)})
    ask(
        source,
        "CREATE TABLE customers (code text PRIMARY KEY, age int)",
        "CREATE TABLE orders (code text REFERENCES customers, total int)",
        insert("customers", ((code, luck.randrange(80)) for code in codes)),
        insert("orders", ((luck.choice(codes), luck.randrange(80)) for _ in range(500))),
    )
    grown = generator.fit(source).sample(scale=scale)
    made = grown["customers"]["code"].to_pylist()
    assert made == sorted(set(made)) and set(made).isdisjoint(codes)
    assert set(grown["orders"]["code"].to_pylist()) <= set(made)
