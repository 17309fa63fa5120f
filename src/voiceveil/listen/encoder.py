"""A frozen pretrained speech encoder: Whisper's, or any of the wav2vec2 family (HuBERT, WavLM) by name."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub.utils import enable_progress_bars
from torch import Tensor
from torch.nn import functional as F

from voiceveil import hub
from voiceveil.device import fast_dtype
from voiceveil.listen.level import at_speech_level
from voiceveil.units import LISTEN_HOP, LISTEN_RATE, Floats, frame_count

ENCODER_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
LONGEST_SAMPLES = 29 * LISTEN_RATE  # with the tail, this fills Whisper's window
_TAIL = LISTEN_RATE // 4  # of silence: Whisper has always seen some after the last word
_BUCKET = LISTEN_RATE // 2  # PyTorch compiles its CPU kernels anew for each input length, so we keep to a few
_ENCODER_HOP = LISTEN_RATE // 50  # the same in every supported family


def _load(kind: Any, folder: Path, device: torch.device) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    enable_progress_bars()  # the line above also hides the hub's, which downloads need
    return kind.from_pretrained(folder, dtype=fast_dtype(device)).to(device).eval()


@cache
def load_whisper(folder: Path, device: torch.device) -> Any:
    """Cached, so that an encoder and the recognizer share one."""
    return _load(transformers.WhisperForConditionalGeneration, folder, device)


def _attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Over (heads, frames, width), with q already scaled."""
    if q.is_cpu and q.dtype == torch.bfloat16:  # twice as fast as the fused kernel, which works in float32 here
        return torch.stack([(query @ key.T).softmax(-1) @ value for query, key, value in zip(q, k, v, strict=True)])
    return F.scaled_dot_product_attention(q[None], k[None], v[None], scale=1.0)[0]


def whisper_states(encoder: Any, mel: Tensor, depth: int) -> list[Tensor]:
    """The input and each layer's output. Whisper's own pass insists on 30 s; this one costs what the clip is long."""
    state = F.gelu(encoder.conv2(F.gelu(encoder.conv1(mel)))).transpose(1, 2)
    states = [state.contiguous() + encoder.embed_positions.weight[: state.shape[1]]]
    for layer in encoder.layers[:depth]:
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(states[-1][0])
        q, k, v = (
            project(normed).unflatten(1, (attention.num_heads, -1)).transpose(0, 1).contiguous()
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        state = states[-1] + attention.out_proj(_attend(q * attention.scaling, k, v).transpose(0, 1).flatten(1))
        states.append(state + layer.fc2(F.gelu(layer.fc1(layer.final_layer_norm(state)))))
    return states


class Encoder:
    def __init__(self, name: str, layers: Sequence[int], device: torch.device) -> None:
        """`layers` count from 1; their outputs are joined side by side."""
        folder = hub.fetch(name, ENCODER_FILES)
        if transformers.AutoConfig.from_pretrained(folder).model_type == "whisper":
            self._model = load_whisper(folder, device)
        else:
            self._model = _load(transformers.AutoModel, folder, device)
            del self._model.encoder.layers[max(layers) :]
        self._extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
        self._layers = layers

    @torch.no_grad()
    def __call__(self, samples: Floats) -> Tensor:
        """Features (frames, width) at FRAME_RATE for 1 to LONGEST_SAMPLES samples."""
        frames = frame_count(len(samples))
        padded = np.pad(at_speech_level(samples), (0, _TAIL + -(len(samples) + _TAIL) % _BUCKET))
        inputs = self._extractor(padded, sampling_rate=LISTEN_RATE, padding="longest", return_tensors="pt")
        values = inputs[self._model.main_input_name].to(self._model.device, self._model.dtype)
        if self._model.config.model_type == "whisper":
            states = whisper_states(self._model.get_encoder(), values, max(self._layers))
        else:
            states = self._model(values, output_hidden_states=True).hidden_states
        joined = torch.cat([F.layer_norm(states[n][0].float(), states[n].shape[-1:]) for n in self._layers], dim=-1)
        place = (torch.arange(frames, device=joined.device) + 0.5) * LISTEN_HOP / _ENCODER_HOP
        return torch.lerp(joined[place.long()], joined[place.long() + 1], place.frac()[:, None])
