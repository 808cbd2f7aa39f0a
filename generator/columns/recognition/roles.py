"""What one column's texts say of a person: names, logins, addresses or companies."""

import re

import numpy as np

from generator.columns import names
from generator.columns.recognition.strings import EVERYONES, FEWEST, MANY_IDS, Strings
from generator.values import formats, library, naming
from generator.values.people import LEGAL_FORM, Role
from generator.values.spelling import spelt_like

_CAPITAL = r"[\p{Lu}\p{Lo}][\pL\pM'\x{2019}.-]*"
_LOGIN = r"@?\p{Ll}[\p{Ll}\pM]*(?:[._-][\p{Ll}\pM]+){0,2}[._-]?\d{0,4}"
_NAME_WORD = rf"[(\x22]*(?:{_CAPITAL}|{naming.JOINERS}|{naming.TITLES})[)\x22]*"
_FULL_NAME = rf"{_NAME_WORD}(?:(?:,? +| ?[/&;] ?){_NAME_WORD})+ ?"
_STREET_TYPES = (
    r"\b(?:st|street|rd|road|ave?|avenue|blvd|boulevard|lane|ln|dr|drive|way|court|ct|place|pl|square|terrace|"
    r"parkway|loop|apt|suite|box|rue|chemin|allée|calle|avenida|avda|carrer|plaza|via|viale|piazza|corso|rua|ul|"
    r"ulica|utca)\b|(?:stra(?:ß|ss)e|str\.|weg|gasse|platz|allee|straat|laan|gatan|vägen|vej|gade|veien|katu)"
    r"(?:\PL|$)|(?:ул|пер|наб|бул|алл|пр|ш)\.|улица|проспект|丁目|[路街]\d+号"
)


def role_of(values: Strings) -> Role | None:
    """What the texts say of a person, as far as this column alone tells."""
    if not len(values.values):
        return None
    if values.share(rf"\s*{formats.EMAIL}\s*") > 0.5:
        return Role.EMAIL
    if _are_streets(values):
        return Role.STREET
    if _are_companies(values):
        return Role.COMPANY
    if _are_full_names(values):
        return Role.FULL
    lone = None if names.is_handle(values.name) else _lone_names(values)
    return lone or (Role.LOGIN if _are_logins(values) else spelt_role(values))


def _are_streets(values: Strings) -> bool:
    if values.share(r".*\d.*") < 0.6 or values.share(r".*\pL{2}.*") < 0.9 or values.share(r".{6,120}") < 0.9:
        return False
    if values.share(r".*(?:\s|[^\x00-\x{2dff}]).*") < 0.6 or values.sentences:
        return False
    numbered = values.share(r"\d+\pL?[ ,].*|[^,]*\pL[.,]? \d+ ?\pL?(?:[,\n].*)?|.*\d号.*") > 0.5
    return names.is_street(values.name) or (numbered and values.share(f"(?i).*(?:{_STREET_TYPES}).*") > 0.25)


def _are_companies(values: Strings) -> bool:
    """A few companies, or ones that repeat, are labels."""
    many = values.distinct >= 50 and values.rows_per_value < 1.2
    return many and (names.is_company(values.name) or values.share(f"(?i).*{LEGAL_FORM}") > 0.3)


def _are_full_names(values: Strings) -> bool:
    name = values.name
    if values.share(naming.UNSPACED) > 0.8 and values.distinct > 2:
        lasts = library.known("last names")
        begun = np.mean([text[:1] in lasts or text[:2] in lasts for text in values.texts])
        return bool(begun > 0.7 and values.listed("places") < 0.3 and values.listed("last names") < 0.5)
    if values.share(r".*\S[ /&;]+\S.*") < 0.8:
        return False
    capitalised = values.share(_FULL_NAME) >= 0.8
    if not (capitalised or values.share(r"\p{Ll}{2,}(?: \p{Ll}+){1,2}") >= 0.9):
        return False
    if values.listed("places") >= 0.3 or values.listed("labels") >= 0.3:
        return False
    if values.share(rf".*\b(?i:{naming.TITLES})\.? \p{{Lu}}.*") > 0.6:
        return True
    given, hinted = library.known("first names"), names.is_label(name) or names.is_place(name)
    named = np.mean([any(word in given for word in some) for some in values.words])
    if (
        named >= 0.6
        and (values.ordinary < 0.5 or _lead_with(values, given) >= 0.8)
        and (capitalised or named > 0.8)
    ):
        return not hinted or _lead_with(values, given) >= 0.8
    if names.is_person(name):
        return capitalised and (values.ordinary < 0.7 or not values.widely_shared)
    # A few capitalised words that no dictionary has are a name, in whatever language.
    paired = values.share(r"[^\s/&;]+(?: [^\s/&;]+){1,4}") >= 0.85 and capitalised
    few = values.distinct < 20 and not values.widely_shared
    doubtful = few and named >= 0.25 and values.share(r"\S+ \S+") >= 0.85
    starts = {some[0] for some in values.words if some}
    varied = doubtful or len(starts) >= min(10, len(values.words) / 2) or named >= 0.25
    everyones = values.distinct < 20 and values.rows_per_value > EVERYONES
    return bool(paired and varied and (values.ordinary < 0.4 or doubtful) and not hinted and not everyones)


def _lead_with(values: Strings, given: frozenset[str]) -> float:
    """The share that start with a first name, of a column in which first words vary."""
    turned = (re.match(r"[^ ,]+,", text) for text in values.texts)
    leads = [
        some[-1 if len(some) < 2 else bool(t)] for some, t in zip(values.words, turned, strict=True) if some
    ]
    varied = len(set(leads)) >= min(5, len(leads) / 2)
    return varied * sum(word in given for word in leads) / len(values.words)


def listed_names(values: Strings) -> Role | None:
    """First or last names, if the library's lists have them as that, rather than as places or words."""
    if values.is_small_set and not (values.unrelated and values.share(_CAPITAL) > 0.8):
        return None
    if names.is_place(values.name) or names.is_label(values.name) or values.share(r"\p{Lu}{1,4}") > 0.9:
        return None
    firsts, lasts = (
        float(np.average([text in known for text in values.texts], weights=values.counts))
        for known in map(library.known, ("first names", "last names"))
    )
    if (best := max(firsts, lasts)) < (0.5 if values.distinct >= 20 else 0.75):
        return None
    labels, given = library.known("labels"), library.known("first names")
    plain = float(np.mean([text in labels and text not in given for text in values.texts]))
    if best <= 1.3 * max(values.listed("places"), plain):
        return None
    return Role.FIRST if firsts >= lasts else Role.LAST


def spelt_role(values: Strings) -> Role | None:
    """Names or logins, if they are spelt like those rather than like places or words."""
    if len(values.values) < FEWEST or names.is_place(values.name) or names.is_label(values.name):
        return None
    keyed = names.is_identifier(values.name) and (values.nearly_unique or values.distinct >= MANY_IDS)
    if keyed or values.share(r"\s*(?:[ -~]{1,3}|[\p{Lu}\d]{4})\s*") > 0.6:
        return None
    if values.share(rf"\s*{_LOGIN}\s*") >= 0.8:
        return spelt_like(values.texts, (Role.FIRST, Role.LAST, Role.LOGIN))
    if values.share(rf"\s*(?:(?i:{naming.JOINERS}) )*{_CAPITAL}\s*") >= 0.8:
        return spelt_like(values.texts, (Role.FIRST, Role.LAST))
    return None


def _lone_names(values: Strings) -> Role | None:
    name = values.name
    if values.share(r"[\pL\pM'\x{2019}. -]+") < 0.8 or values.share(r"\S+(?: \S+)?") < 0.8:
        return None
    if names.is_surname(name) or names.is_first_name(name):
        return Role.LAST if names.is_surname(name) else Role.FIRST
    if values.share(r"\S{3,}|\S*[^\x00-\x{2dff}]") < 0.6:
        return None
    named = names.is_person(name) and not (
        values.is_small_set or names.is_place(name) or names.is_label(name)
    )
    proper = named and values.share(_CAPITAL) > 0.8 and values.share(r"\p{Lu}{1,4}") <= 0.9
    return listed_names(values) or (Role.LAST if proper and values.ordinary < 0.5 else None)


def _are_logins(values: Strings) -> bool:
    if values.share(r"\pL[\pL\d._-]+") < 0.9:
        return False
    if names.is_handle(values.name):
        return True
    if values.share(r"[a-z][a-z._-]{2,}\d{0,4}") < 0.9 or (values.is_small_set and not values.share(r".*\d")):
        return False
    # Made-up words, some of which need a number to be unique.
    if values.unrelated and values.unusual > 0.8 and 0.1 < values.share(r"[a-z]{3,}\d{2,4}") < 0.9:
        return True
    firsts, lasts, labels = map(library.known, ("first names", "last names", "labels"))

    def is_named(text: str) -> bool:
        word, *more = re.findall("[a-z]+", text) or [""]
        if more:
            return word in firsts or (len(word) == 1 and more[0] in lasts)
        joined = any(word[:at] in firsts or word[-at:] in lasts for at in range(5, len(word)))
        numbered = word != text and (word in firsts or word not in labels)
        return numbered or (word not in labels and (joined or word[1:] in lasts))

    varied = len({text[:3] for text in values.texts[:200]}) > 0.2 * len(values.texts[:200])
    return varied and sum(map(is_named, values.texts[:200])) >= 0.5 * len(values.texts[:200])
