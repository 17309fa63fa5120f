"""One rendering of the utterances as each cue shows it: a vector for any set of utterances."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from voiceveil.audit.stock import Stock
from voiceveil.listen.profile import Profile
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.units import Floats, Ints
from voiceveil.weights import SHIPPED

_LONGEST = 1200  # steps of an utterance that a network hears
_PRIOR = 8  # of a trait's own weight: so much of everybody's mean is mixed into it
Embed = Callable[[str], Floats]


@dataclass(frozen=True, eq=False)
class Frozen:
    """The encoders that no attack changes."""

    text: Embed
    others: Mapping[str, slice] = field(default_factory=dict)  # where each other speaker encoder is in a profile
    tokens: Embed | None = None  # a text's, each by itself
    stock: Stock = field(default_factory=lambda: Stock.load(SHIPPED))
    head: Voiceprint = field(default_factory=lambda: Voiceprint.load(SHIPPED))

    def voices(self, layers: Tensor, sums: Tensor) -> Tensor:
        return self.stock(layers, self.head.whiten(self.head.embed(sums)))


def _summed(rows: Tensor, sets: Sequence[Ints]) -> Tensor:
    starts = torch.from_numpy(np.cumsum([0, *map(len, sets[:-1])]))
    totals = F.embedding_bag(torch.from_numpy(np.concatenate(sets)), rows.flatten(1), starts, mode="sum")
    return totals.unflatten(1, rows.shape[1:])


class View:
    def __init__(self, profiles: Sequence[Profile], frozen: Frozen) -> None:
        self.profiles, self._frozen, self._singles = profiles, frozen, dict[str, Tensor]()
        self._centres, self._stacks = dict[str, Tensor](), dict[str, Tensor]()
        self._spreads = dict[str, float]()
        self.alone = list(np.arange(len(profiles))[:, None])

    def _stack(self, name: str) -> Tensor:
        if name not in self._stacks:
            self._stacks[name] = torch.from_numpy(np.stack([getattr(own, name) for own in self.profiles]))
        return self._stacks[name]

    @cached_property
    def _layers(self) -> Tensor:
        return torch.from_numpy(np.stack([own.layers * own.audible for own in self.profiles]))

    @cached_property
    def _text(self) -> Tensor:
        return torch.from_numpy(np.stack([self._frozen.text(own.text) for own in self.profiles]))

    def _steps(self, name: str, number: int) -> Tensor:
        own = self.profiles[number]
        tokens = self._frozen.tokens if name == "tokens" else None
        return torch.from_numpy(tokens(own.text) if tokens else getattr(own, name)).float()

    def clips(self, name: str, numbers: Sequence[int], most: int | None = None) -> tuple[Tensor, Tensor]:
        """Of `frames`, `bands` or `tokens`: (utterances, steps, width) against this rendering's own, and what is not
        padding. With `most`, a random stretch of so many steps."""
        if name not in self._centres:
            some = torch.cat([self._steps(name, n) for n in range(0, len(self.alone), len(self.alone) // 300 + 1)])
            self._centres[name], self._spreads[name] = some.mean(0), float(some.var(0, correction=0).mean()) ** 0.5
        clips = [self._steps(name, number) for number in numbers]
        starts = [int(torch.randint(len(own) - most, ())) if most and len(own) > most else 0 for own in clips]
        clips = [own[start : start + (most or _LONGEST)] for own, start in zip(clips, starts, strict=True)]
        states = (pad_sequence(clips, batch_first=True) - self._centres[name]) / (self._spreads[name] + 1e-6)
        return states, torch.arange(states.shape[1]) < torch.tensor(list(map(len, clips)))[:, None]

    def width(self, name: str) -> int:
        return (self._steps(name, 0) if name in ("frames", "bands", "tokens") else self.singles(name)).shape[1]

    def uncentred(self, cue: str, sets: Sequence[Ints]) -> Tensor:
        """A set's frames, or sounds, are pooled as if they were one long utterance."""
        if cue == "voice":
            layers = _summed(self._layers, sets) / _summed(self._stack("audible"), sets)[..., None]
            return self._frozen.voices(layers, _summed(self._stack("sums"), sets))
        if cue in ("prosody", "rhythm"):
            (totals, weights), whole = _summed(self._stack(cue), sets).unbind(1), self._stack(cue).sum(0)
            return (totals - weights * whole[0] / (whole[1] + 1e-9)) / (weights + _PRIOR)
        rows = self._text if cue == "text" else self._stack("others")[:, self._frozen.others[cue]]
        return _summed(rows, sets) / torch.tensor(list(map(len, sets)))[:, None]

    def singles(self, cue: str) -> Tensor:
        """Each utterance by itself, against this rendering's mean."""
        if cue not in self._singles:
            self._centres[cue] = (rows := self.uncentred(cue, self.alone)).mean(0)
            self._singles[cue] = rows - self._centres[cue]
        return self._singles[cue]

    def pooled(self, cue: str, sets: Sequence[Ints]) -> Tensor:
        self.singles(cue)
        return self.uncentred(cue, sets) - self._centres[cue]


@dataclass(frozen=True, eq=False)
class Sets:
    """Sets of utterances in one view. What is pooled is kept, and shared with any selection of them."""

    view: View
    sets: Sequence[Ints]
    chosen: Tensor | slice = field(default_factory=lambda: slice(None))
    _kept: dict[str, Tensor] = field(default_factory=dict)

    def only(self, chosen: Ints) -> Sets:
        return Sets(self.view, self.sets, torch.from_numpy(chosen), self._kept)

    def pooled(self, cue: str) -> Tensor:
        """(sets, width)"""
        if cue not in self._kept:
            self._kept[cue] = self.view.pooled(cue, self.sets)
        return self._kept[cue][self.chosen]

    @property
    def members(self) -> Tensor:
        """(sets, most): the utterances, and -1 where a set has no more."""
        if "" not in self._kept:
            self._kept[""] = pad_sequence(list(map(torch.from_numpy, self.sets)), batch_first=True, padding_value=-1)
        return self._kept[""][self.chosen]
