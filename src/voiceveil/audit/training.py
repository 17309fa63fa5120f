"""Training on the spot, in two stages: lenses are solved for, and then an attacker's own parameters are learnt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.audit.attackers import attacker
from voiceveil.audit.attackers.base import Attacker, Seen
from voiceveil.audit.lens import Lenses
from voiceveil.audit.trials import Cohort, Panel, Trials
from voiceveil.audit.views import Sets, View
from voiceveil.units import Mask

_SIZE = 5  # utterances a side
_STEPS, _RATE = 25, 0.08
_MOST_PANELS = 8


@dataclass(frozen=True, eq=False)
class Bout:
    """A panel, with the rendering that each side is heard in."""

    panel: Panel
    enrolments: Sets
    tests: Sets

    @classmethod
    def of(cls, panel: Panel, enrolled: View, tested: View) -> "Bout":
        return cls(panel, Sets(enrolled, panel.enrolments), Sets(tested, panel.tests))

    def among(self, speakers: Mask, lenses: Lenses) -> tuple[Seen, Seen, tuple[np.ndarray, ...]]:
        """These speakers' enrolments and tests, and their place in the panel's tables."""
        rows, columns = (np.flatnonzero(speakers[side]) for side in (self.panel.enrolled, self.panel.tested))
        return Seen(self.enrolments.only(rows), lenses), Seen(self.tests.only(columns), lenses), np.ix_(rows, columns)


def cosines(model: Attacker, enrolments: Seen, tests: Seen) -> Tensor:
    return F.normalize(model(enrolments)) @ F.normalize(model(tests)).T


@dataclass(frozen=True, eq=False)
class Lesson:
    """Labelled speech to learn from. An attacker learns to link a speaker from the first rendering to the second."""

    cohort: Cohort
    views: tuple[View, View]
    anonymized: bool

    @cached_property
    def _bouts(self) -> list[Bout]:
        panels = Trials.drawn(self.cohort).panels
        size = max((size for size in panels if size <= _SIZE), default=0)
        return [Bout.of(panel, *self.views) for panel in panels.get(size, [])[:_MOST_PANELS]]

    def _lenses(self, speakers: Mask) -> Lenses:
        chosen, views = torch.from_numpy(speakers[self.cohort.speakers]), list(dict.fromkeys(self.views))
        labels = torch.from_numpy(self.cohort.speakers)[chosen].repeat(len(views))
        return Lenses(lambda cue: torch.cat([view.singles(cue)[chosen] for view in views]), labels, self.anonymized)

    def _rehearsals(self, speakers: Mask) -> Iterator[tuple[Seen, Seen, Tensor]]:
        """Each half of the speakers through the other half's lenses. Its own would flatter the cues that overfit."""
        order = [who for who in np.argsort(self.cohort.genders, kind="stable") if speakers[who]]
        for half in (np.isin(range(len(speakers)), order[n::2]) for n in (0, 1)):
            lenses = self._lenses(speakers & ~half)
            for bout in self._bouts:
                enrolments, tests, place = bout.among(half, lenses)
                if (target := bout.panel.target[place]).any():
                    yield enrolments, tests, torch.from_numpy(target)

    def teach(self, names: Sequence[str], speakers: Mask) -> tuple[Lenses, dict[str, Attacker]]:
        models = {name: attacker(name, lambda cue: self.views[0].singles(cue).shape[1]) for name in names}
        if (learning := [model for model in models.values() if list(model.parameters())]) and self._bouts:
            rehearsals = list(self._rehearsals(speakers))
            for model in learning if rehearsals else []:
                _train(model, rehearsals)
        return self._lenses(speakers), models


@torch.enable_grad()
def _train(model: Attacker, rehearsals: list[tuple[Seen, Seen, Tensor]]) -> None:
    """A contrastive loss: each test has to find its own speaker's enrolments among all."""
    sharpness = torch.tensor(2.5, requires_grad=True)
    optimizer = torch.optim.Adam([sharpness, *model.parameters()], _RATE, betas=(0.7, 0.99))
    for _ in range(_STEPS):
        chances = [((sharpness.exp() * cosines(model, *sides)).log_softmax(0), target) for *sides, target in rehearsals]
        optimizer.zero_grad()
        torch.cat([-own[target] for own, target in chances]).mean().backward()
        optimizer.step()
