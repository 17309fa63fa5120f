"""A named-entity tagger from the hub, over text of any length."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
import transformers

from voiceveil import hub
from voiceveil.device import Backend
from voiceveil.errors import UsageError
from voiceveil.pretrained import load
from voiceveil.units import Floats
from voiceveil.words.text import KINDS
from voiceveil.workers import Workers

_LABELS = {"PER": 0, "PERSON": 0, "LOC": 1, "LOCATION": 1, "GPE": 1, "FAC": 1, "ORG": 2, "ORGANIZATION": 2, "MISC": 3}
_STEP, _CONTEXT = 64, 16  # tokens. Taggers learn from sentences, and do worse on a full 512.
_MOST_TOKENS_PER_WORD = 12


class Tagger:
    def __init__(self, name: str, backend: Backend) -> None:
        folder = _fetch(name)
        self._model, self._device = load(transformers.AutoModelForTokenClassification, folder), backend.device
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        labels = self._model.config.id2label
        self._kinds = torch.zeros(len(labels), len(KINDS))
        for number, label in labels.items():
            if (kind := _LABELS.get(label.upper().split("-")[-1])) is not None:
                self._kinds[number, kind] = 1
        if not self._kinds[:, 0].any():
            raise UsageError(f"{name} is not a tagger of names: it has no label PER or PERSON")
        self._opening, self._closing = self._tokenizer("").input_ids
        backend.adopt(self._model)
        for weight in self._model.parameters():  # or those that are left keep the whole file mapped
            weight.data = weight.data.clone()

    def __call__(self, words: Sequence[str], workers: Workers) -> Floats:
        """The probability (words, KINDS) that each word is part of a name."""
        chances = torch.zeros(len(words), len(KINDS))
        encoded = self._tokenizer([f" {word}" for word in words], add_special_tokens=False).input_ids if words else []
        tokens = [token for word in encoded for token in word[:_MOST_TOKENS_PER_WORD]]
        windows = workers.map(partial(self._judge, tokens), range(0, len(tokens), _STEP))
        scores, place = torch.cat([torch.zeros(0, len(KINDS)), *windows]), 0
        for number, word in enumerate(encoded):
            if own := len(word[:_MOST_TOKENS_PER_WORD]):
                first = next((n for n in range(own) if self._tokenizer.decode(word[n]).strip()[:1].isalnum()), 0)
                chances[number] = scores[place + first]
            place += own
        return chances.numpy()

    def _judge(self, tokens: list[int], start: int) -> torch.Tensor:
        """A step's tokens, in a window that has text on both sides of them."""
        first = max(0, start - _CONTEXT)
        ids = [self._opening, *tokens[first : start + _STEP + _CONTEXT], self._closing]
        logits = self._model(torch.tensor([ids], device=self._device)).logits[0, 1:-1]
        return (logits.softmax(1).cpu() @ self._kinds)[start - first :][:_STEP]


def _fetch(name: str) -> Path:
    config = json.loads((hub.fetch(name, ["config.json"]) / "config.json").read_bytes())
    older = config.get("model_type") in ("bert", "distilbert", "electra")  # these often have no tokenizer.json
    tokenizer = [] if Path(name).is_dir() else ["tokenizer_config.json", "vocab.txt" if older else "tokenizer.json"]
    return hub.fetch(name, [*tokenizer, "model.safetensors"])
