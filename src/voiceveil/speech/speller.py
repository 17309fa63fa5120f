"""Pronunciations for words that no dictionary has: most surnames, places and drugs."""

import string
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from voiceveil.layers import Mixers
from voiceveil.speech.phones import PAUSE, PHONES
from voiceveil.weights import Network

LETTERS = "'" + string.ascii_lowercase
SLOTS = 2  # the most phones per letter


@dataclass(frozen=True)
class SpellerSettings:
    width: int
    depth: int


class Speller(Network):
    FILE = "speller.safetensors"
    SETTINGS = SpellerSettings

    def __init__(self, settings: SpellerSettings) -> None:
        super().__init__(settings)
        self.entry = nn.Embedding(len(LETTERS), settings.width)
        self.blocks = Mixers(settings.width, [2 ** (n % 3) for n in range(settings.depth)])
        self.exit = nn.Linear(settings.width, SLOTS * len(PHONES))

    def forward(self, letters: Tensor) -> Tensor:
        """From (batch, letters) to log probabilities (batch, slots, phones) for CTC, with PAUSE as the blank."""
        return self.exit(self.blocks(self.entry(letters))).float().view(len(letters), -1, len(PHONES)).log_softmax(-1)

    def guess(self, word: str) -> str:
        """Letters outside the English alphabet are passed over."""
        letters = torch.tensor([[LETTERS.index(letter) for letter in word if letter in LETTERS]], dtype=torch.long)
        if not letters.numel():
            return ""
        best = self(letters)[0].argmax(-1).unique_consecutive()
        return "".join(PHONES[phone] for phone in best if phone != PAUSE)
