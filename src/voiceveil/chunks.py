"""Cutting a long timeline at its pauses."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

_PAUSE_FRAMES = 9  # loudness is averaged over this many, so that a real pause beats the closure of a "t"


@dataclass(frozen=True)
class Chunk:
    """Frames `start` to `stop`, which are worked on together with the context from `first` to `last`."""

    first: int
    start: int
    stop: int
    last: int

    def own(self, values: np.ndarray) -> np.ndarray:
        """Of values computed from `first` to `last`, those that are not context."""
        return values[self.start - self.first : self.stop - self.first]


def cut(loudness: np.ndarray, longest: int, context: int) -> list[Chunk]:
    """Chunks that tile the frames, each cut at the quietest place that leaves no chunk under a third of `longest`."""
    total = len(loudness)
    if not total:
        return []
    smooth, edges = uniform_filter1d(loudness.astype(float), _PAUSE_FRAMES), [0]
    while total - edges[-1] > longest:
        earliest, latest = edges[-1] + longest // 2, min(edges[-1] + longest, total - longest // 3)
        edges.append(earliest + int(smooth[earliest:latest].argmin()))
    return [Chunk(max(0, a - context), a, b, min(total, b + context)) for a, b in pairwise([*edges, total])]
