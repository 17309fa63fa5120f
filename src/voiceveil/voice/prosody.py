"""Prosody (F3-VA): melody and stress with the speaker's own range and loudness taken out."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats, Mask, spans

SILENCE = -9.5  # the decoder's lowest energy
_LOUDEST = 9.5
_SPEECH = 8.0  # its energy at the mean power of speech
_PER_NAT = 1.08  # of power
_LEVEL_TICKS = 6 * FRAME_RATE * TICKS_PER_FRAME
_WIDEST = 14  # semitones from the median; beyond it lie mostly the tracker's mistakes
_LOWEST_HERTZ, _HIGHEST_HERTZ = 55, 550
_BRIDGED_TICKS = 5  # the decoder expects pitch to carry on through a stop


def to_semitones(pitch: Floats, speech: Mask) -> Floats:
    """Per tick, the distance from the median pitch of the speech; NaN where unvoiced."""
    voiced = (pitch > 0) & np.repeat(speech, TICKS_PER_FRAME)
    semitones = np.full(len(pitch), np.nan, np.float32)
    if voiced.any():
        semitones[voiced] = np.clip(12 * np.log2(pitch[voiced] / np.median(pitch[voiced])), -_WIDEST, _WIDEST)
    return semitones


def to_energy(power: Floats, speech: Mask) -> Floats:
    """Per tick, the decoder's energy, relative to the few seconds of speech around it. Pauses are silent."""
    spoken = np.repeat(speech, TICKS_PER_FRAME)
    energy = np.full(len(power), SILENCE, np.float32)
    if spoken.any():
        powers = power[spoken].astype(float) + 1e-14
        level = np.maximum(uniform_filter1d(powers, _LEVEL_TICKS), 1e-14)
        energy[spoken] = np.clip(_SPEECH + _PER_NAT * np.log(powers / level), SILENCE, _LOUDEST)
    return energy


def to_hertz(semitones: Floats, median: float) -> Floats:
    """The melody around a new median, as the decoder takes it."""
    hertz = np.clip(median * 2 ** (semitones / 12), _LOWEST_HERTZ, _HIGHEST_HERTZ)
    for start, stop in spans(np.isnan(hertz)):
        if start > 0 and stop < len(hertz) and stop - start <= _BRIDGED_TICKS:
            hertz[start - 1 : stop + 1] = np.linspace(hertz[start - 1], hertz[stop], stop - start + 2)
    return np.nan_to_num(hertz)
