"""A database has all that a table has: the invariant, formats, resuming, parts, workers and sources."""

import shutil

import duckdb
import pyarrow as pa
import pytest

import generator
from generator.fitting import opening
from generator.options.rows import RowOptions
from generator.rows.tables import tables_of
from generator.schema import open_database
from scripts.write_shop import FILE as SHOP
from tests.database.checks import check_grown, value
from tests.postgres import new_database, query
from tests.servers import dask_cluster

JOB = {"scale": 2.5, "shard_rows": 700}
SCRIPT = """
CREATE TABLE owners (id UUID PRIMARY KEY, code CHAR(3) UNIQUE, boss UUID REFERENCES owners (id));
CREATE TABLE pets (owner UUID REFERENCES owners (id), nr SMALLINT, fee NUMERIC(6, 2), seen TIMESTAMPTZ,
    PRIMARY KEY (owner, nr));
INSERT INTO owners SELECT md5(n::TEXT)::UUID, 'A' || (n + 10), NULL FROM generate_series(1, 40) s (n);
INSERT INTO pets SELECT md5((n % 40 + 1)::TEXT)::UUID, n, n * 1.25,
    TIMESTAMPTZ '2024-01-01 00:00:00+00' + n * n * INTERVAL '61 seconds' FROM generate_series(1, 100) s (n);
"""


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def written(model, tmp_path_factory):
    model.write(out := tmp_path_factory.mktemp("bank"), **JOB, threads=1)
    return out


def test_any_stretch_is_the_same_rows(model, tmp_path):
    model.save(path := tmp_path / "bank.model")
    whole = model.sample(scale=3.3)
    for name, rows in tables_of(opening.load(path), RowOptions(scale=3.3)).items():
        cuts = sorted({0, 1, 2, *range(3, rows.count, 97), rows.count - 1, rows.count})
        pieces = [rows.batch(start, stop) for start, stop in zip(cuts[-2::-1], cuts[:0:-1], strict=True)]
        assert pa.Table.from_batches(pieces[::-1]).equals(whole[name]), name


def test_another_seed_gives_other_rows(model):
    first, second = (model.sample(scale=2, seed=seed)["customers"] for seed in (1, 2))
    assert first["name"] != second["name"] and first["joined"] != second["joined"]


def test_siblings_stand_together_and_ids_rise(model):
    lines = model.sample(scale=5.5)["lines"].to_pydict()
    assert lines["id"] == list(range(1, len(lines["id"]) + 1))
    assert lines["order_"] == sorted(lines["order_"])


@pytest.mark.parametrize("format_", ["parquet", "csv", "arrow"])
def test_each_format_can_be_grown_again(source, model, format_, tmp_path):
    model.write(tmp_path, **JOB, format=format_)
    check_grown(source, tables := open_database(tmp_path)[1], 2.5)
    again = generator.fit(tmp_path, link=source.links, grow={"colours": False}).sample(scale=2)
    check_grown(source._replace(tables=tables), again, 2)


def test_parts_and_threads_change_no_byte(model, written, tmp_path):
    finished = [model.write(tmp_path, **JOB, parts=2, part=part, threads=3).finished for part in (2, 1)]
    assert finished == [False, True]
    assert files(tmp_path) == files(written)


def test_a_run_resumes(source, written, tmp_path):
    shutil.copytree(written, out := tmp_path / "out")
    (out / "lines" / "part-00001.parquet").unlink()
    shutil.rmtree(out / "cars")
    assert source.fit().write(out, **JOB).files == 2
    assert files(out) == files(written)


def test_workers_change_no_byte(model, written, tmp_path):
    with dask_cluster(tmp_path, workers=1) as (address, _):
        model.write(tmp_path / "out", **JOB, scheduler=address)
    assert files(tmp_path / "out") == files(written)


@pytest.mark.parametrize("system", ["duckdb", "postgres"])
def test_a_catalogue_gives_the_keys(system, tmp_path):
    if system == "duckdb":
        with duckdb.connect(place := tmp_path / "pets.duckdb") as connection:
            connection.execute(SCRIPT)
    else:
        query(place := new_database(), SCRIPT)
    grown = generator.fit(place).sample(scale=100)
    assert value(grown, "SELECT count(DISTINCT code) FROM owners") == 4000
    assert value(grown, "SELECT count(DISTINCT (id, nr)) FROM pets JOIN owners ON id = owner") == 10_000


def test_a_dry_run_counts_each_table(hundredfold, tmp_path):
    shown = hundredfold("generate", SHOP, "--scale", 1000, "--out", tmp_path / "out", "--dry-run").stdout
    assert "Table products: 120,000 rows" in shown and "Table categories: 6 rows" in shown
    assert not (tmp_path / "out").exists()


def test_the_summary_stays_short(model, tmp_path):
    assert "is in entries.side; --kind TABLE.COLUMN=text" in (text := str(model.write(tmp_path, scale=1)))
    assert text.endswith("Copied 1 lookup table.")
    wide = pa.table({"id": range(60), **{f"size_{n}": ["small", "large"] * 30 for n in range(9)}})
    summary = generator.fit({"a": wide, "b": wide}).write(tmp_path / "wide", scale=1)
    assert "a.size_2 and 15 more, which `hundredfold inspect` lists" in str(summary)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rows": 5}, "Give --scale in its place"),
        ({}, "with --scale"),
        ({"scale": 0.5}, "a scale from 1 to"),
        ({"scale": 1e30}, "a scale from 1 to"),
        ({"scale": 2, "order_by": "orders.order_id"}, "applies to one table"),
        ({"scale": 2, "method": "smote"}, "--method applies to one table"),
    ],
)
def test_a_bad_request_is_refused_before_the_learning(given, message, monkeypatch):
    monkeypatch.delattr(opening, "DatabaseReading")
    with pytest.raises(generator.HundredfoldError, match=message):
        opening.open_model(SHOP, given, for_rows=True)
