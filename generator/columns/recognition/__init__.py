"""Deciding each column's kind, and saying why."""

from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import is_number, wrap
from generator.columns import names
from generator.columns.category import Category
from generator.columns.coded_time import clock, datecode
from generator.columns.column import Column
from generator.columns.links import count_pairs, fixes
from generator.columns.minted import Entity, Key, Minted, Text
from generator.columns.number import number
from generator.columns.recognition.documents import holds_only_labels, is_bytes, is_document
from generator.columns.recognition.minters import prepare_minters
from generator.columns.recognition.number_kinds import as_amount, convincing_clock, guess_number
from generator.columns.recognition.persons import further_roles
from generator.columns.recognition.roles import role_of
from generator.columns.recognition.strings import WIDELY, Strings, has_text
from generator.columns.recognition.text_kinds import guess_text
from generator.columns.time import time
from generator.columns.written_time import written_moment
from generator.errors import HundredfoldError, unknown
from generator.threads import in_order
from generator.values.people import Role

#: The columns of a longer table are read side by side.
_LONG_TABLE = 100_000
_MAKERS: dict[str, Callable[[str, pa.Array, str], Column | None]] = {
    "category": Category,
    "number": number,
    "time": lambda name, array, why: time(name, array, why) or written_moment(name, array, why),
    "clock": clock,
    "datecode": datecode,
    "key": lambda name, array, why: Key(name, array, why) if Key.can_hold(array) else None,
    "entity": lambda name, array, why: Entity(name, array, why) if Entity.can_hold(array) else None,
    "text": lambda name, array, why: _text(name, array, why),
}


def recognise(
    table: pa.Table,
    kinds: Mapping[str, str] = {},
    grow: Mapping[str, bool] = {},
    ordered: Mapping[str, Sequence[str]] = {},
    known_roles: Mapping[str, Role] = {},
) -> list[Column]:
    """Read each column as the user says, and otherwise as its type, values and name suggest.

    `known_roles` are those of columns that `kinds` makes text, where another table shows them.
    """
    for name in (*kinds, *grow, *ordered):
        if name not in table.column_names:
            raise unknown("column", name, table.column_names)
    arrays = {name: table[name].combine_chunks() for name in table.column_names}

    def alone(name: str) -> Column:
        if name in ordered:
            return Category(name, arrays[name], "in the order given", ordered[name])
        if name in kinds:
            return _of_kind(kinds[name], name, arrays[name], "as told")
        return _told_to_grow(_guess(name, arrays[name]), arrays[name], grow.get(name))

    columns = list(in_order(alone, arrays, None if len(table) > _LONG_TABLE else 1))
    settled = {*kinds, *grow, *ordered}
    columns = [as_amount(column, arrays[column.name], columns) for column in columns]
    roles = _roles(columns, settled) | dict(known_roles)
    columns = [Text(c.name, arrays[c.name], roles[c.name].value) if _newly(c, roles) else c for c in columns]
    for follow in (_as_owner, _as_part, _as_detail):
        growing = [column for column in columns if isinstance(column, Minted) and not column.per_row]
        columns = [c if c.name in settled else follow(c, arrays[c.name], growing) for c in columns]
    prepare_minters(columns, roles, recognise)
    return columns


def _roles(columns: list[Column], settled: set[str]) -> dict[str, Role]:
    """What each column of text says of a person, unless the user has said that it is something else."""
    texts = [
        column
        for column in columns
        if isinstance(column, Category) and column.distinct and has_text(column.values) and not column.ranked
        if column.kind == "text" or column.name not in settled
    ]
    roles = {c.name: role for c in texts if c.kind == "text" and (role := role_of(Strings(c)))}
    roles |= {c.name: Role.COMPANY for c in texts if c.reason == "as told" and names.is_company(c.name)}
    candidates = [column for column in texts if not names.is_identifier(column.name)]
    while further := further_roles(candidates, roles):
        roles |= further
    return roles


def _newly(column: Column, roles: dict[str, Role]) -> bool:
    """Whether only other columns showed that this one describes a person."""
    return column.name in roles and column.reason not in (roles[column.name], "as told")


def as_kind(kind: str, name: str, array: pa.Array, reason: str = "as told") -> Column:
    """One column of a given kind, with no table around it."""
    (column,) = recognise(pa.table({name: array}), {name: kind})
    column.reason = reason
    return column


def _of_kind(kind: str, name: str, array: pa.Array, reason: str) -> Column:
    if column := _MAKERS[kind](name, array, reason):
        return column
    raise HundredfoldError(
        f"The column {name!r} holds {array.type} values that can't be read as {kind}. Choose another kind."
    )


def _told_to_grow(column: Column, array: pa.Array, grow: bool | None) -> Column:
    if grow and not isinstance(column, Entity | Text):
        prose = isinstance(column, Category) and has_text(array) and Strings(column).share(r".*\s.*") > 0.5
        return _of_kind("text" if prose else "entity", column.name, array, "told to grow")
    if grow is False and isinstance(column, Entity | Text):
        return Category(column.name, array, "told not to grow")
    return column


def _guess(name: str, array: pa.Array) -> Column:
    if moment := _MAKERS["time"](name, array, "a date or time"):
        return moment
    if measure := number(name, array, "a number"):
        return guess_number(measure, array)
    column = Category(name, array, "labels")
    if not column.distinct or column.ranked:
        return column
    if not has_text(array) and Key.can_hold(array) and _are_identifiers(column):
        return (Key if column.distinct == column.present.sum() else Entity)(name, array, "identifiers")
    if is_document(values := column.values.take(wrap(column.levels[column.nullable :]))):
        return _guess_document(column, values, array)
    if not has_text(array):
        return column
    if not names.is_identifier(name) and not names.is_code(name) and (times := convincing_clock(name, array)):
        return times
    kind, column.reason = guess_text(Strings(column))
    return column if kind == "category" else _of_kind(kind, name, array, column.reason)


def _are_identifiers(column: Category) -> bool:
    """For 16 bytes, and for whole numbers that are too long to reckon with."""
    if not is_number(column.values.type) or (names.is_identifier(column.name) and column.counts.max() == 1):
        return True
    numbers = [int(value) for value in column.values[:2000].to_pylist()]
    return max(numbers) - min(numbers) > 10**6 and sum(n % 10 == 0 for n in numbers) < 0.6 * len(numbers)


def _guess_document(column: Category, values: pa.Array, array: pa.Array) -> Column:
    counts = column.counts[column.nullable :]
    if is_bytes(values):
        short = pc.max(pc.binary_length(getattr(values, "storage", values))).as_py() <= 3
        return column if short else Text(column.name, array, "bytes")
    if counts.mean() >= WIDELY and holds_only_labels(values, counts, recognise):
        return column
    return Text(column.name, array, "documents, made field by field")


def _text(name: str, array: pa.Array, reason: str) -> Text | None:
    column = Text(name, array, reason)
    return column if column.distinct and (has_text(array) or is_document(column.values)) else None


def is_small_identifier(column: Column, array: pa.Array) -> bool:
    """Whether a column is named like an identifier, and is a category only for having few values."""
    name = column.name
    named = (names.is_identifier(name) or names.is_numbered(name)) and not names.is_place(name)
    return (
        column.kind == "category" and named and not names.is_classification(name) and Entity.can_hold(array)
    )


def _as_part(column: Column, array: pa.Array, growing: list[Minted]) -> Column:
    """An identifier must grow if each of its values belongs to one entity, as a session does to its user."""
    if is_small_identifier(column, array) and column.present.sum() >= 2 * column.distinct:
        for owner in growing:
            if owner.identifies and owner.distinct > 1 and _pairs_with(column, owner):
                return Entity(column.name, array, f"an identifier that belongs to one {owner.name}")
    return column


def _as_owner(column: Column, array: pa.Array, growing: list[Minted]) -> Column:
    """An identifier with few values must grow if its e-mail addresses do, or each would get many."""
    if is_small_identifier(column, array):
        for detail in growing:
            if detail.distinct >= max(2, 0.8 * column.distinct) and _pairs_with(column, detail):
                return Entity(column.name, array, f"an identifier with its own {detail.name}")
    return column


def _as_detail(column: Column, array: pa.Array, growing: list[Minted]) -> Column:
    """Text of which each value has one owner is no label, however many rows repeat it."""
    name = column.name
    if not (isinstance(column, Category) and column.kind == "category" and has_text(array)):
        return column
    for owner in growing:
        if column.distinct >= max(3, 0.8 * owner.distinct) and _pairs_with(owner, column):
            values = Strings(column)
            if column.reason not in ("labels", "descriptions") or values.share(".{4,}") < 0.8:
                break
            public = names.is_place(name) or names.is_label(name) or values.listed("places") >= 0.4
            if not public and (values.sentences or values.ordinary < 0.5):
                return Text(name, array, f"each {owner.name} has its own")
    return column


def _pairs_with(given: Column, fixed: Column) -> bool:
    """Whether most given values have a value of the other column, and hardly any has two."""
    return count_pairs(given, fixed) >= 0.8 * given.distinct and fixes(given, fixed, 0.05)
