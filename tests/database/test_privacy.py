"""What a grown database and its model file must not repeat."""

import io
import zipfile
from itertools import cycle

import numpy as np
import pyarrow as pa
import pytest

from tests.database.bank import LAST, STREETS, staff
from tests.database.checks import Database, check_grown

SHOPS = ("Market", "Bistro", "Bakery", "Cellar", "Pantry")


def real_share(source, grown):
    real = set(source.to_pylist())
    return sum(value in real for value in grown.to_pylist()) / len(grown)


@pytest.mark.parametrize(
    "place", ["orders.placed", "entries.booked", "hires.taken", "hires.back", "customers.joined"]
)
def test_timestamps_are_new(source, model, place):
    name, column = place.split(".")
    assert real_share(source.tables[name][column], model.sample(scale=20)[name][column]) < 0.002


@pytest.mark.parametrize("fixed", [(), ("staff",)], ids=["growing", "fixed"])
def test_a_few_people_are_not_copied(fixed):
    tables = {"staff": staff(), "calls": pa.table({"id": range(90), "staff": [n % 9 + 1 for n in range(90)]})}
    grown = Database(tables, ["staff=id", "calls=id"], ["calls.staff=staff.id"], fixed).fit().sample(scale=20)
    assert len(grown["staff"]) == (9 if fixed else 180)
    shares = {
        name: real_share(tables["staff"][name], grown["staff"][name]) for name in staff().column_names[2:]
    }
    assert not {name: share for name, share in shares.items() if share > 0.15}


def test_a_personal_key_of_a_fixed_table_is_minted():
    emails = [f"{name.lower()}@post.test" for name in LAST]
    calls = pa.table({"id": range(70), "agent": emails * 10})
    tables = {"agents": pa.table({"email": emails, "desk": range(7)}), "calls": calls}
    source = Database(tables, ["agents=email", "calls=id"], ["calls.agent=agents.email"], ("agents",))
    check_grown(source, grown := source.fit().sample(scale=2.5), 2.5)
    assert not real_share(calls["agent"], grown["calls"]["agent"])


def test_a_lookup_table_is_copied_but_for_its_contacts():
    notes = [f"Write to desk{n}@corp.test or call +1 415 555 01{n}7 about this one." for n in range(4)]
    kinds = pa.table(
        {
            "id": range(4),
            "tier": ["Gold", "Silver", "Bronze", "Platinum"],
            "rate": [4, 3, 2, 0.5],
            "remark": notes,
        }
    )
    tables = {"kinds": kinds, "sales": pa.table({"id": range(80), "kind": [n % 4 for n in range(80)]})}
    grown = (
        Database(tables, ["kinds=id", "sales=id"], ["sales.kind=kinds.id"], ("kinds",)).fit().sample(scale=3)
    )
    assert grown["kinds"].drop_columns("remark").to_pylist() == kinds.drop_columns("remark").to_pylist()
    assert "@corp.test" not in str(grown["kinds"].to_pylist())


def test_a_model_file_holds_no_name_or_address(source, model, tmp_path):
    model.save(path := tmp_path / "bank.model")
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    held = " ".join(
        str(pa.ipc.open_stream(io.BytesIO(data)).read_all().to_pylist() if ".arr" in name else data)
        for name, data in entries.items()
    ).lower()
    assert "green" in held
    assert not [word for word in (*LAST, *(street.split()[0] for street in STREETS)) if word.lower() in held]


def test_a_column_that_mostly_repeats_a_parents_new_text_is_new_in_its_other_rows():
    firms = [f"{colour} {thing}" for colour in ("Red", "Old", "Grand", "Blue") for thing in SHOPS]
    emails = [f"{last.lower()}.{n}@post.test" for n, last in zip(range(len(firms)), cycle(LAST))]
    owners = [n % len(firms) for n in range(30 * len(firms))]
    ship_to = [firms[owner if n % 11 else owner - 1] for n, owner in enumerate(owners)]
    tables = {
        "buyers": pa.table({"id": range(len(emails)), "email": emails, "company": firms}),
        "sales": pa.table({"id": range(len(owners)), "buyer": owners, "sent": ship_to}),
    }
    grown = Database(tables, ["buyers=id", "sales=id"], ["sales.buyer=buyers.id"]).fit().sample(scale=5)
    assert not real_share(tables["sales"]["sent"], grown["sales"]["sent"])
    assert real_share(grown["buyers"]["company"], grown["sales"]["sent"]) > 0.85


def test_a_timestamp_that_is_compared_with_dates_moves_within_its_day():
    random = np.random.default_rng(0)
    # A third of them lie within ten minutes of midnight.
    seconds = np.where(
        random.random(900) < 0.33, random.integers(-600, 600, 900), random.integers(86_400, size=900)
    )
    placed = np.sort(1_700_006_400 + random.integers(400, size=900) * 86_400 + seconds).astype("M8[s]")
    shipped = placed.astype("M8[D]") + random.integers(1, 4, 900)
    orders = {
        "id": range(900),
        "customer": random.integers(150, size=900),
        "placed": placed,
        "shipped": shipped,
    }
    tables = {"customers": pa.table({"id": range(150)}), "orders": pa.table(orders)}
    source = Database(tables, ["customers=id", "orders=id"], ["orders.customer=customers.id"])
    grown = source.fit().sample(scale=20)["orders"]
    assert real_share(tables["orders"]["placed"], grown["placed"]) < 0.02
    days = grown["placed"].to_numpy().astype("M8[D]")
    assert np.array_equal(days, placed.astype("M8[D]").repeat(20))
    assert (days < grown["shipped"].to_numpy()).all()
