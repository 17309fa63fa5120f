"""A recording's speakers and the frames that each one has, from their voices or from turns that were given."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt

from voiceveil.account import Person
from voiceveil.listen.diarize import centres_of, diarize
from voiceveil.listen.listener import Hearing
from voiceveil.plan import Channels, Edit, Plans, Turn, frames_in, lanes_for
from voiceveil.speech.phones import LEAD_FRAMES, PAUSE, sounding
from voiceveil.units import FRAME_RATE, Floats, Ints, Mask, Stretch, frames_of, spans

_BESIDE, _CONTINUING = FRAME_RATE // 3, 0.15  # speech this close to an edit adds so much to its speaker's cosine
_ASTRAY = FRAME_RATE // 2  # speech further than this from every given turn is somebody else's
_BETWEEN_TURNS = FRAME_RATE  # of a pause


@dataclass(frozen=True, eq=False)
class Speaker:
    lane: Channels
    frames: Mask  # with the pauses around their speech, so that a lane's speakers share out all of it
    pieces: Mask
    speech: Mask  # the frames in which they sound, edits included
    label: str | None = None

    def says(self, edit: Edit) -> bool:
        return bool(self.frames[_middle(edit, len(self.frames))])

    @property
    def seconds(self) -> float:
        return float(self.speech.sum() / FRAME_RATE)

    def person(self, kept: Mask | None) -> Person:
        found: list[list[int]] = []
        for start, stop in spans(self.speech):
            if found and start - found[-1][1] < _BETWEEN_TURNS and self.frames[found[-1][1] : start].all():
                found[-1][1] = stop
            else:
                found.append([start, stop])
        turns = [(start / FRAME_RATE, stop / FRAME_RATE) for start, stop in found]
        own = None if kept is None else float((kept & self.speech).sum() / FRAME_RATE)
        return Person(turns, self.seconds, tuple(channel + 1 for channel in self.lane), own)


def by_voice(
    hearings: Mapping[Channels, Hearing],
    plans: Plans,
    prints: Mapping[Channels, Callable[[list[Stretch]], list[Floats]]],
    count: int | None,
    same: float,
) -> list[Speaker]:
    """`prints` hears what the edits held. It decides who says each of them, and nothing else."""
    speakers, found = [], diarize([hearing.pieces for hearing in hearings.values()], count, same)
    for (lane, hearing), owners in zip(hearings.items(), found, strict=True):
        sayers = np.zeros(len(edits := _spoken(plans, lane)), np.int64)
        if owners.any() and edits:
            centres, stretches = centres_of(hearing.pieces, owners), list(map(_stretch, edits))
            (starts, stops), heard = hearing.pieces.frames.T, prints[lane](stretches)
            for number, ((start, stop), own) in enumerate(zip(stretches, heard, strict=True)):
                beside = owners[(stops > start - _BESIDE) & (starts < stop + _BESIDE)]
                sayers[number] = np.argmax(centres @ own + _CONTINUING * np.isin(range(len(centres)), beside))
        speakers += _shared_out(lane, hearing, owners, edits, sayers, {})
    return _in_order(speakers)


def by_turns(hearings: Mapping[Channels, Hearing], plans: Plans, all_turns: Sequence[Turn]) -> list[Speaker]:
    """Where turns overlap, a lane gives its speech to whoever has the most of it otherwise."""
    speakers, labels = [], sorted({turn.speaker for turn in all_turns})
    for lane, hearing in hearings.items():
        turns = [turn for turn in all_turns if lanes_for(turn, [lane])]
        speech, shares, edits = hearing.phones != PAUSE, Counter[str](), _spoken(plans, lane)
        alone = speech & (sum((frames_in([t for t in turns if t.speaker == s], len(speech)) for s in labels), 0) == 1)
        for turn in turns:
            shares[turn.speaker] += int(alone[frames_of(turn.start, turn.end)].sum())
        given = np.full(len(speech), -1)
        for turn in sorted(turns, key=lambda turn: (shares[turn.speaker], turn.speaker)):
            given[frames_of(turn.start, turn.end)] = labels.index(turn.speaker)
        given = _filled(given, _ASTRAY) + 1
        stretches = [*np.maximum(hearing.pieces.frames - LEAD_FRAMES, [0, 1]).tolist(), *map(_stretch, edits)]
        owners = np.array([np.bincount(given[start:stop], minlength=1).argmax() for start, stop in stretches], np.int64)
        owners, sayers = np.split(owners, [len(hearing.pieces.frames)])
        speakers += _shared_out(lane, hearing, owners, edits, sayers, dict(enumerate(labels, 1)))
    return _in_order(speakers)


def _spoken(plans: Plans, lane: Channels) -> list[Edit]:
    return [edit for edit in plans[lane].edits if edit.kind not in ("unheard", "keypad")] if plans else []


def _in_order(speakers: list[Speaker]) -> list[Speaker]:
    """Of their first words."""
    return sorted(speakers, key=lambda speaker: int(speaker.speech.argmax()))


def _shared_out(
    lane: Channels, hearing: Hearing, owners: Ints, edits: list[Edit], sayers: Ints, labels: Mapping[int, str]
) -> list[Speaker]:
    """A lane that was not cut into pieces has one speaker, if it has any speech."""
    speech = (sounding(hearing.phones) != PAUSE) | frames_in(edits, len(hearing.phones))
    marked = np.full(len(speech), -1)
    for (start, stop), owner in zip(hearing.pieces.frames.tolist(), owners, strict=True):
        marked[start:stop] = owner
    for edit, sayer in zip(edits, sayers, strict=True):
        marked[_middle(edit, len(marked))] = sayer
        marked[_stretch(edit)[0] + LEAD_FRAMES : _stretch(edit)[1]] = sayer
    marked = _filled(marked, len(marked)).clip(0)
    found = ((number, marked == number) for number in np.unique(marked).tolist())
    return [Speaker(lane, own, owners == n, speech & own, labels.get(n)) for n, own in found if (speech & own).any()]


def _filled(owners: Ints, reach: int) -> Ints:
    """Frames that have -1 go to the nearest owner within reach."""
    if (owners < 0).all():
        return owners
    distance, (nearest,) = distance_transform_edt(owners < 0, return_indices=True)
    return np.where(distance <= reach, owners[nearest], -1)


def _stretch(edit: Edit) -> Stretch:
    """Of a long edit, the first seconds."""
    span = frames_of(edit.start, min(edit.end, edit.start + 10))
    return span.start, max(span.stop, span.start + 1)


def _middle(edit: Edit, frames: int) -> int:
    return min(frames - 1, sum(_stretch(edit)) // 2)
