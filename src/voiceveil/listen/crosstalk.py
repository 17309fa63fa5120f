"""Sound that is in more than one channel, told from their levels alone, which survive codecs and inversion."""

from itertools import combinations

import numpy as np
from scipy.ndimage import binary_propagation, maximum_filter1d, minimum_filter1d, uniform_filter1d

from voiceveil.listen.level import active_power
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats, Mask

_SECOND = FRAME_RATE * TICKS_PER_FRAME  # ticks
LONGEST_LAG = 0.6  # seconds
_LAGS = range(-2, round(LONGEST_LAG * _SECOND))
_ACTIVE, _FLOOR = 18, 80  # dB below the level of a channel's speech
_RISE = 3  # ticks over which changes of level are compared
_ALIKE, _CHANCE = 0.25, 9.0  # the least correlation of those changes; and the least times the root of their number
_MOST_COMPARED = 600 * _SECOND
_TWIN_LAG, _TWIN_GAIN, _TWIN_SPREAD, _TWIN_SHARE = 1, 12, 10, 0.995  # ticks, dB, dB, and the share within that spread
_OWN, _MAYBE_OWN = 8, 3  # dB above what crosstalk would give
_SHORTEST, _MARGIN = 5, 8  # ticks of a channel's own sound, and around it
_DECAY, _RINGING = 1.5, 24  # dB per tick of a room's reverberation, and for how many ticks


def _decibels(powers: Floats) -> tuple[Floats, Mask]:
    """The levels, and where they are those of speech."""
    level = 10 * np.log10(active_power(powers))
    decibels = np.maximum(10 * np.log10(powers + 1e-20), level - _FLOOR).astype(np.float32)
    return decibels, (decibels > level - _ACTIVE) & (powers > 0)


def _coupling(source: Floats, heard: Floats, where: Mask) -> tuple[int, float] | None:
    """How late and how much louder `source` is in `heard`, if the two rise and fall together."""
    ticks = np.flatnonzero(where[_RISE - _LAGS[0] : max(0, len(where) - _LAGS[-1])]) + _RISE - _LAGS[0]
    ticks = ticks[:: 1 + len(ticks) // _MOST_COMPARED]
    if len(ticks) < _CHANCE**2 / 4:
        return None

    def changes(levels: Floats, lag: int) -> Floats:
        change = (levels[ticks + lag] - levels[ticks + lag - _RISE]).clip(-12, 12)
        return (change - change.mean()) / (change.std() + 1e-6)

    given = changes(source, 0)
    fit, lag = max((float(np.mean(given * changes(heard, lag))), lag) for lag in _LAGS)
    if fit < min(0.9, max(_ALIKE, _CHANCE / np.sqrt(len(ticks)))):
        return None
    return lag, float(np.quantile(heard[ticks + lag] - source[ticks], 0.4))


def twins(powers: Floats) -> list[tuple[int, ...]]:
    """Channels (channels, ticks) in groups that have the same sound, like the two microphones of one phone."""
    groups: list[list[int]] = []
    for channel, own in enumerate(powers):
        if group := next((group for group in groups if _are_twins(powers[group[0]], own)), None):
            group.append(channel)
        else:
            groups.append([channel])
    return list(map(tuple, groups))


def _are_twins(first: Floats, second: Floats) -> bool:
    if np.allclose(first, second, rtol=0.01, atol=1e-10):
        return True
    (one, loud), (other, also_loud) = map(_decibels, (first, second))
    coupling = _coupling(one, other, loud | also_loud)
    if not coupling or abs(coupling[0]) > _TWIN_LAG or abs(coupling[1]) > _TWIN_GAIN:
        return False
    one, other = (_decibels(uniform_filter1d(powers, _SECOND // 4).clip(0))[0] for powers in (first, second))
    return bool(np.mean(np.abs(other - one - coupling[1])[loud | also_loud] < _TWIN_SPREAD) > _TWIN_SHARE)


def crosstalk(powers: Floats) -> list[tuple[Mask, dict[int, int]]]:
    """For each lane (lanes, ticks): where it holds only others' sound, and how many ticks late it hears which of them.

    Two lanes are never both muted on each other's account, so all speech stays in one of them.
    """
    levels = list(map(_decibels, powers))
    found: list[tuple[Mask, dict[int, int]]] = [(np.zeros(len(own), bool), {}) for own in powers]
    for pair in combinations(np.argsort([-active_power(own) for own in powers]).tolist(), 2):
        ways = []
        for source, heard in (pair, pair[::-1]):
            (given, loud), taken = levels[source], levels[heard][0]
            ways.append((source, heard, _coupling(given, taken, loud & (given > taken - _OWN * (source != pair[0])))))
        for source, heard, coupling in sorted(ways, key=lambda way: -way[2][0] // 3 if way[2] else 0):
            (given, loud), taken, own = levels[source], levels[heard][0], ~found[source][0]
            if source in found[heard][1] or heard in found[source][1]:
                coupling = _coupling(given, taken, loud & own)
            if coupling:
                found[heard][1][source] = max(0, coupling[0])
                found[heard][0][:] |= _bleed(np.where(own, given, -np.inf), taken, *coupling)
    return found


def _bleed(source: Floats, heard: Floats, lag: int, gain: float) -> Mask:
    expected = np.full(len(source), -np.inf, np.float32)
    for late in range(-1, _RINGING):
        shift = min(max(0, lag + late), len(source))
        np.maximum(
            expected[shift:], source[: len(source) - shift] + gain - _DECAY * max(0, late - 1), out=expected[shift:]
        )
    excess = heard - expected
    audible = heard > np.quantile(heard, 0.05) + _OWN
    surely = minimum_filter1d((excess > _OWN) & audible, _SHORTEST)
    own = maximum_filter1d(binary_propagation(surely, mask=(excess > _MAYBE_OWN) & audible), 2 * _MARGIN + 1)
    return ~own & (excess < _OWN)
