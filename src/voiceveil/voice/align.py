"""Transcript guidance: lay words on the sound where they fit it, and nowhere else.

One Viterbi search decides both. Between any two words there may be a space, a pause or *free* speech, which takes
the best-sounding phone in each frame, and any word may be passed over. Both have a cost. So a word that was never
spoken loses to the pause or the free speech in its place, and an "um" that the transcript left out survives as free
speech.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceveil.units import Floats, Ints, Mask, spans
from voiceveil.voice.lexicon import pronounce, split_words
from voiceveil.voice.phones import PAUSE, PHONES, SPACE, tidy, to_phones


@dataclass(frozen=True)
class Costs:
    """What departing from the transcript costs, in nats."""

    doubt: float  # per frame of free speech
    onset: float  # per stretch of it
    skip: float  # per phone of a word that is passed over
    misfit: float  # per frame: a word that costs more than this is free speech after all


GUIDANCE = Costs(doubt=1.5, onset=24.0, skip=5.0, misfit=5.0)
_LEAST_FIT = 0.4  # a transcript that accounts for less of the speech than this fits only by chance
_FREE = len(PHONES)
_UNKNOWN = _FREE + 1  # free speech where the transcript has a word that the dictionary lacks
_UNKNOWN_DOUBT = 0.7
_SWITCH = 1.0  # between kinds of gap
_IMPOSSIBLE = 1e9


class _Graph:
    """States that each emit one class, with the (source, cost) of every way into them."""

    def __init__(self, words: Sequence[str], costs: Costs) -> None:
        self.onset = costs.onset
        self.emits: list[int] = []
        self.entries: list[list[tuple[int, float]]] = []
        self.before: list[float] = []  # the cost of starting in a state: that of skipping the words before it
        self.after: list[float] = []  # and of ending in it
        spoken = [pronounce(word) for word in words]
        skips = np.cumsum([0.0, *(costs.skip * min(map(len, ways), default=0) for ways in spoken)])
        gap = self._add_gap([], _FREE, 0.0, skips[-1])
        for ways, before, through in zip(spoken, skips, skips[1:], strict=False):
            arrivals = [(state, through - before) for state in gap]
            for phones in map(to_phones, ways):
                entries = [(state, 0.0) for state in gap]
                for place, phone in enumerate(phones, 1):
                    start = before if place == 1 else _IMPOSSIBLE
                    end = skips[-1] - through if place == len(phones) else _IMPOSSIBLE
                    entries = [(self._add(phone, entries, start, end), 0.0)]
                arrivals += entries
            gap = self._add_gap(arrivals, _FREE if ways else _UNKNOWN, through, skips[-1] - through)

    def _add(self, emits: int, entries: list[tuple[int, float]], before: float, after: float) -> int:
        state = len(self.emits)
        self.emits.append(emits)
        self.entries.append([(state, 0.0), *entries])
        self.before.append(before)
        self.after.append(after)
        return state

    def _add_gap(self, arrivals: list[tuple[int, float]], free: int, before: float, after: float) -> range:
        gap = range(len(self.emits), len(self.emits) + 3)
        for emits in (SPACE, PAUSE, free):
            onset = self.onset if emits == _FREE else 0.0
            entries = [*arrivals, *((state, _SWITCH) for state in gap)]
            # Free speech that runs on over a skipped word does not start anew.
            entries = [(s, cost + onset * (s in gap or self.emits[s] < _FREE)) for s, cost in entries]
            self._add(emits, entries, before + onset, after)
        return gap

    def best_path(self, scores: Floats) -> Ints:
        """The class of each frame, given scores (frames, classes)."""
        widest = max(map(len, self.entries))
        table = np.array([entries + entries[:1] * (widest - len(entries)) for entries in self.entries])
        sources, costs, states = table[..., 0].astype(int), table[..., 1], np.arange(len(table))
        emitted = scores[:, self.emits]
        came_from = np.zeros(emitted.shape, int)
        total = emitted[0] - np.array(self.before)
        for frame in range(1, len(scores)):
            options = total[sources] - costs
            best = options.argmax(axis=1)
            came_from[frame], total = sources[states, best], options[states, best] + emitted[frame]
        path = [int((total - self.after).argmax())]
        for step in came_from[:0:-1]:
            path.append(step[path[-1]])
        return np.array(self.emits)[path[::-1]]


def align(scores: Floats, words: Sequence[str], costs: Costs) -> tuple[Ints, Mask]:
    """From log probabilities (frames, phones): each frame's phone, and whether it is free speech."""
    best = scores.max(axis=1)
    path = _Graph(words, costs).best_path(np.column_stack([scores, best - costs.doubt, best - _UNKNOWN_DOUBT]))
    free = path >= _FREE
    # The onset keeps words whole through a doubtful phone. It would also let any word take the place of a short sound.
    for start, stop in spans(~free & (path > SPACE)):
        free[start:stop] = np.mean(best[start:stop] - scores[range(start, stop), path[start:stop]]) > costs.misfit
    return tidy(np.where(free, scores.argmax(axis=1), path)), free


def unguided(scores: Floats) -> tuple[Ints, Mask]:
    return tidy(scores.argmax(axis=1)), np.zeros(len(scores), bool)


def guide(scores: Floats, text: str, costs: Costs = GUIDANCE) -> tuple[Ints, Mask]:
    """Each frame's phone, and whether to speak it rather than the token. A word is never split between the two."""
    phones, free = align(scores, split_words(text), costs)
    if np.sum(~free & (phones > SPACE)) < _LEAST_FIT * np.sum(phones > SPACE):
        return unguided(scores)
    for start, stop in spans(phones > SPACE):
        free[start:stop] = free[start:stop].mean() > 0.3
    return phones, ~free
