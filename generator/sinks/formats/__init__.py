"""One module or package per file format, each with an `Encoder` and a `read`."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol

import pyarrow as pa

from generator.sinks.checksum import Tally
from generator.sinks.layout import Layout
from generator.threads import in_order

# Told the number of rows just written. It may raise, to stop the work.
Advance = Callable[[int], None]


class Encoder(Protocol):
    """Turns rows into files. Threads may share one."""

    def prepare(self, stretch: range) -> Any:
        """Make a batch, and do as much of its encoding as needs no open file."""

    def write(self, file: pa.NativeFile, prepared: Iterable[Any]) -> None:
        """Write a whole file, and leave it open."""


def format_of(layout: Layout) -> ModuleType:
    return import_module(f"{__name__}.{layout.format}")


def write_file(
    encoder: Encoder, tally: Tally, batches: Iterable[range], threads: int | None, advance: Advance
) -> None:
    def prepared() -> Iterator[Any]:
        for count, batch in in_order(lambda rows: (len(rows), encoder.prepare(rows)), batches, threads):
            yield batch
            advance(count)

    encoder.write(pa.PythonFile(tally, "w"), prepared())
