"""Deciding what text is. It is minted unless there is a reason to copy it."""

from generator.columns import names
from generator.columns.recognition.roles import listed_names, role_of, spelt_role
from generator.columns.recognition.strings import IDENTIFYING, MANY_IDS, Strings
from generator.values import formats

_AMOUNT = r"-?\p{Sc} ?-?[\d,.]+|-?[\d,.]+ ?(\p{Sc}|%)|-?[\d,.]+ [a-z]{1,3}|-?\d+\.\d+"
_MOMENT = rf"(?:{formats.DATE})(?:[T ][\d:.+ APMZ-]*)?|{formats.TIME}|(?:19|20)\d\d[01]\d[0-3]\d"
#: Such as the version of a migration.
_DIGITS_OF_A_TIME = r"(?:19|20)\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d(?:[0-5]\d)?"
_BOUND = rf"\x22?(?:{_MOMENT}|-?\d+(?:\.\d+)?|-?infinity)?\x22?"
_BOUNDS = rf"[\[(]{_BOUND}, ?{_BOUND}[\])]"
#: Ranges, intervals and strings of bits as databases write them. New digits would spoil them.
_RANGES = rf"empty|\{{?{_BOUNDS}(?:,{_BOUNDS})*\}}?"
#: Ranges that are all open, or all closed, are likelier to be coordinates.
_POINT = r"\([^\[\]]*\)|\[[^()]*\]"
_SPAN_OR_BITS = rf"(?:-?\d+ (?:year|mon|day)s?,? ?)+(?:[+-]?{formats.TIME})?|[01]+"
_NUMBER_AND_NAME = (
    r"\d+[\w/-]*[ ,]+[\p{Lu}\p{Lo}].*|.*\pL\pM?[.,]? \d+[\w/-]*(?:[,\s].*)?|.*[\p{Han}\p{Hangul}]{4}\d.*"
)
_QUANTITY = r"\d+ ?(?:- \d+ ?)?[a-z][a-z\d .-]{0,20}"
_PLACE_WORD = (
    r"(?i).*\b(?:airport|intl|field|station|park|county|district|valley|river|lake|island|beach|heights|"
    r"village|square|harbou?r|bahnhof|flughafen|gare|aéroport|aeropuerto|estación)\b.*"
)
_POSTAL_CODE = (
    r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d|\d{4} [A-Z]{2}|\d{5}-\d{3,4}|\d\d-\d{3}"
)
_DIAGNOSIS = r"(?:[A-Z]\d\d|[EV]?\d{2,3})(?:\.\w{1,4})?"
_RANGE = r"\D{0,3}[\d,.]*0\D{1,5}[\d,.]*[09]\D{0,8}|(?:19|20)\d\d\D{1,2}\d{1,4}"
#: Letters, capitals, digits and symbols that alternate as in no word.
_RANDOM = r"\S*(?:(?:[a-zA-Z]\d|\d[a-zA-Z]|[a-z][A-Z]|[!@#$%^&*+])\S*){3}"
_FORMATS = {
    "UUIDs": formats.UUID,
    "IP addresses": f"{formats.IPV4}|{formats.IPV6}",
    "MAC addresses": formats.MAC,
    "phone numbers": formats.PHONE,
    "bank accounts": r"[A-Z]{2}\d\d(?: ?[A-Z\d]){4,12}(?: ?\d){7,20}",
    "card numbers": formats.CARD,
}


def guess_text(values: Strings) -> tuple[str, str]:
    """A kind, and the reason for it."""
    if not len(values.values):
        return "category", "blank"
    hinted = (
        names.is_personal(values.name) or names.is_first_name(values.name) or names.is_surname(values.name)
    )
    plain = values.is_small_set and not hinted and values.share(r"[A-Z]?[a-z_-]+|[ -~]{1,3}") == 1
    if plain and not (listed_names(values) or spelt_role(values)):
        return "category", "labels"
    if values.share(_MOMENT) > 0.9 or (values.share(_AMOUNT) > 0.9 and not _is_named_like_id(values.name)):
        return "category", "dates or amounts, left as text"
    ranges = values.share(_RANGES) == 1 and values.share(_POINT) < 0.9
    if ranges or (values.share(_SPAN_OR_BITS) == 1 and not _is_named_like_id(values.name)):
        return "category", "ranges, intervals or bits, left as text"
    if values.share(formats.NETWORK) > 0.5:
        shared = values.distinct < MANY_IDS or not values.nearly_unique
        return "category" if shared and values.share(r".*(?:\.0|::)/\d+") == 1 else "text", "networks"
    if identifiers := _identifiers(values):
        return "key" if values.unique else "entity", identifiers
    if role := role_of(values):
        return "text", role.value
    if values.share(formats.URL + ".?") > 0.5 and not (
        values.widely_shared and values.share(r"[^?@\d]*") == 1
    ):
        return "text", "web addresses"
    if codes := _codes(values):
        return "key" if values.unique else "entity", codes
    if values.share(IDENTIFYING) > 0 and not (names.is_label(values.name) and values.share(".*@.*") == 0):
        return "text", "holds contact details or long numbers"
    if reason := reason_to_copy(values):
        return "category", reason
    return "text", "sentences" if values.sentences else "not shown to be labels"


def _is_named_like_id(name: str) -> bool:
    return names.is_identifier(name) or names.is_contact(name)


def _identifiers(values: Strings) -> str:
    """Why these are identifiers by their format, however few they are; or nothing."""
    for what, pattern in _FORMATS.items():
        if values.share(pattern) > 0.5 and not (
            (what == "IP addresses" and names.is_classification(values.name))
            or (what == "card numbers" and values.share(_DIGITS_OF_A_TIME) > 0.9)
        ):
            return what
    if (
        names.is_phone(values.name)
        and values.share(rf"[+(]*\d[\d ()./-]{{5,}}(?:{formats.EXTENSION})?") > 0.5
    ):
        return "phone numbers"
    if names.is_plate(values.name) and values.share(r".{4,16}") > 0.8 and values.share(r".*\d.*") > 0.5:
        return "number plates"
    return "secrets" if names.is_secret(values.name) and values.share(r"\S{6,}") > 0.8 else ""


def _codes(values: Strings) -> str:
    """Why these are codes that stand for someone or something in particular; or nothing."""
    name = values.name
    if _are_public_codes(values):
        return ""
    coded = values.share(r"\S*\d\S*") > 0.9 and values.share(r"\S{1,256}") > 0.99
    if values.unique and (_is_named_like_id(name) or names.is_numbered(name)) and not values.sentences:
        return "unique codes" if values.share(r"\S*|.*\d.*") > 0.8 else ""
    if values.unique and coded and values.one_shape and values.distinct >= 5:
        return "unique codes"
    many = values.distinct >= MANY_IDS or (values.nearly_unique and values.distinct >= 5)
    if many and (names.is_identifier(name) or (coded and values.one_shape and values.share(r"[\d.,]+") < 1)):
        return "an identifier with many values"
    if values.share(r"[^a-z]{0,12}(?:\d[ ./-]?){6,}[^a-z]{0,6}") > 0.8:
        return "long numbers"
    if values.share(r"\S{8,}") > 0.9 and values.share(_RANDOM) > 0.6:
        return "random codes"
    numbered = (coded and values.share(r"\S{1,16}") > 0.9) or values.share(r"([^a-z]{1,12} )?\d{4,}") > 0.9
    if values.distinct >= 20 and values.nearly_unique and numbered:
        return "nearly unique codes"
    mixed = values.share(r"\S{7,}") > 0.8 and values.share(r"\S*\pL\S*\d\S*|\S*\d\S*\pL\S*") > 0.7
    plates = values.share(r"[^\p{Ll}]{6,14}") > 0.8 and values.share(r".*(?:\pL.*\d\d|\d\d.*\pL).*") > 0.7
    if not values.widely_shared:
        return "codes that few rows share" if mixed or plates else ""
    # Labels with numbers in them start alike, or have a word.
    wordless = plates and values.share(r".*\pL{4}.*") < 0.2
    varied = values.share(r"(?:\D*\d){3}.*") > 0.7 and values.unrelated
    drawn = values.share(r"(?:\PL*\pL){2}.*") > 0.6 and values.look_drawn
    return "random codes" if wordless and (varied or drawn) else ""


def _are_public_codes(values: Strings) -> bool:
    name = values.name
    if names.is_identifier(name):
        return False
    if names.is_place(name):
        return values.share(r".{1,10}") > 0.9
    if names.is_label(name) and not values.unique:
        return values.share(r"\S{1,16}") > 0.9
    diagnoses = values.share(_DIAGNOSIS) > 0.9 and values.share(r".*\..*") > 0.3
    return diagnoses or values.share(f"{_POSTAL_CODE}|{_RANGE}") > 0.7


def reason_to_copy(values: Strings) -> str:
    """What shows that these texts, which have no personal format, are labels, places or public codes."""
    name = values.name
    if _are_public_codes(values) or values.share(r".{1,3}|[\p{Lu}\d]{4}") > 0.8:
        return "labels" if values.widely_shared else "short or public codes"
    if values.share(_QUANTITY) > 0.8:
        return "quantities"
    if values.sentences or (names.is_remark(name) and values.share(r"\S+(?:\s+\S+){2,}") > 0.5):
        brief = names.is_description(name) and values.distinct < MANY_IDS and values.share(".{1,80}") == 1
        fixed = brief or (names.is_label(name) and not values.nearly_unique)
        answers = values.widely_shared and values.distinct <= 25 and not names.is_remark(name)
        answers = answers and values.share(r".*[.!\x{3002}]") < 0.5
        return "descriptions" if (fixed or answers) and not values.mention_people else ""
    if names.is_place(name):
        return "places"
    # A number beside a proper name is an address, in whatever language.
    if not names.is_label(name) and values.share(_NUMBER_AND_NAME) > 0.6 and values.unusual > 0.5:
        return ""
    if values.widely_shared and values.distinct < MANY_IDS:
        return "labels"
    if names.is_label(name):
        return "" if values.mention_people and values.share(r".*(?:\s\p{Ll}+\b.*){2}") > 0.8 else "labels"
    if not values.nearly_unique:
        return "labels"
    # The lists have only some of each country's places, and many places are last names too.
    listed = values.listed("places")
    if (
        listed >= 0.25
        or listed > max(0.1, 2 * values.listed("last names"))
        or values.share(_PLACE_WORD) > 0.5
    ):
        return "places"
    repeated = values.rows_per_value >= 1.15 and values.distinct < 500
    few = values.distinct < MANY_IDS and values.share(r"\S+(?: \S+){0,3}") > 0.8
    lone_words = values.rows_per_value >= 1.3 and values.distinct < 20 and values.share(r"\S+") > 0.8
    lookup = (
        values.distinct < 300
        and values.share(r"\S+(?: \S+){0,3}") > 0.8
        and values.unusual < 0.4 < values.ordinary
    )
    return "ordinary words" if lone_words or lookup or ((repeated or few) and values.ordinary >= 0.5) else ""
