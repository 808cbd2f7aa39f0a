"""An option that doesn't apply is refused in the same words by the command, a job file and Python."""

import json
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import csv, parquet
from typer.testing import CliRunner

import generator
from generator import HundredfoldError
from generator.cli.app import app
from generator.job.file import read_job
from generator.options import applicability
from generator.options.fit import FitOptions
from generator.options.job import TableOptions
from generator.options.schema import SchemaOptions
from generator.options.source import ReadOptions
from generator.rows.methods import METHODS

FOR_FIT = {*FitOptions.model_fields, *SchemaOptions.model_fields, *ReadOptions.model_fields}
INTO = {"out": "sqlite:///made.db", "table": "t"}


@pytest.fixture(autouse=True)
def sources(penguins, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(penguins, "rows.csv")
    shutil.copy(penguins.with_name("shop.sqlite"), "shop.sqlite")
    parquet.write_table(csv.read_csv(penguins), "rows.parquet")
    Path("rows.jsonl").write_text('{"x": 1}\n{"x": 2}\n')


def invoke(*words):
    CliRunner().invoke(app, words, catch_exceptions=False)


def by_command(source, given):
    invoke("generate", source, *(f"--{key.replace('_', '-')}={value}" for key, value in given.items()))


def by_job_file(source, given):
    """Keys for reading and fitting are only ignored in a file, so they come as overrides."""
    Path("job.yaml").write_text(json.dumps({"source": source} | given))
    read_job(Path("job.yaml"), {key: given[key] for key in given.keys() & FOR_FIT})
    invoke("run", "job.yaml")


def by_python(source, given):
    model = generator.fit(source, **{key: given[key] for key in given.keys() & FOR_FIT})
    model.write(**{key: given[key] for key in given.keys() - FOR_FIT})


@pytest.mark.parametrize("way", [by_command, by_job_file, by_python])
@pytest.mark.parametrize(
    ("source", "given", "message"),
    [
        ("rows.csv", {"sheet": "A"}, "--sheet applies to a workbook, not to a CSV file. Leave it out."),
        ("rows.csv", {"query": "SELECT 1"}, "--query applies to a database, not to a CSV file"),
        ("rows.jsonl", {"delimiter": ";"}, "--delimiter applies to a CSV file, not to a JSON file"),
        ("*.parquet", {"date_order": "dmy"}, "a JSON file or a workbook, not to a Parquet file"),
        ("shop.sqlite", {"header_row": 2}, "not to a database"),
        ("none.csv", {"sheet": "A"}, "There is no file"),
        ("rows.csv", {"method": "marginal", "neighbours": 3}, "adasyn or borderline, not to marginal"),
        ("rows.csv", {"spread": 0.9}, "--spread applies to the method recombine, not to novel"),
        ("rows.csv", {"link": "a.b=c.d"}, "--link applies to a whole database, not to one table"),
        ("shop.sqlite", {"target": "orders.status"}, "--target applies to one table, not to a whole"),
        ("rows.csv", INTO | {"compression": "zstd"}, "standard output, not to output to a database"),
        ("rows.csv", {"if_exists": "replace"}, "give --overwrite"),
        ("rows.csv", {"format": "csv", "row_group_rows": 5}, "the format parquet or arrow, not to csv"),
    ],
)
def test_it_is_refused_before_anything_is_written(way, source, given, message):
    with pytest.raises(HundredfoldError, match=re.escape(message)):
        way(source, {"scale": 2, "out": "made"} | given)
    assert not list(Path().glob("made*"))


@pytest.mark.parametrize("command", ["inspect", "profile", "init", "evaluate"])
def test_every_command_that_reads_refuses(command):
    with pytest.raises(HundredfoldError, match="--sheet applies to a workbook"):
        invoke(command, *["rows.csv"] * (2 if command == "evaluate" else 1), "--sheet=A")


def test_a_table_in_memory_has_no_cells_to_read():
    with pytest.raises(HundredfoldError, match="not to a table in memory"):
        generator.fit(pa.table({"x": ["1", "2"]}), as_number="x")


def test_a_model_file_is_judged_by_its_own_method():
    generator.fit("rows.csv", method="marginal").save("rows.model")
    with pytest.raises(HundredfoldError, match="not to marginal"):
        by_command("rows.model", {"rows": 5, "out": "made", "neighbours": 3})


def test_a_keyword_in_the_wrong_call_names_the_right_one():
    with pytest.raises(HundredfoldError, match="seed is for sample or batches, not for fit"):
        generator.fit("rows.csv", seed=1)


def test_a_shared_key_goes_to_the_tables_that_it_applies_to():
    tables = [{"out": "a"}, {"out": "b", "source": "a"}, {"source": "rows.parquet"} | INTO]
    shared = {"source": "rows.csv", "rows": 9, "delimiter": ",", "compression": "zstd"}
    Path("job.yaml").write_text(json.dumps(shared | {"tables": tables}))
    taken = [(table.delimiter, table.compression) for table in read_job(Path("job.yaml"), {})]
    assert taken == [(",", "zstd"), (None, "zstd"), (None, None)]


def test_a_stored_job_runs_with_keys_that_change_nothing(caplog):
    job = {"source": "rows.csv", "rows": 9, "out": "made", "sheet": "A", "spread": 0.9}
    Path("job.yaml").write_text(json.dumps(job))
    invoke("run", "job.yaml")
    assert len(parquet.read_table("made")) == 9
    assert "The key sheet is ignored" in caplog.text and "The key spread is ignored" in caplog.text


def test_a_trial_of_a_job_that_writes_to_a_database():
    Path("job.yaml").write_text(json.dumps({"source": "rows.csv", "rows": "1B"} | INTO))
    invoke("run", "job.yaml", "--rows=10", "--out=trial")
    assert len(parquet.read_table("trial")) == 10 and not Path("made.db").exists()


def test_the_tables_name_real_options_and_follow_the_methods():
    assert all(aspect.uses.keys() <= TableOptions.model_fields.keys() for aspect in applicability.ASPECTS)
    uses = applicability.METHOD.uses
    assert set(uses["neighbours"]) == {name for name, method in METHODS.items() if method.neighbours(0)}
    assert set(uses["categories"]) == {name for name, method in METHODS.items() if method.linear}
