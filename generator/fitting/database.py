"""Learning a database's model."""

import json
from collections.abc import Mapping
from typing import cast

import numpy as np
import pyarrow.compute as pc
from xxhash import xxh3_128

from generator.arrays import unwrap
from generator.columns.minted import Minted
from generator.fitting.database_reading import DatabaseReading
from generator.fitting.table import assemble
from generator.learning.database.contexts import Draft
from generator.learning.database.drawing import choose_variants, draw_tables
from generator.learning.database.graph import Graph, Join
from generator.learning.database.independence import independent_groups
from generator.learning.database.keys import Orphans
from generator.learning.database.linking import Linking
from generator.learning.database.people import move_own_dates
from generator.learning.database.time_shifts import Shift, time_shifts
from generator.learning.stand_ins import as_stand_ins
from generator.memory import release_memory
from generator.model.database_model import Carried, DatabaseModel, GrownTable, LinkModel, Summed
from generator.model.table_model import TableModel
from generator.rows.copies import share_among
from generator.rows.methods import METHODS
from generator.rows.neighbours.graph import balanced_partners, find_graph
from generator.schema.matching import plain


def fit_database(reading: DatabaseReading, threads: int | None) -> DatabaseModel:
    graph, drafts = reading.graph, reading.drafts
    linking = Linking(graph, drafts, reading.keys)
    choose_variants(graph, drafts, linking.mixing)
    for name in linking.shares:  # Any pass may link to any of their copies.
        drafts[name].variants = 1
    release_memory()
    draw_tables(drafts, threads)
    move_own_dates(drafts)
    orphans, shifts = reading.keys.orphans(), time_shifts(graph, drafts, linking.mixing)
    tables = {entry.name: _skeleton_of(graph, entry.name) for entry in graph.schema.tables}
    read = {source for d in drafts.values() for context in d.binding_contexts() for source in context.sources}
    for name, draft in drafts.items():
        release_memory()
        tables[name].share = linking.shares.get(name)
        _fill_in(tables[name], reading, draft, orphans, shifts[name], read, threads)
    links = [_link_model(join, linking) for join in graph.joins]
    model = DatabaseModel(reading.options, graph.schema, reading.description(), tables, links, linking.closed)
    model.digest = _digest(model)
    return model


def _skeleton_of(graph: Graph, name: str) -> GrownTable:
    """A table with no values yet."""
    table = graph.tables[name]
    shape = table.schema.remove_metadata().empty_table()
    return GrownTable(shape, len(table), graph.schema[name].grows, _runs(graph, name))


def _runs(graph: Graph, name: str) -> np.ndarray:
    """Where the runs of siblings start, by the finest link that keeps them together."""
    together = [join for join in graph.above.get(name, ()) if join.grows and join.is_contiguous]
    if not together:
        return np.arange(len(graph.tables[name]) + 1)
    join = min(together, key=lambda join: join.fan_out)
    groups = join.rows
    if graph.is_forward(join) and (np.diff(groups[join.valid]) >= 0).all():
        # Children in their parents' order stay so if they are copied in their parents' runs.
        groups = np.searchsorted(_runs(graph, join.parent), groups, "right")
    return np.flatnonzero(np.r_[True, (np.diff(groups) != 0) | ~join.valid[1:], True])


def _fill_in(
    table: GrownTable,
    reading: DatabaseReading,
    draft: Draft,
    orphans: Orphans,
    shifts: Mapping[str, Shift],
    read: set[tuple[str, str]],
    threads: int | None,
) -> None:
    """`read` are the columns, with their tables, that any table's rules read across a link."""
    name, table.copied = draft.name, not draft.grows and draft.kept >= draft.columns.keys()
    table.carried, table.shifts = _carried(reading, name, orphans), dict(shifts)
    own = [c for c in draft.columns if c not in table.carried or table.carried[c].rows is not None]
    bound = _bound_from_outside(reading, draft) | shifts.keys() | {c for c in own if (name, c) in read}
    table.anchors = [column for column in own if column in bound]
    table.independent = independent_groups(draft, table.anchors, threads)
    table.anchors += [column for group in table.independent for column in group]
    table.model = _table_model(reading, draft, own, table.anchors, threads) if own else None
    for total in draft.totals:
        child = reading.drafts[(join := total.context.joins[0]).child]
        values = total.values(child.ticks, child.size * child.variants)
        table.summed[total.name] = Summed(total.function, reading.graph.joins.index(join), values)
    table.orphans = {column: count for (origin, column), count in orphans.counts.items() if origin == name}
    for column in own:
        # Names and e-mail addresses are numbered by row, in step with the rest of their person.
        minted = draft.columns[column]
        if (name, column) in reading.keys.growing and minted.per_row and minted.identifies:
            order = unwrap(pc.sort_indices(plain(reading.graph.tables[name], column)))
            table.ranks[column] = np.argsort(order).astype(np.int32)


def _link_model(join: Join, linking: Linking) -> LinkModel:
    mixing = linking.mixing
    owns = join in linking.summed or (mixing.owners.get(join.child) is join and not join.is_hub)
    offsets = mixing.along([join], np.arange(len(join.rows)))
    return LinkModel(join.child, join.parent, join.rows, offsets, owns, free=join not in mixing.bound)


def _carried(reading: DatabaseReading, name: str, orphans: Orphans) -> dict[str, Carried]:
    number = reading.graph.joins.index
    carried = {
        column: Carried([([number(join)], key) for join, key in sources], orphans.numbers[name, column])
        for column in reading.drafts[name].columns
        if (sources := reading.keys.sources((name, column)))
    }
    for found in reading.repeats[name]:
        carried[found.name] = Carried([([*map(number, found.path.joins)], found.theirs)], rows=found.rows)
    return carried


def _bound_from_outside(reading: DatabaseReading, draft: Draft) -> set[str]:
    """The columns that something outside their row binds."""
    names = draft.kept | {equality.name for equality in draft.equalities}
    names |= {name for name, _ in draft.followers}
    names |= {c.name for total in draft.running_totals for c in (total.total, total.amount, total.label) if c}
    names |= {name for c in draft.columns.values() if c.minted for name in cast(Minted, c).reads}
    names |= set(draft.sequences.followers(draft.drawn) if draft.sequences else ())
    linked = {name for name in draft.columns if reading.keys.sources((draft.name, name))}
    for rule in draft.rules:
        if any(name in linked or name not in draft.columns for name in rule.names):
            names.update(rule.names)
    return names


def _table_model(
    reading: DatabaseReading, draft: Draft, names: list[str], anchors: list[str], threads: int | None
) -> TableModel:
    own = reading.of_table(draft.name, names)
    columns = as_stand_ins(own.columns, draft.ticks, draft.variants)
    by_name, classes = {column.name: column for column in columns}, np.tile(own.classes, draft.variants)
    partners = np.arange(len(classes), dtype=np.uint32)[:, None]
    if any(not c.minted and c.name not in anchors and len(c.levels) > 1 for c in columns):
        method = METHODS[own.options.method]
        partners = balanced_partners(
            find_graph(method.space(columns), classes, method.search(own.options), threads), threads
        )
    bases = columns, [rule.on(by_name) for rule in own.rules], classes
    model = assemble(own, bases, partners, np.ones(len(classes), np.int32), {})
    drawn = any(len(column.levels) > 1 for column in draft.drawn)
    compared = {column.name: column.ticks for column in columns if not column.minted and drawn}
    model.source, model.copied_share = None, share_among(compared, list(draft.columns.values()))
    return model


def _digest(model: DatabaseModel) -> str:
    digest = xxh3_128(json.dumps(model.description).encode())
    for table in model.tables.values():
        digest.update(table.model.digest.encode() if table.model else b"")
        for carried in table.carried.values():
            digest.update(b"".join(a.tobytes() for a in (carried.orphans, carried.rows) if a is not None))
        digest.update(b"".join(ranks.tobytes() for ranks in table.ranks.values()))
        digest.update(b"".join(summed.values.tobytes() for summed in table.summed.values()))
    for link in model.links:
        digest.update(link.rows.tobytes() + link.offsets.tobytes())
    return digest.hexdigest()
