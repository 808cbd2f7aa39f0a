"""Rules that share columns leave stand-ins no dead ends."""

from itertools import permutations

import numpy as np
import pytest

from generator.learning.stand_ins import Drawing
from tests.tables import fixes, grow, random, share


def distance(made, source):
    return sum(abs(share(made, value) - share(source, value)) for value in set(source)) / 2


@pytest.mark.parametrize("order", list(permutations(["city", "state", "code"])))
def test_two_columns_that_a_third_fixes_can_be_drawn_in_any_order(monkeypatch, order):
    rng = random()
    # Cities of one name lie in several states, so neither fixes the other.
    cities, states, codes = rng.integers(0, 60, 200), rng.integers(0, 12, 200), rng.integers(0, 200, 4000)
    source = {"city": cities[codes], "state": states[codes], "code": codes, "x": rng.normal(size=4000)}
    assert_no_dead_ends(monkeypatch, source, [*order, "x"], [("code", "city"), ("code", "state")])


@pytest.mark.parametrize("order", list(permutations(["departure", "slot", "hour"])))
def test_two_columns_that_fix_a_third_can_be_drawn_in_any_order(monkeypatch, order):
    rng = random()
    hours = rng.integers(0, 20, 4000)
    source = {
        "departure": 8 * hours + rng.integers(0, 8, 4000),
        "slot": hours + 20 * rng.integers(0, 9, 4000),
    }
    source |= {"hour": hours, "x": rng.normal(size=4000)}
    assert_no_dead_ends(monkeypatch, source, [*order, "x"], [("departure", "hour"), ("slot", "hour")])


def assert_no_dead_ends(monkeypatch, source, order, dependencies):
    """A row that reaches a dead end takes another's values, which skews the columns' shares."""
    monkeypatch.setattr(Drawing, "_in_drawing_order", lambda self: [self.source[name] for name in order])
    replace, dead_ends = Drawing._replace_broken, []

    def counted(self, steps, broken):
        dead_ends.extend(rows.mean() for rows in broken.values())
        replace(self, steps, broken)

    monkeypatch.setattr(Drawing, "_replace_broken", counted)
    rules = [f"{given} -> {fixed}" for given, fixed in dependencies]
    fit = {"kind": dict.fromkeys(order[:3], "category"), "drop_rule": ["all"], "rule": rules}
    made = grow(source, 40_000, fit=fit)
    assert max(dead_ends, default=0) < 0.01
    assert all(fixes(made[given], made[fixed]) for given, fixed in dependencies)
    assert max(distance(made[name], source[name].tolist()) for name in order[:3]) < 0.04


def test_a_clock_time_keeps_the_hour_that_a_timestamp_also_fixes():
    rng = random()
    days, hours = rng.integers(0, 90, 4000), rng.integers(6, 22, 4000)
    slots = np.datetime64("2021-01-01", "s") + (24 * days + hours).astype("m8[h]")
    made = grow({"slot": slots, "hour": hours, "planned": 100 * hours + rng.integers(0, 60, 4000)}, 20_000)
    assert [slot.hour for slot in made["slot"]] == made["hour"] == [time // 100 for time in made["planned"]]


def test_an_entity_keeps_its_place_though_a_rule_joins_that_to_each_row(monkeypatch):
    rng = random()
    cities, states, codes = rng.integers(0, 150, 200), rng.integers(0, 12, 200), rng.integers(0, 200, 2000)
    orders, goods, rates = np.arange(6000) // 3, rng.integers(0, 30, 6000), rng.integers(0, 5, (12, 30))
    places = {"city": cities, "state": states, "code": np.arange(200)}
    source = {name: [f"{name} {v}" for v in values[codes[orders]]] for name, values in places.items()}
    source |= {"order_id": 7000 + orders, "good": [f"good {g}" for g in goods]}
    source["rate"] = rates[states[codes[orders]], goods] / 10
    order = ["order_id", "good", "city", "state", "rate", "code"]
    monkeypatch.setattr(Drawing, "_in_drawing_order", lambda self: [self.source[name] for name in order])
    made = grow(source, 60_000)
    assert np.unique(made["order_id"], return_counts=True)[1].std() < 0.3
    assert len(set(made["city"])) == len(set(source["city"]))


def test_an_entity_s_rows_are_alike_where_the_source_s_mostly_are():
    rng = random()
    hosts = rng.permutation(np.r_[np.arange(4000), np.arange(1000)])
    areas = np.where(rng.random(5000) < 0.9, rng.integers(0, 30, 4000)[hosts], rng.integers(0, 30, 5000))
    made = grow(
        {"host_id": 5000 + hosts, "area": [f"area {a}" for a in areas], "x": rng.normal(size=5000)}, 50_000
    )
    order = np.argsort(made["host_id"], kind="stable")
    hosts, areas = np.asarray(made["host_id"])[order], np.asarray(made["area"])[order]
    assert (areas[1:] == areas[:-1])[hosts[1:] == hosts[:-1]].mean() > 0.65


def test_an_order_with_ties_gives_neither_side_the_other_s_values():
    rng = np.random.default_rng(0)
    high = np.r_[[-1] * 12, rng.integers(2, 5, 2988)]
    low = np.where(high < 0, -1, rng.choice([-1, 1], 3000))
    source = {"high": high, "low": low, "x": high + rng.normal(size=3000)}
    made = grow(source, 20_000, fit={"rule": ["low <= high"]})
    assert set(made["low"]) == {-1, 1}
    assert set(made["high"]) == set(high)
