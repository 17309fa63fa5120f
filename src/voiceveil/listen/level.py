"""Loudness: of a recording as a whole, and tick by tick."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceveil.units import LISTEN_RATE, TICK_HOP, TICKS_PER_FRAME, Floats, frame_count

_WINDOW = np.hanning(LISTEN_RATE // 20).astype(np.float32)
SPEECH_POWER = 0.0035  # of the frames with speech in them, in a clip whose overall RMS is about 0.05
_FAINTEST = 1e-11  # below the last bit of 16-bit audio


def windows(samples: Floats, size: int) -> Floats:
    """A view with one window centred on each tick."""
    ticks = frame_count(len(samples)) * TICKS_PER_FRAME
    padded = np.pad(samples, (size // 2 - TICK_HOP // 2, size + TICKS_PER_FRAME * TICK_HOP))
    return sliding_window_view(padded, size)[::TICK_HOP][:ticks]


def power(samples: Floats) -> Floats:
    """Mean square around each tick, under a 50 ms Hann window."""
    return np.einsum("tw,w->t", windows(samples**2, len(_WINDOW)), _WINDOW**2 / np.sum(_WINDOW**2))


def active_power(powers: Floats) -> float:
    """The mean over ticks within 20 dB of the loud ones, so that pauses don't lower it."""
    loud = powers[powers >= powers.mean()] if len(powers) else powers
    if not len(loud):
        return _FAINTEST
    return max(float(powers[powers >= np.median(loud) / 100].mean()), _FAINTEST)


def at_speech_level(samples: Floats) -> Floats:
    return samples * np.float32(np.sqrt(SPEECH_POWER / active_power(power(samples))))
