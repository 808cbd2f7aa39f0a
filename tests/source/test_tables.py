import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from generator.errors import HundredfoldError
from generator.options.source import ReadOptions
from generator.source import limits, read, read_column, source_rows


def test_typed_sources_keep_their_types(tmp_path):
    table = pa.table(
        {
            "small": pa.array([1, None], pa.int8()),
            "price": pa.array([Decimal("19.99"), None], pa.decimal128(7, 2)),
            "at": pa.array([datetime(2024, 1, 1, tzinfo=UTC), None], pa.timestamp("ms", "Europe/Berlin")),
            "size": pa.DictionaryArray.from_arrays(pa.array([1, 0], pa.int32()), ["S", "L"], ordered=True),
            "text": [" 12", "NA"],
            "blob": [b"\xff", b""],
            "nested": [{"a": 1}, None],
        }
    )
    twice = pa.concat_tables([table, table])
    parquet.write_table(twice, tmp_path / "t.parquet", row_group_size=2)
    for source in (twice, twice.to_reader(), tmp_path / "t.parquet"):
        result = read(source)
        assert result.equals(twice.combine_chunks())
        assert all(column.num_chunks == 1 for column in result.columns)


def test_pandas(tmp_path):
    frame = pd.DataFrame({" x ": [1.5, np.nan, 3], "id": [7, 3, 9]}, index=[5, 1, 2])
    frame.to_parquet(tmp_path / "t.parquet")
    for source in (frame, tmp_path / "t.parquet"):
        assert read(source).to_pydict() == {"x": [1.5, None, 3], "id": [7, 3, 9]}
        assert not read(source).schema.metadata
    assert read(frame.set_index("id")).column_names == ["id", "x"]
    assert read(pd.DataFrame([[1, 2, 3]], columns=[0, "a", "a"])).column_names == ["0", "a", "a_2"]
    with pytest.raises(HundredfoldError, match="'mixed' has no single type"):
        read(pd.DataFrame({"mixed": [1, "a"]}))


def test_polars_columns_work_with_arrows_functions():
    frame = pl.DataFrame({"s": ["a", "b"], "l": [["x"], []], "r": [{"k": "v"}, None]})
    frame = frame.with_columns(e=pl.col("s").cast(pl.Enum(["b", "a"])))
    table = read(frame)
    assert table.take([1, 0]).to_pylist() == frame.reverse().to_dicts()
    assert table["e"].type.ordered


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1, 2], "not a list"),
        (pa.table({"a": [1]}).slice(1), "no rows"),
        (pd.DataFrame(), "no rows"),
        ({"a": [1], "b": [1, 2]}, "can't be read as a table"),
        ({f"c{at}": [1] for at in range(2001)}, "limit is 2,000"),
    ],
)
def test_what_is_no_table(source, message):
    with pytest.raises(HundredfoldError, match=message):
        read(source)


def test_a_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript(
            "CREATE TABLE a (n INT); CREATE TABLE b (n INT); INSERT INTO b VALUES (1), (2)"
        )
    url = f"sqlite:///{tmp_path}/shop.db"
    assert read(url, ReadOptions(source_table="b")).to_pydict() == {"n": [1, 2]}
    assert read(url, ReadOptions(query="SELECT max(n) AS m FROM b")).to_pydict() == {"m": [2]}
    assert len(read(tmp_path / "shop.db", ReadOptions(source_table="b"))) == 2


def test_a_sample_is_even_ordered_and_the_same_from_any_format(tmp_path, caplog):
    table = pa.table({"row": np.arange(300_000)})
    csv.write_csv(table, tmp_path / "t.csv")
    options = ReadOptions(sample_rows=3000)
    sample = read(table, options)
    rows = sample["row"].to_numpy()
    assert len(rows) == 3000 and 0 < np.diff(rows).min() <= np.diff(rows).max() < 300
    for cycle in (2, 7, 24, 100):
        assert np.ptp(np.bincount(rows % cycle)) < 0.5 * 3000 / cycle
    assert source_rows(sample) == 300_000
    assert "300,000 rows" in caplog.text
    assert read(tmp_path / "t.csv", options).equals(sample)


def test_wide_or_heavy_rows_lower_the_budget(monkeypatch):
    monkeypatch.setattr(limits, "SAMPLE_CELLS", 1000)
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 100_000)
    assert len(read({name: range(500) for name in "abcd"})) == 250
    assert len(read({"text": ["x" * 996] * 500})) == 100


def test_sampling_holds_little_more_than_the_sample():
    start, held = pa.total_allocated_bytes(), []

    def batches():
        for _ in range(100):
            held.append(pa.total_allocated_bytes() - start)
            yield pa.record_batch({"x": pa.repeat(1, 50_000)})

    stream = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())
    assert len(read(stream, ReadOptions(sample_rows=50_000))) == 50_000
    assert max(held) < 5 * 8 * 50_000


@pytest.mark.parametrize("write", [csv.write_csv, parquet.write_table])
def test_a_whole_column(tmp_path, write):
    path, options = tmp_path / "keys", ReadOptions(sample_rows=10)
    write(pa.table({"name": ["x"] * 100, "id": range(100)}), path)
    assert read_column(path, "id", options, 100).to_pylist() == list(range(100))
    with pytest.raises(HundredfoldError, match="more than 99 rows"):
        read_column(path, "id", options, 99)
    with pytest.raises(HundredfoldError, match="Did you mean 'id'"):
        read_column(path, "ids", options, 100)
