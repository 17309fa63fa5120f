"""From a transcript to a plan: first what each recording shows by itself, then what the rest of the run gives away."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from voiceveil.plan import Channels, Edit, Kind, Plan, Plans, Word
from voiceveil.settings import Category
from voiceveil.speech.lexicon import is_ordinary, pronounce
from voiceveil.units import Floats
from voiceveil.words.likeness import Spellings
from voiceveil.words.lists import Lists
from voiceveil.words.medical import is_medical
from voiceveil.words.names import KNOWN_NAMES, by_name, is_nobody, may_be_named_month
from voiceveil.words.numbers import number_words, runs_of, symbols_in
from voiceveil.words.rules import STREETS, by_rule
from voiceveil.words.text import CALENDAR, FUNCTION_WORDS, TITLES, Phrase, Span, Text, phrase_of

MARGIN = 0.25  # seconds that an edit reaches into a pause, for the faint start or end of a word
_NAMES = ("person", "place", "organization", "misc", "address")
_NUMBERS = ("phone", "card", "number", "postcode", "spelling")
_LEAST_SYMBOLS = 3
_PHRASE_GAP = 0.4  # seconds


def find(
    plans: Plans, tag: Callable[[list[str]], Floats], entities: Collection[str], lists: Lists, language: str
) -> Plans:
    """A recording's lanes are read as one conversation, since a question in one gives away the answer in another.

    `tag` gives the tagger's chances for words.
    """
    lanes, words = _conversation(plans)
    text, chances = Text(words), tag([word.text for word in words])
    allowed, numbers = _places(text, lists.never), _numbers_in(lists.never)
    ruled = [
        span
        for span in by_rule(text, number_words(language))
        if not allowed.issuperset(range(span.first, span.stop))
        and symbols_in(text.phrase(span.first, span.stop)) not in numbers
    ]
    named = [part for span in by_name(text, chances, language == "en") for part in _without(span, allowed)]
    owners = _owners(text, spans := [span for span in (*ruled, *named) if span.category in entities])
    return {
        name: _edited(plan, [owner for owner, lane in zip(owners, lanes, strict=True) if lane == name], spans)
        for name, plan in plans.items()
    }


def either(plans: Plans, heard: Plans, written: Plans, lists: Lists) -> Plans:
    """The plans with every edit that is found in either of two readings of their words."""
    knowing = Known([*heard.values(), *written.values()], Lists(never=lists.never)), _listed(lists)

    def spread(plan: Plan) -> Plan:
        return knowing[1].spread(knowing[0].spread(plan))

    return {name: _united(plan, spread(heard[name]), spread(written[name])) for name, plan in plans.items()}


@lru_cache(1)  # here and below: a long list is prepared once, and not for each recording
def _listed(lists: Lists) -> Known:
    return Known((), lists)


@lru_cache(1)
def _numbers_in(entries: frozenset[Phrase]) -> set[str]:
    return {symbols_in(" ".join(entry)) for entry in entries if _is_number(entry)}


@lru_cache(1)
def _openings_of(entries: frozenset[Phrase]) -> dict[str, set[Phrase]]:
    return _by_opening(entries)


def _united(plan: Plan, heard: Plan, written: Plan) -> Plan:
    """Two edits that mostly overlap become one."""
    found = [
        (edit, reading is written) for reading in (heard, written) for edit in reading.edits if edit.end > edit.start
    ]
    edits: list[tuple[Edit, bool]] = []
    for edit, spelled in sorted(found, key=lambda entry: entry[0].start):
        if edits and (shared := min(edits[-1][0].end, edit.end) - edit.start) > 0:
            last, last_spelled = edits.pop()
            if shared > min(last.end - last.start, edit.end - edit.start) / 2:
                winner, spelled = max((last, last_spelled), (edit, spelled), key=lambda entry: _rank(*entry))
                edit = replace(winner, start=last.start, end=max(last.end, edit.end))
            else:
                edits.append((replace(last, end=edit.start), last_spelled))
        edits.append((edit, spelled))
    return replace(plan, edits=[]).with_edits(edit for edit, _ in edits)


def _rank(edit: Edit, spelled: bool) -> tuple[bool, bool, float]:
    """A card number must stay one, so that it is not stored. Written names are spelled better than heard ones."""
    return edit.kind == "card", bool(edit.text), (edit.end - edit.start) * (1.3 if spelled else 1)


def _conversation(plans: Plans) -> tuple[list[Channels], list[Word]]:
    """Every word and its lane. Phrases stay whole where people talk at once, and each lane's order is kept."""

    def dated(lane: Channels) -> Iterator[tuple[float, Channels, Word]]:
        opening, before = 0.0, -math.inf
        for word in plans[lane].words:
            opening, before = word.start if word.start - before > _PHRASE_GAP else opening, word.end
            yield opening, lane, word

    merged = list(heapq.merge(*map(dated, plans), key=lambda entry: entry[0]))
    return [lane for _, lane, _ in merged], [word for _, _, word in merged]


class Known:
    """What was found anywhere in a run, and what the user wants gone."""

    def __init__(self, plans: Iterable[Plan], lists: Lists) -> None:
        self._lists = lists
        self._words: dict[str, Category] = {}
        self._phrases: dict[Phrase, Category] = {}
        self._numbers: dict[str, Category] = {}
        for kind, said in sorted({(edit.kind, edit.text) for plan in plans for edit in plan.edits}, key=_people_first):
            if kind != "unheard":
                self._learn(kind, said)
        for entry in sorted(lists.always):
            self._learn("number" if _is_number(entry) else "misc", " ".join(entry))
        self._spellings, self._openings = Spellings(self._words), _by_opening(self._phrases.keys() | lists.always)

    def _learn(self, kind: Category, said: str) -> None:
        if kind in _NUMBERS and len(symbols := symbols_in(said)) >= _LEAST_SYMBOLS:
            self._numbers.setdefault(symbols, kind)
            if kind == "spelling":
                self._words.setdefault(symbols.lower().replace("0", "o"), "person")
        elif kind in _NAMES:
            if len(phrase := phrase_of(said)) > 1 and kind != "person":
                self._phrases.setdefault(phrase, kind)
            for word in phrase:
                alone = kind == "person" or len(phrase) == 1 or not pronounce(word)
                if alone and len(word) > 1 and word not in TITLES | STREETS and not word.isdecimal():
                    self._words.setdefault(word, "place" if kind == "address" else kind)

    def spread(self, plan: Plan) -> Plan:
        text = Text(plan.words)
        allowed, spans = _places(text, self._lists.never), []
        for first, phrase in _matches(text, self._openings):
            span = Span(first, first + len(phrase), self._phrases.get(phrase) or self._words.get(phrase[0], "misc"))
            if not _is_number(phrase) or len(phrase[0]) < _LEAST_SYMBOLS:
                spans += [span] if phrase in self._lists.always else _without(span, allowed)
        for run in runs_of(text.atoms, number_words()):
            if kind := self._numbers.get("".join(group.symbols for group in run)):
                spans.append(Span(run[0].first, run[-1].stop, kind))
        spans += [Span(n, n + 1, kind) for n in range(len(text)) if n not in allowed and (kind := self._kind(text, n))]
        return _edited(plan, _owners(text, spans), spans)

    def _kind(self, text: Text, place: int) -> Category | None:
        """A name that is also a word, like Mark or Will, has to be written as a name."""
        atom, word = text.atoms[place], text[place]
        if word in FUNCTION_WORDS or word in CALENDAR:
            return self._words.get(word) if atom.named or may_be_named_month(text, place) else None
        if word in self._words:
            written = atom.named or (word in KNOWN_NAMES and (atom.capital or not text.cased))
            return self._words[word] if written or not is_ordinary(word) else None
        if (
            (atom.named or not pronounce(word))
            and word not in TITLES
            and not is_nobody(word)
            and not is_medical(text, place)
        ):
            return next((self._words[other] for other in self._spellings.near(word)), None)
        return None


def _people_first(found: tuple[Kind, str]) -> tuple[bool, Kind, str]:
    return found[0] != "person", *found


def _is_number(entry: Phrase) -> bool:
    return any(word.isdecimal() for word in entry) and all(word.isdecimal() or len(word) <= 2 for word in entry)


def _by_opening(phrases: Iterable[Phrase]) -> dict[str, set[Phrase]]:
    openings = defaultdict(set)
    for phrase in phrases:
        openings[phrase[0]].add(phrase)
    return openings


def _matches(text: Text, openings: Mapping[str, set[Phrase]]) -> Iterator[tuple[int, Phrase]]:
    for first in range(len(text)):
        for phrase in sorted(openings.get(text[first], ()), key=len, reverse=True):
            if all(text[place] == word for place, word in enumerate(phrase, first)):
                yield first, phrase


def _places(text: Text, phrases: frozenset[Phrase]) -> set[int]:
    return {first + n for first, phrase in _matches(text, _openings_of(phrases)) for n in range(len(phrase))}


def _without(span: Span, places: Collection[int]) -> list[Span]:
    parts = (list(part) for kept, part in groupby(range(span.first, span.stop), places.__contains__) if not kept)
    return [Span(part[0], part[-1] + 1, span.category) for part in parts]


def _owners(text: Text, spans: Sequence[Span]) -> list[int | None]:
    """For each word, the number of its span. Whole words go, and of spans that share one, the earlier keeps it."""
    owners: list[int | None] = [None] * len(text.words)
    for number, span in enumerate(spans):
        for place in range(text.atoms[span.first].word, text.atoms[span.stop - 1].word + 1):
            owners[place] = number if owners[place] is None else owners[place]
    return owners


def _edited(plan: Plan, owners: Sequence[int | None], spans: Sequence[Span]) -> Plan:
    """Sure words without a length are those of a transcript that were never said. Their edits get none either."""
    words, edits, before = plan.words, [], 0.0
    for owner, group in groupby(range(len(words)), owners.__getitem__):
        first, stop = (places := list(group))[0], places[-1] + 1
        start, end = min(words[n].start for n in places), max(words[n].end for n in places)
        said = " ".join(word.text for word in words[first:stop]) if owner is not None else ""
        if owner is not None and all(words[n].end == words[n].start and words[n].sure for n in places):
            edits.append(Edit(start, start, spans[owner].category, said, None))
        elif owner is not None:
            after = words[stop].start if stop < len(words) else plan.seconds
            if stop < len(words) and owners[stop] is not None:  # two edits share the pause between them
                end = after = min((end + after) / 2, end + MARGIN)
            if not first or owners[first - 1] is None:
                before = min(before, start)
            left, right = plan.room(start, end)
            start, end = max(start - MARGIN, before, left), max(end, min(end + MARGIN, after, right))
            edits.append(Edit(round(start, 3), round(max(start, end), 3), spans[owner].category, said, None))
        before = end
    stay = [word for word, owner in zip(words, owners, strict=True) if owner is None]
    return Plan(plan.seconds, stay, plan.edits).with_edits(edits)
