"""The McAdams transform (Patino et al., 2021), VoicePrivacy's baseline B2. It is a control, and no protection.

It bends the formants of the source audio itself: each LPC pole's angle is raised to a power.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceveil.account import Account
from voiceveil.blocks import excerpts, tiles
from voiceveil.media.output import Output
from voiceveil.media.read import Tape
from voiceveil.plan import Cast, Plans
from voiceveil.units import LISTEN_RATE, Advance, Floats

_ORDER = 20
_HOP = LISTEN_RATE // 100
_WINDOW = np.sin(np.pi * np.arange(2 * _HOP) / (2 * _HOP))  # applied twice, it sums to 1
_BLOCK = 1000  # frames at once
_EXCERPT, _CONTEXT = 60 * LISTEN_RATE, 2 * _HOP  # samples. With this context, excerpts join without a trace.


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
    """At LISTEN_RATE. A power of 1 changes nothing."""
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
    return out.ravel()[_HOP:][: len(samples)]


class McAdams:
    """Stands in for the pipeline. A voice is a power."""

    files_at_once = 1

    def load_hearing(self) -> None:
        """It hears no words."""

    def voice(self, seed: int, recordings: Sequence[object]) -> float:
        return np.random.default_rng(seed).uniform(0.5, 0.9)

    def respeak(self, samples: Floats, seed: int) -> Floats:
        return transform(samples, self.voice(seed, []))

    def convert(
        self, tape: Tape, output: Output, cast: Cast, advance: Advance, plans: None = None
    ) -> tuple[Account, Plans]:
        """Every channel by itself, with the recording's peak unchanged."""
        (power,), count = cast.voices([cast.label]), round(tape.timeline.seconds * LISTEN_RATE)
        places = [(max(0, start - _CONTEXT), start, stop) for start, stop in tiles(count, _EXCERPT)]

        def bent(done: float) -> Iterator[tuple[Floats, float]]:
            clips = excerpts(tape.play(), [(first, stop + _CONTEXT) for first, _, stop in places], (tape.channels,))
            for (first, start, stop), clip in zip(places, clips, strict=True):
                advance(done + start / count / 2)
                sound = np.column_stack([transform(channel, power) for channel in clip.T])
                yield sound[start - first : stop - first], float(np.abs(clip).max())

        short = list(bent(0)) if len(places) == 1 else None
        new, old = np.max([(0, 0), *((np.abs(sound).max(), peak) for sound, peak in short or bent(0))], axis=0).tolist()
        output.write((sound * (old / max(new, 1e-12)) for sound, _ in short or bent(0.5)), LISTEN_RATE)
        return Account(tape.timeline.seconds, silent=not old), {}
