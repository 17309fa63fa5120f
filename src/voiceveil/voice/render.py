"""From a script and a voice to sound. The output starts as silence, and only the decoder adds to it."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d

from voiceveil.chunks import cut
from voiceveil.plan import Script
from voiceveil.units import FRAME_RATE, SPEAK_HOP, TICKS_PER_FRAME, Floats, Ints, Mask, runs
from voiceveil.voice.content_flow import ContentFlow
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.phones import PAUSE, spell
from voiceveil.voice.prosody import SILENCE, to_hertz
from voiceveil.voice.speakers import Voice

_LONGEST = 15 * FRAME_RATE
_CONTEXT = FRAME_RATE // 2
_AUDIBLE = 7  # frames of a pause, beside speech, that sounds may start or ring in
_DECODED = 16  # frames of it that are decoded: the decoder normalizes over time, and long silences would upset it
# For the same reason a short chunk is decoded after a carrier sentence, which is then cut off.
_SHORT = 3 * FRAME_RATE
_CARRIER = "$jˈɛs, ðæt ɪz hˌW wi sˈɔ ɪt.$"
_RUN_UP = 12  # frames of pause that the decoder needs before the first phone, or it swallows it
_FADE = np.linspace(0, 1, SPEAK_HOP, dtype=np.float32)
_PEAK = 0.97


def near(mask: Mask, frames: int) -> Mask:
    return maximum_filter1d(mask, 2 * frames + 1)


class Renderer:
    def __init__(self, kokoro: Kokoro, content_flow: ContentFlow, steps: int) -> None:
        self._kokoro, self._flow, self._steps = kokoro, content_flow, steps

    def __call__(self, script: Script, voice: Voice) -> Iterator[Floats]:
        """Blocks of samples at SPEAK_RATE that cover the script's frames."""
        position = 0
        for frames, sound in self._speech(script, voice):
            for start, stop in runs(frames - np.arange(len(frames))):
                yield from _silence(frames[start] - position)
                yield sound[start:stop].ravel()
                position = frames[stop - 1] + 1
        yield from _silence(len(script.phones) - position)

    def _speech(self, script: Script, voice: Voice) -> Iterator[tuple[Ints, Floats]]:
        """Chunk by chunk with long pauses left out: frame numbers, and their sound (frames, SPEAK_HOP)."""
        speech = script.phones != PAUSE
        kept, audible = np.flatnonzero(near(speech, _DECODED)), near(speech, _AUDIBLE)
        overhang = np.zeros((0, SPEAK_HOP), np.float32)
        for chunk in cut(script.energy[kept * TICKS_PER_FRAME], _LONGEST, _CONTEXT):
            frames = kept[chunk.first : chunk.last]
            sound = self._decode(script.take(frames), voice).reshape(-1, SPEAK_HOP) * _gate(audible[frames])
            sound *= _PEAK / max(_PEAK, np.abs(sound).max())
            own = chunk.own(sound)
            if len(overhang):
                own[0] = own[0] * _FADE + overhang[0] * (1 - _FADE)
            overhang = sound[chunk.stop - chunk.first :]
            yield chunk.own(frames), own

    def _decode(self, script: Script, voice: Voice) -> Floats:
        frames, script = len(script.phones), _with_run_up(script)
        tracks = [self._content(script), to_hertz(script.semitones, voice.pitch), script.energy]
        if frames < _SHORT:
            durations, *prosody = self._kokoro.prosody(_CARRIER, voice.style)
            carrier = [self._kokoro.content(_CARRIER, durations), *prosody]
            tracks = [np.concatenate(pair) for pair in zip(carrier, tracks, strict=True)]
        content, pitch, energy = tracks
        sound = self._kokoro.decode(content, pitch, energy, voice.style)[-frames * SPEAK_HOP :]
        if not np.isfinite(sound).all():
            raise FloatingPointError("the decoder's output is not finite")
        return sound

    def _content(self, script: Script) -> Floats:
        """Kokoro's own features for guided phones, and the flow's for the rest."""
        content = self._kokoro.content(*spell(script.phones))
        if not script.guided.all():
            tokens = torch.from_numpy(script.tokens).to(self._flow.mean.device)
            content[~script.guided] = self._flow.generate(tokens, self._steps).cpu().numpy()[~script.guided]
        return content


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
