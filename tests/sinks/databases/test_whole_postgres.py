"""A PostgreSQL schema with most of what the engine offers, carried to another database."""

import re
import subprocess

import pytest

import generator
from generator.errors import HundredfoldError
from generator.fitting.opening import open_model
from generator.job.generate import generate
from generator.sinks.databases.whole import transfer
from tests.postgres import new_database, pooled, program, query
from tests.sinks.databases.clubs import contents, empty, filled, migrated

SCHEMA = """
CREATE EXTENSION citext;
CREATE SCHEMA "Sales %";
CREATE TYPE mood AS ENUM ('calm', 'keen');
CREATE DOMAIN percent AS numeric(4, 1) CHECK (VALUE BETWEEN 0 AND 100);
CREATE TABLE teams (id smallserial PRIMARY KEY, captain_id int, founded date NOT NULL);
CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, team_id smallint REFERENCES teams,
  login varchar(24) NOT NULL, email citext UNIQUE, token uuid, mood mood, share percent, mode char(6),
  host inet, tags text[], settings jsonb, idle interval, twice numeric GENERATED ALWAYS AS (share * 2) STORED
);
CREATE UNIQUE INDEX one_login ON people (lower(login));
ALTER TABLE teams ADD CONSTRAINT led FOREIGN KEY (captain_id) REFERENCES people DEFERRABLE;
COMMENT ON CONSTRAINT led ON teams IS 'It''s a cycle';
CREATE TABLE "Sales %"."Order" (id smallint, at timestamptz, person_id int REFERENCES people,
  low int, high int, state text CHECK (state IN ('open', 'shut')),
  PRIMARY KEY (id, at), CHECK ((low + high) * 2 <= 200)
) PARTITION BY RANGE (at);
CREATE TABLE early PARTITION OF "Sales %"."Order" FOR VALUES FROM ('2024-01-01Z') TO ('2024-02-01Z');
CREATE TABLE late PARTITION OF "Sales %"."Order" FOR VALUES FROM ('2024-02-01Z') TO ('2024-03-01Z');
CREATE INDEX ON "Sales %"."Order" (person_id) WHERE state = 'open';
CREATE VIEW names AS SELECT p.id, login, count(*) FROM people p JOIN early ON p.id = person_id GROUP BY p.id;
CREATE MATERIALIZED VIEW totals AS SELECT count(*) AS orders FROM "Sales %"."Order";
CREATE INDEX ON totals (orders);
ALTER TABLE people ENABLE ROW LEVEL SECURITY;
CREATE POLICY calm ON people USING (mood = 'calm');
"""
ROWS = """
SELECT setseed(0);
INSERT INTO teams (founded) SELECT date '2000-01-01' + n * 40 FROM generate_series(1, 60) n;
INSERT INTO people (team_id, login, email, token, mood, share, mode, host, tags, settings, idle)
SELECT n % 60 + 1, (ARRAY['Ann', 'bob', 'CY'])[n % 3 + 1] || n, 'u' || n || '@example.org',
  md5(n::text)::uuid, (enum_range(NULL::mood))[n % 2 + 1], random() * 100, (ARRAY['AIR', 'RAIL'])[n % 2 + 1],
  '10.0.0.0'::inet + n, ARRAY['a', 'b' || n % 3], jsonb_build_object('size', n % 9), n * interval '1 min'
FROM generate_series(1, 300) n;
UPDATE teams SET captain_id = id + 59;
INSERT INTO "Sales %"."Order" SELECT n, timestamptz '2024-01-01Z' + (n - 1) * interval '43 min 13 s',
  n % 300 + 1, low, (random() * (100 - low))::int, (ARRAY['open', 'shut'])[n % 2 + 1]
FROM (SELECT n, (random() * 100)::int FROM generate_series(1, 2000) n) s(n, low);
REFRESH MATERIALIZED VIEW totals;
"""
CORRELATION = "SELECT correlation FROM pg_stats WHERE (tablename, attname) = ('late', 'at')"


@pytest.fixture(scope="module")
def source():
    query(url := new_database(), SCHEMA + ROWS)
    return url


@pytest.fixture(scope="module")
def model(source):
    return generator.fit(source)


def dump(url):
    text = subprocess.check_output([program("pg_dump"), "--schema-only", url], text=True)
    return re.sub(r"(?m)^\\.*", "", text)


@pytest.mark.parametrize("is_migrated", [False, True])
def test_the_target_ends_with_the_very_schema_of_the_source(source, model, postgres, is_migrated):
    if is_migrated:
        query(postgres, SCHEMA)
    model.write(postgres, scale=5)
    assert dump(postgres) == dump(source)
    assert query(postgres, "SELECT count(*) FROM people WHERE mode = 'AIR' AND twice = share * 2")[0][0] > 500
    assert query(postgres, "INSERT INTO people (login) VALUES ('new') RETURNING id") == [(1501,)]
    assert query(postgres, CORRELATION)[0][0] > 0.9
    assert query(postgres, "TABLE totals") == [(10_000,)]


def test_keys_are_widened_in_partitions_and_sequences(model, postgres):
    model.write(postgres, scale=20)
    assert query(postgres, 'SELECT max(id) FROM "Sales %"."Order"') == [(40_000,)]
    query(
        small := new_database(),
        "CREATE TABLE a (id smallserial PRIMARY KEY); CREATE TABLE b (a int2 REFERENCES a)",
    )
    query(
        small, "INSERT INTO a SELECT generate_series(1, 500); INSERT INTO b TABLE a; CREATE VIEW v AS TABLE b"
    )
    generator.fit(small).write(big := new_database(), scale=100)
    assert query(big, "INSERT INTO a DEFAULT VALUES RETURNING id") == [(50_001,)]
    assert query(big, "SELECT max(a) FROM v") == [(50_000,)]


def test_a_load_goes_through_a_pooler(source, model, postgres):
    with pooled(postgres) as url:
        model.write(url, scale=2)
    assert dump(postgres) == dump(source)


def test_without_pg_dump_the_tables_and_keys_still_come(source, postgres, monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    generator.fit(source).write(postgres, scale=2)
    assert "pg_dump is not on the PATH" in caplog.text
    assert query(postgres, "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND convalidated") == [
        (3,)
    ]


class Interrupted(BaseException):
    pass


def interrupt(model, given, threads=1):
    done = []

    def progress(rows, total):
        done.append(rows)
        if sum(done) > total * 0.8:
            raise Interrupted

    with pytest.raises(Interrupted):
        generate(model, given | {"threads": threads}, progress)


def test_another_load_clears_away_an_interrupted_one(source, postgres):
    model = open_model(source, {})
    interrupt(model, {"out": postgres, "scale": 3})
    assert not query(postgres, "SELECT 1 FROM pg_tables WHERE schemaname IN ('public', 'Sales %')")
    generate(model, {"out": postgres, "scale": 2})
    assert dump(postgres) == dump(source)


@pytest.mark.parametrize("engine", ["postgres", "mysql", "duckdb", "sqlite"])
@pytest.mark.parametrize("is_migrated", [False, True])
def test_an_interrupted_load_shows_nothing_and_ends_as_an_undisturbed_one(
    engine, is_migrated, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(transfer, "BATCH_BYTES", 5000)
    model = open_model(filled(empty("sqlite", tmp_path)), {})
    calm, target = ((migrated if is_migrated else str)(empty(engine, tmp_path)) for _ in range(2))
    generate(model, {"out": calm, "scale": 5})
    interrupt(model, given := {"out": target, "scale": 5})
    if is_migrated:
        assert not any(contents(target).values())
    else:
        with pytest.raises(HundredfoldError, match="kinds"):
            contents(target)
    generate(model, given)
    assert contents(target) == contents(calm)
    assert ("Resuming" in caplog.text) == (engine in ("postgres", "mysql"))


def test_rows_are_frozen_and_a_load_resumes_over_other_connections(tmp_path, monkeypatch):
    """Short stretches make all connections share the largest table, until the run that has just one."""
    monkeypatch.setattr(transfer, "BATCH_BYTES", 1000)
    model = open_model(filled(empty("sqlite", tmp_path)), {})
    generate(model, {"out": (calm := new_database()), "scale": 5, "threads": 1})
    assert query(calm, "SELECT relallvisible = relpages FROM pg_class WHERE relname = 'members'") == [(True,)]
    interrupt(model, given := {"out": new_database(), "scale": 5}, threads=2)
    generate(model, given | {"threads": 1})
    assert contents(given["out"]) == contents(calm) and dump(given["out"]) == dump(calm)
