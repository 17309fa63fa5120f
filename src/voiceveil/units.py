"""Rates and array types that every stage shares."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Seconds = float
Stretch = tuple[int, int]  # frames
Advance = Callable[[float], None]  # called with the share of the work that is done

LISTEN_RATE = 16_000  # samples per second, as encoders hear them
SPEAK_RATE = 24_000  # samples per second, as the decoder makes them
FRAME_RATE = 40  # content frames per second
TICKS_PER_FRAME = 2  # pitch and energy values per content frame
STYLE_WIDTH = 256  # values in a voice's style
COLOURS = 12  # values per tick for the rough shape of the spectrum
EMOTIONS = ("happy", "sad", "angry")  # neutral speech has none of any

LISTEN_HOP = LISTEN_RATE // FRAME_RATE  # samples per frame
SPEAK_HOP = SPEAK_RATE // FRAME_RATE
TICK_HOP = LISTEN_HOP // TICKS_PER_FRAME


def ignore(share: float) -> None:
    """An `Advance` for work that nobody watches."""


def part_of(advance: Advance, start: float, size: float) -> Advance:
    """For a part of the work."""
    return lambda share: advance(start + size * share)


def frame_count(samples: int) -> int:
    """How many content frames cover this many samples at LISTEN_RATE."""
    return -(-samples // LISTEN_HOP)


def frames_of(start: Seconds, end: Seconds) -> slice:
    """Every frame that a stretch of time touches."""
    return slice(max(0, math.floor(start * FRAME_RATE + 1e-6)), max(0, math.ceil(end * FRAME_RATE - 1e-6)))


def samples_of(start: Seconds, end: Seconds, rate: int) -> slice:
    """Those of every frame that it touches."""
    frames = frames_of(start, end)
    return slice(frames.start * rate // FRAME_RATE, -(-frames.stop * rate // FRAME_RATE))


def near(mask: Mask, frames: int) -> Mask:
    """Within so many frames of one that is marked."""
    counts, places = np.concatenate([[0], np.cumsum(mask)]), np.arange(len(mask))
    return counts[(places + frames + 1).clip(max=len(mask))] > counts[(places - frames).clip(0)]


def runs(values: NDArray) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch of equal values."""
    if not len(values):
        return []
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(pairwise(edges))


def spans(mask: Mask) -> list[tuple[int, int]]:
    """The (start, stop) of each stretch that is true."""
    return [(start, stop) for start, stop in runs(mask) if mask[start]]
