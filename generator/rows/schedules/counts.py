"""How many rows the output has, in all and in each class."""

import math
import re
from fractions import Fraction

from generator.errors import HundredfoldError, unknown
from generator.model.table_model import TableModel
from generator.options.base import MOST_ROWS, parse_count
from generator.options.notation import clauses
from generator.options.rows import RowOptions


def asked_rows(model: TableModel, options: RowOptions) -> int | None:
    """The row count that `rows` or `scale` gives."""
    if options.scale is None:
        return options.rows
    rows = round(options.scale * model.facts.rows_at_scale_one)
    if not 1 <= rows <= MOST_ROWS:
        raise HundredfoldError(
            f"A scale of {options.scale:g} gives {rows:,} rows. Choose one that gives 1 to {MOST_ROWS:,}."
        )
    return rows


def class_totals(
    model: TableModel, spec: str | dict[str, str], rows: int | None, keep_source: bool
) -> list[int]:
    """The final count of each class, kept source rows included."""
    sizes = model.facts.class_sizes
    if spec != "keep" and model.options.target is None:
        raise HundredfoldError("--classes needs the column of classes. Name it with --target.")
    if spec == "balanced" and rows is None and keep_source:
        return [max(sizes) * (size > 0) for size in sizes]
    if spec in ("keep", "balanced"):
        return _apportion(_needed(rows), [Fraction(size if spec == "keep" else size > 0) for size in sizes])
    amounts = _amounts(spec, model.facts.class_labels, sizes)
    named = [amounts.get(code, Fraction(0)) for code in range(len(sizes))]
    total = sum(named, Fraction(0))
    if any(amount.denominator > 1 for amount in named) or total <= 1 < (rows or 0):
        if abs(total - 1) > Fraction(11, 1000):
            raise HundredfoldError(
                f"The shares of the classes add up to {float(total):g}. Make them add up to 1."
            )
        return _apportion(_needed(rows), named)
    unnamed = [Fraction(size * (code not in amounts)) for code, size in enumerate(sizes)]
    rest = int(sum(unnamed)) * keep_source if rows is None else rows - int(total)
    if rest < 0 or (rest and not any(unnamed)) or not 1 <= total + rest <= MOST_ROWS:
        raise HundredfoldError(
            f"The counts of the classes add up to {int(total):,}, which doesn't fit the size of the output. "
            "Change them, or leave out --rows and --scale."
        )
    return [int(count) + more for count, more in zip(named, _apportion(rest, unnamed), strict=True)]


def _needed(rows: int | None) -> int:
    if rows is None:
        raise HundredfoldError(
            "Say how many rows to make, with --rows (such as 10M) or --scale (such as 100)."
        )
    return rows


def _amounts(spec: str | dict[str, str], labels: list[str], sizes: list[int]) -> dict[int, Fraction]:
    if isinstance(spec, str):
        # A class may have a comma in its name, or be called <=50K, but an amount ends each part.
        read = clauses(spec.strip(), labels, "=", r"[^=,]+(?:,\d{3}(?=,|$))*", ",")
        parts = [(label, amount) for label, _, amount in read]
        if not parts:
            raise HundredfoldError(
                f"--classes can't be {spec!r}. Write keep, balanced, or a list like yes=0.3,no=0.7."
            )
    else:
        parts = list(spec.items())
    codes = {labels[code]: code for code, size in enumerate(sizes) if size}
    loose = {label.lower().removesuffix(".0"): code for label, code in codes.items()} | codes
    amounts = {}
    for label, amount in parts:
        if (code := loose.get(label, loose.get(label.lower().removesuffix(".0")))) is None:
            raise unknown("class", label, codes)
        amounts[code] = _amount(label, amount.strip())
    return amounts


def _amount(label: str, text: str) -> Fraction:
    if re.fullmatch(r"(\d+\.?\d*|\.\d+)%|0?\.\d+|\d(\.\d+)?e-\d\d?|\d+/[1-9]\d*", text):
        return Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    try:
        return Fraction(parse_count(text))
    except ValueError:
        raise HundredfoldError(
            f"The class {label!r} can't have {text!r}. Give a share (0.3) or a count (10k)."
        ) from None


def _apportion(total: int, weights: list[Fraction]) -> list[int]:
    """Whole numbers in these proportions that add up to the total, by largest remainder."""
    quotas = [total * weight / (sum(weights) or 1) for weight in weights]
    counts = [math.floor(quota) for quota in quotas]
    for index in sorted(range(len(counts)), key=lambda index: counts[index] - quotas[index])[
        : total - sum(counts)
    ]:
        counts[index] += 1
    return counts
