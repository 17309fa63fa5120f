"""Training on the spot: lenses are solved for, and then an attacker's own parameters are learnt."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.audit.attackers import attacker
from voiceveil.audit.attackers.base import Attacker, Network, Seen
from voiceveil.audit.attackers.parts import PerUtterance
from voiceveil.audit.lens import Lenses
from voiceveil.audit.options import Course
from voiceveil.audit.trials import Cohort, Panel, Trials
from voiceveil.audit.views import Sets, View
from voiceveil.units import Ints, Mask

_SIZE = 5  # utterances a side
_STEPS, _RATE = 25, 0.08  # for the few parameters that weigh cues and utterances
_MOST_PANELS = 8

Rehearsal = tuple[Seen, Seen, Tensor]  # enrolments, tests, and which pairs are one speaker's


@dataclass(frozen=True, eq=False)
class Bout:
    """A panel, with the rendering that each side is heard in."""

    panel: Panel
    enrolments: Sets
    tests: Sets

    @classmethod
    def of(cls, panel: Panel, enrolled: View, tested: View) -> Bout:
        return cls(panel, Sets(enrolled, panel.enrolments), Sets(tested, panel.tests))

    def among(self, speakers: Mask, lenses: Lenses) -> tuple[Seen, Seen, tuple[np.ndarray, ...]]:
        """These speakers' enrolments and tests, and their place in the panel's tables."""
        rows, columns = (np.flatnonzero(speakers[side]) for side in (self.panel.enrolled, self.panel.tested))
        return Seen(self.enrolments.only(rows), lenses), Seen(self.tests.only(columns), lenses), np.ix_(rows, columns)


def cosines(model: Attacker, enrolments: Seen, tests: Seen) -> Tensor:
    return F.normalize(model(enrolments)) @ F.normalize(model(tests)).T


@dataclass(frozen=True)
class Method:
    course: Course = field(default_factory=Course)
    end_to_end: bool = False
    device: str = "cpu"  # for the networks that hear frames


@dataclass(frozen=True, eq=False)
class Lesson:
    """Labelled speech to learn from. An attacker learns to link a speaker from the first rendering to the second."""

    cohort: Cohort
    views: tuple[View, View]
    anonymized: bool
    method: Method = field(default_factory=Method)
    earlier: Lesson | None = None  # on the same speakers. Networks go on from what they learnt in it.
    _learnt: dict[tuple[str, bytes], dict[str, Tensor]] = field(default_factory=dict)

    @cached_property
    def _bouts(self) -> list[Bout]:
        panels = Trials.drawn(self.cohort).panels
        size = max((size for size in panels if size <= _SIZE), default=0)
        return [Bout.of(panel, *self.views) for panel in panels.get(size, [])[:_MOST_PANELS]]

    @cached_property
    def _sessions(self) -> dict[int, list[Ints]]:
        """Of each speaker who has two utterances. A single session counts as one for each of its utterances."""
        found = dict[int, dict[str | None, list[int]]]()
        for number, (who, one) in enumerate(zip(self.cohort.speakers.tolist(), self.cohort.labels, strict=True)):
            found.setdefault(who, {}).setdefault(one.session, []).append(number)
        groups = {who: list(map(np.array, own.values())) for who, own in found.items()}
        groups = {who: own if own[1:] else list(own[0][:, None]) for who, own in groups.items()}
        return {who: own for who, own in groups.items() if own[1:]}

    def _lenses(self, speakers: Mask) -> Lenses:
        chosen, views = torch.from_numpy(speakers[self.cohort.speakers]), list(dict.fromkeys(self.views))
        labels = torch.from_numpy(self.cohort.speakers)[chosen].repeat(len(views))
        return Lenses(lambda cue: torch.cat([view.singles(cue)[chosen] for view in views]), labels, self.anonymized)

    def _halves(self, speakers: Mask) -> list[tuple[Mask, Lenses]]:
        """Each half of the speakers with the other half's lenses. Its own would flatter the cues that overfit."""
        order = [who for who in np.argsort(self.cohort.genders, kind="stable") if speakers[who]]
        halves = (np.isin(range(len(speakers)), order[n::2]) for n in (0, 1))
        return [(half, self._lenses(speakers & ~half)) for half in halves]

    def _rehearsals(self, halves: list[tuple[Mask, Lenses]]) -> Iterator[Rehearsal]:
        for half, lenses in halves:
            for bout in self._bouts:
                enrolments, tests, place = bout.among(half, lenses)
                if (target := bout.panel.target[place]).any():
                    yield enrolments, tests, torch.from_numpy(target)

    def _batch(self, people: list[int], lenses: Lenses, size: int, rng: np.random.Generator) -> Rehearsal:
        """Two random sets of each of some speakers, from different sessions."""
        sides: tuple[list[Ints], list[Ints]] = [], []
        for who in rng.permutation(people)[: self.method.course.speakers].tolist():
            sessions = self._sessions[who]
            for side, own in zip(sides, np.array_split(rng.permutation(len(sessions)), 2), strict=True):
                side.append(rng.choice(np.concatenate([sessions[n] for n in own]), size))
        enrolments, tests = (Seen(Sets(view, side), lenses) for view, side in zip(self.views, sides, strict=True))
        return enrolments, tests, torch.eye(len(sides[0]), dtype=torch.bool)

    def _new(self, name: str) -> Attacker:
        torch.manual_seed(0)
        model = attacker(name, self.views[0].width, self.method.course, self.method.end_to_end)
        for part in model.modules():
            part.to(self.method.device if isinstance(part, PerUtterance) else None)
        return model

    def _weights(self, name: str, speakers: Mask, halves: list[tuple[Mask, Lenses]]) -> dict[str, Tensor]:
        """A network's, after this lesson."""
        if (key := (name, speakers.tobytes())) not in self._learnt:
            start = self.earlier._weights(name, speakers, self.earlier._halves(speakers)) if self.earlier else None
            model, course, rng = self._new(name), self.method.course, np.random.default_rng(0)
            assert isinstance(model, Network)
            model.load_state_dict(start or model.state_dict())
            groups = [([who for who in self._sessions if half[who]], lenses) for half, lenses in halves]
            if groups := [own for own in groups if own[0][1:]]:
                steps, size = course.steps * model.EFFORT, model.UTTERANCES
                _train(model, lambda n: [self._batch(*groups[n % len(groups)], size, rng)], steps, course.rate)
            self._learnt[key] = model.state_dict()
        return self._learnt[key]

    @torch.random.fork_rng([])
    def teach(self, names: Sequence[str], speakers: Mask) -> tuple[Lenses, dict[str, Attacker]]:
        models, halves = {name: self._new(name) for name in names}, self._halves(speakers)
        rehearsals = list(self._rehearsals(halves))
        for name, model in models.items():
            if isinstance(model, Network):
                model.load_state_dict(self._weights(name, speakers, halves))
            elif rehearsals and next(model.parameters(), None) is not None:
                _train(model, lambda _: rehearsals, _STEPS)
        return self._lenses(speakers), {name: model.eval() for name, model in models.items()}


@torch.enable_grad()
def _train(model: Attacker, batch: Callable[[int], list[Rehearsal]], steps: int, rate: float = 0) -> None:
    """A contrastive loss: each test has to find its own speaker's enrolments among all.

    `rate` is for a network's many weights. Its batches are random, so all its rates fall towards the end.
    """
    sharpness, named = torch.tensor(2.5, requires_grad=True), dict(model.named_parameters())
    few = [named.pop(name) for name in list(named) if name.endswith(("gains", "query"))]
    optimizer = torch.optim.Adam([sharpness, *few], _RATE, betas=(0.7, 0.99))
    optimizer.add_param_group({"params": list(named.values()), "lr": rate, "betas": (0.9, 0.99)})
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0 if rate else 1, steps)
    for step in range(steps):
        chances = [((sharpness.exp() * cosines(model, *own)).log_softmax(0), target) for *own, target in batch(step)]
        optimizer.zero_grad()
        torch.cat([-own[target] for own, target in chances]).mean().backward()
        optimizer.step()
        schedule.step()
