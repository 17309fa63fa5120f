"""An estimate of emotion, three numbers per frame, and the change that it makes to a voice."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn

from voiceveil.units import EMOTIONS, FRAME_RATE, STYLE_WIDTH, Floats, Mask
from voiceveil.weights import Network

_BLUR = 1.5 * FRAME_RATE  # frames of speech
_RAMP, _MOST = 0.15, 0.6  # sizes of a mood: from calm to wholly stirred, and the most that a voice follows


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


def settled(moods: Floats, speech: Mask) -> Floats:
    """Per frame, the mood of the few seconds of speech around it."""
    if not len(spoken := np.flatnonzero(speech)):
        return np.zeros_like(moods)
    nearest = np.searchsorted(spoken, np.arange(len(moods))).clip(max=len(spoken) - 1)
    return gaussian_filter1d(moods[spoken], _BLUR, axis=0)[nearest]


def beyond(calm: float, moods: Floats) -> tuple[Floats, Floats]:
    """The moods that are larger than `calm`, and how stirred each frame is, from 0 to 1.

    Small ones follow the speaker and the microphone, and so would tell of them.
    """
    size = np.linalg.norm(moods, axis=1)
    stirred = ((size - calm) / _RAMP).clip(0, 1)
    return moods * (stirred * _MOST / np.maximum(size, _MOST))[:, None], stirred
