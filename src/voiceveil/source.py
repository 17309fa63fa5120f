"""The only way by which source samples reach an output: for `--voice keep` and `--keep-speaker`, frame by frame."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from voiceveil.blocks import excerpts, tiles
from voiceveil.gate import Gate
from voiceveil.media.read import Tape, Timeline
from voiceveil.plan import Channels
from voiceveil.units import Advance, Floats, Mask

_SECONDS = 2  # of a block


def side_by_side(lanes: Mapping[Channels, Iterable[Floats]], timeline: Timeline, advance: Advance) -> Iterator[Floats]:
    """Blocks (samples, channels), with each lane's sound in its own channels."""
    places = tiles(timeline.samples, _SECONDS * timeline.rate)
    for (start, stop), *parts in zip(places, *(excerpts(sound, places) for sound in lanes.values()), strict=True):
        advance(start / timeline.samples)
        block = np.zeros((stop - start, timeline.channels), np.float32)
        for lane, part in zip(lanes, parts, strict=True):
            block[:, list(lane) or slice(None)] = part[:, None]
        yield block


def with_source(new: Iterable[Floats], tape: Tape, kept: Mapping[Channels, Mask], fade_new: bool) -> Iterator[Floats]:
    """Blocks at the tape's rate that have its own sound in the frames kept. Its fades lie inside those."""
    gates, shape = {lane: Gate(~frames) for lane, frames in kept.items()}, (tape.channels,)
    places = tiles(tape.timeline.samples, _SECONDS * tape.rate)
    sounds = excerpts(new, places, shape), excerpts(tape.play(tape.rate), places, shape)
    for place, block, source in zip(places, *sounds, strict=True):
        gains = np.zeros_like(block)
        for lane, gate in gates.items():
            gains[:, list(lane) or slice(None)] = gate(*place, tape.rate)[:, None]
        yield source * gains + block * (1 - gains if fade_new else 1)
