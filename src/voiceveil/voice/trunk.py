"""The first part of Kokoro's decoder, from tracks to features per tick. Both decoders start with it.

It holds most of the decoder's weights and does a twentieth of its work.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.batching import blank
from voiceveil.device import Backend
from voiceveil.layers import around
from voiceveil.units import TICKS_PER_FRAME
from voiceveil.voice.tracks import Batch

TRUNK_WIDTH = 512
EPSILON = 1e-5
_BLOCKS = ("encode", "decode.0", "decode.1", "decode.2", "decode.3")
_SLOPE = 0.2

# Asked once by each norm in turn: for (batch, steps, width), the mean and variance (batch, 1, width) to normalize by.
Moments = Callable[[Tensor], tuple[Tensor, Tensor]]


def over_time(batch: Batch) -> Moments:
    """Each clip's own moments, as Kokoro was trained with."""

    def moments(state: Tensor) -> tuple[Tensor, Tensor]:
        padded = batch.padding(state.shape[1])
        every = 1 if state.shape[1] <= TICKS_PER_FRAME * max(batch.frames) else 7  # plenty, at the generator's rates
        state, padded = state[:, ::every].float(), None if padded is None else padded[:, ::every]
        count = state.shape[1] if padded is None else (~padded).sum(1, keepdim=True)
        mean = blank(state, padded).sum(1, keepdim=True) / count
        return mean, blank(state - mean, padded).square_().sum(1, keepdim=True) / count

    return moments


class StyledNorm:
    """Normalizes each channel, then scales and shifts it as the style says."""

    def __init__(self, weights: Mapping[str, Tensor], name: str, device: torch.device) -> None:
        self._weight, self._bias = (weights[f"{name}.fc.{part}"].to(device, copy=True) for part in ("weight", "bias"))

    def __call__(self, state: Tensor, style: Tensor, moments: Moments) -> Tensor:
        gain, shift = F.linear(style, self._weight, self._bias)[:, None].chunk(2, dim=-1)
        mean, variance = moments(state)
        scale = (1 + gain) * (variance + EPSILON).rsqrt()
        return torch.addcmul((shift - mean * scale).to(state.dtype), state, scale.to(state.dtype))


class _Block:
    def __init__(self, weights: Mapping[str, Tensor], name: str, backend: Backend) -> None:
        self._norms = [StyledNorm(weights, f"{name}.norm{n}", backend.device) for n in (1, 2)]
        self._first, self._second, self._shortcut = (
            backend.linear(weights[f"{name}.{conv}.weight"].mT.flatten(1), weights.get(f"{name}.{conv}.bias"))
            for conv in ("conv1", "conv2", "conv1x1")
        )
        self._doubling = [
            weights[key].to(backend.device, copy=True)
            for key in (f"{name}.pool.weight", f"{name}.pool.bias")
            if key in weights
        ]

    def __call__(self, state: Tensor, batch: Batch, moments: Moments) -> Tensor:
        def blanked(inner: Tensor) -> Tensor:
            return blank(inner, batch.padding(inner.shape[1]))

        inner = blanked(F.leaky_relu_(self._norms[0](state, batch.style, moments), _SLOPE))
        shortcut = self._shortcut(state)
        if self._doubling:  # a transposed convolution of each channel, with three taps and a stride of 2
            (early, middle, late), following = self._doubling[0][:, 0].T, F.pad(inner[:, 1:], (0, 0, 0, 1))
            pairs = torch.stack([inner * middle, inner * late + following * early], dim=2)
            inner, shortcut = blanked(pairs.flatten(1, 2) + self._doubling[1]), shortcut.repeat_interleave(2, 1)
        inner = blanked(F.leaky_relu_(self._norms[1](self._first(around(inner, 1)), batch.style, moments), _SLOPE))
        return (self._second(around(inner, 1)) + shortcut) * 0.5**0.5


class Trunk:
    """It copies what it keeps of the weights, so that their file need not stay in memory."""

    def __init__(self, weights: Mapping[str, Tensor], backend: Backend) -> None:
        self._blocks = [_Block(weights, name, backend) for name in _BLOCKS]
        self._reminder = backend.linear(weights["asr_res.0.weight"][..., 0], weights["asr_res.0.bias"])
        self._halving = [
            (
                weights[f"{name}.weight"].to(backend.device, copy=True),
                weights[f"{name}.bias"].to(backend.device, copy=True),
            )
            for name in ("F0_conv", "N_conv")
        ]

    def __call__(self, batch: Batch, moments: Moments) -> Tensor:
        """Features (batch, ticks, TRUNK_WIDTH)."""
        prosody = [
            F.linear(around(track[..., None], 1)[:, ::TICKS_PER_FRAME], weight[0], bias)
            for track, (weight, bias) in zip((batch.pitch, batch.energy), self._halving, strict=True)
        ]
        state = self._blocks[0](torch.cat([batch.content, *prosody], dim=-1), batch, moments)
        reminder = self._reminder(batch.content)
        for block in self._blocks[1:]:
            state = block(torch.cat([state, reminder, *prosody], dim=-1), batch, moments)
        return state
