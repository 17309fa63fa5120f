"""From a script and a voice to sound. The output starts as silence, and only the decoder adds to it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voiceveil.batching import Batcher
from voiceveil.chunks import Chunk, cut
from voiceveil.plan import Expression, Script
from voiceveil.speech.mood import Mood
from voiceveil.speech.phones import PAUSE, spell
from voiceveil.speech.prosody import SILENCE, to_hertz
from voiceveil.speech.touch import stressed, tinted
from voiceveil.units import FRAME_RATE, SPEAK_HOP, TICKS_PER_FRAME, Floats, Ints, Mask, near, runs
from voiceveil.voice.kokoro import CONTENT_WIDTH, Kokoro
from voiceveil.voice.speakers import Voice
from voiceveil.voice.tracks import Tracks
from voiceveil.workers import Workers

_LONGEST = 15 * FRAME_RATE
_CONTEXT = FRAME_RATE // 2
_AUDIBLE = 7  # frames of a pause, beside speech, that sounds may start or ring in
_DECODED = 16  # frames of it that are decoded. More would waste time, and upset a decoder that normalizes over time.
_RUN_UP = 12  # frames of pause that the decoder needs before the first phone, or it swallows it
_FADE = np.linspace(0, 1, SPEAK_HOP, dtype=np.float32)
_PEAK = 0.97


def decoded_frames(script: Script) -> Ints:
    return np.flatnonzero(near(script.phones != PAUSE, _DECODED))


class Renderer:
    def __init__(
        self,
        kokoro: Kokoro,
        flow: Batcher[Ints, Floats],
        decoder: Batcher[Tracks, Floats],
        mood: Mood,
        workers: Workers,
    ) -> None:
        self._kokoro, self._flow, self._decoder, self._workers = kokoro, flow, decoder, workers
        self._to_style, self._to_semitones = mood.to_style.numpy(), mood.to_semitones.numpy()

    def __call__(self, script: Script, voice: Voice, felt: Expression | None = None) -> Iterator[Floats]:
        """Blocks of samples at SPEAK_RATE that cover the script's frames."""
        position = 0
        for frames, sound in self._speech(script, voice, felt):
            for start, stop in runs(frames - np.arange(len(frames))):
                yield from _silence(frames[start] - position)
                yield sound[start:stop].ravel()
                position = frames[stop - 1] + 1
        yield from _silence(len(script.phones) - position)

    def _speech(self, script: Script, voice: Voice, felt: Expression | None) -> Iterator[tuple[Ints, Floats]]:
        """Chunk by chunk with long pauses left out: frame numbers, and their sound (frames, SPEAK_HOP)."""
        kept, audible = decoded_frames(script), near(script.phones != PAUSE, _AUDIBLE)

        def speak(chunk: Chunk) -> Floats:
            frames = kept[chunk.first : chunk.last]
            own = script.take(frames)
            sound = self._with_feeling(own, voice, felt.take(frames)) if felt else self._decoded(own, voice)
            if not np.isfinite(sound).all():
                raise FloatingPointError("the decoder's output is not finite")
            sound = sound.reshape(-1, SPEAK_HOP) * _gate(audible[frames])
            return sound * (_PEAK / np.abs(sound).max(initial=_PEAK))

        chunks = cut(script.energy[kept * TICKS_PER_FRAME], _LONGEST, _CONTEXT)
        overhang = np.zeros((0, SPEAK_HOP), np.float32)
        for chunk, sound in zip(chunks, self._workers.map(speak, chunks), strict=True):
            own = chunk.own(sound)
            if len(overhang):
                own[0] = own[0] * _FADE + overhang[0] * (1 - _FADE)
            overhang = sound[chunk.stop - chunk.first :]
            yield kept[chunk.start : chunk.stop], own

    def _decoded(self, script: Script, voice: Voice) -> Floats:
        return self._decoder(self.tracks(_with_run_up(script), voice))[-len(script.phones) * SPEAK_HOP :]

    def _with_feeling(self, script: Script, voice: Voice, felt: Expression) -> Floats:
        """A decoder takes one style for a chunk, and so that follows the chunk's mean mood."""
        closeness, shift = (np.repeat(own, TICKS_PER_FRAME) for own in (felt.closeness, felt.mood @ self._to_semitones))
        voice = replace(voice, style=voice.style + felt.mood.mean(0) @ self._to_style)
        sound = self._decoded(replace(script, semitones=script.semitones + shift), voice)
        if not closeness.any():
            return sound
        return stressed(tinted(sound, felt.colours.reshape(len(closeness), -1), closeness), script.energy, closeness)

    def tracks(self, script: Script, voice: Voice) -> Tracks:
        """The content is Kokoro's own features for guided phones, and the flow's for the rest."""
        content = np.zeros((len(script.phones), CONTENT_WIDTH), np.float32)
        if script.guided.any():
            content = self._kokoro.content(*spell(script.phones))
        if not script.guided.all():
            content[~script.guided] = self._flow(script.tokens)[~script.guided]
        return Tracks(content, to_hertz(script.semitones, voice.pitch), script.energy, voice.style)


def _with_run_up(script: Script) -> Script:
    frames = max(0, _RUN_UP - int(np.argmax(script.phones != PAUSE)))
    return Script(
        np.pad(script.tokens, (frames, 0), "edge"),
        np.pad(script.phones, (frames, 0), constant_values=PAUSE),
        np.pad(script.guided, (frames, 0), constant_values=True),
        np.pad(script.semitones, (frames * TICKS_PER_FRAME, 0), constant_values=np.nan),
        np.pad(script.energy, (frames * TICKS_PER_FRAME, 0), constant_values=SILENCE),
    )


def _gate(audible: Mask) -> Floats:
    """Gain (frames, SPEAK_HOP) that fades over one frame wherever `audible` changes."""
    before = np.r_[audible[:1], audible[:-1]]
    return before[:, None] * (1 - _FADE) + audible[:, None] * _FADE


def _silence(frames: int) -> Iterator[Floats]:
    for start in range(0, frames, _LONGEST):
        yield np.zeros(min(_LONGEST, frames - start) * SPEAK_HOP, np.float32)
