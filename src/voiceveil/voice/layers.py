"""The layer that the tokenizer and the content flow share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Mixer(nn.Module):
    """A feed-forward layer over (batch, frames, width) that also sees the frames `reach` before and after."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.up = nn.Linear(3 * width, 2 * width)
        self.down = nn.Linear(2 * width, width)

    def forward(self, state: Tensor) -> Tensor:
        padded = F.pad(state, (0, 0, self.reach, self.reach))
        around = torch.cat([padded[:, : -2 * self.reach], state, padded[:, 2 * self.reach :]], dim=-1)
        return self.down(F.silu(self.up(around)))
