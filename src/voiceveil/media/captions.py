"""The transcript of an output, as plain text, subtitles or JSON."""

import heapq
import html
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby

from voiceveil.account import Person
from voiceveil.plan import Channels, Plan, Plans, Word
from voiceveil.units import Seconds

_LONGEST_LINE = 80  # letters
_PAUSE = 1.0  # seconds that end a line
_NO_MARKUP = str.maketrans("<>{}", "‹›()")  # SubRip has tags but no way to escape them


def transcript(plans: Plans, speakers: Sequence[Person], form: str) -> str:
    """Surrogates are not marked, so that a name that was missed does not stand out among them."""
    lanes = [list(_said(plan, lane, speakers)) for lane, plan in plans.items()]
    lines = [
        replace(line, text=f"Speaker {speaker}: {line.text}") if len(speakers) > 1 else line
        for line, speaker in heapq.merge(*map(_lines, lanes), key=lambda entry: entry[0].start)
    ]
    if form == "json":
        said = sorted(chain(*lanes), key=lambda entry: entry[0].middle)
        timed = [{"text": w.text, "start": round(w.start, 3), "end": round(w.end, 3), "speaker": n} for w, n in said]
        return json.dumps({"text": " ".join(word.text for word, _ in said), "words": timed}, ensure_ascii=False) + "\n"
    if form == "srt":
        return "".join(
            f"{n}\n{_times(line, ',')}\n{line.text.translate(_NO_MARKUP)}\n\n" for n, line in enumerate(lines, 1)
        )
    if form == "vtt":
        return "WEBVTT\n\n" + "".join(f"{_times(line, '.')}\n{html.escape(line.text, False)}\n\n" for line in lines)
    return "".join(f"{line.text}\n" for line in lines)


def _said(plan: Plan, lane: Channels, speakers: Sequence[Person]) -> Iterator[tuple[Word, int]]:
    """In order, with the number of the speaker whose turn is nearest."""
    edits = (
        Word(e.surrogate or f"[{'removed' if e.kind == 'unheard' else e.kind}]", e.start, e.end) for e in plan.edits
    )
    own = ((n, person) for n, person in enumerate(speakers, 1) if person.channels == tuple(c + 1 for c in lane))
    turns = sorted((start, end, number) for number, person in own for start, end in person.turns) or [(0, 0, 1)]
    for word in sorted([*plan.words, *(part for edit in edits for part in _parts(edit))], key=lambda w: w.middle):
        after = bisect_right(turns, (word.middle,))
        yield (
            word,
            min((max(a - word.middle, word.middle - b), n) for a, b, n in turns[max(0, after - 1) : after + 1])[1],
        )


def _parts(phrase: Word) -> list[Word]:
    """Its words, with even shares of its time."""
    step = (phrase.end - phrase.start) / len(texts := phrase.text.split())
    return [Word(text, phrase.start + n * step, phrase.start + (n + 1) * step) for n, text in enumerate(texts)]


def _lines(words: Iterable[tuple[Word, int]]) -> Iterator[tuple[Word, int]]:
    for speaker, own in groupby(words, lambda entry: entry[1]):
        line = None
        for word, _ in own:
            if line and (
                line.text[-1] in ".?!" or word.start - line.end > _PAUSE or len(line.text + word.text) >= _LONGEST_LINE
            ):
                yield line, speaker
                line = None
            line = Word(f"{line.text} {word.text}", line.start, max(line.end, word.end)) if line else word
        if line:
            yield line, speaker


def _times(line: Word, point: str) -> str:
    def stamp(time: Seconds) -> str:
        seconds, milliseconds = divmod(round(1000 * time), 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"

    return f"{stamp(line.start)} --> {stamp(max(line.end, line.start + 0.001))}"
