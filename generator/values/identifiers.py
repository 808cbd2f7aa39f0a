"""Minting text identifiers: a stem kept from the look, then a number spelled in a mask."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import array_of, wrap
from generator.kernels.instructions import SLACK
from generator.kernels.values import checks, text
from generator.values.learnt import Learnt, require, require_indices
from generator.values.minter import UNLIMITED, Minter, Request, Styles
from generator.values.numbering import Numbering, Scatter
from generator.values.words import Words, as_array, interleaved, written

_DOT = array_of(["."]).cast(pa.string())[0]
_MOST_SPELLINGS = 4096


@dataclass(eq=False)
class Mask(Learnt, form="mask"):
    """Spells each number with one character of each alphabet. One too large for that grows in front."""

    #: The bytes that each position may hold, as Latin-1.
    alphabets: list[str]
    numbering: Numbering
    #: A scheme of `kernels.values.checks`, which overwrites the positions of the check digits.
    check: int = checks.NONE
    #: What a value that outgrows the mask starts with, so that it equals none of a longer mask.
    padding: str = ""

    def __post_init__(self) -> None:
        require(self.alphabets and all(self.alphabets) and len(self.alphabets[0]) > 1, "a mask's alphabets")

    @property
    def capacity(self) -> int:
        """The serial numbers below this fit the mask."""
        return self.numbering.free if isinstance(self.numbering, Scatter) else UNLIMITED

    @cached_property
    def _runs(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The mask as `kernels.values.text.spell` takes it."""
        alphabets = [alphabet.encode("latin-1") for alphabet in self.alphabets]
        counted = first_counted(alphabets)
        hashed = _runs(alphabets[:counted])
        runs = hashed + _runs(alphabets[counted:])
        spellings = Words(array_of([b"".join(map(bytes, product(*run))) for run in runs]))
        shapes = np.zeros(len(runs), text.RUN)
        shapes["start"], shapes["width"] = spellings.starts[:-1], [*map(len, runs)]
        shapes["size"] = np.diff(spellings.starts) // shapes["width"]
        return shapes, spellings.data, len(hashed)

    def spell(self, request: Request, stems: Words, stem: np.ndarray) -> pa.Array:
        # A mask as long as a UUID starts with a hash of the number, and so has no order.
        rising = 0 if self._runs[2] else request.rising
        numbers = self.numbering.numbers(request.serials, request.key, request.fresh, rising).view(np.uint64)
        lead, padding = (
            np.array([*t.encode("latin-1")], np.uint8) for t in (self.alphabets[0], self.padding)
        )
        widening = int(numbers.max(initial=0)).bit_length() // (len(lead).bit_length() - 1) + 1
        room = len(numbers) * (stems.longest + len(padding) + widening + len(self.alphabets))
        look = (stems.starts, stems.data), self._runs, (padding, lead), stem
        strings = written(len(numbers), room, lambda *out: text.spell(*look, numbers, *out))
        if self.check:
            checks.write_check_digits(self.check, *strings)
        return as_array(strings)


def first_counted(alphabets: list[bytes]) -> int:
    """The first position from which on a number can count through all spellings."""
    at, size = len(alphabets), 1
    while at and size * len(alphabets[at - 1]) <= UNLIMITED:
        at, size = at - 1, size * len(alphabets[at - 1])
    return at


def _runs(alphabets: list[bytes]) -> list[list[bytes]]:
    """Runs of positions that have few enough spellings to list them all."""
    runs: list[list[bytes]] = []
    for alphabet in alphabets:
        if runs and len(runs[-1]) < SLACK and prod(map(len, [*runs[-1], alphabet])) <= _MOST_SPELLINGS:
            runs[-1].append(alphabet)
        else:
            runs.append([alphabet])
    return runs


@dataclass(eq=False)
class Identifiers(Minter, form="identifiers"):
    """Codes, phone numbers, UUIDs. A style is a stem and a mask, and no two masks spell the same value.

    A serial number past its mask's capacity goes on to the style's successor, a later style with more room.
    """

    styles: Styles
    masks: list[Mask]
    #: For each style: its stem, its mask, and its successor, which is itself for the last.
    stems: pa.Array
    mask: np.ndarray
    successor: np.ndarray
    #: The most digits that a value may have, if it is stored as a number.
    most_digits: int = 0

    def __post_init__(self) -> None:
        count = len(self.stems)
        self.styles.check(count)
        require_indices(self.mask, np.int32, len(self.masks), "masks")
        require_indices(self.successor, np.int32, count, "successors")
        require(len(self.mask) == len(self.successor) == count, "successors")
        require((self.successor >= np.arange(count)).all(), "successors")

    @property
    def reads(self) -> list[str]:
        return self.styles.reads

    @cached_property
    def _stems(self) -> Words:
        return Words(self.stems)

    @cached_property
    def _capacity(self) -> np.ndarray:
        """For each style, the serial number from which its successor takes over."""
        capacities = np.array([mask.capacity for mask in self.masks])[self.mask]
        return np.where(self.successor == np.arange(len(self.mask)), UNLIMITED, capacities)

    def room(self, fresh: bool) -> int:
        last = self.masks[self.mask[-1]]
        room = last.numbering.room(fresh)
        if self.most_digits and isinstance(last.numbering, Scatter):
            stem = int(np.diff(self._stems.starts)[self.mask == self.mask[-1]].max())
            spare = self.most_digits - stem - len(last.padding) - len(last.alphabets)
            widened = last.numbering.size * (len(last.alphabets[0]) ** max(0, spare) - 1)
            return min(room, last.capacity + widened)
        return room

    def mint(self, request: Request) -> pa.Array:
        style = self.styles.of(request)
        if request.serials.max(initial=0) >= self._capacity.min():
            while (full := request.serials >= self._capacity.take(style)).any():
                style = np.where(full, self.successor.take(style), style)

        def spell(mask: int, places: np.ndarray | None) -> pa.Array:
            some, stems = (request, style) if places is None else (request.only(places), style[places])
            return self.masks[mask].spell(some, self._stems, stems)

        return spell(0, None) if len(self.masks) == 1 else interleaved(self.mask.take(style), spell)


@dataclass(eq=False)
class Addresses(Minter, form="ip addresses"):
    """IPv4 addresses, and whatever else their column holds. Once all are used they start again."""

    numbering: Scatter
    others: Minter | None
    #: For each look, its look among the others, or -1 for an IPv4 address.
    other_looks: np.ndarray

    def mint(self, request: Request) -> pa.Array:
        if not (others := self.others):
            return self._dotted(request)
        request = request._replace(looks=self.other_looks.take(request.looks))

        def spell(other: int, places: np.ndarray | None) -> pa.Array:
            return (others.mint if other else self._dotted)(
                request if places is None else request.only(places)
            )

        return interleaved(request.looks >= 0, spell)

    def _dotted(self, request: Request) -> pa.Array:
        numbers = self.numbering.numbers(request.serials % self.count, request.key, request.fresh)
        octets = [wrap(numbers >> shift & 255).cast(pa.string()) for shift in (24, 16, 8, 0)]
        return pc.binary_join_element_wise(*octets, _DOT)

    @property
    def count(self) -> int:
        """How many distinct addresses there are to give."""
        return self.numbering.room(False)
