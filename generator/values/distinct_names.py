"""People of whom no two have the same name, as a unique key needs them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import array_of, wrap
from generator.kernels.values.prose import FIELDS, FIRST, LAST
from generator.values import library
from generator.values.composer import People
from generator.values.learnt import require
from generator.values.minter import Minter, Request
from generator.values.numbering import Scatter, blocks, scatter
from generator.values.roster import Roster

_SPACE = array_of([" "]).cast(pa.string())[0]


@dataclass(eq=False)
class DistinctPeople(People, form="distinct people"):
    """Each serial number has a pair of a first and a last name to itself, until the pairs start again."""

    pairs: Scatter

    def choose(self, request: Request) -> np.ndarray:
        places, ranges = super().choose(request), self.ranges.reshape(-1, FIELDS, 2)
        # The first name that was drawn tells the person's gender, and the first language has the lists.
        own = ranges[(places[FIRST] >= ranges[1, FIRST, 0]).astype(np.intp)]
        pairs = self.pairs.numbers(request.serials % self.pairs.free, request.key, False)
        for field, place in zip((LAST, FIRST), np.divmod(pairs, ranges[0, FIRST, 1]), strict=True):
            places[field] = own[:, field, 0] + place
        return places


@dataclass(eq=False)
class Namesakes(Minter, form="namesakes"):
    """Once all the distinct names are given out, they come again with a 2 after them, then a 3."""

    names: Minter
    distinct: int

    def __post_init__(self) -> None:
        require(self.distinct > 0, "distinct names")

    @property
    def reads(self) -> list[str]:
        return self.names.reads

    def mint(self, request: Request) -> pa.Array:
        names, rounds = self.names.mint(request), request.serials // self.distinct
        if not rounds.any():
            return names
        numbers = wrap(rounds + 1, valid=rounds > 0).cast(pa.string())
        return pc.binary_join_element_wise(names.cast(pa.string()), numbers, _SPACE, null_handling="skip")


class DistinctRoster(Roster):
    """Its names are of one language, and differ in more than case and accents, as collations demand."""

    distinct = True

    def _cohort(self, field: int, locale: str, gender: int) -> list[str]:
        if field not in (FIRST, LAST):
            return super()._cohort(field, locale, gender)
        return list(self._by_plain[field][gender].values())

    @cached_property
    def _by_plain(self) -> dict[int, list[dict[str, str]]]:
        """For women and for men, equally many names by their plain spelling. No first name is in both."""
        lists = {}
        for field in (FIRST, LAST):
            women, men = (
                {_plain(name): name for name in Roster._cohort(self, field, self.locales[0], gender)}
                for gender in range(2)
            )
            if field == FIRST:
                both = sorted(women.keys() & men.keys())
                for at, plain in enumerate(both):
                    del (women, men)[at % 2][plain]
            size = min(len(women), len(men))
            entries = (list(some.items()) for some in (women, men))
            lists[field] = [dict(some[at * len(some) // size] for at in range(size)) for some in entries]
        return lists

    @cached_property
    def pairs(self) -> Scatter:
        """Numbers each last name with each first name, but for the pairs that the source has."""
        firsts, lasts = (
            [{plain: at for at, plain in enumerate(some)} for some in self._by_plain[field]]
            for field in (FIRST, LAST)
        )
        taken = [
            their_lasts[last] * len(their_firsts) + their_firsts[first]
            for first, last in (map(_plain, pair) for pair in self._names)
            for their_firsts, their_lasts in zip(firsts, lasts, strict=True)
            if first in their_firsts and last in their_lasts
        ]
        size = len(firsts[0]) * len(lasts[0])
        return scatter(size, *blocks(np.array(taken, np.int64), size))

    def people(self, fields: set[int]) -> People:
        some = super().people(fields)
        return DistinctPeople(some.ranges, some.taken, some.women, some.gender, some.language, self.pairs)


def _plain(name: str) -> str:
    return library.without_accents(name).casefold()
