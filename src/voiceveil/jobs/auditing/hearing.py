"""One pair of recordings, heard utterance by utterance."""

import secrets
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import astuple, dataclass
from functools import cache
from threading import Event

import numpy as np

from voiceveil.account import Times, merged
from voiceveil.audit.copies import copied
from voiceveil.audit.corpus import Take
from voiceveil.errors import VoiceveilError
from voiceveil.jobs.auditing.cuts import Cut, clips_of, cuts_of, labels_of
from voiceveil.jobs.auditing.kit import Kit
from voiceveil.jobs.auditing.order import Job
from voiceveil.jobs.auditing.store import Heard, Store
from voiceveil.jobs.recipe import build
from voiceveil.jobs.sources import Source
from voiceveil.listen.profile import Profile
from voiceveil.media.read import Tape, mixing
from voiceveil.settings import Settings
from voiceveil.units import Floats

_SLOWEST = 4  # an output's length against its source's, beyond which it is another recording
_SLIP = 1.0  # seconds that a codec or a last frame may add, with no change of pace


@dataclass(frozen=True, eq=False)
class Hearer:
    kit: Kit
    store: Store
    stopping: Event

    def __call__(self, job: Job) -> tuple[list[Take], Times]:
        """With the times at which the output holds the source's own sound."""
        source, output = job.pair.source, job.pair.output
        tape, entry = source.reel.tape(), source.given.entry
        listed = [(one.speaker, one.start, one.end, one.channels, "trials" in one.columns) for one in entry.utterances]
        before, stored = self.store.get(source.digest, listed, lambda: self._original(source, tape))
        cuts = [Cut(*own) for own in stored]
        key = output.digest, listed, job.rated
        after, (times, mos) = self.store.get(source.digest, key, lambda: self._output(tape, output, cuts, job.rated))
        second = self._second(job, tape, cuts, listed) if job.second else [None] * len(cuts)
        rated = {number: (first, last) for number, first, last in mos}
        takes = [
            Take(labels_of(job.number, source, own), own.person, own.start, own.end, old, new, other, rated.get(number))
            for number, (own, old, new, other) in enumerate(zip(cuts, before, after, second, strict=True))
        ]
        return takes, [(start, end) for start, end in times]

    def _profiles(self, clips: Iterable[Floats]) -> list[Profile]:
        def profile(clip: Floats) -> Profile:
            if self.stopping.is_set():
                raise CancelledError
            return self.kit.profile(clip)

        return list(self.kit.workers.map(profile, clips))

    def _original(self, source: Source, tape: Tape) -> Heard:
        cuts = cuts_of(source, tape, self.kit.listener)
        return self._profiles(clips_of(tape, cuts)), list(map(astuple, cuts))

    def _output(self, tape: Tape, output: Source, cuts: list[Cut], rated: int) -> Heard:
        new, pace = _opened(output, tape)
        chosen = np.unique(np.linspace(0, len(cuts), rated if cuts else 0, endpoint=False).astype(int)).tolist()
        sides = (clips_of(own, [cuts[n] for n in chosen], rate) for own, rate in ((tape, 1), (new, pace)))
        mos = zip(chosen, *(list(self.kit.workers.map(self.kit.mos, clips)) for clips in sides), strict=True)
        channels = range(tape.channels) if tape.channels == new.channels else [None]
        times = self.kit.workers.map(
            lambda n: copied(_mono(tape, n), _mono(new, n), new.timeline.seconds, 1 / pace), channels
        )
        return self._profiles(clips_of(new, cuts, pace)), [merged(own for found in times for own in found), list(mos)]

    def _second(self, job: Job, tape: Tape, cuts: list[Cut], listed: list) -> list[Profile]:
        digest, how = job.pair.source.digest, job.pair.rendering or {}

        def given(other: Source) -> Heard:
            new, pace = _opened(other, tape)
            return self._profiles(clips_of(new, cuts, pace)), None

        def made() -> Heard:
            """Each utterance in a voice of its own, or the attacker would learn the voices."""
            respeak = self.kit.anonymizer(how).respeak
            return self._profiles(respeak(clip, secrets.randbits(128)) for clip in clips_of(tape, cuts)), None

        if isinstance(other := job.second, Source):
            return self.store.get(digest, (other.digest, listed), lambda: given(other))[0]
        return self.store.get(digest, (how, _build(how["weights"]), listed), made)[0]


@cache
def _build(weights: str | None) -> str:
    return build(Settings(weights=weights))


def _opened(output: Source, original: Tape) -> tuple[Tape, float]:
    """With its length against the original's."""
    try:
        new, old = (tape := output.reel.tape()).timeline.seconds, original.timeline.seconds
    except VoiceveilError as error:
        raise VoiceveilError(f"its output {output.given.shown}: {error}") from error
    if new > _SLOWEST * old + _SLIP:
        raise VoiceveilError(f"its output {output.given.shown} is more than {_SLOWEST} times as long")
    return tape, new / old if new and old and (abs(new - old) > _SLIP or old < 60 * _SLIP) else 1


def _mono(tape: Tape, channel: int | None) -> Iterator[Floats]:
    return (block @ mixing(block.T @ block) if channel is None else block[:, channel] for block in tape.play())
