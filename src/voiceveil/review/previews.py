"""A stretch before and after, and the voices that it is spoken in. No sound is stored."""

import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from voiceveil.errors import UsageError
from voiceveil.jobs.casting import Casting, Roles, draws_of
from voiceveil.jobs.requests import Origin
from voiceveil.media.read import Part, Tape, mono
from voiceveil.plan import Cast, Plans, own_label
from voiceveil.review.desk import Desk
from voiceveil.review.edits import edits_in
from voiceveil.review.studio import Studio
from voiceveil.units import Floats, Seconds, ignore

_LONGEST = 60  # seconds that are played at once


class _Held:
    """Stands in for an output file."""

    def write(self, blocks: Iterable[Floats], rate: int) -> None:
        self.wav = _wav(blocks, rate)


def _wav(blocks: Iterable[Floats], rate: int) -> bytes:
    if not (parts := list(blocks)):
        raise UsageError("there is no sound at that time")
    soundfile.write(file := io.BytesIO(), mono(np.concatenate(parts)).clip(-1, 1), rate, format="WAV")
    return file.getvalue()


def _excerpt(origin: Origin, start: Seconds, end: Seconds) -> Tape:
    if not 0 <= start < end <= start + _LONGEST:
        raise UsageError(f"choose a stretch of up to {_LONGEST} seconds")
    origin.reel.check()
    part = origin.reel.part
    return Tape(
        Path(origin.reel.path), Part(part.channels, part.start + start, min(part.start + end, part.end or np.inf))
    )


def _widened(plans: Plans, start: Seconds, end: Seconds) -> tuple[Seconds, Seconds]:
    """To take in whole every edit that the stretch cuts into."""
    touched = [edit for plan in plans.values() for edit in edits_in(plan, start, end)]
    wider = min([start, *(edit.start for edit in touched)]), max([end, *(edit.end for edit in touched)])
    return wider if wider == (start, end) else _widened(plans, *wider)


class Previews:
    """Of one recording. `preset` is for one that has only been scanned."""

    def __init__(self, desk: Desk, studio: Studio, content: str, preset: str = "") -> None:
        self._desk, self._origin, self._turns = desk, desk.origin(content), studio.turns(content)
        self._plans, self._pipeline = desk.sheet(content).stored.plans, studio.pipeline(self._origin, preset)
        reel, voice = self._origin.reel, self._pipeline.voice
        with desk.ledger() as ledger:
            self._roles = Roles(reel.digest, None, None, draws_of(desk.vault, ledger), {})
        sharing, heard = self._pipeline.settings.voices, [(Path(reel.path), reel.part)]
        self._casting = Casting(sharing, desk.vault, lambda seed, _: voice(seed, heard))
        turns = sorted(self._turns or [], key=lambda turn: turn.start)
        labels: list[str | None] = list(dict.fromkeys(turn.speaker for turn in turns)) or [own_label("#1")]
        self._cast = dict(zip(labels, self._casting.draws(self._roles, labels), strict=True))

    def after(self, start: Seconds, end: Seconds) -> bytes:
        """By the same code as an output."""
        (start, end), first = _widened(self._plans, start, end), next(iter(self._cast))
        plans = {lane: plan.excerpt(start, end) for lane, plan in self._plans.items()}
        if self._pipeline.settings.words != "replace":
            plans = {lane: plan.silenced() for lane, plan in plans.items()}
        turns = [
            replace(turn, start=max(turn.start, start) - start, end=min(turn.end, end) - start)
            for turn in self._turns or []
            if turn.start < end and turn.end > start
        ]
        if self._turns:  # so that a later run has the voices that were heard here
            self._desk.vault.remember_draws(
                {name: n for name, n in self._cast.values() if name not in self._roles.draws}
            )

        def voices(labels: list[str | None]) -> list[Any]:
            return [self._casting.voice(self._roles, *self._cast.get(own, self._cast[first])) for own in labels]

        cast, held = Cast(voices, None if turns else first, turns or None, self._casting.room(self._roles)), _Held()
        self._pipeline.convert(_excerpt(self._origin, start, end), held, cast, ignore, plans)
        return held.wav

    def rerolled(self, speaker: str) -> dict[str, int]:
        """The next of the speaker's voices that is unlike the others', and the others' as they are."""
        if speaker not in self._cast:
            raise UsageError("the recording has no such speaker")
        (name, number), draws = self._cast[speaker], dict(self._cast.values())
        others = [self._casting.voice(self._roles, *own) for own in draws.items() if own[0] != name]
        return draws | {name: self._casting.unlike(name, others, (), number + 1)}


def before(origin: Origin, start: Seconds, end: Seconds) -> bytes:
    tape = _excerpt(origin, start, end)
    return _wav(tape.play(tape.rate), tape.rate)
