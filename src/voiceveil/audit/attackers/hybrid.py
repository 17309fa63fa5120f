"""How each word is said: a transcript's tokens attend to the utterance's frames."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.attackers.base import Network, Seen, Widths
from voiceveil.audit.attackers.parts import HEADS, Correction, PerUtterance, beside, context, mean
from voiceveil.audit.views import View

_MOST_STEPS, _MOST_TOKENS = 100, 40  # of an utterance, in training


class _Aligner(PerUtterance):
    def __init__(self, widths: Widths, width: int) -> None:
        super().__init__()
        self.tokens, self.frames = nn.Linear(widths("tokens"), width), nn.Linear(widths("frames"), width)
        self.attention = nn.MultiheadAttention(width, HEADS, batch_first=True)
        self.join, self.context = nn.Linear(2 * width, width), context(width)

    def forward(self, view: View, numbers: Sequence[int]) -> Tensor:
        tokens, said = self.clips(view, "tokens", numbers, _MOST_TOKENS)
        frames, heard = self.clips(view, "frames", numbers, _MOST_STEPS)
        tokens, frames = self.tokens(tokens), self.frames(frames)
        aligned = self.attention(tokens, frames, frames, ~heard, need_weights=False)[0]
        return mean(self.context(self.join(torch.cat([tokens, aligned], dim=2)), src_key_padding_mask=~said), said)


class Hybrid(Network):
    UTTERANCES = 2

    def __init__(self, widths: Widths, width: int) -> None:
        super().__init__("voice", "text")
        self.aligner, self.transcript = _Aligner(widths, width), nn.Linear(widths("text"), width)
        self.exit, self.gains = Correction(2 * width, sum(map(widths, self.cues))), nn.Parameter(torch.zeros(1))

    def forward(self, seen: Seen) -> Tensor:
        voice, text = map(seen.each, self.cues)
        joint = torch.cat([self.aligner.over(seen.sets), self.transcript(text)], dim=2)
        return mean(F.normalize(beside(voice, text, self.gains) + self.exit(joint), dim=2), seen.present)
