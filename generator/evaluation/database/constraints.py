"""Keys and links, checked by Acero, Arrow's query engine. It shares no code with what made the rows."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.evaluation.alignment import align_types
from generator.evaluation.database.planning import Family, Need
from generator.evaluation.database.row_groups import covered
from generator.evaluation.database.survey import Ends, Survey
from generator.evaluation.key_samples import COUNT, counted
from generator.evaluation.validity import Finding
from generator.schema import Columns, Link, Table


@dataclass(frozen=True)
class Constraint:
    """How far one was checked: on about `share` of the rows. If on none, `note` says why."""

    check: str
    subject: str
    share: float
    #: What is wrong, if it is broken.
    fault: str = ""
    note: str = ""

    @property
    def findings(self) -> list[Finding]:
        return [Finding(self.check, self.subject, self.fault)] if self.fault else []

    @property
    def extent(self) -> str:
        return self.note or ("all rows" if self.share == 1 else f"{percent(self.share)} of rows")


def percent(share: float) -> str:
    """To two digits, and never rounded up to all."""
    return f"{min(99, float(f'{100 * share:.2g}')):g}%" if share < 1 else "100%"


def rows_have(count: float, share: float) -> str:
    among = "" if share == 1 else f" among the {percent(share)} that were checked"
    return f"{count:,.0f} row{'s' * (count != 1)}{among} {'has' if count == 1 else 'have'}"


def unique(table: Table, key: Columns, output: Survey) -> Constraint:
    """As in SQL, a row with a null in the key is exempt."""
    values, share = output.values(Need(table.name, key))
    if any(values[name].type != output.tables[table.name].cells[name].type for name in key):
        values = counted(values)  # As text, 7 and 7.0 were apart.
    counts = values.drop_null()[COUNT]
    repeats = (pc.sum(counts).as_py() or 0) - len(counts)
    origin = ", which was found from the source's values" * (key in table.found)
    fault = f"{rows_have(repeats, share)} the key of another row{origin}" if repeats else ""
    return Constraint("keys", f"{table.name}.{','.join(key)}", share, fault)


class Children:
    """The number of children of each parent, and the rows that refer to no parent."""

    def __init__(self, link: Link, ends: Ends) -> None:
        children = ends.children.select([*link.columns, COUNT]).drop_null()
        parents = ends.parents.select(link.key).drop_null()
        columns = {}
        for at, (own, key) in enumerate(zip(link.columns, link.key, strict=True)):
            pair = align_types(parents[key].combine_chunks(), children[own].combine_chunks())
            theirs = pa.nulls(len(children), pair.source.type) if pair.output is None else pair.output
            columns[f"k{at}"] = pa.chunked_array([pair.source, theirs])
        rows = {"is_parent": np.repeat([True, False], [len(parents), len(children)])}
        rows["n"] = np.append(np.zeros(len(parents), np.int64), children[COUNT].to_numpy())
        grouped = pa.table(columns | rows).group_by(list(columns), use_threads=False)
        found = grouped.aggregate([("is_parent", "any"), ("n", "sum")])
        is_parent, counts = found["is_parent_any"].to_numpy(), found["n_sum"].to_numpy()
        self.share, self.counts = ends.share, counts[is_parent]
        self.orphans, self.rows = int(counts[~is_parent].sum()), int(counts.sum())


def parents_exist(link: Link, source: Children, output: Children | None, survey: Survey) -> Constraint:
    """If the source has orphans, the output may have as large a share, and what chance adds to that.

    `output` is None if the parent's key was too large to read whole.
    """
    natural, child = source.orphans / max(1, source.rows), Family(link).needs[0]
    share = output.share * survey.share_read(child) if output else 0
    fault, note = "", "" if output else "none, as the parent's key is too large to read"
    if output and output.orphans:
        # Orphans come in families, and the rows of an excerpt in a few stretches.
        draws = output.rows if output.share == 1 else len(output.counts)
        if not survey.plan.is_whole(child):
            draws = min(draws, survey.tables[link.child].places or draws)
        if (found := output.orphans / output.rows) > 1.1 * natural + 3 * sqrt(natural / max(1, draws)):
            against = f", against {natural:.2%} in the source" if natural else ""
            fault = f"{rows_have(output.orphans, share)} no parent ({found:.2%}{against})"
    if share < 1 and not (fault or natural) and len(strays := _stray_extremes(link, survey)):
        fault = f"some rows have no parent, such as one with {link.columns[0]} {strays[0]}"
    return Constraint("links", str(link), share, fault, note)


def _stray_extremes(link: Link, survey: Survey) -> np.ndarray:
    """Extremes of the child's row groups that lie within none of the parent's."""
    child, parent = (survey.plan.stored.get(name) for name in (link.child, link.parent))
    if not (child and parent and len(link.key) == 1):
        return np.empty(0)
    values, ranges = child.extremes(link.columns[0]), parent.extremes(link.key[0])
    return np.empty(0) if values is None or ranges is None else values[~covered(values, ranges)]
