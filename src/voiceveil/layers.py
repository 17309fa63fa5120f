"""The layers that our networks share."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.batching import blank


def bands(count: int, hertz: Tensor, knee: float = 1000) -> Tensor:
    """Triangles (count, bins) that sum to 1, evenly spaced below the knee and logarithmically above it."""
    place = torch.log1p(hertz / knee)
    return (1 - (place / place[-1] * (count - 1) - torch.arange(count)[:, None]).abs()).clamp(min=0)


def around(state: Tensor, reach: int) -> Tensor:
    """Each frame of (batch, frames, width) between the frames `reach` before and after it: three times as wide."""
    padded = F.pad(state, (0, 0, reach, reach))
    return torch.cat([padded[:, : -2 * reach], state, padded[:, 2 * reach :]], dim=-1)


class Mixer(nn.Module):
    """A feed-forward layer over (batch, frames, width) that also sees the frames `reach` before and after."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.up = nn.Linear(3 * width, 2 * width)
        self.down = nn.Linear(2 * width, width)

    def forward(self, state: Tensor, padded: Tensor | None = None) -> Tensor:
        return self.down(F.silu(self.up(around(blank(state, padded), self.reach))))


class Mixers(nn.ModuleList):
    """Residual mixers, one for each reach, with a normalized output."""

    def __init__(self, width: int, reaches: Iterable[int]) -> None:
        super().__init__(Mixer(width, reach) for reach in reaches)

    def forward(self, state: Tensor, padded: Tensor | None = None) -> Tensor:
        for block in self:
            state = state + block(F.layer_norm(state, state.shape[-1:]), padded)
        return F.layer_norm(state, state.shape[-1:])
