"""Filling templates with words, and choosing the people whom they name."""

import numpy as np
from numpy import uint32, uint64

from generator.kernels.hashing import below, mix
from generator.kernels.instructions import SLACK, append, load, store, trailing_zeros
from generator.kernels.jit import inlined, kernel

#: A part of a template takes one of `size` words, which lie `stride` bytes apart from `start` on. Each is a
#: byte that gives its length, and then its text. `field` says how the word is chosen.
PART = np.dtype([("start", uint32), ("size", uint32), ("stride", uint32), ("field", uint32)])
#: The fields: any word; the serial number in place of a word; then what belongs to the row's person.
ANY, SERIAL, FIRST, LAST, MIDDLE, OTHER_FIRST, OTHER_LAST, TITLE, STREET, CITY, FIELDS = range(11)
#: The most digits in a serial number.
SERIAL_WIDTH = 24
#: The most bytes in one word.
LONGEST_WORD = 255
#: Values are drawn and tested so many at a time.
BLOCK = 256
#: One try at a row's value, whose text lies from `start` to `stop`.
_DRAFT = np.dtype([("row", uint64), ("template", uint64), ("seed", uint64), ("start", "i8"), ("stop", "i8")])
#: Each template's first part, the parts and the words' bytes.
Templates = tuple[np.ndarray, np.ndarray, np.ndarray]
#: A Bloom filter of values to avoid, the most characters in a value, and how many templates keep to both.
Limits = tuple[np.ndarray, int, int]
#: What `choose_words` wrote, and each row's serial number.
Fields = tuple[np.ndarray, np.ndarray]
_OWN_TRIES, _ANY_TRIES, _MOST_TRIES = 4, 24, 200
#: Of a congruential generator, whose high bits are good and cost less than a hash.
_MULTIPLIER = uint64(0xD1342543DE82EF95)
_EIGHT, _ZEROS = uint64(10**8), uint64(0x3030303030303030)
_QUADS = np.frombuffer("".join(f"{number:04}" for number in range(10_000)).encode(), uint32)


@inlined
def _eight_digits(number: uint64) -> uint64:
    """As bytes, the first lowest."""
    return uint64(_QUADS[number // uint64(10**4)]) | uint64(_QUADS[number % uint64(10**4)]) << uint64(32)


@inlined
def _write_number(out: np.ndarray, at: int, number: uint64) -> int:
    """Write a positive number in decimal, eight digits at a time."""
    high, low = number // _EIGHT, number % _EIGHT
    top, middle = high // _EIGHT, high % _EIGHT
    digits = _eight_digits(top if top else middle if middle else low)
    zeros = np.int64(trailing_zeros(digits ^ _ZEROS)) >> 3
    store(out, at, digits >> uint64(8 * zeros))
    at += 8 - int(zeros)
    store(out, at, _eight_digits(middle))
    at += 8 if top else 0
    store(out, at, _eight_digits(low))
    return at + (8 if high else 0)


@inlined
def _mark(data: np.ndarray, at: int, stop: int, size: int) -> tuple[uint64, uint64]:
    """A string's entry in a Bloom filter of this size, and its three bits there."""
    state = uint64(stop - at)
    while at + 8 <= stop:  # The product doesn't depend on the state, so several are worked out at once.
        product = load(data, at) * _MULTIPLIER
        state, at = (state << uint64(23) | state >> uint64(41)) + (product ^ product >> uint64(32)), at + 8
    return _bits(mix(state, load(data, at) & (uint64(1) << uint64(8 * (stop - at))) - uint64(1)), size)


@inlined
def _bits(digest: uint64, size: int) -> tuple[uint64, uint64]:
    bits = uint64(0)
    for shift in (0, 6, 12):
        bits |= uint64(1) << (digest >> uint64(shift) & uint64(63))
    return below(digest, uint64(size)), bits


@inlined
def _is_too_long(text: np.ndarray, start: int, stop: int, longest: int) -> bool:
    """In characters."""
    characters = stop - start
    for at in range(uint64(start), uint64(stop if characters > longest else start)):
        characters -= text[at] & 0xC0 == 0x80
    return characters > longest


@inlined
def _shortened(text: np.ndarray, start: int, stop: int, longest: int) -> int:
    """Where a string ends without the words that take it past this many bytes. Its first word stays."""
    if stop - start <= longest:
        return stop
    cut = start + longest
    while cut > start and text[cut] != ord(" "):
        cut -= 1
    return cut if cut > start else stop


@inlined
def _fill(
    templates: Templates, fields: Fields, draw: tuple[uint64, uint64, uint64], out: np.ndarray, at: int
) -> tuple[int, uint64]:
    """Write the text of a row, a template and a seed. Returns its end (-1 for no room) and the next seed."""
    (firsts, parts, data), (people, serials), (row, own, seed) = templates, fields, draw
    one, full = uint64(1), len(out) - LONGEST_WORD - SLACK
    for k in range(uint64(firsts[own]), uint64(firsts[own + one])):
        size, field = uint64(parts[k].size), uint64(parts[k].field)
        if at > full:
            return -1, seed
        if field == SERIAL:
            at = _write_number(out, at, uint64(serials[row] + 1))
            continue
        if field == ANY:
            seed = seed * _MULTIPLIER + one
            index = below(seed, size)
        else:
            index = min(uint64(people[field, row]), size - one)
        word = uint64(parts[k].start) + index * uint64(parts[k].stride)
        at = append(out, at, data, np.int64(word) + 1, np.int64(data[word]))
    return at, seed


@inlined
def _keep_refused(limits: Limits, tries: int, drafts: np.ndarray, text: np.ndarray) -> int:
    """Move the drafts that break the limits to the front, and count them.

    No branch waits for the Bloom filter, so many of its entries are on their way from memory at once.
    """
    (taken, longest, limited), count = limits, uint64(0)
    for d in range(uint64(len(drafts))):
        start, stop = drafts[d].start, drafts[d].stop
        entry, bits = _mark(text, start, stop, len(taken))
        is_refused = (taken[entry] & bits == bits) | _is_too_long(text, start, stop, longest)
        drafts[count].row, drafts[count].seed = drafts[d].row, drafts[d].seed
        drafts[count].template = own = drafts[d].template
        count += uint64(is_refused & ((own < limited) | (tries > 0)))
    return int(np.int64(count))


@inlined
def _in_order(text: np.ndarray, begin: int, end: int, starts: np.ndarray, stops: np.ndarray) -> int:
    """Put some strings of `text[begin:end]` end to end from `begin` on, and change `starts` to match.

    They go by way of the room past `end`. Returns where they end, or -1 if that room is too small.
    """
    at = spare = end + SLACK
    if spare + (end - begin) + SLACK > len(text):
        return -1
    for k in range(len(starts)):
        start, starts[k] = starts[k], begin + at - spare
        at = append(text, at, text, start, stops[k] - start)
    return int(append(text, begin, text, spare, at - spare))


@kernel
def compose(
    templates: Templates,
    fields: Fields,
    seeds: np.ndarray,
    template: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> int:
    """Fill in one template for each seed, and return the bytes used, or -1 if `out` has too little room."""
    at = 0
    for row in range(uint64(len(seeds))):
        offsets[row] = at
        at, _ = _fill(templates, fields, (uint64(row), uint64(template[row]), seeds[row]), out, at)
        if at < 0:
            break
    return at


@kernel
def compose_within(
    limits: Limits,
    templates: Templates,
    fields: Fields,
    seeds: np.ndarray,
    template: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> int:
    """As `compose`, but a value that breaks the limits is drawn again.

    It comes from its own template, then from any that is subject to them, then from the last of all.
    A block's later drafts go after its first ones, and the accepted ones are then put in order.
    """
    (_, longest, limited), last = limits, uint64(len(templates[0]) - 2)
    drafts, starts, stops = np.empty(BLOCK, _DRAFT), np.empty(BLOCK, np.int64), np.empty(BLOCK, np.int64)
    at = 0
    for first in range(0, len(seeds), BLOCK):
        count = waiting = min(BLOCK, len(seeds) - first)
        for d in range(count):
            drafts[d].row, drafts[d].seed, drafts[d].template = (
                first + d,
                seeds[first + d],
                template[first + d],
            )
        begin, tries = at, 0
        while waiting:
            for d in range(waiting):
                drafts[d].start, draw = at, (drafts[d].row, drafts[d].template, drafts[d].seed)
                at, drafts[d].seed = _fill(templates, fields, draw, out, at)
                if at < 0:
                    return -1
                is_cut = 2 * _OWN_TRIES < tries < _MOST_TRIES
                drafts[d].stop = _shortened(out, drafts[d].start, at, longest) if is_cut else at
                place = drafts[d].row - uint64(first)
                starts[place], stops[place] = drafts[d].start, drafts[d].stop
            waiting = _keep_refused(limits, tries, drafts[:waiting], out) if tries < _MOST_TRIES else 0
            for d in range(waiting):
                drafts[d].seed = seed = mix(drafts[d].seed, uint64(tries))
                if tries >= _OWN_TRIES:
                    drafts[d].template = below(seed, uint64(limited)) if tries < _ANY_TRIES else last
            tries += 1
        if tries > 1:
            at = _in_order(out, begin, at, starts[:count], stops)
        if at < 0:
            return -1
        offsets[first : first + count] = starts[:count]
    return at


@kernel
def add_strings(taken: np.ndarray, starts: np.ndarray, data: np.ndarray) -> None:
    """Enter strings in a Bloom filter."""
    for i in range(len(starts) - 1):
        entry, bits = _mark(data, starts[i], starts[i + 1], len(taken))
        taken[entry] |= bits


@kernel
def add_pairs(taken: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> None:
    """Enter pairs of a first and a last name, by their places in the lists, in a Bloom filter."""
    for i in range(len(firsts)):
        entry, bits = _bits(mix(uint64(firsts[i]) << uint64(32), uint64(lasts[i])), len(taken))
        taken[entry] |= bits


@kernel
def choose_people(
    key: uint64,
    serials: np.ndarray,
    genders: np.ndarray,
    languages: np.ndarray,
    women: float,
    ranges: np.ndarray,
    taken: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each serial, a seed from which all of a person's fields follow, and the person's cohort.

    A cohort is `2 * language + gender`, with 0 for women. An unknown language (-1) is the first, and an
    unknown gender is drawn. `ranges[cohort, field]` is the start and size of the cohort's words in that
    field's list. No person has a pair of names that is in the Bloom filter `taken`.
    """
    persons, cohorts = np.empty(len(serials), uint64), np.empty(len(serials), np.int32)
    threshold, tries = uint64(women * 2**32), _MOST_TRIES if len(taken) else 0
    for i in range(len(serials)):
        seed = mix(key, uint64(serials[i]))
        gender = genders[i] if genders[i] >= 0 else np.int32(seed & uint64(2**32 - 1) >= threshold)
        cohort = 2 * max(languages[i], 0) + gender
        for _ in range(tries):
            first = below(mix(seed, uint64(FIRST)), uint64(ranges[cohort, FIRST, 1]))
            last = below(mix(seed, uint64(LAST)), uint64(ranges[cohort, LAST, 1]))
            first, last = first + uint64(ranges[cohort, FIRST, 0]), last + uint64(ranges[cohort, LAST, 0])
            entry, bits = _bits(mix(first << uint64(32), last), len(taken))
            if taken[entry] & bits != bits:
                break
            seed = mix(seed, uint64(FIELDS))
        persons[i], cohorts[i] = seed, cohort
    return persons, cohorts


@kernel
def choose_words(persons: np.ndarray, cohorts: np.ndarray, ranges: np.ndarray, out: np.ndarray) -> None:
    """Write each person's place in each field's list, as `out[field, person]`. Empty lists are left out."""
    for field in range(FIRST, FIELDS):
        starts, sizes, line = ranges[:, field, 0].copy(), ranges[:, field, 1].copy(), out[field]
        if not sizes.any():
            continue
        for i in range(len(persons)):  # A loop with no look-up runs on vectors.
            line[i] = mix(persons[i], uint64(field)) >> uint64(32)
        for i in range(len(persons)):
            cohort = uint64(cohorts[i])
            line[i] = uint64(starts[cohort]) + below(uint64(line[i]) << uint64(32), uint64(sizes[cohort]))
