"""What the attackers that are networks are built from."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.views import Sets, View
from voiceveil.layers import around

HEADS = 4
_AT_ONCE = 32  # utterances, outside training


class Correction(nn.Linear):
    """An exit that starts at nothing, and moves slowly: a few dozen speakers are soon learnt by heart."""

    def __init__(self, given: int, width: int) -> None:
        super().__init__(given, width, bias=False)
        nn.init.zeros_(self.weight)

    def forward(self, state: Tensor) -> Tensor:
        return super().forward(F.layer_norm(state, state.shape[-1:])) / self.weight.numel() ** 0.5


def beside(voice: Tensor, other: Tensor, gains: Tensor) -> Tensor:
    """Two cues in one vector. The second starts with the smaller say."""
    return torch.cat([voice, (gains - 0.7).exp() * other], dim=-1)


def mean(states: Tensor, present: Tensor) -> Tensor:
    """Over the steps of (batch, steps, width) that are present."""
    return (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)


def context(width: int) -> nn.Module:
    """One layer of self-attention."""
    return nn.TransformerEncoderLayer(width, HEADS, 2 * width, 0, batch_first=True, norm_first=True)


class PerUtterance(nn.Module):
    """`forward` takes a view and some of its utterances, and gives a row for each. Once trained, it hears each once."""

    def __init__(self) -> None:
        super().__init__()
        self._heard = defaultdict[View, dict[int, Tensor]](dict)

    def train(self, mode: bool = True) -> Self:
        self._heard.clear()
        return super().train(mode)

    def clips(self, view: View, name: str, numbers: Sequence[int], most: int) -> tuple[Tensor, Tensor]:
        """On this module's device. In training, a stretch of `most` steps from each."""
        states, present = view.clips(name, numbers, most if self.training else None)
        return states.to(device := next(self.parameters()).device), present.to(device)

    def over(self, sets: Sets) -> Tensor:
        """(sets, utterances, width), with zeros where a set has no more."""
        members, view = sets.members, sets.view
        needed, places = members.clamp(min=0).unique(return_inverse=True)
        if self.training:
            rows = self(view, needed.tolist()).cpu()
        else:
            heard = self._heard[view]
            new = sorted(set(needed.tolist()) - heard.keys(), key=lambda n: len(view.profiles[n].frames))
            for part in (new[start : start + _AT_ONCE] for start in range(0, len(new), _AT_ONCE)):
                heard.update(zip(part, self(view, part).cpu(), strict=True))
            rows = torch.stack([heard[number] for number in needed.tolist()])
        return rows[places] * (members >= 0)[..., None]


class Tdnn(PerUtterance):
    """Time-delay layers (Snyder et al., 2018). It gives sums, so that adding utterances pools their frames."""

    def __init__(self, name: str, given: int, width: int, reaches: Sequence[int], crop: int) -> None:
        super().__init__()
        self._name, self._reaches, self._crop, self.width = name, reaches, crop, 4 * width
        self.entry, self.exit = nn.Linear(given, width), nn.Linear(width, 2 * width)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in reaches)

    def forward(self, view: View, numbers: Sequence[int]) -> Tensor:
        state, present = self.clips(view, self._name, numbers, self._crop)
        state, weights = self.entry(state), present[..., None].float()
        for layer, reach in zip(self.layers, self._reaches, strict=True):
            state = state + F.relu(layer(around(F.layer_norm(state, state.shape[-1:]) * weights, reach)))
        state = F.relu(self.exit(state)) * weights
        return torch.cat([weights.sum(1), state.sum(1), state.square().sum(1)], dim=1)

    @staticmethod
    def moments(sums: Tensor) -> Tensor:
        """The frames' mean and spread."""
        first, second = (sums[..., 1:] / sums[..., :1].clamp(min=1)).chunk(2, dim=-1)
        return torch.cat([first, (second - first**2).clamp(min=1e-4).sqrt()], dim=-1)
