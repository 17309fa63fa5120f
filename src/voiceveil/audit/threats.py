"""Running attackers under each threat model. None of them is ever scored on a speaker that it was trained on."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch

from voiceveil.audit.findings import Threat
from voiceveil.audit.metrics import Scores
from voiceveil.audit.training import Bout, Lesson, cosines
from voiceveil.audit.trials import Cohort, Panel, Trials
from voiceveil.audit.views import View
from voiceveil.units import Floats, Mask

_FOLDS = 6
_DECIMALS = 5  # as in the score files. Beyond them lies only rounding, which tells nothing.


@dataclass(frozen=True, eq=False)
class Result:
    attacker: str
    threat: Threat
    size: int
    cues: tuple[str, ...]
    tables: list[tuple[Panel, Floats]]  # the score of every enrolment against every test

    def scores(self, tests: Callable[[Panel], Mask] | None = None) -> Scores:
        """Of the trials, or of those with some of the tests."""
        parts = []
        for panel, table in self.tables:
            rows, columns = np.nonzero(panel.tried & (tests(panel) if tests else True))
            parts.append(
                (table[rows, columns], panel.target[rows, columns], panel.enrolled[rows], panel.tested[columns])
            )
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def splits(cohort: Cohort, lesson: Lesson) -> Iterator[tuple[Mask, Mask]]:
    """The speakers to train on, and those to score. Folds are held out in pairs, so that any two speakers can meet."""
    if lesson.cohort is not cohort:
        yield np.ones(len(lesson.cohort.names), bool), np.ones(len(cohort.names), bool)
        return
    folds = np.argsort(cohort.genders, kind="stable").argsort() % _FOLDS
    for pair in combinations(np.unique(folds), 2):
        yield ~np.isin(folds, pair), np.isin(folds, pair)


@torch.no_grad()
def attack(
    names: Sequence[str], cohort: Cohort, trials: Trials, lesson: Lesson, threats: Mapping[Threat, tuple[View, View]]
) -> list[Result]:
    """Each threat has the renderings that it enrols on and tests."""
    bouts = [
        (threat, size, Bout.of(panel, *views))
        for threat, views in threats.items()
        for size, panels in trials.panels.items()
        for panel in panels
    ]
    tables = {(bout, name): np.zeros(bout.panel.tried.shape, np.float32) for *_, bout in bouts for name in names}
    for training, held in splits(cohort, lesson):
        lenses, models = lesson.teach(names, training)
        for *_, bout in bouts:
            enrolments, tests, place = bout.among(held, lenses)
            for name, model in models.items() if all(side.size for side in place) else ():
                tables[bout, name][place] = cosines(model, enrolments, tests).numpy().round(_DECIMALS)
    found = defaultdict(list)
    for threat, size, bout in bouts:
        for name in names:
            found[name, threat, size].append((bout.panel, tables[bout, name]))
    return [Result(*key, models[key[0]].cues, own) for key, own in found.items()]
