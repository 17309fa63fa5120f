"""Filters on the decoder's sound, which bring its loudness and its colour closer to how something was said.

Colour is the rough shape of the spectrum, as twelve cosines. Only its movement is followed: its mean is the voice.
"""

from functools import cache

import numpy as np
from scipy import fft, signal
from scipy.ndimage import gaussian_filter1d

from voiceveil.speech.prosody import to_power
from voiceveil.units import COLOURS, FRAME_RATE, LISTEN_RATE, SPEAK_HOP, SPEAK_RATE, TICKS_PER_FRAME, Floats

_BANDS, _KNEE = 24, 700  # hertz
_SIZE = 512 * SPEAK_RATE // LISTEN_RATE
_HOP = SPEAK_HOP // TICKS_PER_FRAME
_TICK_RATE = FRAME_RATE * TICKS_PER_FRAME
_WINDOW = np.hanning(_TICK_RATE // 20 + 3)[1:-1] ** 2
_MOST_TINT, _MOST_CUT, _MOST_BOOST = 1.5, 1.5, 1.0  # log amplitudes


@cache
def _bases(rate: int) -> tuple[Floats, Floats, Floats]:
    """From bins to bands, from bands' log powers to colours, and from those to each bin's log amplitude."""
    place = np.log1p(fft.rfftfreq(_SIZE * rate // SPEAK_RATE, 1 / rate) / _KNEE) / np.log1p(LISTEN_RATE / 2 / _KNEE)
    bands = np.maximum(0, 1 - np.abs(place[:, None] * (_BANDS - 1) - np.arange(_BANDS))) * (place <= 1)[:, None]
    turns = np.pi * np.arange(1, COLOURS + 1)
    cosines = np.cos(np.linspace(0, 1, _BANDS)[:, None] * turns) / _BANDS
    gains = np.cos(turns[:, None] * place.clip(0, 1))
    return (bands / bands.sum(0)).astype(np.float32), cosines.astype(np.float32), gains.astype(np.float32)


def _product(rows: Floats, matrix: Floats) -> Floats:
    """Without BLAS, whose own threads would spin on the workers' cores afterwards."""
    return np.einsum("...i,ij->...j", rows, matrix)


def _spectra(sound: Floats, rate: int) -> np.ndarray:
    """(1 + ticks + 1, bins)"""
    size, hop = _SIZE * rate // SPEAK_RATE, rate // _TICK_RATE
    padded = np.pad(sound, (hop // 2, hop // 2 + -len(sound) % (TICKS_PER_FRAME * hop)))
    return signal.stft(padded, nperseg=size, noverlap=size - hop)[2].T


def _colour(powers: Floats, rate: int) -> Floats:
    to_bands, to_colours, _ = _bases(rate)
    bands = _product(powers, to_bands)
    return _product(np.log(bands + 1e-7 * bands.max() + 1e-20), to_colours)


def colour(clip: Floats) -> Floats:
    """(ticks, COLOURS), of a clip at the rate of listening."""
    return _colour(np.abs(_spectra(clip, LISTEN_RATE)[1:-1]) ** 2, LISTEN_RATE)


def tinted(sound: Floats, colours: Floats, strength: Floats) -> Floats:
    """Each tick stays as loud as it was. Those whose colours are NaN are left alone."""
    powers = (np.abs(spectra := _spectra(sound, SPEAK_RATE)) ** 2)[1:-1]
    share = powers.sum(1) / (powers.sum(1).max() + 1e-20)
    if not (weights := ~np.isnan(colours[:, 0]) * (share**0.6 * (share > 1e-3))).any():
        return sound
    wanted = np.nan_to_num(colours) - _colour(powers, SPEAK_RATE)[:, : colours.shape[1]]
    wanted = (wanted - _product(weights, wanted) / weights.sum()) * weights[:, None]
    wanted = gaussian_filter1d(wanted, 1, axis=0) * (strength / (gaussian_filter1d(weights, 1) + 1e-3))[:, None]
    gains = np.exp(_product(wanted, _bases(SPEAK_RATE)[2][: colours.shape[1]]).clip(-_MOST_TINT, _MOST_TINT))
    spectra[1:-1] *= gains * np.sqrt(powers.sum(1) / ((powers * gains**2).sum(1) + 1e-30))[:, None]
    return signal.istft(spectra.T, nperseg=_SIZE, noverlap=_SIZE - _HOP)[1][_HOP // 2 :][: len(sound)]


def stressed(sound: Floats, energy: Floats, strength: Floats) -> Floats:
    """A decoder takes its energy as a hint. This holds it to it, and leaves the whole as loud as it was."""
    own = signal.convolve(np.square(sound).reshape(-1, _HOP).mean(1), _WINDOW / _WINDOW.sum(), "same", "direct")
    wanted, floor = (powers := to_power(energy)) * own.sum() / powers.sum(), 1e-4 * own.max() + 1e-20
    gains = gaussian_filter1d((np.log((wanted + floor) / (own + floor)) / 2).clip(-_MOST_CUT, _MOST_BOOST), 0.7)
    places = (np.arange(len(sound)) + 0.5) / _HOP - 0.5
    return sound * np.interp(places, np.arange(len(gains)), np.exp(strength * gains)).astype(np.float32)
