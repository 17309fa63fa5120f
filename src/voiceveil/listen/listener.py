"""From samples to a script: the last place where the source's sound is."""

from collections.abc import Callable, Sequence

import numpy as np

from voiceveil.batching import Batcher
from voiceveil.chunks import Chunk, cut
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.level import power
from voiceveil.listen.pitch import track_pitch
from voiceveil.plan import Script, Word
from voiceveil.units import FRAME_RATE, LISTEN_HOP, TICKS_PER_FRAME, Advance, Floats, Ints
from voiceveil.voice.align import guide, unguided
from voiceveil.voice.phones import LEAD_FRAMES, PAUSE
from voiceveil.voice.prosody import articulated, to_energy, to_semitones
from voiceveil.voice.tokenizer import Tokenizer
from voiceveil.workers import Workers

_LONGEST = 22 * FRAME_RATE  # with its context, a chunk has to fit the encoder's window
_CONTEXT = FRAME_RATE  # enough to hear whole a word that a cut runs through
_TAIL = 2 * LEAD_FRAMES  # phones trail their sound, so the last ones lie past the end of the recording

Guide = Callable[[Chunk, Floats], Sequence[Word]]  # the words in a chunk, given its samples


def chunks_of(powers: Floats) -> list[Chunk]:
    return cut(powers[::TICKS_PER_FRAME], _LONGEST, _CONTEXT)


class Listener:
    def __init__(self, tokenizer: Tokenizer, ear: Ear | None, backend: Backend, workers: Workers) -> None:
        backend.adopt(tokenizer.to(backend.device).blocks)
        encoder, self._workers = Encoder(tokenizer.settings.encoder, tokenizer.settings.layers, backend, ear), workers
        self._tokenize = Batcher[Floats, tuple[Ints, Floats]](lambda c: tokenizer.tokenize(encoder(c)), backend.batch)

    def scores(self, clip: Floats) -> Floats:
        """Log probabilities (frames, phones)."""
        return self._tokenize(clip)[1]

    def __call__(self, samples: Floats, words_in: Guide | None, advance: Advance) -> Script:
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
                if words_in and (said != PAUSE).any() and (words := words_in(chunk, heard)):
                    said, vouched = guide(scores, words)
                tokens[own], phones[own], guided[own] = map(chunk.own, (codes, said, vouched))
                pitch.reshape(frames, -1)[own] = chunk.own(track_pitch(heard).reshape(-1, TICKS_PER_FRAME))
            return chunk.stop / frames

        for share in self._workers.map(hear, chunks_of(powers)):
            advance(share)
        speech = phones != PAUSE
        return Script(
            tokens, phones, guided, to_semitones(pitch, speech), articulated(to_energy(powers, speech), phones)
        )
