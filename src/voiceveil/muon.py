"""Muon (Jordan et al., 2024), at a precision that suits the device.

PyTorch's own always multiplies in bfloat16. On a processor without it, that takes most of the time of a training.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ROUNDS, _LINEAR, _CUBIC, _QUINTIC = 5, 3.4445, -4.775, 2.0315  # a polynomial that draws singular values towards 1
_RMS = 0.2  # of an update, as AdamW's is, so that both take one rate (Liu et al., 2025)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Sequence[Tensor], rate: float, decay: float, dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": rate})
        self._decay, self._dtype = decay, dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in (own for own in group["params"] if own.grad is not None):
            mean = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            ahead = matrix.grad.lerp(mean.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            size = group["lr"] * _RMS * max(matrix.shape) ** 0.5
            matrix.mul_(1 - group["lr"] * self._decay).sub_(_evened(ahead.to(self._dtype)), alpha=size)


def _evened(matrix: Tensor) -> Tensor:
    """With the same singular vectors, and singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return _evened(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=_CUBIC, alpha=_QUINTIC), matrix, beta=_LINEAR)
    return matrix
