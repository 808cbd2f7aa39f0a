"""Columns that look like one kind and are another."""

import datetime as dt
import ipaddress
import re

import numpy as np
import pytest

from tests.tables import fixes, grow, kinds_of, names, random

RNG = random()
DAYS = [dt.date(2023, 1, 1) + dt.timedelta(int(days)) for days in RNG.integers(0, 700, 300)]
KINDS = {
    "date_key": ([int(f"{day:%Y%m%d}") for day in DAYS], "datecode"),
    "pressure": (RNG.integers(1000, 1040, 300), "number"),
    "v_ref": (RNG.integers(3200, 3400, 300), "number"),
    "mcc": (RNG.choice(RNG.integers(1000, 9999, 60), 300), "category"),
    "icd10": ([f"J{number / 10:04.1f}" for number in RNG.integers(0, 200, 300)], "category"),
    "born": (list(map(str, DAYS)), "time"),
    "price": ([f"${cents / 100:,.2f}" for cents in RNG.integers(100, 90_000, 300)], "category"),
    "diagnosis": ([f"{name} has a cough" for name in names(150)] * 2, "text"),
    "entry": ([f"{day} {name} signed in" for day, name in zip(DAYS, names(150), strict=False)], "text"),
    "beneficiary_name": (names(60) * 5, "text"),
    "manager": (names(60) * 5, "text"),
    "billing_address": (["12 Elm Road", "7 Oak Lane", "140 Fir Street"] * 5, "text"),
    "account": ([f"DE{number}" for number in RNG.integers(10**17, 10**18, 3)] * 5, "entity"),
    "card": (["visa", "gift card", "master card"] * 5, "category"),
}


@pytest.mark.parametrize("name", KINDS)
def test_kinds(name):
    values, kind = KINDS[name]
    assert kinds_of({name: values}) == {name: kind}


@pytest.mark.parametrize("repeats", [1, 4])
def test_ip_addresses_are_valid_and_new(repeats):
    source = [str(ipaddress.IPv4Address(int(number))) for number in RNG.integers(2**24, 2**31, 100)]
    made = grow({"client": source * repeats}, 20_000)["client"]
    assert len(set(map(ipaddress.IPv4Address, made))) == 20_000 // repeats
    assert set(made).isdisjoint(source)


def test_phone_numbers_with_extensions_keep_their_formats():
    forms = ["{}-555-{}x12", "{}.555.{}", "({})555-{}x345"]
    source = [forms[index % 3].format(200 + index, 1000 + 37 * index) for index in range(60)]
    shapes = [
        {re.sub(r"\d", "0", phone) for phone in phones}
        for phones in (source, grow({"phone": source})["phone"])
    ]
    assert shapes[0] == shapes[1]


def test_a_few_customers_keep_one_address_each():
    source = {
        "customer_id": [1, 2, 3, 4] * 10,
        "name": names(4) * 10,
        "email": [f"{name.replace(' ', '.')}@firm.test" for name in names(4)] * 10,
        "amount": RNG.normal(size=40),
    }
    made = grow(source)
    assert fixes(made["customer_id"], made["email"])
    assert fixes(made["customer_id"], made["name"])


def test_a_small_table_keeps_the_stems_of_its_keys():
    source = [f"RE-{year}/{number:05}" for number, year in enumerate(np.repeat([2023, 2024], 7))]
    assert all(re.fullmatch(r"RE-202[34]/\d{5}", key) for key in grow({"invoice": source})["invoice"])


def test_dates_with_zero_for_none_stay_dates():
    source = [int(f"{day:%Y%m%d}") for day in DAYS] + [0] * 20
    made = grow({"due": source}, 3200)["due"]
    assert made.count(0) == pytest.approx(200, rel=0.2)
    assert all(min(DAYS) <= dt.date.fromisoformat(str(day)) <= max(DAYS) for day in made if day)


def test_a_stray_value_leaves_the_stems_of_a_key_alone():
    source = [f"RE-{2023 + number // 200}/{number:05}" for number in range(400)] + ["unknown"]
    made = grow({"invoice": source}, 20_000)["invoice"]
    assert np.mean([bool(re.fullmatch(r"RE-202[34]/\d{5}", key)) for key in made]) > 0.99


def test_a_label_with_blanks_is_not_copied():
    logins = [name.replace(" ", "").lower() for name in names(60)]
    source = {"session_id": list(range(60)) * 5, "who": logins * 4 + [None] * 20 + logins[20:]}
    assert set(grow(source)["who"]).isdisjoint(logins)


def test_a_few_odd_values_leave_dates_dates():
    source = [int(f"{day:%Y%m%d}") for day in DAYS] + [15870304, 16120921, 19000000]
    assert kinds_of({"x": source}) == {"x": "datecode"}
    assert all(dt.date.fromisoformat(str(day)) for day in grow({"x": source})["x"] if day != 19000000)


@pytest.mark.parametrize("written", [int, str])
def test_times_with_seconds_are_times(written):
    seconds = RNG.integers(6 * 3600, 23 * 3600, 300)
    source = [written(f"{s // 3600:02}{s // 60 % 60:02}{s % 60:02}") for s in seconds] + [written("999999")]
    made = grow({"x": source})["x"]
    assert len(set(made)) > 1000
    times = [value if written is str else f"{value:06}" for value in made if value != source[-1]]
    assert all(len(time) == 6 and dt.time.fromisoformat(time).hour >= 6 for time in times)
