"""Conditional flow matching on the optimal-transport path, for content and for voices alike.

Noise x0 ~ N(0, I) travels to data x1 along x_t = (1 - t) x0 + t x1, so its velocity is x1 - x0.
"""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor

Field = Callable[[Tensor, Tensor], Tensor]  # (x_t, t per batch item) -> dx/dt


def path(x0: Tensor, x1: Tensor, t: Tensor) -> Tensor:
    """x_t, with one t per batch item."""
    return torch.lerp(x0, x1, t.view(-1, *[1] * (x0.ndim - 1)))


def euler(field: Field, x: Tensor, times: Tensor) -> Tensor:
    """Carry x from the first of `times` to the last. They may run backwards."""
    for now, then in pairwise(times.to(x.device)):
        x = x + (then - now) * field(x, now.expand(len(x)))
    return x


def embed_time(t: Tensor, width: int) -> Tensor:
    """Sinusoids (batch, width) of t."""
    angles = t[:, None] * torch.logspace(0, 2, width // 2, device=t.device)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)
