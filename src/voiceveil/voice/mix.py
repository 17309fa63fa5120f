"""A lane's new sound: its speakers together, over room tone."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import signal

from voiceveil.blocks import excerpts, tiles
from voiceveil.gate import FADE
from voiceveil.plan import Edit
from voiceveil.units import SPEAK_HOP, SPEAK_RATE, Floats, samples_of

ROOM_LEVEL = 4e-4  # RMS, about 44 dB under the speech
_SMOOTHING = 0.9  # of the room tone, which is flat up to 400 Hz and falls from there
_TONE_HERTZ, _TONE_LEVEL = 1000, 0.05
_BLOCK = 2 * SPEAK_RATE


def together(voices: Sequence[Iterable[Floats]], frames: int, seed: int, gain: float = 1) -> Iterator[Floats]:
    """The room tone is noise from the seed, and owes nothing to the recording."""
    places, rng, state = tiles(frames * SPEAK_HOP, _BLOCK), np.random.default_rng(seed), np.zeros(1)
    drive = ROOM_LEVEL * np.sqrt(1 - _SMOOTHING**2)
    for (start, stop), *parts in zip(places, *(excerpts(voice, places) for voice in voices), strict=True):
        room, state = signal.lfilter([drive], [1, -_SMOOTHING], rng.standard_normal(stop - start), zi=state)
        yield gain * sum(parts, room.astype(np.float32))


def with_tones(blocks: Iterable[Floats], edits: Sequence[Edit], rate: int) -> Iterator[Floats]:
    """Over each identifier."""
    spans, position = [samples_of(edit.start, edit.end, rate) for edit in edits if edit.kind != "unheard"], 0
    for block in blocks:
        block, number = block.copy(), bisect_right(spans, position, key=lambda span: span.stop)
        while number < len(spans) and (span := spans[number]).start < position + len(block):
            places = np.arange(max(span.start, position), min(span.stop, position + len(block)))
            level = _TONE_LEVEL * np.minimum(1, np.minimum(places - span.start, span.stop - places) / (FADE * rate))
            block[places - position] = level * np.sin(2 * np.pi * _TONE_HERTZ / rate * places)
            number += 1
        position += len(block)
        yield block
