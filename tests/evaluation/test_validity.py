from datetime import datetime
from decimal import Decimal

import numpy as np
import polars
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from generator import evaluate
from generator.evaluation.validity import audited


@pytest.fixture(scope="module")
def few(source):
    return source[:80]


def faults(evaluation):
    return {(finding.check, finding.subject) for finding in evaluation.findings}


def test_widths_and_layouts_are_no_fault(source, few, changed):
    output = changed(
        few,
        city=few["city"].dictionary_encode(),
        country=few["country"].cast(pa.large_string()),
        weight=few["weight"].cast(pa.float32()),
        items=few["items"].cast(pa.uint8()),
    )
    for table in output.select(output.column_names[::-1]), polars.from_arrow(output), few.to_pandas():
        found = evaluate(source, table)
        assert (found.findings, found["copies"]) == ([], 100)


def test_files_as_other_tools_write_them_are_no_fault(source, few, changed, tmp_path):
    polars.from_arrow(few).write_ipc(tmp_path / "polars.arrow")
    parquet.write_table(changed(few, city=few["city"].cast(pa.string_view())), tmp_path / "views.parquet")
    few.to_pandas().set_axis(np.arange(80) // 2).to_csv(tmp_path / "repeated_labels.csv")
    for path in tmp_path.iterdir():
        found = evaluate(source, path)
        assert (found.findings, found["copies"]) == ([], 100), path.name


def test_each_fault_is_found_in_its_own_column(source, few, changed):
    output = changed(
        few.drop_columns("weight"),
        order_id=np.arange(80) // 2,
        city=["Rome", *few["city"][1:].to_pylist()],
        price=[None, *few["price"][1:].to_pylist()],
        items=[30, *few["items"][1:].to_pylist()],
        extra=np.zeros(80),
    )
    found = evaluate(source, output)
    assert {fault for fault in faults(found) if fault[0] != "rules"} == {
        ("columns", "weight"),
        ("columns", "extra"),
        ("keys", "order_id"),
        ("ranges", "city"),
        ("nulls", "price"),
        ("ranges", "items"),
    }
    assert "1 of 80 rows has a value outside 1 to 29, such as 30" in [f.message for f in found.findings]
    assert found.shapes["weight"].value == pytest.approx(100)


def test_broken_rules_are_found(source, few, changed):
    found = evaluate(
        source, changed(few, placed=few["shipped"], shipped=few["placed"], country=few["country"][::-1])
    )
    broken = {rule.rule: rule.output for rule in found.rules if not rule.holds}
    assert broken["city -> country"] > 10
    assert broken["placed <= shipped"] > 80
    assert {subject for check, subject in faults(found) if check == "rules"} == set(broken)


def test_new_keys_are_no_fault_unless_told_to_be_numbers(source, few, changed):
    output = changed(few, order_id=np.arange(80) + 10**9)
    assert evaluate(source, output).findings == []
    assert faults(evaluate(source, output, kind={"order_id": "number"})) == {("ranges", "order_id")}


@pytest.mark.parametrize(
    ("real", "made", "shape"),
    [
        ([1, 1, 5, 5], [1.0, 5.0], 0),
        ([1, 1, 5, 5], ["1", "5"], 0),
        ([1, 1, 5, 5], [1.5, 5.0], 50),
        ([1, 1, 5, 5], ["one", "five", "1", "5"], 50),
        ([1, 1, 5, 5], [[1], [5]], 100),
        (["1", "1", "5", "5"], [1, 5], 0),
        ([True, True, False, False], [0, 1], 0),
        ([True, False, True, False], [0.5, 7.0], 100),
        ([Decimal("1.25"), Decimal("2.50")], [1.25, 2.499], 50),
        ([datetime(2024, 1, 13), datetime(2024, 1, 14)], ["1/13/2024", "1/14/2024"], 0),
        ([datetime(2024, 1, 13), datetime(2024, 1, 14)], ["soon", "late"], 100),
        ([datetime(2024, 1, 13).date(), datetime(2024, 1, 14).date()], [datetime(2024, 1, 13, 12)], 50),
    ],
)
def test_a_wrong_type_is_a_finding_and_the_values_are_still_judged(real, made, shape):
    found = evaluate({"x": real}, {"x": made})
    assert ("types", "x") in faults(found)
    assert found["shape"] == pytest.approx(shape)


def test_nan_is_not_null():
    assert faults(evaluate({"x": [1.5, None, 2.5]}, {"x": [1.5, float("nan")]})) == {("ranges", "x")}


def test_csv_declares_no_types_so_only_its_values_can_be_wrong(tmp_path):
    table = pa.table(
        {"cost": [Decimal("1.10"), Decimal("2.25")] * 2, "mass": [1.0, 2.0] * 2, "code": ["1.50", "NA"] * 2}
    )
    csv.write_csv(table, tmp_path / "out.csv")
    found = evaluate(table, tmp_path / "out.csv")
    assert (found.findings, found["copies"]) == ([], 100)
    (tmp_path / "out.csv").write_text("cost,mass,code\n1.105,1,NA\n")
    assert faults(evaluate(table, tmp_path / "out.csv")) == {("types", "cost")}


@pytest.mark.parametrize(
    ("column", "value", "rows", "is_fault"),
    [
        ("price", 104.0, 1, False),
        ("price", 104.0, 100, True),
        ("price", 1_000.0, 1, True),
        ("price", -0.01, 1, True),
        ("percent", 101, 1, True),
        ("at", np.datetime64("2024-02-01T00:09"), 100, False),
        ("at", np.datetime64("2024-02-02T00:00"), 1, True),
    ],
    ids=str,
)
def test_a_value_may_pass_an_open_end_of_the_range_rarely_and_by_little(
    changed, column, value, rows, is_fault
):
    random = np.random.default_rng(0)
    real = pa.table(
        {
            "price": np.append(random.uniform(0.01, 90, 997).round(2), [0.01, 95, 100]),
            "percent": random.permutation(1_000) % 101,
            "at": np.datetime64("2024-02-01", "s") - np.append(0, random.integers(0, 10**6, 999)),
        }
    )
    values = real[column].to_numpy().copy()
    values[:rows] = value
    assert bool(evaluate(real, changed(real, **{column: values})).checks["ranges"]) == is_fault


def test_a_few_runs_of_an_exceptions_copies_break_only_a_rule_that_has_none():
    assert audited("r", 0.0002, 0.01, 300, in_runs=True).holds
    assert not audited("r", 0.0002, 0.01, 300).holds
    assert not audited("r", 0.0002, 0.05, 300, in_runs=True).holds
    assert not audited("r", 0, 0.001, 300, in_runs=True).holds


@pytest.mark.parametrize(("cell", "is_fault"), [("heavy", True), ("n/a", False), ("void", False)])
def test_one_word_among_numbers_is_no_null(few, changed, tmp_path, caplog, cell, is_fault):
    weights = few["weight"].to_pylist()[1:]
    csv.write_csv(changed(few, weight=[cell, *map(str, weights)]), tmp_path / "out.csv")
    found = evaluate(changed(few, weight=[None, *weights]), tmp_path / "out.csv", missing=["void"])
    assert [f.message for f in found.findings] == ["some values aren't double, such as 'heavy'"] * is_fault
    assert "--as-text" not in caplog.text
