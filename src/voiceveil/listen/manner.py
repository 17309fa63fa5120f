"""A way of speaking, as traits that add up over utterances: each is a total and the weight of what went into it."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from voiceveil.speech.phones import PAUSE, PHONES, sounding, to_phones
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats, Ints, Mask, runs, spans

_VOWELS = to_phones("AIOWYᵊᵻæɑɔəɛɜɪʊʌiuɐ")
_TICK_RATE = FRAME_RATE * TICKS_PER_FRAME
_QUANTILES = (0.05, 0.25, 0.75, 0.95)
_BLURS = (1, 2, 4, 8, 16, 32)  # ticks. What lies between two is one band of movement.
_EDGE = _TICK_RATE // 4  # a phrase's opening and its ending
_WIDEST, _FAINTEST = 12, -12  # semitones and nats, from the usual


def _trait(values: Sequence[float] | np.ndarray, weight: float = 1) -> tuple[float, float]:
    return weight * float(np.sum(values)), weight * len(values)


def _by_phone(phones: Ints, values: np.ndarray, weight: float) -> list[tuple[float, float]]:
    totals, counts = (weight * np.bincount(phones, own, len(PHONES)) for own in (values, None))
    return list(zip(totals, counts, strict=True))


def _shape(track: np.ndarray, known: Mask, phones: Ints) -> list[tuple[float, float]]:
    """Of a contour around its median: its spread, how it moves, how phrases open and end, and each phone's height."""
    seconds, ticks = known.sum() / _TICK_RATE, np.arange(len(track))
    if not seconds:
        return [(0, 0)] * len(_shape(np.zeros(1), np.ones(1, bool), phones[:1]))
    filled, steps = np.interp(ticks, ticks[known], track[known]), np.diff(track)[known[1:] & known[:-1]]
    blurred = [filled, *(gaussian_filter1d(filled, blur) for blur in _BLURS)]
    bands = np.log(np.abs(np.diff(blurred, axis=0))[:, known].mean(1) + 1e-3)
    phrases = [own for a, b in spans(phones != PAUSE) if len(own := track[a:b][known[a:b]]) > 2 * _EDGE]
    edges = [[own[part].mean() for own in phrases] for part in (slice(_EDGE), slice(-_EDGE, None))]
    return [
        *(_trait([value], seconds) for value in (*np.quantile(track[known], _QUANTILES), *bands)),
        *(_trait(own, 1 / _TICK_RATE) for own in (steps > 0, np.log(np.abs(steps) + 0.05), steps.clip(-1, 1))),
        *map(_trait, edges),
        _trait([(own[-_EDGE // 2 :] - own[-_EDGE : -_EDGE // 2]).mean() for own in phrases]),
        *_by_phone(phones[known], track[known], 10 / _TICK_RATE),
    ]


def prosody(frames: Ints, pitch: Floats, power: Floats) -> Floats:
    """(2, traits). The first three are mean pitch, the voiced share, and syllables per second."""
    phones = np.repeat(sounding(frames), TICKS_PER_FRAME)
    voiced, seconds = (speech := phones != PAUSE) & (pitch > 0), np.sum(frames != PAUSE) / FRAME_RATE
    semitones, nats = 12 * np.log2(pitch + 1), np.log(power + 1e-12)
    melody = (semitones - (np.median(semitones[voiced]) if voiced.any() else 0)).clip(-_WIDEST, _WIDEST)
    stress = (nats - (np.median(nats[speech]) if speech.any() else 0)).clip(_FAINTEST)
    traits = [
        _trait(semitones[voiced], 1 / _TICK_RATE),
        _trait(voiced[speech], 1 / _TICK_RATE),
        (sum(frames[start] in _VOWELS for start, _ in runs(frames)), seconds),
        _trait(np.tanh(melody * stress / 4)[voiced], 1 / _TICK_RATE),
        *_shape(melody, voiced, phones),
        *_shape(stress, speech, phones),
        *_by_phone(phones[speech], voiced[speech], 10 / _TICK_RATE),
    ]
    return np.ascontiguousarray(np.array(traits, np.float32).T)


def rhythm(frames: Ints) -> Floats:
    """(2, traits), from the phones' lengths alone. The silence at the ends is the editor's, and does not count."""
    starts, stops = np.array(runs(frames)).T
    inner = (frames[starts] != PAUSE) | ((starts > 0) & (stops < len(frames)))
    phones, lengths = frames[starts[inner]], np.log(stops - starts)[inner]
    vowels, pauses = np.isin(phones, _VOWELS), phones == PAUSE
    last = np.convolve(np.append(pauses, True), np.ones(4))[4 : 4 + len(phones)] > 0  # of a phrase
    beats, phrases = np.log(np.diff(starts[inner][vowels])), np.diff(spans(frames != PAUSE)).ravel()
    usual = lengths - (lengths[~pauses].mean() if len(lengths) else 0)
    traits = [
        *(_trait(lengths[kind], 0.1) for kind in (vowels, ~vowels & ~pauses, last & ~pauses)),
        *(_trait(np.abs(np.diff(own)), 0.1) for own in (lengths[vowels], lengths[~vowels & ~pauses], beats)),
        _trait(beats, 0.1),
        _trait(pauses, 0.1),
        _trait(np.log(phrases)),
        *_by_phone(phones, usual, 1),
    ]
    return np.ascontiguousarray(np.array(traits, np.float32).T)
