"""Damage that shows only when a parent is seen with all of its children."""

import numpy as np
import pyarrow as pa

from generator import evaluate


def clinic(patients, seed, damage=None):
    """A patient's readings drift, and patients of the first ward swing far more than the others."""
    random = np.random.default_rng(seed)
    ward, visit = random.integers(0, 2, patients), np.tile(np.arange(6), patients)
    if damage == "spread":  # Each ward keeps its readings, but a patient's no longer differ.
        level = np.repeat(random.normal(size=patients), 6) + random.normal(0, 0.01, 6 * patients)
    else:
        level = random.normal(size=6 * patients)
    mood = np.where(visit < 3, "low", "high")
    days = random.integers(0, 2_000, patients).repeat(6) + 7 * visit
    if damage == "order":
        days = random.permuted(days.reshape(-1, 6), axis=1).ravel()
    visits = {"visit_id": np.arange(6 * patients), "patient_id": np.arange(patients).repeat(6)}
    visits |= {"day": np.datetime64("2020-01-01") + days, "level": level.round(3), "mood": mood}
    people = {"patient_id": np.arange(patients), "ward": np.array(["A", "B"])[ward]}
    return {"patients": pa.table(people), "visits": pa.table(visits)}


def verdicts(damage):
    scores = evaluate(clinic(500, 1), clinic(1_500, 2, damage)).scores
    return [scores[name].verdict for name in ("pair", "join_pair", "sequence", "join_queries")]


def test_real_families_pass():
    assert verdicts(None) == ["good"] * 4


def test_children_in_another_order_lower_the_sequence_score():
    assert verdicts("order")[:3] == ["good", "good", "poor"]


def test_children_that_are_too_alike_miscount_queries_from_the_parent():
    assert verdicts("spread") == ["good", "good", "poor", "poor"]
