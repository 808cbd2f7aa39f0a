"""The typed parts of text. Each is given as it stands in the source, and becomes pieces of a template."""

import ipaddress
import re
import string
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import product

import numpy as np

from generator.arrays import array_of
from generator.kernels.random import stream
from generator.values import formats, library
from generator.values.composer import SERIAL, ComposerBuilder, Piece, TemplatePart
from generator.values.masks import identifiers
from generator.values.minter import Request

#: Reserved by RFC 2606, so no message or request can reach anyone.
DOMAINS = ("example.com", "example.org", "example.net")
#: Hexadecimal digits and letters, but no IBAN.
_DIGEST = r"(?![A-Z]{2}\d\d)(?=[a-fA-F]*\d)(?=\d*[a-fA-F])[\da-fA-F]{8,}"
#: The types, in the order in which they are tried. Each has a method of `Parts` with its name.
TYPES = {
    "url": formats.URL,
    "email": formats.EMAIL,
    "uuid": formats.UUID,
    "network": formats.NETWORK,
    "hexadecimal": f"{formats.IPV6}|{formats.MAC}|{_DIGEST}",
    "ipv4": formats.IPV4,
    "date": rf"(?:{formats.DATE})(?:T{formats.TIME})?",
    "time": formats.TIME,
    "account": rf"(?=.{{15}}){formats.IBAN}|{formats.PHONE}|{formats.CARD}|97[89](?:-?\d){{10}}",
}
TYPED = re.compile("(?<![^\\W_])(?:" + "|".join(f"(?P<{n}>{p})" for n, p in TYPES.items()) + r")(?![^\W_])")
_URL = re.compile(r"(\w[\w+]*://)?(?:[^/?#@]*@)?(www\.)?([^/?#]*)(.*)", re.DOTALL)
_RUN = re.compile(r"\d+|[A-Z]+|[^\W\d_A-Z]+|.", re.DOTALL)
#: Phone numbers and numbers with check digits are taken from this many that are minted beforehand.
_ACCOUNTS = 16_384


def in_case_of(example: str) -> Callable[[str], str]:
    """The function that gives a lower-case word the case of this one."""
    if example.isupper() and len(example) > 1:
        return str.upper
    return str.capitalize if example[:1].isupper() else str.lower


class Parts:
    """`texts` are the source's, and `vocabulary` their words in lower case, which no pool holds."""

    def __init__(self, draft: ComposerBuilder, texts: Collection[str], vocabulary: Collection[str]) -> None:
        self.draft, self._texts, self._vocabulary = draft, texts, vocabulary
        self._pools: dict[object, TemplatePart] = {}

    def pool(self, name: object, words: Callable[[], Iterable[str]]) -> TemplatePart:
        """The pool with this name. Its words are only worked out the first time."""
        if name not in self._pools:
            self._pools[name] = self.draft.pool(list(words()))
        return self._pools[name]

    def characters(self, alphabet: str, count: int) -> list[Piece]:
        """That many characters, drawn a few at a time."""
        most = 3 if len(alphabet) <= 16 else 2
        sizes = [min(most, count - at) for at in range(0, count, most)]
        return [self._spellings(alphabet, size) for size in sizes]

    def _spellings(self, alphabet: str, size: int) -> TemplatePart:
        return self.pool((alphabet, size), lambda: map("".join, product(alphabet, repeat=size)))

    def between(self, low: int, high: int, width: int = 1) -> TemplatePart:
        return self.pool(
            (low, high, width), lambda: (f"{number:0{width}}" for number in range(low, high + 1))
        )

    def number(self, digits: str) -> list[Piece]:
        """As many digits, 0 to 9 whatever their script. It starts with 0 only if it did."""
        if re.fullmatch(r"(19|20)\d\d", digits):  # A year stays in its decade.
            return [digits[:3], *self.characters(string.digits, 1)]
        if not int(digits[0]):
            return self.characters(string.digits, len(digits))
        head = min(3, len(digits))
        return [
            self.between(10 ** (head - 1), 10**head - 1),
            *self.characters(string.digits, len(digits) - head),
        ]

    def code(self, text: str) -> list[Piece]:
        """Other digits for its digits and other letters for its letters, with its punctuation."""
        pieces: list[Piece] = []
        for run in _RUN.findall(text):
            letters = string.ascii_uppercase if run.isupper() else string.ascii_lowercase
            drawn = self.characters(letters, len(run)) if run.isalnum() else [run]
            pieces += self.number(run) if run.isdecimal() else drawn
        return pieces

    def characters_like(self, text: str) -> list[Piece]:
        """Any digit for each digit and any capital for each capital. The rest stays."""
        alphabets = {c: some for some in (string.digits, string.ascii_uppercase) for c in some}
        return [self._spellings(alphabets[c], 1) if c in alphabets else c for c in text]

    @cached_property
    def locale(self) -> str:
        return library.best_locale(self._vocabulary, "words")

    def word(self, example: str, plain: bool = False) -> list[Piece]:
        """An ordinary word of the source's language, of about this length. A plain one is in ASCII.

        A capitalised word that no dictionary has is taken for a name, and gets one.
        """
        proper = not plain and len(example) > 3 and example.istitle()
        if proper and example.lower() not in library.known("words"):
            return [self._like("last names", self.locale, example, len(example) - 2)]
        return [self._like("words", "en" if plain else self.locale, example, len(example) - 1)]

    def name(self, what: str, example: str) -> TemplatePart:
        return self._like(what, self.locale, example, 0)

    def _like(self, what: str, locale: str, example: str, longer_than: int) -> TemplatePart:
        case, length = in_case_of(example), min(len(example), 16)

        def words() -> Iterable[str]:
            listed = [word.lower() for word in library.usable(locale, what)]
            if library.script_of(locale) == "CJK" and what == "words":
                listed = list(dict.fromkeys("".join(listed)))
            new = [word for word in listed if word not in self._vocabulary] or list(string.ascii_lowercase)
            new.sort(key=lambda word: (len(word) > length, abs(len(word) - length)))
            fitting = sum(longer_than < len(word) <= length for word in new)
            return map(case, new[: max(fitting, 20)])

        if length == 1 and example.isascii():
            return self._spellings(string.ascii_uppercase if example.isupper() else string.ascii_lowercase, 1)
        return self.pool((what, locale, case, length), words)

    def url(
        self, text: str, alone: bool = False, shared: Collection[str] = (), unique: bool = False
    ) -> list[Piece]:
        """An address on a reserved host. Only `shared` words of its path stay.

        Inside text, it keeps its length. A unique one has the serial number as its last run of digits.
        """
        scheme, www, host, path = _URL.fullmatch(text).groups("")  # type: ignore[union-attr]
        size = min(8, max(4 * alone, len(host) - len(DOMAINS[0]) - 1))
        pieces: list[Piece] = [scheme, www, *self.word("x" * size, plain=True)] if size > 1 else [scheme, www]
        serial = slice(len(pieces), len(pieces))
        pieces += ["." * (size > 1), self.domain]
        for run in re.findall(r"[^\W_]+|.", re.sub("%[0-9a-fA-F]{2}", "-", path), re.DOTALL):
            if not run.isalnum() or (run.isalpha() and run.lower() in shared):
                pieces.append(run)
            else:
                start = len(pieces)
                pieces += self.word(run, plain=True) if run.isalpha() else self.code(run)
                serial = slice(len(pieces) if run.isalpha() else start, len(pieces))
        if unique:
            pieces[serial] = [SERIAL]
        return pieces

    @property
    def domain(self) -> TemplatePart:
        return self.pool("domain", lambda: DOMAINS)

    def email(self, text: str) -> list[Piece]:
        room = max(3, len(text) - len(DOMAINS[0]) - 1)
        sizes = [room] if room < 9 else [(room - 1) // 2] * 2
        names = zip(("last names", "first names"), sizes, strict=False)
        login = [piece for what, size in names for piece in (".", self._like(what, "en", "x" * size, 0))]
        return [*login[:0:-1], "@", self.domain]

    def hexadecimal(self, text: str) -> list[Piece]:
        alphabet = string.digits + ("ABCDEF" if text.isupper() else "abcdef")
        runs = re.findall(r"\w+|\W+", text)
        return [p for run in runs for p in (self.characters(alphabet, len(run)) if run.isalnum() else [run])]

    def uuid(self, text: str) -> list[Piece]:
        """Its version and variant stay."""
        case = str.upper if text.isupper() else str.lower
        head, middle, tail = (
            self.hexadecimal(case("a" * a + "-" + "a" * b)) for a, b in ((8, 4), (3, 0), (3, 12))
        )
        return [*head, text[13:15], *middle, text[19], *tail]

    def ipv4(self, text: str) -> list[Piece]:
        """A private network stays private."""
        kept = _stem(text)
        octet: list[Piece] = [self.between(0, 255), "."]
        return [kept, *octet * (3 - kept.count(".")), self.between(1, 254)]

    def network(self, text: str) -> list[Piece]:
        """An address and the length of its prefix. If no bit after the prefix is set, it stays so."""
        address, bits = text.split("/")
        joint, width = (":", 16) if ":" in text else (".", 8)
        try:
            ipaddress.ip_network(text)
        except ValueError:
            return [*(self.hexadecimal if joint == ":" else self.ipv4)(address), "/", bits]
        pieces: list[Piece] = [kept := _stem(address)]
        for at, run in enumerate(re.findall(r"\w+|\W+", address.removeprefix(kept))):
            drawn = run.isalnum() and (kept.count(joint) + at // 2 + 1) * width <= int(bits)
            pieces += (
                [run] if not drawn else self.hexadecimal(run) if joint == ":" else [self.between(0, 255)]
            )
        return [*pieces, "/", bits]

    def date(self, text: str) -> list[Piece]:
        """The year and a month's name stay. A number that may be the month stays within 12."""
        day, time = re.fullmatch(rf"(.*?)(?:T({formats.TIME}))?", text).groups()  # type: ignore[union-attr]
        runs = re.findall(r"\d+|\D+", day)
        numbers = [at for at, run in enumerate(runs) if run.isdigit() and len(run) <= 2][:2]
        width = 2 if all(len(runs[at]) == 2 for at in numbers) else 1
        year_first = len(runs[0]) == 4
        for at in numbers:
            is_day = len(numbers) == 1 or int(runs[at]) > 12 or (at == numbers[1] and year_first)
            runs[at] = self.between(1, 28 if is_day else 12, width)
        return [*runs, *(["T", *self.time(time)] if time else [])]

    def time(self, text: str) -> list[Piece]:
        """The hour and the zone stay."""
        hour, sixties, fraction, rest = re.fullmatch(r"(\d+)((?::\d\d)+)([.,]\d+)?(.*)", text).groups("")  # type: ignore[union-attr]
        decimals = [fraction[:1], *self.characters(string.digits, max(0, len(fraction) - 1))]
        sixty: list[Piece] = [":", self.between(0, 59, 2)]
        return [hour, *sixty * sixties.count(":"), *decimals, rest]

    def account(self, text: str) -> list[Piece]:
        """A phone number, or a number that may have check digits."""
        shape = _shape(text)

        def minted() -> Iterable[str]:
            alike = self._accounts[shape]
            serials = np.arange(_ACCOUNTS // min(16, len(self._accounts)))
            request = Request(serials, (serials % len(alike)).astype(np.int32), stream("accounts", shape))
            return identifiers(array_of(alike), private=True).mint(request).to_pylist()

        return [self.pool(("account", shape), minted)] if shape in self._accounts else self.code(text)

    @cached_property
    def _accounts(self) -> dict[str, list[str]]:
        """The source's, by shape, for the commonest shapes."""
        shapes = defaultdict(set)
        for text in filter(re.compile(r"\d\d").search, self._texts):
            for found in TYPED.finditer(text):
                if found.lastgroup == "account":
                    shapes[_shape(found[0])].add(found[0])
        return {shape: sorted(shapes[shape]) for shape in sorted(shapes, key=lambda s: -len(shapes[s]))[:64]}


def _stem(address: str) -> str:
    """The start of an IP address, which tells a private network from a public one."""
    return re.match(r"192\.168\.|172\.\d+\.|\d+\.|(?:\w+:(?!:)){0,2}", address)[0]  # type: ignore[index]


def _shape(text: str) -> str:
    return re.sub(r"\d", "9", text)
