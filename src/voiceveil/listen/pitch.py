"""Pitch by normalized autocorrelation, with a Viterbi search over candidates (after Boersma, 1993)."""

import numpy as np
from scipy import fft

from voiceveil.listen.level import active_power, power, windows
from voiceveil.units import LISTEN_RATE, Floats

LOWEST, HIGHEST = 60, 600  # hertz
_WINDOW = np.hanning(3 * LISTEN_RATE // LOWEST).astype(np.float32)
_FFT_SIZE = 1280  # the window plus the longest lag, so that nothing wraps round
_HERTZ = fft.rfftfreq(_FFT_SIZE, 1 / LISTEN_RATE)
_BAND = ((_HERTZ > 50) / (1 + (_HERTZ / 2000) ** 4)).astype(np.float32)  # without rumble and hiss
_HISS_SHARE = 0.3  # of it still counts against voicing, or the faint low end of an "s" would pass for pitch
_LAGS = np.arange(LISTEN_RATE // HIGHEST, LISTEN_RATE // LOWEST + 1)
_CANDIDATES = 6
_VOICING = 0.5  # the correlation at which voiced and unvoiced tie
_SILENT = 10 ** (-32 / 10)  # of the active power
_OCTAVE_BONUS = 0.02  # a period's multiples correlate as well as it does
_JUMP_COST = 0.35  # per octave
_ONSET_COST = 0.14


def _candidates(samples: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Per tick, the best few frequencies and their strengths."""
    frames = windows(samples, len(_WINDOW))
    spectrum = np.abs(fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * _WINDOW, _FFT_SIZE)) ** 2
    hiss = _HISS_SHARE * spectrum[:, _HERTZ > 2500].sum(axis=1, keepdims=True) * 2 / _FFT_SIZE
    spectrum *= _BAND
    sound, window = (fft.irfft(s)[..., : _LAGS[-1] + 2] for s in (spectrum, np.abs(fft.rfft(_WINDOW, _FFT_SIZE)) ** 2))
    correlation = sound / (sound[:, :1] + hiss + 1e-20) / (window / window[0])
    left, middle, right = (correlation[:, _LAGS + step] for step in (-1, 0, 1))
    peak = (middle > left) & (middle >= right)
    offset = np.where(peak, (left - right) / np.minimum(2 * (left - 2 * middle + right), -1e-9), 0)
    hertz = LISTEN_RATE / (_LAGS + offset)
    height = np.minimum(middle - (left - right) * offset / 4, 1)
    strength = np.where(peak, height - _OCTAVE_BONUS * np.log2(HIGHEST / hertz), -1)
    best = np.argpartition(-strength, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    return np.take_along_axis(hertz, best, 1), np.take_along_axis(strength, best, 1)


def track_pitch(samples: Floats) -> Floats:
    """Hertz per tick; 0 where unvoiced."""
    hertz, strength = _candidates(samples)
    powers = power(samples)
    unvoiced = _VOICING + (powers <= _SILENT * active_power(powers))
    strength = np.column_stack([unvoiced, strength])
    octaves = np.log2(hertz)
    costs = np.full((len(hertz) - 1, _CANDIDATES + 1, _CANDIDATES + 1), _ONSET_COST)
    costs[:, 0, 0] = 0
    costs[:, 1:, 1:] = _JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])
    total, came_from = strength[0], []
    for cost, gain in zip(costs, strength[1:], strict=True):
        options = total - cost
        came_from.append(options.argmax(axis=1))
        total = options.max(axis=1) + gain
    path = [int(total.argmax())]
    for step in reversed(came_from):
        path.append(step[path[-1]])
    return np.pad(hertz, ((0, 0), (1, 0)))[np.arange(len(hertz)), path[::-1]].astype(np.float32)
