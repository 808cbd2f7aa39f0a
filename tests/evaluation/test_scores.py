import json

import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sdmetrics.single_column import KSComplement, TVComplement

from generator import HundredfoldError, evaluate
from generator.kernels.evaluation.closeness import nearest_distances


@pytest.fixture(scope="module")
def fresh(orders):
    return orders(2_000, seed=2, first=5_000)


@pytest.fixture(scope="module")
def real(source, fresh):
    return evaluate(source, fresh)


def test_real_rows_score_what_is_predicted_for_them(real):
    assert {score.verdict for score in real.scores.values()} == {"good"}
    for name in "shape", "pair", "selectivity", "detection", "novelty":
        assert real[name] == pytest.approx(real.scores[name].real, rel=0.25)
    assert real.uncompared == ["order_id"]


def test_shape_agrees_with_sdmetrics(source, fresh, changed):
    output = changed(
        fresh, price=fresh["price"].to_numpy() * 1.25, city=["Rome"] * 300 + fresh["city"][300:].to_pylist()
    )
    found = evaluate(source, output)
    a, b = (table.to_pandas(date_as_object=False) for table in (source, output))
    expected = {
        name: 100
        * (1 - (TVComplement if name in ("city", "country") else KSComplement).compute(a[name], b[name]))
        for name in source.column_names[1:]
    }
    assert {name: error.value for name, error in found.shapes.items()} == pytest.approx(expected, abs=1e-3)
    assert found["shape"] == pytest.approx(np.mean(list(expected.values())), abs=1e-3)


def test_a_change_in_the_share_of_nulls_is_a_shape_error():
    found = evaluate(
        {"x": [1.5, 2.5, None, None], "c": ["a", "b", None, None]}, {"x": [1.5, 2.5], "c": ["a", "b"]}
    )
    assert found["shape"] == pytest.approx(50)


def test_shuffled_columns_keep_their_shape_and_lose_their_pairs(source, fresh, real, changed):
    order = np.random.default_rng(0).permutation(len(fresh))
    found = evaluate(
        source, changed(fresh, shipped=fresh["shipped"].take(order), city=fresh["city"].take(order))
    )
    assert found["shape"] == real["shape"]
    assert [found.scores[name].verdict for name in ("pair", "selectivity", "detection")] == ["poor"] * 3
    assert set(found.scores["pair"].worst[:2]) == {"placed & shipped", "city & country"}


def test_shifted_values_fall_and_their_column_is_named(source, fresh, changed):
    found = evaluate(source, changed(fresh, items=fresh["items"].to_numpy() + 15))
    for name in "shape", "selectivity", "detection":
        assert (found.scores[name].verdict, found.scores[name].worst[0]) == ("poor", "items")


def test_coarse_values_lose_distinct_counts(source, fresh, changed):
    score = evaluate(source, changed(fresh, price=fresh["price"].to_numpy().round(-1))).scores["distinct"]
    assert score.verdict != "good"
    assert score.worst[0] == "price"


def test_copied_rows_are_found_under_new_keys(source, fresh, changed):
    copied = changed(
        source.take(np.random.default_rng(0).integers(0, 1_000, 2_000)), order_id=np.arange(2_000)
    )
    found = evaluate(source, copied)
    assert (found["copies"], found["novelty"]) == (100, 0)
    assert found["repeats"] == pytest.approx(100 / np.e, abs=4)
    assert found["detection"] == pytest.approx(0.5, abs=0.05)
    assert {found.scores[name].verdict for name in ("copies", "repeats", "novelty")} == {"poor"}
    quarter = evaluate(source, pa.concat_tables([copied[:500], fresh[:1_500]]))
    assert quarter["copies"] == 25
    assert quarter["novelty"] == pytest.approx(0.75, abs=0.07)


def test_float_noise_is_no_difference():
    found = evaluate({"x": [0.3, 0.3, 0.0, 1e-15]}, {"x": [0.1 + 0.2, 0.3, -0.0, 1e-15]})
    assert (found["shape"], found["copies"], found.findings) == (0, 100, [])


def test_long_integers_are_compared_exactly():
    found = evaluate({"x": [5, 2**62, 2**62, 2**62 + 2]}, {"x": [2**62 + 1]})
    assert found["copies"] == 0


@pytest.mark.parametrize(
    ("table", "unmeasured"),
    [
        ({"x": [1.5, 1.5, 2.5, 2.5]}, {"pair", "selectivity", "detection", "novelty"}),
        ({"w": [[1], [2, 3], None], "y": [None] * 3, "z": [b"a", b"b", b"b"]}, {"selectivity", "detection"}),
        (
            {"id": [1, 2, 3]},
            {"shape", "pair", "selectivity", "distinct", "detection", "copies", "repeats", "novelty"},
        ),
    ],
)
def test_a_score_that_cannot_be_measured_says_why_and_meets_no_threshold(table, unmeasured):
    kind = dict.fromkeys(table.keys() & {"w", "z"}, "category")
    found = evaluate(table, table, kind=kind, at_most={"detection": 1})
    assert {name for name, score in found.scores.items() if score.value is None and score.note} == unmeasured
    assert "detection was not measured" in found.missed[0]
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["detection"] is None


@pytest.mark.parametrize(
    ("table", "output", "options", "message"),
    [
        ({"x": [1.5]}, {"x": [1.5]}, {}, "source has one row"),
        ({"x": [1.5, 2]}, {"x": []}, {}, "output has no rows"),
        ({"x": [1.5, 2]}, {"y": [1.5]}, {}, "none of the source's columns"),
        ({"x": [1.5, 2]}, {"x": [1.5]}, {"at_most": {"shap": 1}}, "Did you mean 'shape'"),
        ({"x": [1.5, 2]}, {"x": [1.5]}, {"output_row": 1}, "Did you mean 'output_rows'"),
    ],
)
def test_errors_name_their_cause(table, output, options, message):
    with pytest.raises(HundredfoldError, match=message):
        evaluate(table, output, **options)


@pytest.mark.parametrize("skip_own", [False, True])
def test_the_distance_kernel_agrees_with_scipy(skip_own):
    random = np.random.default_rng(0)
    rows = np.array([random.random(5_000), random.random(5_000), random.integers(0, 900, 5_000)], np.float32)
    probes = rows[:, :50].copy() if skip_own else rows[::, -50:] + np.float32([[0.01], [0], [1]])
    expected = cdist(probes[:2].T, rows[:2].T, "cityblock") + 0.5 * (probes[2][:, None] != rows[2])
    if skip_own:
        np.fill_diagonal(expected, np.inf)
    found = nearest_distances(rows, probes, np.float32([1, 1, 0.5]), skip_own)
    assert found == pytest.approx(expected.min(axis=1), abs=1e-6)


def test_one_wrong_column_is_not_hidden_by_many_right_ones():
    table = {f"c{k}": np.random.default_rng(k).choice(["a", "b"], 90) for k in range(40)}
    score = evaluate(table, {**table, "c7": ["a"] * 90}).scores["shape"]
    assert score.value < score.real
    assert (score.verdict, score.worst) == ("poor", ("c7",))


def test_rows_that_can_only_match_by_coincidence_are_no_copies():
    random = np.random.default_rng(0)

    def places(cities):
        return {
            "city": [f"Town {chr(65 + c % 26) * (1 + c // 26)}" for c in cities],
            "country": [["Peru", "Chile", "Mali"][c % 3] for c in cities],
        }

    real = random.integers(0, 100, 200)
    kind = {"city": "category"}
    found = evaluate(places(real), places(random.choice(real, 1_000)), kind=kind)
    assert found["copies"] == 100 > found.scores["copies"].real + 10
    assert {found.scores[name].verdict for name in ("copies", "repeats", "novelty")} == {"good"}

    measured = places(real) | {"height": random.normal(170, 9, 200)}
    assert evaluate(measured, measured, kind=kind).scores["copies"].verdict == "poor"


def test_a_holdout_that_repeats_the_source_clears_nobody(source):
    found = evaluate(source[:80], source[:80], holdout=source[:80], at_most={"membership": 0.6})
    assert "the holdout's rows are in the source" in found.missed[0]


def test_owners_of_a_key_may_multiply_though_they_are_few():
    def panel(stores):
        days = np.datetime64("2025-01-01") + np.arange(20)
        names = [f"S{store:03}" for store in range(stores)]
        sold = np.random.default_rng(stores).poisson(9, 20 * stores)
        return {"store_id": np.repeat(names, 20), "day": np.tile(days, stores), "sold": sold}

    grown = evaluate(panel(12), panel(30))
    assert (grown.findings, grown.uncompared, grown.scores["shape"].verdict) == ([], ["store_id"], "good")
    assert evaluate(panel(12), panel(12)).uncompared == []
    assert evaluate(panel(12), panel(30), kind={"store_id": "category"}).findings[0].check == "ranges"


def test_real_rows_are_good_though_their_pairs_are_sparse():
    def rows(count, seed):
        random = np.random.default_rng(seed)
        return pa.table(
            {"shelf": [f"s{n}" for n in random.integers(45, size=count)], "x": random.normal(size=count)}
        )

    pair = evaluate(rows(300, 0), rows(5000, 1)).scores["pair"]
    assert pair.value > 45
    assert pair.verdict == "good"
