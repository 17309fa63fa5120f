"""Content tokens (VerAno): encoder features squeezed through a small codebook, one token per frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.batching import padding, stack
from voiceveil.layers import Mixers
from voiceveil.speech.phones import PHONES
from voiceveil.units import Floats, Ints
from voiceveil.weights import Network


@dataclass(frozen=True)
class TokenizerSettings:
    encoder: str  # a hub name or a folder
    layers: list[int]
    feature_width: int
    width: int
    depth: int
    codebook_size: int
    code_width: int


class Tokenizer(Network):
    FILE = "tokenizer.safetensors"
    SETTINGS = TokenizerSettings
    codebook: Tensor

    def __init__(self, settings: TokenizerSettings) -> None:
        super().__init__(settings)
        self.entry = nn.Linear(settings.feature_width, settings.width)
        self.blocks = Mixers(settings.width, [2 ** (n % 3) for n in range(settings.depth)])
        self.to_phones = nn.Linear(settings.width, len(PHONES))
        self.to_code = nn.Linear(settings.width, settings.code_width)
        self.register_buffer("codebook", F.normalize(torch.randn(settings.codebook_size, settings.code_width), dim=-1))

    def forward(self, features: Tensor, padded: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """For (batch, frames, width): unit vectors to quantize, and the log probability of each phone."""
        state = self.blocks(self.entry(features), padded)
        return F.normalize(self.to_code(state).float(), dim=-1), self.to_phones(state).float().log_softmax(-1)

    def quantize(self, codes: Tensor) -> Tensor:
        with torch.autocast(codes.device.type, enabled=False):
            return (codes @ self.codebook.T).argmax(-1)

    def tokenize(self, clips: Sequence[Tensor]) -> list[tuple[Ints, Floats]]:
        """For each clip's features: its tokens, and the log probabilities (frames, phones)."""
        lengths, device = list(map(len, clips)), self.codebook.device
        codes, scores = self(stack(clips, device).float(), padding(lengths, device))
        rows = zip(self.quantize(codes).cpu().numpy(), scores.cpu().numpy(), lengths, strict=True)
        return [(tokens[:length], chances[:length]) for tokens, chances, length in rows]
