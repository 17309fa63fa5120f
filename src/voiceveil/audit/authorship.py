"""A frozen text encoder, which the text attacker tunes a head on: a sentence encoder, or LUAR."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file

from voiceveil import hub
from voiceveil.device import Backend
from voiceveil.errors import UsageError
from voiceveil.pretrained import load
from voiceveil.units import Floats

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_MOST_TOKENS = 256
_LUAR_HEAD = 64  # the width of one of RoBERTa's attention heads


def _luar(folder: Path) -> tuple[torch.nn.Module, torch.nn.Module]:
    """Without running the code in its repository. For one text, it is RoBERTa, a mean and a linear layer."""
    weights = load_file(folder / _FILES[3])
    inner = {name.removeprefix("transformer."): value for name, value in weights.items() if "position_ids" not in name}
    head = torch.nn.Linear(*inner["linear.weight"].shape[::-1])
    head.load_state_dict({part: inner.pop(f"linear.{part}") for part in ("weight", "bias")})
    words, width = inner["embeddings.word_embeddings.weight"].shape
    config = transformers.RobertaConfig(
        vocab_size=words,
        hidden_size=width,
        num_attention_heads=width // _LUAR_HEAD,
        num_hidden_layers=sum(name.endswith("query.weight") for name in inner),
        intermediate_size=len(inner["encoder.layer.0.intermediate.dense.weight"]),
        max_position_embeddings=len(inner["embeddings.position_embeddings.weight"]),
        type_vocab_size=1,
        layer_norm_eps=1e-5,
    )
    (model := transformers.RobertaModel(config)).load_state_dict(inner)
    return model.eval().requires_grad_(False), head.requires_grad_(False)


class TextEncoder:
    _model: Any
    _head: torch.nn.Module

    def __init__(self, name: str, backend: Backend) -> None:
        folder, self._device = hub.fetch(name, _FILES), backend.device
        try:
            luar = json.loads((folder / _FILES[0]).read_bytes()).get("model_type") == "LUAR"
            self._model, self._head = (
                _luar(folder) if luar else (load(transformers.AutoModel, folder), torch.nn.Identity())
            )
            self._tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / _FILES[1]))
            backend.adopt(self._model, self._head)
            self("a trial")
        except (ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
            raise UsageError(f"{name} is neither a sentence encoder nor LUAR") from error

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer(text).input_ids[:_MOST_TOKENS]

    def tokens(self, text: str) -> Floats:
        """(tokens, width), from the encoder's table. The marks at the ends are left out, unless there is no word."""
        ids = self._ids(text)
        return self._model.get_input_embeddings().weight[ids[1:-1] or ids].cpu().numpy()

    @torch.no_grad()
    def __call__(self, text: str) -> Floats:
        """A unit vector."""
        ids = torch.tensor([self._ids(text)], device=self._device)
        vector = self._head(self._model(ids).last_hidden_state[0].mean(0)).cpu().numpy()
        return vector / np.linalg.norm(vector)
