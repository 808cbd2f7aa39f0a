"""How a database is read: each table's columns and rules, and the rules across them."""

import json
import re
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import pyarrow as pa

from generator.fitting.reading import Reading
from generator.learning.database.choices import Choices
from generator.learning.database.drafts import read_drafts
from generator.learning.database.graph import Graph
from generator.learning.database.surroundings import Surroundings
from generator.memory import release_memory
from generator.options.fit import FitOptions
from generator.schema import Schema, split_options

#: Only rules across rows or tables are written with these.
_ACROSS = re.compile(r"\b(?:sum|count|min|max|avg|next|running_sum)\(| is the same wherever ")


class DatabaseReading:
    """All that `inspect` shows of a database, and that its learning starts from."""

    def __init__(self, schema: Schema, tables: Mapping[str, pa.Table], given: Mapping[str, Any]) -> None:
        self.options, self.graph = FitOptions.among(given), Graph(schema, tables)
        self.per_table, self.choices = _dealt_out(self.options, tables)
        release_memory()
        self.drafts, self.keys = read_drafts(self.graph, self.per_table)
        release_memory()
        self.repeats = Surroundings(self.graph, self.drafts, self.per_table, self.choices).repeats
        self.choices.refuse_unmet()

    def of_table(self, name: str, columns: list[str] | None = None) -> Reading:
        """A table's reading, or that of some of its columns."""
        draft, table = self.drafts[name], self.graph.tables[name]
        columns = columns or table.column_names
        rules = [rule for rule in draft.rules if set(rule.names) <= set(columns)]
        places, classes = np.arange(draft.size, dtype=np.int32), np.zeros(draft.size, np.int32)
        chosen = [draft.columns[column] for column in columns]
        return Reading(table.select(columns), self.per_table[name], places, chosen, rules, classes)

    def description(self) -> dict[str, Any]:
        found = self.graph.schema.to_json()
        for table in found["tables"]:
            own = self.of_table(table["name"]).description() if table["name"] in self.drafts else {}
            table |= {"columns": own.get("columns", []), "rules": own.get("rules", [])}
        return cast(dict[str, Any], json.loads(json.dumps(found | {"rules": self.choices.kept})))


def _dealt_out(options: FitOptions, tables: Mapping[str, pa.Table]) -> tuple[dict[str, FitOptions], Choices]:
    """Each table's options, and the rules across rows or tables that are added or dropped."""
    rules = {"rule": options.rule, "drop_rule": options.drop_rule}
    in_a_row = {key: [text for text in texts if not _ACROSS.search(text)] for key, texts in rules.items()}
    names = {name: table.column_names for name, table in tables.items()}
    per_table, spanning = split_options(options.model_dump() | in_a_row, names)
    added, dropped = (
        [text for text in texts if _ACROSS.search(text) or text in ("all", *spanning.get(key, ()))]
        for key, texts in rules.items()
    )
    return {name: FitOptions.among(per_table[name]) for name in tables}, Choices(added, dropped)
