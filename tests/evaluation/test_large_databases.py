"""Folders of Parquet that are read in part, as one of a billion rows is."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import compute as pc
from pyarrow import parquet

from generator import HundredfoldError, evaluate
from generator.evaluation.database import planning, row_groups

BUYER, ORDER = "orders.customer_id=customers.customer_id", "lines.order_id=orders.order_id"
TOTAL = "orders.total = sum(lines.amount)"


@pytest.fixture(scope="module")
def large(shop):
    return shop(20_000, seed=2)


@pytest.fixture
def judged(real, large, tmp_path, monkeypatch):
    """Writes the large database with some tables replaced, and judges it with little work allowed."""
    monkeypatch.setattr(planning, "_EXCERPT_WORK", 600_000)

    def judge(column_work=0, read_all=False, **tables):
        monkeypatch.setattr(planning, "_COLUMN_WORK", column_work)
        for name, table in (large | tables).items():
            parquet.write_table(table, tmp_path / f"{name}.parquet", row_group_size=200)
        return evaluate(real, tmp_path, read_all=read_all)

    return judge


def faults(found):
    return {(finding.check, finding.subject) for finding in found.findings if finding.check != "ranges"}


def shares(found):
    return {constraint.subject: constraint.share for constraint in found.constraints}


def test_an_excerpt_raises_no_false_alarm_and_says_what_was_left_out(judged, large):
    found = judged()
    lines = found.tables["lines"]
    assert lines.rows == len(large["lines"]) > 4 * lines.rows_read
    assert not faults(found) and TOTAL in {rule.rule for rule in found.rules}
    assert {found.scores[name].verdict for name in ("shape", "pair", "join_pair")} == {"good"}
    assert found["children"] is None and "--read-all" in found.scores["children"].note
    assert shares(found)[ORDER] == 0 and 0 < shares(found)["lines.order_id,line_no"] < 0.25
    assert "% of lines" in found.summary and "on a sample" in found.summary


def test_the_rows_read_do_not_grow_with_the_output(judged, large):
    once = judged().tables["lines"].rows_read
    assert judged(lines=pa.concat_tables([large["lines"]] * 4)).tables["lines"].rows_read < 1.5 * once


def test_keys_are_read_whole_where_that_is_affordable(judged, large):
    lines = large["lines"]
    stray = pa.table({"order_id": [10**6], "line_no": [1], "amount": [9.0]})
    found = judged(1e9, lines=pa.concat_tables([lines[:190], lines[:1], stray, lines[190:]]))
    assert found.tables["lines"].rows_read < len(lines) / 4 and not found.partly_checked
    assert faults(found) >= {("keys", "lines.order_id,line_no"), ("links", ORDER)}
    assert found.scores["children"].verdict == found.scores["sequence"].verdict == "good"


def test_read_all_leaves_nothing_out(judged):
    found = judged(read_all=True)
    assert found.summary.startswith("Read all") and not found.partly_checked


def test_damage_shows_in_an_excerpt(judged, large, changed):
    amounts = np.random.default_rng(0).permutation(large["lines"]["amount"].to_numpy())
    found = judged(lines=changed(large["lines"], amount=amounts))
    assert faults(found) == {("rules", TOTAL)}
    assert found.scores["join_pair"].verdict != "good"


def test_the_footers_show_lost_parents(judged, large):
    orders = large["orders"]
    assert ("links", ORDER) in faults(judged(orders=pa.concat_tables([orders[:9_000], orders[11_000:]])))


def test_rows_that_are_alike_within_a_row_group_count_as_few(judged, large):
    found = judged(customers=large["customers"].sort_by("wealth"), lines=large["lines"].sort_by("amount"))
    sample = found.tables["lines"].evaluation.sample
    assert sample.scored < len(sample.table) / 20 and found.scores["shape"].verdict == "good"
    assert shares(found)[TOTAL] == 0 and not faults(found)


def test_a_cut_file_is_named(judged, real, tmp_path):
    judged()
    (file := tmp_path / "lines.parquet").write_bytes(file.read_bytes()[:-20])
    with pytest.raises(HundredfoldError, match=r"Can't read .*lines\.parquet"):
        evaluate(real, tmp_path)


def test_footers_give_extremes_and_nulls(tmp_path, large):
    values = pc.if_else(np.arange(30) == 17, None, np.arange(30))
    parquet.write_table(pa.table({"k": values}), tmp_path / "a.parquet", row_group_size=10)
    parquet.write_table(large["regions"], tmp_path / "b.parquet")
    (groups,) = row_groups.parquet_tables(str(tmp_path), row_groups.ReadOptions(), ["a"]).values()
    assert groups.nulls("k") == 1
    ranges = groups.extremes("k")[::2]
    assert row_groups.covered(np.array([-1, 0, 9, 10, 20, 30]), ranges).tolist() == [0, 1, 1, 0, 1, 0]
