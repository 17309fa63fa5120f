"""Speech cut into pieces of a word or two, each with voiceprints of the speech around it."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from voiceveil.chunks import Chunk
from voiceveil.device import Backend
from voiceveil.listen.voiceprint import Voiceprint, spectrogram
from voiceveil.speech.phones import LEAD_FRAMES, PAUSE, SPACE
from voiceveil.units import FRAME_RATE, LISTEN_HOP, Floats, Ints, Stretch, spans

if TYPE_CHECKING:
    from voiceveil.listen.wespeaker import WeSpeaker

SAME = 0.63  # two long stretches whose mean prints have a higher cosine than this are one person's
_SAME_TO_OTHERS = 0.8  # whose prints are not centred
_SHORTEST, _LONGEST = 8, 30  # frames of a piece
_NEAR, _FAR = 6 * FRAME_RATE // 10, 2 * FRAME_RATE  # frames that each of its prints hears, within its phrase


@dataclass(frozen=True, eq=False)
class Pieces:
    """In order of time. They cover every frame that is not a pause."""

    frames: Ints  # (pieces, 2): start and stop
    near: Floats  # (pieces, width): unit vectors
    far: Floats

    @classmethod
    def joined(cls, parts: Sequence[Pieces]) -> Pieces:
        if not parts:
            return cls(np.zeros((0, 2), np.int64), *np.zeros((2, 0, 0), np.float32))
        return cls(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))

    @property
    def seconds(self) -> np.ndarray:
        return (self.frames[:, 1] - self.frames[:, 0]) / FRAME_RATE


class Printer:
    def __init__(self, network: Voiceprint, backend: Backend, other: WeSpeaker | None = None) -> None:
        """With an `other` model the prints are that one's, and ours only notices overlap."""
        self.same = _SAME_TO_OTHERS if other else SAME
        self.settings, self._network, self._other, self._backend = network.settings, network, other, backend
        backend.adopt(network.to(backend.device).blocks, network.join, network.attend, network.crowd_blocks)

    def pieces(self, clip: Floats, encoded: Tensor, phones: Ints, chunk: Chunk) -> tuple[Pieces, Floats]:
        """The chunk's own pieces, and for each frame of the clip the chance that two people speak close by."""
        own, features = (chunk.start - chunk.first, chunk.stop - chunk.first), self._features(clip, encoded)
        found = [
            ((max(start, own[0]), min(stop, own[1])), phrase)
            for phrase in spans(phones != PAUSE)
            for start, stop in _divided(phones, *phrase)
            if start < own[1] and stop > own[0]
        ]
        windows = [_around(piece, phrase, size) for size in (_NEAR, _FAR) for piece, phrase in found]
        near, far = np.split(self._prints(clip, features, windows), 2)
        chances = self._network.crowded(features)[0].sigmoid().cpu().numpy()
        return Pieces(np.array([piece for piece, _ in found]) + chunk.first, near, far), chances

    def whole(self, clip: Floats, encoded: Tensor) -> Floats:
        return self._prints(clip, self._features(clip, encoded), [(0, len(encoded))])[0]

    def _features(self, clip: Floats, encoded: Tensor) -> Tensor:
        return self._network(spectrogram(torch.from_numpy(clip).to(self._backend.device)[None]), encoded[None])

    def _prints(self, clip: Floats, features: Tensor, windows: list[Stretch]) -> Floats:
        if self._other:
            return self._other(clip, [(start * LISTEN_HOP, stop * LISTEN_HOP) for start, stop in windows])
        frames, edges = torch.arange(features.shape[1]), torch.tensor(windows)
        marks = (frames >= edges[:, :1]) & (frames < edges[:, 1:])
        return self._network.prints(features, marks[None].to(features.device))[0].cpu().numpy()


def _divided(phones: Ints, first: int, last: int) -> Iterator[Stretch]:
    """A phrase, cut between words where that leaves no piece too short or too long."""
    edges = [first]
    for frame in range(first + 1, last - _SHORTEST + 1):
        between = phones[frame] == SPACE != phones[frame - 1]
        if frame - edges[-1] >= (_SHORTEST if between else _LONGEST):
            edges.append(frame)
    return pairwise([*edges, last])


def _around(piece: Stretch, phrase: Stretch, size: int) -> Stretch:
    """The frames of sound, which come before their phones, in a window around the piece."""
    size = min(max(size, piece[1] - piece[0]), phrase[1] - phrase[0])
    start = min(max((sum(piece) - size) // 2, phrase[0]), phrase[1] - size)
    return max(0, start - LEAD_FRAMES), max(1, start + size - LEAD_FRAMES)
