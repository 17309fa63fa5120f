"""Several cues in one embedding, each in a part of its own."""

import torch
from torch import Tensor, nn

from voiceveil.audit.attackers.base import Attacker, Seen


class Fusion(Attacker):
    """With a learnt weight for each."""

    def __init__(self, *cues: str) -> None:
        super().__init__(*cues)
        self.gains = nn.Parameter(torch.zeros(len(cues)))

    def forward(self, seen: Seen) -> Tensor:
        return torch.cat([gain * seen.pooled(cue) for cue, gain in zip(self.cues, self.gains.exp(), strict=True)], 1)


class Weighted(Attacker):
    """The sum of voice and text, with a fixed share for the text."""

    def __init__(self, share: float) -> None:
        super().__init__("voice", "text")
        self._share = share

    def forward(self, seen: Seen) -> Tensor:
        return torch.cat([(1 - self._share) * seen.pooled("voice"), self._share * seen.pooled("text")], 1)
