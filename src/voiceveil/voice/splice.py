"""Speech editing (SECA): surrogates laid into a script where the originals were blanked.

Kokoro says each surrogate among its neighbouring words. That gives it a rhythm, a melody and stresses, which are then
fitted to the room that there is, and to the pitch and loudness of the speech on both sides.
"""

import re
from dataclasses import astuple

import numpy as np

from voiceveil.plan import Edit, Plan, Script
from voiceveil.speech.lexicon import punctuated_letters
from voiceveil.speech.phones import LEAD_FRAMES, PAUSE, PHONES, SPACE, tidy
from voiceveil.speech.prosody import SILENCE, articulated
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats, Ints, frames_of, runs, spans
from voiceveil.voice.kokoro import Kokoro

_CONTEXT_SECONDS, _CONTEXT_WORDS = 1.5, 4
_MOST_LETTERS = 300  # at once; Kokoro takes 510
_SLOWEST = 1.25  # times Kokoro's own length. More room than that becomes pauses.
_MARGIN = 8  # frames of an edit, beside a pause, that are used only if the surrogate needs them
_NEAR = FRAME_RATE * TICKS_PER_FRAME  # ticks each side that set the pitch and loudness
_TOUCHING, _BLEND = 10, 24  # ticks: of voice that the melody has to join, and over which it does so
_MOST_GAIN, _AUDIBLE = 1.0, 1.0  # energies


def splice(script: Script, plan: Plan, style: Floats, kokoro: Kokoro) -> Script:
    """Every value within an edit is written anew; one without a surrogate is a pause."""
    if not plan.edits:
        return script
    script = Script(*astuple(script))
    for edit in plan.edits:
        span = frames_of(edit.start, edit.end)
        script.phones[_trailing(span)], script.guided[_trailing(span)] = PAUSE, True
        script.semitones[_ticks(span)], script.energy[_ticks(span)] = np.nan, SILENCE
    for edit in plan.edits:
        span = frames_of(edit.start, edit.end)
        first, stop = span.start, min(span.stop, len(script.phones) - LEAD_FRAMES)
        before, after = _context(plan, edit)
        pieces = re.findall(rf"\S.{{0,{_MOST_LETTERS}}}(?= |$)", punctuated_letters(edit.surrogate or ""))
        edges = np.linspace(first, stop, 1 + sum(map(len, pieces)))[np.cumsum([0, *map(len, pieces)])].astype(int)
        for piece, start, end in zip(pieces, edges, edges[1:], strict=False):
            if end > start:
                _lay(script, slice(start, end), *_say(kokoro, style, before, piece, after))
    script.phones[:] = tidy(script.phones)
    return script


def _trailing(span: slice) -> slice:
    return slice(span.start + LEAD_FRAMES, span.stop + LEAD_FRAMES)


def _ticks(span: slice) -> slice:
    return slice(span.start * TICKS_PER_FRAME, span.stop * TICKS_PER_FRAME)


def _context(plan: Plan, edit: Edit) -> tuple[str, str]:
    before = plan.words_between(edit.start - _CONTEXT_SECONDS, edit.start)[-_CONTEXT_WORDS:]
    after = plan.words_between(edit.end, edit.end + _CONTEXT_SECONDS)[:_CONTEXT_WORDS]
    left, right = (punctuated_letters(" ".join(word.text for word in words)) for words in (before, after))
    return left[-80:], right[:80]


def _say(
    kokoro: Kokoro, style: Floats, before: str, letters: str, after: str
) -> tuple[Ints, Floats, Floats, float, float]:
    """Per frame of sound: the phone, semitones and energy. Then the pitch and loudness of the words around them."""
    opening, own = f"${before} " if before else "$", letters.rstrip(",.?!")
    durations, pitch, energy = kokoro.prosody(f"{opening}{letters} {after}".rstrip() + "$", style)
    first = max(0, int(durations[: len(opening)].sum()) - LEAD_FRAMES)
    phones = np.repeat([max(PHONES.find(letter), PAUSE) for letter in own], durations[len(opening) :][: len(own)])
    audible = np.flatnonzero(energy[first * TICKS_PER_FRAME :: TICKS_PER_FRAME][: len(phones)] > _AUDIBLE)
    phones = phones[: max(audible.max(initial=0) + 1, runs(phones)[-1][0] + 2)]  # a last phone runs on into the silence
    semitones, inside = 12 * np.log2(np.where(pitch > 50, pitch, np.nan)), _ticks(slice(first, first + len(phones)))
    around = np.ones(len(pitch), bool)
    around[inside] = not (before or after)
    tracks = (track[inside].reshape(-1, TICKS_PER_FRAME) for track in (semitones, energy))
    return phones, next(tracks), next(tracks), _middle(semitones[around], _middle(semitones, 0)), _loud(energy[around])


def _middle(semitones: Floats, otherwise: float) -> float:
    return otherwise if np.isnan(semitones).all() else float(np.nanmedian(semitones))


def _loud(energy: Floats) -> float:
    return float(np.quantile(heard, 0.8)) if len(heard := energy[energy > 0]) else np.nan


def _lay(
    script: Script, span: slice, phones: Ints, semitones: Floats, energy: Floats, pitch: float, loud: float
) -> None:
    left, right = (
        script.phones[max(0, span.start - 2) : span.start + LEAD_FRAMES],
        script.phones[span.stop + LEAD_FRAMES :][:4],
    )
    frames = _fitted(phones, span.stop - span.start, all(left == PAUSE), all(right == PAUSE))
    ticks, silent = _ticks(span), np.repeat(frames < 0, TICKS_PER_FRAME)
    near = slice(max(0, ticks.start - _NEAR), ticks.stop + _NEAR)
    melody = np.where(silent, np.nan, semitones[frames].ravel() - pitch + _middle(script.semitones[near], 0))
    melody = _joined(melody, script.semitones[max(0, ticks.start - _TOUCHING) : ticks.start])
    melody = _joined(melody[::-1], script.semitones[ticks.stop :][:_TOUCHING][::-1])[::-1]
    gain = np.clip(np.nan_to_num(_loud(script.energy[near]) - loud), -_MOST_GAIN, _MOST_GAIN)
    said = np.where(frames < 0, PAUSE, phones[frames])
    script.phones[_trailing(span)], script.semitones[ticks] = said, melody
    stresses = np.where(silent, SILENCE, energy[frames].ravel() + gain)
    script.energy[ticks] = articulated(
        np.pad(stresses, (0, LEAD_FRAMES * TICKS_PER_FRAME)), np.pad(said, (LEAD_FRAMES, 0))
    )[: len(stresses)]


def _fitted(phones: Ints, room: int, pause_before: bool, pause_after: bool) -> Ints:
    """For each frame of the room, which of the surrogate's it takes; -1 for silence."""
    wanted = max(room - _MARGIN * (int(pause_before) + int(pause_after)), min(room - 1, len(phones)), 1)
    length = min(wanted, round(_SLOWEST * len(phones)))
    frames = resampled(phones, length)
    gaps = [(a + b) // 2 for a, b in spans(phones[frames] <= SPACE)]
    commas = [a for a, _ in spans(phones[frames] == PAUSE)]
    if (
        gaps := commas
        if commas and wanted - length < 20 * len(commas)
        else gaps
        if wanted - length > 3 * len(gaps)
        else []
    ):
        frames = np.insert(frames, np.repeat(gaps, (wanted - length) // len(gaps)), -1)
    spare = room - len(frames)
    lead = spare // 2 if pause_before == pause_after else spare * int(pause_before)
    return np.pad(frames, (lead, spare - lead), constant_values=-1)


def resampled(phones: Ints, length: int) -> Ints:
    """`length` frame numbers, in which every phone keeps at least one frame if there is room for that."""
    starts = np.flatnonzero(np.r_[True, phones[1:] != phones[:-1]])
    sizes = np.diff(np.r_[starts, len(phones)])
    least = int(len(starts) <= length < len(phones))
    shares = np.cumsum(np.r_[0, sizes - least]) / (len(phones) - least * len(starts))
    counts = least + np.diff(np.round(shares * (length - least * len(starts)))).astype(int)
    parts = [
        start + ((np.arange(count) + 0.5) * size / max(count, 1))
        for start, size, count in zip(starts, sizes, counts, strict=True)
    ]
    return np.concatenate(parts).astype(np.int64)


def _joined(melody: Floats, before: Floats) -> Floats:
    """Bent at its start, to go on from the pitch before it."""
    last, voiced = before[~np.isnan(before)][-3:], np.flatnonzero(~np.isnan(melody[:_TOUCHING]))
    if not len(last) or not len(voiced):
        return melody
    step = np.clip(np.median(last) - melody[voiced[0]], -4, 4)
    return melody + step * np.clip(1 - (np.arange(len(melody)) - voiced[0]) / min(_BLEND, len(melody)), 0, 1)
