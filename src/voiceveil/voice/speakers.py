"""Pseudo-speakers (F3-VA): a flow between Gaussian noise and the decoder's voice space."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from voiceveil.units import STYLE_WIDTH, Floats
from voiceveil.voice import flow
from voiceveil.voice.kokoro import HEARD_WIDTH
from voiceveil.weights import Network

_TIMES = torch.linspace(0, 1, 33)
_TIME_WIDTH = 32
_OTHER_TIMBRE, _OTHER_PITCH = 1.8, 3.0  # a usual distance between two styles; semitones


@dataclass(frozen=True, eq=False)
class Voice:
    style: Floats  # Kokoro's style vector
    pitch: float  # median, in hertz

    @classmethod
    def from_vector(cls, vector: Floats) -> Voice:
        """From a style with the logarithm of the pitch appended."""
        return cls(vector[:-1], math.exp(vector[-1]))

    def distance(self, other: Voice) -> float:
        """At 1 or more, the two differ clearly in both pitch and timbre."""
        timbre = np.linalg.norm((self.style - other.style)[:HEARD_WIDTH]) / _OTHER_TIMBRE
        return min(float(timbre), abs(12 * math.log2(self.pitch / other.pitch)) / _OTHER_PITCH)


@dataclass(frozen=True)
class SpeakerSettings:
    axes: int  # principal axes of the voice space that the flow moves along
    width: int
    depth: int
    timbre_width: int


class SpeakerFlow(Network):
    FILE = "speakers.safetensors"
    SETTINGS = SpeakerSettings

    def __init__(self, settings: SpeakerSettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.entry = nn.Linear(settings.axes + _TIME_WIDTH, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
            for _ in range(settings.depth)
        )
        self.exit = nn.Linear(width, settings.axes)
        # Linear maps that the recipe solves for. Coordinates have unit variance on every axis.
        self.to_vector = nn.Linear(settings.axes, STYLE_WIDTH + 1).requires_grad_(False)
        self.from_timbre = nn.Linear(settings.timbre_width, settings.axes).requires_grad_(False)

    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        state = self.entry(torch.cat([x, flow.embed_time(t, _TIME_WIDTH)], dim=-1))
        for block in self.blocks:
            state = state + block(state)
        return self.exit(state)

    def draw(self, seed: int, w: float = 0.0, timbre: Floats | None = None) -> Voice:
        """The voice for a secret seed. The source's `timbre` is needed, and read, only when w is not 0.

        1. Encode: run the flow backwards from the source's voice to z_source.
        2. Obscure: z = ((1 - w) z_random + w z_source) / sqrt((1 - w)^2 + w^2).
        3. Generate: run the flow forwards from z.
        """
        z = torch.from_numpy(np.random.default_rng(seed).standard_normal((1, self.settings.axes))).float()
        if w:
            z_source = flow.euler(self, self.from_timbre(torch.from_numpy(timbre))[None], _TIMES.flip(0))
            z = ((1 - w) * z + w * z_source) / math.hypot(1 - w, w)
        return Voice.from_vector(self.to_vector(flow.euler(self, z, _TIMES))[0].numpy())
