"""Prose keeps its lengths, words and phrases, and passes on nothing that is one owner's."""

import re

import numpy as np
import pytest

from tests.tables import grow, random

RNG = random()
SLOTS = [
    ["Bright", "Quiet", "Sunny", "Large", "Tiny", "Very clean", "Newly painted", "Green"],
    ["room", "studio", "loft", "garden flat", "family home", "attic"],
    ["near the park", "by the river", "in the old town", "with a view", "close to the station", ""],
    ["for two", "for students", "with free parking", "and fast internet", "", "", ""],
]
OWN = ["".join(RNG.choice(list("qxzjkvw"), 7)) for _ in range(300)]


def title():
    words = [RNG.choice(slot, p=(p := 1 / np.arange(1, len(slot) + 1)) / p.sum()) for slot in SLOTS]
    return " ".join(filter(None, words))


TITLES = [f"{title()} {RNG.choice(SLOTS[0]).lower()} {word}" for word in OWN] + [title() for _ in range(100)]


@pytest.fixture(scope="module")
def made():
    return grow({"x": TITLES}, 20_000, fit={"kind": {"x": "text"}})["x"]


@pytest.mark.parametrize("phrase", ["room", "Bright", "park", "near the park", "garden flat", "for two"])
def test_words_and_phrases_select_the_same_share(made, phrase):
    shares = [np.mean([phrase in text for text in texts]) for texts in (TITLES, made)]
    assert 1 / 1.2 < shares[1] / shares[0] < 1.2


def test_lengths_are_kept_and_never_passed(made):
    real, new = (np.array([*map(len, texts)]) for texts in (TITLES, made))
    assert np.quantile(new, [0.25, 0.5, 0.9]) == pytest.approx(np.quantile(real, [0.25, 0.5, 0.9]), rel=0.15)
    assert new.max() <= real.max()


def test_no_word_of_one_text_is_passed_on(made):
    assert set(" ".join(made).split()).isdisjoint(OWN)


def test_no_word_of_one_author_is_passed_on():
    posts = [f"{title()} says {OWN[n % 60]} again" for n in range(300)]
    made = grow({"author_id": [n % 60 for n in range(300)], "post": posts})["post"]
    assert set(" ".join(made).split()).isdisjoint(OWN)


def test_a_name_that_several_notes_mention_is_not_passed_on():
    notes = [f"{title()}, ask {['Anna Vorkamil', 'Tenlo Bushiber'][n % 40 == 0]} today" for n in range(200)]
    assert not re.search("Vorkamil|Bushiber", " ".join(grow({"x": notes})["x"]))


def test_text_starts_like_a_formula_only_where_the_source_does():
    source = [f"{title()} - {word} =1+2 @home +{n} more" for n, word in enumerate(OWN)]
    assert not any(text[0] in "=+-@" for text in grow({"x": source})["x"])


def test_text_without_spaces_is_composed():
    source = ["".join(RNG.choice(list("今日は天気が良いので公園に行きました"), 25)) + "。" for _ in range(50)]
    made = grow({"x": source}, 500)["x"]
    assert set(made).isdisjoint(source)
    assert set("".join(made)) == set("".join(source))


def test_adjectives_of_products_are_not_taken_for_first_names():
    kinds = ["Kettle", "Ladle", "Teapot", "Whisk", "Trowel", "Planter", "Sconce", "Stool", "Kite", "Shelf"]
    looks = ["Rustic", "Sturdy", "Folding", "Deluxe", "Compact", "Everyday"]
    made = grow(
        {"name": [f"{look} {kind}" for look in looks for kind in kinds]}, 300, fit={"kind": {"name": "text"}}
    )
    assert {name.split()[0] for name in made["name"] if " " in name} <= set(looks)
