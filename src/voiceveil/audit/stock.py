"""The voice attacker as it ships, trained on original speech, and the voices that it compares a lone speaker with."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.weights import Network


@dataclass(frozen=True)
class StockSettings:
    layers: int
    feature_width: int
    layer_width: int
    print_width: int
    print_weight: float  # of the ECAPA head's print, against all layers together
    output_width: int
    comparisons: int


class Stock(Network):
    FILE = "attacker.safetensors"
    SETTINGS = StockSettings
    INDEPENDENT = True
    mean: Tensor
    discriminants: Tensor
    comparisons: Tensor

    def __init__(self, settings: StockSettings) -> None:
        super().__init__(settings)
        self.register_buffer("mean", torch.zeros(settings.layers, settings.feature_width))
        self.register_buffer("discriminants", torch.zeros(*self.mean.shape, settings.layer_width))
        self.exit = nn.Linear(settings.layers * settings.layer_width + settings.print_width, settings.output_width)
        self.register_buffer("comparisons", torch.zeros(settings.comparisons, settings.output_width))

    def parts(self, layers: Tensor, prints: Tensor) -> Tensor:
        """From the layers' means (count, layers, width) and the ECAPA head's prints."""
        own = F.normalize(torch.einsum("clw,lwd->cld", layers - self.mean, self.discriminants), dim=2)
        return torch.cat([F.normalize(own.flatten(1)), self.settings.print_weight * F.normalize(prints)], dim=1)

    def frames(self, layers: Tensor) -> Tensor:
        """For single frames (count, layers, width): the better half of each layer's discriminants."""
        best = self.discriminants[..., self.settings.layer_width // 2 :]
        return torch.einsum("clw,lwd->cld", layers - self.mean, best).flatten(1)

    def forward(self, layers: Tensor, prints: Tensor) -> Tensor:
        return F.normalize(self.exit(self.parts(layers, prints)))
