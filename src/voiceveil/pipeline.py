"""The whole product: listen to a recording, keep only a script of it, and speak that in a new voice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from voiceveil.chunks import cut
from voiceveil.device import choose_device
from voiceveil.errors import VoiceveilError
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.level import power
from voiceveil.listen.pitch import track_pitch
from voiceveil.listen.timbre import timbre
from voiceveil.listen.transcript import Recognizer
from voiceveil.media.read import read
from voiceveil.media.write import write
from voiceveil.plan import Script
from voiceveil.settings import Settings
from voiceveil.units import FRAME_RATE, LISTEN_HOP, SPEAK_HOP, TICKS_PER_FRAME, Floats, Ints, Mask
from voiceveil.voice.align import guide, unguided
from voiceveil.voice.content_flow import ContentFlow
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.phones import LEAD_FRAMES, PAUSE
from voiceveil.voice.prosody import to_energy, to_semitones
from voiceveil.voice.render import Renderer
from voiceveil.voice.speakers import SpeakerFlow, Voice
from voiceveil.voice.tokenizer import Tokenizer
from voiceveil.weights import SHIPPED

_LONGEST = 22 * FRAME_RATE  # with its context, a chunk has to fit the encoder's window
_CONTEXT = FRAME_RATE  # enough to hear whole a word that a cut runs through
_TAIL = 2 * LEAD_FRAMES  # phones trail their sound, so the last ones lie past the end of the recording
_LISTENING = 0.4  # its rough share of the work, for progress

Advance = Callable[[float], None]  # called with the share of the work that is done


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        """Load every model, downloading those that are missing."""
        device, weights = choose_device(settings.device), Path(settings.weights or SHIPPED)
        self._voice_weight = settings.voice_weight
        self._speakers = SpeakerFlow.load(weights)
        self._tokenizer = Tokenizer.load(weights).to(device)
        self._encoder = Encoder(self._tokenizer.settings.encoder, self._tokenizer.settings.layers, device)
        self._recognizer = Recognizer(device) if settings.guidance else None
        self.render = Renderer(Kokoro(device), ContentFlow.load(weights).to(device), settings.flow_steps)

    def convert(self, source: Path, target: Path, voice: Voice, advance: Advance) -> bool:
        """Write `target` whole and say whether it holds any speech, or raise and write nothing."""
        recording = read(source)
        script, timeline = self.listen(recording.samples, lambda share: advance(_LISTENING * share)), recording.timeline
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
            with suppress(VoiceveilError):  # an unreadable file fails by itself when its turn comes
                if (heard := timbre(read(path).samples)) is not None:
                    timbres.append(heard)
        if not timbres:
            return self._speakers.draw(seed)
        return self._speakers.draw(seed, self._voice_weight, np.mean(timbres, axis=0))

    def listen(self, samples: Floats, advance: Advance = lambda share: None) -> Script:
        samples = np.pad(samples, (0, _TAIL * LISTEN_HOP))
        powers = power(samples)
        frames = len(powers) // TICKS_PER_FRAME
        tokens, phones, guided = np.zeros(frames, np.int64), np.full(frames, PAUSE), np.ones(frames, bool)
        pitch = np.zeros_like(powers)
        for chunk in cut(powers[::TICKS_PER_FRAME], _LONGEST, _CONTEXT):
            heard, own = samples[chunk.first * LISTEN_HOP : chunk.last * LISTEN_HOP], slice(chunk.start, chunk.stop)
            if heard.any():
                tokens[own], phones[own], guided[own] = map(chunk.own, self._content(heard))
                pitch.reshape(frames, -1)[own] = chunk.own(track_pitch(heard).reshape(-1, TICKS_PER_FRAME))
            advance(chunk.stop / frames)
        speech = phones != PAUSE
        return Script(tokens, phones, guided, to_semitones(pitch, speech), to_energy(powers, speech))

    def _content(self, samples: Floats) -> tuple[Ints, Ints, Mask]:
        """Per frame: the token, the phone, and whether the transcript vouches for the phone."""
        tokens, scores = self._tokenizer.tokenize(self._encoder(samples))
        phones, guided = unguided(scores)
        if self._recognizer and (phones != PAUSE).any() and (text := self._recognizer(samples)):
            phones, guided = guide(scores, text)
        return tokens, phones, guided
