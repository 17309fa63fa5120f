"""Which speakers keep their voice, and where it is safe to let their own sound through. Doubt means no."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from voiceveil.errors import VoiceveilError
from voiceveil.listen.diarize import centres_of
from voiceveil.listen.listener import Hearing
from voiceveil.listen.speakers import Speaker
from voiceveil.plan import Channels, Turn, frames_in
from voiceveil.settings import Kept
from voiceveil.speech.phones import LEAD_FRAMES
from voiceveil.units import FRAME_RATE, Mask, frames_of, near, spans

_WARY = 0.3  # of the way to a likeness of 1
_NEAR_LEAD, _FAR_LEAD = 0.1, 0.15  # by which a piece's prints have to be more like its speaker than like any other
_NEAR_LEAST, _FAR_LEAST = 0.55, 0.7  # cosines, as shares of the speaker's usual ones
_CROWDED, _SURELY_CROWDED = 0.18, 0.75
_CLEARANCE, _ECHO = FRAME_RATE // 4, FRAME_RATE // 2  # frames from anybody else; and more after another lane's
_TOUCHING, _OVERLAP = 14, FRAME_RATE // 2  # frames between turns that may overlap, and of that overlap
_EDGE, _SHORTEST, _POINTED = 3, FRAME_RATE // 2, 0.5  # frames around speech, and of a stretch; seconds around a time


def wary(same: float) -> float:
    """A stricter likeness for two groups to count as one person, since a wrong merge would now be a leak."""
    return same + _WARY * (1 - same)


def labelled(speakers: Sequence[Speaker], label: str | None, kept: Kept) -> tuple[list[Speaker], list[Speaker]]:
    """The speakers, with a file's label on the one who speaks most of those not pointed to; and those who are kept."""
    pointed, speakers = _pointed_to(speakers, kept), list(speakers)
    others = [number for number, speaker in enumerate(speakers) if speaker not in pointed]
    if pointed and not others:
        raise VoiceveilError("no other speaker was found, so none can be kept safely; give --speakers or --rttm")
    if label and others:
        main = max(others, key=lambda number: speakers[number].seconds)
        speakers[main] = replace(speakers[main], label=label)
    return speakers, [speaker for speaker in speakers if speaker in pointed or speaker.label in kept.labels]


def _pointed_to(speakers: Sequence[Speaker], kept: Kept) -> list[Speaker]:
    found = []
    for time in kept.times:
        there = [s for s in speakers if s.speech[frames_of(time - _POINTED, time + _POINTED)].any()]
        if len(there) != 1:
            many = "more than one person" if there else "nobody"
            raise VoiceveilError(f"{many} speaks around {time:g} s; give --keep-speaker a time in the middle of a turn")
        found += there
    for channel in kept.channels:
        if not (there := [speaker for speaker in speakers if channel in speaker.lane]):
            raise VoiceveilError(f"channel {channel + 1} has no speech of its own, so its speaker cannot be kept")
        found.append(max(there, key=lambda speaker: speaker.seconds))
    return found


def safe_frames(
    speaker: Speaker, protected: Sequence[Speaker], hearings: Mapping[Channels, Hearing], turns: Sequence[Turn] | None
) -> Mask:
    """Whole pieces that are clearly the speaker's, with no sign of anybody else close by. Pauses are not kept."""
    hearing, frames = hearings[speaker.lane], len(speaker.frames)
    if not speaker.pieces.any():
        return np.zeros(frames, bool)
    stretches = np.maximum(hearing.pieces.frames - LEAD_FRAMES, 0)
    sure, (unsure, others) = _sure(speaker, protected, hearing), np.zeros((2, frames), bool)
    for start, stop in stretches[speaker.pieces & ~sure].tolist():
        unsure[start:stop] = True
    for other in protected:
        echo = maximum_filter1d(other.speech, _ECHO + 1, origin=_ECHO // 2) if other.lane != speaker.lane else False
        others |= other.speech | echo
    if turns is not None:
        others |= frames_in([turn for turn in turns if turn.speaker != speaker.label], frames)
    # Where one cuts in on the other, both sounds run on unheard.
    cutting_in = (near(others, _TOUCHING) & speaker.speech) | (hearing.crowded > _SURELY_CROWDED)
    clear = ~(
        near(others, _CLEARANCE) | near(cutting_in, _OVERLAP) | near(unsure | (hearing.crowded > _CROWDED), _EDGE)
    )
    if turns is not None:
        clear &= near(frames_in([turn for turn in turns if turn.speaker == speaker.label], frames), _EDGE)
    safe = np.zeros(frames, bool)
    for start, stop in stretches[sure].tolist():
        safe[start:stop] = clear[start:stop].all()
    for start, stop in spans(safe := near(safe, _EDGE) & clear):
        safe[start:stop] = stop - start >= _SHORTEST
    return safe


def _sure(speaker: Speaker, protected: Sequence[Speaker], hearing: Hearing) -> Mask:
    pieces, sure = hearing.pieces, speaker.pieces.copy()
    rivals = [other.pieces for other in protected if other.lane == speaker.lane and other.pieces.any()]
    centres = np.array([centres_of(pieces, own.astype(np.int64))[1] for own in (speaker.pieces, *rivals)])
    for prints, lead, least in ((pieces.near, _NEAR_LEAD, _NEAR_LEAST), (pieces.far, _FAR_LEAD, _FAR_LEAST)):
        own, *others = np.einsum("pw,cw->cp", prints, centres)
        sure &= (own > least * np.median(own[speaker.pieces])) & (own > np.max(others, axis=0, initial=-1) + lead)
    return sure
