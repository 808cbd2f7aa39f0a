"""Model files of format 1 open whole."""

import json
import zipfile
from collections import Counter

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import generator

#: Each model's method and source. Format 1 stores no option that was left at its default.
MODELS = {
    "default.model": ("calibrated", "penguins.parquet"),
    "classes.model": ("calibrated", "penguins.parquet"),
    "orders.model": ("calibrated", "orders.parquet"),
    "options.model": ("parametric", "orders.parquet"),
}


def kinds(summary):
    return [(column["name"], column["kind"]) for column in summary["columns"]]


@pytest.mark.parametrize("name", MODELS)
def test_the_method_kinds_and_rules_are_those_stored(stored, name):
    with zipfile.ZipFile(stored / name) as archive:
        summary = json.loads(archive.read("hundredfold-model.json"))
    assert summary["version"] == 1
    model = generator.load(stored / name)
    assert MODELS[name][0] in repr(model)
    assert kinds(model.describe()) == kinds(summary)
    assert [rule["rule"] for rule in model.describe()["rules"]] == summary["rules"]


@pytest.mark.parametrize("name", ["default.model", "classes.model", "orders.model"])
def test_keep_source_gives_the_source_back(stored, name):
    source = pq.read_table(stored / MODELS[name][1])
    made = generator.load(stored / name).sample(2 * len(source), keep_source=True)
    assert made[: len(source)].to_pylist() == source.to_pylist()
    assert made[len(source) :].to_pylist() != source.to_pylist()


@pytest.mark.parametrize("name", MODELS)
def test_saving_again_changes_no_row(stored, name):
    model = generator.load(stored / name)
    model.save(stored / "again.model")
    assert generator.load(stored / "again.model").sample(1000).equals(model.sample(1000))


def test_the_classes_are_kept(stored):
    made = generator.load(stored / "classes.model").sample(900, classes="balanced")
    assert Counter(made["species"].to_pylist()) == {"Adelie": 300, "Chinstrap": 300, "Gentoo": 300}


def test_keys_entities_text_and_rules_reach_the_rows(stored, hundredfold):
    hundredfold("generate", stored / "orders.model", "--scale", 10, "--out", stored / "made")
    source, rows = pq.read_table(stored / "orders.parquet"), pq.read_table(stored / "made").to_pylist()
    assert len({row["order_id"] for row in rows}) == len(rows) == 4000
    customers = {(row["customer_id"], row["customer_name"], row["email"], row["city"]) for row in rows}
    assert len(customers) == len({row["customer_id"] for row in rows}) == 900
    assert not {row["note"] for row in rows} & set(source["note"].to_pylist())
    assert len({(row["city"], row["country"]) for row in rows}) == 6
    assert all(row["total"] == round(row["quantity"] * row["price"], 2) for row in rows)
    assert all(row["ordered"] < row["shipped"] for row in rows if row["shipped"])


def test_the_stored_options_reach_the_rows(stored):
    source = pq.read_table(stored / "orders.parquet")
    made = generator.load(stored / "options.model").sample(20_000)
    assert made.column_names == ["customer_id", "size", "quantity", "price", "returned"]
    assert pc.min(made["quantity"]).as_py() == 3  # --where
    assert set(made["customer_id"].to_pylist()) <= set(source["customer_id"].to_pylist())  # --grow
    assert pc.max(made["price"]).as_py() > pc.max(source["price"]).as_py()  # --tails


def test_other_options_fit_the_stored_table_again(stored):
    again = generator.fit(stored / "classes.model", method="smote")
    afresh = generator.fit(stored / "penguins.parquet", method="smote", target="species")
    assert again.sample(900, classes="balanced").equals(afresh.sample(900, classes="balanced"))


def test_fitting_again_keeps_the_method_that_was_the_default(stored):
    again = generator.fit(stored / "default.model", target="sex")
    afresh = generator.fit(stored / "penguins.parquet", method="calibrated", target="sex")
    assert again.sample(900).equals(afresh.sample(900))


@pytest.mark.parametrize("option", [{"sample_rows": 10}, {"encoding": "cp1252"}, {"missing": "-1"}])
def test_the_options_for_reading_are_refused(stored, option):
    with pytest.raises(generator.HundredfoldError, match="not to a model file"):
        generator.fit(stored / "default.model", **option)
