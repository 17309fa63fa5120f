"""Sharing out jobs among workers, so that a recording that fails, hangs or crashes costs only itself."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from voiceveil.errors import VoiceveilError
from voiceveil.jobs.bench import Call, Note, Post, Setup
from voiceveil.jobs.hands import Hand, InPlace, Process
from voiceveil.jobs.recipe import MODELS, build
from voiceveil.settings import Settings
from voiceveil.words.lists import Lists

Job = tuple[Callable[..., Any], tuple]  # with its arguments
STALL = 15 * 60  # seconds without progress, after which a job counts as hung
_UNSTAFFED = 30 * 60  # seconds for which a cluster may have no worker
_TICK, _LONGEST_TICK = 0.1, 5.0  # seconds. A longer one means that this process was suspended.
_TRIES = 3  # to start each worker


@dataclass
class _Running:
    began: float
    heard: float
    share: float = 0.0


@dataclass(eq=False)
class _Member:
    hand: Hand = field(init=False)
    slots: int = 0  # none until its models are loaded
    running: dict[int, _Running] = field(default_factory=dict)


@dataclass
class _Round:
    waiting: deque[int]
    suspects: deque[int] = field(default_factory=deque)  # were running when a worker died, and now run alone
    strikes: Counter[int] = field(default_factory=Counter)


class Crew(ExitStack):
    """Workers start when they are first needed, and keep their models until the crew is closed."""

    def __init__(self, settings: Settings, key: bytes, recordings: int, drafts: Path | None = None) -> None:
        super().__init__()
        self._settings, self._recordings, self.hearing, self.lists = settings, recordings, True, Lists()
        self._key, self._drafts, self._members = key, drafts, list[_Member]()
        self._notes, self._clock, self._ticked = SimpleQueue[tuple[_Member, Note]](), 0.0, time.monotonic()
        self._start: Callable[[Post], Hand] | None = None
        self._size, self._false_starts, self._staffed = settings.workers or 1, 0, 0.0

    def _open(self) -> Callable[[Post], Hand]:
        settings = replace(self._settings, workers=min(self._size, self._recordings))  # who share the cores
        start: Callable[[Post], Hand] = Process
        if settings.ray:
            from voiceveil.jobs.cluster import connected

            start, self._size = self.enter_context(connected(self._settings))
        elif self._recordings == 1 and not settings.time_limit:
            start = InPlace
        paths = {n: getattr(settings, n) for n in ("weights", *MODELS) if settings.ray and getattr(settings, n)}
        whole: Any = {name: str(Path(path).absolute()) for name, path in paths.items() if Path(path).exists()}
        self._setup = Setup(
            replace(settings, **whole), self._key, self.hearing, self.lists, build(settings), self._drafts
        )
        self.callback(self._dismiss)
        return start

    def _staff(self, jobs: int) -> None:
        self._start = self._start or self._open()
        while len(self._members) < min(self._size, jobs):
            self._hire(self._start)
        if any(member.slots for member in self._members):
            self._staffed, self._false_starts = self._clock, 0
        elif self._false_starts >= _TRIES * self._size:
            raise VoiceveilError("the workers stop while they load their models; each needs about 3 GB of memory")
        elif self._settings.ray and self._clock - self._staffed > _UNSTAFFED:
            raise VoiceveilError(f"the cluster has had no worker for {_UNSTAFFED // 60} minutes; run again to go on")

    def _hire(self, start: Callable[[Post], Hand]) -> None:
        member = _Member()
        member.hand = start(lambda note: self._notes.put((member, note)))
        self._members.append(member)
        member.hand.send(replace(self._setup, hearing=self.hearing))

    def _retire(self, member: _Member) -> None:
        self._members.remove(member)
        member.hand.stop()

    def _dismiss(self) -> None:
        while self._members:
            self._retire(self._members[0])

    def ready(self, jobs: int) -> None:
        """Wait for a worker, so that a model that cannot be loaded shows before anything is changed."""
        while jobs and not any(member.slots for member in self._members):
            self._staff(jobs)
            for _ in self._listen(_Round(deque())):
                pass

    def one(self, job: Callable[..., Any], *arguments: Any) -> Any:
        ((_, outcome),) = self.run(1, lambda _: (job, arguments), lambda share: None, limited=False)
        if isinstance(outcome, str):
            raise VoiceveilError(outcome)
        return outcome

    def run(
        self, count: int, make: Callable[[int], Job], progress: Callable[[float], None], limited: bool = True
    ) -> Iterator[tuple[int, Any]]:
        """Each job's number with its result, or with a string that says why it failed, as they come.

        `make` is called for each attempt at a job. `progress` gets the share that is done, in this thread.
        """
        state, done, most = _Round(deque(range(count))), 0, 0.0
        while done < count:
            self._staff(count - done)
            for outcome in (*self._assign(state, make), *self._listen(state), *self._overdue(state, limited)):
                done += 1
                yield outcome
            shares = sum(job.share for member in self._members for job in member.running.values())
            if done or any(member.slots for member in self._members):  # until then, downloads have their own bars
                progress(most := max(most, min(1, (done + shares) / count)))

    def _assign(self, state: _Round, make: Callable[[int], Job]) -> Iterator[tuple[int, str]]:
        while line := state.suspects or state.waiting:
            free = [
                member
                for member in self._members
                if len(member.running) < min(member.slots, 1 if state.suspects else member.slots)
                and not any(number in state.strikes for number in member.running)
            ]
            if not free:
                return
            member, number = min(free, key=lambda member: len(member.running)), line.popleft()
            try:
                member.hand.send(Call(number, *make(number)))
                member.running[number] = _Running(self._clock, self._clock)
            except VoiceveilError as error:
                yield number, str(error)

    def _listen(self, state: _Round) -> Iterator[tuple[int, Any]]:
        notes = []
        with suppress(Empty):
            notes.append(self._notes.get(timeout=_TICK))
            notes += [self._notes.get_nowait() for _ in range(self._notes.qsize())]
        now = time.monotonic()
        self._clock, self._ticked = self._clock + min(now - self._ticked, _LONGEST_TICK), now
        for member, note in notes:
            if member not in self._members:
                continue
            if note.kind == "fatal":
                raise note.value
            if note.kind == "ready":
                member.slots = note.value
            elif note.kind == "progress":
                member.running[note.number].heard, member.running[note.number].share = self._clock, note.value
            elif note.kind == "dead":
                yield from self._bury(member, state)
            else:
                del member.running[note.number]
                yield note.number, note.value

    def _bury(self, member: _Member, state: _Round) -> Iterator[tuple[int, str]]:
        self._retire(member)
        self._false_starts += not member.slots
        for number in member.running:
            state.strikes[number] += 1
            if state.strikes[number] > 1:
                yield number, "its worker stopped twice while it had it; it crashes a decoder, or memory ran out"
            else:
                state.suspects.append(number)

    def _overdue(self, state: _Round, limited: bool) -> Iterator[tuple[int, str]]:
        limit = self._settings.time_limit if limited else None
        for member in list(self._members):
            late = [
                number
                for number, job in member.running.items()
                if (self._clock - job.began > limit if limit else self._clock - job.heard > STALL)
            ]
            if late:
                self._retire(member)
                for number in member.running.keys() - late:
                    (state.suspects if number in state.strikes else state.waiting).appendleft(number)
                cause = f"it took longer than the time limit of {limit or 0:g} s"
                yield from ((n, cause if limit else f"it made no progress for {STALL // 60} minutes") for n in late)
