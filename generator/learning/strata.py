"""Nested groups of source rows, within which a tree grows and a new row finds its donor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from generator.kernels.learning.trees import FIELDS, PARENT, START, STOP
from generator.kernels.search import SortedKeys
from generator.learning.features import Feature
from generator.ordering import counted


class Split(NamedTuple):
    """A feature whose level a donor must share with the new row, or only whether that is null."""

    feature: Feature
    only_nulls: bool = False

    def line(self, codes: np.ndarray) -> np.ndarray:
        return codes.clip(max=1) if self.only_nulls else codes


class Strata:
    """All the rows, split by the first line of codes, each part by the second, and so on.

    Each group is a node of a tree, and those of the last split are the roots from which a tree grows on.
    """

    def __init__(self, lines: Sequence[np.ndarray], size: int) -> None:
        self._widths = [int(line.max()) + 1 for line in lines]
        self._keys: list[SortedKeys] = []
        parents, sizes, groups, first = (
            [np.zeros(1, np.int64)],
            [np.array([size])],
            np.zeros(size, np.int64),
            0,
        )
        for line, width in zip(lines, self._widths, strict=True):
            keys, groups, counts = counted(groups * width + line)
            self._keys.append(SortedKeys(keys))
            parents.append(first + keys // width)
            first += len(sizes[-1])
            sizes.append(counts)
        #: Each row's group in the last split, and the first node of that split.
        self.groups, self.first = groups, first
        self._firsts = np.cumsum([len(counts) for counts in sizes])
        self.nodes = np.zeros((self._firsts[-1], len(FIELDS)), np.int32)
        self.nodes[:, PARENT] = np.concatenate(parents)
        self.nodes[:, STOP] = np.concatenate([np.cumsum(counts) for counts in sizes])
        self.nodes[:, START] = self.nodes[:, STOP] - np.concatenate(sizes)

    def nodes_of(self, lines: Sequence[np.ndarray], size: int) -> np.ndarray:
        """For other rows, the smallest group that has their codes."""
        nodes, groups = np.zeros(size, np.int32), np.zeros(size, np.int64)
        for line, width, keys, first in zip(lines, self._widths, self._keys, self._firsts, strict=False):
            groups = keys.places(np.where((groups < 0) | (line >= width), -1, groups * width + line)) - 1
            np.copyto(nodes, first + groups, where=groups >= 0, casting="unsafe")
        return nodes
