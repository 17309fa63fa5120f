"""Keypad tones (DTMF), which spell out card numbers and PINs."""

import numpy as np
from scipy import fft
from scipy.ndimage import binary_closing, binary_opening

from voiceveil.blocks import tiles
from voiceveil.listen.lanes import Lane
from voiceveil.listen.level import windows
from voiceveil.plan import Edit
from voiceveil.units import LISTEN_RATE, TICK_HOP, TICKS_PER_FRAME, Floats, Mask, spans

_GROUPS = (697, 770, 852, 941), (1209, 1336, 1477, 1633)  # hertz; a key sounds one of each (ITU-T Q.23)
_WINDOW = np.hanning(LISTEN_RATE // 25).astype(np.float32)  # 40 ms, the shortest tone that a network must accept
_REACH = 40  # hertz either side of a tone: the window's main lobe, and tones that are a little off
_TOGETHER, _EACH = 0.9, 0.08  # the least shares of the power
_SHORTEST, _JOINED = 3, 60  # ticks: of a tone, and of a gap between keys
_MARGIN = LISTEN_RATE // 20
_BLOCK = 2000  # frames


def keypad_tones(lane: Lane) -> list[Edit]:
    """One for each run of keys."""
    clips = lane.clips([(max(0, start - 1), stop + 1) for start, stop in tiles(len(lane.muted), _BLOCK)])
    parts = [_pressed(clip)[TICKS_PER_FRAME * bool(n) : -TICKS_PER_FRAME] for n, clip in enumerate(clips)]
    pressed = np.pad(np.concatenate(parts), _JOINED)
    keyed = binary_closing(binary_opening(pressed, np.ones(_SHORTEST)), np.ones(_JOINED))[_JOINED:]
    times = np.clip((np.reshape(spans(keyed), (-1, 2)) * TICK_HOP + [-_MARGIN, _MARGIN]) / LISTEN_RATE, 0, lane.seconds)
    return [Edit(start, end, "keypad") for start, end in times.round(3).tolist()]


def _pressed(clip: Floats) -> Mask:
    """Per tick."""
    hertz = fft.rfftfreq(len(_WINDOW), 1 / LISTEN_RATE)
    bands = (np.abs(hertz[:, None] - np.ravel(_GROUPS)) <= _REACH).astype(np.float32)
    power = np.abs(fft.rfft(windows(clip, len(_WINDOW)) * _WINDOW)) ** 2
    shares = np.einsum("tf,fb->tb", power, bands).reshape(-1, 2, 4).max(2) / (power.sum(1)[:, None] + 1e-12)
    return (shares.sum(1) > _TOGETHER) & (shares.min(1) > _EACH)
