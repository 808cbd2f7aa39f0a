"""The values of a grown database are believable: names in keys, postal codes, and text that is repeated."""

import re

import pyarrow as pa
import pytest

import generator
from generator.learning import stand_ins
from generator.values import library
from tests.database.checks import Database, check_grown, value
from tests.tables import names

PEOPLE = names(60)
#: Each city's country, and the form of its postal codes.
CITIES = {
    "Leeds": ("UK", "LS{0} {1}AB"),
    "Bremen": ("Germany", "28{0}{1}{0}"),
    "Graz": ("Austria", "80{0}{1}"),
    "Boston": ("USA", "02{1}{0}{1}-12{0}4"),
    "Austin": ("USA", "78{1}{0}{1}-55{0}4"),
    "Ottawa": ("Canada", "K{0}P {1}L{0}"),
}


def is_a_name(first, last):
    return first.lower() in library.known("first names") and last.lower() in library.known("last names")


def with_visits(people):
    visits = pa.table({"id": range(180), "person": people["name"].take([n % 60 for n in range(180)])})
    return Database(
        {"people": people, "visits": visits}, ["people=name", "visits=id"], ["visits.person=people.name"]
    )


@pytest.mark.parametrize("scale", [1, 2.5, 300])
def test_names_that_are_a_key_are_names(scale, tmp_path):
    emails = [f"{name.lower().replace(' ', '.')}@post.test" for name in PEOPLE]
    source = with_visits(pa.table({"name": PEOPLE, "email": emails}))
    source.fit().save(tmp_path / "model")
    check_grown(source, grown := generator.load(tmp_path / "model").sample(scale=scale), scale)
    made = grown["people"].to_pydict()
    assert all(is_a_name(*name.split()) for name in made["name"])
    assert set(made["name"]).isdisjoint(PEOPLE)
    assert all(library.folded(n.split()[1]) in e for n, e in zip(made["name"], made["email"], strict=True))


def test_names_are_numbered_once_the_lists_run_out():
    source = Database({"people": pa.table({"name": PEOPLE})}, ["people=name"], [])
    made = source.fit().sample(scale=25_000)
    assert value(made, "SELECT count(DISTINCT lower(name)) FROM people") == 60 * 25_000
    assert 0 < value(made, "SELECT avg((name SIMILAR TO '.* [0-9]')::INT) FROM people") < 0.9


def test_a_first_and_a_last_name_are_unique_together():
    firsts, lasts = zip(*map(str.split, PEOPLE), strict=True)
    people = pa.table({"first_name": firsts, "last_name": lasts})
    source = Database({"people": people}, ["people=first_name,last_name"], [])
    check_grown(source, grown := source.fit().sample(scale=500), 500)
    assert all(is_a_name(*row.values()) for row in grown["people"].to_pylist())


@pytest.fixture(scope="module")
def shop():
    """Most sales go to the buyer's own name and address."""
    cities = [*CITIES] * 10
    buyers = {
        "id": range(60),
        "name": PEOPLE,
        "city": cities,
        "country": [CITIES[city][0] for city in cities],
        "postal_code": [CITIES[city][1].format(1 + n // 6 % 9, n % 7) for n, city in enumerate(cities)],
    }
    owners = [n % 60 for n in range(600)]
    others = [owner if n % 11 else (owner + 6) % 60 for n, owner in enumerate(owners)]
    sales = {"id": range(600), "buyer": owners, "x": [PEOPLE[other] for other in others]}
    sales |= {f"ship_{name}": [buyers[name][other] for other in others] for name in ("city", "postal_code")}
    tables = {"buyers": pa.table(buyers), "sales": pa.table(sales)}
    return tables, Database(tables, ["buyers=id", "sales=id"], ["sales.buyer=buyers.id"]).fit().sample(
        scale=200
    )


@pytest.mark.parametrize(("table", "prefix"), [("buyers", ""), ("sales", "ship_")])
def test_postal_codes_are_new_and_fit_their_city(shop, table, prefix):
    source, grown = (tables[table].select([f"{prefix}city", f"{prefix}postal_code"]) for tables in shop)
    assert set(grown[1].to_pylist()).isdisjoint(source[1].to_pylist())
    for city, code in zip(*grown.to_pydict().values(), strict=True):
        example = CITIES[city][1].format(1, 1)
        assert code[0] == example[0]
        assert re.sub(r"\d", "9", re.sub("[A-Z]", "A", code)) == re.sub(
            r"\d", "9", re.sub("[A-Z]", "A", example)
        )


def test_a_column_that_mostly_repeats_a_company_has_companies_in_its_other_rows():
    firms = [f"{name.split()[0]}'s {name.split()[1]} store, Inc." for name in PEOPLE]
    owners = [n % 60 for n in range(1500)]
    sent = [firms[owner if n % 11 else owner - 1] for n, owner in enumerate(owners)]
    tables = {
        "buyers": pa.table({"id": range(60), "company": firms}),
        "sales": pa.table({"id": range(1500), "buyer": owners, "sent": sent}),
    }
    grown = Database(tables, ["buyers=id", "sales=id"], ["sales.buyer=buyers.id"]).fit().sample(scale=3)
    assert all(re.fullmatch(r"[A-Z]\w+, Inc\.", name) for name in grown["sales"]["sent"].to_pylist())


def test_a_state_that_must_be_null_gets_a_country_without_states(monkeypatch):
    """Else the row has no valid city, and takes all three columns from another row."""
    monkeypatch.setattr(stand_ins, "replace_broken", lambda *_: pytest.fail("a row had no valid city"))
    monkeypatch.setattr(stand_ins.Drawing, "_in_drawing_order", lambda self: [*self.source.values()])
    lands = [n // 3 for n in range(60)]
    places = {
        "country": [library.COUNTRIES[library.LOCALES[land]].split("|")[1] for land in lands],
        "state": [f"S{land}" if land == 7 else None for land in lands],
        "city": library.usable("de", "cities")[:60],
    }
    places["state"][0:3] = ["N", "N", "W"]
    bills = {"id": range(300), "buyer": [*range(60)] * 5, "bill_state": places["state"] * 5}
    tables = {"buyers": pa.table({"id": range(60), **places}), "bills": pa.table(bills)}
    grown = Database(tables, ["buyers=id", "bills=id"], ["bills.buyer=buyers.id"]).fit().sample(scale=8)
    made = grown["buyers"].select([*places]).to_pydict()
    assert set(zip(*made.values(), strict=True)) <= set(zip(*places.values(), strict=True))


def test_a_key_of_names_with_a_placeholder_stays_unique():
    source = Database({"people": pa.table({"name": [*PEOPLE, "-"]})}, ["people=name"], [])
    check_grown(source, source.fit().sample(scale=4), 4)


def test_the_versions_of_migrations_are_kept():
    versions = pa.table({"version": [f"2024010{n}120{n}00" for n in range(1, 9)]})
    users = pa.table({"id": range(50), "visits": range(50, 100)})
    grown = generator.fit({"schema_migrations": versions, "users": users}).sample(scale=2)
    assert grown["schema_migrations"].to_pydict() == versions.to_pydict()
