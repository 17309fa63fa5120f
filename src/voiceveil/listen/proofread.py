"""What was heard, against a transcript that came with the recording. Where they differ, the sound decides."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from voiceveil.chunks import Chunk
from voiceveil.listen.lanes import Lane
from voiceveil.plan import Passage, Plan, Word, clipped, frames_in
from voiceveil.speech.align import GUIDANCE, align_words, as_spoken, sounded, unguided
from voiceveil.speech.lexicon import sounds, split_words
from voiceveil.speech.phones import SPACE, sounding
from voiceveil.units import FRAME_RATE, Advance, Floats, Seconds, frames_of, runs
from voiceveil.words.likeness import alike
from voiceveil.words.passages import matches, written_words
from voiceveil.words.text import FUNCTION_WORDS, TITLES
from voiceveil.workers import Workers

_SLOPPY = 0.3  # seconds by which a passage's times may be off
_FAVOUR = 20.0  # nats by which written words may fit worse than the heard ones in their place, and still win
_LEAST_SOUNDED = 0.3  # of a word's frames, or it was not said there
_MOST_GUESSED = 3  # written words in a row that get the time of whatever was said in their place
_LEAST_LOST = 4  # frames
_MOST_PER_SECOND = 10  # words


@dataclass(frozen=True)
class _Dispute:
    """Between two words on which both agree, or the ends of a passage."""

    start: Seconds
    end: Seconds
    before: list[Word]
    heard: list[Word]
    written: list[Word]  # with even shares of the time
    after: list[Word]


def proofread(
    lane: Lane,
    plan: Plan,
    passages: Sequence[Passage],
    scores: Callable[[Floats], Floats] | None,
    workers: Workers,
    advance: Advance,
) -> tuple[Plan, Plan]:
    """The plan with the likeliest words, and with the written ones. Of those, the ones never said have no length.

    `scores` gives a clip's log probabilities (frames, phones). Without it, words are weighed by their places alone.
    """
    best, written, disputes, place = list[Word](), list[tuple[Seconds, list[Word]]](), list[_Dispute](), 0.0
    for start, end, texts in _stretches(passages, plan.seconds):
        best += plan.words_between(place, start)
        heard = plan.words_between(start, place := end if end < plan.seconds else math.inf)
        pairs = list(matches([word.text for word in heard], texts))
        best += [replace(heard[a], sure=True) for a, _ in pairs]
        written += [(heard[a].middle, [replace(heard[a], text=texts[b], sure=True)]) for a, b in pairs]
        for (a, b), (c, d) in pairwise([(-1, -1), *pairs, (len(heard), len(texts))]):
            if heard[a + 1 : c] or texts[b + 1 : d]:
                before, own, after = heard[max(a, 0) : a + 1], heard[a + 1 : c], heard[c : c + 1]
                left, right = before[0].end if before else start, after[0].start if after else end
                times = (own[0].start, own[-1].end) if own else (left, max(left, right))
                disputes.append(_Dispute(left, max(left, right), before, own, _spread(texts[b + 1 : d], *times), after))
    best += plan.words_between(place, math.inf)
    for dispute, (winner, timed) in _settled(lane, disputes, scores, workers, advance):
        best += winner
        written.append(((dispute.start + dispute.end) / 2, timed))
    in_order = [word for _, words in sorted(written, key=lambda entry: entry[0]) for word in words]
    best = sorted(clipped(best, plan.seconds), key=lambda word: word.middle)
    return replace(plan, words=best).with_edits([]), replace(plan, words=clipped(in_order, plan.seconds))


def _stretches(passages: Sequence[Passage], seconds: Seconds) -> list[tuple[Seconds, Seconds, list[str]]]:
    """Passages that touch become one. Capitals throughout would be taken for abbreviations."""
    found: list[tuple[Seconds, Seconds, list[str]]] = []
    for passage in sorted(passages, key=lambda passage: passage.start or 0):
        start, end = max(0, (passage.start or 0) - _SLOPPY), seconds if passage.end is None else passage.end + _SLOPPY
        words = written_words(passage.text.lower() if passage.text.isupper() else passage.text)
        if found and start <= found[-1][1]:
            start, last, earlier = found.pop()
            earlier += words
            end, words = max(end, last), earlier
        if start < seconds:
            found.append((start, min(end, seconds), words))
    return found


def _spread(texts: list[str], start: Seconds, end: Seconds) -> list[Word]:
    edges = np.linspace(start, end, len(texts) + 1).tolist()
    return [Word(text, *times) for text, times in zip(texts, pairwise(edges), strict=False)]


def _settled(
    lane: Lane, disputes: list[_Dispute], scores: Callable[[Floats], Floats] | None, workers: Workers, advance: Advance
) -> Iterator[tuple[_Dispute, tuple[list[Word], list[Word]]]]:
    """Each with the words that win it, and with its written words timed."""
    chunks, within = lane.chunks(), defaultdict(list)
    starts = [chunk.start for chunk in chunks]
    for dispute in disputes:
        if not scores:
            even = len(dispute.heard) == len(dispute.written) <= _MOST_GUESSED
            yield dispute, (dispute.written if even else dispute.heard, _guessed(dispute.written, dispute.heard))
        else:
            spoken = dispute.heard or dispute.written
            within[max(0, bisect_right(starts, FRAME_RATE * spoken[len(spoken) // 2].middle) - 1)].append(dispute)
    if not scores:
        return

    def settle(item: tuple[int, Floats]) -> list[tuple[_Dispute, tuple[list[Word], list[Word]]]]:
        own = scores(item[1])
        return [(dispute, _weighed(dispute, own, chunks[item[0]])) for dispute in within[item[0]]]

    numbers = sorted(within)
    clips = lane.clips([(chunks[number].first, chunks[number].last) for number in numbers])
    for settled in workers.map(settle, zip(numbers, clips, strict=True)):
        advance(1)
        yield from settled


def _weighed(dispute: _Dispute, scores: Floats, chunk: Chunk) -> tuple[list[Word], list[Word]]:
    opening = min([dispute.start, *(word.start for word in dispute.before)])
    span = frames_of(opening, max([dispute.end, *(word.end for word in dispute.after)]) + 0.1)
    first, last = max(span.start, chunk.first), min(span.stop, chunk.first + len(scores))
    whole = all(first <= FRAME_RATE * word.middle < last for word in dispute.heard)
    if (
        not whole
        or last <= first
        or len(dispute.written) > _MOST_GUESSED + _MOST_PER_SECOND * (last - first) / FRAME_RATE
    ):
        return dispute.heard, _guessed(dispute.written, dispute.heard)
    scores, shift = scores[first - chunk.first : last - chunk.first], first / FRAME_RATE
    written = as_spoken(scores, dispute.written)
    (heard_cost, _), (written_cost, places) = (
        _fit(scores, dispute, words, shift) for words in (dispute.heard, written)
    )
    timed = []
    for start, stop in runs(np.array([place is not None for place in places])):
        if places[start]:
            timed += [Word(w.text, *place) for w, place in zip(written[start:stop], places[start:stop]) if place]  # noqa: B905
        else:
            left, right = timed[-1].end if timed else dispute.start, (places[stop:] or [None])[0]
            under = [word for word in dispute.heard if left <= word.middle < (right[0] if right else math.inf)]
            timed += _guessed(_spread([word.text for word in written[start:stop]], left, left), under)
    said = [word for word in timed if word.end > word.start]
    favour = _FAVOUR if written and dispute.heard and not _hides_a_name(dispute) else 0
    heard, covered = (frames_in(words, last)[first:] for words in (dispute.heard, said))
    speech = heard & (sounding(unguided(scores)[0]) > SPACE)
    lost = (speech & ~covered).sum() > max(_LEAST_LOST, speech.sum() / 3)  # a word must not become speech without one
    return said if written_cost <= heard_cost + favour and not lost else dispute.heard, timed


def _hides_a_name(dispute: _Dispute) -> bool:
    """A name that the rest of the run gives away can be replaced only if it stays in the plan."""
    written = [part for word in dispute.written for part in split_words(word.text)]
    names = [part for word in dispute.heard if word.text[:1].isupper() for part in split_words(word.text)]
    return any(name not in FUNCTION_WORDS | TITLES and not any(alike(name, word) for word in written) for name in names)


def _fit(
    scores: Floats, dispute: _Dispute, words: list[Word], shift: Seconds
) -> tuple[float, list[tuple[Seconds, Seconds] | None]]:
    """What it costs, in nats, to take these words for the sound, and the times of those that fit."""
    anywhere = [*dispute.before, *words, *dispute.after]
    found, frames = align_words(scores, anywhere, timed=False), np.arange(len(scores))
    cost = float(np.sum(scores.max(axis=1) - scores[frames, found.phones], where=~found.free))
    cost += GUIDANCE.doubt * int(np.sum(found.free & (found.phones > SPACE)))
    owners, fitting = sounding(found.owners + 1) - 1, sounded(scores, found.phones)
    places: list[tuple[Seconds, Seconds] | None] = []
    for number, word in enumerate(anywhere):
        own = np.flatnonzero(owners == number)
        said = len(own) and fitting[found.owners == number].mean() >= _LEAST_SOUNDED
        places.append((shift + own[0] / FRAME_RATE, shift + (own[-1] + 1) / FRAME_RATE) if said else None)
        cost += 0 if len(own) else GUIDANCE.skip * len(sounds(word.text))
    return float(cost), places[len(dispute.before) :][: len(words)]


def _guessed(written: list[Word], heard: list[Word]) -> list[Word]:
    """A name is often not said as it is spelled, so a few words that do not fit take the place of those heard."""
    if heard and len(written) <= _MOST_GUESSED and len(heard) <= 2 * _MOST_GUESSED:
        return _spread([word.text for word in written], heard[0].start, heard[-1].end)
    return [replace(word, end=word.start) for word in written]
