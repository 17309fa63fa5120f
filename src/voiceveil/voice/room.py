"""Made-up rooms. A model that is trained on dry speech does worse on real recordings."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import signal

from voiceveil.units import Floats
from voiceveil.voice.mix import ROOM_LEVEL

_SECONDS = 0.15, 0.6  # for the echo to fall by 60 dB
_ECHO = 3, 20  # dB under the speech
_NOISE = 0, 24  # dB over the room tone
_CORNER = 50, 2000  # hertz, from which the noise falls


def in_room(blocks: Iterable[Floats], seed: int, rate: int) -> Iterator[Floats]:
    """With an echo and a noise that come from the seed alone. Lengths and loudness stay."""
    rng = np.random.default_rng(seed)
    seconds, echo, noise = (rng.uniform(*limits) for limits in (_SECONDS, _ECHO, _NOISE))
    pole = np.exp(-2 * np.pi * np.exp(rng.uniform(*np.log(_CORNER))) / rate)
    drive = ROOM_LEVEL * np.sqrt(1 - pole**2) * 10 ** (noise / 20)
    response = rng.standard_normal(taps := int(seconds * rate)) * np.geomspace(1, 1e-3, taps)
    response *= 10 ** (-echo / 20) / np.linalg.norm(response)
    response[0] = 1
    response /= np.linalg.norm(response)
    tail, state = np.zeros(taps - 1), np.zeros(1)
    for block in filter(len, blocks):
        wet = signal.fftconvolve(block, response)
        wet[: len(tail)] += tail
        hiss, state = signal.lfilter([drive], [1, -pole], rng.standard_normal(len(block)), zi=state)
        tail = wet[len(block) :]
        yield (wet[: len(block)] + hiss).astype(np.float32)
