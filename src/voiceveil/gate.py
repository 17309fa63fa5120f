"""Silencing frames of sound that passes by in blocks."""

import numpy as np

from voiceveil.units import FRAME_RATE, Floats, Mask, spans

FADE = 0.008  # seconds


class Gate:
    """The fades lie outside the frames that are shut, so that nothing of what is inside is left."""

    def __init__(self, shut: Mask) -> None:
        edges = np.reshape(spans(shut), (-1, 2)) / FRAME_RATE
        self._times = (edges[:, [0, 0, 1, 1]] + [-FADE, 0, 0, FADE]).ravel()
        self._gains = np.tile([1.0, 0, 0, 1], len(edges))

    def __call__(self, start: int, stop: int, rate: int) -> Floats:
        """The gain of these samples."""
        if not len(self._times):
            return np.ones(stop - start, np.float32)
        return np.interp(np.arange(start, stop) / rate, self._times, self._gains).astype(np.float32)
