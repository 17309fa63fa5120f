"""The whole product: listen to a recording, keep only a script of it, and speak that in a new voice."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np

from voiceveil.batching import Batcher
from voiceveil.chunks import Chunk, cut
from voiceveil.device import Backend, choose_device
from voiceveil.errors import VoiceveilError
from voiceveil.listen.ear import Ear
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.level import power
from voiceveil.listen.pitch import track_pitch
from voiceveil.listen.timbre import timbre
from voiceveil.media.read import read
from voiceveil.media.write import write
from voiceveil.plan import Script
from voiceveil.settings import Settings
from voiceveil.units import FRAME_RATE, LISTEN_HOP, SPEAK_HOP, TICKS_PER_FRAME, Floats, Ints
from voiceveil.voice.align import guide, unguided
from voiceveil.voice.content_flow import ContentFlow
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.light_decoder import LightDecoder, Vocoder
from voiceveil.voice.phones import LEAD_FRAMES, PAUSE
from voiceveil.voice.prosody import articulated, to_energy, to_semitones
from voiceveil.voice.render import Renderer
from voiceveil.voice.speakers import SpeakerFlow, Voice
from voiceveil.voice.tokenizer import Tokenizer
from voiceveil.voice.tracks import Decoder
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers

_LONGEST = 22 * FRAME_RATE  # with its context, a chunk has to fit the encoder's window
_CONTEXT = FRAME_RATE  # enough to hear whole a word that a cut runs through
_TAIL = 2 * LEAD_FRAMES  # phones trail their sound, so the last ones lie past the end of the recording
_LISTENING = 0.6  # its rough share of the work, for progress
_BULKY = 300  # seconds. Only one recording longer than this is held in memory at a time.

Advance = Callable[[float], None]  # called with the share of the work that is done


class Pipeline:
    def __init__(self, settings: Settings, backend: Backend | None = None) -> None:
        """Load every model that the settings need, downloading those that are missing."""
        backend, weights = backend or Backend.fastest(choose_device(settings.device)), Path(settings.weights or SHIPPED)
        batched, kokoro = partial(Batcher, size=backend.batch), Kokoro()
        self._workers, self._reading = Workers(backend.threads), threading.Lock()
        self.files_at_once = backend.threads + 1  # so that one is read or written while the others compute
        self._voice_weight, self._speakers = settings.voice_weight, SpeakerFlow.load(weights)
        tokenizer, flow = Tokenizer.load(weights).to(backend.device), ContentFlow.load(weights).to(backend.device)
        backend.adopt(tokenizer.blocks, flow.blocks, flow.exit)
        ear = Ear.load(weights) if settings.fast else None
        encoder = Encoder(tokenizer.settings.encoder, tokenizer.settings.layers, backend, ear)
        self._tokenize = Batcher[Floats, tuple[Ints, Floats]](lambda c: tokenizer.tokenize(encoder(c)), backend.batch)
        self._recognize = None
        if settings.guidance and not settings.fast:
            from voiceveil.listen.transcript import Recognizer  # takes seconds

            self._recognize = batched(Recognizer(backend))
        decoder: Decoder
        if settings.decoder == "light":
            decoder = LightDecoder(Vocoder.load(weights), backend)
        else:
            decoder = FullDecoder(kokoro, backend)
        generate = partial(flow.generate, steps=settings.flow_steps)
        self.render = Renderer(kokoro, batched(generate), batched(decoder), self._workers)

    def convert(self, source: Path, target: Path, voice: Voice, advance: Advance) -> bool:
        """Write `target` whole and say whether it holds any speech, or raise and write nothing."""
        with ExitStack() as turn:
            turn.enter_context(self._reading)
            advance(0)
            recording = read(source)
            if (timeline := recording.timeline).seconds < _BULKY:
                turn.close()
            script = self.listen(recording.samples, lambda share: advance(_LISTENING * share))
            del recording

        def blocks() -> Iterator[Floats]:
            done = _LISTENING
            for block in self.render(script, voice):
                yield block
                advance(done := min(1, done + (1 - _LISTENING) * len(block) / SPEAK_HOP / len(script.tokens)))

        write(target, blocks(), timeline)
        return bool((script.phones != PAUSE).any())

    def voice(self, seed: int, recordings: Sequence[Path]) -> Voice:
        """The voice for a secret seed. At the default weight of 0, the speaker's recordings are not even opened."""
        timbres = []
        for path in recordings if self._voice_weight else []:
            with self._reading, suppress(VoiceveilError):  # an unreadable file fails by itself when its turn comes
                if (heard := timbre(read(path).samples)) is not None:
                    timbres.append(heard)
        weight, mean = (self._voice_weight, np.mean(timbres, axis=0)) if timbres else (0.0, None)
        return self._workers.run(lambda: self._speakers.draw(seed, weight, mean))

    def listen(self, samples: Floats, advance: Advance = lambda share: None) -> Script:
        samples = np.pad(samples, (0, _TAIL * LISTEN_HOP))
        powers = power(samples)
        frames = len(powers) // TICKS_PER_FRAME
        tokens, phones, guided = np.zeros(frames, np.int64), np.full(frames, PAUSE), np.ones(frames, bool)
        pitch = np.zeros_like(powers)

        def hear(chunk: Chunk) -> float:
            heard, own = samples[chunk.first * LISTEN_HOP : chunk.last * LISTEN_HOP], slice(chunk.start, chunk.stop)
            if heard.any():
                codes, scores = self._tokenize(heard)
                said, vouched = unguided(scores)
                if self._recognize and (said != PAUSE).any() and (text := self._recognize(heard)):
                    said, vouched = guide(scores, text)
                tokens[own], phones[own], guided[own] = map(chunk.own, (codes, said, vouched))
                pitch.reshape(frames, -1)[own] = chunk.own(track_pitch(heard).reshape(-1, TICKS_PER_FRAME))
            return chunk.stop / frames

        for share in self._workers.map(hear, cut(powers[::TICKS_PER_FRAME], _LONGEST, _CONTEXT)):
            advance(share)
        speech = phones != PAUSE
        return Script(
            tokens, phones, guided, to_semitones(pitch, speech), articulated(to_energy(powers, speech), phones)
        )
