"""How the light decoder's sound is compared with its teacher's: by envelope, by spectrum, and by a critic."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.layers import bands
from voiceveil.units import SPEAK_RATE
from voiceveil.voice.source_filter import HOP, STEPS_PER_TICK, WIDTHS

_ANALYSIS = 1024
_RESOLUTIONS = {128: (64, 16), 512: (170, 64), 1536: (512, 192)}  # window: hop and bands
_COMPRESSION = 0.3  # the power of the amplitude that is compared
_LOCKED_BINS = 21  # of the middle resolution. Up to 1 kHz the teacher's phase follows its source's, and can be learnt.


def _hertz(size: int) -> Tensor:
    return torch.arange(size // 2 + 1) * SPEAK_RATE / size


@cache
def _fit_bands() -> Tensor:
    return torch.linalg.pinv(bands(WIDTHS[0], _hertz(_ANALYSIS)))


def envelope(sound: Tensor, pitch: Tensor) -> Tensor:
    """Log amplitude (steps, bands) with the harmonics smoothed away, after CheapTrick (Morise, 2015)."""
    hertz = torch.where(pitch > 0, pitch, 200).repeat_interleave(STEPS_PER_TICK)[:, None]
    place, margin = torch.arange(_ANALYSIS), (_ANALYSIS - HOP) // 2
    window = (((place - _ANALYSIS // 2) / SPEAK_RATE * hertz / 3).clamp(-0.5, 0.5) * torch.pi).cos().square()
    frames = F.pad(sound, (margin, margin)).unfold(0, _ANALYSIS, HOP) * F.normalize(window, dim=1)
    periods = torch.minimum(place, _ANALYSIS - place) / SPEAK_RATE * hertz

    def liftered(spectrum: Tensor, lifter: Tensor) -> Tensor:
        return torch.fft.rfft(torch.fft.irfft(spectrum) * lifter).real

    power = liftered(torch.fft.rfft(frames).abs().square().double(), (0.8 * periods).sinc()).float().clamp(min=0)
    smooth = liftered(0.5 * (power + 1e-10).log(), periods.sinc() * (1.3 - 0.3 * (2 * torch.pi * periods).cos()))
    return smooth @ _fit_bands()


class _RealFFT(torch.autograd.Function):
    """PyTorch's own gradient takes a complex FFT of twice the size."""

    @staticmethod
    def forward(context: Any, frames: Tensor) -> Tensor:
        return torch.fft.rfft(frames)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        gradient = gradient.clone()
        gradient[..., [0, -1]] *= 2
        return torch.fft.irfft(gradient) * (gradient.shape[-1] - 1)


@cache
def _averages(size: int, device: torch.device) -> Tensor:
    return F.normalize(bands(_RESOLUTIONS[size][1], _hertz(size)), p=1, dim=1).T.to(device)


def spectra(sound: Tensor) -> tuple[dict[str, Tensor], dict[int, Tensor]]:
    """Features to compare by absolute difference, and the power spectrograms by window size."""
    features, powers = {}, {}
    for size, (hop, _) in _RESOLUTIONS.items():
        window = F.normalize(torch.hann_window(size, device=sound.device), dim=0)
        spectrum = torch.view_as_real(_RealFFT.apply(sound.unfold(1, size, hop) * window))
        real, imaginary = spectrum.unbind(-1)
        powers[size] = real * real + imaginary * imaginary
        level = (powers[size] @ _averages(size, sound.device) + 1e-9).log()
        features[f"window {size}"] = (level * _COMPRESSION / 2).exp() * 2.5 / _COMPRESSION
        if size == 512:
            low = slice(_LOCKED_BINS)
            features["phase"] = 1.5 * spectrum[:, :, low] * (powers[size][:, :, low, None] + 1e-6).rsqrt().sqrt()
    return features, powers


class Critic(nn.Module):
    """Tells the teacher's spectrograms from the student's, patch by patch, in the lowest `bins`."""

    def __init__(self, size: int, bins: int, width: int) -> None:
        super().__init__()
        self.size, self.bins = size, bins
        self.layers = nn.ModuleList(
            [
                nn.Conv2d(2, width, (3, 5), (1, 3), (1, 2)),
                nn.Conv2d(width, width, 3, (2, 2), 1),
                nn.Conv2d(width, 2 * width, 3, (1, 2), 1),
                nn.Conv2d(2 * width, 2 * width, 3, (2, 1), 1),
            ]
        )
        self.verdict = nn.Conv2d(2 * width, 1, 3, 1, 1)
        for name, weight in self.layers.named_parameters():
            if name.endswith("weight"):
                nn.init.kaiming_normal_(weight, 0.2)

    def forward(self, powers: dict[int, Tensor]) -> tuple[list[Tensor], Tensor]:
        """Each layer's features, and scores that aim at 1 for the teacher and 0 for the student."""
        power = powers[self.size][..., : self.bins]
        level = ((power + 1e-7).log() + 8 + 2 * torch.log1p(_hertz(self.size)[: self.bins].to(power) / 1000)) / 3
        height = torch.linspace(-1, 1, self.bins, device=power.device).expand_as(level)
        states = [torch.stack([level, height], dim=-1).permute(0, 3, 1, 2)]
        for layer in self.layers:
            states.append(F.leaky_relu(layer(states[-1]), 0.2))
        return states[1:], self.verdict(states[-1]).float()
