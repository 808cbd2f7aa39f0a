"""What tells nothing about what, in a long table.

Some picked columns depend on nothing else, such as a random priority. Copies of stand-ins would repeat their
chance combinations in every pass, so a rare pair of such values would be as much too rare or too common at
any scale. Drawn anew for each row, they even out.
"""

import numpy as np

from generator.learning.database.contexts import Draft, taken
from generator.learning.features import BY_CHANCE, Feature, associations
from generator.learning.steps import joined
from generator.rules.rule import sample

#: In fewer rows, a real dependence could pass for chance.
_FEWEST_ROWS = 10_000
_MOST_VALUES = 1000


def drop_unrelated_contexts(draft: Draft) -> None:
    """Spare a long table the contexts that no rule binds and that tell nothing about its drawn columns."""
    if draft.size < _FEWEST_ROWS or not draft.drawn:
        return
    rows = sample(draft.size, 2 * _FEWEST_ROWS)
    columns = [*draft.drawn, *(context.column for context in draft.contexts)]
    found = associations([Feature(column.with_ticks(column.ticks[rows])) for column in columns], None)
    telling = found[: len(draft.drawn), len(draft.drawn) :].max(0) > BY_CHANCE / 2
    bound = {name for rule in draft.rules for name in rule.names} | draft.summed
    bound |= {e.context.column.name for e in draft.equalities} | {c.column.name for _, c in draft.followers}
    draft.contexts = [
        c for c, tells in zip(draft.contexts, telling, strict=True) if tells or c.column.name in bound
    ]


def independent_groups(draft: Draft, anchors: list[str], threads: int | None) -> list[list[str]]:
    """Groups of drawn columns that depend on each other at most, and on no other column or context."""
    free = {c.name for c in draft.drawn if c.name not in anchors and 1 < len(c.levels) <= _MOST_VALUES}
    if draft.size < _FEWEST_ROWS or not free:
        return []
    own = [column for column in draft.columns.values() if not column.minted]
    columns = [*own, *(context.column for context in draft.contexts)]
    names = [column.name for column in columns]
    for column in own if draft.sequences else ():
        if draft.sequences and column.name in free:
            columns.append(column.with_ticks(taken(column, column.ticks, draft.sequences.previous)))
            names.append(f"\0{column.name} before")
    found = associations([Feature(column) for column in columns], threads)
    links = [[names[a], names[b]] for a, b in np.argwhere(np.tril(found) > BY_CHANCE)]
    links += [rule.names for rule in draft.rules]
    groups = joined({**draft.columns, **dict.fromkeys(names)}, links)
    return [list(group) for group in dict.fromkeys(groups.values()) if free.issuperset(group)]
