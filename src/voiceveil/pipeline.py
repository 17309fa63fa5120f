"""The whole product: plan what becomes of the words, keep only a script of the rest, and speak that in a new voice."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soxr

from voiceveil.batching import Batcher
from voiceveil.chunks import Chunk
from voiceveil.device import Backend, choose_device
from voiceveil.errors import VoiceveilError
from voiceveil.listen.ear import Ear
from voiceveil.listen.keypad import keypad_tones
from voiceveil.listen.level import power
from voiceveil.listen.listener import Listener, chunks_of
from voiceveil.listen.scribe import Scribe
from voiceveil.listen.timbre import timbre
from voiceveil.listen.transcript import Recognizer
from voiceveil.media.read import Recording, read
from voiceveil.media.write import write
from voiceveil.plan import Edit, Plan, Script, Word
from voiceveil.redact import blank, patch, samples_of, with_tones
from voiceveil.settings import Settings
from voiceveil.units import FRAME_RATE, LISTEN_RATE, SPEAK_HOP, SPEAK_RATE, Advance, Floats, ignore
from voiceveil.voice.content_flow import ContentFlow
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.light_decoder import LightDecoder, Vocoder
from voiceveil.voice.phones import PAUSE
from voiceveil.voice.render import Renderer
from voiceveil.voice.speakers import SpeakerFlow, Voice
from voiceveil.voice.splice import splice
from voiceveil.voice.tokenizer import Tokenizer
from voiceveil.voice.tracks import Decoder
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers

if TYPE_CHECKING:
    from voiceveil.words.lists import Lists
    from voiceveil.words.tagger import Tagger

_LISTENING = 0.6  # its rough share of the work, for progress
_BULKY = 300  # seconds. Only one recording longer than this is held in memory at a time.
_AROUND = 3  # seconds each side of an edit that a kept voice is matched to
_HIGHEST_RATE = 48_000  # of a kept voice


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        """Load the models that speak, downloading those that are missing."""
        backend, weights = Backend.fastest(choose_device(settings.device)), Path(settings.weights or SHIPPED)
        self.settings, self._backend, self._kokoro = settings, backend, Kokoro()
        self._workers, self._reading = Workers(backend.threads), threading.Lock()
        self.files_at_once = backend.threads + 1  # so that one is read or written while the others compute
        self._speakers, flow = SpeakerFlow.load(weights), ContentFlow.load(weights).to(backend.device)
        backend.adopt(flow.blocks, flow.exit)
        ear = Ear.load(weights) if settings.fast else None
        self._listener = Listener(Tokenizer.load(weights), ear, backend, self._workers)
        decoder: Decoder
        if settings.decoder == "light":
            decoder = LightDecoder(Vocoder.load(weights), backend)
        else:
            decoder = FullDecoder(self._kokoro, backend)
        batched, generate = partial(Batcher, size=backend.batch), partial(flow.generate, steps=settings.flow_steps)
        self.render = Renderer(self._kokoro, batched(generate), batched(decoder), self._workers)

    @cached_property
    def _scribe(self) -> Scribe:
        recognizer = Recognizer(self._backend, self.settings.recognizer, (self.settings.language,))
        return Scribe(self._listener.scores, recognizer, self._backend.batch, self._workers)

    @cached_property
    def _tagger(self) -> "Tagger":
        from voiceveil.words.tagger import ENGLISH, Tagger  # takes seconds

        return Tagger(self.settings.tagger or ENGLISH, self._backend)

    def load_hearing(self) -> None:
        """Load the models that hear words and find names as well, if the settings need them. Plans need neither."""
        if self.settings.planned or self._guided:
            self._scribe  # noqa: B018
        if self.settings.words != "keep":
            self._tagger  # noqa: B018

    @property
    def _guided(self) -> bool:
        return (
            self.settings.guidance
            and self.settings.language == "en"
            and (self.settings.planned or not self.settings.fast)
        )

    def draft(self, source: Path, lists: "Lists", advance: Advance = ignore) -> Plan:
        """The words, and the edits that this recording calls for by itself, with no surrogates yet."""
        settings = self.settings
        with self._opened(source, advance) as recording:
            samples = recording.samples
            plan = self._scribe(samples, chunks_of(power(samples)), advance, strict=settings.words != "keep")
            if settings.words == "keep":
                return plan
            plan = plan.with_edits(keypad_tones(samples) if "keypad" in settings.entities else [])
        return self.find(plan, lists)

    def find(self, plan: Plan, lists: "Lists") -> Plan:
        from voiceveil.words.find import find

        chances = self._tagger([word.text for word in plan.words], self._workers)
        return find(plan, chances, self.settings.entities, lists, self.settings.language)

    def convert(self, source: Path, target: Path, voice: Voice, advance: Advance, plan: Plan | None = None) -> bool:
        """Write `target` whole and say whether it holds any speech, or raise and write nothing."""
        edits = plan.edits if plan else []
        tones = edits if self.settings.words == "tone" else []
        with self._opened(source, advance) as recording:
            timeline = recording.timeline
            blank(recording.samples, edits, LISTEN_RATE)
            if plan and self.settings.voice == "keep":
                sound = self._patched(
                    source, recording, plan, voice, advance, rate := min(timeline.rate, _HIGHEST_RATE)
                )
                write(target, with_tones(np.array_split(sound, len(sound) // rate + 1), tones, rate), timeline, rate)
                return bool(sound.any())
            script = self.listen(recording.samples, plan, lambda share: advance(_LISTENING * share))
            del recording
        script = splice(script, plan, voice.style, self._kokoro) if plan else script

        def blocks() -> Iterator[Floats]:
            done = _LISTENING
            for block in self.render(script, voice):
                yield block
                advance(done := min(1, done + (1 - _LISTENING) * len(block) / SPEAK_HOP / len(script.tokens)))

        write(target, with_tones(blocks(), tones), timeline)
        return bool(edits) or bool((script.phones != PAUSE).any())

    def voice(self, seed: int, recordings: Sequence[Path]) -> Voice:
        """The voice for a secret seed. At the default weight of 0, the speaker's recordings are not even opened."""
        timbres = []
        for path in recordings if self.settings.voice_weight else []:
            with self._reading, suppress(VoiceveilError):  # an unreadable file fails by itself when its turn comes
                if (heard := timbre(read(path).samples)) is not None:
                    timbres.append(heard)
        weight, mean = (self.settings.voice_weight, np.mean(timbres, axis=0)) if timbres else (0.0, None)
        return self._workers.run(lambda: self._speakers.draw(seed, weight, mean))

    def listen(self, samples: Floats, plan: Plan | None = None, advance: Advance = ignore) -> Script:
        """Guided by the plan's words or, without a plan, by words that are heard on the spot."""

        def words_in(chunk: Chunk, clip: Floats) -> list[Word]:
            start, end = chunk.first / FRAME_RATE, chunk.last / FRAME_RATE
            return plan.excerpt(start, end).words if plan else self._scribe.gist(clip)

        return self._listener(samples, words_in if self.settings.guidance and (plan or self._guided) else None, advance)

    @contextmanager
    def _opened(self, source: Path, advance: Advance) -> Iterator[Recording]:
        with ExitStack() as turn:
            turn.enter_context(self._reading)
            advance(0)
            if (recording := read(source)).timeline.seconds < _BULKY:
                turn.close()
            yield recording

    def _patched(
        self, source: Path, blanked: Recording, plan: Plan, voice: Voice, advance: Advance, rate: int
    ) -> Floats:
        """The source itself at `rate`, with each surrogate in the nearest voice to the speech around it."""
        blank(sound := read(source, rate).samples, plan.edits, rate)
        outside = np.ones(len(sound), bool)
        for edit in plan.edits:
            outside[samples_of(edit, rate)] = False
        for edit in (edit for edit in plan.edits if edit.surrogate):
            start, end = max(0, math.floor(edit.start) - _AROUND), math.ceil(edit.end) + _AROUND
            samples, excerpt = blanked.samples[start * LISTEN_RATE : end * LISTEN_RATE], plan.excerpt(start, end)
            if (heard := timbre(samples)) is not None:
                voice = Voice(self._workers.run(partial(self._speakers.draw, 0, 1, heard)).style, math.exp(heard[-1]))
            script = splice(self.listen(samples, excerpt), excerpt, voice.style, self._kokoro)
            own = slice(start * rate, end * rate)
            spoken = soxr.resample(np.concatenate(list(self.render(script, voice))), SPEAK_RATE, rate)[
                : len(sound[own])
            ]
            span = samples_of(Edit(edit.start - start, edit.end - start, edit.kind), rate)
            sound[own] += patch(sound[own], spoken, outside[own], span, rate)
            advance(min(1, edit.end / plan.seconds))
        return sound
