"""Choosing the schedule that the options ask for, and the rows that it may use as bases."""

import logging

import numpy as np

from generator.errors import HundredfoldError
from generator.learning.flat.structure import ALL_ACROSS
from generator.learning.sequences import owner_numbers
from generator.model.table_model import TableModel
from generator.options.rows import RowOptions
from generator.ordering import distinct
from generator.rows.methods import METHODS
from generator.rows.minting.serials import Serials
from generator.rows.schedules.bases import Schedule
from generator.rows.schedules.passes import Dealt, Passes
from generator.rows.schedules.sorting import Sorted
from generator.rows.schedules.walks import SortedWalk, Walk
from generator.rows.times.timeline import Timeline
from generator.rules.dependency import joint_codes

log = logging.getLogger(__name__)

#: Entities whose copies differ by one have about equal counts of rows if each has this many.
_EVEN_COPIES = 8


def choose_schedule(
    model: TableModel,
    options: RowOptions,
    serials: Serials,
    sorted_by: Timeline | None,
    counts: list[int],
    first: int,
) -> Schedule:
    """The schedule for these counts of new rows in each class, of which the first has the number `first`."""
    size, new = len(model.classes), range(first, first + sum(counts))
    dealt = options.classes != "keep" or METHODS[model.options.method].base_weights is not None
    walks = (walk := model.skeleton.walk) is not None
    variants = _variants_used(model, serials, len(new) if dealt or (sorted_by and not walks) else None)
    variants = max(1, min(variants, serials.most_variants(new.stop // (size // model.variants))))
    rows = np.flatnonzero(model.classes[: size // model.variants * variants] >= 0)
    kept = serials.with_kept_entities(rows)
    if walk is not None:
        _refuse_torn(model, rows, kept, dealt)
        order = walk + size // model.variants * np.arange(variants)[:, None]
        kept = order[np.isin(order, kept)]
    elif not dealt and not sorted_by:
        return Passes(
            kept.reshape(variants if len(kept) == len(rows) else 1, -1), size, options.seed, new.stop
        )
    classes = _by_class(model, kept, counts, options.keep_source) if dealt else [(kept, len(new))]
    if not sorted_by:
        return Dealt(classes, size, options.seed, first, walks) if dealt else Walk(kept, size, new.stop)
    owners = serials.owner_codes(sorted_by.lead.name) if sorted_by.groups is None else sorted_by.groups
    if not walks:
        return Sorted(classes, sorted_by, owners, options.seed, new)
    if dealt:
        unsorted = Dealt(classes, size, options.seed, first, walks)
        copies = unsorted.earlier + np.outer([0, 1], unsorted.visits())
    else:
        copies = np.array([Walk(kept, size, stop).visits() for stop in (first, new.stop)])
    return SortedWalk(kept, copies, sorted_by, owners, options.seed, first)


def _refuse_torn(model: TableModel, rows: np.ndarray, kept: np.ndarray, dealt: bool) -> None:
    """Rows that belong together must be bases equally often."""
    skeleton, shares = model.skeleton, np.where(np.isin(rows, kept), 1 + dealt * model.classes[rows], 0)
    cause = "--classes" if dealt else "So low a --distinct or --reference"
    if skeleton.links and (dealt or len(kept) < len(rows)):
        raise HundredfoldError(
            f"{cause} would leave out rows that {min(skeleton.links)!r} refers to. "
            f"Leave that option out, or make the rows independent with --drop-rule '{ALL_ACROSS}'."
        )
    owners = owner_numbers([model.by_name[name] for name in skeleton.owner], rows)
    owners, shares = owners[owners >= 0], shares[owners >= 0]
    if skeleton.sequence and len(distinct(joint_codes([owners, shares]))) > len(distinct(owners)):
        raise HundredfoldError(
            f"{cause} would take some events of a sequence more often than others. Leave that option out, "
            f"or make the rows independent with --drop-rule '{skeleton.sequence}'."
        )


def _variants_used(model: TableModel, serials: Serials, mixed_rows: int | None) -> int:
    """Fewer than all where that would leave each entity only a few copies, or only part of its rows.

    `mixed_rows` is the size of an output whose schedule doesn't take the variants in turn.
    """
    copies = [serials.copies_wanted(name) for name in serials.controlled]
    if mixed_rows is not None and serials.leaders:
        copies.append(mixed_rows // sum(model.facts.class_sizes))
    return int(np.clip(min(copies) // _EVEN_COPIES, 1, model.variants)) if copies else model.variants


def _by_class(
    model: TableModel, rows: np.ndarray, counts: list[int], keep_source: bool
) -> list[tuple[np.ndarray, int]]:
    """Each wanted class's bases, as often as their weights say, with its count."""
    # Without the source's rows, the largest class has to stand for itself, and not for its border alone.
    even = None if keep_source else np.argmax(model.facts.class_sizes)
    classes = []
    for code in np.flatnonzero(counts).tolist():
        own = rows[model.classes[rows] == code]
        if not len(own):
            raise HundredfoldError(
                f"With so few distinct ids, no row of the class {model.class_label(code)!r} is left. "
                "Ask for more."
            )
        if code != even and model.base_weights[own].any():
            own = np.repeat(own, model.base_weights[own])
        elif code != even:
            label = model.class_label(code)
            log.warning(
                "No row of the class %r lies near another class, so all its rows get even weights.", label
            )
        classes.append((own, counts[code]))
    return classes
