"""The utterances of a recording: those that its data set lists, or else the turns that are found by ear."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import numpy as np

from voiceveil.audit.corpus import Labels
from voiceveil.blocks import excerpts
from voiceveil.chunks import cut
from voiceveil.jobs.sources import Source
from voiceveil.listen.lanes import lanes_of
from voiceveil.listen.listener import Listener
from voiceveil.listen.pieces import SAME
from voiceveil.listen.speakers import by_voice
from voiceveil.media.read import Tape, mono
from voiceveil.media.sets.model import Utterance
from voiceveil.settings import column_key
from voiceveil.units import FRAME_RATE, LISTEN_RATE, Advance, Floats, Seconds, frames_of, part_of

_WHOLE = 40  # seconds. What is longer may have others in it, and is cut into pieces.
_PIECE = 15 * FRAME_RATE
_MARGIN = 0.1  # seconds around a turn
_COLUMNS = {
    "session": ("session", "session_id", "chapter", "chapter_id", "utt2session"),
    "gender": ("gender", "sex", "spk2gender"),
    "emotion": ("emotion", "utt2emo"),
}
_GENDERS = {"f": "f", "female": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}


@dataclass(frozen=True)
class Cut:
    start: Seconds
    end: Seconds
    channels: Sequence[int]  # none stands for all
    person: int  # within the recording, from 1
    utterance: int | None  # in its data set's entry
    whole: bool = False  # it is all of that utterance


def cuts_of(source: Source, tape: Tape, listener: Callable[[], Listener], advance: Advance) -> list[Cut]:
    """In order of time. A label for a long recording goes to whoever speaks most in it."""
    seconds, listed = tape.timeline.seconds, source.given.entry.utterances
    timed = any(one.start is not None for one in listed)
    if listed and all(one.speaker or one.columns.get("trials") for one in listed) and (timed or seconds <= _WHOLE):
        people, found = {one.speaker: None for one in listed}, []
        for number, one in enumerate(listed):
            start, end = max(one.start or 0, 0), min(seconds if one.end is None else one.end, seconds)
            count = 1 if end - start <= _WHOLE else int(np.ceil((end - start) * FRAME_RATE / _PIECE))
            person, edges = list(people).index(one.speaker) + 1, np.linspace(start, end, count + 1).tolist()
            for first, last in pairwise(edges) if end > start else ():
                found.append(Cut(first, last, one.channels, person, number, count == 1))
        return sorted(found, key=lambda own: own.start)
    lanes, found = lanes_of(tape), []
    shares = {name: part_of(advance, number / len(lanes), 1 / len(lanes)) for number, name in enumerate(lanes)}
    hearings = {name: listener()(lane, None, shares[name], True) for name, lane in lanes.items()}
    speakers = by_voice(
        hearings, {}, {name: partial(listener().prints, lane) for name, lane in lanes.items()}, None, SAME
    )
    main, label = max(speakers, key=lambda own: own.seconds, default=None), 0 if len(listed) == 1 else None
    if len(speakers) < 2 and seconds <= _WHOLE:
        return [Cut(0, seconds, (), 1, label, label is not None)]
    for person, speaker in enumerate(speakers, 1):
        for start, end in speaker.person(None).turns:
            frames = frames_of(start - _MARGIN, end + _MARGIN)
            for chunk in cut(lanes[speaker.lane].loudness[frames], _PIECE, 0):
                first, last = (min(seconds, (frames.start + edge) / FRAME_RATE) for edge in (chunk.start, chunk.stop))
                found.append(Cut(first, last, speaker.lane, person, label if speaker is main else None))
    return sorted(found, key=lambda own: own.start)


def clips_of(tape: Tape, cuts: Sequence[Cut], pace: float = 1) -> Iterator[Floats]:
    """`pace` is this recording's length against that of the one in which the cuts were made."""
    places = [(round(own.start * pace * LISTEN_RATE), round(own.end * pace * LISTEN_RATE)) for own in cuts]
    for own, clip in zip(cuts, excerpts(tape.play(), places, (tape.channels,)), strict=True):
        clip = clip[:, list(own.channels)] if own.channels and max(own.channels) < tape.channels else clip
        yield mono(clip)


def _column(one: Utterance, role: str) -> str | None:
    cells: dict[str, Any] = {column_key(name): value for name, value in one.columns.items()}
    typed = (normalize("NFKC", str(cells[name])) for name in _COLUMNS[role] if cells.get(name) is not None)
    found = (own.strip().casefold().removesuffix(".0").rstrip(".") for own in typed)  # 12.0 is 12, and "Calm." is calm
    return next(filter(None, found), None)


def labels_of(recording: int, source: Source, own: Cut) -> Labels:
    if own.utterance is None:
        return Labels(recording)
    one, kaldi = source.given.entry.utterances[own.utterance], source.given.listed
    exact = (lambda name: name) if kaldi else str.casefold
    trials = [(name, verdict.lower() == "target") for name, verdict in one.columns.get("trials", ())] if kaldi else []
    return Labels(
        recording,
        exact(speaker) if (speaker := one.speaker or (one.id if trials else None)) else None,
        _column(one, "session"),
        _GENDERS.get(_column(one, "gender") or "", ""),
        _column(one, "emotion"),
        one.text if own.whole else None,
        one.id,
        kaldi and "enrolls" in one.columns,
        trials,
    )
