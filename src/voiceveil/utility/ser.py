"""A classifier of emotions. Each fold of speakers is tested on their originals, by a model of the other folds."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.figures import percent
from voiceveil.utility.options import FOLDS, Size
from voiceveil.utility.samples import TICK_RATE, Figures, Sample, Teach, blocks, masked, padded
from voiceveil.utility.spectrum import BANDS

_STRIDE, _CROP = 4, 3 * TICK_RATE  # ticks


class Classifier(nn.Module):
    def __init__(self, size: Size, kinds: int) -> None:
        super().__init__()
        self.entry, self.blocks = nn.Linear(_STRIDE * (BANDS + 2), size.width), blocks(size, (1, 2, 4))
        self.exit = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * size.width, kinds))

    def forward(self, rows: Sequence[Tensor]) -> Tensor:
        ticks, padding = padded(rows, self.entry.weight.device)
        state = self.entry((masked(ticks) if self.training else ticks).unflatten(1, (-1, _STRIDE)).flatten(2))
        state, weights = self.blocks(state, padding := padding[:, ::_STRIDE]).float(), (~padding).float()
        first, second = ((own * weights).sum(1) / weights.sum(1) for own in (state, state**2))
        return self.exit(torch.cat([first, (second - first**2).clamp(min=1e-4).sqrt()], dim=1)).float()


def _ticks(sample: Sample) -> Tensor:
    return torch.from_numpy(np.column_stack([sample.bands, sample.melody])).float()


def _trained(samples: Sequence[Sample], labels: Tensor, kinds: int, size: Size, teach: Teach) -> Classifier:
    model, chances = Classifier(size, kinds), 1 / labels.bincount()[labels].float()

    def losses() -> dict[str, Tensor]:
        chosen = torch.multinomial(chances, max(1, size.seconds * TICK_RATE // _CROP), replacement=True)
        rows = [_ticks(samples[n]) for n in chosen]
        guesses = model([own[int(torch.randint(max(1, len(own) - _CROP), ())) :][:_CROP] for own in rows])
        return {"emotion": F.cross_entropy(guesses, labels[chosen].to(guesses.device), label_smoothing=0.1)}

    teach(model, losses)
    return model


def ser(training: Sequence[Sample], originals: Sequence[Sample], size: Size, teach: Teach) -> Figures:
    """The two lists hold the same utterances."""
    kinds, labels = np.unique([own.labels.emotion or "" for own in originals], return_inverse=True)
    folds = np.unique([own.labels.speaker or "" for own in originals], return_inverse=True)[1] % FOLDS
    table = np.zeros((len(kinds), len(kinds)))  # by what it is, and what it is taken for
    for fold in range(FOLDS):
        known = np.flatnonzero(folds != fold).tolist()
        model = _trained([training[n] for n in known], torch.from_numpy(labels[known]), len(kinds), size, teach)
        with torch.no_grad():
            for number in np.flatnonzero(folds == fold).tolist():
                table[labels[number], int(model([_ticks(originals[number])]).argmax())] += 1
    right = table.diagonal()
    return {
        "wa": percent(right.sum() / table.sum()),
        "ua": percent(np.mean(right / table.sum(1))),
        "f1": percent(np.mean(2 * right / (table.sum(0) + table.sum(1)))),
    }
