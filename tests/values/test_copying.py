"""No identifying value is copied, whatever its header and however often it repeats. Labels are."""

import uuid
from ipaddress import ip_network

import numpy as np
import pyarrow as pa
import pytest
from stdnum import iban, luhn

from generator.columns import recognise
from generator.kernels.random import stream
from tests.tables import grow, kinds_of, names, random

RNG = random()
COUNT = 120
SYLLABLES = ["vor", "ka", "ten", "lo", "shi", "wil", "ber", "pe", "tri", "sam", "dor", "bu", "mi", "go"]
WORDS = [
    "after",
    "fever",
    "pain",
    "since",
    "week",
    "left",
    "knee",
    "night",
    "cough",
    "sleep",
    "walking",
    "better",
    "worse",
    "tired",
    "dizzy",
]


def digits(count):
    return str(RNG.integers(2, 10)) + "".join(map(str, RNG.integers(0, 10, count - 1)))


def invented():
    return "".join(RNG.choice(SYLLABLES, 3)).capitalize()


def card():
    number = "4" + digits(14)
    return number + luhn.calc_check_digit(number)


def account():
    number = digits(18)
    return f"DE{iban.calc_check_digits('DE00' + number)}{number}"


def mixed(count, alphabet="abcdefghkmnpqrstABCDEFGHKMNPQRST23456789"):
    return "".join(RNG.choice(list(alphabet), count))


SHAPES = {
    "known names": lambda n: names(COUNT)[n],
    "invented names": lambda n: f"{invented()} {invented()}",
    "names in capitals": lambda n: f"{invented()} {invented()}".upper(),
    "last name first": lambda n: f"{invented()}, {names(COUNT)[n].split()[0]}",
    "Cyrillic names": lambda n: (
        ["Иван", "Павел", "Юрий", "Илья"][n % 4] + " Жил" + "бвгджз"[n % 6] + "ин" * (1 + n // 12)
    ),
    "Chinese names": lambda n: "王李张刘陈杨黄赵吴周"[n % 10] + "晓子雨思嘉浩欣梓宇俊若诗"[n // 10] + "涵",
    "e-mail": lambda n: f"{invented()}.{invented()}@firm.test".lower(),
    "phone": lambda n: f"+49 30 {digits(7)}",
    "phone as a number": lambda n: int("7" + digits(9)),
    "national id": lambda n: f"{digits(3)}-{digits(2)}-{digits(4)}",
    "national id as a number": lambda n: int(digits(9)),
    "card": lambda n: card(),
    "card as a number": lambda n: int(card()),
    "card as a float": lambda n: float(card()),
    "iban": lambda n: account(),
    "passport": lambda n: "C" + digits(8),
    "street": lambda n: f"{digits(3)} {invented()} Street, {invented()}",
    "German street": lambda n: f"{invented()}straße {digits(2)}",
    "ip": lambda n: ".".join(map(str, RNG.integers(11, 200, 4))),
    "uuid": lambda n: str(uuid.UUID(bytes=RNG.bytes(16), version=4)),
    "password": lambda n: mixed(9 + n % 5) + "!7",
    "token": lambda n: mixed(40, "0123456789abcdef"),
    "plate": lambda n: f"{mixed(2, 'ABCDEFGH')}-{digits(3)}-{mixed(2, 'KLMNPRST')}",
    "unspaced address": lambda n: f"大阪府{'北南東西港旭'[n % 6]}区梅田{n + 1}-{digits(1)}",
    "profile": lambda n: f"https://social.test/u/{invented().lower()}{n}",
    "note": lambda n: f"Saw {invented()} {invented()} who has {' '.join(RNG.choice(WORDS, 5))}.",
    "bytes": lambda n: b"\xff" + RNG.bytes(40),
    "nested": lambda n: {"who": f"{invented()} {invented()}", "ids": [int(digits(9))]},
    "json": lambda n: f'{{"tel": "+49 30 {digits(7)}", "vip": true}}',
}
VALUES = {shape: [make(n) for n in range(COUNT)] for shape, make in SHAPES.items()}
HEADERS = ["customer", "Kunde", "nom_du_malade", "dato_personal", "klient", "данные", "顧客", "column_1", ""]
#: How many values, and how many rows each has.
SPREADS = {"unique": (COUNT, 1), "repeated": (40, 6), "few": (6, 40), "tiny": (4, 1)}


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("shape", SHAPES)
def test_no_identifying_value_is_copied(shape, spread):
    count, repeats = SPREADS[spread]
    source = pa.array(VALUES[shape][:count] * repeats)
    columns = [recognise(pa.table({header: source}))[0] for header in HEADERS]
    assert [column.name for column in columns if not column.minted] == []
    column = columns[-1]
    made = column.mint(np.arange(3000), np.resize(column.ticks, 3000), stream(1), False)
    assert not [value for value in made.to_pylist() if value in VALUES[shape][:count]]


@pytest.mark.parametrize(
    "header", ["Postal Address", "Address (street, city)", "Country Manager", "state_notes"]
)
@pytest.mark.parametrize("shape", ["street", "invented names", "note", "passport"])
def test_a_place_in_the_header_is_no_reason_to_copy(header, shape):
    assert kinds_of({header: VALUES[shape]})[header] != "category"


LABELS = {
    "diagnoses": [
        "Asthma",
        "Heart Failure",
        "Type 2 diabetes",
        "Migraine",
        "Acute bronchitis",
        "HIV",
        "Gout",
    ],
    "products": ["Steel Desk Lamp", "Green Tea", "Office Chair", "Paper", "Wireless Mouse", "USB Cable"],
    "cities": ["San Jose", "Austin", "Charlotte", "New York", "Santa Ana", "Madison", "Boston", "Fort Worth"],
    "shipping": ["Standard Class", "Second Class", "First Class", "Same Day"],
    "diagnosis codes": ["J45.9", "I50.1", "E11.65", "G43.0", "S72.001A", "M10.9"],
    "postal codes": ["SW1A 1AA", "EC1A 1BB", "M1 1AE", "B33 8TH", "CR2 6XH"],
    "abbreviations": ["AB", "BC", "MB", "NB", "NL", "NS", "ON"],
    "zones": [
        "Lenox Hill West",
        "Upper East Side South",
        "Midtown Center",
        "JFK Airport",
        "Murray Hill",
        "SoHo",
    ],
}


@pytest.mark.parametrize("repeats", [1, 3, 40])
@pytest.mark.parametrize("what", LABELS)
def test_labels_are_copied_however_rare(what, repeats):
    assert kinds_of({"x": LABELS[what] * repeats}) == {"x": "category"}


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ("Jennifer Michael Susan Kevin Deborah Brian", "text"),
        ("Müller Schneider Hoffmann Schulz Zimmermann Krüger", "text"),
        ("April May June July August March", "category"),
        ("Black White Brown Green Gray Silver", "category"),
        ("Austin Charlotte Madison Dallas Denver Orlando", "category"),
        ("PAL0708 PAL0809 PAL0910 PAL1011 PAL1112", "category"),
    ],
)
def test_a_few_lone_names_are_told_from_a_few_labels(values, kind):
    assert kinds_of({"x": values.split() * 30}) == {"x": kind}


#: No list has most of these, so only their spelling tells.
LONE = {
    "last names": "McAllister Kowalczyk Feldman Hutchins Lindgren Przybylski Gunderson Delacroix",
    "German last names": "Brinkmeier Hasselmann Kuhlenkamp Oberhuber Rademacher Stratmann Wiesinger",
    "Russian last names": "Жильцов Кудряшова Мещеряков Пахомова Щеглов",
    "three last names": "Lindqvist Henriksson Sandberg",
    "last names in capitals": "TOMASELLI BERTOLINI GIANNOTTI FERRARESI MARCHETTI",
    "last names in lower case": "mcallister henderson wilkerson gallagher robertson",
    "initials and last names": "gharrison jwest pturner kmcbride",
    "joined names": "leahhowe murphytimothy coopergary",
    "dotted names": "jörg.kuhlmann émile.fournier agnieszka.wójcik",
    "plates": "WA646RX JG693NH KP398OH",
    "plates of one town": "M-KX-4827 M-TR-953 M-BD-7364 M-ZU-286",
}


@pytest.mark.parametrize("repeats", [4, 30, 400])
@pytest.mark.parametrize("what", LONE)
def test_a_lone_column_of_names_logins_or_plates_is_not_copied(what, repeats):
    values = LONE[what].split()
    made = grow({"x": values * repeats})["x"]
    assert sum(value in values for value in made) < 0.01 * len(made)


def test_a_header_can_show_plates_that_look_like_model_numbers():
    assert kinds_of({"Kennzeichen": ["B-A 100", "B-A 101"] * 300}) == {"Kennzeichen": "entity"}


@pytest.mark.parametrize(
    "values",
    [
        "Metformin Lisinopril Atorvastatin Amlodipine Omeprazole Losartan",
        "Ford Ferrari Suzuki Honda Porsche Bentley",
        "Offen Bezahlt Storniert Versendet Geliefert",
        "Mumbai Bangalore Chennai Kolkata Hyderabad Pune Jaipur Lucknow",
        "Setosa Versicolor Virginica",
        "login logout signup checkout pageview addtocart",
        "nginx postgres redis kafka mongodb",
        "von0 von1 von2 von3 von4 von5 von6 von7",
        "RTX-3080 GTX-1660 RX-6800 RTX-4090",
    ],
)
def test_labels_that_no_list_has_are_not_taken_for_names(values):
    assert kinds_of({"x": values.split() * 300}) == {"x": "category"}


@pytest.mark.parametrize("note", ["Он сказал что болит уже {} недель", "{}说膝盖疼了还没有好。"])
def test_repeated_notes_in_other_scripts_are_not_copied(note):
    assert kinds_of({"x": [note.format(invented().lower()) for _ in range(40)] * 6}) == {"x": "text"}


def test_towns_of_which_the_lists_have_only_some_are_places():
    towns = ["Beroun", "Blansko", "Bochov", "Blovice", *(invented() for _ in range(22))]
    assert kinds_of({"x": towns}) == {"x": "category"}


@pytest.mark.parametrize(
    "form", ["[{0},{0}9)", "[2020-01-{1:02},)", "{1:02}:{2:02}:07+02", "{0} days 01:{2:02}:00", "{0:016b}"]
)
def test_ranges_times_and_bits_get_no_new_digits(form):
    values = [form.format(n * 37, n % 23 + 1, n % 59) for n in range(200)]
    assert set(grow({"x": values})["x"]) <= set(values)


@pytest.mark.parametrize("form", ["10.{0}.{1}.0/24", "10.{0}.{1}.128/25", "2001:db8:{0:x}{1:02x}::/48"])
def test_networks_are_new_and_valid(form):
    values = [form.format(n + 1, n * 7 % 256) for n in range(200)]
    made = grow({"x": values})["x"]
    assert set(made).isdisjoint(values)
    assert {ip_network(value).prefixlen for value in made} == {int(form[-2:])}


def test_capitalised_labels_in_a_language_that_no_list_has_are_no_names():
    assert kinds_of({"x": ["MALIPO MWEZI", "MALIPO WIKI", "USHURU NYUMBA"] * 300}) == {"x": "category"}


def test_one_address_among_labels_is_hidden_and_the_labels_stay():
    labels = ["web", "shop", "phone order", "fair", "letter", "agent"]
    made = set(grow({"channel": labels * 30 + ["mail from ida.vorka@firm.test"]})["channel"])
    assert made > set(labels)
    assert not any("vorka" in value or "firm" in value for value in made)


def test_text_that_each_customer_has_to_themselves_is_not_copied():
    words = [invented().lower() for _ in range(60)]
    made = grow({"customer_id": list(range(60)) * 5, "parola": words * 5})
    assert set(made["parola"]).isdisjoint(words)


def test_amounts_and_moments_are_no_identifiers():
    source = {
        "revenue": RNG.lognormal(19, 1, 300).astype(int),
        "at": RNG.integers(1_600_000_000, 1_700_000_000, 300),
        "year": np.arange(300) // 2,
        "population": 2_000_000_001 + np.cumsum(RNG.integers(10**6, 10**7, 300)),
        "price": RNG.integers(100, 999, 300) * 10**6,
    }
    assert set(kinds_of(source).values()) == {"number"}


def test_inspect_and_a_run_name_the_real_text_and_one_option_changes_it(hundredfold, tmp_path):
    wards = [invented() for _ in range(3)]
    rows = [f"{name},{wards[n % 3]},{'ab'[n % 2]},{n % 7}" for n, name in enumerate(names(90))]
    (source := tmp_path / "in.csv").write_text("\n".join(["who,ward,team,days", *rows]))
    assert "own text is in ward, team;" in hundredfold("inspect", source).stdout
    done = hundredfold("generate", source, "--rows", 500, "--out", "-", "--kind", "ward=text")
    assert "own text is in team;" in done.stderr
    assert not any(ward in done.stdout for ward in wards)


@pytest.mark.parametrize("visits", [5, 40])
def test_a_birth_date_is_new_however_many_rows_its_owner_has(visits):
    born = np.datetime64("1940-01-01") + random().choice(25_000, 60, replace=False)
    made = grow({"patient_id": np.tile(np.arange(60), visits), "born": np.tile(born, visits)})
    assert np.isin(np.array(made["born"], "datetime64[D]"), born).mean() < 0.2
    assert len(set(zip(made["patient_id"], made["born"], strict=True))) == len(set(made["patient_id"]))
