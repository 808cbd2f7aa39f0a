"""Reading rules as users and model files write them."""

import re

from generator.columns import Column
from generator.columns.abilities import is_dated, is_measured, is_numeric, is_temporal
from generator.columns.time import PARTS
from generator.errors import HundredfoldError, unknown
from generator.options.notation import any_of
from generator.quoting import DOUBLE_QUOTED, unquoted
from generator.rules.combination import Combination
from generator.rules.dependency import Dependency
from generator.rules.exclusion import Exclusion
from generator.rules.formula import Product, Sum
from generator.rules.nearness import Nearness
from generator.rules.order import Order, comparable
from generator.rules.rule import Rule
from generator.rules.time_formulas import SPANS, Age, Elapsed, Part

_FORMS = (
    "'a -> b', 'a, b -> c', 'a <= b', 'c = a + b', 'c >= a + b', 'c = a * b', 'c = a * 0.2', "
    "'c = days(b - a)', 'c = age(a)', 'c = month(a)', 'a excludes b', 'together(a, b, c)' or "
    "'near(latitude, longitude, city)'"
)
_FUNCTIONS = [*PARTS, *SPANS, "age", "together", "near"]
_NUMBER = r"\d+\.?\d*(?:e[+-]?\d+)?"


class Notation:
    """Reads rules about these columns. A name may be in double quotes, and must be if it is a number."""

    def __init__(self, columns: list[Column]) -> None:
        self._columns = {column.name: column for column in columns}
        plain = any_of(name for name in self._columns if not re.fullmatch(_NUMBER, name))
        self._token = re.compile(
            rf"(?P<function>{any_of(_FUNCTIONS)}(?=\())|(?P<quoted>{DOUBLE_QUOTED})"
            rf"|(?P<name>{plain}(?!\w))|(?P<number>{_NUMBER}(?!\w))"
            r"|(?P<sign>->|[<>]=?|==?|[-+*/(),]|excludes\b)|(?P<stray>\w+|\S)"
        )

    def parse(self, text: str) -> Rule:
        """The rule, with its details learnt from the columns."""
        return self.read(text).learn()

    def read(self, text: str) -> Rule:
        """The rule as it is written, with nothing learnt."""
        shape, columns, word, constant = "", [], "", 1.0
        for token in self._token.finditer(text):
            if token["function"]:
                shape, word = shape + "F", token[0]
            elif token["number"]:
                shape, constant = shape + "N", float(token[0])
            elif token["sign"]:
                shape += token[0].replace("==", "=")
            else:
                name = unquoted(token[0]) if token["quoted"] else token[0]
                if name not in self._columns:
                    raise HundredfoldError(f"In the rule {text!r}: {unknown('column', name, self._columns)}")
                shape += "C"
                columns.append(self._columns[name])
        rule = _build(shape, columns, word, constant) if len(set(columns)) == len(columns) else None
        if rule is None:
            raise HundredfoldError(
                f"The rule {text!r} has no known form, or doesn't suit the kinds of its columns. "
                f"Write one like {_FORMS}."
            )
        return rule


def _build(shape: str, columns: list[Column], word: str, constant: float) -> Rule | None:
    """The shape has C for a column, N for a number and F for a function. Added constants are learnt."""
    if re.fullmatch(r"C(,C)*->C", shape):
        return Dependency(columns[:-1], columns[-1])
    if shape == "CexcludesC":
        return Exclusion(*columns)
    if re.fullmatch(r"F\(C(,C)+\)", shape):
        return _build_list(word, columns)
    if shape == "C=F(C)" and word == "age":
        age, birth = columns
        return Age(age, birth) if is_numeric(age) and is_dated(birth) else None
    if re.fullmatch(r"C=F\(C\)([+-]N)?", shape) and word in PARTS:
        target, moment = columns
        suits = not target.minted and (is_measured(target) or word in Part.CYCLES)
        return Part(target, word, moment) if is_dated(moment) and suits else None
    measures = [column for column in columns if is_measured(column)]
    if len(measures) < max(2, len(columns)):
        return None
    first, *rest = measures
    if re.fullmatch(r"C[<>]=?C", shape) and comparable(*measures):
        low, high = measures if "<" in shape else reversed(measures)
        return Order(low, high, strict="=" not in shape)
    if re.fullmatch(r"C=F\(C-C\)([+-]N)?", shape) and word in SPANS:
        end, start = rest
        return Elapsed(first, word, end, start) if is_temporal(end) and is_temporal(start) else None
    if re.fullmatch(r"C>?=-?C([+-]C)*([+-]N)?", shape):
        signs = [-1 if sign == "-" else 1 for sign in re.findall(r"([=+-])C", shape)]
        formula = Sum(first, list(zip(signs, rest, strict=True)), at_least=">" in shape)
        return formula if formula.factors or not formula.at_least else None
    if re.fullmatch(r"C=C([*/]C)*([*/]-?N)?", shape) and all(is_numeric(column) for column in measures):
        powers = [-1 if sign == "/" else 1 for sign in re.findall(r"([=*/])C", shape)]
        constant *= -1 if shape.endswith("-N") else 1
        scale = 1 / constant if re.search("/-?N", shape) and constant else constant
        return Product(first, list(zip(powers, rest, strict=True)), scale)
    return None


def _build_list(word: str, columns: list[Column]) -> Rule | None:
    """A rule that is a word and its columns. Minted values are new, so the source can't list them."""
    first, second, *places = columns
    if any(column.minted for column in columns):
        return None
    if word == "near" and is_numeric(first) and is_numeric(second):
        return Nearness(first, second, places)
    return Combination(columns) if word == "together" else None
