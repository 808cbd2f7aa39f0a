"""What a column's texts are like: the evidence from which recognition decides."""

import re
from collections import Counter
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import is_text, wrap
from generator.columns.category import Category
from generator.values import formats, library, naming

#: Text is nearly unique if it has this many values per row.
NEARLY_UNIQUE = 0.5
#: Values are widely shared if each has this many rows on average.
WIDELY = 20
#: An identifier grows if it has this many values. Fewer are a fixed set, such as stores or plans.
MANY_IDS = 50
#: With this many rows to a value, it takes a known name or a header to show that it is a person.
EVERYONES = 200
#: Fewer values than the first show nothing by their spelling, and fewer than the second no weaker pattern.
FEWEST, _SEVERAL = 3, 5
_SAMPLE = 2000
#: Many words in lower case, a full stop after a few or after a script that has no case, or sheer length.
_RUNNING = (
    r"(?:.*\s\p{Ll}){4}.*|(?:\S+\s+){2,}\p{Ll}+[.!?].*|.*[\p{Lo}\pM\s]{8}[.!?\x{3002}\x{964}]"
    r"|.*[^\x00-\x{2dff}]{12}.*|.{120}.*"
)
#: Whatever else a value holds, these make it someone's own.
IDENTIFYING = (
    rf".*(?:{formats.EMAIL}|\+\d[\d ()-]{{8}}|\d{{3}}\)?[ .-]\d{{2,3}}[ .-]\d{{4}}|[1-9]\d{{7}}[1-9]).*"
)


def has_text(array: pa.Array) -> bool:
    type_ = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    return is_text(type_) and array.null_count < len(array)


class Strings:
    """An even sample of a column's distinct texts, without those that are blank.

    The library's lists are only read for texts whose shape leaves a doubt.
    """

    def __init__(self, column: Category) -> None:
        self.name, self.distinct, self.rows = column.name, column.distinct, int(column.present.sum())
        chosen = np.arange(column.nullable, len(column.levels), 1 + column.distinct // _SAMPLE)
        values = column.values.take(wrap(column.levels[chosen])).cast(pa.string())
        filled = formats.matches(values, r".*[\pL\pN].*")
        self.values, self.counts = values.filter(wrap(filled)), column.counts[chosen][filled]
        blanks = column.counts[chosen][~filled].sum()
        # One stock value, such as "none", says nothing of how widely the others are shared.
        stock = self.counts.max(initial=0) * (len(self.counts) > 5 and self.counts.max() > 0.3 * self.rows)
        self.rows_per_value = (self.rows - blanks - stock) / max(
            1, self.distinct - (~filled).sum() - bool(stock)
        )
        self.unique = self.distinct == self.rows >= 2
        self.nearly_unique = self.rows_per_value * NEARLY_UNIQUE < 1
        self.widely_shared = self.rows_per_value >= WIDELY

    def share(self, pattern: str) -> float:
        """Of the texts, those that match as a whole."""
        return float(formats.matches(self.values, pattern).mean()) if len(self.values) else 0.0

    @cached_property
    def one_shape(self) -> bool:
        """Whether nearly all have the same punctuation in the same order, and much the same length."""
        shapes = pc.replace_substring_regex(self.values, r"[\pL\d]+", "x")
        alike = pc.max(shapes.value_counts().field("counts")).as_py() >= 0.9 * len(shapes)
        return bool(alike and np.ptp(np.quantile(formats.lengths(self.values), [0.05, 0.95])) <= 4)

    @cached_property
    def texts(self) -> list[str]:
        """In lower case, and cut short."""
        return [text.lower().strip() for text in pc.utf8_slice_codeunits(self.values, 0, 300).to_pylist()]

    @cached_property
    def words(self) -> list[list[str]]:
        """Of each text, without particles and titles."""
        return [
            [word for word in re.findall(r"[^\W\d_]{2,}", text) if word not in naming.FILLERS]
            for text in self.texts
        ]

    def listed(self, what: str) -> float:
        """The share of the texts that one of the library's lists has."""
        known = library.unaccented(what)
        return float(np.mean([library.without_accents(text) in known for text in self.texts]))

    @cached_property
    def ordinary(self) -> float:
        """The share of the texts that have a word of the dictionary which is no one's first name."""
        labels, given = library.known("labels"), library.known("first names", "en")
        return float(np.mean([any(w in labels and w not in given for w in some) for some in self.words]))

    @cached_property
    def unusual(self) -> float:
        """The share of the texts that have a word which is neither in the dictionary nor a place."""
        labels, places = library.known("labels"), library.known("places")
        odd = [any(len(w) > 3 and w not in labels and w not in places for w in some) for some in self.words]
        return float(np.mean(odd))

    @cached_property
    def sentences(self) -> bool:
        """Whether they are running text, rather than names of things."""
        return self.share(_RUNNING) > 0.4

    @cached_property
    def mention_people(self) -> bool:
        """Whether many have a name among words in lower case: a first name or no word, then another."""
        pairs = [
            re.findall(r"\b(?=([A-Z][a-z]+) ([A-Z][a-z]+))", text) if re.search(r"\b[a-z]{2,}", text) else []
            for text in self.values[:200].to_pylist()
        ]
        if sum(map(bool, pairs)) <= 0.3 * len(pairs):
            return False
        given, labels = library.known("first names"), library.known("labels")
        lowered = ([(first.lower(), last.lower()) for first, last in some] for some in pairs)
        named = [any(a in given or not {a, b} & labels for a, b in some) for some in lowered]
        return sum(named) > 0.3 * len(pairs)

    @property
    def is_small_set(self) -> bool:
        """Whether there are few values, which many rows share."""
        return self.widely_shared and (
            self.distinct < 20 or (self.distinct < 50 and self.rows_per_value > EVERYONES)
        )

    @property
    def unrelated(self) -> bool:
        """Whether they start as differently as if they were drawn at random, and aren't everyone's."""
        starts = {text[:3] for text in self.texts[:50]}
        varied = self.distinct >= _SEVERAL and len(starts) >= 0.7 * len(self.texts[:50])
        return varied and self.rows_per_value <= EVERYONES

    @property
    def look_drawn(self) -> bool:
        """Whether codes seem drawn at random. Model numbers share long parts, and are full of 0s and 1s."""
        codes = [re.sub(r"[\W_]", "", text) for text in self.texts[:50]]
        shared = next((at for at, line in enumerate(zip(*codes, strict=False)) if len({*line}) > 1), 0)
        stems = [{code[at : at + 4] for at in range(shared, len(code) - 3)} for code in codes]
        counts = Counter(stem for some in stems for stem in some)
        own = sum(bool(some) and all(counts[stem] == 1 for stem in some) for some in stems)
        digits = re.findall(r"\d", "".join(code[shared:] for code in codes))
        round_ = sum(digit in "01" for digit in digits) >= 0.4 * len(digits)
        return len(codes) >= FEWEST and own >= 0.7 * len(codes) and not round_
