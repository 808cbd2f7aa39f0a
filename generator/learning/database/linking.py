"""How freely the copies of a skeleton may link to one another, given its keys and the rules across tables."""

from collections.abc import Mapping
from math import log

import numpy as np

from generator.learning.database.contexts import Draft
from generator.learning.database.graph import Graph, Join
from generator.learning.database.keys import Keys
from generator.learning.database.mixing import AGREEING, Mixing
from generator.learning.steps import joined

#: A sample overholds a table if it has this many times the owners' share of its rows.
_OVERHELD = 1.2


class Linking:
    def __init__(self, graph: Graph, drafts: Mapping[str, Draft], keys: Keys) -> None:
        self._graph, self._drafts, self._keys = graph, drafts, keys
        #: The links by which a parent sums up its children.
        self.summed = {
            join
            for draft in drafts.values()
            for equality in draft.equalities
            for join in equality.context.joins
            if join.parent == draft.name
        }
        self._unmixed = self.summed | self._timed_or_one_to_one() | self._shared_in_hierarchies()
        #: The tables that get fewer passes than the others, each with the share of the source it stands for.
        self.shares = self._overheld_shares()
        self.mixing = Mixing(graph, self._unmixed, self.shares.keys())
        linked = [(join.child, column) for join in graph.joins for column in join.link.columns]
        if any(keys.offsets(place, self.mixing) is None for place in linked):
            self.mixing.unmix()  # Links share columns in ways that no offsets can satisfy.

    @property
    def closed(self) -> bool:
        """Whether a partial pass would break a sum or a key by linking to the copies of a whole one."""
        if any(self.mixing.offsets[join].any() for join in self.summed):
            return True
        for name, entry in self._graph.entries.items():
            for key in entry.all_keys if entry.grows else ():
                growing = [(name, column) for column in key if self._keys.grows((name, column))]
                if growing and all(np.any(self._keys.offsets(place, self.mixing)) for place in growing):
                    return True
        return False

    def _timed_or_one_to_one(self) -> set[Join]:
        """The links that a rule on times crosses, and those that are a whole key of their child."""
        found: set[Join] = set()
        for name, draft in self._drafts.items():
            keys = [set(key) for key in self._graph.entries[name].keys]
            found |= {join for c in draft.binding_contexts() if c.column.dated for join in c.joins}
            found |= {join for join in self._graph.above[name] if set(join.link.columns) in keys}
        return found

    def _shared_in_hierarchies(self) -> set[Join]:
        """The links that a row shares with its parent in the same table, as a reply does its post."""
        found: set[Join] = set()
        for own in (join for join in self._graph.joins if join.child == join.parent):
            for join in self._graph.above[own.child]:
                rows = np.flatnonzero(own.valid & join.valid)
                if len(rows) and (join.rows[rows] == join.rows[own.rows[rows]]).mean() >= AGREEING:
                    found.add(join)
        return found

    def _overheld_shares(self) -> dict[str, float]:
        """A sample of a tenth of the orders may hold all products, which then need a tenth of the passes.

        Each such table gets fewer, with those tied to it, if that brings the sizes closer to the source's.
        """
        share = self._graph.schema.share
        held = {name: e.rows / e.source_rows for name, e in self._graph.entries.items() if e.grows}

        def error(shares: Mapping[str, float]) -> float:
            return sum(abs(log(own / shares.get(name, share))) for name, own in held.items())

        best: dict[str, float] = {}
        for name in (name for name in held if held[name] > _OVERHELD * share):
            best = min(best, self._common_shares({*best, name}), key=error)
        return best

    def _common_shares(self, names: set[str]) -> dict[str, float]:
        """Of these and the tables tied to them. Linked ones get the same, so that their paths still agree."""
        graph = self._graph
        while more := self._tied_to(names) - names:
            names |= more
        bonds = [{join.child, join.parent} for join in graph.joins if {join.child, join.parent} <= names]
        shares: dict[str, float] = {}
        for group in dict.fromkeys(joined(sorted(names), bonds).values()):
            entries = [graph.entries[name] for name in group]
            common = sum(entry.rows for entry in entries) / sum(entry.source_rows for entry in entries)
            shares |= dict.fromkeys(group, common) if common > graph.schema.share else {}
        return shares

    def _tied_to(self, names: set[str]) -> set[str]:
        """Their growing parents, and the children whose keys or rules need a parent's copy to themselves."""
        graph, keys = self._graph, self._keys
        tied = {join.parent for name in names for join in graph.above[name] if join.grows}
        for join in (j for name in names for j in graph.below[name] if graph.entries[j.child].grows):
            child = self._drafts[join.child]
            origins = [
                {keys.origin((child.name, column))[0] for column in key if keys.grows((child.name, column))}
                for key in graph.entries[child.name].all_keys
            ]
            adds_up = child.running_totals and child.sequences and child.sequences.are_of(join.rows)
            if join in self._unmixed or adds_up or any(tables and tables <= names for tables in origins):
                tied.add(child.name)
        return tied
