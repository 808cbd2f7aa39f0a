"""The size and checksum of a file, taken as it is written or by reading it back."""

import io
from typing import Any, BinaryIO

import pyarrow as pa
from xxhash import xxh3_64

# Each read of an object store is a request, so blocks are large.
_BLOCK_BYTES = 8 << 20


class Tally(io.RawIOBase):
    """Passes bytes on to a file, if it is given one, and counts and hashes them."""

    def __init__(self, file: pa.NativeFile | BinaryIO | None = None) -> None:
        self._file = file
        self._hash = xxh3_64()
        self.size = 0

    @property
    def checksum(self) -> str:
        return self._hash.hexdigest()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._hash.update(data)
        self.size += len(data)
        if self._file is not None:
            self._file.write(data)
        return len(data)


def read_through(file: pa.NativeFile) -> Tally:
    tally = Tally()
    while block := file.read_buffer(_BLOCK_BYTES):
        tally.write(block)
    return tally
