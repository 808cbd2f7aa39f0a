"""Minting text from templates. Every part of a template takes one word from a pool."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from generator.arrays import fresh
from generator.kernels.instructions import SLACK
from generator.kernels.random import hashed, stream
from generator.kernels.values import prose
from generator.kernels.values.prose import LONGEST_WORD
from generator.values.learnt import Learnt, is_rising, require, require_indices
from generator.values.minter import UNLIMITED, Guide, Minter, Request, Styles
from generator.values.words import Words, as_array, written

#: The bytes after the last pool, so that no length can lead a kernel out of the array.
_TAIL = LONGEST_WORD + 2 * SLACK
_SEPARATORS = (" ", ", ", ".", "_", "-")
_NOBODY = np.empty((0, 0), np.uint32)


@dataclass(eq=False)
class People(Learnt, form="people"):
    """Invented people. Columns that share them, a key and a serial number, describe the same person."""

    #: For each cohort and field, the start and size of its words. See `kernels.values.prose.choose_people`.
    ranges: np.ndarray
    #: A Bloom filter of the source's pairs of names.
    taken: np.ndarray
    #: The share of women where the row doesn't say.
    women: float
    gender: Guide | None
    language: Guide | None

    def __post_init__(self) -> None:
        require_indices(self.ranges, np.int32, 2**31, "lists of names")
        require_indices(self.taken, np.uint64, 2**64, "names to avoid")
        languages, rest = divmod(len(self.ranges), 4 * prose.FIELDS)
        require(languages and not rest, "lists of names")
        for guide, groups in ((self.gender, 2), (self.language, languages)):
            require(not guide or guide.groups.max(initial=0) < groups, "cohorts")

    def choose(self, request: Request) -> np.ndarray:
        """For each field and serial number, the place of the person's word in that field's list."""
        unknown, ranges = (
            np.full(len(request.serials), -1, np.int32),
            self.ranges.reshape(-1, prose.FIELDS, 2),
        )
        cohort = (guide.of(request) if guide else unknown for guide in (self.gender, self.language))
        ranges, taken = ranges.copy(), _writable(self.taken)
        persons, cohorts = prose.choose_people(
            request.key, request.serials, *cohort, self.women, ranges, taken
        )
        places = fresh(prose.FIELDS * len(persons), np.uint32).reshape(prose.FIELDS, -1)
        prose.choose_words(persons, cohorts, ranges, places)
        return places


@dataclass(eq=False)
class Composer(Minter, form="composer"):
    """A style is a template. The last template is for values that no other could make acceptable."""

    styles: Styles
    #: Each template's first part, and then the count of parts.
    firsts: np.ndarray
    #: The parts, four numbers each, as in `kernels.values.prose.PART`, and the bytes of their pools.
    parts: np.ndarray
    data: np.ndarray
    #: A Bloom filter of the values to avoid, and the most characters in a value. Empty, it sets no limits.
    taken: np.ndarray
    longest: int
    #: The templates before this one are subject to those limits. The rest, but for the last, are literal.
    limited: int
    people: People | None
    #: Tells this column's draws from those of others that share its key.
    salt: str

    def __post_init__(self) -> None:
        require_indices(self.parts, np.uint32, 2**32, "parts")
        require_indices(self.data, np.uint8, 256, "words")
        require_indices(self.taken, np.uint64, 2**64, "values to avoid")
        require_indices(self.firsts, np.int64, len(self.parts) // 4 + 1, "templates")
        require(len(self.firsts) > 1 and is_rising(self.firsts), "templates")
        self.styles.check(len(self.firsts) - 1)
        require(0 <= self.limited < len(self.firsts) - 1, "templates")
        start, size, stride, field = self.parts.reshape(-1, 4).T.astype(np.int64)
        inside = (size > 0) & (stride > 0) & (stride <= LONGEST_WORD + 1)
        require((inside & (start + size * stride < len(self.data) - _TAIL + 1)).all(), "pools")
        require((field < (prose.FIELDS if self.people else prose.FIRST)).all(), "fields")

    @property
    def reads(self) -> list[str]:
        guides = (self.people.gender, self.people.language) if self.people else ()
        return list(dict.fromkeys([*self.styles.reads, *(guide.column for guide in guides if guide)]))

    @cached_property
    def _layout(self) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], float]:
        """The templates as the kernel takes them, and the most bytes to expect of one, on average."""
        parts, data = _writable(self.parts).view(prose.PART), _writable(self.data)
        widths = np.where(parts["field"] == prose.SERIAL, prose.SERIAL_WIDTH, parts["stride"] - 1)
        widths = np.diff(np.r_[0, np.cumsum(widths, dtype=np.int64)][self.firsts])
        return (_writable(self.firsts), parts, data), widths[self.styles.of_look].mean()

    def mint(self, request: Request) -> pa.Array:
        (templates, width), count = self._layout, len(request.serials)
        limits = _writable(self.taken), self.longest, self.limited
        people = self.people.choose(request) if self.people else _NOBODY
        seeds = hashed(stream(request.key, self.salt), request.serials)
        given = templates, (people, request.serials), seeds, self.styles.of(request)
        room = int(1.05 * width * (count + 4 * min(count, prose.BLOCK))) + LONGEST_WORD
        compose = partial(prose.compose_within, limits) if len(self.taken) else prose.compose
        return as_array(written(count, room, partial(compose, *given)))


def _writable(array: np.ndarray) -> np.ndarray:
    """numba would compile a kernel once more for an array that is read-only, as a loaded one may be."""
    return array if array.flags.writeable else array.copy()


class TemplatePart(NamedTuple):
    start: int
    size: int
    stride: int
    field: int = prose.ANY


#: A template is a sequence of these. Text stands as it is.
Piece = str | TemplatePart
SERIAL = TemplatePart(0, 1, 1, prose.SERIAL)


class ComposerBuilder:
    """Collects pools and templates for a `Composer`."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._texts: dict[str, list[TemplatePart]] = {}
        self._joined: dict[tuple[TemplatePart, str], TemplatePart] = {}
        self._templates: dict[tuple[TemplatePart, ...], int] = {}
        self._literals: list[str] = []

    def pool(self, words: Sequence[str], field: int = prose.ANY) -> TemplatePart:
        """A part that takes one of these words. A word that is listed twice comes twice as often."""
        return self._pool([word.encode() for word in words], field)

    def _pool(self, words: list[bytes], field: int = prose.ANY) -> TemplatePart:
        part = TemplatePart(len(self._data), len(words), max(map(len, words)) + 1, field)
        self._data += b"".join(bytes([len(word)]) + word.ljust(part.stride - 1, b"\0") for word in words)
        return part

    def _text(self, text: str) -> list[TemplatePart]:
        if text not in self._texts:
            data = text.encode()
            self._texts[text] = [
                self._pool([data[at : at + LONGEST_WORD]]) for at in range(0, len(data), LONGEST_WORD)
            ]
        return self._texts[text]

    def _followed(self, parts: list[TemplatePart], text: str) -> list[TemplatePart]:
        """A separator after a person's word joins its pool, so that the kernel has one part less to write."""
        if not (parts and parts[-1].field > prose.SERIAL and text in _SEPARATORS):
            return parts + self._text(text)
        if (pair := (last := parts[-1], text)) not in self._joined:
            starts = range(last.start, last.start + last.size * last.stride, last.stride)
            words = [self._data[at + 1 : at + 1 + self._data[at]] + text.encode() for at in starts]
            self._joined[pair] = self._pool(list(map(bytes, words)), last.field)
        return [*parts[:-1], self._joined[pair]]

    def _parts(self, pieces: Iterable[Piece]) -> tuple[TemplatePart, ...]:
        parts: list[TemplatePart] = []
        text = ""
        for piece in pieces:
            if isinstance(piece, str):
                text += piece
            else:
                parts[-1:] = [*self._followed(parts[-1:], text), piece]
                text = ""
        return tuple(self._followed(parts, text)) or (self._pool([b""]),)

    def template(self, pieces: Iterable[Piece]) -> int:
        """The number of the template with these pieces."""
        return self._templates.setdefault(self._parts(pieces), len(self._templates))

    def literal(self, text: str) -> int:
        """The number of a template that always gives this text. Literals follow all other templates."""
        self._literals.append(text)
        return len(self._templates) + len(self._literals) - 1

    def composer(
        self,
        styles: Styles,
        salt: str,
        avoided: pa.Array | None = None,
        last_resort: Iterable[Piece] = (),
        longest: int = UNLIMITED,
        people: People | None = None,
    ) -> Composer:
        """With `avoided`, a value that is among them or passes `longest` is drawn again."""
        templates = [*self._templates, *(self._parts([t]) for t in self._literals), self._parts(last_resort)]
        firsts = np.cumsum([0, *map(len, templates)], dtype=np.int64)
        parts = np.array([part for template in templates for part in template], np.uint32).ravel()
        taken = np.zeros(0 if avoided is None else 4096 + len(avoided) // 2, np.uint64)
        if avoided is not None:
            words = Words(avoided)
            prose.add_strings(taken, words.starts, words.data)
        data = np.frombuffer(self._data + bytes(_TAIL), np.uint8)
        return Composer(styles, firsts, parts, data, taken, longest, len(self._templates), people, salt)
