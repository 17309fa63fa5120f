"""Loading the models, for the settings and the device at hand."""

import threading
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from voiceveil.batching import Batcher
from voiceveil.device import Backend, choose_device
from voiceveil.listen.ear import Ear
from voiceveil.listen.listener import Listener
from voiceveil.listen.pieces import Printer
from voiceveil.listen.scribe import Scribe
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.listen.transcript import Odds, Recognizer
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.listen.wespeaker import WeSpeaker
from voiceveil.settings import SMALL_RECOGNIZER, TAGGER, Settings
from voiceveil.speech.mood import Mood
from voiceveil.units import Floats
from voiceveil.voice.content_flow import ContentFlow
from voiceveil.voice.contours import Usual
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.light_decoder import LightDecoder, Vocoder
from voiceveil.voice.render import Renderer
from voiceveil.voice.speakers import SpeakerFlow
from voiceveil.voice.tracks import Decoder
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers

if TYPE_CHECKING:
    from voiceveil.words.tagger import Tagger

_LIKELY = 0.5  # odds of English


class Models:
    def __init__(self, settings: Settings) -> None:
        """Load those that speak, downloading any that are missing. The others wait for their first use."""
        backend = Backend.fastest(choose_device(settings.device), settings.workers or 1)
        weights = Path(settings.weights or SHIPPED)
        other = WeSpeaker(settings.speaker_encoder) if settings.speaker_encoder else None
        self._settings, self._backend, self.kokoro, self.workers = settings, backend, Kokoro(), Workers(backend.threads)
        self._lock = threading.Lock()
        self.speakers, flow = SpeakerFlow.load(weights), ContentFlow.load(weights).to(backend.device)
        backend.adopt(flow.blocks, flow.exit)
        self.printer = Printer(Voiceprint.load(weights), backend, other)
        self.usual, mood, ear = Usual.load(weights), Mood.load(weights), Ear.load(weights)
        self.listener = Listener(Tokenizer.load(weights), self.printer, ear, mood, backend, self.workers)
        decoder: Decoder
        if settings.decoder == "light":
            decoder = LightDecoder(Vocoder.load(weights), backend)
        else:
            decoder = FullDecoder(self.kokoro, backend)
        batched, generate = partial(Batcher, size=backend.batch), partial(flow.generate, steps=settings.flow_steps)
        self.decoder = batched(decoder)
        self.render = Renderer(self.kokoro, batched(generate), self.decoder, mood, self.workers)

    @property
    def scribe(self) -> Scribe:
        """Several chunks can find at once that they need it."""
        with self._lock:
            return self._scribe

    @cached_property
    def _scribe(self) -> Scribe:
        recognizer = Recognizer(self._backend, self._settings.recognizer, (self._settings.language,))
        return Scribe(self.listener.scores, recognizer, self._backend.batch, self.workers)

    def identify(self, clip: Floats) -> Odds:
        """The default recognizer takes seconds to load. Where it writes no English, a small one gets the first say."""
        if not self._settings.guided and self._settings.recognizer == Settings.recognizer:
            with self._lock:
                scout = self._scout
            if (odds := scout.identify([clip])[0])["en"] > _LIKELY:
                return odds
        return self.scribe.identify(clip)

    @cached_property
    def _scout(self) -> Recognizer:
        return Recognizer(self._backend, SMALL_RECOGNIZER)

    @cached_property
    def tagger(self) -> Tagger:
        from voiceveil.words.tagger import Tagger  # takes seconds

        return Tagger(self._settings.tagger or TAGGER, self._backend)
