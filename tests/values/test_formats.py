"""Minted values pass the parsers that the source's pass, alone and inside text."""

import datetime as dt
import ipaddress
import re
import uuid
from collections import Counter
from datetime import date, timedelta
from urllib.parse import urlsplit

import phonenumbers
import pyarrow as pa
import pytest
from stdnum import ean, iban, isbn, luhn, mac

import generator
from tests.tables import grow, random

RNG = random()


def digits(count):
    return "".join(map(str, RNG.integers(0, 10, count)))


def checked(start, count, check_digit):
    number = start + digits(count)
    return number + check_digit(number)


def account(start, count):
    number = start + digits(count)
    return number[:2] + iban.calc_check_digits(number) + number[4:]


def phone(text):
    number = phonenumbers.parse(text, "US")
    assert phonenumbers.is_valid_number(number), text
    return number


def link(text):
    assert re.search(r"(^|\.)example\.(com|org|net)$", urlsplit(text).hostname), text


def version_4(text):
    assert uuid.UUID(text).version == 4


def pick(*choices):
    return choices[RNG.integers(len(choices))]


FORMATS = {
    "card": (lambda: checked(pick("411111", "550000"), 9, luhn.calc_check_digit), luhn.validate),
    "spaced card": (
        lambda: " ".join(re.findall("....", checked("4", 14, luhn.calc_check_digit))),
        lambda text: luhn.validate(text.replace(" ", "")),
    ),
    "iban": (lambda: pick(account("DE0037040044", 10), account("GB00NWBK", 14)), iban.validate),
    "spaced iban": (lambda: iban.format(account("NL00ABNA", 10)), iban.validate),
    "ean": (lambda: checked("400", 9, ean.calc_check_digit), ean.validate),
    "isbn": (lambda: isbn.format(checked("97831", 7, ean.calc_check_digit)), isbn.validate),
    "phone": (
        lambda: pick(
            f"+1 212-7{digits(2)}-{digits(4)}",
            f"+44 20 79{digits(2)} {digits(4)}",
            f"(415) 6{digits(2)}-{digits(4)}",
        ),
        phone,
    ),
    "ipv4": (
        lambda: f"10.{RNG.integers(256)}.{RNG.integers(256)}.{RNG.integers(1, 255)}",
        ipaddress.ip_address,
    ),
    "ipv6": (
        lambda: str(ipaddress.ip_address(0x20010DB8 << 96 | int(RNG.integers(2**62)))),
        ipaddress.ip_address,
    ),
    "mac": (lambda: "00:1a:2b:" + RNG.bytes(3).hex(":"), lambda text: mac.validate(text, False)),
    "uuid": (lambda: str(uuid.UUID(bytes=RNG.bytes(16), version=4)), version_4),
    "url": (
        lambda: f"https://{pick('shop', 'www')}.firm{digits(2)}.test/item/{digits(5)}?ref=a{digits(3)}",
        link,
    ),
    "bare url": (lambda: f"https://{''.join(RNG.choice(list('abcdefgh'), 7))}.firm.test", link),
    "e-mail": (
        lambda: f"user{digits(6)}@firm.test",
        lambda text: link("//" + re.fullmatch(r"[\w.]+@(.*)", text)[1]),
    ),
}
ONLY_IN_TEXT = {
    "moment": (
        lambda: f"{dt.datetime(2024, 1, 1) + dt.timedelta(seconds=int(RNG.integers(3e7))):%Y-%m-%dT%H:%M:%S}",
        dt.datetime.fromisoformat,
    ),
    "date": (
        lambda: f"{dt.date(1980, 1, 1) + dt.timedelta(int(RNG.integers(9000))):%d.%m.%Y}",
        lambda text: dt.datetime.strptime(text, "%d.%m.%Y"),
    ),
    "time": (lambda: f"{RNG.integers(24):02}:{RNG.integers(60):02}", dt.time.fromisoformat),
}


@pytest.mark.parametrize("count", [8, 300])
@pytest.mark.parametrize("name", FORMATS)
def test_a_column_stays_valid_unique_and_new(name, count):
    make, check = FORMATS[name]
    source = list(dict.fromkeys(make() for _ in range(count)))
    made = grow({"x": source}, 2000)["x"]
    for value in made:
        check(value)
    assert len(set(made) - set(source)) == 2000


@pytest.mark.parametrize("name", FORMATS | ONLY_IN_TEXT)
def test_a_part_of_text_stays_valid(name):
    make, check = (FORMATS | ONLY_IN_TEXT)[name]
    source = [f"job {n % 7} took the value {make()} from the queue" for n in range(200)]
    for text in grow({"x": source}, 1000)["x"]:
        check(re.fullmatch(r"job \d took the value (.*) from the queue", text)[1])


def test_old_book_numbers_and_cards_stored_as_integers_keep_their_check_digits():
    books = [isbn.to_isbn10(checked("9780", 8, ean.calc_check_digit)) for _ in range(100)]
    cards = [int(checked("4", 14, luhn.calc_check_digit)) for _ in range(100)]
    made = grow({"book": books, "pan": cards}, 2000)
    assert all(map(isbn.is_valid, made["book"]))
    assert all(luhn.is_valid(str(number)) for number in made["pan"])


def test_phone_numbers_keep_their_country_and_area_and_follow_the_row():
    areas = {"France": "+33 1 4{} {} {} {}", "Germany": "+49 30 2{}{}{}{}", "Italy": "+39 06 6{} {}{}{}"}
    countries = RNG.choice(list(areas), 90).tolist()
    phones = [areas[country].format(digits(1), digits(2), digits(2), digits(2)) for country in countries]
    made = grow({"land": countries, "tel": phones, "x": RNG.normal(size=90)})
    assert all(
        p.startswith(areas[c].rpartition(" {")[0][:6]) for c, p in zip(made["land"], made["tel"], strict=True)
    )


@pytest.mark.parametrize(
    ("source", "form"),
    [
        ([f"202-555-{n:04}" for n in range(100, 400)], r"202-\d{3}-\d{4}"),
        ([2025550100 + n for n in range(0, 600, 2)], r"\d{10}"),
        ([f"00:1A:2B:3C:{n // 256:02X}:{n % 256:02X}" for n in range(300)], r"([0-9A-F]{2}:){5}[0-9A-F]{2}"),
        ([f"08:00:2b:01:01:{n:02}" for n in range(60)], r"([0-9a-f]{2}:){5}[0-9a-f]{2}"),
    ],
    ids=["phone", "phone as a number", "mac", "mac that ends like a counter"],
)
def test_a_form_is_kept_for_as_long_as_it_has_room(source, form):
    made = grow({"mobile": source}, 60_000)["mobile"]
    assert all(re.fullmatch(form, str(value)) for value in made)
    assert len(set(made) - set(source)) == 60_000


def test_each_shape_keeps_its_share_and_a_prefix_follows_its_class():
    classes = RNG.choice(["1005", "2320", "8470"], 400).tolist()
    codes = [f"{c}-0{n % 2}-{digits(3)}-{digits(4)}" for n, c in enumerate(classes)]
    codes[:20] = [f"{c}-LL-{'ABCDE'[n % 5]}OX-KIT{'STUV'[n // 5]}" for n, c in enumerate(classes[:20])]
    made = grow({"stock": codes, "group": classes, "x": RNG.normal(size=400)}, 8000)
    shapes = Counter(re.sub("[A-Z]", "A", re.sub(r"\d", "9", code[5:])) for code in made["stock"])
    assert shapes.keys() == {"99-999-9999", "AA-AAA-AAAA"}
    assert shapes["AA-AAA-AAAA"] == pytest.approx(400, rel=0.25)
    assert [code[:4] for code in made["stock"]] == made["group"]


def test_phone_numbers_that_look_like_addresses_stay_phone_numbers():
    source = [f"(503) 555-{digits(4)}" for _ in range(40)] + [f"4{n}.67.88.{20 + n}" for n in range(10)]
    assert all(
        re.fullmatch(r"\(503\) \d{3}-\d{4}|\d\d(\.\d\d){3}", phone) for phone in grow({"x": source})["x"]
    )


def test_addresses_stay_valid_once_they_have_run_out():
    model = generator.fit(pa.table({"ip": [f"10.0.{n // 9}.{n % 9 + 1}" for n in range(90)]}))
    for start in (2**31, 2**32, 10**12):
        assert (
            len(set(map(ipaddress.IPv4Address, model.sample(500, start_row=start)["ip"].to_pylist()))) == 500
        )


@pytest.mark.parametrize("form", ["INV-%Y-", "%Y%m/"])
@pytest.mark.parametrize("lines", [1, 3])
def test_the_period_in_an_identifier_follows_its_date(form, lines):
    rng = random()
    days = [date(2020, 1, 1) + timedelta(int(day)) for day in rng.integers(1095, size=900)]
    ids = [f"{day:{form}}{number}" for day, number in zip(days, 10_000 + rng.permutation(900), strict=True)]
    sent = [day + timedelta(int(rng.integers(1, 6))) for day in days]
    made = grow({"sent": sent * lines, "order_id": ids * lines, "placed": days * lines}, 20_000)
    assert all(
        id_.startswith(f"{day:{form}}") for id_, day in zip(made["order_id"], made["placed"], strict=True)
    )
    assert len(set(made["order_id"])) == pytest.approx(20_000 / lines, rel=0.06)
