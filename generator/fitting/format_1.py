"""Opening a model file of format 1, which holds the source and its neighbours, and leaves the rest to us."""

from collections.abc import Mapping
from typing import Any

from generator.columns import recognise
from generator.fitting.reading import Reading, first_rows
from generator.fitting.table import assemble
from generator.model.table_model import TableModel
from generator.options.fit import FitOptions
from generator.rows.methods import METHODS
from generator.rows.neighbours.graph import NeighbourGraph
from generator.rules.notation import Notation

#: Format 1 leaves out each option that had its default. These were the defaults that aren't "none".
_DEFAULTS = {"method": "calibrated", "search": "auto", "spread": 0.5, "categories": "coin"}


def migrated(summary: Mapping[str, Any], parts: Mapping[str, Any]) -> TableModel:
    """Raises ValueError where arrays don't match, since kernels check no index."""
    source, places, classes, weights = (parts[name] for name in ("source", "learned", "classes", "emphasis"))
    graph, rows = NeighbourGraph(parts["twins"], parts["neighbours"]), len(classes)
    sized = len(places) == len(source) and {*map(len, graph), len(weights), places.max() + 1} == {rows}
    if not sized or any(array.size and not -1 <= array.min() <= array.max() < rows for array in graph):
        raise ValueError("its arrays don't match its table")
    options = FitOptions.parse(_DEFAULTS | summary["options"])
    kinds = {column["name"]: column["kind"] for column in summary["columns"]}
    columns = recognise(first_rows(source, places), kinds, ordered=options.ordered)
    for column, stored in zip(columns, summary["columns"], strict=True):
        column.reason = stored["reason"]
    rules = list(map(Notation(columns).parse, summary["rules"]))
    reading = Reading(source, options, places, columns, rules, classes)
    partners = METHODS[options.method].pairing.partners_in(graph)
    return assemble(reading, (columns, rules, classes), partners, weights, summary["curves"])
