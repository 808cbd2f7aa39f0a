"""Drawing the stand-ins of all tables: parents first, and then again what depends on their children."""

from collections.abc import Mapping

import numpy as np

from generator.learning.closeness import CAUTIOUS, CLOSE, Closeness
from generator.learning.database.contexts import Draft
from generator.learning.database.graph import Graph
from generator.learning.database.mixing import Mixing
from generator.learning.database.people import holds_births
from generator.learning.stand_ins import Drawing, Given
from generator.learning.steps import joined
from generator.values.people import Role

#: Variants are drawn until a database has about this many stand-ins, or this many variants.
_STAND_INS, _MOST_VARIANTS = 400_000, 8
_SMALL_TABLE = 50_000


def choose_variants(graph: Graph, drafts: Mapping[str, Draft], mixing: Mixing) -> None:
    """Pass p uses variant p modulo their number, so a table that other passes see must have only one.

    That is a parent across a link that mixes, and its ancestors; and a child whose copies must agree on a
    value or add up to one across such a link, or with such a parent.
    """
    single = {name for name, draft in drafts.items() if not draft.grows}
    for join in filter(mixing.mixes, graph.joins):
        child = drafts[join.child]
        repeated = {equality.name for equality in child.equalities if equality.rows.all()}
        fixed = {r.fixing[1] for r in child.rules if r.fixing and r.fixing[0][0] in join.link.columns}
        shares = any(column.name in fixed - repeated for column in child.drawn)
        single |= {join.parent, join.child} if shares else {join.parent}
    while True:
        parents = {join.parent for name in single for join in graph.above[name]}
        summed = {
            join.child
            for name in single
            for context in (
                *(e.context for e in drafts[name].equalities),
                *(c for _, c in drafts[name].followers),
            )
            for join in context.joins
            if join.parent == name
        }
        if single >= parents | summed:
            break
        single |= parents | summed
    rows = sum(draft.size for name, draft in drafts.items() if name not in single)
    for name, draft in drafts.items():
        draft.variants = 1 if name in single else int(np.clip(_STAND_INS // rows, 1, _MOST_VARIANTS))


def draw_tables(drafts: Mapping[str, Draft], threads: int | None) -> None:
    """`drafts` has parents first. A total changes once its lines are drawn, and a copy of it after that."""
    downward = list(drafts.values())
    for sweep in (downward, downward[::-1], downward, downward[::-1]):
        for draft in sweep:
            _draw(draft, threads)


def _closeness(draft: Draft) -> Closeness:
    """A table may list people if it has names or birth dates, or no link to a parent that grows."""
    columns = draft.columns.values()
    people = any(column.reason in list(Role) or holds_births(column) for column in columns)
    owned = any(j.grows and j.child == draft.name for context in draft.contexts for j in context.joins)
    return CLOSE if owned and not people and draft.size <= _SMALL_TABLE else CAUTIOUS


def _draw(draft: Draft, threads: int | None) -> None:
    """Draw all columns the first time, and later those that a changed context binds."""
    first, variants = not draft.ticks, draft.variants
    bindings = [
        *({equality.name, equality.context.column.name} for equality in draft.equalities),
        *({name, context.column.name} for name, context in draft.followers),
        *({*rule.names} for rule in draft.rules if rule.banned is None),
    ]
    bound = set().union(*bindings)
    needed = [context for context in draft.contexts if first or context.column.name in bound]
    outside = {c.column.name: ticks for c in needed if (ticks := c.fill(variants)) is not None}
    names = {column.name for column in draft.drawn}
    if not first:
        changed = {
            name for name, ticks in outside.items() if not np.array_equal(ticks, draft.ticks.get(name, ()))
        }
        together = joined(sorted(names), [binding & names for binding in bindings])
        names = {
            other
            for binding in bindings
            if binding & changed
            for name in binding & names
            for other in together[name]
        }
    given = {
        name: np.tile(column.ticks, variants) if variants > 1 else column.ticks
        for name, column in draft.columns.items()
        if first and name not in names
    }
    given = {name: ticks for name, ticks in (draft.ticks | given | outside).items() if name not in names}
    partly = {}
    for name, context, rows in draft.equalities:
        if name in names and (ticks := given.get(context.column.name)) is not None:
            partly[name] = np.tile(rows, variants), ticks
            if rows.all():
                given[name] = partly.pop(name)[1]
    draft.ticks = given
    if names - given.keys():
        known = [context.column for context in draft.contexts if context.column.name in given]
        rules = [rule for rule in draft.rules if set(rule.names) - given.keys()]
        drawing = Drawing(
            [*draft.columns.values(), *known],
            rules,
            variants,
            Given(given, partly, draft.sequences, closeness=_closeness(draft)),
        )
        draft.ticks = {
            name: ticks for name, ticks in drawing.run(threads).items() if name in given or name in names
        }
    for total in draft.running_totals:
        if names & {total.total.name, total.amount.name}:
            assert draft.sequences
            free = total.amount.name in names - bound
            labels = total.labels_among(draft.columns.values())
            total.apply(draft.ticks, draft.sequences, labels if free else None)
