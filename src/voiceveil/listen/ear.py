"""A small stand-in for wav2vec2's convolutions. It reads spectrograms, and hears through noise, rooms and lines."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn

from voiceveil.layers import Mixers, bands
from voiceveil.units import LISTEN_RATE
from voiceveil.weights import Network

_SPAN, _HOP = 400, 320  # the samples that one of wav2vec2's steps sees, and between steps
_VIEWS = ((400, 400, 96), (160, 80, 32))  # each step's samples at two resolutions: window, hop and bands
_SPECTRA_WIDTH = sum(((_SPAN - window) // hop + 1) * count for window, hop, count in _VIEWS)


@dataclass(frozen=True)
class EarSettings:
    encoder: str  # the one that it was distilled from
    output_width: int
    width: int
    depth: int
    cycle: int = 2  # blocks, after which their doubling reach starts again


@cache
def _bands(window: int, count: int, device: torch.device) -> Tensor:
    return bands(count, torch.fft.rfftfreq(window, 1 / LISTEN_RATE), 2000).T.to(device)


def spectra(samples: Tensor) -> Tensor:
    """(batch, steps, width): log power against each band's mean, as wav2vec2 normalizes its first layer over time."""
    views = []
    for window, hop, count in _VIEWS:
        frames = samples.unfold(1, _SPAN, _HOP).unfold(2, window, hop) * torch.hann_window(window).to(samples)
        spectrum = torch.fft.rfft(frames)
        power = (spectrum.real.square() + spectrum.imag.square()) @ _bands(window, count, samples.device)
        level = power.mean((1, 2), keepdim=True) + 1e-5 * power.mean((1, 2, 3), keepdim=True) + 1e-20
        views.append(((power / level + 1e-4).log().flatten(2) + 3) / 3)
    return torch.cat(views, dim=2)


class Ear(Network):
    FILE = "ear.safetensors"
    SETTINGS = EarSettings
    INDEPENDENT = True
    mean: Tensor
    deviation: Tensor

    def __init__(self, settings: EarSettings) -> None:
        super().__init__(settings)
        self.register_buffer("mean", torch.zeros(settings.output_width))
        self.register_buffer("deviation", torch.ones(()))
        self.entry = nn.Linear(_SPECTRA_WIDTH, settings.width)
        self.blocks = Mixers(settings.width, [2 ** (n % settings.cycle) for n in range(settings.depth)])
        self.exit = nn.Linear(settings.width, settings.output_width)

    def forward(self, heard: Tensor) -> Tensor:
        """From `spectra` (batch, steps, width) to what wav2vec2's transformer takes."""
        return self.exit(self.blocks(self.entry(heard).float())).float() * self.deviation + self.mean
