"""The ids of another table, from which a column draws its values."""

from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from generator.arrays import decoded, is_text, wrap
from generator.errors import HundredfoldError
from generator.kernels.random import permuted
from generator.options.base import parse_count
from generator.options.rows import ID_RANGE, Referred
from generator.options.source import ReadOptions
from generator.source import read_column

MOST_IDS = 50_000_000


class Reference:
    """A range, `1..5000`, or a column of a table: `PATH#COLUMN`, or `PATH` if it has the same name."""

    def __init__(self, name: str, text: str) -> None:
        self._ids: pa.Array | None = None
        if bounds := ID_RANGE.fullmatch(text):
            self._first = _bound(bounds[1])
            self.size, self.type, self.digest = _bound(bounds[2]) - self._first + 1, pa.int64(), text
        else:
            path, column, encoding = Referred.parse(name, text)
            ids = read_column(path, column, ReadOptions.parse({"encoding": encoding or "utf-8"}), MOST_IDS)
            ids = decoded(ids)
            self._ids = pc.unique((ids.cast(pa.string()) if is_text(ids.type) else ids).drop_null())
            digest = blake2b(digest_size=16)
            for buffer in filter(None, self._ids.buffers()[1:]):
                digest.update(buffer)
            self.size, self.type, self.digest = len(self._ids), self._ids.type, digest.hexdigest()
        if not 1 <= self.size <= 2**62:
            raise HundredfoldError(
                f"{text} holds no ids for {name!r} to refer to. Give a rising range, or a column with values."
            )

    def take(self, serials: np.ndarray, key: np.uint64) -> pa.Array:
        """A distinct id for each distinct serial under `size`."""
        places = permuted(key, self.size, serials)
        return wrap(places + self._first) if self._ids is None else self._ids.take(wrap(places))


def _bound(text: str) -> int:
    try:
        if (size := parse_count(text.removeprefix("-"))) >= 2**63:
            raise ValueError("ids must fit in 64 bits")
        return -size if text.startswith("-") else size
    except ValueError as error:
        raise HundredfoldError(f"A range can't start or end at {text!r}: {error}.") from None
