"""The `run` and `init` commands, and the example jobs."""

import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from generator.cli.app import app
from generator.errors import HundredfoldError
from generator.fitting.opening import describe
from generator.job.file import read_job
from generator.job.template import template
from generator.sinks.stored import StoredRows
from generator.source.connections import Database
from tests.job.test_file import CONFIGS


def invoke(*words):
    """In this process, which has its kernels loaded."""
    return CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)


def rows_in(out):
    return sum(StoredRows(str(manifest.parent)).count for manifest in Path(out).rglob("_manifest.json"))


@pytest.fixture
def configs(tmp_path, penguins):
    shutil.copytree(penguins.parent, tmp_path / "generator" / "examples")
    return shutil.copytree(CONFIGS[0].parent, tmp_path / "configs", ignore=shutil.ignore_patterns("out"))


@pytest.mark.parametrize("name", [config.name for config in CONFIGS])
def test_every_example_writes_what_its_dry_run_says(configs, name):
    promised = re.findall(r"Would write ([\d,]+) rows", invoke("run", configs / name, "--dry-run").stdout)
    assert not (configs / "out").exists()
    assert invoke("run", configs / name).exit_code == 0
    assert [f"{rows_in(table.out):,}" for table in read_job(configs / name, {})] == promised


def test_a_trial_leaves_the_loaded_database_alone(configs, tmp_path, caplog):
    invoke("run", configs / "two_tables.yaml")
    loaded = (database := configs / "out" / "penguins.db").read_bytes()
    invoke("run", configs / "two_tables.yaml", "--rows", 10, "--out", tmp_path / "trial")
    assert StoredRows(str(tmp_path / "trial" / "sightings")).count == 10
    assert database.read_bytes() == loaded and "won't be loaded" in caplog.text


def test_classes_from_a_job_file(configs):
    invoke("run", configs / "classes.yaml")
    species = Counter(pq.read_table(configs / "out" / "classes")["species"].to_pylist())
    assert species == {"Adelie": 1000, "Chinstrap": 1000, "Gentoo": 2000}


def test_a_later_table_refers_to_an_earlier_one_and_both_load(configs):
    for _ in range(2):
        invoke("run", configs / "two_tables.yaml")
    with closing(sqlite3.connect(configs / "out" / "penguins.db")) as database:
        joined = database.execute("SELECT count(*) FROM sightings JOIN islands USING (island)").fetchall()
    assert joined == [(50_000,)]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("{out: b, load: {url: 'sqlite:///x.db'}}", "name of a table"),
        ("{out: b, load: {url: x.db, table: t}}", "URL is postgresql"),
        ("{out: b, parts: 2, part: 1, load: {url: 'sqlite:///x.db', table: t}}", "hundredfold load"),
        ("{out: .}", "other data"),
    ],
)
def test_a_fault_in_a_later_table_stops_the_job_before_it_starts(penguins, tmp_path, second, message):
    (tmp_path / "job.yaml").write_text(f"source: {penguins}\nrows: 5\ntables: [{{out: a}}, {second}]")
    with pytest.raises(HundredfoldError, match=message):
        invoke("run", tmp_path / "job.yaml")
    assert not (tmp_path / "a").exists()


def test_init_prints_a_job_that_runs_as_it_is_and_uncommented(tmp_path):
    names = ["no", "a: b # c", "007", "${HOME}"]
    low = list(range(0, 600, 3))
    columns = [["x", "y"] * 100, ["X", "Y"] * 100, low, [value + 1 + value % 7 for value in low]]
    pq.write_table(pa.table(columns, names), tmp_path / "odd.parquet")
    printed = invoke("init", tmp_path / "odd.parquet", "--neighbours", 3).stdout
    found = describe(str(tmp_path / "odd.parquet"), {})

    for text in (printed, re.sub(r"(?m)^# (?!yaml)", "", printed)):
        (tmp_path / "job.yaml").write_text(text)
        invoke("run", tmp_path / "job.yaml", "--rows", 100, "--overwrite")
        assert StoredRows(tmp_path / "out").schema.names == names
    (table,) = read_job(tmp_path / "job.yaml", {})
    assert table.neighbours == 3
    assert table.kind == {column["name"]: column["kind"] for column in found["columns"]}
    assert table.drop_rule == [rule["rule"] for rule in found["rules"]] != []


def test_init_leaves_a_password_to_the_environment(fit, tmp_path, monkeypatch):
    printed = template("postgresql://me:hunter2@db/shop", {"source_table": "t"}, fit.facts.description)
    assert "hunter2" not in printed
    (tmp_path / "job.yaml").write_text(printed)
    monkeypatch.setenv("SOURCE_PASSWORD", "hunter2")
    assert Database.at(read_job(tmp_path / "job.yaml", {})[0].source).secrets == {"password": "hunter2"}


@pytest.mark.parametrize(
    ("source", "out"), [("a", "a"), ("a/*.parquet", "a"), ("a/part-00000.parquet", "link"), ("a", "a/more")]
)
def test_an_output_never_replaces_or_joins_its_source(penguins, tmp_path, monkeypatch, source, out):
    monkeypatch.chdir(tmp_path)
    invoke("generate", penguins, "--rows", 50, "--out", "a")
    (tmp_path / "link").symlink_to("a")
    (tmp_path / "job.yaml").write_text(f"{{source: '{source}', out: {out}}}")
    for words in (["generate", source, "--out", out], ["run", "job.yaml"]):
        with pytest.raises(HundredfoldError, match="outside the source"):
            invoke(*words, "--rows", 70, "--overwrite")
    assert StoredRows("a").count == 50
    invoke("generate", shutil.copy(penguins, "a"), "--rows", 70, "--out", "a", "--overwrite")
    assert StoredRows("a").count == 70


def test_a_trial_of_several_tables_goes_into_subfolders_and_refers_to_itself(hundredfold, tmp_path):
    (tmp_path / "people.csv").write_text("id,age\n" + "".join(f"{n},{20 + n % 7}\n" for n in range(1, 41)))
    (tmp_path / "job.yaml").write_text(
        "source: people.csv\nrows: 1B\ntables:\n- {out: a/people}\n"
        "- {out: b/people, reference: {id: 'a/people#id'}}\n"
    )
    hundredfold("run", "job.yaml", "--rows", 100, "--out", "trial", cwd=tmp_path)
    first, second = (pq.read_table(tmp_path / "trial" / name) for name in ("people", "people_2"))
    assert len(first) == len(second) == 100 and not (tmp_path / "a").exists()
    assert set(second["id"].to_pylist()) <= set(first["id"].to_pylist())
