"""The models, and what they hear in the background once a recording is opened: its waveform, and who speaks when."""

import copy
import json
import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from voiceveil.jobs.bench import pipeline_for
from voiceveil.jobs.recipe import build
from voiceveil.jobs.requests import Origin
from voiceveil.jobs.store import Arrays, Store, packed, unpacked
from voiceveil.listen.lanes import lanes_of
from voiceveil.media.read import Tape
from voiceveil.plan import Cast, Plans, Turn, lanes_for
from voiceveil.review.desk import Desk
from voiceveil.settings import Settings
from voiceveil.speech.lexicon import sounds
from voiceveil.workers import Workers

_OF_MODELS = ("device", "decoder", "flow_steps", "weights", "speaker_encoder", "recognizer", "tagger", "language")


class Studio:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._store, self._lock = desk, Store(desk.folder, build(Settings())), threading.Lock()
        self._loaded = lru_cache(1)(lambda options: pipeline_for(Settings(**json.loads(options))))
        self._pool, self._wanted, self._share = ThreadPoolExecutor(1), "", 0.0
        self._hearing: Future[None] | None = None
        self.first = threading.Lock()  # whoever holds it goes first, and the hearing waits

    def close(self) -> None:
        self._wanted = ""
        self._pool.shutdown(cancel_futures=True)

    def pipeline(self, origin: Origin, preset: str = "") -> Any:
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
            with self.first:
                if self._wanted != content:
                    raise CancelledError
            self._share = share

        def hear() -> None:
            advance(0)
            origin, plans = self._desk.origin(content), self._desk.sheet(content).stored.plans
            tape, cast = cache(origin.reel.tape), Cast(lambda labels: [], origin.label)
            self._store.arrays(content, ("levels", list(plans)), lambda: _levels(tape(), plans))
            pipeline = self.pipeline(origin)
            pipeline.models = models = copy.copy(pipeline.models)
            models.listener, turns = models.listener.on(Workers(models.workers.count)), pipeline.turns
            sounds("ready")  # the dictionary, which a first edit would wait for
            if self.turns(content) is None:
                self._store.arrays(content, _key(origin), lambda: _arrays(turns(tape(), plans, cast, advance)))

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
            Turn(a, min(b, seconds), who, tuple(lane)) for a, b, who, lane in unpacked(kept["turns"]) if a < seconds
        ]


def _key(origin: Origin) -> tuple:
    return "turns", origin.label, *map(origin.request.options.get, ("speakers", "speaker_encoder"))


def _arrays(turns: list[Turn]) -> Arrays:
    return {"turns": packed([[turn.start, turn.end, turn.speaker, turn.channels] for turn in turns])}


def _levels(tape: Tape, plans: Plans) -> Arrays:
    powers = np.stack([lane.loudness for lane in lanes_of(tape, plans).values()])
    shares = (powers / (np.quantile(powers, 0.999) + 1e-12)).clip(0, 1)
    return {"levels": (255 * shares**0.35).astype(np.uint8)}
