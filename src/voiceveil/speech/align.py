"""Transcript guidance: lay words on the sound where they fit it, and nowhere else.

One Viterbi search decides both. Between any two words there may be a space, a pause or *free* speech, which takes
the best-sounding phone in each frame, and any word may be passed over. Both have a cost. So a word that was never
spoken loses to the pause or the free speech in its place, and an "um" that the transcript left out survives as free
speech.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from voiceveil.plan import Word
from voiceveil.speech.lexicon import letters_for, sound_out, spoken
from voiceveil.speech.orthography import orthography
from voiceveil.speech.phones import LETTERS, PAUSE, SPACE, mishearings, tidy, to_phones
from voiceveil.speech.readings import Piece, pieces_of
from voiceveil.units import FRAME_RATE, Floats, Ints, Mask, spans


@dataclass(frozen=True)
class Costs:
    """What departing from the transcript costs, in nats."""

    doubt: float  # per frame of free speech
    onset: float  # per stretch of it
    skip: float  # per phone of a word that is passed over
    misfit: float  # per frame: a word that costs more than this is free speech after all


@dataclass(frozen=True, eq=False)
class Alignment:
    phones: Ints  # per frame, like the next two
    free: Mask
    owners: Ints  # the number of the word that fits there, or -1
    ways: dict[int, int] = field(default_factory=dict)  # which way each word was said, unless it was passed over


GUIDANCE = Costs(doubt=1.5, onset=24.0, skip=5.0, misfit=5.0)
_FOREIGN = Costs(doubt=3.0, onset=40.0, skip=12.0, misfit=8.0)  # where the phones are heard less well than the words
_ANYTHING = 0.003  # the least chance of a foreign letter in speech
_TRUST = 1.6  # a word that the recognizer is sure of gets this many times the skip and misfit
_SILENT = 0.9  # the probability of a pause
_LEAST_FIT = 0.35  # a transcript that accounts for less of the speech than this fits only by chance
_CLOSE = 1.5  # nats below the best phone
_REACH, _ASTRAY = 0.5, 3.0  # further than these seconds from its given time, a word's misfit counts this many times
_ARTICLE = ("ɐ",)  # the letter, which Whisper writes as a capital, has another sound
_FREE = len(LETTERS)
_UNKNOWN = _FREE + 1  # free speech where the transcript has a word that the dictionary lacks
_UNKNOWN_DOUBT = 0.7
_SWITCH = 1.0  # between kinds of gap
_IMPOSSIBLE = 1e9


class _Graph:
    """States that each emit one class, with the (source, cost) of every way into them."""

    def __init__(self, words: Sequence[Sequence[str]], costs: Costs, trust: Floats) -> None:
        self.onset = costs.onset
        self.emits: list[int] = []
        self.owners: list[int] = []
        self.ways: dict[int, tuple[int, int]] = {}  # by the state that ends one: the word, and which of its ways
        self.entries: list[list[tuple[int, float]]] = []
        self.before: list[float] = []  # the cost of starting in a state: that of skipping the words before it
        self.after: list[float] = []  # and of ending in it
        skips = np.cumsum([0.0, *(costs.skip * trust * [min(map(len, ways), default=0) for ways in words])])
        gap = self._add_gap([], _FREE, 0.0, skips[-1])
        for number, (ways, before, through) in enumerate(zip(words, skips, skips[1:], strict=False)):
            arrivals = [(state, through - before) for state in gap]
            for way, phones in enumerate(map(to_phones, ways)):
                entries = [(state, 0.0) for state in gap]
                for place, phone in enumerate(phones, 1):
                    start = before if place == 1 else _IMPOSSIBLE
                    end = skips[-1] - through if place == len(phones) else _IMPOSSIBLE
                    entries = [(self._add(phone, entries, start, end, number), 0.0)]
                arrivals += entries
                self.ways[entries[0][0]] = number, way
            gap = self._add_gap(arrivals, _FREE if ways else _UNKNOWN, through, skips[-1] - through)

    def _add(self, emits: int, entries: list[tuple[int, float]], before: float, after: float, owner: int = -1) -> int:
        state = len(self.emits)
        self.emits.append(emits)
        self.owners.append(owner)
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

    def best_path(self, scores: Floats, astray: Mask) -> Ints:
        """The state of each frame, given scores (frames, classes) and where words are out of place (frames, words)."""
        widest = max(map(len, self.entries))
        table = np.array([entries + entries[:1] * (widest - len(entries)) for entries in self.entries])
        sources, costs, states = table[..., 0].astype(int), table[..., 1], np.arange(len(table))
        emitted = scores[:, self.emits] - scores.max(axis=1, keepdims=True)
        emitted[np.pad(astray, ((0, 0), (0, 1)))[:, self.owners]] *= _ASTRAY
        came_from = np.zeros(emitted.shape, int)
        total = emitted[0] - np.array(self.before)
        for frame in range(1, len(scores)):
            options = total[sources] - costs
            best = options.argmax(axis=1)
            came_from[frame], total = sources[states, best], options[states, best] + emitted[frame]
        path = [int((total - self.after).argmax())]
        for step in came_from[:0:-1]:
            path.append(step[path[-1]])
        return np.array(path[::-1])


def align(
    scores: Floats, words: Sequence[Sequence[str]], costs: Costs, trust: Sequence[float] = (), near: Sequence[Word] = ()
) -> Alignment:
    """From log probabilities (frames, phones), the ways to say each word and, if known, roughly when it was said."""
    times, astray = np.arange(len(scores)) / FRAME_RATE, np.zeros((len(scores), len(words)), bool)
    for number, word in enumerate(near):
        start = max(word.start, word.end - len(word.text.split()))  # Whisper adds the pause before a word to it
        astray[:, number] = (times < start - _REACH) | (times > word.end + _REACH)
    scores = np.pad(scores, ((0, 0), (0, _FREE - scores.shape[1])), constant_values=-_IMPOSSIBLE)
    best, weights = scores.max(axis=1), np.array(trust or [1] * len(words), np.float32)
    graph = _Graph(words, costs, weights)
    states = graph.best_path(np.column_stack([scores, best - costs.doubt, best - _UNKNOWN_DOUBT]), astray)
    path, owners = np.array(graph.emits)[states], np.array(graph.owners)[states]
    free = path >= _FREE
    # The onset keeps words whole through a doubtful phone. It would also let any word take the place of a short sound.
    for start, stop in spans(owners >= 0):
        misfit = np.mean(best[start:stop] - scores[range(start, stop), path[start:stop]])
        silent = np.exp(scores[start:stop, PAUSE]).mean() > _SILENT  # where Whisper is sure of what it makes up
        free[start:stop] = misfit > costs.misfit * (1 if silent else weights[owners[start]])
    ways = dict(graph.ways[state] for state in states.tolist() if state in graph.ways)
    return Alignment(tidy(np.where(free, scores.argmax(axis=1), path)), free, np.where(free, -1, owners), ways)


def as_spoken(scores: Floats, words: Sequence[Word]) -> list[Word]:
    """With figures written out in the reading that fits the sound. Made to spell them itself, Whisper garbles them."""
    if not any(divided := [pieces_of(word.text) for word in words]):
        return list(words)
    pieces = [(n, piece) for n, word in enumerate(words) for piece in divided[n] or [Piece([word.text])]]
    ways = [list(filter(None, map(letters_for, piece.readings))) for _, piece in pieces]
    chosen = align(scores, ways, GUIDANCE, [0 if piece.optional else 2 * _TRUST for _, piece in pieces]).ways
    said: list[list[str]] = [[] for _ in words]
    for place, (number, piece) in enumerate(pieces):
        if place in chosen or not piece.optional:
            said[number].append(piece.readings[chosen.get(place, 0)])
    return [
        replace(word, text=" ".join(parts) + word.text[len(word.text.rstrip(".,?!;:")) :]) if figure and parts else word
        for word, figure, parts in zip(words, divided, said, strict=True)
    ]


def align_words(scores: Floats, words: Sequence[Word], timed: bool = True) -> Alignment:
    """No word owns a frame if the transcript as a whole does not fit."""
    parts = [(number, part) for number, word in enumerate(words) for part in spoken(word.text)]
    trust = [_TRUST if words[number].sure else 1 for number, _ in parts]
    ways = [_ARTICLE if words[number].text == "a" else sound_out(part) for number, part in parts]
    found = align(scores, ways, GUIDANCE, trust, [words[n] for n, _ in parts if timed])
    if np.sum((found.owners >= 0) & sounded(scores, found.phones)) < _LEAST_FIT * np.sum(found.phones > SPACE):
        return Alignment(unguided(scores)[0], np.ones(len(scores), bool), np.full(len(scores), -1))
    return Alignment(found.phones, found.free, np.array([*(number for number, _ in parts), -1])[found.owners])


def sounded(scores: Floats, phones: Ints) -> Mask:
    """Any words can be laid on any speech, but only with phones that do not sound."""
    return scores[range(len(scores)), phones] > scores.max(axis=1) - _CLOSE


def unguided(scores: Floats) -> tuple[Ints, Mask]:
    return tidy(scores.argmax(axis=1)), np.zeros(len(scores), bool)


def _align_foreign(scores: Floats, words: Sequence[Word], language: str) -> Alignment:
    spelling, chances = orthography(language), np.exp(scores)
    anything = _ANYTHING * (1 - chances[:, PAUSE, None]).clip(0) * (np.arange(len(LETTERS)) != PAUSE)
    parts = [(word, part) for word in words for part in spelling.words(word.text)]
    return align(
        np.log(chances @ mishearings() + anything + 1e-5),
        [spelling.ways(part) for _, part in parts],
        _FOREIGN,
        [_TRUST if word.sure else 1 for word, _ in parts],
        [word for word, _ in parts],
    )


def guide(scores: Floats, words: Sequence[Word], language: str = "en") -> tuple[Ints, Mask]:
    """Each frame's phone, and whether to speak it rather than the token. A word is never split between the two."""
    english = language == "en"
    found = align_words(scores, as_spoken(scores, words)) if english else _align_foreign(scores, words, language)
    for start, stop in spans(found.phones > SPACE):
        found.free[start:stop] = found.free[start:stop].mean() > 0.3
    return found.phones, ~found.free
