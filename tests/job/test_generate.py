"""The `generate` command, as users run it."""

import io
import os
import pty
import re
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv

from generator.errors import HundredfoldError
from generator.fitting.opening import open_model
from generator.job.checks import check
from generator.job.generate import estimate, generate
from generator.job.summary import in_bytes, in_short, in_time
from generator.options.rows import RowOptions
from generator.rows.table_generator import TableGenerator
from tests.interruption import interrupted
from tests.sinks.folders import contents


def expected(fit, rows):
    return pa.table(TableGenerator(fit, RowOptions(rows=rows)).batch(0, rows))


def test_a_folder_and_a_summary(hundredfold, penguins, fit, tmp_path):
    done = hundredfold("generate", penguins, "--rows", "2.5k", "--shard-rows", "1k", "--out", tmp_path)
    assert pq.read_table(tmp_path).equals(expected(fit, 2500))
    summary = (
        r"Wrote 2,500 rows to \S+ \(3 files, [\d.]+ kB\) in [\d.]+ s, \S+ rows/s; about \S+% are copies.*"
    )
    assert re.fullmatch(summary, done.stderr.splitlines()[-1])
    assert done.stdout == ""


def test_progress_counts_the_rows_of_this_run(fit, tmp_path):
    job, calls = {"rows": 100, "shard_rows": 30, "out": tmp_path, "parts": 2}, []
    first = generate(fit, job | {"part": 2}, lambda *call: calls.append(call))
    assert sorted(calls) == [(10, 40), (30, 40)]
    assert "Other parts are still to finish." in str(first)
    last = generate(fit, job | {"parts": None})
    assert (last.rows, last.files, last.kept_files, last.finished) == (60, 2, 2, True)


def test_a_terminal_shows_a_bar(command, penguins, long_flags, tmp_path):
    screen, terminal = pty.openpty()
    words = [command, "generate", penguins, *long_flags, "--out", tmp_path]
    with subprocess.Popen(words, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert re.search(rb"100%.*4\.0M rows, \S+ rows/s.*left.*Wrote", shown, re.S)


@pytest.mark.parametrize("form", ["csv", "arrow"])
def test_standard_output_is_in_order(fit, capfdbinary, form):
    generate(fit, {"rows": "250k", "out": "-", "format": form, "threads": 3})
    data, table = io.BytesIO(capfdbinary.readouterr().out), expected(fit, 250_000)
    nulls = csv.ConvertOptions(strings_can_be_null=True)
    found = (
        csv.read_csv(data, convert_options=nulls) if form == "csv" else pa.ipc.open_stream(data).read_all()
    )
    assert found.cast(table.schema).equals(table)


def test_a_closed_pipe_ends_the_run_quietly(command, penguins):
    words = [command, "generate", penguins, "--rows", "100B", "--out", "-"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline().startswith('"species","island"')
        run.stdout.close()
        assert [line for line in run.stderr if not line.startswith("Compiling")] == []
    assert run.returncode == 0


def test_ctrl_c_and_a_kill_are_resumed_to_the_same_bytes(
    hundredfold, penguins, long_flags, undisturbed, tmp_path
):
    words = ["generate", penguins, *long_flags, "--out", tmp_path, "--threads", "2"]
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        run = interrupted(words, stop, "generator.sinks.folder.Folder.record", calls=2)
        assert "Traceback" not in run.stderr
        assert run.returncode == status
        assert not (tmp_path / "_SUCCESS").exists()
    assert "from an earlier run" in hundredfold(*words).stderr
    assert contents(tmp_path) == undisturbed


def test_a_failed_write_leaves_no_shard(hundredfold, penguins, long_flags, undisturbed, tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    done = hundredfold(
        "generate", penguins, *long_flags, "--out", tmp_path, fails=True, preexec_fn=small_files
    )
    assert "File too large" in done.stderr
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["_manifest.json"]


def test_more_than_any_disk_holds_is_refused(fit, tmp_path):
    with pytest.raises(HundredfoldError, match=r"needs about [\d.]+ TB"):
        generate(fit, {"rows": "10T", "out": tmp_path / "out", "format": "csv"})
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_data_is_refused_before_the_source_is_read(hundredfold, tmp_path):
    (tmp_path / "thesis.tex").touch()
    done = hundredfold("generate", "missing.csv", "--rows", 5, "--out", tmp_path, "--overwrite", fails=True)
    assert "thesis.tex" in done.stderr


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rows": "-5"}, "rows can't be"),
        ({"method": "magic"}, "method can't be"),
        ({"format": "csv", "compression": "snappy"}, "none, gzip, zstd"),
        ({"parts": 2}, "together"),
        ({"parts": 2, "part": 3}, "from 1 to 2"),
        ({"out": "rows.csv"}, "--format csv"),
        ({"out": "rows.xlsx"}, "--format csv"),
        ({"out": "rows.arrow"}, "--format arrow"),
        ({"scale": "10x"}, "can't be '10x': write a number"),
        ({"kind": ["sex"]}, "can't be 'sex': write it as NAME=VALUE"),
        ({"out": "shop.duckdb", "table": "t"}, "duckdb:///FILE"),
        ({"out": __file__}, "is a file"),
        ({"table": "t"}, "--table applies to"),
        ({"out": "-", "format": "parquet"}, "csv or arrow"),
        ({"out": "-", "parts": 2, "part": 1}, "--parts applies to"),
        ({"out": "sqlite:///x.db", "table": "t", "overwrite": True}, "--if-exists replace"),
        ({"out": "sqlite:///x.db", "table": "t", "format": "csv"}, "--format applies to"),
    ],
)
def test_options_that_cannot_work(tmp_path, given, message):
    with pytest.raises(HundredfoldError, match=message):
        check({"out": tmp_path} | given)


def test_a_type_that_csv_cannot_hold_is_refused_before_overwriting(tmp_path):
    fit = open_model(pa.table({"tags": [[1], [2, 3]] * 5}), {})
    generate(fit, {"rows": 5, "out": tmp_path})
    before = contents(tmp_path)
    with pytest.raises(HundredfoldError, match="--format parquet"):
        generate(fit, {"rows": 5, "out": tmp_path, "format": "csv", "overwrite": True})
    assert contents(tmp_path) == before


def test_straight_into_a_database(fit, tmp_path):
    summary = generate(fit, {"rows": 1234, "out": f"sqlite:///{tmp_path}/x.db", "table": "birds"})
    with closing(sqlite3.connect(tmp_path / "x.db")) as database:
        rows = database.execute("SELECT * FROM birds").fetchall()
    assert rows == [tuple(row.values()) for row in expected(fit, 1234).to_pylist()]
    assert str(summary).startswith("Wrote 1,234 rows to birds at sqlite:")


def test_a_dry_run_foretells_the_size_and_writes_nothing(fit, long_job, undisturbed, tmp_path):
    guess = estimate(fit, long_job | {"out": tmp_path / "out"})
    shards = [data for name, data in undisturbed.items() if name.startswith("part-")]
    assert (guess.files, guess.size) == (len(shards), pytest.approx(sum(map(len, shards)), rel=0.05))
    assert not (tmp_path / "out").exists()


def test_a_dry_run_counts_keys():
    fit = open_model(pa.table({"order_id": range(50), "size": [1, 2] * 25}), {})
    assert "Key order_id: about 1,000,000,000 distinct values" in str(
        estimate(fit, {"rows": "1B", "out": "-"})
    )


def test_amounts_in_words():
    assert [in_short(count) for count in (950, 999_700, 12_540)] == ["950", "1.0M", "12.5k"]
    assert [in_bytes(size) for size in (12, 123_400_000)] == ["12 bytes", "123 MB"]
    assert [in_time(time) for time in (0.25, 12.34, 119.7, 7300)] == [
        "0.25 s",
        "12.3 s",
        "2 min 0 s",
        "2 h 1 min",
    ]


def test_a_dry_run_needs_the_driver(penguins, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(HundredfoldError, match="pip install"):
        check({"source": str(penguins), "rows": 10, "out": "postgresql://localhost/birds", "dry_run": True})
