"""Names, streets, places and ordinary words in some forty languages, from the lists of mimesis.

Its data files are read directly and on first use. That is far quicker than importing the package.
"""

import json
import re
import unicodedata
from collections.abc import Collection
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from typing import Any

#: Each locale, and the countries where its names are at home: by code, by English name, and by others.
COUNTRIES = {
    "en": "US|USA|U.S.|U.S.A.|United States|United States of America|Vereinigte Staaten|États-Unis",
    "en-gb": "GB|GBR|UK|United Kingdom|Great Britain|England|Scotland|Wales|IE|IRL|Ireland|Royaume-Uni",
    "en-ca": "CA|CAN|Kanada",
    "en-au": "AU|AUS|NZ|NZL|New Zealand",
    "de": "DE|DEU|Germany|Allemagne|Alemania|Germania",
    "de-at": "AT|AUT|Austria|Autriche",
    "de-ch": "CH|CHE|Switzerland|Suisse|Svizzera",
    "fr": "FR|FRA|Frankreich|Francia|LU|LUX|Luxembourg",
    "es": "ES|ESP|Spain|Spanien|Espagne|Spagna",
    "es-mx": "MX|MEX|México|AR|ARG|Argentina|CL|CHL|Chile|CO|COL|Colombia|PE|PER|Peru|VE|VEN|Venezuela",
    "it": "IT|ITA|Italy|Italien|Italie",
    "pt": "PT|PRT",
    "pt-br": "BR|BRA|Brazil|Brasilien|Brésil",
    "nl": "NL|NLD|Netherlands|The Netherlands|Niederlande|Pays-Bas",
    "nl-be": "BE|BEL|Belgium|Belgien|Belgique",
    "da": "DK|DNK|Denmark|Dänemark",
    "sv": "SE|SWE|Sweden|Schweden",
    "no": "NO|NOR|Norway|Norwegen",
    "fi": "FI|FIN|Finland|Finnland",
    "is": "IS|ISL|Iceland",
    "et": "EE|EST|Estonia",
    "pl": "PL|POL|Poland|Polen|Pologne",
    "cs": "CZ|CZE|Czech Republic|Czechia|Tschechien",
    "sk": "SK|SVK|Slovakia",
    "hu": "HU|HUN|Hungary|Ungarn",
    "hr": "HR|HRV|Croatia",
    "tr": "TR|TUR|Turkey|Türkei",
    "az": "AZ|AZE|Azerbaijan",
    "el": "GR|GRC|Greece",
    "ru": "RU|RUS|Russia|Russian Federation",
    "uk": "UA|UKR|Ukraine",
    "kk": "KZ|KAZ|Kazakhstan",
    "ar": "SA|SAU|Saudi Arabia|EG|EGY|Egypt|AE|ARE|United Arab Emirates",
    "fa": "IR|IRN|Iran",
    "ja": "JP|JPN|Japan",
    "ko": "KR|KOR|South Korea",
    "zh": "CN|CHN|China|中国|TW|TWN|Taiwan",
}
LOCALES = tuple(COUNTRIES)
GENDERS = ("female", "male")
#: Where each list lies in a locale's files.
_LISTS: dict[str, list[tuple[str, ...]]] = {
    "first names": [("person", "names")],
    "last names": [("person", "surnames")],
    "titles": [("person", "title")],
    "streets": [("address", "street", "name")],
    "street types": [("address", "street", "suffix")],
    "cities": [("address", "city")],
    "places": [("address", "city"), ("address", "state"), ("address", "country"), ("address", "continent")],
    "words": [("text", "words")],
    "labels": [
        *(("text", key) for key in ("words", "color", "level", "answers")),
        *(("person", key) for key in ("occupation", "gender", "language", "nationality")),
        *(("datetime", key) for key in ("month", "day")),
    ],
}
_LISTS["things"] = [
    *_LISTS["labels"],
    *(("food", key) for key in ("dishes", "drinks", "fruits", "spices", "vegetables")),
    ("datetime", "periodicity"),
]
#: The modules that list makers and products, and those lists.
_BRANDS = [
    ("transport", "AUTO_MANUFACTURERS"),
    ("hardware", "MANUFACTURERS"),
    ("development", "PROGRAMMING_LANGS"),
    ("development", "OS"),
]
#: The library has a few words that no one wants to find in their data.
_UNFIT = re.compile(
    r"sex(?!t)|porn|fuck|^fick|^dick$|^neger|pussy|penis|boob|breast|naked|fetish|hitler|terroris|murder|"
    r"suicide|^kill(e[dr]|ing)?$|cam$|^slut$",
    re.IGNORECASE,
)
_ASCII = str.maketrans({"ß": "ss", "ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th"})


def _datasets() -> Path:
    spec = find_spec("mimesis")
    assert spec and spec.origin
    return Path(spec.origin).parent / "datasets"


@cache
def brands() -> frozenset[str]:
    """Well-known makers and products, in lower case. Many are their founders' last names."""
    lists = (run_path(str(_datasets() / "int" / f"{name}.py"))[key] for name, key in _BRANDS)
    return frozenset(brand.lower() for some in lists for brand in some)


@cache
def _file(locale: str, name: str) -> dict[str, Any]:
    """A regional locale's file holds only what differs from its language's."""
    path = _datasets() / locale / f"{name}.json"
    own = json.loads(path.read_bytes()) if path.exists() else {}
    return _merged(_file(locale.partition("-")[0], name), own) if "-" in locale else own


def _merged(general: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    nested = {key: _merged(general.get(key, {}), own[key]) for key in own if isinstance(own[key], dict)}
    return general | own | nested


def _strings(entry: Any, gender: str | None) -> list[str]:
    if isinstance(entry, dict):
        inner: list[Any] = [entry[gender]] if gender in entry else list(entry.values())
        return [word for part in inner for word in _strings(part, gender)]
    return [entry] if isinstance(entry, str) else entry


@cache
def listed(locale: str, what: str, gender: str | None = None) -> list[str]:
    """One of `_LISTS`, for one gender if it is divided so."""
    found: list[str] = []
    for name, *keys in _LISTS[what]:
        entry: Any = _file(locale, name)
        for key in keys:
            entry = entry.get(key, {})
        found += map(str.strip, _strings(entry, gender))
    return list(filter(None, dict.fromkeys(found)))


@cache
def usable(locale: str, what: str, gender: str | None = None) -> list[str]:
    """The entries of a list that may be given out, which are single words."""
    return [word for word in listed(locale, what, gender) if word.isalpha() and not _UNFIT.search(word)]


@cache
def known(what: str, locale: str | None = None, gender: str | None = None) -> frozenset[str]:
    """A list in lower case, of one locale or of all."""
    if locale is None:
        words = [word for one in LOCALES for word in listed(one, what, gender)]
    else:
        words = listed(locale, what, gender)
    return frozenset("\n".join(words).lower().split("\n"))


@cache
def unaccented(what: str) -> frozenset[str]:
    """A list of all locales, in lower case and without accents."""
    return frozenset(without_accents("\n".join(known(what))).split("\n"))


def without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text))


def street_format(locale: str) -> str:
    """With `{st_num}`, `{st_name}` and `{st_sfx}` for the number, the name and the type."""
    found: str = _file(locale, "address")["address_fmt"]
    return found if "st_name" in found else "{st_name} {st_num}"


@cache
def _homes() -> dict[str, str]:
    own = {locale: _file(locale, "address")["country"]["current_locale"] for locale in LOCALES}
    return {name.lower(): at for at in reversed(LOCALES) for name in (own[at], *COUNTRIES[at].split("|"))}


def locale_of(country: str) -> str | None:
    return _homes().get(country.strip().lower().replace("-", " ").replace("_", " ")) or _homes().get(
        country.lower()
    )


def best_locale(words: Collection[str], *lists: str) -> str:
    """The locale whose lists know most of these lower-case words, or else their script. English wins ties."""
    written = script("".join(list(words)[:200]))
    fitting = [at for at in LOCALES if script_of(at) == written] or ["en"]

    def score(locale: str) -> float:
        # A long list knows some names of every language, so a hit in it counts for less.
        hits = [(len(known(what, locale).intersection(words)), len(known(what, locale))) for what in lists]
        return sum(count / (size + 500) ** 0.25 for count, size in hits) * (1.5 if locale == "en" else 1)

    best = max(fitting, key=score)
    sure = sum(len(known(what, best).intersection(words)) for what in lists) >= max(3, 0.2 * len(words))
    return best if sure else fitting[0]


def script(text: str) -> str:
    """The script that most letters are in, such as LATIN. Those of Chinese and Japanese count as one."""
    names = [unicodedata.name(letter, "LATIN").split()[0] for letter in text[:500] if letter.isalpha()]
    names = ["CJK" if name in ("HIRAGANA", "KATAKANA") else name for name in names]
    return max(sorted(set(names)), key=names.count, default="LATIN")


@cache
def script_of(locale: str) -> str:
    return script("".join(listed(locale, "last names")[:10]))


def folded(text: str) -> str:
    """The letters that a login would keep: lower case ASCII, without accents."""
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", text.lower().translate(_ASCII)))
