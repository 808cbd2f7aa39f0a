"""Giving freed memory back to the system between the stages of learning."""

import ctypes
import sys

import pyarrow as pa


def release_memory() -> None:
    """Arrow's pool and glibc each keep what is freed for reuse, and neither can use what the other keeps."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (
        trim := getattr(ctypes.CDLL(None), "malloc_trim", None)
    ):  # musl has none.
        trim(0)
