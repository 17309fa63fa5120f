"""A whole recording's words with tight times, and an account of the speech that got none.

Whisper writes the words, and the phone recognizer, which knows no language model, checks them: it times each word
that fits the sound, and shows up speech that Whisper skipped or translated.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_dilation

from voiceveil.batching import Batcher
from voiceveil.chunks import Chunk
from voiceveil.listen.language import foreign, suspects
from voiceveil.listen.transcript import Heard, Odds, Recognizer
from voiceveil.plan import Edit, Plan, Word
from voiceveil.units import (
    FRAME_RATE,
    LISTEN_HOP,
    LISTEN_RATE,
    Floats,
    Ints,
    Mask,
    Stretch,
    frame_count,
    frames_of,
    runs,
    spans,
)
from voiceveil.voice.align import align_words, as_spoken, sounded, unguided
from voiceveil.voice.lexicon import pronounce, sounds, spoken
from voiceveil.voice.phones import PAUSE, PHONES, SPACE, sounding
from voiceveil.workers import Workers

_FRAMES_PER_PHONE, _SPARE_FRAMES = 6, 6  # the most speech that a word which does not fit can account for
_MOST_UNCHECKED = FRAME_RATE  # of speech in a row. More is heard again before its words are believed.
_LEAST_PHONES = 3  # of speech without words; less is a stumble or a breath
_FILLER = re.compile("[hm]*[əʌɑæɛɜɐɔʊ]*ɹ?[hm]*|(?:[hm]+[əʌɑæɛɐ]*|[əʌ]h[əʌɑ])+")  # um, er, mm-hm, laughter
_MARGIN, _APART, _PACKED = 4, 16, 16 * FRAME_RATE  # frames: around, between and of the gaps heard at once
_UNLIKELY, _LIKELY = 0.1, 0.5  # odds of the language


class Scribe:
    def __init__(
        self, scores: Callable[[Floats], Floats], recognizer: Recognizer, batch: int, workers: Workers
    ) -> None:
        """`scores` gives a clip's log probabilities (frames, phones)."""
        self._scores, self._workers, self._languages = scores, workers, recognizer.languages
        self._recognize = Batcher[Floats, Heard](recognizer, batch)
        self._identify = Batcher[Floats, Odds](recognizer.identify, batch)

    def __call__(
        self, samples: Floats, chunks: Sequence[Chunk], advance: Callable[[float], None], strict: bool
    ) -> Plan:
        """If `strict`, speech that has no words even after a second hearing is edited out. So is a little speech in
        a language that the recognizer was not set up for, and more of it raises VoiceveilError.
        """
        frames = np.pad(samples, (0, -len(samples) % LISTEN_HOP)).reshape(-1, LISTEN_HOP)
        phones, fits, words = np.full(len(frames), PAUSE), np.zeros(len(frames), bool), []

        def hear(chunk: Chunk) -> tuple[Ints, Mask, list[Word]]:
            return self._hear(frames[chunk.first : chunk.last].ravel(), again=False)

        for chunk, (said, fitting, found) in zip(chunks, self._workers.map(hear, chunks), strict=True):
            phones[chunk.start : chunk.stop], fits[chunk.start : chunk.stop] = chunk.own(said), chunk.own(fitting)
            words += _within(found, chunk.first, (chunk.start, chunk.stop))
            advance(chunk.stop / len(frames))
        removed = self._foreign(frames, phones > SPACE, fits) if strict else []
        for found in self._workers.map(lambda gaps: self._hear_again(frames, gaps), _packed(_gaps(phones, words))):
            words += found
            advance(1)
        seconds = round(len(samples) / LISTEN_RATE, 3)
        words = [replace(w, start=round(min(w.start, seconds), 3), end=round(min(w.end, seconds), 3)) for w in words]
        removed += _gaps(phones, words) if strict else []
        unheard = [Edit(start / FRAME_RATE, stop / FRAME_RATE, "unheard") for start, stop in removed]
        return Plan(seconds, sorted(words, key=lambda word: word.middle), []).with_edits(unheard)

    def gist(self, clip: Floats) -> list[Word]:
        """Whisper's words as they come, or none if the clip is in another language."""
        heard = self._recognize(clip)
        return heard.words if heard.odds[heard.language] > _UNLIKELY else []

    def _foreign(self, frames: Floats, speech: Mask, fits: Mask) -> list[Stretch]:
        def identify(stretch: Stretch) -> tuple[Stretch, Odds]:
            return stretch, self._identify(frames[max(0, stretch[0] - _MARGIN) : stretch[1] + _MARGIN].ravel())

        return foreign(dict(self._workers.map(identify, list(suspects(speech, fits)))), self._languages, speech)

    def _hear(self, clip: Floats, again: bool) -> tuple[Ints, Mask, list[Word]]:
        """Per frame the phone that sounds and whether it fits a word in the dictionary, and the words."""
        if not clip.any() or not (unguided(scores := self._scores(clip))[0] > SPACE).any():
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

    def _hear_again(self, frames: Floats, gaps: list[Stretch]) -> list[Word]:
        """Without the words around them, which Whisper preferred."""
        pieces = [frames[max(0, start - _MARGIN) : stop + _MARGIN] for start, stop in gaps]
        _, _, found = self._hear(np.concatenate([np.pad(p, ((_APART, 0), (0, 0))) for p in pieces]).ravel(), again=True)
        words, place = [], 0
        for gap, piece in zip(gaps, pieces, strict=True):
            words += _within(found, max(0, gap[0] - _MARGIN) - place - _APART, gap)
            place += _APART + len(piece)
        return [replace(word, sure=False) for word in words]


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
    claimed, left = np.zeros(len(phones), bool), np.zeros(len(phones), bool)
    for word in words:
        claimed[frames_of(word.start, word.end)] = True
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
