"""Checking a skeleton that was read from a file, since the kernels that follow it check no index."""

from collections.abc import Mapping, Sequence

import numpy as np

from generator.model.database_model import GrownTable, LinkModel
from generator.schema import ORPHAN


def check_skeleton(tables: Mapping[str, GrownTable], links: Sequence[LinkModel]) -> None:
    """Raises ValueError or LookupError unless every index lies within the array that it is meant for."""
    for link in links:
        size = tables[link.child].size
        _require(_are_within(link.rows, size, ORPHAN, tables[link.parent].size), "links")
        _require(_are_within(link.offsets, size, -(2**63), 2**63), "links")
    for name, table in tables.items():
        _check_table(table)
        for column, (_, place, values) in table.summed.items():
            fits = links[place].parent == name and values.ndim == 1 and values.dtype == np.float64
            _require(fits and len(values) and not len(values) % len(links[place].rows), "totals")
            _require(table.model and table.model.by_name[column].numeric, "totals")
        for column, carried in table.carried.items():
            ((origin, key),) = _origins(tables, links, name, column)
            if carried.rows is not None:
                _require(carried.rows.shape == (table.size,) and carried.rows.dtype == bool, "repeats")
                continue
            lost = tables[origin].orphans.get(key, 0)
            _require(carried.orphans is not None and key not in tables[origin].carried, "orphans")
            _require(_are_within(np.asarray(carried.orphans), table.size, -1, lost), "orphans")


def _check_table(table: GrownTable) -> None:
    size, runs, columns = table.size, table.runs, table.model.by_name if table.model else {}
    _require(not table.model or len(table.model.classes) == size * table.model.variants, "rows")
    _require(not size or {*table.shape.column_names} == {*columns, *table.carried}, "columns")
    _require({*table.anchors, *table.ranks, *table.orphans, *table.shifts} <= {*columns}, "columns")
    _require(all(group and {*group} <= {*columns} for group in table.independent), "columns")
    _require(_are_within(runs, len(runs), 0, size + 1) and runs.dtype == np.int64, "runs")
    _require(runs[0] == 0 and runs[-1] == size and (np.diff(runs) > 0).all(), "runs")
    _require(table.share is None or 0 < table.share <= 1, "shares")
    _require(all(0 <= count < 2**31 for count in table.orphans.values()), "orphans")
    _require(all(len(s) in (2, 3) and min(s[:2]) > 0 <= s[-1] for s in table.shifts.values()), "time shifts")
    for ranks in table.ranks.values():
        _require(_are_within(ranks, size, 0, size) and np.bincount(ranks).max() == 1, "keys")


def _origins(
    tables: Mapping[str, GrownTable], links: Sequence[LinkModel], name: str, column: str
) -> set[tuple[str, str]]:
    """The columns in which a carried one's routes end. A repeated text is followed only to its parent's."""
    found, seen, waiting = set(), {(name, column)}, [(name, column)]
    while waiting:
        start, own = waiting.pop()
        carried = tables[start].carried[own]
        for route, theirs in carried.routes:
            end = start
            for place in route:
                _require(place >= 0 and links[place].child == end, "links")
                end = links[place].parent
            _require(len(route) > 0 and theirs in tables[end].shape.column_names, "links")
            if carried.rows is not None or theirs not in tables[end].carried:
                found.add((end, theirs))
            elif (end, theirs) not in seen:
                seen.add((end, theirs))
                waiting.append((end, theirs))
    return found


def _are_within(array: np.ndarray, size: int, low: int, stop: int) -> bool:
    """Whether it is a line of so many signed integers from `low` up to `stop`."""
    if array.shape != (size,) or array.dtype.kind != "i":
        return False
    return not size or low <= int(array.min()) <= int(array.max()) < stop


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"its {what} don't match its tables")
