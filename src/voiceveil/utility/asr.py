"""A recognizer of letters, trained with CTC. It has no language model."""

import re
from collections.abc import Sequence

import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.figures import percent
from voiceveil.speech.lexicon import spoken
from voiceveil.utility.options import Size
from voiceveil.utility.samples import Batches, Figures, Sample, Teach, blocks, masked, padded
from voiceveil.utility.spectrum import BANDS

_STRIDE = 3  # ticks
_PATCH, _FILTERS = (7, 8), 32  # ticks and bands


def said(sample: Sample) -> str:
    """Without punctuation, or notes such as [removed]."""
    return " ".join(spoken(re.sub(r"\[[^][]*\]|<[^<>]*>", " ", sample.labels.text or "")))


class Speller(nn.Module):
    def __init__(self, size: Size, letters: int) -> None:
        super().__init__()
        self.patches = nn.Linear(_PATCH[0] * _PATCH[1], _FILTERS)  # a convolution over time and frequency
        self.entry, self.exit = nn.Linear(_FILTERS * BANDS // 4, size.width), nn.Linear(size.width, 1 + letters)
        self.blocks = blocks(size, (1, 1, 2, 1, 3, 1))

    def forward(self, samples: Sequence[Sample]) -> tuple[Tensor, Tensor]:
        """Log probabilities (batch, steps, letters), and each utterance's number of steps."""
        rows = [torch.from_numpy(own.bands).float() for own in samples]
        bands, padding = padded([own - own.mean(0) for own in rows], self.exit.weight.device)
        bands = F.pad(masked(bands) if self.training else bands, (2, 2, 2, 2))
        patches = bands.unfold(1, _PATCH[0], _STRIDE).unfold(2, _PATCH[1], 4).flatten(3)
        state = self.entry(F.silu(self.patches(patches)).flatten(2))
        padding = padding[:, ::_STRIDE]
        return self.exit(self.blocks(state, padding)).float().log_softmax(2), (~padding).sum((1, 2))


def asr(training: Sequence[Sample], tests: Sequence[Sample], size: Size, teach: Teach) -> Figures:
    letters = sorted(set("".join(texts := list(map(said, training)))))
    numbers = {letter: number for number, letter in enumerate(letters, 1)}
    model, batches = Speller(size, len(letters)), Batches(training, size.seconds)

    def losses() -> dict[str, Tensor]:
        chosen = batches()
        chances, steps = model([training[n] for n in chosen])
        wanted = torch.tensor([numbers[letter] for n in chosen for letter in texts[n]], dtype=torch.long)
        lengths = torch.tensor([len(texts[n]) for n in chosen])
        return {"ctc": F.ctc_loss(chances.transpose(0, 1), wanted.to(steps.device), steps, lengths, zero_infinity=True)}

    @torch.no_grad()
    def heard(sample: Sample) -> str:
        chances, steps = model([sample])
        best = chances[0, : steps[0]].argmax(1).unique_consecutive().tolist()
        return " ".join("".join(letters[number - 1] for number in best if number).split())

    teach(model, losses)
    pairs = [(said(own), heard(own)) for own in tests]
    return {"cer": _errors(pairs), "wer": _errors([(first.split(), second.split()) for first, second in pairs])}


def _errors(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> float:
    return percent(sum(Levenshtein.distance(*own) for own in pairs) / max(1, sum(len(own[0]) for own in pairs)))
