"""The last pass of a fractional scale, which holds some of the owners with all that belongs to them."""

import numpy as np

from generator.model.database_model import DatabaseModel, LinkModel
from generator.ordering import distinct

_GOLDEN = 0.6180339887498949


class PartialPass:
    def __init__(self, model: DatabaseModel, share: float) -> None:
        self.model = model
        #: For each table, which of its rows the pass holds.
        self.rows = {name: np.zeros(table.size, bool) for name, table in model.tables.items()}
        if not share:
            return
        links = [
            link for link in model.links if model.tables[link.child].grows and model.tables[link.parent].grows
        ]
        for name, table in model.tables.items():
            self.rows[name] |= table.grows & ((np.arange(table.size) + 0.5) * _GOLDEN % 1 < share)
        for link in links:
            self.rows[link.child] &= ~(link.owns & (link.rows >= 0))
        size = -1
        while size < (size := sum(int(rows.sum()) for rows in self.rows.values())):
            for link in links:
                children, parents, within = (
                    self.rows[link.child],
                    self.rows[link.parent],
                    self._must_stay(link),
                )
                if link.owns:
                    children |= within & parents[link.rows.clip(0)]
                self._add_parents(link, np.flatnonzero(children & within), within)

    def _add_parents(self, link: LinkModel, children: np.ndarray, within: np.ndarray) -> None:
        """In a hierarchy, theirs too."""
        while len(children):
            new = distinct(link.rows[children])
            new = new[~self.rows[link.parent][new]]
            self.rows[link.parent][new] = True
            children = new[within[new]] if link.child == link.parent else new[:0]

    def _must_stay(self, link: LinkModel) -> np.ndarray:
        return (link.rows >= 0) & ((link.offsets == 0) | self.model.closed)

    def stays(self, link: LinkModel) -> np.ndarray:
        """The children whose parent is in this pass too. The others link to a copy in a whole pass."""
        return self._must_stay(link) | (link.free & self.rows[link.parent][link.rows.clip(0)])
