"""Telling names and logins from places and ordinary words by their spelling, though no list has them.

Each of the library's lists trains a character n-gram model. A column is then weighed as by a naive Bayes
classifier: under each kind of text, by how likely its values are together.
"""

import re
from collections.abc import Sequence
from functools import cache
from math import log

import numpy as np

from generator.values import library
from generator.values.people import Role

#: The longest n-gram.
_ORDER = 4
#: The chance given a shorter context counts as this many sightings of a longer one.
_SMOOTHING = 10.0
_LETTERS = 30
#: The share of a column's words that their list is expected to have.
_LISTED = 0.3
#: The share of labels that are two words run together.
_COMPOUNDS = 0.05
#: The log chance of what cannot be, such as a place with a dot or a digit in it.
_NEVER = -1e3
_FIRST, _LAST, _PLACE, _THING, _INITIAL = "first names", "last names", "places", "things", "initials"
#: The ways to write each kind of text, as the lists that its parts come from.
_PERSONAL: dict[Role, list[tuple[str, ...]]] = {
    Role.FIRST: [(_FIRST,)],
    Role.LAST: [(_LAST,), (_LAST, _LAST)],
    Role.LOGIN: [(_FIRST,), (_FIRST, _LAST), (_LAST, _FIRST), (_INITIAL, _LAST), (_LAST, _INITIAL)],
}
_PUBLIC = (_PLACE,), (_THING,), (_THING, _THING)
#: The evidence that a column needs, in nats. Many products are named as a child might be.
_NEEDED = {Role.FIRST: 10.0, Role.LAST: 5.0, Role.LOGIN: 5.0}
#: Each value adds this much: the more there are, the less likely a fixed set, and the worse to copy them.
_PER_VALUE = 0.5
#: No one value counts for more than this, since any column may have a stray.
_MOST_EVIDENCE = 4.0
#: This many texts are weighed, by this many letters.
_SAMPLE, _LONGEST = 100, 24


def spelt_like(texts: Sequence[str], roles: Sequence[Role]) -> Role | None:
    """The role that these distinct lower-case texts fit best, unless they may be places or labels."""
    # Labels that start alike, such as ward1 and ward2, are no separate evidence.
    texts = list({text[:3]: text for text in texts[:: 1 + len(texts) // _SAMPLE]}.values())
    if _are_common(texts):
        return None
    words = [_letters(library.without_accents(text.replace("\n", "")))[:_LONGEST] for text in texts]
    own = {role: _log_chances(words, _PERSONAL[role]) for role in roles}
    best = max(roles, key=lambda role: own[role].sum())
    places, labels, compounds = (_log_chances(words, [form]) for form in _PUBLIC)
    places[[bool(re.search(r"\w\.\w|\d", text)) for text in texts]] = _NEVER
    ratios = own[best] - [places, np.logaddexp(labels, compounds + log(_COMPOUNDS))]
    evidence = (np.clip(ratios, -_MOST_EVIDENCE, _MOST_EVIDENCE) + _PER_VALUE).sum(1).min()
    return best if evidence > _NEEDED[best] else None


def _are_common(texts: Sequence[str]) -> bool:
    """Whether half are brands, or have an English word or place that is no name. That needs no model."""
    english = library.known(_THING, "en") | library.known(_PLACE, "en")
    english -= library.known(_FIRST, "en") | library.known(_LAST, "en")
    plain = [any(word in english for word in (text, *re.findall(r"[^\W\d_]{3,}", text))) for text in texts]
    return 2 * max(sum(plain), len(library.brands().intersection(texts))) >= len(texts)


def _letters(text: str) -> str:
    return re.sub(r"[^\w\n]+|[\d_]+", "", text)


def _log_chances(words: list[str], forms: list[tuple[str, ...]]) -> np.ndarray:
    """Of each word, written in any of these forms and cut in two anywhere."""
    total = np.full(len(words), _NEVER)
    cuts = [(at, word[:cut], word[cut:]) for at, word in enumerate(words) for cut in range(1, len(word))]
    for first, *second in forms:
        if not second:
            total = np.logaddexp(total, _of_list(first, words))
        elif cuts:
            places, heads, tails = zip(*cuts, strict=True)
            np.logaddexp.at(total, list(places), _of_list(first, heads) + _of_list(second[0], tails))
    return total - log(len(forms))


def _of_list(what: str, words: Sequence[str]) -> np.ndarray:
    if what == _INITIAL:
        return np.array([-log(_LETTERS) if len(word) == 1 else _NEVER for word in words])
    return _model(what).log_chances(words)


class _Model:
    """How the words of one list are spelt: n-grams of each length, interpolated, and the list itself."""

    def __init__(self, words: frozenset[str]) -> None:
        self._words = words
        self._grams, self._contexts = (np.sort(some, axis=None) for some in _n_grams(sorted(words))[0])

    def log_chances(self, words: Sequence[str]) -> np.ndarray:
        (grams, contexts), owners = _n_grams(words)
        chances = np.full(len(owners), 1 / _LETTERS)
        for seen, possible in zip(
            _counts(self._grams, grams), _counts(self._contexts, contexts), strict=True
        ):
            chances = (np.minimum(seen, possible) + _SMOOTHING * chances) / (possible + _SMOOTHING)
        spelt = np.bincount(owners, np.log(chances)) + log(1 - _LISTED)
        listed = [log(_LISTED / len(self._words)) if word in self._words else _NEVER for word in words]
        return np.asarray(np.logaddexp(spelt, listed))


def _counts(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


@cache
def _model(what: str) -> _Model:
    return _Model(frozenset(_letters("\n".join(library.unaccented(what))).split()))


def _n_grams(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hashes [n-gram or its context, n, character], and each character's word.

    A line break ends each word, and stands for all that precedes the next.
    """
    text = np.frombuffer("\n".join(["", *words, ""]).encode("utf-32-le"), np.uint32)
    breaks, places = text[:-1] == ord("\n"), np.arange(len(text) - 1)
    starts = np.maximum.accumulate(places * breaks)
    found = np.empty((2, _ORDER, len(places)), np.uint32)
    hashes = np.stack([text[1:], np.ones_like(text[1:])])
    for back in range(_ORDER):
        found[:, back] = hashes = hashes * np.uint32(0x9E3779B1)
        hashes = (hashes ^ hashes >> 15) + text[np.maximum(places - back, starts)]
    return found, np.cumsum(breaks) - 1
