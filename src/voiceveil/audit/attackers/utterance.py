"""Fusion within each utterance: the voice and another cue are projected, normalized, joined and mapped."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.attackers.base import Network, Seen, Widths
from voiceveil.audit.attackers.parts import Correction, beside, mean


class UtteranceFusion(Network):
    def __init__(self, cue: str, widths: Widths, width: int) -> None:
        super().__init__("voice", cue)
        self.entries = nn.ModuleList(nn.Sequential(nn.Linear(widths(c), width), nn.LayerNorm(width)) for c in self.cues)
        self.exit, self.gains = Correction(2 * width, sum(map(widths, self.cues))), nn.Parameter(torch.zeros(1))

    def forward(self, seen: Seen) -> Tensor:
        voice, other = map(seen.each, self.cues)
        joint = torch.cat([entry(own) for entry, own in zip(self.entries, (voice, other), strict=True)], dim=2)
        return mean(F.normalize(beside(voice, other, self.gains) + self.exit(joint), dim=2), seen.present)
