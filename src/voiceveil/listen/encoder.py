"""A frozen pretrained speech encoder: Whisper's, or any of the wav2vec2 family (HuBERT, WavLM) by name."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from voiceveil import hub
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear
from voiceveil.listen.level import at_speech_level
from voiceveil.listen.wav2vec2 import Wav2Vec2, is_base
from voiceveil.units import LISTEN_HOP, LISTEN_RATE, Floats, frame_count

if TYPE_CHECKING:
    from voiceveil.listen.pretrained import AnyEncoder

ENCODER_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
LONGEST_SAMPLES = 29 * LISTEN_RATE  # with the tail, this fills Whisper's window
_TAIL = LISTEN_RATE // 4  # of silence: a short last word is heard better with some after it
_BUCKET = LISTEN_RATE // 5  # PyTorch compiles its CPU kernels anew for each input length, so we keep to a few
_ENCODER_HOP = LISTEN_RATE // 50  # the same in every supported family


class Encoder:
    _model: Wav2Vec2 | AnyEncoder

    def __init__(self, name: str, layers: Sequence[int], backend: Backend, ear: Ear | None = None) -> None:
        """`layers` count from 1; their outputs are joined side by side. An ear for another encoder is ignored."""
        folder, self._layers = hub.fetch(name, ENCODER_FILES), layers
        config, preparation = (json.loads((folder / file).read_bytes()) for file in ENCODER_FILES[:2])
        if is_base(config) and preparation.get("do_normalize"):
            ear = ear if ear and ear.settings.encoder == name else None
            self._model = Wav2Vec2(config, load_file(folder / ENCODER_FILES[2]), max(layers), backend, ear)
        else:
            from voiceveil.listen.pretrained import AnyEncoder

            self._model = AnyEncoder(folder, max(layers), backend)

    def __call__(self, clips: Sequence[Floats], by_ear: bool = True) -> list[Tensor]:
        """Features (frames, width) at FRAME_RATE for each clip of 1 to LONGEST_SAMPLES samples."""
        sounds = list(map(prepared, clips))
        states = self._model(sounds, by_ear) if isinstance(self._model, Wav2Vec2) else self._model(sounds)
        features = at_frame_rate(joined(states, self._layers), max(frames := [frame_count(len(c)) for c in clips]))
        return [own[:count] for own, count in zip(features, frames, strict=True)]


def prepared(clip: Floats) -> Tensor:
    return torch.from_numpy(np.pad(at_speech_level(clip), (0, _TAIL + -(len(clip) + _TAIL) % _BUCKET))).float()


def joined(states: Sequence[Tensor], layers: Sequence[int]) -> Tensor:
    return torch.cat([F.layer_norm(states[n], states[n].shape[-1:]) for n in layers], dim=-1)


def at_frame_rate(steps: Tensor, frames: int) -> Tensor:
    """For (batch, steps, width)."""
    place = (torch.arange(frames, device=steps.device) + 0.5) * LISTEN_HOP / _ENCODER_HOP
    return torch.lerp(steps[:, place.long()], steps[:, place.long() + 1], place.frac()[:, None].to(steps))
