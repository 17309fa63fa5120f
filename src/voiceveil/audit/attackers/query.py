"""A learnt query that decides, head by head, how much each utterance counts. It starts as the mean."""

import torch
from torch import Tensor, nn

from voiceveil.audit.attackers.base import Attacker, Seen

_HEADS, _TEMPERATURE = 4, 0.3


class QueryAttention(Attacker):
    def __init__(self, width: int) -> None:
        super().__init__("voice")
        self.query = nn.Parameter(torch.zeros(_HEADS, width // _HEADS))

    def forward(self, seen: Seen) -> Tensor:
        heads = seen.each("voice").unflatten(2, self.query.shape)
        scores = (heads * self.query).sum(3) / (_TEMPERATURE * self.query.shape[1] ** 0.5)
        weights = scores.masked_fill(~seen.present[..., None], -torch.inf).softmax(1)
        return (weights[..., None] * heads).sum(1).flatten(1)
