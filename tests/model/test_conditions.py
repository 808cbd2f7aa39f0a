import pytest

from generator.errors import HundredfoldError
from generator.model.conditions import parse_conditions

NAMES = ["age", "unit price", "profit and loss", "a>b", "in", "land", 'say "hi"']


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" age>=30 ", [("age", ">=", "30")]),
        ("unit price < 2024-02-10 10:00", [("unit price", "<", "2024-02-10 10:00")]),
        ("land = <=50K", [("land", "=", "<=50K")]),
        ("a>b > 1 AND in in [1]", [("a>b", ">", "1"), ("in", "in", "1")]),
        ("age = 1 and profit and loss <> 0", [("age", "=", "1"), ("profit and loss", "<>", "0")]),
        ("age = 1 and 'profit and loss' = 0", [("age", "=", "1"), ("profit and loss", "=", "0")]),
        ("land = Turks and Caicos and age > 3", [("land", "=", "Turks and Caicos"), ("age", ">", "3")]),
        ("land = 'x and age > 3 or y = 2'", [("land", "=", "x and age > 3 or y = 2")]),
        ("land NOT IN (OR, O'Hare, 'a, ''b''', \"\")", [("land", "not in", "OR", "O'Hare", "a, 'b'", "")]),
        (
            '"say ""hi""" is null and age IS NOT NULL',
            [('say "hi"', "is null", ""), ("age", "is not null", "")],
        ),
    ],
)
def test_names_and_values_may_stand_bare_or_in_quotes(text, expected):
    assert [(c.column, c.test, *c.values) for c in parse_conditions([text], NAMES)] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "no known form") for text in ("", "age", "age >", "age is null 3", "age < 1 or age > 2")),
        ("age = and land = x", "no known form"),
        ("land = x and agee > 3", "Did you mean 'age'"),
    ],
)
def test_other_text_is_refused(text, message):
    with pytest.raises(HundredfoldError, match=message):
        parse_conditions([text], NAMES)
