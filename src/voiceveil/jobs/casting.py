"""Which voice each speaker gets: the same one for the same label, and one that stands out among those they meet."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.reel import Reel
from voiceveil.jobs.tasks import Task
from voiceveil.media.read import Part
from voiceveil.plan import NAMELESS, Cast, Turn
from voiceveil.settings import Settings
from voiceveil.vault import Vault

_DRAWS = 24
_MOST_HEARD = 32  # of a speaker's recordings, where their voice shapes the new one
Recordings = tuple[tuple[Path, Part], ...]


def _name(sharing: str | None, digest: str, label: str | None, place: int) -> str:
    """Part of the stored format: it seeds the voice. `place` counts a recording's speakers that have no label."""
    if sharing == "one":
        return "one"
    if label and label.startswith(NAMELESS):
        return _name(sharing, digest, None, int(label.removeprefix(NAMELESS)) - 1)
    if sharing == "per-speaker" and label:
        return f"speaker/{label}"
    return f"file/{digest}" + (f"/{place}" if place and sharing == "per-speaker" else "")


def rolls_of(ledger: Ledger) -> dict[str, int]:
    """The draws that a person has chosen."""
    return {name: number for name, number in ledger.entries("voice").items() if number is not None}


def draws_of(vault: Vault, ledger: Ledger) -> dict[str, int]:
    return vault.draws() | rolls_of(ledger)


@dataclass(frozen=True)
class Roles:
    """All that a worker needs to cast one recording."""

    digest: str
    label: str | None
    turns: list[Turn] | None
    draws: dict[str, int]
    recordings: dict[str, Recordings]


class Roster:
    """A run's speakers. Labelled ones are cast first and for good, whatever the order of the files."""

    def __init__(self, tasks: Sequence[Task], settings: Settings, vault: Vault, ledger: Ledger) -> None:
        self._settings, self._vault, self._draws, self._rolls = (
            settings,
            vault,
            draws_of(vault, ledger),
            rolls_of(ledger),
        )
        self._nameless = defaultdict[str, set[str]](set)  # by digest, those who have a draw already
        for name in (name for name in self._draws if name.startswith("file/")):
            self._nameless[name.split("/")[1]].add(name)
        reels: dict[str, list[Reel]] = defaultdict(list)
        met: dict[str, set[str]] = defaultdict(set)
        for task in tasks:
            names = self._names(task, task.labels)
            for name in names | self._names(task, {None}) if settings.voice_weight else []:
                reels[name].append(task.source.reel)
            for name in names if settings.voices == "per-speaker" else []:
                met[name] |= names
        self._reels = {name: own[:_MOST_HEARD] for name, own in reels.items()}
        self._new = {name: met[name] - {name} for name in sorted(met.keys() - self._draws.keys())}

    def _names(self, task: Task, labels: set[str] | set[None]) -> set[str]:
        return {_name(self._settings.voices, task.source.digest, label, 0) for label in labels}

    def _recordings(self, names: set[str]) -> dict[str, Recordings]:
        return {n: tuple((Path(reel.path), reel.part) for reel in self._reels[n]) for n in names if n in self._reels}

    def settle(self, audition: Callable[..., dict[str, int]]) -> None:
        """`audition` is `Casting.audition`, wherever the models are."""
        draws, meeting = dict.fromkeys(self._new, 0), {name: others for name, others in self._new.items() if others}
        if meeting:
            names = set(meeting).union(*meeting.values())
            draws |= audition(meeting, {n: self._draws[n] for n in names & self._draws.keys()}, self._recordings(names))
        self._vault.remember_draws(draws)
        self._draws |= draws

    def _among(self, draws: dict[str, int], task: Task) -> dict[str, int]:
        names = (
            self._names(task, task.labels) | self._names(task, {None}) | self._nameless.get(task.source.digest, set())
        )
        return {name: draws[name] for name in sorted(names) if name in draws}

    def rolled(self, task: Task) -> dict[str, int]:
        """Those of its voices that a person has chosen."""
        return self._among(self._rolls, task) if self._rolls else {}

    def roles(self, task: Task) -> Roles:
        names = self._names(task, task.labels)
        draws, recordings = self._among(self._draws, task), names | self._names(task, {None})
        # With any label, a recording counts as one speaker's. In this preset, the label does not reach the voice.
        label = "utterance" if self._settings.challenge else task.label
        return Roles(task.source.digest, label, task.turns, draws, self._recordings(recordings))

    def shaping(self, task: Task) -> list[str]:
        """The recordings that have a say in its voices."""
        if not self._reels:
            return []
        names = sorted(self._names(task, task.labels) | self._names(task, {None}))
        return [reel.digest for name in names for reel in self._reels[name]]


class Casting:
    def __init__(self, sharing: str | None, vault: Vault, draw: Callable[[int, Recordings], Any]) -> None:
        self._sharing, self._vault, self._lock = sharing, vault, threading.Lock()
        self._voice = lru_cache(4096)(
            lambda name, number, heard: draw(vault.voice_seed(f"{name}\n{number}" if number else name), heard)
        )

    def audition(
        self,
        met: Mapping[str, set[str]],
        draws: dict[str, int],
        recordings: Mapping[str, Recordings],
        advance: Callable[[float], None],
    ) -> dict[str, int]:
        """A draw for each new name, given whom it meets."""
        for name, others in met.items():
            advance(0)
            cast = [self._voice(other, draws[other], recordings.get(other, ())) for other in others & draws.keys()]
            draws[name] = self.unlike(name, cast, recordings.get(name, ()))
        return {name: draws[name] for name in met}

    def voice(self, roles: Roles, name: str, number: int) -> Any:
        return self._voice(name, number, _heard(roles, name))

    def draws(self, roles: Roles, labels: list[str | None]) -> list[tuple[str, int]]:
        """The name of each speaker's voice, and its draw."""
        names = [_name(self._sharing, roles.digest, own, labels[:n].count(None)) for n, own in enumerate(labels)]
        found = {name: roles.draws[name] for name in names if name in roles.draws}
        with self._lock:
            for name in (name for name in names if name not in found):
                found[name] = self.unlike(name, [self.voice(roles, *own) for own in found.items()], _heard(roles, name))
        return [(name, found[name]) for name in names]

    def cast(self, roles: Roles, used: set[str]) -> Cast:
        """The names of the voices that are asked for are added to `used`."""

        def voices(labels: list[str | None]) -> list[Any]:
            used.update(dict(draws := self.draws(roles, labels)))
            return [self.voice(roles, *own) for own in draws]

        return Cast(voices, roles.label, roles.turns, self.room(roles))

    def room(self, roles: Roles) -> int:
        return self._vault.voice_seed(f"room/{roles.digest}")

    def unlike(self, name: str, others: Sequence[Any], heard: Recordings, first: int = 0) -> int:
        """The next of a name's voices that is clearly none of the others, or else the one that is least like any."""
        distances = []
        for number in range(_DRAWS if others and hasattr(others[0], "distance") else 0):  # McAdams' are mere numbers
            distances.append(min(map(self._voice(name, first + number, heard).distance, others)))
            if distances[-1] >= 1:
                break
        return first + (distances.index(max(distances)) if distances else 0)


def _heard(roles: Roles, name: str) -> Recordings:
    return roles.recordings.get(name) or roles.recordings.get(name.rpartition("/")[0], ())
