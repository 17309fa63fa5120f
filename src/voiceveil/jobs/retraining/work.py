"""Training each model on each corpus with each seed. What is finished is never done again."""

import json
import shutil
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import count, islice, product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from voiceveil.atomic import write_private
from voiceveil.device import Backend, choose_device
from voiceveil.errors import UsageError
from voiceveil.jobs.recipe import build, mark
from voiceveil.jobs.report import Failure
from voiceveil.jobs.retraining.reading import LONGEST, SHORTEST, clips, samples
from voiceveil.jobs.retraining.syllabus import Item, Syllabus, serves
from voiceveil.jobs.store import Store
from voiceveil.learning import fit
from voiceveil.listen.profile import Profile
from voiceveil.settings import Settings
from voiceveil.units import Advance, part_of
from voiceveil.utility.asr import asr
from voiceveil.utility.ears import Ears
from voiceveil.utility.options import FOLDS, Size, UtilitySettings
from voiceveil.utility.samples import TICK_RATE, Figures, Sample, Teach
from voiceveil.utility.ser import ser
from voiceveil.utility.tts import synthesizer
from voiceveil.vault import MODELS
from voiceveil.wording import counted
from voiceveil.workers import Workers

_READING = 0.15  # its rough share of the work
_SENTENCE = range(3 * TICK_RATE, 10 * TICK_RATE)  # ticks. A synthesizer is scored on such utterances, if there are any.
_SIDES = ("original", "anonymized")

Placed = tuple[Item, int, Sample]  # with its number in that recording


class Work:
    def __init__(self, syllabus: Syllabus, settings: UtilitySettings, vault: Path) -> None:
        self._syllabus, self._settings, self._folder = syllabus, settings, vault / MODELS
        self._backend, self._build = Backend.fastest(choose_device(settings.device)), build(Settings())
        self._store, self._workers = Store(vault, self._build), Workers(self._backend.threads)
        self.failures, self.notes = list(syllabus.failures), list(syllabus.notes)
        self._pairs, self._tests = list[tuple[Placed, Placed]](), list[Placed]()

    def _read(self, advance: Advance) -> None:
        """An utterance that one corpus lacks is left out of the other too."""
        plan, heard, count = self._syllabus, list[list[Placed | None]](), len(self._syllabus.originals)
        items = [*plan.originals, *plan.outputs, *plan.tests * (plan.tasks != ["ser"])]
        found = self._workers.map(partial(samples, store=self._store, melodic=plan.tasks != ["asr"]), items)
        for item, own in zip(items, found, strict=True):
            if isinstance(own, str):
                self.failures.append(Failure(item.source.given.shown, own))
                own = [None] * len(item.cuts)
            heard.append([(item, number, one) if one else None for number, one in enumerate(own)])
            advance(len(heard) / len(items))
        before, after, tests = (
            [one for own in part for one in own]
            for part in (heard[:count], heard[count : 2 * count], heard[2 * count :])
        )
        self._pairs = [(old, new) for old, new in zip(before, after, strict=True) if old and new]
        self._tests = [own for own in tests if own and serves(own[2].labels, "asr")]
        if lost := len(before) - len(self._pairs):
            self.notes.append(
                f"Left out, as unreadable or not from {SHORTEST} to {LONGEST} s long: {counted(lost, 'utterance')}."
            )

    def __call__(self, advance: Advance) -> dict[str, Any]:
        """By task: what it was trained on, and each figure for each corpus and seed."""
        self._read(part_of(advance, 0, _READING))
        found, seeds, done = dict[str, Any](), range(self._settings.seeds), count()
        share = (1 - _READING) / (len(self._syllabus.tasks) * len(_SIDES) * len(seeds))
        for task in self._syllabus.tasks:
            sides = self._corpora(task)
            hours = round(sum(len(own.bands) for *_, own in sides[0]) / TICK_RATE / 3600, 2)
            found[task] = {"utterances": len(sides[0]), "hours": hours, "steps": self._settings.size(task).steps}
            figures = found[task]["figures"] = dict[str, dict[str, list[float]]]()
            for seed, (side, corpus) in product(seeds, zip(_SIDES, sides, strict=True)):
                progress = part_of(advance, _READING + next(done) * share, share)
                tests = sides[0] if task == "ser" else self._tests
                for name, value in self._run(task, corpus, tests, seed, progress).items():
                    figures.setdefault(name, {own: [] for own in _SIDES})[side].append(value)
                progress(1)
        return found

    def _corpora(self, task: str) -> list[list[Placed]]:
        pairs = [pair for pair in self._pairs if all(serves(own[2].labels, task) for own in pair)]
        few = len({old[2].labels.speaker for old, _ in pairs}) < FOLDS if task == "ser" else not self._tests
        if few or not pairs:
            raise UsageError(
                f"for {task}, too few utterances can be read and are from {SHORTEST} to {LONGEST} s long. "
                "Long recordings need a manifest with the times of their utterances"
            )
        return [list(side) for side in zip(*pairs, strict=True)]

    def _run(self, task: str, corpus: list[Placed], tests: list[Placed], seed: int, advance: Advance) -> Figures:
        size, marks = self._settings.size(task), [[(item.mark, n) for item, n, _ in own] for own in (corpus, tests)]
        folder = self._folder / mark(
            self._build, task, size, seed, marks, task == "tts" and self._settings.sizes.sentences
        )
        result, parts, models = folder.with_suffix(".json"), count(), FOLDS if task == "ser" else 1

        def teach(model: nn.Module, losses: Callable[[], dict[str, Tensor]]) -> None:
            part = next(parts)
            checkpoint = folder / f"{part}.safetensors"
            for step, _ in fit(model, losses, size.steps, size.rate, self._backend.device, checkpoint, seed):
                advance((part + step / size.steps) / (models + 0.1))
            torch.manual_seed(seed)  # the next model then starts alike, whether this one was resumed or not

        if not result.exists():
            torch.manual_seed(seed)
            training, real = ([sample for *_, sample in own] for own in (corpus, tests))
            trial = {"asr": asr, "tts": self._tts, "ser": ser}[task]
            write_private(result, json.dumps(trial(training, real, size, teach)))
        shutil.rmtree(folder, ignore_errors=True)
        return json.loads(result.read_bytes())

    @cached_property
    def _ears(self) -> Ears:
        return Ears(self._backend, self._workers)

    @cached_property
    def _script(self) -> tuple[list[Sample], list[Sample], list[Profile]]:
        """Sentences from all over the test speech; for each, another of its speaker's as a prompt; and their sound."""
        fitting = [own for own in self._tests if len(own[2].bands) in _SENTENCE] or self._tests
        places = np.unique(np.linspace(0, len(fitting), self._settings.sizes.sentences, False).astype(int))
        chosen, prompts = [fitting[n] for n in places], []
        for own in chosen:
            who = own[2].labels.speaker
            other = next((one for one in fitting if who and one is not own and one[2].labels.speaker == who), own)
            prompts.append(other[2])
        return [sample for *_, sample in chosen], prompts, self._ears.profiles(list(map(_clip, chosen)))

    def _tts(self, training: Sequence[Sample], tests: Sequence[Sample], size: Size, teach: Teach) -> Figures:
        model, (sentences, prompts, real) = synthesizer(training, size, teach), self._script
        return self._ears.score(list(map(model.say, sentences, prompts, strict=True)), sentences, real)


def _clip(placed: Placed) -> np.ndarray:
    return next(islice(clips(placed[0]), placed[1], None))
