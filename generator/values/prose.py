"""Learning prose: text is cut into phrases that several owners use, and each is swapped for a like one.

Every phrase of the source goes into exactly one pool, from which its own place draws. So words and phrases
keep their frequencies, and values their lengths. A word that only one owner uses goes into none: an ordinary
word of the same language and length takes its place. Typed parts, such as addresses, are minted as such.
"""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from generator.arrays import array_of, unwrap, wrap
from generator.ordering import counted, distinct
from generator.values import formats, library
from generator.values.composer import Composer, ComposerBuilder, Piece, TemplatePart
from generator.values.minter import Styles
from generator.values.naming import MARKS
from generator.values.parts import TYPED, TYPES, Parts

#: Scripts without spaces are cut into characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"([{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{MARKS}])+(?:['\u2019](?!s\b)[a-z]{{1,2}}\b)?|^)"
    r"((?:['\u2019]s\b)?[\W_]*)"
)
_MAY_BE_TYPED = re.compile(r"@|://|www\.|\d[\d:./ -]\d|\d, \d|\d[a-fA-F]|[a-fA-F][\d:]")
#: Templates come from this many characters, spread evenly over the values.
_MOST_CHARACTERS = 2_000_000
_LONGEST_PHRASE, _LONGEST_TOKEN, _SMALLEST_POOL = 6, 40, 8
#: A value that this many rows share, such as "n/a", identifies none of them and is kept.
_STOCK_ROWS, _STOCK_SHARE = 5, 0.005
_MANY_FOLLOWERS = 8


class _Tokens(NamedTuple):
    """Words and typed parts, of all texts end to end."""

    words: list[str]
    #: The spaces and punctuation after each.
    tails: list[str]
    #: By token, the types of those that are typed parts.
    types: dict[int, str]
    #: Each token's text.
    text: np.ndarray


def prose(
    values: pa.Array, counts: np.ndarray, owners: Sequence[np.ndarray], salt: str, labels: np.ndarray
) -> Composer:
    """The minter for distinct texts that `counts` rows hold.

    Each line of `owners` numbers the texts' owners in one sense, such as their authors, and has -1 for a text
    that several have. A text is also its own owner. The texts that are `labels` stay as they are.
    """
    lengths = formats.lengths(values)
    stock = counts >= max(_STOCK_ROWS, _STOCK_SHARE * counts.sum(), 10 * np.median(counts))
    stock &= (lengths <= _LONGEST_TOKEN) & np.all([line < 0 for line in owners], axis=0)
    for look in np.flatnonzero(stock):
        stock[look] = not re.search(r"@|\d{3}|://", values[look].as_py())
    stock |= labels | formats.matches(values, r"[^\pL\pN]*")
    composed = np.flatnonzero(~stock)
    chosen = composed[:: 1 + int(lengths[composed].sum()) // _MOST_CHARACTERS]
    texts = values.take(wrap(chosen)).to_pylist()

    draft, of_look = ComposerBuilder(), np.zeros(len(values), np.int32)
    tokens = _tokens(texts)
    encoded = array_of([word.lower() for word in tokens.words]).dictionary_encode()
    parts = Parts(draft, texts, set(encoded.dictionary.to_pylist()))
    if texts:
        lines = [np.arange(len(texts)), *(_apart(line[chosen]) for line in owners)]
        templates = _templates(tokens, unwrap(encoded.indices), [line[tokens.text] for line in lines], parts)
        made = np.array([draft.template(pieces) for pieces in templates])
        # A value that the sample left out takes the template of one about as long.
        rising = np.argsort(lengths[chosen], kind="stable")
        ranks = np.argsort(np.argsort(lengths[composed], kind="stable"))
        of_look[composed], of_look[chosen] = made[rising[ranks * len(chosen) // len(composed)]], made
    of_look[stock] = [draft.literal(values[look].as_py()) for look in np.flatnonzero(stock)]
    longest = int(lengths.max())
    letters = parts.characters(string.ascii_lowercase, min(longest, 6))
    return draft.composer(Styles(of_look), salt, values.take(wrap(composed)), letters, longest)


def _apart(owners: np.ndarray) -> np.ndarray:
    """Give each text that has several owners one of its own."""
    return np.where(owners < 0, owners.max() + 1 + np.arange(len(owners)), owners)


def _tokens(texts: list[str]) -> _Tokens:
    pairs: list[tuple[str, str]] = []
    types, sizes = {}, []
    for text in texts:
        before, at = len(pairs), 0
        for found in TYPED.finditer(text) if _MAY_BE_TYPED.search(text) else ():
            pairs += [pair for pair in _WORD.findall(text[at : found.start()]) if any(pair)]
            tail = re.compile(r"[^\w(+]*").match(text, found.end())[0]  # type: ignore[index]
            types[len(pairs)], at = found.lastgroup or "", found.end() + len(tail)
            pairs.append((found[0], tail))
        pairs += [pair for pair in _WORD.findall(text[at:]) if any(pair)]
        sizes.append(len(pairs) - before)
    words, tails = [word for word, _ in pairs], [tail for _, tail in pairs]
    return _Tokens(words, tails, types, np.repeat(np.arange(len(texts)), sizes))


def _sharers(items: np.ndarray, owners: list[np.ndarray]) -> np.ndarray:
    """For each item, whether it has several owners in every sense."""
    shared = np.ones(len(items), bool)
    for line in owners:
        one = np.empty(items.max(initial=0) + 1, line.dtype)
        one[items] = line
        shared &= (np.bincount(items, line != one[items]) > 0)[items]
    return shared


def _minted(tokens: _Tokens, word: np.ndarray, shared: np.ndarray, parts: Parts) -> dict[int, list[Piece]]:
    """The pieces for each token that isn't passed on."""
    words, spelled = tokens.words, array_of(tokens.words)
    minted = {at: getattr(parts, type_)(words[at]) for at, type_ in tokens.types.items()}
    for at, what in _names(tokens, word, spelled, parts.locale):
        minted.setdefault(at, [parts.name(what, words[at])])
    # Short numbers and codes, as in "2 beds" and "1BR", are words. Longer ones identify something.
    numbered = formats.matches(spelled, r".*\pN.*")
    odd = numbered & ~formats.matches(spelled, r"\d{1,4}|\d{0,2}\pL+\d{0,2}|\w{1,4}")
    long = formats.lengths(spelled) + np.array([*map(len, tokens.tails)]) > _LONGEST_TOKEN // 4
    long[long] = [
        len((words[at] + tokens.tails[at]).encode()) > _LONGEST_TOKEN for at in np.flatnonzero(long)
    ]
    for at in np.flatnonzero(~shared | odd | long).tolist():
        if at not in minted:
            kept = not words[at] or (shared[at] and not odd[at])
            code = numbered[at] or len(words[at]) > 20
            minted[at] = [words[at]] if kept else (parts.code if code else parts.word)(words[at])
    return minted


def _names(tokens: _Tokens, word: np.ndarray, spelled: pa.Array, locale: str) -> Iterator[tuple[int, str]]:
    """First and last names: two capitalised words that are never in lower case.

    Either the first is a known name, or no dictionary has either and the first is neither common in the
    column nor followed by many different words, as an adjective among products is.
    """
    capital = formats.matches(spelled, r"\p{Lu}\p{Ll}{2,}")
    capital &= (np.bincount(word, formats.matches(spelled, r"\p{Ll}+")) == 0)[word]
    uncommon = np.bincount(word)[word] < max(20, 0.002 * tokens.text[-1])
    pairs = distinct((word[:-1].astype(np.int64) << 32 | word[1:])[np.diff(tokens.text) == 0])
    uncommon &= np.bincount(pairs >> 32, minlength=len(word))[word] < _MANY_FOLLOWERS
    for at in np.flatnonzero(capital[:-1] & capital[1:] & (np.diff(tokens.text) == 0)).tolist():
        first, last = (token.lower() for token in tokens.words[at : at + 2])
        if tokens.tails[at] != " " or f"{first} {last}" in library.known("places"):
            continue
        ordinary = library.known("labels")
        if any(first in library.known("first names", own) for own in (locale, "en")):
            named = last in library.known("last names") or last not in ordinary
        else:
            unusual = first in library.known("first names") or (uncommon[at] and first not in ordinary)
            named = unusual and last not in ordinary
        if named:
            yield from ((at, "first names"), (at + 1, "last names"))


def _cuts(word: np.ndarray, plain: np.ndarray, text: np.ndarray, owners: list[np.ndarray]) -> np.ndarray:
    """The first token of each phrase. A phrase has several owners, and ends at the rarest pair of words."""
    at = np.flatnonzero(plain)
    reach, strength, gram = np.ones(len(word), int), np.zeros(len(word), int), word[at].astype(np.int64)
    for size in range(1, _LONGEST_PHRASE):
        last = (at + size).clip(max=len(word) - 1)
        going = (at + size < len(word)) & plain[last] & (text[last] == text[at])
        _, gram, counts = counted(gram[going] * (word.max() + 1) + word[last[going]])
        shared = _sharers(gram, [line[at[going]] for line in owners])
        at, gram = at[going][shared], gram[shared]
        reach[at] += 1
        if size == 1:
            strength[at] = counts[gram]
    ends, weakest = np.arange(len(word)) + 1, strength.copy()
    for size in range(1, _LONGEST_PHRASE):
        at = np.flatnonzero(reach > size)
        at = at[strength[at + size] <= weakest[at]]
        ends[at], weakest[at] = at + size + 1, strength[at + size]
    starts, following = [0], ends.tolist()
    while (start := following[starts[-1]]) < len(word):
        starts.append(start)
    return np.array(starts)


def _templates(
    tokens: _Tokens, word: np.ndarray, owners: list[np.ndarray], parts: Parts
) -> list[list[Piece]]:
    minted = _minted(tokens, word, _sharers(word, owners), parts)
    plain = np.ones(len(word), bool)
    plain[list(minted)] = False
    starts = _cuts(word, plain, tokens.text, owners)
    stops, text = np.r_[starts[1:], len(word)], tokens.text[starts]
    whole = [word + tail for word, tail in zip(tokens.words, tokens.tails, strict=True)]
    drawn = np.flatnonzero(plain[starts])
    phrases = [
        "".join(whole[a:b]) for a, b in zip(starts[drawn].tolist(), stops[drawn].tolist(), strict=True)
    ]

    # Neighbours are told by word or type. Other minted parts count as 1, and the text's ends as 0.
    context = np.r_[np.where(plain, word + 2 + len(TYPES), 1), 0]
    context[list(tokens.types)] = [2 + list(TYPES).index(type_) for type_ in tokens.types.values()]
    before = np.where(np.diff(text, prepend=-1) != 0, 0, context[starts - 1])[drawn]
    after = np.where(np.diff(text, append=-1) != 0, 0, context[stops])[drawn]
    pools = _pools(phrases, before, after, text[drawn], tokens.text[~plain], parts.draft)

    templates: list[list[Piece]] = [[] for _ in range(text[-1] + 1)]
    for start, own in zip(starts.tolist(), text.tolist(), strict=True):
        templates[own] += [*minted[start], tokens.tails[start]] if start in minted else [next(pools)]
    return templates


def _pools(
    phrases: list[str],
    before: np.ndarray,
    after: np.ndarray,
    text: np.ndarray,
    varied: np.ndarray,
    draft: ComposerBuilder,
) -> Iterator[TemplatePart | str]:
    """Each phrase's pool: those of about its length between the same words, or else in a like place.

    `varied` are the texts that have a minted part.
    """
    spelled = array_of(phrases)
    same = unwrap(spelled.dictionary_encode().indices) if phrases else np.empty(0, int)
    # A phrase that runs into the next word, as with a bracket, only stands in for one that does.
    place = (before == 0) + 2 * (after == 0) + 4 * formats.matches(spelled, r".*[\pL\pN]")
    like = place + 8 * np.rint(5 * np.log(formats.lengths(spelled))).astype(np.int64)
    contexts = [(before << 24 | after) << 10 | like, before << 10 | like, after << 10 | like, like, place]
    pool = _pooled(contexts)
    # A text whose pools each hold one phrase would only come out as it went in.
    fixed = ~np.isin(text, np.r_[varied, text[_sharers(pool, [same])]])
    pool[fixed] = pool.max(initial=0) + 1 + _pooled([context[fixed] for context in contexts[3:]])

    order = np.lexsort((same, pool))
    made: dict[int, TemplatePart | str] = {}
    for members in np.split(order, np.flatnonzero(np.diff(pool[order])) + 1) if phrases else ():
        # Sorted, so that a pool's order says nothing of the texts that its phrases came from.
        words = sorted(phrases[member] for member in members.tolist())
        made[pool[members[0]]] = words[0] if words[0] == words[-1] else draft.pool(words)
    return map(made.__getitem__, pool.tolist())


def _pooled(contexts: list[np.ndarray]) -> np.ndarray:
    """Number the phrases by their first context. Those in too small a group try again with the next."""
    pools, waiting = np.zeros(len(contexts[0]), np.int64), np.arange(len(contexts[0]))
    for turn, context in enumerate(contexts):
        _, group, sizes = counted(context[waiting])
        pools[waiting] = len(contexts) * group + turn
        waiting = waiting[sizes[group] < _SMALLEST_POOL]
    return pools


def urls(values: pa.Array, unique: bool, salt: str) -> Composer:
    """The minter for distinct URLs. The words of their paths stay where several have them."""
    texts = values.take(wrap(np.arange(0, len(values), 1 + len(values) // 5000))).to_pylist()
    words = [set(re.findall(r"[^\W\d_]+", text.lower())) for text in texts]
    every, counts = np.unique([word for some in words for word in some], return_counts=True)
    shared, draft = set(every[counts >= max(3, len(texts) / 50)].tolist()), ComposerBuilder()
    parts = Parts(draft, texts, set(every.tolist()))
    made = [
        draft.template(parts.url(t, True, shared, unique))
        for t in texts
        if re.fullmatch(formats.URL + ".?", t)
    ]
    letters = ["https://", *parts.characters(string.ascii_lowercase, 16), ".", parts.domain]
    of_look = np.resize(np.array(made or [draft.template(letters)], np.int32), len(values))
    return draft.composer(Styles(of_look), salt, values, letters)
