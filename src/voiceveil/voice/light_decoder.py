"""The light decoder: Kokoro's trunk, then a small network and a source-filter model in place of its generator.

The trunk normalizes by moments that depend on the voice alone, so a frame sounds the same in a clip of any length.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.device import Backend
from voiceveil.layers import Mixers
from voiceveil.units import SPEAK_HOP, Floats
from voiceveil.voice.kokoro import HEARD_WIDTH, decoder_weights
from voiceveil.voice.source_filter import STEPS_PER_TICK, WIDTHS, Controls, synthesize
from voiceveil.voice.tracks import Batch, Tracks, cycles
from voiceveil.voice.trunk import TRUNK_WIDTH, Moments, Trunk
from voiceveil.weights import Network

ENERGY_SLOPE = 0.4  # log amplitude per unit of energy
_PITCH_WAVES = 8
_FORMANT_BANDS = 22  # the envelope is sharpened against its mean over this many
_FORMANT_HEIGHT = 0.7  # over that mean, in log amplitude. Taking it off keeps the loudness as it was.


@dataclass(frozen=True)
class VocoderSettings:
    width: int
    depth: int
    norm_widths: list[int]  # of the trunk's norms, in turn
    voice_axes: int  # that their moments vary along
    contrast: float  # a learnt envelope is flatter than a real one, and is sharpened by this much outside training


class Vocoder(Network):
    FILE = "vocoder.safetensors"
    SETTINGS = VocoderSettings
    INDEPENDENT = True
    mean: Tensor
    deviation: Tensor
    tilt: Tensor

    def __init__(self, settings: VocoderSettings) -> None:
        super().__init__(settings)
        self.register_buffer("mean", torch.zeros(TRUNK_WIDTH))
        self.register_buffer("deviation", torch.ones(TRUNK_WIDTH))
        self.register_buffer("tilt", torch.zeros(WIDTHS[0]))  # the mean envelope
        self.entry = nn.Linear(TRUNK_WIDTH + HEARD_WIDTH + 3 + 2 * _PITCH_WAVES, settings.width)
        self.blocks = Mixers(settings.width, [2 ** (n % 3) for n in range(settings.depth)])
        self.exit = nn.Linear(settings.width, STEPS_PER_TICK * sum(WIDTHS))
        nn.init.zeros_(self.exit.weight)
        nn.init.zeros_(self.exit.bias)
        # Linear maps that the recipe solves for, from a style to each norm's mean and log variance.
        self.to_axes = nn.Linear(HEARD_WIDTH, settings.voice_axes).requires_grad_(False)
        self.to_moments = nn.Linear(settings.voice_axes, 2 * sum(settings.norm_widths)).requires_grad_(False)

    def moments(self, style: Tensor) -> Moments:
        """Those that long speech in these voices has."""
        halves = self.to_moments(self.to_axes(style))[:, None].chunk(2, dim=-1)
        means, variances = (half.split(self.settings.norm_widths, dim=-1) for half in (halves[0], halves[1].exp()))
        turns = zip(means, variances, strict=True)
        return lambda state: next(turns)

    def forward(self, features: Tensor, batch: Batch) -> Controls:
        pitch, voiced, energy = (
            (batch.glide / 140).log()[..., None],
            batch.pitch[..., None] > 0,
            batch.energy[..., None],
        )
        angles = 1.5 * pitch * torch.arange(1, _PITCH_WAVES + 1, device=pitch.device)
        features = F.dropout((features - self.mean) / self.deviation, 0.05, self.training)
        style = 3 * batch.style[:, None].expand(-1, features.shape[1], -1)
        inputs = [features, style, 2 * pitch, angles.sin(), angles.cos(), voiced.float(), energy / 5]
        state = self.blocks(self.entry(torch.cat(inputs, dim=-1)).float(), batch.padding(features.shape[1]))
        with torch.autocast(state.device.type, enabled=False):
            steps = self.exit(state).unflatten(2, (STEPS_PER_TICK, -1)).flatten(1, 2)
        learnt = Controls(*steps.split(WIDTHS, dim=-1))
        # It learns corrections to a plain vocoder: level from the energy, and breath that rises with frequency.
        energy, voiced = (track.repeat_interleave(STEPS_PER_TICK, 1) for track in (energy, voiced))
        envelope = learnt.envelope + self.tilt + ENERGY_SLOPE * energy
        breath = 2 * learnt.breath + torch.where(voiced, torch.linspace(-6, 2, WIDTHS[4], device=state.device), 4.0)
        return learnt._replace(envelope=envelope if self.training else self._sharpened(envelope), breath=breath)

    def _sharpened(self, envelope: Tensor) -> Tensor:
        band = torch.arange(WIDTHS[0], device=envelope.device)
        window = (((band[:, None] - band) / _FORMANT_BANDS).clamp(-0.5, 0.5) * torch.pi).cos().square()
        return envelope + self.settings.contrast * (envelope - envelope @ (window / window.sum(0)) - _FORMANT_HEIGHT)


class LightDecoder:
    def __init__(self, vocoder: Vocoder, backend: Backend) -> None:
        self._trunk, self._vocoder = Trunk(decoder_weights(), backend), vocoder.to(backend.device)
        self._device = backend.device
        backend.adopt(vocoder.blocks)

    def __call__(self, clips: list[Tracks]) -> list[Floats]:
        batch = Batch.of(clips, self._device)
        controls = self._vocoder(self._trunk(batch, self._vocoder.moments(batch.style)), batch)
        noise = torch.randn(1, max(batch.frames) * SPEAK_HOP, generator=torch.Generator().manual_seed(0))
        return batch.unstack(synthesize(controls, batch.glide, cycles(batch.glide), noise.to(self._device)))
