"""The self-supervised encoder's frames attend to Whisper's, and then a set's utterances attend to one another."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from voiceveil.audit.attackers.base import Network, Seen, Widths
from voiceveil.audit.attackers.parts import HEADS, Correction, PerUtterance, context, mean
from voiceveil.audit.trials import SIZES
from voiceveil.audit.views import View

_CROP = 30  # steps


class _Crossing(PerUtterance):
    def __init__(self, given: int, width: int) -> None:
        super().__init__()
        self.own, self.whisper = nn.Linear(given // 2, width), nn.Linear(given // 2, width)
        self.attention = nn.MultiheadAttention(width, HEADS, batch_first=True)

    def forward(self, view: View, numbers: Sequence[int]) -> Tensor:
        frames, heard = self.clips(view, "frames", numbers, _CROP)
        own, whisper = (
            entry(half) for entry, half in zip((self.own, self.whisper), frames.chunk(2, dim=2), strict=True)
        )
        return mean(own + self.attention(own, whisper, whisper, ~heard, need_weights=False)[0], heard)


class CrossAttention(Network):
    def __init__(self, widths: Widths, width: int) -> None:
        super().__init__("voice")
        self.crossing, self.context = _Crossing(widths("frames"), width), context(width)
        self.places, self.exit = nn.Parameter(torch.zeros(max(SIZES), width)), Correction(width, widths("voice"))

    def forward(self, seen: Seen) -> Tensor:
        present = seen.present
        states = self.crossing.over(seen.sets) + self.places[torch.arange(present.shape[1]) % len(self.places)]
        return seen.pooled("voice") + self.exit(mean(self.context(states, src_key_padding_mask=~present), present))
