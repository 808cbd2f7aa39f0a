"""A number for each text, by which texts are sampled and compared."""

import numpy as np

from generator.kernels.jit import kernel


@kernel
def text_digests(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    """The 64-bit FNV-1a hash of the bytes between each two offsets."""
    digests = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(digests)):
        digest = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[row], offsets[row + 1]):
            digest = (digest ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        digests[row] = digest
    return digests
