"""What a person can do to one lane's plan, and to a recording's turns. Times say what is meant."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from voiceveil.errors import UsageError
from voiceveil.plan import Channels, Edit, Kind, Plan, Turn, Word
from voiceveil.units import Seconds
from voiceveil.words.find import MARGIN


def _laid(text: str, start: Seconds, end: Seconds) -> list[Word]:
    """Each word gets a share of the time by its length."""
    places = list(accumulate(map(len, words := text.split()), initial=0))
    times = [round(start + (end - start) * own / max(places[-1], 1), 3) for own in places]
    return [Word(word, *own) for word, own in zip(words, pairwise(times), strict=True)]


def _with_words(plan: Plan, gone: Iterable[Word], new: Iterable[Word]) -> Plan:
    left = set(gone)
    return replace(plan, words=sorted([*(w for w in plan.words if w not in left), *new], key=lambda word: word.middle))


def words_in(plan: Plan, start: Seconds, end: Seconds) -> list[Word]:
    return plan.words_between(start - 1e-4, end + 1e-4)


def edits_in(plan: Plan, start: Seconds, end: Seconds) -> list[Edit]:
    return [e for e in plan.edits if (e.start < end and e.end > start) or start <= e.start <= e.end <= end]


def marked(plan: Plan, start: Seconds, end: Seconds, kind: Kind, surrogate: str | None) -> tuple[Plan, Edit]:
    """One edit in place of all that the stretch touches. It reaches into the pauses at its ends, as found ones do."""
    inside: list[Word | Edit] = [*words_in(plan, start, end), *edits_in(plan, start, end)]
    start, end = min([start, *(own.start for own in inside)]), max([end, *(own.end for own in inside)])
    inside = sorted([*words_in(plan, start, end), *(old := edits_in(plan, start, end))], key=lambda own: own.start)
    start, end = min([start, *(own.start for own in old)]), max([end, *(own.end for own in old)])
    rest = replace(plan, edits=[own for own in plan.edits if own not in old])
    (left, right), others = rest.room(start, end), set(words_in(plan, start - 30, end + 30)).difference(inside)
    left = max(left, start - MARGIN, *(min(start, own.end) for own in others if own.middle < start))
    right = min(right, end + MARGIN, plan.seconds, *(max(end, own.start) for own in others if own.middle > end))
    said = " ".join(own.text for own in inside if own.text)
    return rest.with_edits([edit := Edit(round(left, 3), round(right, 3), kind, said, surrogate)]), edit


def kept(plan: Plan, dismissed: Sequence[Edit], confirmed: Sequence[Word]) -> Plan:
    """False alarms become words again, and doubtful words become sure."""
    back = [word for edit in dismissed for word in _laid(edit.text, edit.start, edit.end)]
    plan = _with_words(plan, confirmed, [*back, *(replace(word, sure=True) for word in confirmed)])
    return replace(plan, edits=[own for own in plan.edits if own not in dismissed])


def corrected(plan: Plan, start: Seconds, end: Seconds, text: str) -> Plan:
    if not (old := words_in(plan, start, end)) or edits_in(plan, old[0].middle, old[-1].middle):
        raise UsageError("choose words that stay; an identifier has to be kept before its words can be corrected")
    if not text.split():
        raise UsageError("deleting a word removes no sound; to remove it, silence it")
    return _with_words(plan, old, _laid(text, old[0].start, max(own.end for own in old)))


def given_to(turns: Sequence[Turn], lane: Channels, start: Seconds, end: Seconds, speaker: str) -> list[Turn]:
    found = [Turn(start, end, speaker, lane)]
    for turn in turns:
        sides = replace(turn, end=min(turn.end, start)), replace(turn, start=max(turn.start, end))
        found += [own for own in sides if own.end > own.start] if turn.channels == lane else [turn]
    return sorted(found, key=lambda turn: turn.start)
