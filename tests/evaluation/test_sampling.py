from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from generator import HundredfoldError, evaluate
from generator.evaluation import sampling
from generator.options.evaluate import EvaluateOptions
from generator.options.source import ReadOptions

ROWS = 400_000
NOTES = ["plain", 'a "quoted", two-line\nnote', "three\nline\nnote", '"', "ends in a break\n1,2"]


@pytest.fixture(scope="module")
def table():
    return pa.table({"row": np.arange(ROWS), "note": pa.array(NOTES).take(np.arange(ROWS) % len(NOTES))})


@pytest.fixture
def take(table, monkeypatch):
    """Samples as if the outputs were huge, by letting far less of them be read."""
    monkeypatch.setattr(sampling, "_CELLS", 1)

    def run(output, budget, rows=2_000, scored=(), **options):
        monkeypatch.setattr(sampling, "_BYTES_PER_CELL", budget / rows / 2)
        chosen = EvaluateOptions(output_rows=rows, **options)
        return sampling.take_sample(output, table, scored, chosen, ReadOptions())

    return run


def write(table, path):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        parquet.write_table(table, path, row_group_size=2_000)
    elif path.suffix == ".arrow":
        with pa.ipc.new_file(path, table.schema) as file:
            file.write_table(table, max_chunksize=7_000)
    else:
        with pa.output_stream(path) as file:
            csv.write_csv(table, file)


def assert_even(sample, tolerance):
    rows = sample.table["row"].to_numpy()
    assert np.abs(np.sort(rows) / ROWS - np.linspace(0, 1, len(rows))).max() < tolerance
    assert sample.table["note"].to_pylist() == [NOTES[row % len(NOTES)] for row in rows]


@pytest.mark.parametrize(
    ("suffix", "budget"), [("parquet", 4e4), ("arrow", 1e6), ("csv", 1e6), ("csv.gz", 6e5)]
)
@pytest.mark.parametrize("cuts", [[0, ROWS], [0, 20_000, 300_000, ROWS]])
def test_an_output_is_sampled_evenly_from_a_small_part_of_it(table, take, tmp_path, suffix, budget, cuts):
    for part, (start, stop) in enumerate(pairwise(cuts)):
        write(table[start:stop], tmp_path / f"part-{part}.{suffix}")
    sample = take(tmp_path, budget)
    assert_even(sample, 0.015)
    assert sample.rows == pytest.approx(ROWS, rel=0 if suffix == "parquet" else 0.03)
    assert "even places" in str(sample)
    assert str(sample).startswith("Judged 2,000 of " + ("400,000" if suffix == "parquet" else "about"))
    assert str(sample).endswith("its one file." if len(cuts) == 2 else "all 3 files.")


def test_long_compressed_text_is_read_near_its_start_unless_it_is_sorted(table, take, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_PLACES", 1)
    write(table, tmp_path / "out.csv.gz")
    sample = take(tmp_path / "out.csv.gz", 2e4, rows=100)
    assert "near the start" in str(sample)
    assert sample.table["row"].to_numpy().max() < ROWS / 2
    assert_even(take(tmp_path / "out.csv.gz", 2e4, rows=200, scored=["row"]), 0.03)


def test_a_sort_column_is_not_misplaced_by_long_row_groups(table, take, tmp_path):
    parquet.write_table(table, tmp_path / "out.parquet", row_group_size=ROWS // 4)
    assert_even(take(tmp_path, 1e5, scored=["row"]), 0.005)


@pytest.fixture(scope="module")
def in_runs(orders):
    """A source, and 100 copies of each of its rows, side by side."""
    source = orders(4_000, seed=3)
    return source, source.sort_by("price").take(np.arange(ROWS) // 100)


@pytest.mark.parametrize(("suffix", "budget"), [("parquet", 2e4), ("arrow", 3e5), ("csv", 1e6)])
def test_runs_of_like_rows_do_not_pass_for_errors(in_runs, tmp_path, monkeypatch, suffix, budget):
    source, output = in_runs
    write(output, tmp_path / f"out.{suffix}")
    monkeypatch.setattr(sampling, "_CELLS", 1)
    monkeypatch.setattr(sampling, "_BYTES_PER_CELL", budget / 20_000 / source.num_columns)
    found = evaluate(source, tmp_path, output_rows=20_000)
    assert "one for each run" in str(found.sample)
    assert [finding.check for finding in found.findings] == ["keys"]
    assert {score.verdict for score in found.groups["Fidelity"]} == {"good"}
    assert found["shape"] < 1.2 * found.scores["shape"].real
    for options in {"read_all": True}, {"at_most": {"shape": 0.2}}:
        assert evaluate(source, tmp_path, output_rows=20_000, **options)["shape"] < 0.2


def test_an_unsorted_output_is_read_only_once(table, take, tmp_path, monkeypatch):
    write(table.take(np.random.default_rng(0).permutation(ROWS)), tmp_path / "out.parquet")
    decoded, batches = [], parquet.ParquetFile.iter_batches
    monkeypatch.setattr(
        parquet.ParquetFile, "iter_batches", lambda *a: (decoded.append(len(b)) or b for b in batches(*a))
    )
    assert len(take(tmp_path, 4e4, scored=["row", "note"]).table) == 2_000
    assert 2_000 <= sum(decoded) < ROWS / 20


def test_a_stream_is_sampled_evenly(table, take):
    sample = take(table.to_reader(10_000), 0)
    assert_even(sample, 0.005)
    assert str(sample) == "Judged 2,000 of 400,000 output rows, spread evenly over all of them."


def test_a_glob_of_partitions_with_an_empty_file_is_read_whole(table, take, tmp_path):
    for year, rows in (2023, 30), (2024, 10), (2025, 0):
        write(table[:rows], tmp_path / f"year={year}" / "rows.parquet")
    sample = take(tmp_path / "*" / "*.parquet", 1e6)
    assert str(sample) == "Judged all 40 rows of the output."
    assert sorted(sample.table["year"].to_pylist()) == [2023] * 30 + [2024] * 10


def test_a_damaged_shard_is_named(table, take, tmp_path):
    for name in "a", "b":
        write(table[:10], tmp_path / f"{name}.parquet")
    (tmp_path / "b.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-9])
    with pytest.raises(HundredfoldError, match=r"Can't read .*b\.parquet"):
        take(tmp_path, 1e6)


def test_other_bytes_name_the_option_for_the_output(take, tmp_path):
    (tmp_path / "out.csv").write_bytes("row,note\n1,café\n".encode("cp1252"))
    with pytest.raises(HundredfoldError, match="--output-encoding"):
        take(tmp_path / "out.csv", 1e6)


@pytest.mark.parametrize("judged", [3_000, 7_000, 8_200])
def test_no_row_is_sampled_twice(tmp_path, judged):
    keys = pa.table({"id": np.arange(10_007), "n": np.arange(10_007) * 7 % 12})
    parquet.write_table(keys, tmp_path / "out.parquet")
    assert evaluate(keys[:200], tmp_path / "out.parquet", output_rows=judged).findings == []


def test_fewer_rows_are_judged_where_they_are_large(monkeypatch):
    monkeypatch.setattr(sampling, "_BYTES", 1 << 20)
    posts = pa.table({"text": ["x" * 10_000] * 500})
    assert len(evaluate(posts[:20], posts).sample.table) < 110


def test_a_source_and_an_output_the_wrong_way_round_get_a_hint(source, tmp_path, caplog):
    real, other, ours = tmp_path / "real.parquet", tmp_path / "other.parquet", tmp_path / "ours"
    ours.mkdir()
    (ours / "_manifest.json").write_text("{}")
    for path, rows in ((real, 40), (other, 90), (ours / "rows.parquet", 10)):
        parquet.write_table(source[:rows], path)
    for made in (other, ours):
        evaluate(real, made)
        assert "wrong way round" not in caplog.text
        evaluate(made, real)
        assert "wrong way round" in caplog.text
        caplog.clear()
