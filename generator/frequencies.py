"""Statistics that depend only on how often each value occurs."""

import numpy as np


def mid_ranks(counts: np.ndarray) -> np.ndarray:
    """For rising values with these counts or shares, how much lies below the middle of each one's ties."""
    return np.cumsum(counts) - counts / 2


def entropy(codes: np.ndarray, corrected: bool = False) -> float:
    """The entropy of small codes from 0, in nats.

    Miller and Madow's correction makes up for a small sample, in which any two columns seem related.
    """
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-(shares * np.log(shares)).sum() + corrected * (len(shares) - 1) / (2 * len(codes)))
