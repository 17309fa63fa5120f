"""What passes from listening to speaking."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from voiceveil.settings import Category
from voiceveil.units import COLOURS, EMOTIONS, TICKS_PER_FRAME, Floats, Ints, Mask, Seconds, frames_of


@dataclass(frozen=True)
class Word:
    text: str  # as written, with its punctuation
    start: Seconds
    end: Seconds
    sure: bool = True

    @property
    def middle(self) -> Seconds:
        return (self.start + self.end) / 2


def clipped(words: Iterable[Word], seconds: Seconds) -> list[Word]:
    """Within a recording of this length, and to the millisecond, as a plan stores them."""
    return [replace(w, start=round(min(w.start, seconds), 3), end=round(min(w.end, seconds), 3)) for w in words]


Kind = Category | Literal["unheard"]


@dataclass(frozen=True)
class Edit:
    """A stretch of which nothing may get through."""

    start: Seconds
    end: Seconds
    kind: Kind
    text: str = ""  # what was said, unless it is too secret to store
    surrogate: str | None = ""  # what is said instead; None if that is still to be drawn

    @property
    def forgotten(self) -> bool:
        """Whether its surrogate has to wait for words that were not stored."""
        return self.surrogate is None and not self.text


@dataclass(frozen=True)
class Plan:
    """What becomes of a recording's words. Both lists are in order of time, and edits do not overlap."""

    seconds: Seconds
    words: list[Word]  # those that stay
    edits: list[Edit]

    def with_edits(self, more: Iterable[Edit]) -> Plan:
        """Edits that overlap become one, and the words inside them go."""
        edits: list[Edit] = []
        for edit in sorted([*self.edits, *more], key=lambda edit: edit.start):
            if edits and edit.start < (last := edits[-1]).end:
                edit = replace(last if last.text else edit, start=last.start, end=max(edit.end, edits.pop().end))
            edits.append(edit)
        starts = [edit.start for edit in edits]
        words = [w for w in self.words if not (n := bisect_right(starts, w.middle)) or w.middle > edits[n - 1].end]
        return Plan(self.seconds, words, edits)

    def room(self, start: Seconds, end: Seconds) -> tuple[Seconds, Seconds]:
        """How far a stretch can grow each way before it meets an edit."""
        before = bisect_left(self.edits, start, key=lambda edit: edit.start)
        after = bisect_right(self.edits, end, key=lambda edit: edit.end)
        left = min(start, self.edits[before - 1].end) if before else 0
        return left, max(end, self.edits[after].start) if after < len(self.edits) else math.inf

    def words_between(self, start: Seconds, end: Seconds) -> list[Word]:
        first, stop = (bisect_left(self.words, time, key=lambda word: word.middle) for time in (start, end))
        return self.words[first:stop]

    def excerpt(self, start: Seconds, end: Seconds) -> Plan:
        """For this stretch as a recording of its own, with the edits that lie wholly inside it."""
        first = bisect_left(self.edits, start, key=lambda edit: edit.start)
        edits = self.edits[first : bisect_right(self.edits, end, key=lambda edit: edit.end)]
        return Plan(
            end - start,
            [replace(word, start=word.start - start, end=word.end - start) for word in self.words_between(start, end)],
            [replace(edit, start=edit.start - start, end=edit.end - start) for edit in edits],
        )

    def silenced(self) -> Plan:
        return replace(self, edits=[replace(edit, surrogate="") for edit in self.edits])


Channels = tuple[int, ...]  # that make up a lane, counted from 0
ALL: Channels = ()  # the only lane of a recording
Plans = dict[Channels, Plan]  # of one recording


@dataclass(frozen=True)
class Passage:
    """Of a transcript that came with a recording."""

    text: str
    start: Seconds | None = None  # None for the recording's own start and end
    end: Seconds | None = None
    channels: Channels = ALL


def lanes_for(stretch: Passage | Turn, lanes: Iterable[Channels]) -> list[Channels]:
    """Those that it may be in."""
    return [lane for lane in lanes if not lane or not stretch.channels or set(lane) & set(stretch.channels)]


NAMELESS = "Speaker "


@dataclass(frozen=True)
class Turn:
    start: Seconds
    end: Seconds
    speaker: str
    channels: Channels = ALL


def own_label(written: str) -> str | None:
    """For `#2`: the label of a recording's second nameless speaker. Others are case-folded, so none is like it."""
    return f"{NAMELESS}{written[1:]}" if re.fullmatch(r"#[1-9]\d?", written) else None


def frames_in(stretches: Iterable[Word | Edit | Turn], frames: int) -> Mask:
    mask = np.zeros(frames, bool)
    for stretch in stretches:
        mask[frames_of(stretch.start, stretch.end)] = True
    return mask


@dataclass(frozen=True)
class Cast:
    """What is known of a recording's speakers before it is heard."""

    voices: Callable[[list[str | None]], list[Any]]  # for their labels, in the order in which they first speak
    label: str | None = None  # of the one who speaks most
    turns: Sequence[Turn] | None = None
    room: int = 0  # the seed of the one that they are put in, if any


@dataclass(frozen=True, eq=False)
class Script:
    """All that the renderer learns about a recording: seven numbers per frame, with no room for a sample."""

    tokens: Ints  # per frame
    phones: Ints  # per frame; also says where the pauses are
    guided: Mask  # per frame: the phone comes from a transcript, and is spoken in place of the token
    semitones: Floats  # per tick, from the speaker's median; NaN where unvoiced
    energy: Floats  # per tick, relative to the speech around it

    def __post_init__(self) -> None:
        frames, ticks = (len(self.tokens),), (len(self.tokens) * TICKS_PER_FRAME,)
        if not (self.tokens.shape == self.phones.shape == self.guided.shape == frames):
            raise ValueError("tokens, phones and guided need one value per frame")
        if not (self.semitones.shape == self.energy.shape == ticks):
            raise ValueError("semitones and energy need one value per tick")

    def take(self, frames: Ints) -> Script:
        """These frames, in this order."""
        semitones, energy = (
            track.reshape(-1, TICKS_PER_FRAME)[frames].ravel() for track in (self.semitones, self.energy)
        )
        return Script(self.tokens[frames], self.phones[frames], self.guided[frames], semitones, energy)


@dataclass(frozen=True, eq=False)
class Expression:
    """What the renderer may learn of how a script was said, besides."""

    mood: Floats  # (frames, emotions)
    closeness: Floats  # from 0 to 1: how far the detail of melody, stress and colour is followed
    colours: Floats  # (frames, ticks, colours), less the speaker's mean; NaN where nothing was heard

    def __post_init__(self) -> None:
        frames, (*ticks, count) = len(self.mood), self.colours.shape
        if (self.mood.shape, self.closeness.shape) != ((frames, len(EMOTIONS)), (frames,)):
            raise ValueError("mood and closeness need one value per frame")
        if ticks != [frames, TICKS_PER_FRAME] or count > COLOURS:
            raise ValueError("each colour needs one value per tick")

    def take(self, frames: Ints) -> Expression:
        return Expression(self.mood[frames], self.closeness[frames], self.colours[frames])
