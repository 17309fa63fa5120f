"""All that the page hears: waveforms, who speaks when, and a stretch before and after. No sound is stored."""

import copy
import io
import json
import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from voiceveil.errors import UsageError
from voiceveil.jobs.bench import pipeline_for
from voiceveil.jobs.casting import Casting, Roles, draws_of
from voiceveil.jobs.recipe import build
from voiceveil.jobs.requests import Origin
from voiceveil.jobs.store import Arrays, Store
from voiceveil.listen.lanes import lanes_of
from voiceveil.media.read import Part, Tape, mixing
from voiceveil.plan import Cast, Turn, lanes_for, own_label
from voiceveil.review.desk import Desk
from voiceveil.review.edits import edits_in
from voiceveil.settings import Settings
from voiceveil.speech.lexicon import sounds
from voiceveil.units import Floats, Seconds, ignore

_LONGEST = 60  # seconds that are played at once
_OF_MODELS = ("device", "decoder", "flow_steps", "weights", "speaker_encoder", "recognizer", "language")  # settings
_FIRST = own_label("#1")


class _Held:
    """Stands in for an output file."""

    def write(self, blocks: Iterable[Floats], rate: int) -> None:
        self.wav = _wav(blocks, rate)


def _wav(blocks: Iterable[Floats], rate: int) -> bytes:
    if not (parts := list(blocks)):
        raise UsageError("there is no sound at that time")
    sound, file = np.concatenate(parts), io.BytesIO()
    mono = np.einsum("sc,c->s", sound, mixing(np.einsum("sa,sb->ab", sound, sound)))
    soundfile.write(file, mono.clip(-1, 1), rate, format="WAV")
    return file.getvalue()


class Studio:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._store, self._lock = desk, Store(desk.folder, build(Settings())), threading.Lock()
        self._loaded = lru_cache(1)(lambda options: pipeline_for(Settings(**json.loads(options))))
        self._pool, self._wanted, self._share = ThreadPoolExecutor(1), "", 0.0
        self._hearing: Future[None] | None = None

    def close(self) -> None:
        self._wanted = ""
        self._pool.shutdown(cancel_futures=True)

    def _pipeline(self, origin: Origin, preset: str = "") -> Any:
        """With the recording's settings, but nobody's voice is kept. `preset` is for one that has only been scanned."""
        options = origin.request.options
        with self._lock:
            shared = {name: own for name, own in options.items() if name in _OF_MODELS}
            pipeline = copy.copy(self._loaded(json.dumps(shared)))
        chosen: dict[str, Any] = {"keep_speaker": ()}
        chosen |= {"preset": preset} if preset and not origin.request.output else {}
        pipeline.settings = Settings(**options | chosen)
        return pipeline

    def open(self, content: str) -> None:
        """Start to hear this recording, and stop hearing any other."""

        def advance(share: float) -> None:
            if self._wanted != content:
                raise CancelledError
            self._share = share

        def hear() -> None:
            advance(0)
            origin, plans = self._desk.origin(content), self._desk.sheet(content).stored.plans
            self._store.arrays(content, ("levels", list(plans)), levels)
            pipeline = self._pipeline(origin)
            sounds("ready")  # the dictionary, which a first edit would wait for
            if self.turns(content) is None:
                cast = Cast(lambda labels: [], origin.label)
                self._store.arrays(
                    content, _key(origin), lambda: _packed(pipeline.turns(origin.reel.tape(), plans, cast, advance))
                )

        def levels() -> Arrays:
            lanes = lanes_of(self._desk.origin(content).reel.tape(), self._desk.sheet(content).stored.plans)
            powers = np.stack([lane.loudness for lane in lanes.values()])
            return {
                "levels": (255 * (powers / (np.quantile(powers, 0.999) + 1e-12)).clip(0, 1) ** 0.35).astype(np.uint8)
            }

        if self._wanted != content or (self._hearing and self._hearing.done() and self._hearing.exception()):
            self._wanted, self._share = content, 0
            self._hearing = self._pool.submit(hear)

    def progress(self, content: str) -> float:
        """How far its hearing is; raises why it has failed. If another tab has stopped it, it begins again."""
        idle = self._hearing is None or self._hearing.done()
        if idle and self._hearing and self._wanted == content:
            self._hearing.result()
        if self.turns(content) is not None and self.levels(content):
            return 1
        if idle:
            self._wanted = ""
            self.open(content)
        return min(self._share, 0.99) if self._wanted == content else 0

    def levels(self, content: str) -> bytes | None:
        """A byte for each frame, lane after lane."""
        kept = self._store.kept(content, ("levels", list(self._desk.sheet(content).stored.plans)))
        return kept["levels"].tobytes() if kept else None

    def turns(self, content: str) -> list[Turn] | None:
        """The plan's own, else those that were given, else those that were heard. None until they are."""
        stored = self._desk.sheet(content).stored
        if stored.turns:
            return list(stored.turns)
        origin, seconds = self._desk.origin(content), max(plan.seconds for plan in stored.plans.values())
        if origin.label and len(stored.plans) == 1 and "speakers" not in origin.request.options:
            return [Turn(0, seconds, origin.label)]
        if origin.turns:
            given = [replace(turn, end=min(turn.end, seconds)) for turn in origin.turns if turn.start < seconds]
            return [replace(turn, channels=lane) for turn in given for lane in lanes_for(turn, stored.plans)]
        if not (kept := self._store.kept(content, _key(origin))):
            return None
        return [
            Turn(a, min(b, seconds), who, tuple(lane))
            for a, b, who, lane in json.loads(kept["turns"].tobytes())
            if a < seconds
        ]

    def before(self, content: str, start: Seconds, end: Seconds) -> bytes:
        tape = _excerpt(self._desk.origin(content), start, end)
        return _wav(tape.play(tape.rate), tape.rate)

    def after(self, content: str, start: Seconds, end: Seconds, preset: str) -> bytes:
        """By the same code as an output. An edit that the stretch cuts into is taken in whole."""
        origin, plans = self._desk.origin(content), self._desk.sheet(content).stored.plans
        while cut := [
            e for plan in plans.values() for e in edits_in(plan, start, end) if e.start < start or e.end > end
        ]:
            start, end = min(start, *(e.start for e in cut)), max(end, *(e.end for e in cut))
        pipeline, plans = (
            self._pipeline(origin, preset),
            {lane: plan.excerpt(start, end) for lane, plan in plans.items()},
        )
        if pipeline.settings.words != "replace":
            plans = {lane: plan.silenced() for lane, plan in plans.items()}
        known = self.turns(content)
        turns = [
            replace(turn, start=max(turn.start, start) - start, end=min(turn.end, end) - start)
            for turn in known or []
            if turn.start < end and turn.end > start
        ]
        casting, roles, labels = self._casting(content, pipeline)
        cast = dict(zip(labels, casting.draws(roles, labels), strict=True))
        if known:  # so that a later run has the voices that were heard here
            self._desk.vault.remember_draws({name: n for name, n in cast.values() if name not in roles.draws})

        def voices(wanted: list[str | None]) -> list[Any]:
            return [casting.voice(roles, *cast.get(label, cast[labels[0]])) for label in wanted]

        spoken = Cast(voices, None if turns else labels[0], turns or None)
        pipeline.convert(_excerpt(origin, start, end), held := _Held(), spoken, ignore, plans)
        return held.wav

    def _casting(self, content: str, pipeline: Any) -> tuple[Casting, Roles, list[str | None]]:
        """With the recording's speakers in the order in which they first speak."""
        reel, vault = self._desk.origin(content).reel, self._desk.vault
        with self._desk.ledger() as ledger:
            draws = draws_of(vault, ledger)
        turns = sorted(self.turns(content) or [], key=lambda turn: turn.start)
        labels: list[str | None] = list(dict.fromkeys(turn.speaker for turn in turns)) or [_FIRST]
        casting = Casting(
            pipeline.settings.voices, vault, lambda seed, _: pipeline.voice(seed, [(Path(reel.path), reel.part)])
        )
        return casting, Roles(reel.digest, None, None, draws, {}), labels

    def rerolled(self, content: str, speaker: str) -> dict[str, int]:
        """The next of the speaker's voices that is unlike the others', and the others' as they are."""
        casting, roles, labels = self._casting(content, self._pipeline(self._desk.origin(content)))
        if speaker not in labels:
            raise UsageError("the recording has no such speaker")
        cast = casting.draws(roles, labels)
        name, number = cast[labels.index(speaker)]
        others = [casting.voice(roles, *own) for own in cast if own[0] != name]
        return dict(cast) | {name: casting.unlike(name, others, (), number + 1)}


def _key(origin: Origin) -> tuple:
    return "turns", origin.label, *map(origin.request.options.get, ("speakers", "speaker_encoder"))


def _packed(turns: list[Turn]) -> Arrays:
    text = json.dumps([[turn.start, turn.end, turn.speaker, turn.channels] for turn in turns])
    return {"turns": np.frombuffer(text.encode(), np.uint8)}


def _excerpt(origin: Origin, start: Seconds, end: Seconds) -> Tape:
    if not 0 <= start < end <= start + _LONGEST:
        raise UsageError(f"choose a stretch of up to {_LONGEST} seconds")
    origin.reel.check()
    part = origin.reel.part
    return Tape(
        Path(origin.reel.path), Part(part.channels, part.start + start, min(part.start + end, part.end or np.inf))
    )
