"""What a column's header suggests about it. That is only a hint: it may be in any language."""

import re

_IDENTIFIER = "id|key|pk|uuid|guid|sku|serial|mrn"
_NUMBERED = "no|nr|num|number|code|ref"
_PLACE = (
    "city|town|village|state|province|region|county|country|district|borough|neighbou?rhood|zone|territory|"
    "island|station|airport|zip|zipcode|postal|postcode|(wohn|geburts)?ort|stadt|(bundes)?land|plz|postleitzahl|ville|"
    r"\w+stadt|(land)?kreis|bezirk|gemeinde|commune|pays|région|département|quartier|ciudad|provincia|pa[ií]s|"
    "municipio|barrio|localidad|citt[àa]|comune|regione|paese|cidade|município|bairro|(woon)?plaats|gemeente|"
    "stad|kommune?|kaupunki|miasto|powiat|kraj|m[ěe]sto|obec|okres|város|şehir|ilçe|ülke|kota|provinsi|"
    "город|страна|регион|область|район|місто|城市|国家|省份|都市|都道府県|市区町村|도시|국가|المدينة|الدولة"
)
_CLASSIFICATION = "icd|cpt|dx|diag|diagnosis|procedure|naics|sic|nace|mcc|type|category|class|model|version"
_LABEL = (
    f"{_CLASSIFICATION}|product|item|article|drug|medication|brand|make|manufacturer|marke|marque|marca|species|genre|department|occupation|job|"
    "position|currency|abbreviation|abbr|diagnose|diagnostic|diagnóstico|diagnosi|produkt|artikel|produit|"
    "producto|prodotto|produto|kategorie|catégorie|categor[ií]a|диагноз|товар"
)
_PHONE = r"phone|telephone|tel|mobile|fax|\w*tel[eé]f\w+|téléphone|handy|телефон"
_STREET = r"address|addr|street|\w*adres\w*|anschrift|stra(ß|ss)e|direcci[oó]n|indirizzo|endereço|адрес"
_CONTACT = f"email|mail|ssn|iban|card|passport|{_PHONE}|{_STREET}"
_PERSON = (
    "customer|client|user|contact|employee|patient|person|owner|member|holder|beneficiary|guest|passenger|"
    "student|applicant|manager|supervisor|doctor|physician|driver|sender|recipient|payer|payee|buyer|author|host"
)
_FIRST = "(first|given|fore|f|middle) ?name|name first|vorname|pr[eé]nom|voornaam|imię|имя"
_LAST = (
    "(last|family|maiden|sur|l) ?name|name last|(nach|familien)name|nom de famille|apellidos?|cognome|"
    "sobrenome|achternaam|nazwisko|фамилия"
)
_HANDLE = "user ?name|login|handle|nickname|benutzername|usuario|логин"
_SECRET = "password|passwd|pwd|passwort|kennwort|mot de passe|contraseña|senha|пароль|secret|token"
_PLATE = (
    r"(licen[cs]e|number|registration|vehicle|car) ?plate|^plate|(vehicle|car) reg(istration)?|vrm|"
    r"\w*kennzeichen|immatriculation|matr[ií]cula|placa|targa|kenteken|госномер|车牌号?"
)
_REMARK = r"notes?|comments?|remarks?|bio|biography|message|notiz\w*|bemerkung\w*|[ck]omm?enta\w+|notas?"


def words(name: str) -> list[str]:
    """The words of `order_id`, `Order ID`, `orderID` or `OrderId`, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+", name)]


def _says(name: str, pattern: str) -> bool:
    """Whether whole words of the name, with one space between them, match."""
    return bool(re.search(rf"\b(?:{pattern})\b", " ".join(words(name))))


def is_identifier(name: str) -> bool:
    """`customer_id` or `o_custkey`, but not `paid` or `monkey_count`."""
    joined = r"\w{4,}key|(user|cust|customer|order|product|item|row|account|session)id"
    return _says(name, f"^id|({_IDENTIFIER}|{joined})$")


def is_numbered(name: str) -> bool:
    """`Invoice No` or `ticket_code`. A measure can be named so too, as `education-num` and `v_ref` are."""
    return _says(name, f"({_NUMBERED})$")


def is_dated(name: str) -> bool:
    """`date_key` or `lo_orderdatekey`."""
    return _says(name, r"\w*date(key)?|day|month|period|dt")


def is_place(name: str) -> bool:
    """`ship_city`, `Postal Code` or `country_of_birth`, but not `Country Manager` or `Postal Address`."""
    return _says(
        name, rf"({_PLACE})( (name|code|description|group|\d+))*$|^({_PLACE}) (of|de)"
    ) and not _says(name, _STREET)


def is_classification(name: str) -> bool:
    """`icd10` or `diagnosis_code`, whose values come from a fixed list, but not `diagnosis_id`."""
    return _says(name, rf"({_CLASSIFICATION})( \d+| code)*$")


def is_label(name: str) -> bool:
    """`product_name` or `Diagnose`, but not `product_manager`."""
    return _says(name, rf"({_LABEL})( ?(name|title|code|\d+))*$")


def is_code(name: str) -> bool:
    """Whether numbers under this name are labels, with nothing between them."""
    return _says(name, "(zip|zipcode|postal|postcode|plz|postleitzahl|code|naics|sic|mcc|cpt)$")


def is_postal_code(name: str) -> bool:
    return _says(name, "(zip|zipcode|postal|postcode|post code|plz|postleitzahl|cep)( code)?$")


def is_contact(name: str) -> bool:
    """`phone`, `email_address` or `address_1`, but not `phone_calls`."""
    return _says(name, rf"({_CONTACT})( (\d+|line|home|work|{_NUMBERED}))*$")


def is_phone(name: str) -> bool:
    return is_contact(name) and _says(name, _PHONE)


def is_street(name: str) -> bool:
    return _says(name, _STREET)


def is_person(name: str) -> bool:
    """`guest` or `customer_name`, but not `drug_name`."""
    return _says(name, f"full ?name$|({_PERSON})(.* name)?$")


def is_company(name: str) -> bool:
    return _says(name, "(company|employer|firma|firmenname|société|entreprise|empresa|azienda)( name)?$")


def is_personal(name: str) -> bool:
    return is_contact(name) or is_person(name) or is_handle(name) or is_secret(name)


def is_first_name(name: str) -> bool:
    return _says(name, f"({_FIRST})$")


def is_surname(name: str) -> bool:
    return _says(name, f"({_LAST})$")


def is_handle(name: str) -> bool:
    return _says(name, f"({_HANDLE})$")


def is_secret(name: str) -> bool:
    return _says(name, f"({_SECRET})( hash)?$")


def is_plate(name: str) -> bool:
    return _says(name, f"({_PLATE})( ({_NUMBERED}))?$")


def is_description(name: str) -> bool:
    return _says(name, "(description|desc|beschreibung|bezeichnung|libellé|descripción|descrizione)$")


def is_remark(name: str) -> bool:
    return _says(name, f"({_REMARK})$")


def share_subject(identifier: str, other: str) -> bool:
    """`Customer ID` and `Customer Name`."""
    subject = words(identifier)[:-1]
    return bool(subject) and words(other)[: len(subject)] == subject


def qualifiers(name: str) -> set[str]:
    """The words of a header that say whose place it is: `ship`, in `ship_postal_code`."""
    return {word for word in words(name) if not is_place(word)} - {"code", "name", "post"}
