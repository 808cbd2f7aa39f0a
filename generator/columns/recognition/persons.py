"""Finding the columns that describe one person, so that they can be minted as one."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from generator.arrays import is_text
from generator.columns import names
from generator.columns.category import Category
from generator.columns.column import Column
from generator.columns.links import fixes, group_of_levels, joint, texts_at
from generator.columns.minted import Text
from generator.columns.recognition.strings import Strings
from generator.values import library, naming
from generator.values.distinct_names import DistinctRoster, Namesakes
from generator.values.minter import Guide, Minter
from generator.values.naming import Name
from generator.values.people import Role, person_column
from generator.values.roster import Roster, gender_of

_NAMES = (Role.FULL, Role.FIRST, Role.LAST)
#: Two columns are compared on this many rows, and are one person's if this share of them agree.
_ROWS, _AGREEING = 200, 0.6


def further_roles(columns: Sequence[Category], roles: dict[str, Role]) -> dict[str, Role]:
    """The roles that only other columns give away: a last name that e-mail addresses hold, or initials."""
    found: dict[str, Role] = {}
    known = [column for column in columns if column.name in roles]
    for place, column in enumerate(columns if known else ()):
        if column.name in roles or column.distinct < 0.05 * min(c.distinct for c in known):
            continue
        values = Strings(column)
        if values.distinct < 2 or values.share(r"\S+(?: \S+)?") < 0.8:
            continue
        for other in known:
            if role := _role_beside(column, values, other, roles[other.name]):
                found[column.name] = role
        # A last name that no list has still stands next to a first name.
        beside = [c for c in columns[max(0, place - 1) : place + 2] if roles.get(c.name) is Role.FIRST]
        if column.name not in found and beside and Role.LAST not in [*roles.values(), *found.values()]:
            proper = values.share(r"\p{Lu}[\pL' -]{2,}") > 0.9 and 2 * values.distinct >= beside[0].distinct
            hinted = names.is_place(column.name) or names.is_label(column.name)
            if proper and not hinted and max(values.listed("places"), values.ordinary) < 0.4:
                found[column.name] = Role.LAST
    named = [column for column in columns if (roles | found).get(column.name) in _NAMES]
    for column in columns if named else ():
        if column.name not in roles and _are_initials(column, named):
            found[column.name] = Role.INITIALS
    return found


def _role_beside(column: Category, values: Strings, other: Category, role: Role) -> Role | None:
    pairs = _pairs(column, other)
    if role in (Role.FULL, Role.EMAIL) and values.share(r"[\pL' -]+") > 0.9:
        words = [(library.folded(own), _words(text)) for own, text in pairs]
        if _mostly([own in some for own, some in words]) and _mostly([len(some) > 1 for _, some in words]):
            leads = _mostly([some[:1] == [own] for own, some in words])
            return Role.FIRST if leads != _mostly(["," in text for _, text in pairs]) else Role.LAST
    derived = role in (Role.FULL, Role.LAST, Role.EMAIL) and values.share(r"[\pL\d._-]+") > 0.9
    return Role.LOGIN if derived and _mostly([_holds(own, text) for own, text in pairs]) else None


def _are_initials(column: Category, named: list[Category]) -> bool:
    if column.distinct < 3 or Strings(column).share(r"(?:\pL\.? ?){2,3}") < 0.9:
        return False
    rows = np.flatnonzero(column.present)[:_ROWS]
    words = (" ".join(texts).lower() for texts in zip(*(texts_at(c, rows) for c in named), strict=True))
    own = (set(re.findall(r"\w", text.lower())) for text in texts_at(column, rows))
    return _mostly([letters <= set(re.findall(r"\b\w", w)) for letters, w in zip(own, words, strict=True)])


def _pairs(one: Category, other: Category) -> list[tuple[str, str]]:
    rows = np.flatnonzero(one.present & other.present)
    rows = rows[:: 1 + len(rows) // _ROWS]
    return list(zip(texts_at(one, rows), texts_at(other, rows), strict=True))


def _words(text: str) -> list[str]:
    """Of a name, or of an e-mail address up to its @."""
    return [library.folded(word) or word for word in re.findall(r"[^\W\d_]+", text.partition("@")[0])]


def _holds(text: str, name: str) -> bool:
    """Whether the text has a word of the name in it."""
    letters = "".join(_words(text))
    return any(word in letters for word in _words(name) if len(word) > 2 or not word.isascii())


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) > _AGREEING * len(flags)


def find_persons(columns: Sequence[Column], roles: dict[str, Role]) -> None:
    """Sort the text columns that have a role into persons, and have each minted from its person."""
    persons: list[dict[Text, Role]] = []
    described = [column for column in columns if isinstance(column, Text) and column.name in roles]
    for column in sorted(described, key=lambda column: list(Role).index(roles[column.name])):
        role = roles[column.name]
        vacant = [person for person in persons if role not in person.values()]
        linked = [
            p
            for p in persons
            if role not in (Role.STREET, Role.COMPANY) and any(_agree(column, o) for o in p)
        ]
        if role in _NAMES:  # A name that a full name doesn't hold is someone else's.
            vacant = [person for person in vacant if role is Role.LAST and Role.FULL not in person.values()]
        vacant = [p for p in vacant if role in (*_NAMES, Role.INITIALS) or _as_many(column, joint(list(p)))]
        if fitting := linked or vacant:
            fitting[0][column] = role
        else:
            persons.append({column: role})
    for person in persons:
        _Person(person, columns, is_first=person is persons[0]).take_columns()


def _agree(column: Text, other: Text) -> bool:
    return _mostly([_holds(a, b) or _holds(b, a) for a, b in _pairs(column, other)])


def _as_many(column: Text, persons: np.ndarray) -> bool:
    """Whether each value has about one of these persons, and each person about one value."""
    present = persons[column.present]
    pairs = len(np.unique(present.astype(np.int64) * len(column.levels) + column.codes[column.present]))
    return pairs <= 1.25 * column.distinct and (
        pairs <= 1.05 * len(np.unique(present)) or pairs > 0.9 * len(present)
    )


class _Person:
    """One person of each row. A table's first takes its column of genders without further proof."""

    def __init__(self, roles: dict[Text, Role], table: Sequence[Column], is_first: bool) -> None:
        self.roles, self.table, self.is_first = roles, table, is_first
        self.owners = self._owners()

    def _owners(self) -> np.ndarray:
        """Number each row's person: by an identifier that fixes them, else by their details, else by row."""
        own, roles = joint(list(self.roles)), set(self.roles.values())
        telling = bool(roles - {Role.FIRST, Role.LAST, Role.INITIALS}) or {Role.FIRST, Role.LAST} <= roles
        entities = [c for c in self.table if c.identifies and not c.per_row and not c.nullable]
        for entity in sorted(entities, key=lambda entity: entity.distinct):
            fits = not telling or entity.distinct <= 1.25 * (own.max() + 1)
            if fits and all(fixes(entity, column) for column in self.roles):
                return entity.codes
        described = np.any([column.present for column in self.roles], axis=0)
        alone = not telling or len(np.unique(own[described])) >= 0.9 * described.sum()
        return np.arange(len(own)) if alone else own

    def take_columns(self) -> None:
        stream = next(iter(self.roles)).name
        for column, role in self.roles.items():
            column.role = role
            column.number_by(self.owners, stream)
            column.learn = partial(self._learn, column)

    def _learn(self, column: Text) -> Minter:
        gender = self._roster.gender
        genders = group_of_levels(self.owners, gender.groups_of(self._ticks(gender))) if gender else None
        values = column.values.cast(pa.string())
        minter = person_column(self.roles[column], values, self._names, self._roster, column.name, genders)
        if isinstance(self._roster, DistinctRoster) and column.in_key and column.role is not Role.FIRST:
            return Namesakes(minter, self._roster.pairs.free)
        return minter

    def _ticks(self, guide: Guide) -> np.ndarray:
        return next(column.ticks for column in self.table if column.name == guide.column)

    @cached_property
    def _names(self) -> list[Name]:
        """Each person's."""
        texts = {role: [t or "" for t in c.values.to_pylist()] for c, role in reversed(self.roles.items())}
        count = self.owners.max() + 1
        if Role.FULL in texts:
            last_first = naming.is_last_first(texts[Role.FULL])
            known = {text: naming.name_of(text, last_first) for text in set(texts[Role.FULL])}
            found = [known[text] for text in texts[Role.FULL]]
        elif Role.EMAIL in texts and not {Role.FIRST, Role.LAST} & texts.keys():
            words = (re.findall(r"[^\W\d_]+", text.partition("@")[0].lower()) for text in texts[Role.EMAIL])
            found = [Name(some[0], some[-1]) if len(some) > 1 else Name() for some in words]
        else:
            found = [Name()] * count
        firsts, lasts = (texts.get(role, [""] * count) for role in (Role.FIRST, Role.LAST))
        return [
            Name(first.lower().strip() or name.first, last.lower().strip() or name.last, name.title)
            for name, first, last in zip(found, firsts, lasts, strict=True)
        ]

    @cached_property
    def _roster(self) -> Roster:
        some = self._names[:: 1 + len(self._names) // 2000]
        if words := {word for name in some for word in name[:2] if word}:
            locale = library.best_locale(words, "first names", "last names")
        else:
            texts = (text.lower() for c in self.roles for text in c.values[:500].drop_null().to_pylist())
            streets = {re.sub(r"[\d,].*", "", text.lstrip("0123456789")).strip() for text in texts}
            locale = library.best_locale(streets, "streets")
        counts = Counter(name.title for name in some)
        titles = [name.title.capitalize() for name in some if counts[name.title] >= min(3, len(some) / 5)]
        women, men = (sorted(t for t in titles if naming.title_gender(t) == g) for g in range(2))
        language, locales = countries(self._guides, locale)
        pairs = [(name.first, name.last) for name in self._names]
        roster = DistinctRoster if any(column.in_key for column in self.roles) else Roster
        return roster(pairs, (women, men), locales, self._gender(), language)

    @cached_property
    def _guides(self) -> list[Column]:
        """The labels that each person has one of."""
        owners = self.owners.astype(np.int64)
        labels = [c for c in self.table if not c.minted and not c.blended and 0 < c.distinct <= 300]
        if owners.max() + 1 == len(owners):
            return labels
        return [c for c in labels if len(np.unique(owners * len(c.levels) + c.codes)) == owners.max() + 1]

    def _gender(self) -> Guide | None:
        """The column that says so in words, or whose values the first names' genders follow."""
        rows = np.arange(0, len(self.owners), 1 + len(self.owners) // 1000)
        by_name = np.array([_gender_of(self._names[owner]) for owner in self.owners[rows]])
        found = []
        for column in (column for column in self._guides if column.distinct <= 12):
            said = np.array([naming.gender_said(column.label(code)) for code in range(len(column.levels))])
            women, men = (
                np.bincount(column.codes[rows][by_name == g], minlength=len(said)) for g in range(2)
            )
            shown = np.select([women > 4 * men + 2, men > 4 * women + 2], [0, 1], -1)
            if {0, 1} <= set(shown) and (women + men)[shown >= 0].sum() >= 0.8 * (women + men).sum():
                found.append((-1.0, column, np.where(said >= 0, said, shown)))
            elif self.is_first and ({0, 1} <= set(said) or len(column.label(int(said.argmax()))) > 1):
                covered = column.counts[said >= 0].sum() / column.present.sum()
                found += [(-covered, column, said)] * bool(covered > 0.6)
        if not found:
            return None
        _, column, groups = min(found, key=lambda one: one[0])
        return Guide(column.name, column.levels, groups.astype(np.int32))


def _gender_of(name: Name) -> int:
    titled = naming.title_gender(name.title)
    return titled if titled >= 0 or not name.first else gender_of(name.first)


def countries(columns: Sequence[Column], own: str) -> tuple[Guide | None, list[str]]:
    """The first column of countries, sorted into locales; and those, from `own` on.

    A country with no locale in the script of `own` gets that.
    """
    for column in columns:
        if not (isinstance(column, Category) and not column.minted and is_text(column.values.type)):
            continue
        labels = [column.label(code) for code in range(min(300, len(column.levels)))]
        homes = list(map(library.locale_of, labels))
        known = np.array([home is not None for home in homes])
        # Many abbreviations of states are codes of countries too.
        needed = 0.8 if max(map(len, labels[column.nullable :]), default=0) <= 2 else 0.5
        if (
            column.distinct <= 300
            and column.counts[: len(known)][known].sum() > needed * column.present.sum()
        ):
            usable = [h if h and library.script_of(h) == library.script_of(own) else own for h in homes]
            locales = list(dict.fromkeys([own, *usable]))
            return Guide(
                column.name, column.levels, np.array([*map(locales.index, usable)], np.int32)
            ), locales
    return None, [own]
