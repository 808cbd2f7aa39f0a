"""Moving a column, and all that hangs on it, for a sorted or stretched output."""

from itertools import product
from typing import cast

import numpy as np

from generator.columns.measure import Measure
from generator.columns.time import DAY, Moment
from generator.errors import HundredfoldError
from generator.kernels.ticks import NULL
from generator.learning.database.time_shifts import Shift
from generator.learning.steps import Action, Step, Steps, joined
from generator.model.table_model import TableModel
from generator.options.rows import RowOptions
from generator.rows.times.span import Span, covers_a_year, span_days

#: In whole weeks.
_YEAR = 364


def timelines(model: TableModel, steps: Steps, options: RowOptions) -> list["Timeline"]:
    """One for each group of times that a span or the order moves, and for the times of events."""
    binding = [step for step in steps if step.rule and step.rule.banned is None]
    together = joined(model.by_name, [[n for n in step.names if model.by_name[n].dated] for step in binding])
    spans: dict[tuple[str, ...], str] = {}
    for name in options.span:
        if not (column := model.column(name)).dated:
            raise HundredfoldError(
                f"--span needs a date or a timestamp, and {name!r} is read as {column.kind}."
            )
        if (other := spans.setdefault(together[name], name)) != name:
            raise HundredfoldError(f"{other!r} and {name!r} move together. Give --span to one of them.")
    # Rows move by the time that their entity fixes, or its rows would part.
    leads = {
        names: max(
            names, key=lambda name: (len(steps.owners(name)), name == model.skeleton.time, name == spanned)
        )
        for names, spanned in spans.items()
    }
    if options.order_by:
        name = options.order_by
        if not (column := model.column(name)).measured:
            raise HundredfoldError(
                f"--order-by needs a number or a time, and {name!r} is read as {column.kind}. "
                "Choose another column; a sequential key rises without being asked."
            )
        leads[together[name]] = name
    found = [Timeline(model, steps, binding, names, lead) for names, lead in leads.items()]
    for timeline in found:
        if spanned := spans.get(timeline.names):
            timeline.stretch(cast(Moment, model.by_name[spanned]), options.span[spanned])
    if model.skeleton.shift and (time := model.skeleton.time) and together[time] not in leads:
        events = Timeline(model, steps, binding, together[time], time)
        if events.takes_new_values and not any(c.column in events.moved for c in model.conditions):
            events.allow_shift(model.skeleton.shift)
            found.append(events)
    return found


class Timeline:
    """A lead column, the times that keep their gaps to it, and the columns that are derived from those."""

    def __init__(
        self, model: TableModel, steps: Steps, binding: list[Step], names: tuple[str, ...], lead: str
    ) -> None:
        """`binding` are the steps that a move could break, and `names` the times that they join."""
        self.model, self.steps, self.names, self.lead = (
            model,
            steps,
            names,
            cast(Measure, model.by_name[lead]),
        )
        self.span: Span | None = None
        #: How far each pass moves the times, if nothing else does, and which bases have room for that.
        self.shift: Shift | None = None
        self._has_room = np.zeros(0, bool)
        #: Over a span, sequences move whole. For each base: its group, and that group's first and last tick.
        self.groups: np.ndarray | None = None
        self._starts = self._ends = self.lead.ticks
        self._own = [step for step in binding if set(step.names) & set(names)]
        formulas = [step.rule.formula for step in self._own if step.rule and step.rule.formula]
        #: Those that are worked out again from the moved times.
        self.formulas = [f for f in formulas if f.follows_shift and f.target is not self.lead]
        targets = {formula.target.name for formula in self.formulas}
        self.followers = [cast(Moment, model.by_name[name]) for name in names if name not in {lead, *targets}]
        self.moved = {*names, *targets}

        alike = all((c.unit, c.step) == (self.lead.unit, self.lead.step) for c in self.followers)
        tied = any(step.action in (Action.OWN, Action.TIE) or not self.lead.dated for step in self._own)
        feeds = any(targets.intersection(step.names) for step in binding if step not in self._own)
        derived = any(formula.follows_shift and formula.target is self.lead for formula in formulas)
        listed = any(condition.column == lead and not condition.is_range for condition in model.conditions)
        #: Whether the lead may take values between the bases' without breaking a rule.
        self.takes_new_values = alike and not (tied or feeds or derived or listed)

    def stretch(self, spanned: Moment, text: str) -> None:
        """Set the lead's span, such that `spanned`, one of the times, keeps to the days in `text`."""
        lead, used = cast(Moment, self.lead), self.model.classes >= 0
        first, last = span_days(text)
        for column in (spanned, lead):
            if any(column.open_ends):
                raise HundredfoldError(
                    f"--span can't stretch {column.name!r}, in which the year 1 or 9999 marks an open end. "
                    "Give it to another time, or make those values null."
                )
        if spanned is not lead and (both := used & lead.present & spanned.present).any():
            gaps = spanned.seconds(spanned.ticks[both]) // DAY - lead.seconds(lead.ticks[both]) // DAY
            first, last = first - int(gaps.min()), last - int(gaps.max())
            if last - first < 6:
                raise HundredfoldError(
                    f"{spanned.name!r} follows {lead.name!r} by {gaps.min()} to {gaps.max()} days, which "
                    f"leaves that under a week of {text}. Give a longer span, or give it to {lead.name!r}."
                )
        self._refuse_torn()
        fixing = [step for step in self._own if step.action is Action.TIE and step.rule and step.rule.ties]
        fixing = [
            step for step in fixing if not self.moved.issuperset([step.fixed] if step.fixed else step.names)
        ]
        days = lead.seconds(lead.ticks[used & lead.present]) // DAY
        seasons = last - first >= _YEAR and covers_a_year(days)
        self._days, self._seasons = (first, last), seasons
        if self._find_groups() and not seasons:
            days = lead.seconds(self._starts[used & lead.present]) // DAY
            longest = int((lead.seconds(self._ends[used & lead.present]) // DAY - days).max())
            if (last := last - longest) - first < 6:
                raise HundredfoldError(
                    f"A sequence lasts {longest:,} days and keeps its gaps, which leaves it under a week of "
                    f"{text} to start in. Give a longer span, or make the rows independent with "
                    f"--drop-rule '{self.model.skeleton.sequence}'."
                )
        self.span = Span(lead, days, (first, last), seasons, one_to_many=bool(fixing))
        blocking = [
            step.rule
            for step in fixing
            if self.span.merges_days or self.groups is not None or self.moved & {*step.names} != {lead.name}
        ]
        blocking += [formula for formula in self.formulas if not formula.covers_the_year]
        if blocking:
            raise HundredfoldError(
                f"Over this span, {lead.name!r} can't keep the rule {blocking[0]}. "
                "Leave the other column out with --columns, or the rule with --drop-rule."
            )

    def allow_shift(self, shift: Shift) -> None:
        """Let each pass move the sequences that would stay within the bases' range and hours."""
        groups, reach = self.model.skeleton.base_groups(self.model.variants), shift.step * shift.reach
        stuck = np.zeros(len(groups), bool)
        for column, move in product([self.lead, *self.followers], (-reach, reach)):
            stuck |= ~column.allows(column.ticks + move * column.present)
        self.shift, self._has_room = shift, (np.bincount(groups, stuck) == 0)[groups] & self.lead.present

    def shifted(self, rows: np.ndarray, key: np.uint64, passes: np.ndarray) -> np.ndarray:
        """The lead's ticks for these bases in these passes."""
        assert self.shift
        return np.asarray(self.lead.ticks[rows] + self.shift.ticks(key, passes) * self._has_room[rows])

    def _find_groups(self) -> bool:
        """Whether the times are those of sequences, and no entity that fixes one already moves them whole."""
        model, lead = self.model, self.lead
        owned = any(not model.by_name[owner].per_row for owner in self.steps.owners(lead.name))
        if model.skeleton.time not in self.names or owned:
            return False
        self.groups = model.skeleton.base_groups(model.variants)
        starts, ends = np.full((2, len(self.groups)), [[~NULL], [NULL]])
        np.minimum.at(starts, self.groups[lead.present], lead.ticks[lead.present])
        np.maximum.at(ends, self.groups, lead.ticks)
        self._starts, self._ends = (
            np.where(lead.present, line[self.groups], NULL) for line in (starts, ends)
        )
        return True

    def scatter(self, rows: np.ndarray, ticks: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """Where the span puts these ticks of the lead, which have these bases, by a number from 0 up to 1."""
        assert self.span
        return self._following(
            rows, self.span.scatter(ticks if self.groups is None else self._starts[rows], luck)
        )

    def unroll(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All that `scatter` can give for these bases' own ticks: a base's index, the tick, and its odds."""
        assert self.span
        index, starts, odds = self.span.unroll(self._starts[rows])
        return index, self._following(rows[index], starts), odds

    def _following(self, rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The ticks of these bases, given their groups' starts. One that would overrun goes back by years."""
        if self.groups is None:
            return starts
        lead, (first, last) = cast(Moment, self.lead), self._days
        moves = starts - self._starts[rows]
        if self._seasons:
            early, late = (lead.seconds(line[rows] + moves) // DAY for line in (self._starts, self._ends))
            years = np.minimum(-((last + 6 - late) // _YEAR), (early - first) // _YEAR).clip(0)
            moves = lead.shifted(starts, -years * _YEAR) - self._starts[rows]
        return np.asarray(lead.ticks[rows] + moves)

    def _refuse_torn(self) -> None:
        lead = self.lead.name
        for condition in self.model.conditions:
            if condition.column in self.moved and not condition.test.startswith("is"):
                raise HundredfoldError(
                    f"--span moves {condition.column!r}, which --where holds. Leave out one of them."
                )
        for time in self.names:
            for owner in self.steps.owners(time):
                if owner not in self.steps.owners(lead) and not self.model.by_name[owner].per_row:
                    raise HundredfoldError(
                        f"{owner!r} fixes {time!r}, which would be torn apart if rows moved by {lead!r}. "
                        f"Give --span and --order-by to {time!r}, or drop that rule."
                    )

    def move(self, ticks: dict[str, np.ndarray], to: np.ndarray) -> None:
        """Give the lead these ticks, and bring the rest along."""
        lead, known = cast(Moment, self.lead), to != NULL
        was = ticks[lead.name]
        for column in self.followers:
            own = ticks[column.name]
            if column.unit == lead.unit and column.zone == lead.zone:
                moved = own + (to - was) * known
            else:
                moved = column.shifted(own, (lead.seconds(to) // DAY - lead.seconds(was) // DAY) * known)
            np.copyto(
                own,
                moved if self.span else moved.clip(column.low, column.high),
                where=(own != NULL) & ~column.is_open_end(own),
            )
        was[:] = to
        for formula in self.formulas:
            formula.follow(ticks)
