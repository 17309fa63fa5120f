"""Speech models that transformers runs for us. Importing it takes seconds, so only what needs it imports this."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import transformers
from torch import Tensor
from torch.nn import functional as F

from voiceveil.batching import stack
from voiceveil.device import Backend
from voiceveil.pretrained import load
from voiceveil.units import LISTEN_RATE


@cache
def load_whisper(folder: Path, backend: Backend) -> Any:
    """Cached, so that an encoder and the recognizer share one."""
    backend.adopt(model := load(transformers.WhisperForConditionalGeneration, folder))
    return model


def whisper_states(encoder: Any, mel: Tensor, depth: int, backend: Backend) -> list[Tensor]:
    """The input and each layer's output. Whisper's own pass insists on 30 s; this one costs what the clip is long."""
    state = F.gelu(encoder.conv2(F.gelu(encoder.conv1(mel)))).transpose(1, 2)
    states = [state.contiguous() + encoder.embed_positions.weight[: state.shape[1]]]
    for layer in encoder.layers[:depth]:
        attention, normed = layer.self_attn, layer.self_attn_layer_norm(states[-1])
        q, k, v = (project(normed) for project in (attention.q_proj, attention.k_proj, attention.v_proj))
        state = states[-1] + attention.out_proj(backend.attend(q, k, v, attention.num_heads))
        states.append(state + layer.fc2(F.gelu(layer.fc1(layer.final_layer_norm(state)))))
    return states


class AnyEncoder:
    """Whisper's encoder, or one of the wav2vec2 family such as HuBERT or WavLM. It takes its clips one by one."""

    def __init__(self, folder: Path, depth: int, backend: Backend) -> None:
        self._extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
        self._depth, self._backend = depth, backend
        if transformers.AutoConfig.from_pretrained(folder).model_type == "whisper":
            self._model = load_whisper(folder, backend)
        else:
            self._model = load(transformers.AutoModel, folder).to(backend.device)
            del self._model.encoder.layers[depth:]

    def __call__(self, clips: Sequence[Tensor]) -> list[Tensor]:
        """The transformer's input and each layer's output, as (batch, steps, width)."""
        return [stack(layer, self._backend.device) for layer in zip(*map(self._states, clips), strict=True)]

    def _states(self, samples: Tensor) -> list[Tensor]:
        inputs = self._extractor(samples.numpy(), sampling_rate=LISTEN_RATE, padding="longest", return_tensors="pt")
        values = inputs[self._model.main_input_name].to(self._backend.device)
        if self._model.config.model_type == "whisper":
            return [state[0] for state in whisper_states(self._model.get_encoder(), values, self._depth, self._backend)]
        return [state[0] for state in self._model(values, output_hidden_states=True).hidden_states]
