"""Learning the look of text identifiers: their shapes, the stems that they share, and their check digits."""

import ipaddress
import re
import string
from collections import Counter, defaultdict
from contextlib import suppress
from math import comb, prod
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from generator.arrays import array_of, unwrap
from generator.kernels.values import checks
from generator.values import formats
from generator.values.identifiers import Addresses, Identifiers, Mask, first_counted
from generator.values.minter import UNLIMITED, Styles
from generator.values.numbering import Scatter, blocks, numbering, scatter

_DIGITS, _UPPER, _LOWER = (
    s.encode() for s in (string.digits, string.ascii_uppercase, string.ascii_lowercase)
)
_CLASSES, _HEX_CLASSES = (_DIGITS, _UPPER, _LOWER), (_DIGITS, b"ABCDEF", b"abcdef")
_OUTLINE = bytes.maketrans(b"".join(_CLASSES), b"x" * 62)
_SIGNATURE = bytes.maketrans(b"".join(_CLASSES), b"9" * 10 + b"A" * 26 + b"a" * 26)
_COUNTER = re.compile(rb"(.*?)(\d{1,17})(\D*)", re.DOTALL)
_UUID_VERSION, _UUID_VARIANT = 14, 19
#: The characters that a position never shows are ruled out if chance would leave as many out this seldom.
_UNLIKELY = 1e-3
#: What fewer values than this have in common is chance, or their own.
_SHARED = 3
_MOST_SHAPES, _MOST_SIGNATURES, _LONGEST_STEM = 64, 16, 32
#: A counter may have this share of values that are none.
_STRAYS = 0.01
#: The digits of a phone number that follow its country and area.
_SUBSCRIBER = 7
#: Unicast addresses: from 1.0.0.0 to 223.255.255.255.
_FIRST_ADDRESS, _LAST_ADDRESS = 1 << 24, (224 << 24) - 1


class _Format(NamedTuple):
    """What is known of all of a column's values."""

    classes: tuple[bytes, ...]
    check: int = checks.NONE
    phone: bool = False


class _Shape(NamedTuple):
    """Values of one length and punctuation."""

    mask: Mask
    stems: list[bytes]
    #: For when the mask is full: one that spells the stems' digits too, and how much of a stem it leaves.
    wider: tuple[Mask, int] | None


def identifiers(
    texts: pa.Array, private: bool = False, phone: bool = False, most_digits: int = 0
) -> Identifiers | Addresses:
    """The minter for distinct texts: a counter after a few stems (INV-2024-0017), or masks (7590-VHVEG).

    A private counter doesn't start again at the source's first number. `phone` says that the values are phone
    numbers, whatever they look like.
    """
    texts = texts.cast(pa.string())
    check = formats.check_scheme(texts)
    phone = not check and (phone or formats.matches(texts, formats.PHONE).mean() > 0.5)
    # A French phone number can pass for an address.
    if (dotted := formats.matches(texts, formats.IPV4)).mean() > (0.5 if phone else 0.1):
        return _addresses(texts, dotted)
    values = [_plain(value, check) for value in texts.to_pylist()]
    if formats.matches(texts, formats.MAC).mean() > 0.5:
        return _masks(values, _Format(_HEX_CLASSES), most_digits)
    digits = formats.matches(texts, r"\d{8,}").all()
    if not (check or phone or most_digits or (private and digits)) and (counter := _counter(values, private)):
        return counter
    hexadecimal = formats.matches(texts, r"[\da-fA-F:.-]{8,}").mean() > 0.9
    hexadecimal &= formats.matches(texts, r".*\d.*[a-fA-F].*").mean() > 0.3
    return _masks(values, _Format(_HEX_CLASSES if hexadecimal else _CLASSES, check, phone), most_digits)


def binary_identifiers(values: list[bytes]) -> Identifiers:
    """The minter for distinct strings of bytes, all of one length."""
    return _masks(values, _Format((bytes(range(256)),)), 0)


def _plain(value: str, check: int) -> bytes:
    """A value in ASCII, with zeros for its check digits, and an IPv6 address written out."""
    if ":" in value:
        with suppress(ValueError):
            value = ipaddress.IPv6Address(value).exploded
    if check == checks.IBAN:
        value = value[:2] + "00" + value[4:]
    elif check:
        value = value[:-1] + "0"
    return (value if value.isascii() else re.sub(r"[^\0-\x7f]", "x", value)).encode()


def _addresses(texts: pa.Array, dotted: np.ndarray) -> Addresses:
    values = texts.to_pylist()
    numbers = np.unique([int(ipaddress.IPv4Address(values[look])) for look in np.flatnonzero(dotted)])
    numbers = numbers.clip(_FIRST_ADDRESS, _LAST_ADDRESS)
    low = int(numbers[0]) & ~255  # Whole networks, so that neither end is a source address.
    size = (int(numbers[-1]) | 255) + 1 - low
    turn, below = _LAST_ADDRESS + 1 - low, low - _FIRST_ADDRESS
    scheme = Scatter(low, 1, _LAST_ADDRESS, turn, below, size, *blocks(numbers - low, size))
    rest = [values[look] for look in np.flatnonzero(~dotted)]
    others = identifiers(array_of(rest), private=True) if len(rest) > _STRAYS * len(values) else None
    return Addresses(scheme, others, np.where(dotted, -1, np.cumsum(~dotted) - 1).astype(np.int32))


def _counter(values: list[bytes], private: bool) -> Identifiers | None:
    parts = [_COUNTER.fullmatch(value) for value in values]
    found = [part for part in parts if part]
    stems, ends = Counter(part[1] for part in found), {part[3] for part in found}
    few = len(stems) <= max(1, min(3, len(values) // 5), len(values) // 10)
    # A stem never ends in a digit, so different numbers always spell different values.
    whole = not any(stem[-1:].isdigit() for stem in stems)
    if len(values) < 2 or len(found) < (1 - _STRAYS) * len(values) or len(ends) != 1 or not (few and whole):
        return None
    usual = stems.most_common(1)[0][0]
    encoded = array_of([p[1] if p and stems[p[1]] > 1 else usual for p in parts]).dictionary_encode()
    width, count = min(len(part[2]) for part in found), len(encoded.dictionary)
    padded = width * any(part[2].startswith(b"0") for part in found)
    scheme = numbering(np.unique([int(part[2]) for part in found]), private, padded)
    mask = Mask([string.digits] * width + list(ends.pop().decode()), scheme)
    styles = Styles(unwrap(encoded.indices).copy())
    stored = encoded.dictionary.view(pa.large_binary())
    return Identifiers(styles, [mask], stored, np.zeros(count, np.int32), np.arange(count, dtype=np.int32))


def _masks(values: list[bytes], format_: _Format, most_digits: int) -> Identifiers:
    groups = _by_shape(values, binary=len(format_.classes) == 1)
    shapes = [_shape([values[look] for look in looks], format_, looks is not groups[0]) for looks in groups]
    # The shape with the most room comes last, takes over from those that are full, and alone grows wider.
    ranking = sorted(range(len(shapes)), key=lambda s: ((shapes[s].wider or shapes[s])[0].capacity, -s))
    masks: list[Mask] = []
    styles: list[tuple[bytes, int, int]] = []  # A stem, a mask and a successor, or -1 for the last shape.
    of_look = np.full(len(values), -1, np.int32)
    for index in ranking:
        shape, first = shapes[index], len(styles)
        places = {stem: place for place, stem in enumerate(dict.fromkeys(shape.stems))}
        of_look[groups[index]] = [first + places[stem] for stem in shape.stems]
        onward = [first + len(places) + place if shape.wider else -1 for place in places.values()]
        styles += [(stem, len(masks), successor) for stem, successor in zip(places, onward, strict=True)]
        masks.append(shape.mask)
        if shape.wider:
            styles += [(stem[: shape.wider[1]], len(masks), -1) for stem in places]
            masks.append(shape.wider[0])
    of_look[of_look < 0] = np.resize(of_look[of_look >= 0], (of_look < 0).sum())
    stems, mask, successor = zip(*styles, strict=True)
    last = np.array(mask) == len(masks) - 1
    successors = np.where(last, np.arange(len(styles)), np.where(np.array(successor) < 0, first, successor))
    longer = max(map(len, values)) - len(values[groups[ranking[-1]][0]])
    masks[-1].padding = masks[-1].alphabets[0][-1] * longer
    stored = array_of(stems).view(pa.large_binary())
    return Identifiers(
        Styles(of_look), masks, stored, np.array(mask, np.int32), successors.astype(np.int32), most_digits
    )


def _by_shape(values: list[bytes], binary: bool) -> list[list[int]]:
    """The looks of each common shape. Letters and digits tell shapes apart unless they mix freely."""
    outlines = defaultdict(list)
    for look, value in enumerate(values):
        outlines[b"" if binary else value.translate(_OUTLINE)].append(look)
    groups = []
    for looks in outlines.values():
        signatures = defaultdict(list)
        for look in looks:
            signatures[values[look].translate(_SIGNATURE)].append(look)
        parts = sorted(signatures.values(), key=len, reverse=True)[:_MOST_SIGNATURES]
        groups += parts if len(parts[0]) >= max(_SHARED, len(looks) / 2) and not binary else [looks]
    return sorted(groups, key=len, reverse=True)[:_MOST_SHAPES]


def _shape(values: list[bytes], format_: _Format, rare: bool) -> _Shape:
    if not any(set(values[0]) & set(chars) for chars in format_.classes):
        values = [value + b"0" for value in values]
    grid = np.frombuffer(b"".join(values), np.uint8).reshape(len(values), -1)
    seen = [np.unique(line).tobytes() for line in grid.T]
    alphabets, fixed = _alphabets(values, seen, format_)
    start = _phone_stem(values[0], alphabets, seen) if format_.phone else 0
    start = start or _stem(grid, alphabets, fixed, format_.classes, rare)
    body = alphabets[start:]
    counted = start + first_counted(body)
    size, places = _places(grid[:, counted:], alphabets[counted:])
    mask = Mask(_latin(body), scatter(size, *blocks(places, size)), format_.check)
    # Once that is full, the digits at the end of the stem count too, through the stems that the source lacks.
    kept, room = start, size
    if format_.phone:
        fixed = len(re.match(rb"\+\d{1,3}\b|\+\d\d?|\W*\d|", values[0])[0])  # type: ignore[index]
    for at in range(start - 1, fixed - 1, -1):
        counts = _DIGITS if seen[at].isdigit() and _DIGITS in format_.classes else seen[at]
        if (len(counts) > 1 and not counts.isdigit()) or room * len(counts) > UNLIMITED or size > 2**40:
            break
        alphabets[at], room = counts[at == 0 and b"0" not in seen[at] :] or counts, room * len(counts)
        kept = at if counts.isdigit() else kept
    wider = None
    if kept < start:
        stems, taken = _places(grid[:, kept:start], alphabets[kept:start])
        spare = scatter(stems * size, size, np.unique(taken))
        wider = Mask(_latin(alphabets[kept:]), spare, format_.check), kept
    return _Shape(mask, [value[:start] for value in values], wider)


def _alphabets(values: list[bytes], seen: list[bytes], format_: _Format) -> tuple[list[bytes], int]:
    """What each position may hold, and how many positions at the start say what sort of value it is."""
    alphabets = list(seen)
    touched = b"".join(seen) if format_.classes == _HEX_CLASSES else b""
    for at, found in enumerate(seen):
        whole = _completed(found, format_.classes, touched)
        by_chance = comb(len(whole), len(found)) * (len(found) / len(whole)) ** len(values)
        if len(values) < _SHARED or (len(found) > 1 and by_chance > _UNLIKELY):
            alphabets[at] = whole[at == 0 and whole == _DIGITS and b"0" not in found :]
    if re.fullmatch(formats.UUID.encode(), values[0]):
        alphabets[_UUID_VERSION], alphabets[_UUID_VARIANT] = seen[_UUID_VERSION], seen[_UUID_VARIANT]
    if format_.check not in (checks.NONE, checks.IBAN):
        alphabets[-1] = seen[-1]
    fixed = {checks.LUHN: 2, checks.EAN: 3, checks.IBAN: 4}.get(format_.check, 0)
    return alphabets, fixed * (len(seen) >= 8)


def _completed(found: bytes, classes: tuple[bytes, ...], also: bytes = b"") -> bytes:
    """The characters found, with the rest of each class that they touch. Punctuation stays alone."""
    touched = set(found + also * found.isalnum())
    return bytes(sorted(set(found).union(*(chars for chars in classes if touched & set(chars)))))


def _phone_stem(value: bytes, alphabets: list[bytes], seen: list[bytes]) -> int:
    """Where the subscriber's number starts, or 0 if there is none. Its alphabets become all digits."""
    number = re.sub(formats.EXTENSION.encode() + b"$", b"", value)
    digits = [at for at in range(len(number)) if seen[at].isdigit()]
    free = digits[max(len(digits) - _SUBSCRIBER, 4 if b"+" in number else 2) :]
    if len(after := [at for at in free if at > number.find(b")")]) >= _SUBSCRIBER - 1:
        free = after
    for at in free:
        alphabets[at] = _DIGITS
    # In North America, and after many an area code, 0 and 1 don't come first.
    if free and min(seen[free[0]]) >= ord("2"):
        alphabets[free[0]] = _DIGITS[2:]
    return free[0] if free else 0


def _stem(
    grid: np.ndarray, alphabets: list[bytes], fixed: int, classes: tuple[bytes, ...], rare: bool
) -> int:
    """The length of the stems: the longest start that values share far more than chance would have them."""
    rows, width = grid.shape
    start, count, stems = fixed, 1, np.zeros(rows, np.int64)
    for at in range(min(width, _LONGEST_STEM)):
        before, (distinct, stems) = count, np.unique(stems * 256 + grid[:, at], return_inverse=True)
        count = len(distinct)
        if count > max(1, rows / 5) or (rows < _SHARED and len(alphabets[at]) > 1):
            break
        rest = [_completed(some, classes) for some in alphabets[at + 1 :] if rare or len(some) > 1]
        roomy = prod(map(len, rest)) >= 100 * rows
        if roomy and count <= 0.5 * before * len(np.unique(grid[:, at])):
            start = max(start, at + 1)
    start = next((at for at in range(start, width) if len(alphabets[at]) > 1), width)
    # A mask needs room to hide the source's values in. It takes whole classes, then digits from the stem.
    # A rare shape's values are few, yet it has to spell the serial number of any row.
    if prod(map(len, alphabets[start:])) < max(100 * rows, rare * 10**6):
        for at in range(start, width - bool(fixed)):
            if rare or len(alphabets[at]) > 1:
                alphabets[at] = _completed(alphabets[at], classes)
    for at in range(start - 1, fixed - 1, -1):
        room = prod(map(len, alphabets[start:]))
        if room >= 100 * rows or (room > 1 and alphabets[at].isalpha()):
            break
        if len(wider := _completed(alphabets[at], classes)) > 1:
            alphabets[at], start = wider[at == 0 and wider == _DIGITS and b"0" not in alphabets[at] :], at
    if start == width:
        start, alphabets[-1] = width - 1, _completed(alphabets[-1] + b"0", classes)
    return start


def _places(grid: np.ndarray, alphabets: list[bytes]) -> tuple[int, np.ndarray]:
    """How many spellings these alphabets have, and each line's place among them."""
    places = np.zeros(len(grid), np.int64)
    for alphabet, line in zip(alphabets, grid.T, strict=True):
        places = places * len(alphabet) + np.searchsorted(np.frombuffer(alphabet, np.uint8), line)
    return prod(map(len, alphabets)), places


def _latin(alphabets: list[bytes]) -> list[str]:
    return [alphabet.decode("latin-1") for alphabet in alphabets]
