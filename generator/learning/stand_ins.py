"""Drawing stand-ins: running a table's steps on several copies of its skeleton."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from generator.columns import Column
from generator.columns.minted import Minted
from generator.columns.number import from_ticks
from generator.kernels.ticks import NULL
from generator.learning.closeness import CAUTIOUS, Closeness
from generator.learning.column_tree import ColumnTree, Drawn
from generator.learning.features import BY_CHANCE, Feature, associations
from generator.learning.repair import redraw, replace_broken
from generator.learning.rule_steps import RuleSteps, drawn_parts, row_hashes
from generator.learning.sequences import Sequences
from generator.learning.steps import Action, Step, Steps, joined
from generator.learning.strata import Split
from generator.learning.units import Units, sharing_groups, units_of
from generator.memory import release_memory
from generator.rules import Rule
from generator.rules.rule import Ticks, distinct_rows
from generator.threads import in_order

#: A tree reads the columns that tell most about its own: this many, or its share of that many for the table.
_FEATURES, _FEATURES_IN_ALL = 24, 8000
#: In a table this long, it reads only this many of those that seem to tell nothing.
_LONG_TABLE, _LEAST_FEATURES = 100_000, 4


def variants_for(rows: int) -> int:
    """How many variants of a table to draw. More lower the error, and tell more about the source."""
    return 1 if rows > 200_000 else max(256 // rows, int(np.clip(min(rows // 80, 16_000 // rows), 2, 4)))


def as_stand_ins(columns: Sequence[Column], ticks: Ticks, variants: int) -> list[Column]:
    """The columns over these ticks, holding none of the source's identifiers, names or text."""
    copies = np.repeat(np.arange(variants), len(columns[0].codes))
    return [
        column.with_ticks(_in_copies(column, ticks[column.name], copies), variants).without_source_values()
        for column in columns
    ]


def _in_copies(column: Column, ticks: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Each copy of the skeleton has keys, entities and text of its own."""
    if not column.minted:
        return ticks
    return np.where(ticks < 0, ticks, ticks + copies * cast(Minted, column).serials_per_copy)


class _Stage(NamedTuple):
    """One column to draw."""

    target: Feature
    #: The table's column that it serves: itself, or the one whose formula it is a part of.
    name: str
    #: The columns written before it.
    known: list[str]
    #: The steps of the rules that can run once it is drawn.
    after: list[Step]


class Given(NamedTuple):
    """What is settled before a table's stand-ins are drawn. Minted columns always are."""

    #: Whole columns, over all variants. Drawing leaves them unchanged.
    ticks: Ticks
    #: Columns that are settled in some rows: which rows, and their ticks among all.
    partly: Mapping[str, tuple[np.ndarray, np.ndarray]] = {}
    sequences: Sequences | None = None
    #: The column of classes, which a row shares with its donors.
    target: str | None = None
    #: The columns that take only values that the source has.
    held: Collection[str] = ()
    closeness: Closeness = CAUTIOUS


class Drawing:
    """Draws the ticks of the columns that aren't given, for that many variants, one after the other."""

    def __init__(self, columns: Sequence[Column], rules: Sequence[Rule], variants: int, given: Given) -> None:
        self.source = {column.name: column for column in columns}
        self.rules, self.variants, self.given, self.target = rules, variants, given, given.target
        self.size, self.held = len(columns[0].codes), {*given.held, *given.partly}
        self.features = {c.name: Feature(_row_counts(c) if c.minted else c, given.closeness) for c in columns}
        self.places = {name: place for place, name in enumerate(self.source)}
        self.kept = [column.name for column in columns if column.minted or column.name in given.ticks]
        #: The stand-ins so far, and their features' codes.
        self.ticks: dict[str, np.ndarray] = {}
        self.codes: dict[Feature, np.ndarray] = {}
        for name in self.kept:
            if self.source[name].minted:
                self.ticks[name] = np.tile(self.source[name].ticks, variants)
                self.codes[self.features[name]] = np.tile(self.features[name].codes, variants)
            else:
                self.ticks[name] = given.ticks[name]
                self._add_codes([name])

    def _add_codes(self, names: Iterable[str]) -> None:
        for name in names:
            if feature := self.features.get(name):
                self.codes[feature] = feature.codes_of(self.ticks[name])

    def run(self, threads: int | None) -> dict[str, np.ndarray]:
        threads = threads if self.size > 2000 else 1
        self.associations = associations(list(self.features.values()), threads)
        owning = defaultdict(list)
        for step in Steps(list(self.source.values()), self.rules).doing(Action.OWN):
            owning[step.reads[0]].append(step.rule)
        #: For each column that an entity fixes, the rows that share a value.
        self.shared = {
            name: sharing_groups(list(filter(None, rules)), self.size) for name, rules in owning.items()
        }
        steps = Steps(self._in_drawing_order(), self.rules, {*self.held, *self.kept})
        #: For each column, the rules within whose groups it is drawn.
        self.grouping: dict[str, list[Step]] = {name: [] for name in self.source}
        for step in steps:
            for name in step.reads if step.groups else ():
                self.grouping[name].append(step)

        (opening, stages), broken = self._stages(steps), {}
        RuleSteps(opening, self.source).run(self.ticks, self.size * self.variants)
        self._add_codes(name for step in opening for name in step.writes)
        trees = in_order(self._fitted, stages, threads, ahead=1 if self.size > _LONG_TABLE else 2)
        for stage, (tree, units) in zip(stages, trees, strict=True):
            if (failed := self._draw(stage, tree, units.copied(self.variants))).any():
                broken[stage.name] = failed
            if self.size > _LONG_TABLE:
                release_memory()
        self._replace_broken(steps, broken)
        return self.ticks

    def _in_drawing_order(self) -> list[Column]:
        """Entities' columns precede their rows'. Next is always the one most linked to those before.

        Times lead, since their hours and weekdays can't be drawn from other columns, and numbers precede
        labels, since a leaf tells a label better than a label's few rows tell a number. In a sequence it is
        the other way round, since labels say what kind of event follows which.
        """
        columns = list(self.source.values())
        units = [self.shared[name].max() if name in self.shared else self.size for name in self.source]
        tiers = 3.0 * np.array(units) - [c.dated + (c.blended != bool(self.given.sequences)) for c in columns]
        tiers[[self.places[name] for name in self.kept]] = -np.inf
        pull, order = 1e-3 * self.associations.sum(1), []
        for _ in columns:
            order.append(best := int(np.where(tiers == tiers.min(), pull, -1).argmax()))
            tiers[best], pull = np.inf, pull + self.associations[best]
        return [columns[place] for place in order]

    def _stages(self, steps: Steps) -> tuple[list[Step], list[_Stage]]:
        """The steps that can run before anything is drawn, and the stages."""
        known, opening = list(self.kept), list[Step]()
        stages: list[_Stage] = []
        for step in steps:
            if stages and (lookup := self._lookup(step, stages[-1])):
                stages[-1].after.append(lookup)
            elif step.action is Action.DRAW and step.writes[0] not in self.kept:
                stages.append(_Stage(self.features[step.writes[0]], step.writes[0], list(known), []))
            elif step.action is Action.DERIVE:
                stages += [
                    _Stage(Feature(p, self.given.closeness), step.writes[0], list(known), [])
                    for p in drawn_parts(step.formula)
                ]
            if step.action in (Action.DERIVE, Action.TIE, Action.CHECK):
                (stages[-1].after if stages else opening).append(step)
            known += [name for name in step.writes if name not in self.kept]
        return opening, stages

    def _lookup(self, step: Step, stage: _Stage) -> Step | None:
        """A look-up from a column of this stage that replaces a draw. The stage then keeps its rules."""
        if step.action is not Action.DRAW or (name := step.writes[0]) in {*self.kept, *self.given.partly}:
            return None
        own = {
            stage.target.column.name,
            *(n for s in stage.after if s.action is Action.TIE for n in s.writes),
        }
        for tie in self.grouping[name]:
            if tie.fixed == name and len(tie.reads) == 2 and (given := tie.reads[1]) in own - self.held:
                alike = np.array_equal(self.shared.get(name, ()), self.shared.get(given, ()))
                if alike and len(distinct_rows([self.source[given], self.source[name]])) == len(
                    self.source[given].levels
                ):
                    return Step(Action.TIE, (given,), (name,), tie.rule)
        return None

    def _fitted(self, stage: _Stage) -> tuple[ColumnTree, Units]:
        strengths = self.associations[self.places[stage.name]]
        varied = [name for name in stage.known if len(self.features[name].column.levels) > 1]
        most = max(_FEATURES, _FEATURES_IN_ALL // len(self.places))
        if self.size > _LONG_TABLE:
            most = min(
                most, max(_LEAST_FEATURES, sum(strengths[self.places[name]] > BY_CHANCE for name in varied))
            )
        names = sorted(varied, key=lambda name: -strengths[self.places[name]])[:most]
        units = units_of(stage.name, self.shared.get(stage.name, np.arange(self.size)), self.given.sequences)
        splits = list({split.feature: split for split in self._splits(stage)}.values())
        # Any one row of an entity says little about a column that varies among its rows.
        splits.sort(key=lambda split: units.vary_in(split.line(split.feature.codes)))
        return ColumnTree(stage.target, [self.features[name] for name in names], splits, units), units

    def _splits(self, stage: _Stage) -> Iterator[Split]:
        """What a donor must share with the new row, the most binding first."""
        steps = sorted(
            self.grouping[stage.name], key=lambda step: (step.fixed != stage.name, len(step.reads))
        )
        # A postal code that is drawn later needs a city and a state that some postal code has together.
        later = {name for step in steps for name in step.groups} - {stage.name, *stage.known}
        # Likewise, where the state will have to be null, the country must be one without states.
        for column in (stage.target.column, *(self.source[name] for name in sorted(later))):
            known = stage.known if column.nullable else ()
            alike = (name for name in known if np.array_equal(self.source[name].present, column.present))
            yield from (Split(self.features[name], only_nulls=True) for name in islice(alike, 1))
        for step in (*steps, *(step for name in sorted(later) for step in self.grouping[name])):
            yield from (Split(self.features[name]) for name in step.groups if name in stage.known)
        if self.target:
            yield Split(self.features[self.target])

    def _draw(self, stage: _Stage, tree: ColumnTree, units: Units) -> np.ndarray:
        """Write the stage's columns, and tell which rows still break one of its rules."""
        name, rules = stage.target.column.name, RuleSteps(stage.after, self.source)
        # A value between the source's would be in none of the groups that a tie needs.
        ties = [step for step in self.grouping[stage.name] if step.action is Action.TIE]
        tied = any(step.rule and (step.rule.ties or step not in stage.after) for step in ties)
        drawn = tree.draw(self.codes, units, new_values=not tied and name not in self.held)
        for step in (step for step in stage.after if not step.writes):
            self._agree(step, name, drawn, units, rules)
        settled, ticks = self.given.partly.get(name, (np.zeros(len(units.of_row), bool), 0))
        self.ticks[name] = np.where(settled, ticks, drawn.ticks[units.of_row])
        if (broken := rules.run(self.ticks, len(units.of_row))).any():
            redraw(tree, drawn, units, np.unique(units.of_row[broken & ~settled]), rules, self.ticks)
            self.ticks[name] = np.where(settled, ticks, drawn.ticks[units.of_row])
            broken = rules.run(self.ticks, len(units.of_row))
        self._add_codes([name, *(derived for step in stage.after for derived in step.writes)])
        return broken

    def _agree(self, step: Step, name: str, drawn: Drawn, units: Units, rules: RuleSteps) -> None:
        """Make equal the values that a rule needs equal, which donors drawn one by one would not be."""
        assert step.rule
        if not self.ticks.keys() | {name} >= {*step.reads}:
            return
        known = {other: self.ticks[other][units.rows] for other in step.reads if other != name}
        if step.fixed == name:
            given = tuple(known)
            new = np.flatnonzero(~rules.seen(given, known))
            _, firsts, groups = np.unique(row_hashes([known[g][new] for g in given]), True, True)
            drawn.ticks[new] = drawn.ticks[new[firsts[groups]]]
        elif step.action is Action.CHECK and name in step.reads and (equal := step.rule.equal_sides()):
            chosen = np.flatnonzero(equal.rows[drawn.donors])
            own = drawn.ticks[chosen]
            if name == equal.high:
                other = equal.as_high(known[equal.low][chosen])
            elif np.array_equal(equal.as_high(own), own):
                other = known[equal.high][chosen]
            else:
                return
            drawn.ticks[chosen] = np.where(self.source[name].allows(other), other, own)

    def _replace_broken(self, steps: Steps, broken: dict[str, np.ndarray]) -> None:
        """Earlier columns can leave a later one no valid value. Then all that rules join it to changes."""
        written = [name for step in steps for name in step.writes]
        bound = joined(written, [step.names for step in steps])
        for names in dict.fromkeys(bound[name] for name in broken):
            rows = np.any([broken[name] for name in names if name in broken], axis=0)
            # A row can trade only with one that has the same given values.
            fixed = [name for name in self.given.ticks if name in names or name == self.target]
            groups = row_hashes(
                [np.repeat(np.arange(self.variants), self.size), *(self.ticks[n] for n in fixed)]
            )
            free = [name for name in names if name not in fixed and name not in self.given.partly]
            replace_broken(
                self.ticks, free, rows, groups, {name: self.source[name].ticks for name in (*free, *fixed)}
            )


def _row_counts(column: Column) -> Column:
    """All that a minted column tells the trees: whether it is null, and how many rows share its value."""
    return from_ticks(column.name, np.where(column.present, column.counts[column.codes], NULL))
