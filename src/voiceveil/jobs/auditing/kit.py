"""The models of an audit. Those that only some audits need are loaded at their first use."""

import threading
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import Any

from voiceveil.audit.authorship import TextEncoder
from voiceveil.audit.mos import Mos
from voiceveil.audit.options import AuditSettings
from voiceveil.audit.stock import Stock
from voiceveil.audit.training import Method
from voiceveil.audit.views import Frozen
from voiceveil.device import Backend, choose_device
from voiceveil.jobs.bench import pipeline_for
from voiceveil.jobs.recipe import build, local_model, mark
from voiceveil.listen.ear import Ear
from voiceveil.listen.listener import Listener
from voiceveil.listen.pieces import Printer
from voiceveil.listen.profile import Profiler
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.listen.transcript import Recognizer
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.listen.wespeaker import WeSpeaker
from voiceveil.settings import TAGGER, Settings
from voiceveil.weights import SHIPPED
from voiceveil.words.tagger import Tagger
from voiceveil.workers import Workers


class Kit:
    def __init__(self, settings: AuditSettings) -> None:
        self.language, self._device = settings.language, settings.device
        self._backend = backend = Backend.fastest(choose_device(settings.device))
        self._loaded, self._lock, self.workers = dict[str, Any](), threading.Lock(), Workers(backend.threads)
        others = list(map(WeSpeaker, settings.encoders))
        ends = accumulate(other.width for other in others)
        self.others = {f"encoder-{n}": slice(end - others[n - 1].width, end) for n, end in enumerate(ends, 1)}
        weights = Path(settings.weights or SHIPPED)
        stock, recognizer = Stock.load(weights), Recognizer(backend, settings.recognizer, (settings.language,))
        self.profile = Profiler(backend, recognizer, others, stock.frames if settings.needs_frames else None, weights)
        self.text, self.mos = TextEncoder(settings.text_encoder, backend), Mos()
        self.frozen = Frozen(self.text, self.others, self.text.tokens, stock, Voiceprint.load(weights))
        self.method = Method(settings.course, settings.training == "end-to-end", backend.device.type)
        self.tagger = Tagger(TAGGER, backend) if settings.language == "en" else None
        named = [local_model(name) or name for name in (settings.recognizer, *settings.encoders)]
        self.mark = mark(build(Settings(weights=settings.weights)), named, settings.language, settings.needs_frames)

    def _once[Model](self, name: str, load: Callable[[], Model]) -> Model:
        with self._lock:
            if name not in self._loaded:
                self._loaded[name] = load()
            return self._loaded[name]

    def listener(self) -> Listener:
        def load() -> Listener:
            printer = Printer(Voiceprint.load(SHIPPED), self._backend)
            return Listener(Tokenizer.load(SHIPPED), printer, Ear.load(SHIPPED), None, self._backend, self.workers)

        return self._once("listener", load)

    def anonymizer(self, rendering: dict[str, Any]) -> Any:
        def load() -> Any:
            settings = Settings(**rendering, words="keep", allow_garbled=True, device=self._device)
            (pipeline := pipeline_for(settings)).load_hearing()
            return pipeline

        return self._once(mark(rendering), load)
