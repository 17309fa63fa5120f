"""A script said the pseudo-speaker's own way. Of the source it keeps the phones, and when each phrase begins.

Kokoro reads the phones, which gives them a rhythm, a melody and stresses, and a phrase takes the time that
Kokoro needs, as far as its room allows: stretched to fill that, it would tell how fast the speaker talks.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voiceveil.chunks import cut
from voiceveil.plan import Script
from voiceveil.speech.phones import LEAD_FRAMES, LETTERS, PAUSE, SPACE, tidy
from voiceveil.speech.prosody import SILENCE, articulated
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats, Ints, Mask, Stretch, runs, spans
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.splice import resampled
from voiceveil.workers import Workers

_SHORTEST_PAUSE = 12  # frames. Where a speaker takes a shorter one is a habit, and it becomes a space.
_BREATH = 10 * FRAME_RATE  # the most that is read at once: at a phone a frame, Kokoro's 510 letters allow for it
_FULL_STOP = FRAME_RATE  # of a pause
_RING = 3  # frames of a pause, on each side of a phrase, that its sound may begin or die away in
_SPEED = 1.08  # of Kokoro, so that most phrases have room
_LEAST_SHARE, _MOST_OVERRUN, _LEAST_GAP = 0.5, 24, 6  # of its time that a phrase takes; frames, and frames
_AUDIBLE = 1.0  # an energy


@dataclass(frozen=True, eq=False)
class _Said:
    """A phrase, from frame `start`. The tracks (frames, ticks) have _RING more frames each side, and trail no phone."""

    start: int
    phones: Ints
    semitones: Floats
    energy: Floats


def _phrases(phones: Ints) -> Iterator[Stretch]:
    """Very long ones are divided between words."""
    for start, stop in spans(phones != PAUSE):
        for chunk in cut(phones[start:stop] != SPACE, _BREATH, 0):
            yield start + chunk.start, start + chunk.stop


def _breaths(phrases: Iterator[Stretch]) -> list[list[Stretch]]:
    found: list[list[Stretch]] = []
    for start, stop in phrases:
        if not found or stop - found[-1][0][0] > _BREATH or start - found[-1][-1][1] >= _FULL_STOP:
            found.append([])
        found[-1].append((start, stop))
    return found


def _read(phones: Ints, spare: Mask, breath: list[Stretch], style: Floats, kokoro: Kokoro) -> list[_Said]:
    sounds = [[int(phones[start + first]) for first, _ in runs(phones[start:stop])] for start, stop in breath]
    durations, pitch, energy = kokoro.prosody(
        f"${', '.join(''.join(LETTERS[n] for n in own) for own in sounds)}.$", style, _SPEED
    )
    edges, margin = np.cumsum([0, *durations]), ((_RING + LEAD_FRAMES, _RING), (0, 0))
    semitones = np.pad(12 * np.log2(np.where(pitch > 50, pitch, np.nan)).reshape(-1, TICKS_PER_FRAME), margin, "edge")
    energy, letter, found = np.pad(energy.reshape(-1, TICKS_PER_FRAME), margin, "edge"), 1, []
    for (start, stop), own in zip(breath, sounds, strict=True):
        first, said = edges[letter], np.repeat(own, durations[letter : letter + len(own)])
        audible = np.flatnonzero(energy[first + _RING :][: len(said), 0] > _AUDIBLE)
        said = said[: max(audible.max(initial=0) + 1, runs(said)[-1][0] + 2)]  # a last phone runs on into the silence
        overrun = max(0, int(spare[stop:][: _MOST_OVERRUN + _LEAST_GAP].cumprod().sum()) - _LEAST_GAP)
        frames = resampled(said, round(np.clip(len(said), _LEAST_SHARE * (stop - start) + 0.1, stop - start + overrun)))
        heard = first + _RING + np.r_[-_RING:0, frames, len(said) + np.arange(_RING)]
        found.append(_Said(start, said[frames], semitones[heard], energy[heard]))
        letter += len(own) + len(", ")
    return found


def recite(script: Script, style: Floats, kokoro: Kokoro, workers: Workers, free: Mask | bool = True) -> Script:
    """Pauses that are not `free`, such as another's turn or a silenced name, stay pauses."""
    given, count, shift = script.phones.copy(), len(script.phones), _RING + LEAD_FRAMES
    spare = (given == PAUSE) & free
    for start, stop in spans(given == PAUSE):
        if start > 0 and stop < count and stop - start < _SHORTEST_PAUSE and spare[start:stop].all():
            given[start:stop], spare[start:stop] = SPACE, False
    phones, shape = np.full(count, PAUSE), (shift + count + _RING, TICKS_PER_FRAME)
    semitones, energy = np.full(shape, np.nan, np.float32), np.full(shape, SILENCE, np.float32)
    for breath in workers.map(lambda own: _read(given, spare, own, style, kokoro), _breaths(_phrases(given))):
        for said in breath:
            place = slice(said.start, said.start + len(said.energy))
            phones[said.start : said.start + len(said.phones)], louder = said.phones, said.energy > energy[place]
            semitones[place][louder], energy[place][louder] = said.semitones[louder], said.energy[louder]
    melody, phones = semitones[shift : shift + count].ravel(), tidy(phones)
    melody -= 0 if np.isnan(melody).all() else np.nanmedian(melody)
    stress = articulated(energy[shift : shift + count].ravel(), phones)
    return Script(np.zeros(count, np.int64), phones, np.ones(count, bool), melody, stress)
