"""What every decoder takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.batching import padding, stack
from voiceveil.units import SPEAK_HOP, SPEAK_RATE, TICKS_PER_FRAME, Floats
from voiceveil.voice.kokoro import HEARD_WIDTH

_ANY_PITCH = 120.0  # hertz


@dataclass(frozen=True, eq=False)
class Tracks:
    content: Floats  # (frames, CONTENT_WIDTH)
    pitch: Floats  # hertz per tick; 0 where unvoiced
    energy: Floats  # per tick
    style: Floats


Decoder = Callable[[list[Tracks]], list[Floats]]  # SPEAK_HOP samples per frame, for each clip


def unbroken(pitch: Floats) -> Floats:
    """Pitch that glides on through the unvoiced ticks."""
    if not len(voiced := np.flatnonzero(pitch > 0)):
        return np.full(len(pitch), _ANY_PITCH, np.float32)
    return np.interp(np.arange(len(pitch)), voiced, pitch[voiced]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Batch:
    """Several clips' tracks, padded to one length."""

    content: Tensor
    pitch: Tensor
    glide: Tensor  # the unbroken pitch, which also runs on through the padding
    energy: Tensor
    style: Tensor  # (batch, HEARD_WIDTH)
    frames: list[int]

    @classmethod
    def of(cls, clips: Sequence[Tracks], device: torch.device) -> Batch:
        ticks = max(len(clip.pitch) for clip in clips)
        rows = [
            (c.content, c.pitch, unbroken(np.pad(c.pitch, (0, ticks - len(c.pitch)))), c.energy, c.style[:HEARD_WIDTH])
            for c in clips
        ]
        content, pitch, glide, energy, style = (stack(column, device).float() for column in zip(*rows, strict=True))
        return cls(content, pitch, glide, energy, style, [len(clip.content) for clip in clips])

    def padding(self, steps: int) -> Tensor | None:
        """For a signal that has this many steps in the longest clip, with any remainder at each clip's end."""
        per_frame, extra = divmod(steps, max(self.frames))
        return padding([frames * per_frame + extra for frames in self.frames], self.pitch.device)

    def unstack(self, sound: Tensor) -> list[Floats]:
        return [row[: frames * SPEAK_HOP] for row, frames in zip(sound.cpu().numpy(), self.frames, strict=True)]


def cycles(glide: Tensor) -> Tensor:
    """The phase of the voice at each sample (batch, samples), from 0 to 1."""
    hop = SPEAK_HOP // TICKS_PER_FRAME
    turns = (glide.double() * hop / SPEAK_RATE).cumsum(1)
    return F.interpolate(turns[:, None], scale_factor=hop, mode="linear")[:, 0].frac().float()
