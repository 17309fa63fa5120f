"""A summary of how a voice sounds. It is read only for a voice weight other than 0, and for voices that are kept."""

import numpy as np
from scipy import fft

from voiceveil.listen.lanes import Lane
from voiceveil.listen.level import at_speech_level, windows
from voiceveil.listen.pitch import track_pitch
from voiceveil.units import FRAME_RATE, LISTEN_RATE, Floats, Mask, spans

_SIZE = 512
_EDGES = np.unique(np.geomspace(8, _SIZE // 2 - 8, 33).astype(int))  # FFT bins, from 250 Hz up
TIMBRE_WIDTH = len(_EDGES) + 1
_ENOUGH = 120  # seconds


def opening(lane: Lane, frames: Mask) -> Floats:
    """The first of these frames, end to end: as many as `timbre` reads."""
    stretches = spans(frames & (frames.cumsum() <= _ENOUGH * FRAME_RATE))
    return np.concatenate([np.zeros(0, np.float32), *lane.clips(stretches)])


def timbre(samples: Floats) -> Floats | None:
    """The mean log spectrum and log median pitch of the voiced sound in the first two minutes, if there is any."""
    samples = samples[: _ENOUGH * LISTEN_RATE]
    if not len(samples) or not (voiced := (pitch := track_pitch(samples)) > 0).any():
        return None
    frames = windows(at_speech_level(samples), _SIZE)[voiced] * np.hanning(_SIZE)
    bands = np.log(np.add.reduceat(np.abs(fft.rfft(frames)) ** 2, _EDGES, axis=1) + 1e-4).mean(axis=0)
    return np.append(bands - bands.mean(), np.log(np.median(pitch[voiced]))).astype(np.float32)
