"""Row groups long enough for their codes to be packed by our kernel, as four readers see them."""

from datetime import date

import chdb
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.kernels.sinks.parquet import pack, packed_room
from generator.options.output import COMPRESSIONS
from generator.sinks.formats.parquet.dictionaries import dictionary_of
from tests.sinks.folders import write
from tests.sinks.tables import TableRows, every_type


def written(table, folder, **options):
    """Our file of the table, and pyarrow's own."""
    rows = TableRows(table)
    write(rows, folder / "ours", shard_rows=len(table), **options)
    pq.write_table(rows.table, folder / "theirs.parquet", store_decimal_as_integer=True)
    return folder / "ours" / "part-00000.parquet", folder / "theirs.parquet"


def chunks_of(path):
    group = pq.read_metadata(path).row_group(0)
    return {chunk.path_in_schema: chunk for chunk in map(group.column, range(group.num_columns))}


@given(st.integers(1, 31), st.integers(0, 1100), st.integers(0, 9))
def test_packing_agrees_with_numpy_and_stays_in_its_room(width, count, seed):
    values = np.random.default_rng(seed).integers(2**width, size=count, dtype=np.int32)
    expected = b""
    for start in range(0, count, 504):
        run = np.pad(values[start : start + 504], (0, -min(504, count - start) % 8))
        bits = run[:, None] >> np.arange(width) & 1
        expected += bytes([len(run) // 4 + 1]) + np.packbits(bits, bitorder="little").tobytes()
    out = np.full(packed_room(count, width) + 40, 255, np.uint8)
    assert out[: pack(values, width, out, 0)].tobytes() == expected
    assert (out[-40:] == 255).all()


@pytest.mark.parametrize("compression", COMPRESSIONS["parquet"])
def test_readers_find_every_type_as_in_pyarrows_own_file(tmp_path, compression):
    table = every_type(3001).append_column("nested", pa.array([{"x": [1], "y": None}] * 12_004))
    ours, theirs = written(table, tmp_path, compression=compression)
    assert pq.read_table(ours).equals(pq.read_table(theirs))
    assert pl.read_parquet(ours).equals(pl.read_parquet(theirs))
    assert (
        duckdb.read_parquet(str(ours)).to_arrow_table() == duckdb.read_parquet(str(theirs)).to_arrow_table()
    )
    query = "SELECT * EXCEPT (nothing, date) FROM file('{}', Parquet) SETTINGS max_threads = 1"
    assert chdb.query(query.format(ours)).bytes() == chdb.query(query.format(theirs)).bytes()


def test_statistics_are_those_of_the_rows(tmp_path):
    table = every_type(3001).drop_columns(["category"])
    ours, theirs = map(chunks_of, written(table, tmp_path))
    assert ours["decimal"].has_dictionary_page
    assert {name: chunk.statistics for name, chunk in ours.items()} == {
        name: chunk.statistics for name, chunk in theirs.items()
    }


def test_a_filter_finds_nans_and_nulls(tmp_path):
    ours, _ = written(pa.table({"x": [1.0, float("nan"), None, -0.0] * 3000}), tmp_path)
    counts = "count(*) FILTER (isnan(x)), count(*) FILTER (x IS NULL), count(*) FILTER (signbit(x))"
    assert duckdb.sql(f"SELECT {counts} FROM '{ours}'").fetchall() == [(3000, 3000, 3000)]
    assert len(pl.scan_parquet(ours).filter(pl.col("x").is_nan()).collect()) == 3000


def test_several_pages_of_wide_codes_and_a_group_of_nulls_come_back(tmp_path):
    random, count = np.random.default_rng(0), 520_003
    present = (random.random(count) < 0.9) & (np.arange(count) < 500_000)
    table = pa.table(
        {
            "category": pa.array(random.integers(90_000, size=count), mask=~present).cast(pa.string()),
            "day": pa.array(np.arange(count, dtype=np.int32) // 100).cast(pa.date32()),
            "constant": np.ones(count, np.int16),
        }
    )
    ours, theirs = written(table, tmp_path)
    assert pq.read_table(ours).equals(pq.read_table(theirs))
    assert (
        pq.read_table(ours, read_dictionary=["category"])["category"].cast(pa.string()) == table["category"]
    )
    assert pl.read_parquet(ours).equals(pl.read_parquet(theirs))
    assert duckdb.sql(f"FROM '{ours}' EXCEPT ALL FROM '{theirs}'").fetchall() == []
    assert chunks_of(ours)["day"].statistics.max == date(1983, 9, 9)


@pytest.mark.parametrize(
    "values",
    [
        pa.array(["twice", "once", "twice"]),
        pa.array(["", "x" * 9000, "é"], pa.large_string()),
        pa.array([True, False, True]),
        pa.array([b"\x00", b"", b"\xff"]),
        pa.array([b"ab", b"cd", b"ef"], pa.binary(2)),
        pa.array(np.float16([0.5, 1, 2])),
        pa.array(["a", "b", "c"], pa.string_view()),
    ],
    ids=lambda values: str(values.type),
)
def test_a_dictionary_of_any_values_comes_back(tmp_path, values):
    plain = pa.concat_arrays([values] * 4000)
    table = {"plain": plain}
    if values.type != pa.string_view():
        table["coded"] = pa.DictionaryArray.from_arrays(pa.array([0, 1, 2] * 4000, pa.int8()), values)
    write(TableRows(pa.table(table)), tmp_path)
    back = pq.read_table(tmp_path, read_dictionary=list(table))
    assert back.to_pydict() == dict.fromkeys(table, plain.to_pylist())


@pytest.mark.parametrize("distinct", [1, 900, 17_000])
@pytest.mark.parametrize("kind", [pa.int32(), pa.int64(), pa.float64(), pa.decimal128(18, 0)], ids=str)
def test_a_dictionary_of_numbers_holds_just_those_that_are_not_null(kind, distinct):
    numbers = np.random.default_rng(0).permutation(3 * distinct).astype(np.int32) // 3 * -7
    under_nulls = np.full(5, 99, np.int32)
    column = pa.array(np.r_[under_nulls, numbers], mask=np.arange(5 + len(numbers)) < 5).cast(kind)[2:]
    coded = dictionary_of(column)
    assert coded.dictionary_decode() == column
    assert len(coded.dictionary) == distinct
