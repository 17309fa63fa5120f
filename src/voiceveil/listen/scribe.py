"""A whole recording's words with tight times, and an account of the speech that got none.

Whisper writes the words, and the phone recognizer, which knows no language model, checks them: it times each word
that fits the sound, and shows up speech that Whisper skipped or translated.
"""

import copy
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_dilation

from voiceveil.batching import Batcher
from voiceveil.listen.lanes import Lane
from voiceveil.listen.language import foreign, suspects
from voiceveil.listen.transcript import Heard, Odds, Recognizer
from voiceveil.plan import Edit, Plan, Word, clipped, frames_in
from voiceveil.speech.align import align_words, as_spoken, sounded, unguided
from voiceveil.speech.lexicon import pronounce, sounds, spoken
from voiceveil.speech.phones import PAUSE, PHONES, SPACE, sounding
from voiceveil.units import (
    FRAME_RATE,
    LISTEN_HOP,
    Floats,
    Ints,
    Mask,
    Stretch,
    frame_count,
    runs,
    spans,
)
from voiceveil.workers import Workers

_FRAMES_PER_PHONE, _SPARE_FRAMES = 6, 6  # the most speech that a word which does not fit can account for
_MOST_UNCHECKED = FRAME_RATE  # of speech in a row. More is heard again before its words are believed.
_LEAST_PHONES = 3  # of speech without words; less is a stumble or a breath
_FILLER = re.compile("[hm]*[əʌɑæɛɜɐɔʊ]*ɹ?[hm]*|(?:[hm]+[əʌɑæɛɐ]*|[əʌ]h[əʌɑ])+")  # um, er, mm-hm, laughter
_MARGIN, _APART, _PACKED = 4, 16, 16 * FRAME_RATE  # frames: around, between and of the gaps heard at once
_WORTH_HEARING = FRAME_RATE // 2  # frames of a gap that gets a hearing to itself, if one among others fails
_UNLIKELY, _LIKELY = 0.1, 0.5  # odds of the language


class Scribe:
    def __init__(
        self, scores: Callable[[Floats], Floats], recognizer: Recognizer, batch: int, workers: Workers
    ) -> None:
        """`scores` gives a clip's log probabilities (frames, phones)."""
        self.scores, self._workers, self._languages = scores, workers, recognizer.languages
        self._recognize = Batcher[Floats, Heard](recognizer, batch)
        self._in_language = cache(lambda code: Batcher[Floats, Heard](partial(recognizer, among=(code,)), batch))
        self.identify = Batcher[Floats, Odds](recognizer.identify, batch)

    def remembering(self) -> Scribe:
        """For one recording whose chunks are needed again: its `scores` are computed once for each clip."""
        known = dict[bytes, Floats]()

        def scores(clip: Floats) -> Floats:
            if (key := hashlib.sha256(clip.tobytes()).digest()) not in known:
                known[key] = self.scores(clip)
            return known[key]

        (twin := copy.copy(self)).scores = scores
        return twin

    def __call__(self, lane: Lane, advance: Callable[[float], None], strict: bool, wary: bool = False) -> Plan:
        """If `strict`, speech that has no words even after a second hearing is edited out. So is a little speech in
        a language that the recognizer was not set up for, and more of it raises VoiceveilError. If only `wary`,
        nothing is edited out, but that error is raised.
        """
        frames, chunks, seconds = len(lane.muted), lane.chunks(), round(lane.seconds, 3)
        phones, fits, words = np.full(frames, PAUSE), np.zeros(frames, bool), []
        heard = self._workers.map(self._hear, lane.clips([(chunk.first, chunk.last) for chunk in chunks]))
        for chunk, (said, fitting, found) in zip(chunks, heard, strict=True):
            phones[chunk.start : chunk.stop], fits[chunk.start : chunk.stop] = chunk.own(said), chunk.own(fitting)
            words += _within(found, chunk.first, (chunk.start, chunk.stop))
            advance(chunk.stop / frames)
        strange = self._foreign(lane, phones > SPACE, fits, strict) if strict or wary else []
        removed = strange if strict else []
        groups = _packed(_gaps(phones, words))
        words += self._second_hearing(lane, groups, advance)
        alone = {group[0] for group in groups if len(group) == 1}
        left = [[gap] for gap in _gaps(phones, words) if gap[1] - gap[0] >= _WORTH_HEARING and gap not in alone]
        words += self._second_hearing(lane, left, advance)
        words = clipped(words, seconds)
        free = ~frames_in(words, frames)
        removed += [_widened_into(free, gap) for gap in _gaps(phones, words)] if strict else []
        unheard = [Edit(min(seconds, a / FRAME_RATE), min(seconds, b / FRAME_RATE), "unheard") for a, b in removed]
        return Plan(seconds, sorted(words, key=lambda word: word.middle), []).with_edits(unheard)

    def gist(self, clip: Floats, language: str) -> list[Word]:
        """Whisper's words as they come, or none if the clip is in another language."""
        heard = self._in_language(language)(clip)
        return heard.words if heard.odds[heard.language] > _UNLIKELY else []

    def recall(self, lane: Lane, plan: Plan, advance: Callable[[float], None]) -> Plan:
        """Hears the forgotten edits again, in the same chunks as at first."""
        lost = [edit for edit in plan.edits if edit.forgotten]
        wanted = frames_in(lost, len(lane.muted))
        chunks, words = [chunk for chunk in lane.chunks() if wanted[chunk.start : chunk.stop].any()], []
        heard = self._workers.map(self._hear, lane.clips([(chunk.first, chunk.last) for chunk in chunks]))
        for chunk, (_, _, found) in zip(chunks, heard, strict=True):
            words += _within(found, chunk.first, (chunk.start, chunk.stop))
            advance(chunk.stop / len(wanted))
        texts = {e: " ".join(word.text for word in words if e.start <= word.middle <= e.end) for e in lost}
        return replace(plan, edits=[replace(edit, text=texts.get(edit, edit.text)) for edit in plan.edits])

    def _foreign(self, lane: Lane, speech: Mask, fits: Mask, strict: bool) -> list[Stretch]:
        stretches = list(suspects(speech, fits))
        verdicts = self._workers.map(self.identify, lane.clips(list(map(_widened, stretches))))
        return foreign(dict(zip(stretches, verdicts, strict=True)), self._languages, speech, strict)

    def _hear(self, clip: Floats, again: bool = False) -> tuple[Ints, Mask, list[Word]]:
        """Per frame the phone that sounds and whether it fits a word in the dictionary, and the words."""
        if not clip.any() or not (unguided(scores := self.scores(clip))[0] > SPACE).any():
            return np.full(frame_count(len(clip)), PAUSE), np.zeros(frame_count(len(clip)), bool), []
        heard = self._recognize(clip)
        heard = replace(heard, words=as_spoken(scores, heard.words)) if heard.language == "en" else heard
        found = align_words(scores, heard.words if heard.language == "en" else [])
        phones, owners = sounding(found.phones), sounding(found.owners + 1) - 1
        known = np.array([*(all(map(pronounce, spoken(word.text))) for word in heard.words), False])
        believed = heard.odds[heard.language] > _UNLIKELY
        most = len(phones) if again or heard.language != "en" else _MOST_UNCHECKED
        fits = known[owners] & sounded(scores, found.phones) & (heard.odds[heard.language] > _LIKELY)
        return phones, fits, list(_timed(heard.words, owners, phones > SPACE, most if believed else 0))

    def _second_hearing(self, lane: Lane, groups: list[list[Stretch]], advance: Callable[[float], None]) -> list[Word]:
        pieces, words = lane.clips([_widened(gap) for group in groups for gap in group]), []
        for found in self._workers.map(self._hear_again, ({gap: next(pieces) for gap in group} for group in groups)):
            words += found
            advance(1)
        return words

    def _hear_again(self, gaps: dict[Stretch, Floats]) -> list[Word]:
        """Without the words around them, which Whisper preferred."""
        clip = np.concatenate([np.pad(piece, (_APART * LISTEN_HOP, 0)) for piece in gaps.values()])
        found, words, place = self._hear(clip, again=True)[2], [], 0
        for gap, piece in gaps.items():
            words += _within(found, _widened(gap)[0] - place - _APART, gap)
            place += _APART + frame_count(len(piece))
        return [replace(word, sure=False) for word in words]


def _widened(stretch: Stretch) -> Stretch:
    return max(0, stretch[0] - _MARGIN), stretch[1] + _MARGIN


def _widened_into(free: Mask, stretch: Stretch) -> Stretch:
    """For the faint start and end of a sound."""
    (start, stop), (first, last) = stretch, _widened(stretch)
    return start - int(free[first:start][::-1].cumprod().sum()), stop + int(free[stop:last].cumprod().sum())


def _within(words: list[Word], offset: int, own: Stretch) -> list[Word]:
    """Moved by `offset` frames, those that then lie in a stretch."""
    shift = offset / FRAME_RATE
    moved = (replace(word, start=max(0, word.start + shift), end=word.end + shift) for word in words)
    return [word for word in moved if own[0] <= word.middle * FRAME_RATE < own[1]]


def _timed(words: list[Word], owners: Ints, speech: Mask, most_unchecked: int) -> Iterator[Word]:
    """Words that fit get the alignment's times. The others keep Whisper's if there is speech for them, or go."""
    places = [np.flatnonzero(owners == number) for number in range(len(words))]
    for first, stop in runs(np.array([len(place) > 0 for place in places])):
        if len(places[first]):
            for word, place in zip(words[first:stop], places[first:stop], strict=True):
                yield replace(word, start=int(place[0]) / FRAME_RATE, end=int(place[-1] + 1) / FRAME_RATE)
            continue
        left = int(places[first - 1][-1]) + 1 if first else 0
        right = int(places[stop][0]) if stop < len(words) else len(speech)
        heard, unfit = left + np.flatnonzero(speech[left:right]), words[first:stop]
        if len(heard) > most_unchecked or not most_unchecked:
            continue
        if not len(heard) and not (all(word.sure for word in unfit) and (first and stop < len(words))):
            continue
        edges = np.clip([round(word.end * FRAME_RATE) for word in unfit[:-1]], left, right).tolist()
        for word, start, end in zip(unfit, [left, *edges], [*edges, right], strict=True):
            own = heard[(heard >= start) & (heard < end)]
            if len(own) > (room := _FRAMES_PER_PHONE * (len(sounds(word.text)) or 3 * len(word.text)) + _SPARE_FRAMES):
                own = np.sort(own[np.argsort(np.abs(own - word.middle * FRAME_RATE))[:room]])
            guess = np.clip([word.start * FRAME_RATE, word.end * FRAME_RATE], start, end)
            times = np.divide([own[0], own[-1] + 1] if len(own) else guess, FRAME_RATE).tolist()
            yield Word(word.text, times[0], times[1], sure=False)


def _gaps(phones: Ints, words: list[Word]) -> list[Stretch]:
    """Speech that has no word and is more than a filler."""
    claimed, left = frames_in(words, len(phones)), np.zeros(len(phones), bool)
    for start, stop in spans((phones > SPACE) & ~claimed):
        left[start:stop] = not _FILLER.fullmatch(_spelled(phones[start:stop]))
    gaps = []
    for start, stop in spans(binary_dilation(left, iterations=_APART // 2, mask=~claimed)):
        inside = start + np.flatnonzero(left[start:stop])
        if len(_spelled(phones[inside])) >= _LEAST_PHONES:
            gaps += _split((int(inside[0]), int(inside[-1]) + 1), _PACKED)
    return gaps


def _spelled(phones: Ints) -> str:
    return "".join(PHONES[phones[start]] for start, _ in runs(phones)).replace("ˈ", "").replace("ˌ", "")


def _split(stretch: Stretch, longest: int) -> list[Stretch]:
    edges = np.linspace(*stretch, 2 + (stretch[1] - stretch[0] - 1) // longest).astype(int).tolist()
    return list(pairwise(edges))


def _packed(gaps: list[Stretch]) -> list[list[Stretch]]:
    """In groups that fit one hearing."""
    groups: list[list[Stretch]] = []
    room = 0
    for gap in gaps:
        if (size := gap[1] - gap[0] + 2 * _MARGIN + _APART) > room:
            groups.append([])
            room = _PACKED
        groups[-1].append(gap)
        room -= size
    return groups
