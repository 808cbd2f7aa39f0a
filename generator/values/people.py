"""Learning how a column writes a person: as a name, initials, a login, an address or their company."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import lru_cache

import numpy as np
import pyarrow as pa

from generator.arrays import wrap
from generator.kernels.values.prose import (
    ANY,
    CITY,
    FIRST,
    LAST,
    MIDDLE,
    OTHER_FIRST,
    OTHER_LAST,
    STREET,
    TITLE,
)
from generator.values import formats, library
from generator.values.composer import SERIAL, Composer, ComposerBuilder, Piece, TemplatePart
from generator.values.minter import Guide, Styles
from generator.values.naming import Name, title_gender, tokens_of
from generator.values.parts import DOMAINS, Parts, in_case_of
from generator.values.roster import NUMBER, Roster

#: Templates come from this many values.
_MOST_TEMPLATES = 5000
LEGAL_FORM = (
    r",? (?:inc|llc|ltda?|plc|corp|co|gmbh|ag|kg|ab|oy|a/s|[bn]\.?v|s\.?(?:a|l|p\.?a|r\.?l|a\.?r\.?l))\.?"
)
_TRADES = "Group Holding Partners Trading Services Logistics International Import Export Consulting Systems"


class Role(StrEnum):
    FULL = "full names"
    FIRST = "first names"
    LAST = "last names"
    INITIALS = "initials"
    EMAIL = "e-mail addresses"
    LOGIN = "logins"
    STREET = "street addresses"
    COMPANY = "company names"


def person_column(
    role: Role,
    values: pa.Array,
    names: Sequence[Name],
    roster: Roster,
    salt: str,
    genders: np.ndarray | None,
) -> Composer:
    """The minter for a column that has a value for each of the source's people, or null.

    `names` and `genders` are what is known of those people.
    """
    held = np.flatnonzero(formats.matches(values, r".*[\pL\pN].*"))
    chosen = held[:: 1 + len(held) // _MOST_TEMPLATES]
    texts = values.take(wrap(chosen)).to_pylist()
    writer = _Writer(roster, texts)
    write = getattr(writer, role.name.lower())
    made = [writer.draft.template(write(text, names[at])) for at, text in zip(chosen, texts, strict=True)]
    # A value that the sample left out takes the template, and the gender, of one that it has.
    like = np.arange(len(values)) % len(chosen)
    like[chosen] = np.arange(len(chosen))
    of_look = np.array(made, np.int32)[like]
    for look in np.flatnonzero(formats.matches(values, r"[^\pL\pN]*")):
        of_look[look] = writer.draft.literal(values[look].as_py())
    styles = Styles(of_look)
    if role is Role.FULL and isinstance(roster.gender, Guide) and genders is not None:
        styles = Styles(of_look, roster.gender, genders[chosen][like])

    avoided, resort = None, [*writer.parts.characters(string.ascii_lowercase, 8), SERIAL]
    if role is Role.EMAIL:
        resort += ["@", writer.parts.domain]
        if (reserved := formats.matches(values, r".*\d@example\.\w+")).any():
            avoided = values.filter(wrap(reserved))
    elif role is Role.COMPANY:
        avoided = values.drop_null()
    elif role in (Role.LOGIN, Role.STREET):
        avoided = values.drop_null().filter(wrap(formats.matches(values.drop_null(), r".*\pN.*")))
    return writer.draft.composer(styles, salt, avoided, resort, people=roster.people(writer.fields))


class _Writer:
    """Has a method for each `Role`, which turns a source value into the pieces of a template."""

    def __init__(self, roster: Roster, texts: list[str]) -> None:
        self.roster, self.draft = roster, ComposerBuilder()
        self.parts = Parts(self.draft, texts, ())
        self.fields: set[int] = set()
        self._made: dict[object, TemplatePart] = {}
        self._counts = Counter(word for text in texts for word in set(re.findall(r"[^\W\d_]+", text)))
        self._common = max(3, len(texts) / 50)

    def _field(self, field: int, *changes: Callable[[str], str]) -> TemplatePart:
        """The person's word for a field, changed so."""
        if (name := (field, changes)) not in self._made:
            words = self.roster.words(field)
            for change in changes:
                words = list(map(change, words))
            self._made[name] = self.draft.pool(words, field)
            self.fields.add(field)
        return self._made[name]

    def _name(self, field: int, example: str) -> TemplatePart:
        if len(example) == 1 and example.isupper():
            return self._field(field, _initial)
        case = in_case_of(example)
        return self._field(field) if case is str.capitalize else self._field(field, case)

    def _anyone(self, field: int, example: str) -> TemplatePart:
        """For a list of names, which has more of them than a person."""
        return self._name(field, example)._replace(field=ANY)

    def full(self, text: str, name: Name) -> list[Piece]:
        if self.roster.distinct:  # Only the two names in full are sure to differ.
            first, last = (self._name(field, text + " ") for field in (FIRST, LAST))
            return [last, ", ", first] if "," in text else [first, " ", last]
        pieces: list[Piece] = []
        firsts, lasts = iter((FIRST, MIDDLE, OTHER_FIRST)), iter((LAST, OTHER_LAST))
        for token, kind in tokens_of(text, name):
            if kind == "first":
                pieces.append(
                    self._name(field, token) if (field := next(firsts, 0)) else self._anyone(FIRST, token)
                )
            elif kind == "last":
                pieces.append(
                    self._name(field, token) if (field := next(lasts, 0)) else self._anyone(LAST, token)
                )
            elif kind == "title" and title_gender(token) >= 0 and not self.roster.gender:
                pieces.append(self._name(TITLE, token + " "))
            else:
                pieces += self.parts.code(token) if kind == "code" else [token]
        return pieces

    def first(self, text: str, name: Name) -> list[Piece]:
        return [self._name(FIRST, text + " ")]

    def last(self, text: str, name: Name) -> list[Piece]:
        return [self._name(LAST, text + " ")]

    def initials(self, text: str, name: Name) -> list[Piece]:
        count = sum(map(str.isalpha, text))
        fields = iter([FIRST, *[MIDDLE] * (count - 2), LAST])
        case = str.upper if text.isupper() else str.lower
        return [self._field(next(fields), _initial, case) if c.isalpha() else c for c in text]

    def login(self, text: str, name: Name) -> list[Piece]:
        """Names and initials as the source joins them, then the serial number, which keeps it unique."""
        first, last = library.folded(name.first), library.folded(name.last)
        plain = "".join(c if c in "._-" else library.folded(c) for c in text).strip("._-")
        forms = {(FIRST, False): first, (LAST, False): last, (FIRST, True): first[:1], (LAST, True): last[:1]}
        joint = next((c for c in plain if c in "._-"), "")
        pairs = [(a, b) for a in forms for b in forms if a[0] != b[0] and not (a[1] and b[1])]
        found = next((p for p in pairs if first and last and plain == joint.join(map(forms.get, p))), None)  # type: ignore[arg-type]
        short = len(plain.split(joint)[0]) == 1 if joint else len(plain) < 9
        (one, one_short), (other, other_short) = found or ((FIRST, short), (LAST, False))
        case = str.upper if text.isupper() else str.lower
        head = self._field(one, _login, *[_initial] * one_short, case)
        return [head, joint, self._field(other, _login, *[_initial] * other_short, case), SERIAL]

    def email(self, text: str, name: Name) -> list[Piece]:
        domain = self.parts.pool("at", lambda: (f"@{domain}" for domain in DOMAINS))
        return [*self.login(text.strip().partition("@")[0], name), domain]

    def street(self, text: str, name: Name) -> list[Piece]:
        """A street of the person's country. After it, common words stay, and others are a city or a code."""
        lines = re.split(r"(\s*[,\n]\s*)", text)
        while len(lines) > 2 and (not re.search(r"\d", lines[0]) or not re.search(r"[^\W\d]{2}", lines[0])):
            lines[:3] = ["".join(lines[:3])]  # The house number stands apart.
        digits = re.search(r"\d+", lines[0])
        case = (str.upper,) if text.isupper() else ()
        number = self.parts.number("1" * min(5, len(digits[0])) if digits else "11")
        pieces = [self._field(STREET, _before, *case), *number, self._field(STREET, _after, *case)]
        for run in re.findall(r"[^\W\d_]{2,}(?:[ '-][^\W\d_]{3,})*\b|\w+|\W+", "".join(lines[1:])):
            if all(self._counts[word] >= self._common for word in re.findall(r"\w+", run)):
                pieces.append(run)
            else:
                is_place = len(run) > 3 and not re.search(r"\d", run)
                pieces += [self._field(CITY, *case)] if is_place else self.parts.code(run)
        return pieces

    def company(self, text: str, name: Name) -> list[Piece]:
        """Last names of the person's country, with the source's legal form, or else a trade."""
        case = str.upper if text.isupper() else str
        names: list[Piece] = [self._name(OTHER_LAST, case("Name"))]
        if joint := re.search(r" (?:&|and|und|et|y|e) |-", text):
            names += [joint[0], self._name(LAST, case("Name"))]
        if form := re.search(LEGAL_FORM + "$", text, re.IGNORECASE):
            return [*names, form[0]]
        return [*names, " ", self.parts.pool(case, lambda: map(case, _TRADES.split()))]


def _initial(name: str) -> str:
    return name[:1]


@lru_cache(2**16)
def _login(name: str) -> str:
    """A name in another script has no letters that a login keeps, so an English one stands in for it."""
    english = library.listed("en", "last names")
    return library.folded(name) or library.folded(english[int.from_bytes(name.encode()) % 997 % len(english)])


def _before(street: str) -> str:
    return street.partition(NUMBER)[0]


def _after(street: str) -> str:
    return street.partition(NUMBER)[2]
