"""Keys of several columns and hierarchies in one table, and the options that would tear rows apart."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import generator
from generator.errors import HundredfoldError
from tests.rows.together import (
    YEARS,
    clicks,
    enrolments,
    grown,
    ledger,
    lines,
    model,
    readings,
    source,
    staff,
    visits,
)
from tests.tables import random, rules_of

KEYS = {
    lines: ["order_id", "position"],
    visits: ["patient_id", "seen"],
    enrolments: ["student_id", "course_id"],
    readings: ["Messstelle", "at"],
}


@pytest.mark.parametrize("make", KEYS)
def test_what_is_unique_together_stays_so(make):
    assert f"unique({', '.join(KEYS[make])})" in rules_of(source(make))
    assert not grown(make, 50_001).duplicated(KEYS[make]).any()


@pytest.mark.parametrize("make", [lines, visits])
def test_a_key_is_found_whatever_its_headers(make):
    made = generator.fit(source(make).set_axis(["甲", "乙", "丙"], axis=1)).sample(20_000).to_pandas()
    assert not made.duplicated(["甲", "乙"]).any()


def test_the_levels_of_an_experiment_stay_as_they_are():
    dose, trial = np.divmod(np.arange(240), 30)
    made = generator.fit(pa.table({"dose": 5 * dose, "trial": trial, "effect": dose + random().random(240)}))
    assert set(made.sample(5000)["dose"].to_pylist()) == set(5 * dose)


@pytest.mark.parametrize("order_by", [None, "seen", "pulse"])
@pytest.mark.parametrize("span", [{}, {"seen": YEARS}], ids=["", "span"])
def test_a_key_with_a_date_holds_when_sorted_or_stretched(order_by, span):
    made = grown(visits, 30_001, order_by=order_by, span=span)
    assert not made.duplicated(KEYS[visits]).any()
    days = pd.to_datetime(made["seen"])
    assert (days.groupby(made["patient_id"]).agg(np.ptp).dt.days < 60).all()
    assert set(days.dt.year) == ({2030, 2031, 2032, 2033} if span else {2024})


def test_hardly_any_patient_keeps_their_real_dates():
    real, made = (
        set(t.groupby("patient_id")["seen"].agg(frozenset)) for t in (source(visits), grown(visits, 9000))
    )
    assert len(real & made) < 0.05 * len(real)


@pytest.mark.parametrize("options", [{}, {"order_by": "pay"}, {"keep_source": True}], ids=str)
@pytest.mark.parametrize("rows", [307, 6000])
def test_managers_are_employees_of_the_output(options, rows):
    made = grown(staff, rows, **options)
    assert made["employee_id"].is_unique
    assert made["manager_id"].dropna().isin(made["employee_id"]).all()
    if rows == 6000:
        real = source(staff)["manager_id"].value_counts(dropna=False)
        assert made["manager_id"].isna().sum() == 20
        assert sorted(made["manager_id"].value_counts()) == sorted([*real[real.index.notna()]] * 20)


def test_managers_earn_what_managers_do():
    made = grown(staff, 6000)
    pay = made.groupby(made["employee_id"].isin(made["manager_id"]))["pay"].median()
    assert pay[True] > 2 * pay[False]


def test_a_manager_who_is_left_out_is_none():
    made = generator.fit(source(staff), where=["pay < 60000"]).sample(3000).to_pandas()
    assert made["pay"].max() < 60_000
    assert made["manager_id"].dropna().isin(made["employee_id"]).all()
    assert made["manager_id"].isna().mean() > 0.2


@pytest.mark.parametrize("make", [staff, clicks, ledger])
def test_a_model_file_and_any_stretch_give_the_same_rows(make, tmp_path):
    model(make).save(tmp_path / "model")
    later = generator.load(tmp_path / "model").sample(3000, start_row=1234)
    assert later.equals(model(make).sample(4234)[1234:])


def test_a_rule_across_rows_can_be_dropped():
    rule = "sequence(session_id by step)"
    assert rule in rules_of(source(clicks))
    free = generator.fit(source(clicks), target="slow", drop_rule=[rule])
    made = free.sample(9000, classes="balanced").to_pandas()
    assert made["slow"].sum() == 4500
    assert not made.duplicated(["session_id", "step"]).any()
    assert set(rules_of(source(clicks))) - set(rules_of(source(clicks), drop_rule=["across rows"])) == {
        rule,
        "unique(session_id, step)",
    }
    with pytest.raises(HundredfoldError, match="wasn't found"):
        generator.fit(source(clicks), drop_rule=["unique(at, page)"])


@pytest.mark.parametrize(
    ("students", "courses", "rows"),
    [
        (3000, 1200, 200_000),
        (1500, 600, 100_000),
        (20_000, 40, 100_000),
        (10**9, 10**9, 9000),
        (100, 50, 1200),
    ],
)
def test_two_references_make_no_pair_twice(students, courses, rows):
    made = grown(enrolments, rows, reference={"student_id": f"1..{students}", "course_id": f"1..{courses}"})
    assert not made.duplicated(KEYS[enrolments]).any()
    assert made["student_id"].between(1, students).all()
    assert made["course_id"].between(1, courses).all()


@pytest.mark.parametrize(
    "distinct", [{"student_id": 4000, "course_id": 900}, {"course_id": 30}, {"student_id": 20_000}], ids=str
)
@pytest.mark.parametrize("order_by", [None, "mark"])
def test_distinct_counts_are_met_with_no_pair_twice(distinct, order_by):
    made = grown(enrolments, 100_000, distinct=distinct, order_by=order_by)
    assert not made.duplicated(KEYS[enrolments]).any()
    assert made[list(distinct)].nunique().to_dict() == distinct


@pytest.mark.parametrize(
    ("make", "target", "options", "message"),
    [
        (enrolments, None, {"distinct": {"student_id": 300, "course_id": 120}}, "in about 4,800 rows"),
        (enrolments, None, {"distinct": {"course_id": 3}}, "can't keep unique"),
        (lines, None, {"reference": {"order_id": "1..1000"}}, r"unique\(order_id, position\) in about"),
        (lines, None, {"distinct": {"order_id": 19_000}}, "sequences"),
        (ledger, None, {"distinct": {"account_id": 24}}, r"sequence\(account_id by at\)"),
        (clicks, "slow", {"classes": "balanced"}, "more often than others"),
        (staff, None, {"distinct": {"manager_id": 50}}, "holds values of 'employee_id'"),
        (visits, None, {"span": {"seen": "2030-01-01..2030-01-31"}}, "keeps its gaps"),
    ],
)
def test_what_would_tear_rows_apart_is_refused(make, target, options, message):
    with pytest.raises(HundredfoldError, match=message):
        grown(make, 20_000, target, **options)
