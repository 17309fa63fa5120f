"""The McAdams transform (Patino et al., 2021), VoicePrivacy's baseline B2. It is a control, and no protection.

It bends the formants of the source audio itself: each LPC pole's angle is raised to a power.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from voiceveil.media.read import read
from voiceveil.media.write import write
from voiceveil.units import LISTEN_RATE, SPEAK_RATE, Floats

_ORDER = 20
_HOP = LISTEN_RATE // 100
_WINDOW = np.sin(np.pi * np.arange(2 * _HOP) / (2 * _HOP))  # applied twice, it sums to 1
_BLOCK = 1000  # frames at once


def _predictors(frames: np.ndarray) -> np.ndarray:
    """LPC polynomials (frames, _ORDER + 1), from the autocorrelation."""
    lags = np.fft.irfft(np.abs(np.fft.rfft(frames, 4 * _HOP)) ** 2)[:, : _ORDER + 1]
    lags[:, 0] = lags[:, 0] * (1 + 1e-9) + 1e-12
    order = np.arange(_ORDER)
    weights = np.linalg.solve(lags[:, np.abs(order[:, None] - order)], lags[:, 1:, None])[..., 0]
    return np.column_stack([np.ones(len(frames)), -weights])


def _bent(predictors: np.ndarray, power: float) -> np.ndarray:
    companions = np.tile(np.eye(_ORDER, k=-1), (len(predictors), 1, 1))
    companions[:, 0] = -predictors[:, 1:]
    poles = np.linalg.eigvals(companions)
    moved = np.where(
        poles.imag, np.abs(poles) * np.exp(1j * np.sign(poles.imag) * np.abs(np.angle(poles)) ** power), poles
    )
    bent = np.tile(np.eye(1, _ORDER + 1, dtype=complex), (len(poles), 1))
    for pole in moved.T:
        bent[:, 1:] -= pole[:, None] * bent[:, :-1]
    return bent.real


def transform(samples: Floats, power: float) -> Floats:
    """At LISTEN_RATE, with the peak unchanged. A power of 1 changes nothing."""
    frames = sliding_window_view(np.pad(samples, (_HOP, 2 * _HOP)), 2 * _HOP)[::_HOP]
    out = np.zeros((len(frames) + 1, _HOP), np.float32)
    for start in range(0, len(frames), _BLOCK):
        block = frames[start : start + _BLOCK] * _WINDOW
        old = _predictors(block)
        new, past = _bent(old, power)[:, :0:-1], np.pad(block, ((0, 0), (_ORDER, 0)))
        residual = np.einsum("ftk,fk->ft", sliding_window_view(past, _ORDER + 1, axis=1), old[:, ::-1])
        for step in range(2 * _HOP):
            past[:, step + _ORDER] = residual[:, step] - np.vecdot(past[:, step : step + _ORDER], new)
        for shift, half in enumerate(np.split(past[:, _ORDER:] * _WINDOW, 2, axis=1)):
            out[start + shift :][: len(block)] += half
    sound = out.ravel()[_HOP:][: len(samples)]
    sound *= np.abs(samples).max(initial=0) / np.abs(sound).max(initial=1e-12)
    return sound


class McAdams:
    """Stands in for the pipeline. A voice is a power."""

    files_at_once = 1

    def load_hearing(self) -> None:
        """It hears no words."""

    def voice(self, seed: int, recordings: Sequence[Path]) -> float:
        return np.random.default_rng(seed).uniform(0.5, 0.9)

    def convert(
        self, source: Path, target: Path, voice: float, advance: Callable[[float], None], plan: None = None
    ) -> bool:
        recording = read(source)
        sound = transform(recording.samples, voice)

        def blocks() -> Iterator[Floats]:
            resampler, size = soxr.ResampleStream(LISTEN_RATE, SPEAK_RATE, 1), _BLOCK * _HOP
            for start in range(0, len(sound), size):
                advance(start / len(sound))
                yield resampler.resample_chunk(sound[start : start + size], last=start + size >= len(sound))

        write(target, blocks(), recording.timeline)
        return bool(sound.any())
