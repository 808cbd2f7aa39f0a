"""Sequences and running totals in one table."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import generator
from tests.rows.together import START, YEARS, clicks, grown, ledger, readings, source
from tests.tables import names, orders, random, rules_of


def torn_sessions(made):
    """How many sessions aren't a login, steps that count from 1 as time rises, and a logout."""
    sessions = made.sort_values(["session_id", "step"]).groupby("session_id")
    gaps = sessions["at"].diff().dropna().dt.total_seconds()
    assert gaps.between(5, 200).all()
    assert (sessions["step"].max() == sessions.size()).all()
    assert (sessions["page"].first() == "login").all()
    assert (sessions["user_id"].nunique() == 1).all()
    return (sessions["page"].last() != "logout").sum()


def test_few_sessions_grow_with_their_few_users():
    session = random().integers(30, size=400)
    table = {"sessionId": 300 + session, "userId": session % 22, "name": np.array(names(22))[session % 22]}
    made = generator.fit(pa.table(table)).sample(20_000).to_pandas()
    assert made.groupby("sessionId")["userId"].nunique().max() == 1
    assert made["sessionId"].nunique() == pytest.approx(1500, rel=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"order_by": "at"},
        {"span": {"at": YEARS}},
        {"span": {"at": YEARS}, "order_by": "at"},
        {"distinct": {"user_id": 500}},
        {"reference": {"session_id": "1..1M"}},
    ],
    ids=str,
)
def test_sessions_keep_their_lengths_gaps_and_order(options):
    made = grown(clicks, 40_003, **options)
    assert torn_sessions(made) <= 1
    assert made.groupby("session_id").size().mean() == pytest.approx(len(source(clicks)) / 300, rel=0.01)
    assert made["at"].is_monotonic_increasing == ("order_by" in options)
    if "span" in options:
        assert made["at"].dt.year.value_counts(normalize=True).between(0.2, 0.3).all()


@pytest.mark.parametrize("counter", [["step"], []], ids=["counted", "timed"])
def test_events_follow_each_other_as_in_the_source(counter):
    real = source(clicks)[["at", "session_id", "page", *counter]]
    made = generator.fit(real).sample(20_000).to_pandas().sort_values("at")
    known, new = (t["page"] + t.groupby("session_id")["page"].shift(-1).fillna("") for t in (real, made))
    assert new.isin(known)[made["session_id"] != made["session_id"][len(made) - 1]].all()
    assert made["at"].isin(real["at"]).mean() < 0.02
    assert made["at"].between(real["at"].min(), real["at"].max()).all()
    assert made["at"].nunique() > 0.9 * len(made)


@pytest.mark.parametrize("order_by", [None, "at"])
def test_classes_of_whole_sessions_can_be_balanced(order_by):
    made = grown(clicks, 20_000, "paid", classes="balanced", order_by=order_by)
    assert made["paid"].sum() == 10_000
    assert torn_sessions(made) <= 2


@pytest.mark.parametrize("order_by", [None, "at"])
def test_an_append_finishes_the_last_session(order_by):
    parts = [grown(clicks, 4001, start_row=start, order_by=order_by) for start in (0, 4001, 8002)]
    assert torn_sessions(pd.concat(parts, ignore_index=True)) <= 1


@pytest.mark.parametrize("accounts", [1, 12])
def test_a_balance_adds_up_its_amounts(accounts):
    real = source(ledger).query(f"account_id < {accounts}")
    made = generator.fit(real).sample(20 * len(real)).to_pandas()
    assert made["account_id"].nunique() == (240 if accounts > 1 else 1)
    follows = (made["account_id"].diff() == 0) & (made["at"].diff().dt.total_seconds() > 0)
    signed = made["amount"].where(made["kind"] == "in", -made["amount"])
    assert follows.sum() == len(made) - 20 * accounts
    assert np.allclose(made["balance"].diff()[follows], signed[follows])


@pytest.mark.parametrize("option", [{"rule": ["balance <= limit"]}, {"where": ["balance < 700"]}], ids=str)
def test_a_bound_that_the_user_gives_comes_before_a_running_total(option):
    real = source(ledger).assign(limit=lambda t: t["balance"] + random().integers(1, 40, len(t)))
    made = generator.fit(real, **option).sample(9000).to_pandas()
    assert (made["balance"] <= (made["limit"] if "rule" in option else 700)).all()


@pytest.mark.parametrize("sensors", [1, 6])
def test_readings_keep_their_grid_and_autocorrelation(sensors):
    real = pd.DataFrame(readings(sensors))
    made = generator.fit(real).sample(10 * len(real)).to_pandas()
    assert (made["at"].to_numpy().reshape(-1, 400) == real["at"].unique().to_numpy()).all()
    before = made.groupby("Messstelle")["level"].shift()
    expected = real["level"].corr(real.groupby("Messstelle")["level"].shift())
    assert made["level"].corr(before) == pytest.approx(expected, abs=0.06)


def test_a_year_of_readings_is_repeated_over_a_span_of_years():
    real = pd.DataFrame(readings(count=364, every="D"))
    made = generator.fit(real).sample(50 * len(real), span={"at": YEARS}).to_pandas()
    assert set(made.groupby("Messstelle")["at"].diff().dropna().dt.days) == {1}
    assert set(made["at"].dt.year) == {2030, 2031, 2032, 2033}
    assert set(made.groupby("Messstelle")["at"].min().dt.month) <= {2, 3}


def test_events_without_a_session_stand_alone():
    real = source(clicks)
    real["session_id"] = real["session_id"].mask(random().random(len(real)) < 0.05)
    made = generator.fit(real).sample(20_000, reference={"session_id": "1..9000"}).to_pandas()
    assert made["session_id"].isna().mean() == pytest.approx(0.05, abs=0.015)
    assert made.groupby("session_id")["at"].agg(np.ptp).dt.total_seconds().max() < 2000


def test_events_with_no_sign_of_a_sequence_keep_no_real_times():
    rng = random()
    user, seconds = rng.integers(200, size=3000), rng.integers(10**7, size=3000)
    table = {"user_id": user, "at": START + pd.to_timedelta(seconds, "s"), "plan": user % 3}
    table |= {"price": np.round(seconds / 10**5 + rng.normal(size=3000), 2), "taste": user + rng.random(3000)}
    for found in (rules_of(table), rules_of(orders())):
        assert not [rule for rule in found if rule.startswith(("sequence", "unique"))]


def test_the_oversampler_takes_readings_one_by_one():
    real = pd.DataFrame(readings(1))[["at", "level"]]
    _, classes = generator.Oversampler(method="novel").fit_resample(real, real["level"] > 0.2)
    assert classes.mean() == 0.5


def test_a_balance_is_never_overdrawn_if_the_source_is_not():
    rng, rows = random(), []
    for account in range(60):
        balance, at = 0, START
        for _ in range(30):
            cents, at = int(rng.integers(100, 9000)), at + pd.Timedelta(seconds=int(rng.integers(99, 10**6)))
            paid_out = cents <= balance and rng.random() < 0.7
            balance += -cents if paid_out else cents
            rows.append((account, at, "out" if paid_out else "in", cents / 100, balance / 100))
    real = pd.DataFrame(rows, columns=["account_id", "at", "kind", "amount", "balance"])
    made = generator.fit(real).sample(4 * len(real)).to_pandas()
    signed = made["amount"].where(made["kind"] == "in", -made["amount"])
    assert np.allclose(signed.groupby(made["account_id"]).cumsum(), made["balance"])
    assert (made["balance"] < 0).mean() < 0.01
    assert made["amount"].mean() == pytest.approx(real["amount"].mean(), rel=0.05)
