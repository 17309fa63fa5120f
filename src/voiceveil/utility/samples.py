"""Utterances as the models get them, and random batches of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from voiceveil.audit.corpus import Labels
from voiceveil.layers import Mixers
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats
from voiceveil.utility.options import Size

TICK_RATE = FRAME_RATE * TICKS_PER_FRAME
PITCH = 160  # hertz, from which octaves are counted
_BUCKET = 48  # PyTorch compiles its CPU kernels anew for each length, so we keep to a few

Figures = dict[str, float]
Teach = Callable[[nn.Module, Callable[[], dict[str, Tensor]]], None]  # trains a model by its losses


@dataclass(frozen=True, eq=False)
class Sample:
    labels: Labels
    bands: Floats  # (ticks, BANDS)
    pitch: Floats  # per tick, if a task needs it

    @property
    def melody(self) -> Floats:
        """(ticks, 2): octaves, also between the voiced ticks, and which those are."""
        ticks, voiced = np.arange(len(self.pitch)), self.pitch > 0
        octaves = np.interp(ticks, ticks[voiced], np.log2(self.pitch[voiced] / PITCH)) if voiced.any() else 0 * ticks
        return np.column_stack([octaves, voiced]).astype(np.float32)


def blocks(size: Size, reaches: Sequence[int]) -> Mixers:
    return Mixers(size.width, (reaches[n % len(reaches)] for n in range(size.layers)))


def padded(rows: Sequence[Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    """(batch, steps, ...), and where (batch, steps, 1) it is padding."""
    whole, lengths = pad_sequence(list(rows), batch_first=True), torch.tensor(list(map(len, rows)))
    whole = F.pad(whole, (0, 0) * (whole.ndim - 2) + (0, -whole.shape[1] % _BUCKET))
    return whole.to(device), (torch.arange(whole.shape[1]) >= lengths[:, None])[..., None].to(device)


def masked(bands: Tensor) -> Tensor:
    """SpecAugment (Park et al., 2019), lightly, for (batch, ticks, bands) around their mean."""
    places = torch.arange(bands.shape[2]) - torch.rand(len(bands), 1, 1) * bands.shape[2]
    gaps = (torch.rand(len(bands), bands.shape[1] // 4, 1) < 0.04).repeat_interleave(4, 1)
    return bands.masked_fill(((places.abs() < 4 * torch.rand(len(bands), 1, 1)) | gaps).to(bands.device), 0)


class Batches:
    """Of about one length each, so that little is padding. They follow PyTorch's generator."""

    def __init__(self, samples: Sequence[Sample], seconds: int) -> None:
        lengths, self._batches = [len(own.bands) for own in samples], [list[int]()]
        for number in np.argsort(lengths, kind="stable").tolist():
            if self._batches[-1] and (len(self._batches[-1]) + 1) * lengths[number] > seconds * TICK_RATE:
                self._batches.append([])
            self._batches[-1].append(number)

    def __call__(self) -> list[int]:
        """A batch's worth from among its neighbours', so that the same utterances do not always meet."""
        place = int(torch.randint(len(self._batches), ()))
        near = [number for own in self._batches[max(0, place - 2) : place + 3] for number in own]
        return [near[n] for n in torch.randperm(len(near))[: len(self._batches[place])]]
