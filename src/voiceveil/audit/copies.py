"""Stretches of an output that hold the source's own waveform, at any volume and up to two seconds out of place."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from voiceveil.account import Times, merged
from voiceveil.blocks import excerpts, tiles
from voiceveil.units import LISTEN_RATE, Floats, Seconds, spans

_BLOCK, _REACH = LISTEN_RATE // 2, 2 * LISTEN_RATE
_TAPER, _HOP, _STEPS = np.hanning(512).astype(np.float32), 256, 12
_WINDOW = _STEPS * _HOP  # longer than a steady vowel, which any two voices of one pitch have in common
_BAND = slice(8, 110)  # 250 to 3400 Hz, where codecs keep the waveform
_DELAYS = 3
_ALIKE = 0.97  # a source that is only filtered, as by McAdams, can come close to this
_FAINTEST = 0.002  # about what the last bit of 16 comes to in these spectra


def _spectra(samples: Floats) -> np.ndarray:
    """Compressed, or one loud harmonic would be all that counts."""
    spectra = fft.rfft(sliding_window_view(samples, len(_TAPER))[::_HOP] * _TAPER)[:, _BAND]
    return spectra / (np.abs(spectra) + 1e-9) ** 0.6


def _in_block(source: Floats, output: Floats) -> Iterable[tuple[int, int]]:
    """The source begins _REACH before the output, and ends as long after it."""

    def windowed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return sliding_window_view((first * second.conj()).real.mean(1), _STEPS)

    size, new = fft.next_fast_len(len(source), True), _spectra(output)
    cross = fft.rfft(source, size) * fft.rfft(output, size).conj()
    peaks = np.abs(fft.irfft(cross / (np.abs(cross) + 1e-20), size)[: 2 * _REACH])
    for delay in {_REACH, *np.argpartition(-peaks, _DELAYS)[:_DELAYS].tolist()}:
        old = _spectra(source[delay : delay + len(output)])
        both, first, second = windowed(old, new), windowed(old, old), windowed(new, new)
        alike = both.sum(1) ** 2 > _ALIKE**2 * first.sum(1) * second.sum(1)
        alike &= np.mean(np.minimum(first, second) > _FAINTEST, axis=1) > 0.7  # or a click amid silence would do
        yield from ((start * _HOP, stop * _HOP + _WINDOW) for start, stop in spans(alike))


def copied(source: Iterable[Floats], output: Iterable[Floats], seconds: Seconds, pace: float = 1) -> Times:
    """For mono blocks at LISTEN_RATE. `seconds` is the output's length, and `pace` the source's against it."""
    places = [(start, stop + _WINDOW + len(_TAPER)) for start, stop in tiles(round(seconds * LISTEN_RATE), _BLOCK)]
    around = [(first := round(a * pace) - _REACH, first + b - a + 2 * _REACH) for a, b in places]
    blocks = zip(places, excerpts(source, around), excerpts(output, places), strict=True)
    return merged(
        (max(0, (first + start) / LISTEN_RATE), min(seconds, (first + stop) / LISTEN_RATE))
        for (first, _), before, after in blocks
        if after.any()
        for start, stop in _in_block(before, after)
    )
