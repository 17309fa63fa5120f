"""Our speaker encoder: an ECAPA head (Desplanques et al., 2020) on the encoder's early layers and a spectrogram.

The head looks no further than about a second, so one pass over a clip serves any number of windows in it.
"""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.layers import around, bands
from voiceveil.units import FRAME_RATE, LISTEN_HOP, LISTEN_RATE, TICK_HOP, TICKS_PER_FRAME
from voiceveil.weights import Network

_WINDOW, _BANDS = 512, 80
_SCALES = 4
_REACHES = (1, 2, 3)


@dataclass(frozen=True)
class VoiceprintSettings:
    encoder: str  # a hub name or a folder
    layers: list[int]
    feature_width: int
    stem_width: int
    width: int
    output_width: int


@cache
def _bands(device: torch.device) -> Tensor:
    return bands(_BANDS, torch.fft.rfftfreq(_WINDOW, 1 / LISTEN_RATE)).T.to(device)


def _local_mean(values: Tensor, reach: int) -> Tensor:
    """Over the steps of (batch, steps, width)."""
    return F.avg_pool1d(values.mT, 2 * reach + 1, 1, reach, count_include_pad=False).mT


def spectrogram(samples: Tensor) -> Tensor:
    """(batch, ticks, bands): log power against that of the second around it, so that loudness makes no difference."""
    margin = (_WINDOW - TICK_HOP) // 2
    padded = F.pad(samples, (margin, margin + -samples.shape[1] % LISTEN_HOP))
    with torch.autocast(samples.device.type, enabled=False):
        spectrum = torch.fft.rfft(padded.unfold(1, _WINDOW, TICK_HOP) * torch.hann_window(_WINDOW).to(samples))
        power = (spectrum.real.square() + spectrum.imag.square()) @ _bands(samples.device)
        level = _local_mean(power.mean(2, keepdim=True), FRAME_RATE * TICKS_PER_FRAME // 2)
        return ((power / (level + 1e-14) + 1e-5).log() + 5) / 3


class _Plane(nn.Module):
    """A residual block over time and frequency, which halves the bands."""

    def __init__(self, given: int, width: int, hop: int) -> None:
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(given, width, 3, (hop, 2), 1, bias=False), nn.BatchNorm2d(width), nn.ReLU())
        self.inner = nn.Sequential(nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width))

    def forward(self, state: Tensor) -> Tensor:
        state = self.down[1:](self.down[0](state).contiguous(memory_format=torch.channels_last))  # cuDNN's fast layout
        return F.relu(state + self.inner(state))


class _Block(nn.Module):
    """ECAPA's SE-Res2Block over (batch, frames, width), which squeezes half a second in place of the whole clip."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach, part = reach, width // _SCALES
        self.entry, self.exit = nn.Linear(width, width), nn.Linear(width, width)
        self.scales = nn.ModuleList(nn.Linear(3 * part, part) for _ in range(_SCALES - 1))
        self.excite = nn.Sequential(nn.Linear(width, part), nn.ReLU(), nn.Linear(part, width), nn.Sigmoid())

    def forward(self, state: Tensor) -> Tensor:
        first, *others = F.relu(self.entry(F.layer_norm(state, state.shape[-1:]))).chunk(_SCALES, dim=2)
        parts = [first]
        for layer, part in zip(self.scales, others, strict=True):
            parts.append(F.relu(layer(around(part + parts[-1], self.reach))))
        change = self.exit(torch.cat(parts, dim=2))
        return state + change * self.excite(_local_mean(change, FRAME_RATE // 4))


class Voiceprint(Network):
    FILE = "voiceprint.safetensors"
    SETTINGS = VoiceprintSettings
    INDEPENDENT = True

    def __init__(self, settings: VoiceprintSettings) -> None:
        super().__init__(settings)
        stem, width, wide = settings.stem_width, settings.width, 2 * settings.width
        self.stem = nn.Sequential(
            _Plane(1, stem, 1), _Plane(stem, 2 * stem, TICKS_PER_FRAME), _Plane(2 * stem, 3 * stem, 1)
        )
        self.entry = nn.Linear(3 * stem * _BANDS // 8, width)
        self.feature_entry = nn.Linear(settings.feature_width, width)
        self.blocks = nn.ModuleList(_Block(width, reach) for reach in _REACHES)
        self.join = nn.Sequential(
            nn.LayerNorm(len(_REACHES) * width), nn.Linear(len(_REACHES) * width, wide), nn.ReLU()
        )
        self.attend = nn.Sequential(nn.Linear(wide, width // 2), nn.Tanh(), nn.Linear(width // 2, wide))
        self.exit = nn.Sequential(
            nn.BatchNorm1d(2 * wide), nn.Linear(2 * wide, settings.output_width), nn.BatchNorm1d(settings.output_width)
        )
        self.whiten = nn.Linear(settings.output_width, settings.output_width).requires_grad_(False)  # solved for
        self.crowd_entry = nn.Linear(wide, width // 2)
        self.crowd_blocks = nn.ModuleList(_Block(width // 2, reach) for reach in (2, 4))
        self.crowd_exit = nn.Linear(width // 2, 1)

    def forward(self, heard: Tensor, encoded: Tensor) -> Tensor:
        """From a `spectrogram` and the encoder's layers to features (batch, frames, width)."""
        planes = self.stem(heard[:, None].contiguous(memory_format=torch.channels_last))
        entered = self.entry(planes.permute(0, 2, 3, 1).flatten(2))
        states = [(entered + self.feature_entry(F.dropout(encoded, 0.1, self.training))).float()]
        for block in self.blocks:
            states.append(block(states[-1]))
        return self.join(torch.cat(states[1:], dim=2)).float()

    def pool(self, features: Tensor, windows: Tensor) -> Tensor:
        """Unit vectors (batch, windows, width), by attentive statistics of the frames that each window marks."""
        return self.embed(self.sums(features, windows).flatten(0, 1)).unflatten(0, windows.shape[:2])

    def sums(self, features: Tensor, windows: Tensor) -> Tensor:
        """(batch, windows, 3, width): the frames' weighted powers from 0 to 2. Adding these joins their frames."""
        scores = self.attend(features).float()
        with torch.autocast(features.device.type, enabled=False):
            weights = scores.clamp(-15, 15).exp()
            return torch.stack([windows.float() @ (weights * features**power) for power in range(3)], dim=2)

    def embed(self, sums: Tensor) -> Tensor:
        """Unit vectors for `sums` (count, 3, width)."""
        with torch.autocast(sums.device.type, enabled=False):
            total, first, second = sums.unbind(1)
            mean = first / total
            moments = torch.cat([mean, (second / total - mean**2).clamp(min=1e-4).sqrt()], dim=1)
            return F.normalize(self.exit(moments), dim=1)

    def prints(self, features: Tensor, windows: Tensor) -> Tensor:
        """The same, with less of what varies within one speaker."""
        return F.normalize(self.whiten(self.pool(features, windows)), dim=2)

    def crowded(self, features: Tensor) -> Tensor:
        """Per frame, the logit that two people speak within a quarter of a second of it."""
        state = self.crowd_entry(features).float()
        for block in self.crowd_blocks:
            state = block(state)
        return self.crowd_exit(state)[..., 0].float()
