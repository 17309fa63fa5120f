"""From samples to what is kept of them: the last place where the source's sound is."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from voiceveil.batching import Batcher
from voiceveil.chunks import Chunk
from voiceveil.device import Backend
from voiceveil.errors import VoiceveilError
from voiceveil.listen.ear import Ear
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.lanes import Lane
from voiceveil.listen.level import power
from voiceveil.listen.pieces import Pieces, Printer
from voiceveil.listen.pitch import track_pitch
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.plan import Expression, Script
from voiceveil.speech.align import unguided
from voiceveil.speech.mood import Mood, settled
from voiceveil.speech.phones import PAUSE, tidy
from voiceveil.speech.prosody import articulated, to_energy, to_semitones
from voiceveil.speech.touch import colour
from voiceveil.units import COLOURS, EMOTIONS, TICKS_PER_FRAME, Advance, Floats, Ints, Mask, Stretch, spans
from voiceveil.workers import Workers

_CLEAR, _SPEECH = 0.85, 0.7  # mean chances: of a clear phrase's best phones, and that a real one is no pause
_WORTH_CHECKING, _SHARE = 12, 0.2  # frames of unclear phrases, or their share of a clip's speech
_AUDIBLE, _FAINT = 2.5, 0.5  # energies: of a frame that tells of mood, and of a tick whose colour is not the room's

Guide = Callable[[Chunk, Floats, Floats], tuple[Ints, Mask]]  # a chunk's phones, from its samples and their scores


@dataclass(frozen=True, eq=False)
class Hearing:
    """A lane, before it is shared out between its speakers."""

    tokens: Ints  # per frame, like the next three
    phones: Ints
    guided: Mask
    crowded: Floats  # the chance that two people speak close by
    pitch: Floats  # per tick, like the next
    power: Floats
    pieces: Pieces
    moods: Floats  # (frames, emotions)
    colours: Floats  # (frames, ticks, COLOURS)

    def expression(self, own: Mask | bool = True) -> Expression:
        """Of one speaker's frames, in full. A preset takes what it keeps."""
        energy = to_energy(self.power, (self.phones != PAUSE) & own).reshape(-1, TICKS_PER_FRAME)
        heard = (energy > _FAINT) & np.reshape(own, (-1, 1))
        colours = self.colours - self.colours[heard].sum(0) / max(1, int(heard.sum()))
        colours[~heard] = np.nan
        mood = settled(self.moods, (energy[:, 0] > _AUDIBLE) & own)
        return Expression(mood, np.ones(len(mood), np.float32), colours)

    def script(self, own: Mask | bool = True) -> Script:
        """Of one speaker's frames, with pitch and loudness against that speaker's own. The others are pauses."""
        phones = self.phones if np.all(own) else tidy(np.where(own, self.phones, PAUSE))
        speech = phones != PAUSE
        energy = articulated(to_energy(self.power, speech), phones)
        return Script(self.tokens, phones, self.guided | np.logical_not(own), to_semitones(self.pitch, speech), energy)


class Listener:
    def __init__(
        self, tokenizer: Tokenizer, printer: Printer, ear: Ear, mood: Mood | None, backend: Backend, workers: Workers
    ) -> None:
        backend.adopt(tokenizer.to(backend.device).blocks, ear.to(backend.device).blocks)
        self._tokenizer, self._printer, self._workers = tokenizer, printer, workers
        own, other = tokenizer.settings, printer.settings
        if mood and (mood.settings.encoder, mood.settings.layers) != (other.encoder, other.layers):
            raise VoiceveilError(f"{Mood.FILE} was made for another {Voiceprint.FILE}; run the recipe mood.toml again")
        self._mood, shared = mood, own.encoder == other.encoder
        self._encoder = Encoder(own.encoder, [*own.layers, *(other.layers if shared else [])], backend, ear)
        self._second = None if shared else Encoder(other.encoder, other.layers, backend, ear)
        self._encode = Batcher(self._encoded, backend.batch)

    def on(self, workers: Workers) -> Listener:
        """The same models, for long work that other work must not have to queue behind."""
        (twin := copy.copy(self))._workers = workers
        return twin

    def _encoded(self, clips: list[Floats]) -> list[tuple[Ints, Floats, Tensor]]:
        """Tokens, log probabilities (frames, phones), and the features that speakers are told from."""
        features, width = self._encoder(clips), self._tokenizer.settings.feature_width
        early = self._second(clips) if self._second else [own[:, width:] for own in features]
        tokenized = self._tokenizer.tokenize([own[:, :width] for own in features])
        return [(*pair, own) for pair, own in zip(tokenized, early, strict=True)]

    def scores(self, clip: Floats) -> Floats:
        """Log probabilities (frames, phones)."""
        return self._without_noise(self._encode(clip)[1], clip)

    def _without_noise(self, scores: Floats, clip: Floats) -> Floats:
        """The ear takes a rustle in an empty room for mumbling, so unclear phrases are heard again without it."""
        sureness, speech = np.exp(scores.max(axis=1)), unguided(scores)[0] != PAUSE
        unclear = [(start, stop) for start, stop in spans(speech) if sureness[start:stop].mean() < _CLEAR]
        if sum(stop - start for start, stop in unclear) > min(_WORTH_CHECKING, _SHARE * speech.sum()):
            (features,) = self._encoder([clip], by_ear=False)
            ((_, plain),) = self._tokenizer.tokenize([features[:, : self._tokenizer.settings.feature_width]])
            for phrase in (slice(*phrase) for phrase in unclear):
                if 1 - np.exp(plain[phrase, PAUSE]).mean() < _SPEECH:
                    scores[phrase, PAUSE] = scores[phrase].max(axis=1) + 0.1
        return scores

    def __call__(self, lane: Lane, guide: Guide | None, advance: Advance, apart: bool) -> Hearing:
        """Only with `apart` is anything learnt of who speaks."""
        frames, chunks = len(lane.muted), lane.chunks()
        tokens, phones, guided = np.zeros(frames, np.int64), np.full(frames, PAUSE), np.ones(frames, bool)
        crowded, (pitch, powers) = np.zeros(frames, np.float32), np.zeros((2, frames, TICKS_PER_FRAME), np.float32)
        moods = np.zeros((frames, len(EMOTIONS)), np.float32)
        colours = np.zeros((frames, TICKS_PER_FRAME, COLOURS), np.float32)

        def hear(item: tuple[Chunk, Floats]) -> Pieces | None:
            (chunk, clip), own = item, slice(item[0].start, item[0].stop)
            if not clip.any():
                return None
            codes, scores, early = self._encode(clip)
            scores = self._without_noise(scores, clip)
            said, vouched = guide(chunk, clip, scores) if guide else unguided(scores)
            moods[own] = chunk.own(self._mood(early)) if self._mood else 0
            colours[own] = chunk.own(colour(clip).reshape(-1, TICKS_PER_FRAME, COLOURS))
            tokens[own], phones[own], guided[own] = map(chunk.own, (codes, said, vouched))
            pitch[own], powers[own] = (
                chunk.own(t.reshape(-1, TICKS_PER_FRAME)) for t in (track_pitch(clip), power(clip))
            )
            if not apart or (phones[own] == PAUSE).all():
                return None
            pieces, chances = self._printer.pieces(clip, early, said, chunk)
            crowded[own] = chunk.own(chances)
            return pieces

        found, clips = [], lane.clips([(chunk.first, chunk.last) for chunk in chunks])
        for chunk, pieces in zip(chunks, self._workers.map(hear, zip(chunks, clips, strict=True)), strict=True):
            found += [pieces] if pieces else []
            advance(chunk.stop / frames)
        return Hearing(
            tokens, phones, guided, crowded, pitch.ravel(), powers.ravel(), Pieces.joined(found), moods, colours
        )

    def prints(self, lane: Lane, stretches: Sequence[Stretch]) -> list[Floats]:
        """One voiceprint for each of these short stretches."""
        return list(
            self._workers.map(lambda clip: self._printer.whole(clip, self._encode(clip)[2]), lane.clips(stretches))
        )
