"""Which voice each speaker gets: the same one for the same label, and one that stands out among those they meet."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from voiceveil.jobs.tasks import Task
from voiceveil.plan import Cast
from voiceveil.settings import Voices
from voiceveil.vault import Vault

_DRAWS = 24


class Casting:
    def __init__(
        self, tasks: Sequence[Task], sharing: Voices, vault: Vault, draw: Callable[[int, list[Path]], Any]
    ) -> None:
        """Labelled speakers are cast now and for good, so that the order of the files makes no difference."""
        self._sharing, self._vault, self._draw, self._lock = sharing, vault, draw, threading.Lock()
        self._voice, self._draws = lru_cache(4096)(self._drawn), vault.draws()
        self._recordings: dict[str, list[Path]] = defaultdict(list)
        self.used: dict[Path, set[str]] = {}  # the names of each source's voices
        met: dict[str, set[str]] = defaultdict(set)
        for task in tasks:
            names = {self._name(task, label, 0) for label in task.labels}
            for name in names | {self._name(task, None, 0)}:
                self._recordings[name].append(task.source.path)
            for name in names if sharing == "per-speaker" else []:
                met[name] |= names
        new = sorted(met.keys() - self._draws.keys())
        for name in new:
            self._draws[name] = self._unlike(
                name, [self._voice(o, self._draws[o]) for o in met[name] & self._draws.keys()]
            )
        vault.remember_draws({name: self._draws[name] for name in new})

    def __call__(self, task: Task) -> Cast:
        return Cast(partial(self._voices, task), task.label, task.turns)

    def _name(self, task: Task, label: str | None, place: int) -> str:
        """Part of the stored format: it seeds the voice. `place` counts a recording's speakers that have no label."""
        if self._sharing == "one":
            return "one"
        if self._sharing == "per-speaker" and label:
            return f"speaker/{label}"
        return f"file/{task.source.digest}" + (f"/{place}" if place and self._sharing == "per-speaker" else "")

    def _drawn(self, name: str, number: int) -> Any:
        recordings = self._recordings.get(name) or self._recordings[name.rpartition("/")[0]]
        return self._draw(self._vault.voice_seed(f"{name}\n{number}" if number else name), recordings)

    def _unlike(self, name: str, others: Sequence[Any]) -> int:
        """The first of a name's voices that is clearly none of the others, or else the one that is least like any."""
        distances = []
        for number in range(_DRAWS if others else 0):
            distances.append(min(map(self._voice(name, number).distance, others)))
            if distances[-1] >= 1:
                break
        return distances.index(max(distances)) if distances else 0

    def _voices(self, task: Task, labels: list[str | None]) -> list[Any]:
        names = [self._name(task, label, labels[:place].count(None)) for place, label in enumerate(labels)]
        with self._lock:
            voices = {name: self._voice(name, self._draws[name]) for name in names if name in self._draws}
            for name in names:
                if name not in voices:
                    voices[name] = self._voice(name, self._unlike(name, list(voices.values())))
            self.used[task.source.path] = set(names)
        return [voices[name] for name in names]
