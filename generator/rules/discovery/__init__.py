"""Finding all the rules of a table, and applying the user's changes to them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from generator.columns import Column
from generator.errors import HundredfoldError
from generator.rules.discovery.dependencies import Dependencies
from generator.rules.discovery.exclusions import find_exclusions
from generator.rules.discovery.flags import find_flag_groups
from generator.rules.discovery.formulas import find_formulas
from generator.rules.discovery.orders import find_orders
from generator.rules.discovery.places import find_places
from generator.rules.discovery.points import find_points
from generator.rules.discovery.rankings import find_rankings
from generator.rules.discovery.routes import find_routes
from generator.rules.formula import ancestors
from generator.rules.notation import Notation
from generator.rules.rule import Rule

#: A rule that the user adds may be broken by this share of the source's rows.
_MOST_DIRTY = 0.2


def find_rules(
    columns: list[Column],
    added: Sequence[str] = (),
    dropped: Sequence[str] = (),
    ignored: Collection[str] = (),
) -> list[Rule]:
    """The rules of these columns. `ignored` are the kinds that the method can't keep, or holds "all"."""
    notation, wanted = Notation(columns), "all" not in ignored
    rules = _discover(columns) if wanted and "all" not in dropped else []
    for text in dropped:
        if wanted and text != "all":
            unwanted = _identity(notation.parse(text))
            if unwanted not in map(_identity, rules):
                raise HundredfoldError(
                    f"The rule {text!r} wasn't found, so it can't be dropped. `inspect` lists them."
                )
            rules = [rule for rule in rules if _identity(rule) != unwanted]
    own = [notation.parse(text) for text in added]
    for rule in own:
        if not wanted or rule.kind in ignored:
            raise HundredfoldError(
                f"This method can't keep the rule {rule}. Leave it out, or use another --method."
            )
        if rule.dirty.mean() > _MOST_DIRTY:
            raise HundredfoldError(
                f"{rule.dirty.mean():.0%} of the source's rows break the rule {rule}. Mend or drop it."
            )
    stated = set(map(_identity, own))
    return own + [rule for rule in rules if _identity(rule) not in stated and rule.kind not in ignored]


def _identity(rule: Rule) -> object:
    """What two ways to write one rule have in common."""
    return type(rule), rule.names[0] if rule.kind in ("dependency", "formula") else "", frozenset(rule.names)


def _discover(columns: list[Column]) -> list[Rule]:
    groups = [*find_flag_groups(columns), *find_rankings(columns)]
    grouped = _Groups(groups)
    formulas = [formula for formula in find_formulas(columns) if not grouped.hold(formula)]
    sources = {formula.target.name: ancestors(formula, formulas) for formula in formulas}
    known = Dependencies(columns, set(sources))
    dependencies = [
        rule
        for rule in known.rules
        if not grouped.hold(rule)
        and not any(rule.fixed.name in sources.get(given.name, ()) for given in rule.given)
    ]
    exclusions = list(find_exclusions(columns))
    free = [column for column in columns if column.name not in sources]
    groups += [*find_places(free, known), *find_routes(free, known, exclusions)]
    groups = [rule for index, rule in enumerate(groups) if not _is_covered(index, groups)]
    grouped = _Groups([*groups, *(rule for rule in [*dependencies, *formulas] if len(rule.names) == 2)])
    pairwise = [rule for rule in [*find_orders(columns), *exclusions] if not grouped.hold(rule)]
    return [*formulas, *dependencies, *groups, *find_points(free, known), *pairwise]


def _is_covered(index: int, groups: Sequence[Rule]) -> bool:
    """Whether a combination's columns are part of a larger one's, or the same as an earlier one's."""
    own = set(groups[index].names)
    return any(own < set(r.names) or (own == set(r.names) and i < index) for i, r in enumerate(groups))


class _Groups:
    """Rules that leave nothing more to say about their columns."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._numbers: dict[str, set[int]] = defaultdict(set)
        for number, rule in enumerate(rules):
            for name in rule.names:
                self._numbers[name].add(number)

    def hold(self, rule: Rule) -> bool:
        """Whether one of them has all the columns of this rule."""
        return bool(set.intersection(*(self._numbers[name] for name in rule.names)))
