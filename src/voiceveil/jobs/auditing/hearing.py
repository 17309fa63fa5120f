"""One pair of recordings, heard utterance by utterance."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from functools import cache

import numpy as np

from voiceveil.account import Times, merged
from voiceveil.audit.copies import copied
from voiceveil.audit.corpus import Take
from voiceveil.errors import VoiceveilError
from voiceveil.jobs.auditing.cuts import Cut, clips_of, cuts_of, labels_of
from voiceveil.jobs.auditing.kit import Kit
from voiceveil.jobs.auditing.order import Job
from voiceveil.jobs.recipe import build
from voiceveil.jobs.sources import Source
from voiceveil.jobs.store import Heard, Store
from voiceveil.listen.profile import Profile
from voiceveil.media.read import Tape, mono
from voiceveil.settings import Settings
from voiceveil.units import Advance, Floats, part_of
from voiceveil.vault import Vault

_SLOWEST = 4  # an output's length against its source's, beyond which it is another recording
_SLIP, _LONG = 1.0, 60  # seconds. A long recording that gains or loses no more than this has kept its pace.


class Hearing:
    def __init__(self, job: Job, kit: Kit, vault: Vault, advance: Advance) -> None:
        self._job, self._kit, self._vault, self._store = job, kit, vault, Store(vault.folder, kit.mark)
        self._tape = job.pair.source.reel.tape()
        self._source, self._cuts, passes = job.pair.source, list[Cut](), 3 + bool(job.second)
        self._passes = [part_of(advance, number / passes, 1 / passes) for number in range(passes)]
        spoken = self._source.given.entry.utterances
        self._listed = [(one.speaker, one.start, one.end, one.channels, "trials" in one.columns) for one in spoken]

    def __call__(self) -> tuple[list[Take], Times]:
        """With the times at which the output holds the source's own sound."""
        job, digest, second = self._job, self._source.digest, list[Profile]()
        before, stored = self._store.get(digest, self._listed, self._original)
        self._cuts = [Cut(*own) for own in stored]
        after, (times, mos) = self._store.get(digest, (job.pair.output.digest, job.rated, stored), self._output)
        if isinstance(other := job.second, Source):
            second = self._store.get(digest, (other.digest, stored), lambda: self._given(other))[0]
        elif other and (how := job.pair.rendering):
            second = self._store.get(digest, (how, _build(how["weights"]), stored), lambda: self._made(how))[0]
        rated, takes = {number: (first, last) for number, first, last in mos}, []
        for n, own in enumerate(self._cuts):
            place, again = (own.person, own.start, own.end), second[n] if second else None
            takes.append(
                Take(labels_of(job.number, self._source, own), *place, before[n], after[n], again, rated.get(n))
            )
        return takes, [(start, end) for start, end in times]

    def _profiles(self, clips: Iterable[Floats], number: int) -> list[Profile]:
        found = []
        for profile in self._kit.workers.map(self._kit.profile, clips):
            found.append(profile)
            self._passes[number](len(found) / len(self._cuts))
        return found

    def _original(self) -> Heard:
        self._cuts = cuts_of(self._source, self._tape, self._kit.listener, self._passes[0])
        return self._profiles(clips_of(self._tape, self._cuts), 1), list(map(astuple, self._cuts))

    def _output(self) -> Heard:
        tape, cuts, workers = self._tape, self._cuts, self._kit.workers
        new, pace = self._opened(self._job.pair.output)
        chosen = np.unique(np.linspace(0, len(cuts), self._job.rated if cuts else 0, False).astype(int)).tolist()
        sides = (clips_of(own, [cuts[n] for n in chosen], rate) for own, rate in ((tape, 1), (new, pace)))
        mos = list(zip(chosen, *(list(workers.map(self._kit.mos, clips)) for clips in sides), strict=True))
        channels: Sequence[int | None] = range(tape.channels) if tape.channels == new.channels else [None]
        found = workers.map(lambda n: copied(_mono(tape, n), _mono(new, n), new.timeline.seconds, 1 / pace), channels)
        times = merged(own for times in found for own in times)
        return self._profiles(clips_of(new, cuts, pace), 2), [times, mos]

    def _given(self, other: Source) -> Heard:
        new, pace = self._opened(other)
        return self._profiles(clips_of(new, self._cuts, pace), 3), None

    def _made(self, rendering: dict) -> Heard:
        """Each utterance in a voice of its own, or the attacker would learn the voices."""
        respeak, name = self._kit.anonymizer(rendering).respeak, self._source.given.name
        clips = enumerate(clips_of(self._tape, self._cuts))
        return self._profiles((respeak(own, self._vault.voice_seed(f"audit/{name}/{n}")) for n, own in clips), 3), None

    def _opened(self, output: Source) -> tuple[Tape, float]:
        """With its length against the original's."""
        old = self._tape.timeline.seconds
        try:
            new = (tape := output.reel.tape()).timeline.seconds
        except VoiceveilError as error:
            raise VoiceveilError(f"its output {output.given.shown}: {error}") from error
        if new > _SLOWEST * old + _SLIP:
            raise VoiceveilError(f"its output {output.given.shown} is more than {_SLOWEST} times as long")
        return tape, new / old if new and old and (abs(new - old) > _SLIP or old < _LONG) else 1


@cache
def _build(weights: str | None) -> str:
    return build(Settings(weights=weights))


def _mono(tape: Tape, channel: int | None) -> Iterator[Floats]:
    return (mono(block) if channel is None else block[:, channel] for block in tape.play())
