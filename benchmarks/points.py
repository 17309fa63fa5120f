"""Utterances that are heard once and spoken many ways, as the audit's attackers then hear them."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch

from voiceveil import AuditSettings, Settings
from voiceveil.atomic import replacing
from voiceveil.audit import figures
from voiceveil.audit.authorship import TextEncoder
from voiceveil.audit.corpus import Labels
from voiceveil.audit.findings import Attack, Threat
from voiceveil.audit.stock import Stock
from voiceveil.audit.threats import attack
from voiceveil.audit.training import Lesson
from voiceveil.audit.trials import Cohort, Trials
from voiceveil.audit.views import Frozen, View
from voiceveil.blocks import resampled
from voiceveil.device import Backend
from voiceveil.listen.lanes import Lane
from voiceveil.listen.listener import Hearing
from voiceveil.listen.profile import Profile, Profiler
from voiceveil.listen.transcript import Recognizer
from voiceveil.media.read import read
from voiceveil.pipeline import Pipeline
from voiceveil.plan import Plan, Word
from voiceveil.speech.align import align_words
from voiceveil.units import LISTEN_RATE, SPEAK_RATE, Floats, Ints, Mask, ignore
from voiceveil.voice.mix import together
from voiceveil.voice.speakers import Voice
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers, one_core


@dataclass(frozen=True, eq=False)
class Utterance:
    labels: Labels
    path: Path
    hearing: Hearing
    text: str


def labels_of(row: dict[str, str], recording: int = 0) -> Labels:
    speaker, session, gender, emotion = (row.get(name, "") for name in ("speaker", "session", "gender", "emotion"))
    return Labels(recording, speaker, session, gender, emotion, row["text"])


def kept[Made](path: Path, make: Callable[[], Made]) -> Made:
    """Made once. Delete the file when the code has changed."""
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def frozen() -> Frozen:
    text = TextEncoder(AuditSettings.text_encoder, Backend.fastest(torch.device("cpu")))
    return Frozen(cache(text), tokens=cache(text.tokens))


class Lab:
    def __init__(self, recognizer: str | None = None) -> None:
        self.pipeline, backend = Pipeline(Settings()), Backend.fastest(torch.device("cpu"))
        listener = Recognizer(backend, recognizer) if recognizer else None
        self._profiler = Profiler(backend, listener, narrow=Stock.load(SHIPPED).frames)
        self._files = Workers(backend.threads + 1)

    def each[Item, Made](self, work: Callable[[int, Item], Made], items: Sequence[Item]) -> list[Made]:
        return list(self._files.map(lambda pair: work(*pair), enumerate(items)))

    def hear(self, folder: Path, rows: Sequence[dict[str, str]]) -> list[Utterance]:
        """Each row's own text guides it."""
        return self.each(lambda _, row: self._utterance(folder, row), rows)

    def _utterance(self, folder: Path, row: dict[str, str]) -> Utterance:
        lane, text = Lane.of(read(path := folder / row["file_name"]).samples), row["text"].lower()

        def guide(_: object, clip: Floats, scores: Floats) -> tuple[Ints, Mask]:
            found = align_words(scores, [Word(word, 0, 0) for word in text.split()], timed=False)
            return found.phones, ~found.free

        return Utterance(labels_of(row), path, self.pipeline.models.listener(lane, guide, ignore, False), text)

    def sound(self, utterance: Utterance, voice: Voice, plan: Plan | None = None) -> Floats:
        """With the pipeline's present settings."""
        hearing = utterance.hearing
        spoken = together([self.pipeline.speak(hearing, plan, voice)], len(hearing.phones), 0)
        return np.concatenate(list(resampled(spoken, SPEAK_RATE, LISTEN_RATE)))

    def profile(self, sound: Floats) -> Profile:
        return self.pipeline.models.workers.run(lambda: self._profiler(sound))


def cohort_of(utterances: Sequence[Utterance]) -> Cohort:
    return Cohort.of([replace(own.labels, recording=number) for number, own in enumerate(utterances, 1)])


@one_core()
def attacks(names: Sequence[str], cohort: Cohort, lesson: Lesson, threat: Threat, *views: View) -> list[Attack]:
    return figures.attacks(attack(names, cohort, Trials.of(cohort), lesson, {threat: (views[0], views[-1])}), cohort)
