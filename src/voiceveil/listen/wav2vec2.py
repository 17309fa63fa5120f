"""wav2vec2-base's forward pass. Importing transformers takes longer than a short recording does, so we have our own."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.batching import padding, stack
from voiceveil.device import Backend, Layer
from voiceveil.listen.ear import Ear, spectra

_PIECE = 50  # output steps that the convolutions make at once, so that their work stays in the processor's cache
_EPSILON = 1e-5


def is_base(config: Mapping[str, Any]) -> bool:
    """Whether a model's config.json describes the architecture that is written out here."""
    wanted = {
        "architectures": ["Wav2Vec2ForCTC"],
        "conv_bias": False,
        "do_stable_layer_norm": False,
        "feat_extract_activation": "gelu",
        "feat_extract_norm": "group",
        "hidden_act": "gelu",
        "layer_norm_eps": _EPSILON,
    }
    return all(config.get(name) == value for name, value in wanted.items())


class Wav2Vec2:
    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, Tensor],
        depth: int,
        backend: Backend,
        ear: Ear | None = None,
    ) -> None:
        def pair(name: str) -> list[Tensor]:
            return [weights[f"wav2vec2.{name}.{part}"].to(backend.device, copy=True) for part in ("weight", "bias")]

        def linear(*names: str) -> Layer:
            parts = [[weights[f"wav2vec2.{name}.{part}"] for name in names] for part in ("weight", "bias")]
            return backend.linear(*(torch.cat(part) if len(names) > 1 else part[0] for part in parts))

        self._ear = ear
        self._config, self._device, self._backend = config, backend.device, backend
        self._shapes = list(zip(config["conv_kernel"], config["conv_stride"], strict=True))
        kernels = [weights[f"wav2vec2.feature_extractor.conv_layers.{n}.conv.weight"] for n in range(len(self._shapes))]
        self._first, self._first_norm = (
            kernels[0][:, 0].to(self._device, copy=True),
            pair("feature_extractor.conv_layers.0.layer_norm"),
        )
        self._convolutions = [
            (backend.linear if n else backend.fine_linear)(kernel.mT.flatten(1)) for n, kernel in enumerate(kernels[1:])
        ]
        self._entry = pair("feature_projection.layer_norm"), linear("feature_projection.projection")
        length, direction, bias = (
            weights[f"wav2vec2.encoder.pos_conv_embed.conv.{part}"] for part in ("weight_g", "weight_v", "bias")
        )
        kernel, groups = direction * length / direction.norm(dim=(0, 1)), config["num_conv_pos_embedding_groups"]
        self._position_kernel = None if backend.int8 else (kernel.to(self._device), bias.to(self._device))
        self._positions = [
            backend.fine_linear(*group)
            for group in zip(kernel.mT.flatten(1).chunk(groups), bias.chunk(groups), strict=True)
        ]
        self._norm = pair("encoder.layer_norm")
        self._layers = [
            (
                linear(*(f"{name}.attention.{part}_proj" for part in "qkv")),
                linear(f"{name}.attention.out_proj"),
                pair(f"{name}.layer_norm"),
                linear(f"{name}.feed_forward.intermediate_dense"),
                linear(f"{name}.feed_forward.output_dense"),
                pair(f"{name}.final_layer_norm"),
            )
            for name in (f"encoder.layers.{n}" for n in range(depth))
        ]

    def __call__(self, clips: Sequence[Tensor], by_ear: bool = True) -> list[Tensor]:
        """For clips of samples: the transformer's input and each layer's output, as (batch, steps, width)."""
        entered = [self.enter(clip, by_ear) for clip in clips]
        return self.transform(stack(entered, self._device), padding(list(map(len, entered)), self._device))

    def transform(self, state: Tensor, padded: Tensor | None = None) -> list[Tensor]:
        states = [_normalize(state + self._position(state), self._norm)]
        for qkv, out, first_norm, up, down, second_norm in self._layers:
            q, k, v = qkv(states[-1]).chunk(3, dim=-1)
            attended = self._backend.attend(q, k, v, self._config["num_attention_heads"], padded)
            state = _normalize(out(attended).add_(states[-1]), first_norm)
            states.append(_normalize(down(F.gelu(up(state))).add_(state), second_norm))
        return states

    def enter(self, samples: Tensor, by_ear: bool = True) -> Tensor:
        """What the transformer takes (steps, width): from the convolutions, or from the ear in their place."""
        if self._ear and by_ear:
            return self._ear(spectra(samples.to(self._device)[None]))[0]
        return self._entry[1](_normalize(self._convolve(samples.to(self._device)), self._entry[0]))

    def enter_all(self, clips: Tensor) -> Tensor:
        """For training: what the convolutions make of equally long clips (batch, samples), all at once."""
        state = F.layer_norm(clips, clips.shape[1:], eps=1e-7).unfold(1, *self._shapes[0]) @ self._first.T
        variance, mean = torch.var_mean(state, 1, correction=0, keepdim=True)
        scale = (variance + _EPSILON).rsqrt() * self._first_norm[0]
        state = F.gelu(state * scale.to(state) + (self._first_norm[1] - mean * scale).to(state))
        for layer, (size, stride) in zip(self._convolutions, self._shapes[1:], strict=True):
            state = F.gelu(
                layer(state.flatten(1).unfold(1, size * state.shape[2], stride * state.shape[2]).contiguous())
            )
        return self._entry[1](_normalize(state, self._entry[0]))

    def _convolve(self, samples: Tensor) -> Tensor:
        """Features (steps, width). The first layer's norm over time is folded into its kernel."""
        windows = ((samples - samples.mean()) * (samples.var(correction=0) + 1e-7).rsqrt()).unfold(0, *self._shapes[0])
        variance = ((self._first.double() @ windows.T.double().cov(correction=0)) * self._first).sum(1).float()
        kernel = self._first * (self._first_norm[0] * (variance + _EPSILON).rsqrt())[:, None]
        bias = self._first_norm[1] - kernel @ windows.mean(0)
        windows, kernel, bias = (x.to(self._backend.fine_dtype).contiguous() for x in (windows, kernel, bias))
        reach = hop = 1
        for size, stride in self._shapes[1:]:
            reach, hop = reach + (size - 1) * hop, hop * stride
        piece, pieces = (_PIECE if samples.is_cpu else len(windows)) * hop, []
        for start in range(0, len(windows) - reach + 1, piece):
            state = F.gelu(F.linear(windows[start : start + piece - hop + reach], kernel, bias))
            for layer, (size, stride) in zip(self._convolutions, self._shapes[1:], strict=True):
                state = F.gelu(layer(state.flatten().unfold(0, size * state.shape[1], stride * state.shape[1])))
            pieces.append(state)
        return torch.cat(pieces)

    def _position(self, state: Tensor) -> Tensor:
        """A wide convolution of each group of channels."""
        size = self._config["num_conv_pos_embeddings"]
        padded = F.pad(state.to(self._backend.fine_dtype), (0, 0, size // 2, (size - 1) // 2))
        if self._position_kernel:
            kernel, bias = self._position_kernel  # by FFT, which is much faster than cuDNN's kernel for this shape
            length, groups = padded.shape[1] + -padded.shape[1] % 128, (len(self._positions), -1)
            signal, response = torch.fft.rfft(padded.mT, length), torch.fft.rfft(kernel, length).conj()
            product = torch.einsum("bgif,goif->bgof", signal.unflatten(1, groups), response.unflatten(0, groups))
            return F.gelu(torch.fft.irfft(product.flatten(1, 2))[..., : state.shape[1]].mT + bias)
        parts = padded.chunk(len(self._positions), dim=2)
        windows = (group.flatten(1).unfold(1, size * group.shape[2], group.shape[2]) for group in parts)
        return F.gelu(torch.cat([layer(rows) for layer, rows in zip(self._positions, windows, strict=True)], dim=2))


def _normalize(state: Tensor, norm: Sequence[Tensor]) -> Tensor:
    return F.layer_norm(state, state.shape[-1:], norm[0], norm[1], _EPSILON)
