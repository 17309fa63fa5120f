"""A recording as lanes, which are heard and spoken apart. A lane is one channel, or several with the same sound."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import convolve1d

from voiceveil.blocks import excerpts
from voiceveil.chunks import Chunk, cut
from voiceveil.errors import VoiceveilError
from voiceveil.gate import Gate
from voiceveil.listen.crosstalk import crosstalk, twins
from voiceveil.media.read import Tape, mixing
from voiceveil.plan import ALL, Channels
from voiceveil.speech.phones import LEAD_FRAMES
from voiceveil.units import (
    FRAME_RATE,
    LISTEN_HOP,
    LISTEN_RATE,
    TICK_HOP,
    TICKS_PER_FRAME,
    Floats,
    Mask,
    Seconds,
    Stretch,
    frame_count,
)

_LONGEST = 22 * FRAME_RATE  # with its context, a chunk has to fit the encoder's window
_CONTEXT = FRAME_RATE  # enough to hear whole a word that a cut runs through
_TAIL = 2 * LEAD_FRAMES  # phones trail their sound, so the last ones lie past the end of the recording


@dataclass(frozen=True, eq=False)
class Lane:
    play: Callable[[int], Iterable[Floats]]  # the recording's blocks (samples, channels) at a rate
    weights: Floats  # of the recording's channels in this lane
    seconds: Seconds
    loudness: Floats  # per frame
    muted: Mask  # per frame
    echoes: Mapping[Channels, int] = field(default_factory=dict)  # the lanes that it picks up, and how many frames late

    @classmethod
    def of(cls, samples: Floats) -> Lane:
        """For mono samples at LISTEN_RATE."""
        powers = _survey([samples[:, None]], 1)[0][0, ::TICKS_PER_FRAME]
        weights, muted = np.ones(1, np.float32), np.zeros(len(powers), bool)
        return cls(lambda rate: [samples[:, None]], weights, len(samples) / LISTEN_RATE, powers, muted)

    def without(self, frames: Mask) -> Lane:
        return replace(self, muted=self.muted | frames)

    def chunks(self) -> list[Chunk]:
        return cut(self.loudness * ~self.muted, _LONGEST, _CONTEXT)

    def clips(self, stretches: Sequence[Stretch], rate: int = LISTEN_RATE) -> Iterator[Floats]:
        """In one pass over the recording, so their starts have to be in order."""
        places, gate = [(a * rate // FRAME_RATE, b * rate // FRAME_RATE) for a, b in stretches], Gate(self.muted)
        mixed = (np.einsum("sc,c->s", block, self.weights) for block in self.play(rate))
        for place, clip in zip(places, excerpts(mixed, places), strict=True):
            yield clip * gate(*place, rate)


def lanes_of(tape: Tape, planned: Iterable[Channels] | None = None) -> dict[Channels, Lane]:
    """With the crosstalk between them muted. Channels are grouped as `planned`, or else by their sound."""
    powers, products = _survey(tape.play(), tape.channels)
    every = tuple(range(tape.channels))
    groups = [group or every for group in (twins(powers) if planned is None else planned)]
    if sorted(channel for group in groups for channel in group) != list(every):
        raise VoiceveilError(f"its plan does not name each of its {tape.channels} channels once")
    shared = np.stack([powers[list(group)].mean(0) for group in groups])
    names, lanes = groups if len(groups) > 1 else [ALL], {}
    for name, group, own, (bleed, lags) in zip(names, groups, shared, crosstalk(shared), strict=True):
        weights = np.zeros(tape.channels, np.float32)
        weights[list(group)] = mixing(products[np.ix_(group, group)])
        muted, echoes = (
            bleed[::TICKS_PER_FRAME] & bleed[1::TICKS_PER_FRAME],
            {names[n]: lag // TICKS_PER_FRAME for n, lag in lags.items()},
        )
        lanes[name] = Lane(tape.play, weights, tape.timeline.seconds, own[::TICKS_PER_FRAME], muted, echoes)
    return lanes


def _survey(blocks: Iterable[Floats], channels: int) -> tuple[Floats, np.ndarray]:
    """The power (channels, ticks), over about 40 ms, and the channels' dot products."""
    rest, sums, products, count = np.zeros((0, channels), np.float32), [], np.zeros((channels, channels)), 0
    for block in blocks:
        products += np.einsum("sa,sb->ab", block, block)
        count, rest = count + len(block), np.concatenate([rest, block**2])
        whole, rest = np.split(rest, [len(rest) // TICK_HOP * TICK_HOP])
        sums.append(whole.reshape(-1, TICK_HOP, channels).mean(1))
    powers = np.concatenate([*sums, rest.sum(0, keepdims=True) / TICK_HOP])
    ticks = (frame_count(count) + _TAIL) * LISTEN_HOP // TICK_HOP
    return convolve1d(np.pad(powers, ((0, ticks - len(powers)), (0, 0))).T, [0.25, 0.5, 0.25]), products
