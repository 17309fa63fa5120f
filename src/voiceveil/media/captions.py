"""The transcript of an output, as plain text, subtitles or JSON."""

import html
import json
from collections.abc import Iterator

from voiceveil.plan import Plan, Word
from voiceveil.units import Seconds

_LONGEST_LINE = 80  # letters
_PAUSE = 1.0  # seconds that end a line
_NO_MARKUP = str.maketrans("<>{}", "‹›()")  # SubRip has tags but no way to escape them


def transcript(plan: Plan, form: str) -> str:
    """Surrogates are not marked, so that a name that was missed does not stand out among them."""
    edits = (
        Word(e.surrogate or f"[{'removed' if e.kind == 'unheard' else e.kind}]", e.start, e.end) for e in plan.edits
    )
    words = sorted([*plan.words, *(part for edit in edits for part in _parts(edit))], key=lambda word: word.middle)
    lines = list(_lines(words))
    if form == "json":
        timed = [{"text": word.text, "start": round(word.start, 3), "end": round(word.end, 3)} for word in words]
        return json.dumps({"text": " ".join(word.text for word in words), "words": timed}, ensure_ascii=False) + "\n"
    if form == "srt":
        return "".join(
            f"{n}\n{_times(line, ',')}\n{line.text.translate(_NO_MARKUP)}\n\n" for n, line in enumerate(lines, 1)
        )
    if form == "vtt":
        return "WEBVTT\n\n" + "".join(f"{_times(line, '.')}\n{html.escape(line.text, False)}\n\n" for line in lines)
    return "".join(f"{line.text}\n" for line in lines)


def _parts(phrase: Word) -> list[Word]:
    """Its words, with even shares of its time."""
    step = (phrase.end - phrase.start) / len(texts := phrase.text.split())
    return [Word(text, phrase.start + n * step, phrase.start + (n + 1) * step) for n, text in enumerate(texts)]


def _lines(words: list[Word]) -> Iterator[Word]:
    line = None
    for word in words:
        if line and (
            line.text[-1] in ".?!" or word.start - line.end > _PAUSE or len(line.text + word.text) >= _LONGEST_LINE
        ):
            yield line
            line = None
        line = Word(f"{line.text} {word.text}", line.start, max(line.end, word.end)) if line else word
    if line:
        yield line


def _times(line: Word, point: str) -> str:
    def stamp(time: Seconds) -> str:
        seconds, milliseconds = divmod(round(1000 * time), 1000)
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"

    return f"{stamp(line.start)} --> {stamp(max(line.end, line.start + 0.001))}"
