"""Samples by a hash of a key, in which a parent is kept or left together with all of its children."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from generator.arrays import flags
from generator.evaluation import alignment
from generator.kernels.evaluation.digests import text_digests
from generator.schema import Columns
from generator.schema.matching import plain, spelled
from generator.source.sampling import joined

_GOLDEN, _PRIME = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
ALL = 2**64 - 1
#: The column of a counted sample that has the number of rows that each of its rows stands for.
COUNT = "\0count"
_TIME = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?$"


def hashes(table: pa.Table, key: Columns) -> np.ndarray:
    """A uint64 for each row's key. It is the same for 7, 7.0 and '7', so the ends of a link may differ."""
    mixed = np.zeros(len(table), np.uint64)
    for name in key:
        mixed += _digests(plain(table, name))
        mixed += _GOLDEN
        mixed *= _PRIME
        mixed ^= mixed >> np.uint64(31)
        mixed *= _GOLDEN
    return mixed


def _digests(values: pa.Array) -> np.ndarray:
    """A whole number or a time is its own digest, however it is written. Other values are hashed."""
    if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    if pa.types.is_integer(values.type):
        return values.fill_null(0).to_numpy().astype(np.int64, copy=False).view(np.uint64)
    texts = spelled(values).fill_null(b"0")
    digests = digested(texts)
    whole = pc.match_substring_regex(texts, r"^-?\d{1,18}$")
    digests[flags(whole)] = texts.filter(whole).cast(pa.large_string()).cast(pa.int64()).to_numpy()
    times = pc.match_substring_regex(texts, _TIME)
    with suppress(pa.ArrowInvalid):  # Such as 0000-00-00.
        digests[flags(times)] = _digests(texts.filter(times).cast(pa.large_string()).cast(pa.timestamp("us")))
    return digests


def digested(texts: pa.Array) -> np.ndarray:
    """A uint64 for the bytes of each text."""
    texts = texts.cast(pa.large_binary())
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets or bytes(8), np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return text_digests(ends, np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8))


def counted(rows: pa.Table) -> pa.Table:
    """Each distinct row once, with its `COUNT`. Rows that have one already add theirs up."""
    names = [name for name in rows.column_names if name != COUNT]
    how = (COUNT, "sum") if COUNT in rows.column_names else ([], "count_all")
    return rows.group_by(names, use_threads=False).aggregate([how]).rename_columns([*names, COUNT])


class KeySample:
    """The rows whose key hashes to at most `bound`, which falls so that at most `most` rows are held.

    Without `columns`, only the key is held, and the rows that share one are merged into their count.
    `share` is where the bound starts: a good guess spares the work on rows that would be dropped later.
    """

    def __init__(self, key: Columns, most: int, columns: Columns = (), share: float = 1) -> None:
        self.key, self.bound = key, min(ALL, int(share * 2**64))
        self.names = list(dict.fromkeys([*key, *columns]))
        self._most, self._counts = most, not columns
        self._held: list[pa.Table] = []
        self._fresh: list[pa.Table] = []
        self._fresh_rows = 0

    def add(self, piece: pa.Table) -> None:
        piece = piece.select(self.names)
        if self.bound < ALL:
            piece = self._within(piece, self.bound)
        self._fresh.append(alignment.plain(piece))
        self._fresh_rows += len(piece)
        if self._fresh_rows > 1.2 * self._most:
            self._settle()

    def rows(self, bound: int = ALL) -> pa.Table:
        """Two samples that are cut at the lower of their bounds hold the same keys."""
        self._settle()
        return self._held[0] if bound >= self.bound else self._within(self._held[0], bound)

    @property
    def share(self) -> float:
        """That of the key's values which is held."""
        self._settle()
        return self.bound / ALL

    def _within(self, rows: pa.Table, bound: int) -> pa.Table:
        return rows.take(np.flatnonzero(hashes(rows, self.key) <= np.uint64(bound)))

    def _settle(self) -> None:
        if not self._fresh:
            return
        fresh = joined(self._fresh)
        rows = joined([*self._held, counted(fresh) if self._counts else fresh])
        if self._counts and self._held:
            rows = counted(rows)
        if len(rows) > self._most:
            hashed = hashes(rows, self.key)
            self.bound = max(0, int(np.partition(hashed, self._most)[self._most]) - 1)
            rows = rows.take(np.flatnonzero(hashed <= np.uint64(self.bound)))
        self._held, self._fresh, self._fresh_rows = [rows], [], 0
