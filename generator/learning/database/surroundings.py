"""Giving each table its contexts, and finding the rules that join it to them."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from generator.columns import Column
from generator.columns.number import from_ticks
from generator.kernels.ticks import NULL
from generator.learning.database.aggregates import find_aggregates
from generator.learning.database.choices import Choices
from generator.learning.database.contexts import (
    Context,
    Draft,
    Equality,
    Total,
    of_parent,
    of_skeleton,
    renamed,
    spelled,
    taken,
)
from generator.learning.database.drafts import widened
from generator.learning.database.equalities import Likeness, Repeat, as_repeat, closest
from generator.learning.database.graph import Graph, Join, Path
from generator.learning.database.independence import drop_unrelated_contexts
from generator.learning.database.running_totals import find_running_totals
from generator.learning.features import FINE_BINS, Feature
from generator.learning.sequences import Sequences
from generator.options.fit import FitOptions
from generator.rules import Rule, find_rules
from generator.rules.combination import Combination
from generator.rules.discovery.formulas import find_formulas
from generator.rules.discovery.orders import find_orders
from generator.rules.order import Order
from generator.rules.rule import BY_CHANCE

#: A table reads at most this many of its ancestors' columns, the nearest first, and of each child's.
_MOST_FROM_PARENTS, _MOST_FROM_CHILD = 40, 6


class Surroundings:
    """Fills in the contexts and the rules of every draft."""

    def __init__(
        self, graph: Graph, drafts: Mapping[str, Draft], options: Mapping[str, FitOptions], choices: Choices
    ) -> None:
        self.graph, self.drafts, self.choices = graph, drafts, choices
        #: For each table, the minted columns that repeat an ancestor's.
        self.repeats: dict[str, list[Repeat]] = {name: [] for name in drafts}
        growing = [draft for draft in drafts.values() if draft.grows or draft.drawn]
        for draft in growing:
            self._look_up(draft)
            own = options[draft.name]
            draft.rules = find_rules(list(draft.columns.values()), own.rule, own.drop_rule)
        for draft in growing:
            draft.contexts += [*self._place_in_table(draft), *self._from_children(draft)]
            self._find_rules(draft)
        for join in graph.joins:
            if graph.is_forward(join) and drafts[join.child].grows:
                (self._look_down if join.grows else self._find_totals)(join)
        for draft in growing:
            drop_unrelated_contexts(draft)

    def _look_up(self, draft: Draft) -> None:
        """Read the ancestors' columns, and find those that the table repeats."""
        graph, paths = self.graph, self.graph.paths(draft.name)
        ends = Counter(path.end for path in paths)

        def label(path: Path, name: str) -> str:
            route = ">".join(",".join(join.link.columns) for join in path.joins)
            return f"{path.end}.{name}" + (
                f" by {route}"
                if path is not next(p for p in paths if p.end == path.end) and ends[path.end] > 1
                else ""
            )

        def wanted(likeness: Likeness) -> bool | None:
            name, path, theirs, _ = likeness
            other = self.drafts[path.end].columns[theirs]
            if other.minted and (other.identifies and theirs in self.drafts[path.end].kept):
                return False
            return self.choices.told(f"{draft.spell(name)} = {spelled(other, label(path, theirs))}")

        for likeness in closest((one for one in draft.likenesses if one.name not in draft.kept), wanted):
            found = as_repeat(graph, draft.name, likeness)
            theirs = self.drafts[found.path.end].columns[found.theirs]
            text = f"{draft.spell(found.name)} = {spelled(theirs, label(found.path, found.theirs))}"
            self.choices.note(text, found.rows[found.path.rows >= 0])
            if theirs.minted:
                self.repeats[draft.name].append(found)
                continue
            if draft.columns[found.name].minted and not found.rows.all():
                continue
            own, other = (
                graph.tables[t][c].combine_chunks()
                for t, c in ((draft.name, found.name), (found.path.end, found.theirs))
            )
            widened(draft, found.name, own, other)
            context = _as_column(
                of_parent(found.path, self.drafts, found.theirs, "\0" + text), draft.columns[found.name]
            )
            draft.equalities.append(Equality(found.name, context, found.rows))
            draft.contexts.append(context)
        readable = [
            (path, column.name)
            for path in paths
            for column in self.drafts[path.end].columns.values()
            if not column.minted
            and len(column.levels) > 1
            and (column.ranked or column.distinct <= FINE_BINS)
            if not any(column.name in join.link.key for join in path.joins[-1:])
        ]
        for path, name in readable[:_MOST_FROM_PARENTS] if draft.drawn else ():
            draft.contexts.append(of_parent(path, self.drafts, name, label(path, name)))

    def _place_in_table(self, draft: Draft) -> Iterator[Context]:
        yield of_skeleton(from_ticks("\0row", np.arange(draft.size)))
        yield from map(of_skeleton, draft.sequences.features() if draft.sequences else ())
        if draft.time and any(column.dated for column in draft.drawn):
            time = draft.columns[draft.time]
            for join in self.graph.above[draft.name]:
                if join.grows and join.fan_out > 1:
                    ticks = taken(time, time.ticks, Sequences(join.rows.astype(np.int64), time.ticks).next)
                    label = f"next({draft.spell(time.name)} by {','.join(join.link.columns)})"
                    yield of_skeleton(
                        renamed(time.with_ticks(ticks), label), (join,), (draft.name, time.name)
                    )

    def _from_children(self, draft: Draft) -> Iterator[Context]:
        """What the skeleton tells of a row's children. Their other values are drawn later, to suit it."""
        for join in self.graph.below[draft.name] if draft.drawn else ():
            child, via = self.drafts[join.child], f"{join.child}.{','.join(join.link.columns)}"
            yield of_skeleton(from_ticks(f"\0children by {via}", join.counts.astype(np.int64)))
            if child.time and child.grows and join.fan_out >= 1:
                time = child.columns[child.time]
                for function, extreme, start in (("min", np.minimum, ~NULL), ("max", np.maximum, NULL)):
                    known = join.valid & time.present
                    extreme.at(ticks := np.full(draft.size, start), join.rows[known], time.ticks[known])
                    label = f"{function}({child.spell(time.name)})"
                    if all(context.column.name != label for context in draft.contexts):
                        column = renamed(time.with_ticks(np.where(ticks == start, NULL, ticks)), label)
                        yield of_skeleton(column, (join,), (child.name, time.name))
            settled = child.kept | {
                r.fixing[1] for r in child.rules if r.fixing and child.kept >= {*r.fixing[0]}
            }
            columns = [
                c for c in child.columns.values() if c.name in settled - {child.time, *join.link.columns}
            ]
            for column in [c for c in columns if not c.minted and 1 < len(c.levels) < len(c.codes)][
                :_MOST_FROM_CHILD
            ]:
                yield of_skeleton(_typical(column, join, f"\0typical {column.name} by {via}"))

    def _find_rules(self, draft: Draft) -> None:
        self._find_first_times(draft)
        repeating = {equality.name for equality in draft.equalities if equality.rows.mean() > 0.99}
        free = [column for column in draft.drawn if column.name not in repeating]
        qualified = draft.qualified()
        for rule in (*self.choices.added(draft), *_formulas_and_orders(draft, free)):
            own = {column.name for column in free}.intersection(rule.names)
            crosses = own and any(name not in draft.columns for name in rule.names)
            if crosses and self.choices.note(str(rule.on(qualified)), ~rule.dirty):
                # A formula across tables has the first claim on its target, and an order the last.
                draft.rules.insert(0 if rule.formula is rule else len(draft.rules), rule)
        for join in self.graph.below[draft.name]:
            self._find_limits(draft, join, free)
        if draft.sequences:
            names = {column.name for column in free}
            for total in find_running_totals(list(draft.columns.values()), names, draft.sequences):
                if self.choices.note(total.text(draft.spell)):
                    within = (rule for rule in draft.rules if draft.columns.keys() >= {*rule.names})
                    draft.running_totals.append(total.bounded_by(within))
                    draft.rules = [rule for rule in draft.rules if total.total.name not in rule.names]

    def _find_first_times(self, draft: Draft) -> None:
        """A time that is that of the row's first or last child."""
        for column in draft.drawn:
            for context in draft.contexts:
                other = context.column
                if column.dated and other.name.startswith(("min(", "max(")) and other.type == column.type:
                    rows = (column.ticks == other.ticks) & other.present
                    if rows.sum() >= max(5, 0.5 * other.present.sum()) and self.choices.note(
                        f"{draft.spell(column.name)} = {other.name}", rows[other.present]
                    ):
                        draft.equalities.append(Equality(column.name, context, rows))
                        break

    def _find_limits(self, draft: Draft, join: Join, free: list[Column]) -> None:
        """A label that all the rows with children have: customers' representatives are all sales agents."""
        used = join.counts > 0
        for column in free if join.counts.sum() >= BY_CHANCE and 2 <= used.sum() < len(used) else ():
            codes = column.codes[used]
            by_chance = (column.counts[codes[0]] / len(used)) ** (used.sum() - 1)
            if not column.blended and (codes == codes[0]).all() and by_chance < 0.15:
                text = f"{draft.spell(column.name)} is the same wherever {join.link} refers to it"
                if self.choices.note(text):
                    flag = from_ticks(f"\0used by {join.link} for {column.name}", used.astype(np.int64))
                    draft.contexts.append(of_skeleton(flag))
                    draft.rules.append(Combination([flag, column]))

    def _look_down(self, join: Join) -> None:
        parent = self.drafts[join.parent]
        exact, close = find_aggregates(join, parent, self.drafts[join.child], parent.drawn)
        for equality, _ in exact:
            if self._is_kept(equality, join):
                parent.equalities.append(equality)
                parent.contexts.append(equality.context)
        for name, context in close:
            if all(other.name != name for other in parent.equalities):
                context = context._replace(column=renamed(context.column, f"\0{name} follows {join.link}"))
                parent.followers.append((name, context))
                parent.contexts.append(context)

    def _find_totals(self, join: Join) -> None:
        """Of a fixed parent, whose rows gain children as the scale rises."""
        parent, graph = self.drafts[join.parent], self.graph
        links = (*(j.link.columns for j in graph.above[parent.name]), *graph.entries[parent.name].keys)
        numbers = [
            c for c in parent.columns.values() if c.numeric and not any(c.name in key for key in links)
        ]
        for equality, found in find_aggregates(join, parent, self.drafts[join.child], numbers)[0]:
            if self._is_kept(equality, join):
                parent.totals.append(Total(equality.name, equality.context, found.function, found.values))

    def _is_kept(self, aggregate: Equality, join: Join) -> bool:
        parent = self.drafts[join.parent]
        fresh = all(name != aggregate.name for name, *_ in (*parent.equalities, *parent.totals))
        text = f"{parent.spell(aggregate.name)} = {aggregate.context.column.name}"
        return fresh and self.choices.note(text, aggregate.rows[join.counts > 0])


def _formulas_and_orders(draft: Draft, free: list[Column]) -> Iterator[Rule]:
    """The formulas for these columns, and their orders in time, with the named contexts beside them."""
    named = [c.column for c in draft.contexts if c.sources and c.column.measured and c.column.name[0] != "\0"]
    own = [column for column in free if column.measured]
    if not (named and own):
        return
    equal = {(equality.name, equality.context.column.name) for equality in draft.equalities}
    formulas = [rule for rule in find_formulas([*named, *own]) if rule.target in own and not rule.at_least]
    orders = list(find_orders([column for column in (*own, *named) if column.dated]))
    # What precedes the first child precedes the last too.
    implied = {(o.low.name, "max" + o.high.name[3:]) for o in orders if o.high.name.startswith("min(")}
    orders = [order for order in orders if (order.low.name, order.high.name) not in implied]
    orders += [order for equality in draft.equalities for order in _bounds(draft, equality, own)]
    for rule in (*formulas, *(order for order in orders if not order.low.name.startswith("next("))):
        if not any({*pair} <= {*rule.names} for pair in equal):
            yield rule


def _bounds(draft: Draft, equality: Equality, own: list[Column]) -> Iterator[Order]:
    """A price that mostly repeats the list price may never pass it in the other rows."""
    named = (c for c in draft.contexts if c.column.name[0] != "\0")
    same = [
        c.column for c in named if (c.joins, c.sources) == (equality.context.joins, equality.context.sources)
    ]
    if (column := draft.columns[equality.name]) in own and column.numeric and not equality.rows.all():
        yield from find_orders([column, *same[:1]])


def _as_column(context: Context, like: Column) -> Context:
    """A parent's column in the ticks of the child's column that repeats it."""
    theirs = context.column

    def converted(ticks: np.ndarray) -> np.ndarray:
        levels, places = np.unique(ticks, return_inverse=True)
        values = theirs.decode(levels)
        values = values.dictionary_decode() if hasattr(values, "indices") else values
        return like.encode(values.cast(like.type, safe=False))[places]

    def fill(variants: int) -> np.ndarray | None:
        return None if (ticks := context.fill(variants)) is None else converted(ticks)

    return context._replace(column=renamed(like.with_ticks(converted(theirs.ticks)), theirs.name), fill=fill)


def _typical(column: Column, join: Join, label: str) -> Column:
    """For each parent, its children's mean rank, or their commonest label."""
    rows, size = join.rows[join.valid], len(join.counts)
    if column.ranked:
        means = np.bincount(rows, Feature(column).score[column.codes[join.valid]], size) / join.counts.clip(1)
        return from_ticks(label, np.where(join.counts > 0, np.rint(1000 * means).astype(np.int64), NULL))
    pairs, counts = np.unique(rows.astype(np.int64) << 32 | column.codes[join.valid], return_counts=True)
    best = np.zeros(size, np.int64)
    np.maximum.at(best, pairs >> 32, counts << 32 | pairs & 0xFFFFFFFF)
    return renamed(
        column.with_ticks(np.where(best > 0, column.levels[best & 0xFFFFFFFF], column.null)), label
    )
