"""An estimate of emotion, three numbers per frame, and the change that it makes to a voice."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn

from voiceveil.units import EMOTIONS, FRAME_RATE, Floats, Mask
from voiceveil.voice.kokoro import STYLE_WIDTH
from voiceveil.weights import Network

_BLUR = 1.5 * FRAME_RATE  # frames of speech
# Sizes of a mood. Calm speech has small ones, which follow the speaker and the microphone, and so would tell of them.
_CALM, _STIRRED, _MOST = 0.15, 0.3, 0.6


@dataclass(frozen=True)
class MoodSettings:
    encoder: str
    layers: list[int]  # those of the speaker encoder, whose features it shares
    feature_width: int


class Mood(Network):
    FILE = "mood.safetensors"
    SETTINGS = MoodSettings
    INDEPENDENT = True
    to_style: Tensor
    to_semitones: Tensor

    def __init__(self, settings: MoodSettings) -> None:
        super().__init__(settings)
        self.estimate = nn.Linear(settings.feature_width, len(EMOTIONS))
        self.register_buffer("to_style", torch.zeros(len(EMOTIONS), STYLE_WIDTH))
        self.register_buffer("to_semitones", torch.zeros(len(EMOTIONS)))

    def forward(self, features: Tensor) -> Floats:
        """(frames, emotions), as noisy as single frames are."""
        return self.estimate(features.float().to(self.to_style.device)).numpy()


def settled(moods: Floats, speech: Mask) -> tuple[Floats, Floats]:
    """Per frame: the mood of the few seconds of speech around it, and how stirred that is, from 0 to 1."""
    if not len(spoken := np.flatnonzero(speech)):
        return np.zeros_like(moods), np.zeros(len(moods), np.float32)
    nearest = np.searchsorted(spoken, np.arange(len(moods))).clip(max=len(spoken) - 1)
    smooth = gaussian_filter1d(moods[spoken], _BLUR, axis=0)[nearest]
    size = np.linalg.norm(smooth, axis=1)
    stirred = ((size - _CALM) / (_STIRRED - _CALM)).clip(0, 1)
    return smooth * (stirred * _MOST / np.maximum(size, _MOST))[:, None], stirred
