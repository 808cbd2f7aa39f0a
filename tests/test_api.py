import pickle

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import generator
from tests.tables import orders


@pytest.mark.parametrize("read", [str, pd.read_csv, lambda path: pl.read_csv(path, null_values="NA")])
def test_any_table_in_and_any_reader_out(penguins, read):
    model = generator.fit(read(penguins))
    batches = model.batches("200k")  # noqa: F841
    counts = duckdb.sql(
        "SELECT count(*), count(DISTINCT species), typeof(min(island)) FROM batches"
    ).fetchall()
    assert counts == [(200_000, 3, "VARCHAR")]
    assert pl.DataFrame(model.batches(10)).schema["species"] == pl.String


def test_dictionaries_hold_the_same_values(penguins):
    model = generator.fit(penguins)
    plain, encoded = model.sample(1000), model.sample(1000, dictionaries=True)
    assert pa.types.is_dictionary(encoded["sex"].type)
    assert encoded.cast(plain.schema).equals(plain)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda path: generator.fit(path, neighbors=3), "Did you mean 'neighbours'"),
        (lambda path: generator.fit(path).sample(), "how many rows"),
        (lambda path: generator.fit(path).sample(0), "rows can't be 0"),
        (lambda path: generator.fit(path).sample("1.5"), "whole number"),
        (lambda path: generator.fit(path).sample(5, scale=2), "not both"),
        (lambda path: generator.fit(path).write("-", rows=5, sed=1), "Did you mean 'seed'"),
        (lambda path: generator.fit(path).write("-", rows=5, method="smote"), "method is for fit"),
        (
            lambda path: generator.fit(path, columns="sex", target="island"),
            "--target .*'island'.* leaves out",
        ),
        (lambda path: generator.fit(path, columns="sex", where="year > 1"), "--where .*'year'.* leaves out"),
        (lambda path: generator.fit(path).write(None, rows=5), "out can't be None"),
        (generator.load, "isn't a model file"),
    ],
)
def test_a_bad_call_is_explained(penguins, call, message):
    with pytest.raises(generator.HundredfoldError, match=message):
        call(penguins)


def test_the_encoding_reaches_a_referenced_file_but_not_an_output(tmp_path, hundredfold):
    shops = {"Café", "Bistró", "Crêpe"}
    source, windows, wide = (tmp_path / name for name in ("sales.csv", "windows.csv", "wide.csv"))
    source.write_text("shop,n\n" + "".join(f"é{n % 9},{n}\n" for n in range(90)), "cp1252")
    for path, encoding in ((windows, "cp1252"), (wide, "utf-16")):
        path.write_text("\n".join(["shop", *sorted(shops)]), encoding)
    generator.fit(windows, encoding="cp1252").write(tmp_path / "out", rows=3, keep_source=True, format="csv")

    model = generator.fit(source, encoding="cp1252")
    for ids in (windows, f"{wide};encoding=utf-16", tmp_path / "out"):
        assert set(model.sample(200, reference={"shop": ids})["shop"].to_pylist()) == shops
    model.save(tmp_path / "m")
    flags = ["--rows", 200, "--out", "-", "--encoding", "cp1252", "--reference", f"shop={windows}"]
    assert "Crêpe" in hundredfold("generate", tmp_path / "m", *flags, encoding="utf-8").stdout


def test_a_pickled_model_gives_the_same_rows():
    model = generator.fit(orders())
    made = model.sample(500)
    assert pickle.loads(pickle.dumps(model)).sample(500) == made
