import json
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import generator
from generator import HundredfoldError, evaluate
from generator.evaluation.database import planning
from generator.evaluation.key_samples import COUNT, KeySample, hashes

EXAMPLE = Path(generator.__file__).parent / "examples" / "shop.sqlite"
JOINS = ("children", "join_pair", "join_queries")
BUYER, ORDER = "orders.customer_id=customers.customer_id", "lines.order_id=orders.order_id"


@pytest.fixture(scope="module")
def other(shop):
    return shop(1_500, seed=2)


def faults(found):
    """New real rows pass the source's extremes too."""
    return {(finding.check, finding.subject) for finding in found.findings if finding.check != "ranges"}


def verdicts(found):
    return [found.scores[name].verdict for name in JOINS]


def test_a_real_database_passes_and_shows_the_rules_across_its_tables(real, other):
    found = evaluate(real, other)
    assert not faults(found)
    assert verdicts(found) == ["good"] * 3
    rules = {rule.rule for rule in found.rules}
    assert {"orders.total = sum(lines.amount)", "orders.placed >= customers.joined"} <= rules
    assert [table.name for table in found.tables.values() if table.is_kept] == ["regions"]


@pytest.mark.parametrize("rows", [None, 1_000], ids=["whole", "sampled"])
def test_orders_dealt_to_other_customers_show_only_in_joins(real, other, changed, rows):
    dealt = np.random.default_rng(0).integers(1, 1_501, len(other["orders"]))
    found = evaluate(real, other | {"orders": changed(other["orders"], customer_id=dealt)}, output_rows=rows)
    assert "good" not in verdicts(found)
    assert found.scores["shape"].verdict == "good"
    assert faults(found) == {("rules", "orders.placed >= customers.joined")}
    assert {str(result.link): result.verdict for result in found.links}[BUYER] == "poor"


def test_each_broken_constraint_and_total_is_a_finding(real, other, changed):
    lines, customers = other["lines"], other["customers"]
    damaged = {
        "lines": pa.concat_tables([lines, lines[:1]]),
        "customers": changed(customers, region_id=[9, None, *customers["region_id"].to_pylist()[2:]]),
        "notes": pa.table({"text": ["a"]}),
    }
    found = evaluate(real, other | damaged)
    assert faults(found) == {
        ("keys", "lines.order_id,line_no"),
        ("rules", "orders.total = sum(lines.amount)"),
        ("links", "customers.region_id=regions.region_id"),
        ("nulls", "customers.region_id"),
        ("tables", "notes"),
    }


def test_text_that_repeats_a_parents_new_text_is_meant_to_be_new(real, other, changed):
    def with_logins(tables, word):
        logins = np.array([f"{word}{number}" for number in range(len(tables["customers"]))])
        # With five values, the column is a category within its own table.
        orders = changed(tables["orders"], agent=logins[tables["orders"]["customer_id"].to_numpy() % 5])
        return tables | {"customers": changed(tables["customers"], login=logins), "orders": orders}

    found = evaluate(with_logins(real, "ann"), with_logins(other, "bob"))
    assert "agent" in found.tables["orders"].evaluation.uncompared
    assert found.scores["shape"].verdict == "good"


def test_missing_tables_and_columns_are_findings(real, other):
    output = {"customers": other["customers"][:0], "orders": other["orders"].drop_columns("order_id")}
    assert faults(evaluate(real, output | {"lines": other["lines"]})) == {
        ("tables", "regions"),
        ("tables", "customers"),
        ("columns", "orders.order_id"),
        ("links", BUYER),
    }


def test_a_table_that_is_empty_in_the_source_may_stay_so(real):
    tables = {"customers": real["customers"], "orders": real["orders"][:0]}
    found = evaluate(tables, tables, link=BUYER)
    assert not found.findings and found["children"] is None


def test_orphans_are_allowed_in_the_share_that_the_source_has(real, other):
    def orphaned(tables, share):
        return tables | {"customers": tables["customers"][: round(len(tables["customers"]) * (1 - share))]}

    assert not faults(evaluate(orphaned(real, 0.05), orphaned(other, 0.03), link=BUYER))
    assert faults(evaluate(orphaned(real, 0.05), orphaned(other, 0.2), link=BUYER)) == {("links", BUYER)}


@pytest.mark.parametrize(("write", "ending"), [(csv.write_csv, "csv"), (parquet.write_table, "parquet")])
def test_samples_by_owner_lose_no_parent_and_no_child(real, other, tmp_path, monkeypatch, write, ending):
    monkeypatch.setattr(planning, "_MOST_KEYS", 500)
    for name, table in other.items():
        write(table, tmp_path / f"{name}.{ending}")
    found = evaluate(real, tmp_path, output_rows=1_000, sample_rows=3_000)
    assert found.partly_checked[0].share < 0.5 and len(found.tables["lines"].evaluation.sample.table) == 1_000
    assert not faults(found)
    assert "poor" not in verdicts(found)
    assert "orders.total = sum(lines.amount)" in {rule.rule for rule in found.rules}
    write(other["orders"][::2], tmp_path / f"orders.{ending}")
    assert ("links", ORDER) in faults(evaluate(real, tmp_path, output_rows=1_000))


def test_a_sample_by_key_is_bounded_and_counts_every_row_of_its_keys():
    held = KeySample(("k",), 100)
    for _ in range(7):
        for start in range(0, 5_000, 500):
            piece = pa.table({"k": [f"key {number}" for number in range(start, start + 500)]})
            held.add(piece)
            assert len(held.rows()) <= 200
    assert held.rows()[COUNT].to_pylist() == [7] * 100


def test_a_key_hashes_alike_however_it_is_typed():
    spellings = [[7, -3], [7.0, -3.0], ["7", "-3 "]]
    assert len({tuple(hashes(pa.table({"k": values}), ("k",))) for values in spellings}) == 1
    days = [[date(2024, 2, 29)], [datetime(2024, 2, 29)], ["2024-02-29"], ["2024-02-29T00:00:00"]]
    assert len({tuple(hashes(pa.table({"k": values}), ("k",))) for values in days}) == 1


def test_a_grown_database_is_judged_in_a_folder_and_behind_a_url(hundredfold, tmp_path):
    hundredfold("generate", EXAMPLE, "--scale", 2, "--out", tmp_path / "big")
    report = json.loads(hundredfold("evaluate", EXAMPLE, tmp_path / "big", "--json").stdout)
    assert not report["validity"]
    assert report["children"] < 1 and len(report["tables"]) == 6

    (copy := tmp_path / "copy.sqlite").write_bytes(EXAMPLE.read_bytes())
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute("DELETE FROM employees WHERE manager_id IS NULL")
    done = hundredfold("evaluate", EXAMPLE, f"sqlite:///{copy}", "--at-most", "findings=0", fails=True)
    assert done.returncode == 3 and "employees.manager_id=employees.employee_id" in done.stdout


def test_the_holdout_of_a_database_shows_a_copy(real, other):
    assert evaluate(real, real, holdout=other).scores["membership"].verdict == "poor"


def test_a_table_and_a_database_are_not_compared(real):
    with pytest.raises(HundredfoldError, match="whole database, and the output is not"):
        evaluate(real, real["orders"])
    with pytest.raises(HundredfoldError, match="none of the source's tables"):
        evaluate(real, {"a": real["orders"]})
    with pytest.raises(HundredfoldError, match="--link applies to a whole database"):
        evaluate(real["orders"], real["orders"], link=BUYER)


def test_a_column_that_is_filled_where_its_parents_is_empty_may_differ_from_it():
    def database(first_region):
        regions = [f"Region {number % 7}" for number in range(40)]
        buyers = np.arange(160) % 40
        customers = {"customer_id": np.arange(40), "region": [first_region, *regions[1:]]}
        orders = {"order_id": np.arange(160), "customer_id": buyers, "ship_to": np.take(regions, buyers)}
        return {"customers": pa.table(customers), "orders": pa.table(orders)}

    rule, moved = ("rules", "orders.ship_to = customers.region"), database("Region 3")
    assert rule not in faults(evaluate(database(None), moved))
    assert rule in faults(evaluate(database("Region 0"), moved))
