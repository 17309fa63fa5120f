"""The second part of Kokoro's decoder, from the trunk's features to sound: an iSTFTNet with a harmonic source.

Signals are (batch, steps, width) throughout. That is the layout in which oneDNN's convolutions are fastest.
"""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.batching import blank
from voiceveil.device import fast_dtype
from voiceveil.units import SPEAK_HOP, TICKS_PER_FRAME
from voiceveil.voice.tracks import Batch, cycles
from voiceveil.voice.trunk import StyledNorm, over_time

_WINDOW, _HOP = 20, 5  # samples
_STRIDES = (10, 6)
_DILATIONS = (1, 3, 5)
_BRANCHES = 3
_GAIN = 1.5  # the ONNX export's, whose inverse STFT does not divide by the overlap of its windows


class Generator:
    def __init__(self, weights: Mapping[str, Tensor], device: torch.device) -> None:
        own = {name.removeprefix("generator."): value for name, value in weights.items() if "generator." in name}
        self._dtype, self._window = fast_dtype(device), torch.hann_window(_WINDOW, device=device)
        self._harmonics = [own[f"m_source.l_linear.{part}"].to(device) for part in ("weight", "bias")]
        norms = [name.removesuffix(".fc.bias") for name in own if name.endswith(".fc.bias")]
        self._norms = {name: StyledNorm(own, name, device) for name in norms}
        self._weights = {name: value.to(device, self._dtype) for name, value in own.items() if ".fc." not in name}
        # Rounded to bfloat16, the last layer's log amplitudes would add audible noise.
        self._weights |= {name: value.to(device) for name, value in own.items() if name.startswith("conv_post.")}
        for name, value in self._weights.items():
            if name.endswith(".weight") and value.ndim == 3:
                self._weights[name] = value[:, :, None].contiguous(memory_format=torch.channels_last)

    def __call__(self, state: Tensor, batch: Batch) -> Tensor:
        """Samples (batch, samples)."""
        source, state = self._source(batch), state.to(self._dtype)
        for stage, stride in enumerate(_STRIDES):
            weight, bias = self._weights[f"ups.{stage}.weight"], self._weights[f"ups.{stage}.bias"]
            state = blank(F.leaky_relu(state, 0.1), batch.padding(state.shape[1]))
            state = F.conv_transpose2d(state.mT[:, :, None], weight, bias, (1, stride), (0, stride // 2))[:, :, 0].mT
            if stage:  # a centred STFT has one step more
                state = torch.cat([state[:, 1:2], state], dim=1)
            excitation = self._convolve(f"noise_convs.{stage}", source, batch, stride=1 if stage else _STRIDES[1])
            state = state + self._residual(f"noise_res.{stage}", excitation, batch)
            branches = [self._residual(f"resblocks.{_BRANCHES * stage + n}", state, batch) for n in range(_BRANCHES)]
            state = sum(branches[1:], branches[0]) / _BRANCHES
        level, phase = self._convolve("conv_post", F.leaky_relu(state.float()), batch).mT.chunk(2, dim=1)
        return _GAIN * torch.istft(torch.polar(level.exp(), phase.sin()), _WINDOW, _HOP, window=self._window)

    def _source(self, batch: Batch) -> Tensor:
        """The magnitudes and phases of a mix of the first few harmonics."""
        weight, bias = self._harmonics
        orders = torch.arange(1, len(weight) + 1, device=weight.device)
        sines = 0.1 * (2 * torch.pi * cycles(batch.glide)[..., None] * orders).sin()
        voiced = (batch.pitch > 0).repeat_interleave(SPEAK_HOP // TICKS_PER_FRAME, 1)
        mix = ((sines @ weight)[..., 0] * voiced + bias).tanh()
        spectrum = torch.stft(mix, _WINDOW, _HOP, window=self._window, return_complex=True).mT
        return torch.cat([spectrum.abs(), spectrum.angle()], dim=-1).to(self._dtype)

    def _convolve(self, name: str, state: Tensor, batch: Batch, dilation: int = 1, stride: int = 1) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        margin = dilation * (weight.shape[-1] - stride) // 2
        image = blank(state, batch.padding(state.shape[1])).mT[:, :, None]
        return F.conv2d(image, weight, bias, (1, stride), (0, margin), (1, dilation))[:, :, 0].mT

    def _residual(self, name: str, state: Tensor, batch: Batch) -> Tensor:
        for step, dilation in enumerate(_DILATIONS):
            inner = state
            for half, spacing in ((1, dilation), (2, 1)):
                inner = self._norms[f"{name}.adain{half}.{step}"](inner, batch.style, over_time(batch))
                alpha = self._weights[f"{name}.alpha{half}.{step}"].flatten()
                inner = inner.addcmul_((inner * alpha).sin_().square_(), 1 / alpha)  # the Snake activation
                inner = self._convolve(f"{name}.convs{half}.{step}", inner, batch, spacing)
            state = inner.add_(state)
        return state
