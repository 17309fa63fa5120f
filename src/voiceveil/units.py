"""Rates and array types that every stage shares."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

LISTEN_RATE = 16_000  # samples per second, as encoders hear them
SPEAK_RATE = 24_000  # samples per second, as the decoder makes them
FRAME_RATE = 40  # content frames per second
TICKS_PER_FRAME = 2  # pitch and energy values per content frame

LISTEN_HOP = LISTEN_RATE // FRAME_RATE  # samples per frame
SPEAK_HOP = SPEAK_RATE // FRAME_RATE
TICK_HOP = LISTEN_HOP // TICKS_PER_FRAME


def frame_count(samples: int) -> int:
    """How many content frames cover this many samples at LISTEN_RATE."""
    return -(-samples // LISTEN_HOP)


def runs(values: NDArray) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of equal values."""
    if not len(values):
        return []
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(pairwise(edges))


def spans(mask: Mask) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch that is true."""
    return [(start, stop) for start, stop in runs(mask) if mask[start]]
