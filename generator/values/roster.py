"""The lists that invented people take their names and streets from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import chain, product

import numpy as np

from generator.kernels.random import shuffled, stream
from generator.kernels.values import prose
from generator.kernels.values.prose import CITY, FIRST, LAST, MIDDLE, OTHER_FIRST, OTHER_LAST, STREET, TITLE
from generator.values import library
from generator.values.composer import People
from generator.values.minter import Guide

#: The list that each field takes its word from.
LIST_OF = {MIDDLE: FIRST, OTHER_FIRST: FIRST, OTHER_LAST: LAST}
_MOST_NAMES, _MOST_STREETS = 2000, 1000
#: Where the house number stands in a street of the roster.
NUMBER = "\0"


class Roster:
    """For each cohort, which is a language and a gender, a list for each of a person's fields.

    `names` are the source's people, each as a first and a last name in lower case, which may be empty.
    `titles` are the source's for women and for men. `language` sorts rows into `locales`, from the second on.
    """

    #: Whether no two people have the same first and last name.
    distinct = False

    def __init__(
        self,
        names: Sequence[tuple[str, str]],
        titles: tuple[list[str], list[str]],
        locales: Sequence[str],
        gender: Guide | None,
        language: Guide | None,
    ) -> None:
        self.locales, self.gender, self.language = locales, gender, language
        self._names, self._titles = names, titles
        self._lists: dict[int, tuple[list[str], list[tuple[int, int]]]] = {}
        #: No name is much longer than the source's, which a database's column may just hold.
        self._longest = max(8, *(len(name) for pair in names for name in pair), 0)

    def words(self, field: int) -> list[str]:
        """The words of all cohorts, end to end."""
        return self._list(LIST_OF.get(field, field))[0]

    def _list(self, field: int) -> tuple[list[str], list[tuple[int, int]]]:
        """With the start and size of each cohort's. Cohorts with the same words share them."""
        if field not in self._lists:
            words: list[str] = []
            starts: dict[tuple[str, ...], int] = {}
            ranges = []
            for locale, gender in product(self.locales, range(2)):
                own = tuple(self._cohort(field, locale, gender))
                if own not in starts:
                    starts[own] = len(words)
                    words += own
                ranges.append((starts[own], len(own)))
            self._lists[field] = words, ranges
        return self._lists[field]

    def _cohort(self, field: int, locale: str, gender: int) -> list[str]:
        if field == TITLE:
            return self._titles[gender] or self._titles[1 - gender] or [""]
        if field == CITY:
            return _some([c for c in library.listed(locale, "cities") if len(c) <= 16], _MOST_STREETS)
        if field == STREET:
            return _streets(locale)
        what, column = ("first names", 0) if field == FIRST else ("last names", 1)
        listed = library.usable(locale, what, library.GENDERS[gender])
        fitting = [n for n in listed if len(n) <= self._longest and not n.isupper()]
        if field == FIRST:  # Some of the library's lists have names of the other gender.
            fitting = [name for name in fitting if gender_of(name.lower()) != 1 - gender]
        return _some(self._without_source(fitting or listed, column), _MOST_NAMES)

    def _without_source(self, listed: list[str], column: int) -> list[str]:
        """Leave out a third of a list: the source's names, rarest first, and then others at random.

        Without those others, a name that never came up would tell that the source has it.
        """
        held = self._held[column]
        luck = shuffled(stream("names", *sorted(held)[:100]), len(listed))
        order = sorted(luck.tolist(), key=lambda at: held.get(listed[at].lower(), len(self._names) + 1))
        return [listed[at] for at in sorted(order[len(listed) // 3 :])]

    @cached_property
    def _held(self) -> list[Counter[str]]:
        return [Counter(pair[column] for pair in self._names if pair[column]) for column in range(2)]

    def people(self, fields: set[int]) -> People:
        """The people for a column that uses these fields."""
        ranges = np.zeros((2 * len(self.locales), prose.FIELDS, 2), np.int32)
        for field in fields | {FIRST, LAST}:
            ranges[:, field] = self._list(LIST_OF.get(field, field))[1]
        return People(ranges.ravel(), self._taken, self._women, self.gender, self.language)

    @cached_property
    def _taken(self) -> np.ndarray:
        """A Bloom filter of the source's full names that the lists could still make."""
        places: list[dict[str, list[int]]] = [defaultdict(list), defaultdict(list)]
        for field, found in zip((FIRST, LAST), places, strict=True):
            for at, name in enumerate(self.words(field)):
                found[name.lower()].append(at)
        firsts, lasts = places
        pairs = [
            p for first, last in self._names for p in product(firsts.get(first, ()), lasts.get(last, ()))
        ]
        taken = np.zeros(bool(pairs) * (64 + len(pairs) // 2), np.uint64)
        if pairs:
            prose.add_pairs(taken, *np.array(pairs).T.copy())
        return taken

    @cached_property
    def _women(self) -> float:
        """Going by the source's titles, or else its first names."""
        counts = [len(titles) for titles in self._titles]
        if not any(counts):
            genders = Counter(gender_of(first) for first, _ in self._names[:5000] if first)
            counts = [genders[0], genders[1]]
        return (counts[0] + 1) / (sum(counts) + 2)


def gender_of(first_name: str) -> int:
    """0 for a lower-case name that more locales give to women, 1 for men, and -1 if it doesn't tell."""
    women, men = (locales[first_name] for locales in _locales_with_name())
    return -1 if women == men else int(men > women)


@cache
def _locales_with_name() -> list[Counter[str]]:
    """For each gender, how many locales list each first name."""
    lists = (
        [library.known("first names", at, gender) for at in library.LOCALES] for gender in library.GENDERS
    )
    return [Counter(chain.from_iterable(of_gender)) for of_gender in lists]


def _some(words: list[str], most: int) -> list[str]:
    return words[:: 1 + (len(words) - 1) // most]


def _streets(locale: str) -> list[str]:
    """Whole streets, with `NUMBER` in place of the house number."""
    names = [
        n for n in library.listed(locale, "streets") if len(n) <= 22 and not set(n) & set("0123456789(,")
    ]
    types = _TYPES.get(locale.partition("-")[0]) or library.listed(locale, "street types") or [""]
    # Some lists have the type in the name already.
    typed = {word.lower() for word in (*types, *library.listed(locale, "street types"))}
    whole = [name for name in names if " " in name and typed & {*name.lower().split()[:: name.count(" ")]}]
    if len(whole) > len(names) / 4:
        names, types = whole, [""]
    else:
        names = sorted(set(names) - set(whole))
    spell: Callable[..., str] = library.street_format(locale).format
    streets = [
        spell(st_num=NUMBER, st_name=name, st_sfx=types[at % len(types)])
        for at, name in enumerate(_some(names, _MOST_STREETS))
    ]
    return [" ".join(street.split()) for street in streets]


#: The library lists rare types of street as often as common ones.
_TYPES = {
    "en": [
        "Street",
        "Avenue",
        "Road",
        "Street",
        "Drive",
        "Lane",
        "Street",
        "Way",
        "Avenue",
        "Court",
        "Place",
    ],
    "fr": ["Rue", "Avenue", "Rue", "Boulevard", "Rue", "Allée", "Rue", "Place"],
    "pt": ["Rua", "Avenida", "Rua"],
}
