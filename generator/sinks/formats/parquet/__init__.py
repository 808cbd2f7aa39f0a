"""Parquet, with one row group per batch and only the encodings that load everywhere.

pyarrow encodes every value, statistic and schema. What it does slowly, packing a dictionary's codes into
pages, a kernel does. So each row group is put together from column chunks, on the thread that made its rows.
"""

from generator.sinks.formats.parquet.encoder import Encoder
from generator.sinks.formats.parquet.reading import read, with_dictionaries

__all__ = ["Encoder", "read", "with_dictionaries"]
