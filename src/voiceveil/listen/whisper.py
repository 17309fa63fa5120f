"""Whisper's forward pass, for any size. Unlike the library's, it takes windows under 30 s and holds no float copy."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F

from voiceveil.device import Backend, Layer
from voiceveil.units import LISTEN_RATE

STEP_RATE = 50  # the encoder's steps per second
_WINDOW, _HOP = 400, 160


def _mel_filters(count: int) -> Tensor:
    """Slaney's: triangles of equal area, evenly spaced up to 1 kHz (15 mel) and geometrically above."""
    per_mel = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(LISTEN_RATE / 2000) / per_mel, count + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * per_mel))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / LISTEN_RATE)
    rows = [np.interp(hertz, edges[n : n + 3], [0, 2 / (edges[n + 2] - edges[n]), 0]) for n in range(count)]
    return torch.tensor(np.array(rows), dtype=torch.float32)


@dataclass
class Memory:
    """Keys and values (batch, heads, steps, width) for each layer of the decoder."""

    heard: list[list[Tensor]]
    written: list[list[Tensor]]

    @classmethod
    def of(cls, heard: list[list[Tensor]]) -> Memory:
        """With nothing written yet."""
        return cls(heard, [[half[:, :, :0].float() for half in halves] for halves in heard])


@dataclass(frozen=True)
class _Weights:
    path: Path
    backend: Backend

    def stored(self, name: str) -> Tensor:
        with safe_open(self.path, "pt") as file:  # opened each time, or every page that was read stays in memory
            return file.get_tensor(f"model.{name}").float()

    def tensor(self, name: str) -> Tensor:
        return self.stored(name).to(self.backend.device, copy=True)

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def linear(self, *names: str) -> Layer:
        parts = [self.stored(f"{name}.weight").numpy() for name in names]
        biases = [torch.zeros(len(parts[0])) if "k_proj" in name else self.stored(f"{name}.bias") for name in names]
        weight = torch.from_numpy(np.concatenate(parts) if parts[1:] else parts[0])
        return self.backend.linear(weight, torch.cat(biases))

    def norm(self, name: str) -> Layer:
        weight, bias = self.pair(name)
        return lambda state: F.layer_norm(state, weight.shape, weight, bias)

    def block(self, name: str) -> dict[str, Layer]:
        layers = {
            "norm": self.norm(f"{name}.self_attn_layer_norm"),
            "qkv": self.linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv")),
            "out": self.linear(f"{name}.self_attn.out_proj"),
            "last norm": self.norm(f"{name}.final_layer_norm"),
            "up": self.linear(f"{name}.fc1"),
            "down": self.linear(f"{name}.fc2"),
        }
        if name.startswith("decoder"):
            layers["cross norm"] = self.norm(f"{name}.encoder_attn_layer_norm")
            for parts in ("q",), ("k", "v"), ("out",):
                layers[f"cross {''.join(parts)}"] = self.linear(*(f"{name}.encoder_attn.{p}_proj" for p in parts))
        return layers


class WhisperEncoder:
    def __init__(self, config: Mapping[str, Any], weights: Path, depth: int, backend: Backend) -> None:
        stored, self._backend, self._heads = _Weights(weights, backend), backend, config["encoder_attention_heads"]
        self._filters = _mel_filters(config["num_mel_bins"]).to(backend.device)
        self._convolutions = stored.pair("encoder.conv1"), stored.pair("encoder.conv2")
        self._layers = [stored.block(f"encoder.layers.{n}") for n in range(depth)]
        self._places = stored.tensor("encoder.embed_positions.weight")

    def __call__(self, samples: Tensor) -> Iterator[Tensor]:
        """For (batch, samples), up to 30 s: the transformer's input and each layer's output."""
        spectrum = torch.stft(
            samples, _WINDOW, _HOP, window=torch.hann_window(_WINDOW).to(samples), return_complex=True
        )
        mel = (self._filters @ spectrum[..., :-1].abs().square()).clamp(min=1e-10).log10()
        mel = (mel.maximum(mel.amax((1, 2), keepdim=True) - 8) + 4) / 4
        state = F.gelu(F.conv1d(F.gelu(F.conv1d(mel, *self._convolutions[0], 1, 1)), *self._convolutions[1], 2, 1)).mT
        yield (state := state.contiguous() + self._places[: state.shape[1]])
        for layer in self._layers:
            q, k, v = layer["qkv"](layer["norm"](state)).chunk(3, dim=-1)
            yield (state := _fed_forward(layer, layer["out"](self._backend.attend(q, k, v, self._heads)).add_(state)))


class Whisper:
    def __init__(
        self, config: Mapping[str, Any], weights: Path, timing_heads: Sequence[Sequence[int]], backend: Backend
    ) -> None:
        self._backend, self._heads, self._timing_heads = backend, config["decoder_attention_heads"], timing_heads
        embedding = (stored := _Weights(weights, backend)).stored("decoder.embed_tokens.weight")
        self._embedding, self._to_tokens = embedding.to(backend.device, torch.half), backend.linear(embedding)
        del embedding
        self._encoder = WhisperEncoder(config, weights, config["encoder_layers"], backend)
        self._decoder = [stored.block(f"decoder.layers.{n}") for n in range(config["decoder_layers"])]
        self._places = stored.tensor("decoder.embed_positions.weight")
        self._norms = [stored.norm(f"{half}.layer_norm") for half in ("encoder", "decoder")]

    def listen(self, samples: Tensor) -> Memory:
        """For (batch, samples), up to 30 s."""
        state, dtype = self._norms[0](deque(self._encoder(samples), maxlen=1)[0]), self._backend.fine_dtype
        heard = [
            [self._by_head(half).to(dtype).contiguous() for half in layer["cross kv"](state).chunk(2, dim=-1)]
            for layer in self._decoder
        ]
        return Memory.of(heard)

    def write(self, tokens: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """Logits for what follows tokens (batch, count), and where the timing heads look (batch, heads, steps).

        Only the first call may have more than one token.
        """
        done, count = memory.written[0][0].shape[2], tokens.shape[1]
        state, looks = self._embedding[tokens] + self._places[done : done + count], []
        for layer, written, (keys, values) in zip(self._decoder, memory.written, memory.heard, strict=True):
            q, *new = map(self._by_head, layer["qkv"](layer["norm"](state)).chunk(3, dim=-1))
            written[:] = [torch.cat(both, dim=2) for both in zip(written, new, strict=True)]
            attended = F.scaled_dot_product_attention(q, written[0], written[1], is_causal=count > 1)
            state = layer["out"](attended.transpose(1, 2).flatten(2)).add_(state)
            q = self._by_head(layer["cross q"](layer["cross norm"](state)))
            looks.append(((q * q.shape[-1] ** -0.5).to(keys.dtype) @ keys.mT).softmax(-1))
            attended = (looks[-1] @ values).float()
            state = _fed_forward(layer, layer["cross out"](attended.transpose(1, 2).flatten(2)).add_(state))
        timing = torch.stack([looks[layer][:, head, -1] for layer, head in self._timing_heads], dim=1)
        return self._to_tokens(self._norms[1](state[:, -1])), timing

    def _by_head(self, state: Tensor) -> Tensor:
        return state.unflatten(2, (self._heads, -1)).transpose(1, 2)


def _fed_forward(layer: Mapping[str, Layer], state: Tensor) -> Tensor:
    return layer["down"](F.gelu(layer["up"](layer["last norm"](state)))).add_(state)
