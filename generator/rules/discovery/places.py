"""Finding labels with many rare values that stay together, as a town does with its state.

A dependency needs many repeats and allows few exceptions. Towns have few repeats, and share their names.
"""

from collections.abc import Iterator

import numpy as np

from generator.columns import Column, names
from generator.rules.combination import Combination
from generator.rules.discovery.chance import agreement, needed_surprise, surprise
from generator.rules.discovery.dependencies import Dependencies
from generator.rules.rule import sample

#: This many columns of rare labels are each tried with that many others.
_MOST_RARE, _MOST_OTHERS = 8, 40
#: Repeats may disagree this often, as a share of what chance gives; more often if both are named as places.
_DISAGREEING, _DISAGREEING_IF_NAMED = 0.2, 0.5
_LONGEST_CODE = 6


def find_places(columns: list[Column], known: Dependencies) -> Iterator[Combination]:
    labels = [column for column in columns if not (column.minted or column.measured) and column.distinct > 1]
    labels = sorted(labels, key=lambda column: (not names.is_place(column.name), -column.distinct))[
        :_MOST_OTHERS
    ]
    finest = [column for column in labels if _is_mostly_rare(column) or names.is_place(column.name)][
        :_MOST_RARE
    ]
    taken: set[Column] = set()
    for fine in finest:
        if fine in taken or known.is_looked_up(fine):
            continue
        coarser = [c for c in labels if c is not fine and c not in taken and c.distinct <= fine.distinct]
        tried = len(finest) * len(labels)
        group = [
            fine,
            *(c for c in coarser if not known.links(fine, c) and _go_together(fine, c, known, tried)),
        ]
        if len(group) > 1:
            taken.add(fine)
            yield Combination(sorted(group, key=columns.index))


def _is_mostly_rare(column: Column) -> bool:
    rare = column.counts[~column.atoms]
    return len(rare) >= 10 and 2 * rare.sum() >= column.present.sum()


def _are_name_and_code(first: Column, second: Column) -> bool:
    """A list of places has each once, beside its abbreviation. No repeat can show that they go together."""
    if not all(c.distinct == c.present.sum() >= 0.9 * len(c.codes) for c in (first, second)):
        return False
    labels = ([c.label(code) for code in range(c.nullable, min(len(c.levels), 200))] for c in (first, second))
    return any(max(map(len, some)) <= _LONGEST_CODE for some in labels)


def _go_together(fine: Column, coarse: Column, known: Dependencies, tried: int) -> bool:
    if _are_name_and_code(fine, coarse):
        return True
    named = all(names.is_place(c.name) for c in (fine, coarse))
    named = named and names.qualifiers(fine.name) == names.qualifiers(coarse.name)
    if not (named or _is_mostly_rare(fine)):
        return False
    rows = known.independent_rows([fine, coarse])
    rows = rows[sample(len(rows), max(4096, 10 * fine.distinct))]
    repeats, breaks, chance = agreement(*(c.codes[rows] - np.int32(c.nullable) for c in (fine, coarse)))
    if named:
        return breaks <= _DISAGREEING_IF_NAMED * chance * repeats + (repeats < 5)
    evident = surprise(repeats, breaks, chance) >= needed_surprise(tried)
    return bool(evident) and breaks <= _DISAGREEING * chance * repeats
