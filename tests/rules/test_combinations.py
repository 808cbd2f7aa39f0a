"""Flags, ranks, routes and places keep to their combinations, and ordinary columns stay free."""

import numpy as np
import pyarrow as pa
import pytest

import generator
from generator.rules import audit
from tests.rules.helpers import KEEPING, arrays, found
from tests.tables import grow, random


def with_noise(columns):
    rows = len(next(iter(columns.values())))
    return columns | {"x": random(8).normal(size=rows).round(2), "y": random(9).integers(0, 900, rows)}


def combinations(table, names):
    return set(zip(*(list(table[name]) for name in names), strict=True))


def flags(choice, prefix, spelling=(0, 1)):
    return {f"{prefix}{value}": np.array(spelling)[(choice == value) * 1] for value in np.unique(choice)}


def routes(rows=700):
    network = random(1).integers(0, [5, 16, 16], (50, 3))[random(2).integers(0, 50, rows)]
    return {
        name: np.char.add(name, network[:, i].astype(str)) for i, name in enumerate(["linie", "von", "nach"])
    }


def ranks():
    order = np.argsort(random().normal(size=(300, 6)) + np.arange(6) / 3, axis=1).argsort(axis=1) + 1
    return {f"item{index}": order[:, index] for index in range(6)}


def towns(rows=300):
    """Most are seen once, and a few share their name with one in another region."""
    town = random(3).integers(0, 2 * rows, rows)
    region = (town + (np.arange(rows) % 40 == 0)) % 25
    return {"gemeinde": np.char.add("Ort ", town.astype(str)), "kanton": np.char.add("K", region.astype(str))}


KINDS = {
    "flags": lambda: flags(random().integers(0, 9, 300), "is_"),
    "ranks": ranks,
    "routes": routes,
    "towns": towns,
}


@pytest.mark.parametrize("method", KEEPING)
@pytest.mark.parametrize("kind", KINDS)
def test_only_the_sources_combinations_are_made(kind, method):
    source = KINDS[kind]()
    options = {"method": method, "kind": {"gemeinde": "category"} if kind == "towns" else {}}
    made = grow(with_noise(source), fit=options)
    assert combinations(made, source) <= combinations(source, source)


@pytest.mark.parametrize("spelling", [(0, 1), (False, True), ("nein", "ja"), (None, "x")])
def test_two_groups_of_flags_are_told_apart_in_any_spelling_and_order(spelling):
    first, second = (
        flags(random().integers(0, 5, 500), "a", spelling),
        flags(random(1).integers(0, 4, 500), "b", spelling),
    )
    source = {name: list(values) for name, values in (first | second).items()}
    for names in (list(source), sorted(source, key=lambda name: name[1])):
        assert set(found({name: source[name] for name in names})) == {
            "together(a0, a1, a2, a3, a4)",
            "together(b0, b1, b2, b3)",
        }


def test_many_flags_with_one_left_out_and_a_few_faulty_rows():
    source = flags(random().zipf(1.3, 2000) % 60, "f")
    del source["f0"]
    source["f1"][:3] = 1
    assert found(source) == [f"together({', '.join(source)})"]


def test_two_flags_set_out_of_five():
    chosen = random().random((300, 5)).argsort(axis=1) < 2
    assert found({f"f{i}": chosen[:, i] for i in range(5)}) == ["together(f0, f1, f2, f3, f4)"]


def test_choices_that_never_repeat():
    picks = np.array(list("abcdefgh"))[random().random((200, 8)).argsort(axis=1)]
    assert found({f"c{i}": picks[:, i] for i in range(3)}) == ["together(c0, c1, c2)"]


def test_routes_in_a_large_table_or_written_as_numbers():
    assert "together(linie, von, nach)" in found(routes(20_000))
    numbered = {name: [int(value[len(name) :]) for value in values] for name, values in routes().items()}
    assert "together(linie, von, nach)" in found(numbered)


def test_places_that_are_each_seen_once_follow_their_headers():
    source = {
        "ship_city": [f"City {index}" for index in range(40)],
        "ship_state": [f"S{index % 9}" for index in range(40)],
        "bill_state": random().choice(list("ABCDE"), 40),
    }
    assert found(source) == ["together(ship_city, ship_state)"]


def test_sparse_or_correlated_columns_are_not_tied():
    level = random().normal(size=1500)
    source = {f"c{i}": np.char.add("v", (random(i).zipf(1.4, 1500) % 40).astype(str)) for i in range(5)}
    source |= {f"n{i}": np.rint(2 * level + random(i + 9).normal(size=1500)).astype(int) for i in range(4)}
    source |= {f"f{i}": random(i + 20).random(1500) < 0.01 for i in range(60)}
    assert found(source, "combination", "dependency") == []


def test_a_customers_details_are_not_tied_because_her_rows_repeat_them():
    customer = random().integers(0, 90, 1200)
    details = {
        f"d{i}": np.char.add("v", random(i + 1).integers(0, size, 90).astype(str))[customer]
        for i, size in enumerate([30, 12, 9])
    }
    assert all(
        rule.startswith("customer_id ->")
        for rule in found({"customer_id": customer} | details, "combination", "dependency")
    )


def test_a_combination_can_be_added_dropped_and_audited():
    source = with_noise(routes())
    assert found(source, dropped=["together(nach, von, linie)"]) == []
    free = {name: random(seed).integers(0, 30, 100) for seed, name in enumerate("ab")}
    made = arrays(with_noise(free), fit={"rule": "together(a, b)"})
    assert combinations(made, "ab") <= combinations(free, "ab")
    table = pa.table(source)
    (finding,) = audit(table, generator.fit(table, method="marginal").sample(2000))
    assert finding.source < 0.01 and finding.output > 0.8


def test_a_list_of_places_keeps_each_with_its_abbreviation():
    provinces = [
        first + last
        for first in ("Nor", "Sud", "Val", "Mon", "Cas")
        for last in ("mark", "ania", "land", "ovia")
    ]
    codes = [province[0] + province[3].upper() for province in provinces]
    made = grow({"province": provinces, "short": codes, "pupils": random().integers(1000, 9000, 20)})
    assert set(zip(made["province"], made["short"], strict=True)) == set(zip(provinces, codes, strict=True))
