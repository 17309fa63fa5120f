"""An authorship head on the text encoder: it learns which of the encoder's features follow a speaker."""

import torch
from torch import Tensor, nn

from voiceveil.audit.attackers.base import Attacker, Seen

_PACE = 0.1  # against the trainer's rate: few speakers are soon learnt by heart


class Text(Attacker):
    def __init__(self, width: int) -> None:
        super().__init__("text")
        self.gains = nn.Parameter(torch.zeros(width))

    def forward(self, seen: Seen) -> Tensor:
        return seen.pooled("text") * (_PACE * self.gains).exp()
