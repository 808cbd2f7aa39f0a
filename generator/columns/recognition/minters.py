"""Telling each minted column how to learn its minter, with what the rest of its table says."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pyarrow as pa

from generator.columns import names
from generator.columns.column import Column
from generator.columns.links import group_of_levels
from generator.columns.minted import Entity, Text
from generator.columns.recognition.documents import Recognise, is_document, learn_documents
from generator.columns.recognition.persons import countries, find_persons
from generator.columns.recognition.strings import IDENTIFYING, Strings
from generator.columns.recognition.text_kinds import reason_to_copy
from generator.columns.time import DAY, Moment
from generator.values import formats
from generator.values.identifiers import Identifiers
from generator.values.minter import Guide, Minter, Periods, Styles
from generator.values.people import Role
from generator.values.postal_codes import postal_codes
from generator.values.prose import prose, urls

#: An entity with fewer values is a group, such as a shop, rather than the owner of a text.
_FEWEST_OWNERS = 5
#: The share of rows whose stem must keep to one period.
_IN_PERIOD = 0.95
_DIALLED = r"[+(\d][\d ()./x-]{6,}"


def prepare_minters(columns: Sequence[Column], roles: dict[str, Role], recognise: Recognise) -> None:
    """Nothing is learnt yet. `roles` names the text columns that describe people."""
    for column in columns:
        if isinstance(column, Text) and is_document(column.values):
            column.learn = partial(
                learn_documents, column.values, column.counts[column.nullable :], recognise
            )
        elif isinstance(column, Text) and _are_postal_codes(column):
            if Strings(column).nearly_unique:
                column.number_by(np.arange(len(column.codes)), column.name)
            column.learn = partial(_learn_postal_codes, column, columns)
        elif isinstance(column, Text):
            column.learn = partial(_learn_text, column, columns)
        elif isinstance(column, Entity) and column.learn:
            column.learn = partial(_guided, column.learn, column, columns)
    find_persons(columns, roles)


def _learn_text(column: Text, table: Sequence[Column]) -> Minter:
    values, sample = column.values.cast(pa.string()), Strings(column)
    if sample.share(formats.URL + ".?") > 0.5:
        return urls(values, column.per_row, column.name)
    ticks, owners = column.ticks[column.present], []
    for other in table:
        is_owner = other.identifies or other.reason in (Role.FULL, Role.LAST, Role.EMAIL, Role.LOGIN)
        if is_owner and not other.per_row and other.distinct >= _FEWEST_OWNERS and other is not column:
            owners.append(group_of_levels(ticks, np.where(other.present, other.codes, -1)[column.present]))
    # Among labels, only the strays that identify someone are minted.
    strays = formats.matches(values, IDENTIFYING)
    labels = 0 < strays.mean() < 0.2 and not sample.nearly_unique and reason_to_copy(sample)
    return prose(values, column.counts[column.nullable :], owners, column.name, ~strays & bool(labels))


def _are_postal_codes(column: Text) -> bool:
    return names.is_postal_code(column.name) and Strings(column).share(r"[A-Z\d -]{1,12}") > 0.9


def _learn_postal_codes(column: Text, table: Sequence[Column]) -> Minter:
    """They follow the finest place in their address, such as its city."""
    own = names.qualifiers(column.name)
    places = [c for c in table if _is_label(c) and names.is_place(c.name) and names.qualifiers(c.name) == own]
    values = column.values.cast(pa.string())
    if not (place := max(places, key=lambda place: place.distinct, default=None)):
        return postal_codes(values, column.name, None, None)
    groups = np.full(len(values), -1, np.int32)
    groups[column.ticks[column.present]] = place.codes[column.present]
    return postal_codes(values, column.name, _by_level(place), groups)


def _is_label(column: Column) -> bool:
    return not column.minted and not column.blended and column.distinct >= 2


def _by_level(label: Column) -> Guide:
    return Guide(label.name, label.levels, np.arange(len(label.levels), dtype=np.int32))


def _guided(learn: Callable[[], Minter], column: Entity, table: Sequence[Column]) -> Minter:
    """An identifier's stem follows what it does in the source: a label, a country, or the year of a date."""
    minter = learn()
    if not isinstance(minter, Identifiers) or len(stems := np.unique(minter.styles.of_look)) < 2:
        return minter
    ticks = column.ticks[column.present]
    style, labels = minter.styles.of_look[ticks], list(filter(_is_label, table))
    country = countries(labels, "en")[0] if Strings(column).share(_DIALLED) > 0.9 else None
    shared = len(stems) <= len(ticks) / 3
    times = [cast(Moment, c) for c in table if c.dated and c.distinct and shared]
    periods = [found for time in times for found in _periods(time, style, column.present)]
    # Of the shortest periods, those that fit best: an order's year, rather than its delivery's.
    guides: list[Guide] = [max(periods, key=lambda found: found[0])[1]] if periods else []
    for label in labels:
        follows = shared and label.distinct <= len(ticks) / 2
        follows = follows and (group_of_levels(style, label.codes[column.present])[style] >= 0).mean() > 0.9
        if follows or (country and country.column == label.name):
            guides.append(_by_level(label))
    if not (guide := max(guides, key=lambda guide: guide.groups.max(), default=None)):
        return minter
    groups = guide.groups_of(next(c for c in table if c.name == guide.column).ticks[column.present])
    return replace(minter, styles=Styles(minter.styles.of_look, guide, group_of_levels(ticks, groups)))


def _periods(
    time: Moment, style: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[tuple[int, float], Periods]]:
    """The years, months and days, as long as each style keeps to one; each after its fineness and its fit."""
    known = time.present[rows]
    seconds, style = time.seconds(time.ticks[rows][known]).astype("M8[s]"), style[known].astype(np.int64)
    for fineness, unit in enumerate(("M8[Y]", "M8[M]", "M8[D]") if known.any() else ()):
        starts, periods = np.unique(seconds.astype(unit), return_inverse=True)
        pairs, counts = np.unique(style * len(starts) + periods, return_counts=True)
        np.maximum.at(most := np.zeros(style.max() + 1, np.int64), pairs // len(starts), counts)
        if (fit := most.sum() / len(style)) < _IN_PERIOD:
            return
        if np.bincount(periods).max() < _IN_PERIOD * len(style):
            ticks = time.instant(starts.astype("M8[D]").astype(np.int64) * time.per(DAY))
            yield (fineness, fit), Periods(time.name, ticks, np.arange(len(ticks), dtype=np.int32))
