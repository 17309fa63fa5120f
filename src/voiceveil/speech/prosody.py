"""Prosody (F3-VA): melody and stress with the speaker's own range and loudness taken out."""

import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter1d, uniform_filter1d

from voiceveil.speech.phones import LEAD_FRAMES, LETTERS, sounding
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats, Ints, Mask, spans

SILENCE = -9.5  # the decoder's lowest energy
_LOUDEST = 9.5
_SPEECH = 7.5  # its energy at the mean power of speech
_PER_NAT = 1.08  # of power
_FADE = 3.0  # per tick
_NO_POWER = 1e-14
_LEVEL_TICKS = 6 * FRAME_RATE * TICKS_PER_FRAME
_WIDEST = 14  # semitones from the median; beyond it lie mostly the tracker's mistakes
_LOWEST_HERTZ, _HIGHEST_HERTZ = 55, 550
_BRIDGED_TICKS = 8  # the decoder expects pitch to carry on through a stop
_FLOORS = {
    "ˈˌAIOWYᵊᵻæɑɔəɛɜɪʊʌiuɐaeoyøœ\u0303": 5.5,
    "lɹmnŋwjTrɾɲʎɥ": 4.5,
    "szʃʒʤʧʦʣʝ": 4.0,
    " bdfhkptvðɡθːʁxçβɣ": 2.0,
    "_": SILENCE,
}
_FLOOR = np.array([floor for phone in LETTERS for kind, floor in _FLOORS.items() if phone in kind], np.float32)


def _ticks_outside(speech: Mask) -> Floats:
    """Per tick, how far it lies into a pause. A sound begins LEAD_FRAMES before its phone."""
    heard = np.repeat(maximum_filter1d(speech, LEAD_FRAMES + 1, origin=-(LEAD_FRAMES // 2)), TICKS_PER_FRAME)
    return distance_transform_edt(~heard) if speech.any() else np.full(len(heard), np.inf)


def to_semitones(pitch: Floats, speech: Mask) -> Floats:
    """Per tick, the distance from the median pitch of the speech; NaN where unvoiced."""
    voiced = (pitch > 0) & (_ticks_outside(speech) <= TICKS_PER_FRAME)
    semitones = np.full(len(pitch), np.nan, np.float32)
    if voiced.any():
        semitones[voiced] = np.clip(12 * np.log2(pitch[voiced] / np.median(pitch[voiced])), -_WIDEST, _WIDEST)
    return semitones


def to_energy(power: Floats, speech: Mask) -> Floats:
    """Per tick, the decoder's energy, relative to the few seconds of speech around it. Pauses fade to silence."""
    if not speech.any():
        return np.full(len(power), SILENCE, np.float32)
    powers, spoken = power.astype(float) + _NO_POWER, np.flatnonzero(np.repeat(speech, TICKS_PER_FRAME))
    level = np.interp(np.arange(len(power)), spoken, uniform_filter1d(powers[spoken], _LEVEL_TICKS))
    return faded(_SPEECH + _PER_NAT * np.log(powers / np.maximum(level, _NO_POWER)), speech)


def to_power(energy: Floats) -> Floats:
    """Against that of speech."""
    return np.exp((energy - _SPEECH) / _PER_NAT)


def faded(energy: Floats, speech: Mask) -> Floats:
    """To silence, in the pauses."""
    return np.minimum(energy, _LOUDEST - _FADE * _ticks_outside(speech)).clip(SILENCE).astype(np.float32)


def articulated(energy: Floats, phones: Ints) -> Floats:
    """No sound fainter than it is in clear speech. Telephones and noise gates take away an "s" or a short word."""
    return np.maximum(energy, np.repeat(_FLOOR[sounding(phones)], TICKS_PER_FRAME))


def to_hertz(semitones: Floats, median: float) -> Floats:
    """The melody around a new median, as the decoder takes it."""
    hertz = np.clip(median * 2 ** (semitones / 12), _LOWEST_HERTZ, _HIGHEST_HERTZ)
    for start, stop in spans(np.isnan(hertz)):
        if start > 0 and stop < len(hertz) and stop - start <= _BRIDGED_TICKS:
            hertz[start - 1 : stop + 1] = np.linspace(hertz[start - 1], hertz[stop], stop - start + 2)
    return np.nan_to_num(hertz)
