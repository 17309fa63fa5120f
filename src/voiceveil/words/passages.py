"""A transcript that came with a recording: its words, and how it is written once the identifiers are replaced."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import LCSseq, Levenshtein

from voiceveil.plan import Passage, Plan, Plans, Word, lanes_for
from voiceveil.speech.lexicon import split_words

_NOTE = re.compile(r"\[[^][]*\]|<[^<>]*>|\{[^{}]*\}")  # such as [laughs] or <unk>
_MOST_PAIRS = 1_000_000
_MARKS = re.compile(r"[.,?!;:]")


def written_words(text: str) -> list[str]:
    return [word for word in _NOTE.sub(" ", text).split() if split_words(word)]


def matches(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of the words that two texts share, whatever their case and punctuation."""
    first, second = (["".join(split_words(word)) for word in words] for words in (one, other))
    a = b = 0
    # The first measure needs little memory for a long text, but passes over lone words, which the second then finds.
    for block in Levenshtein.opcodes(first, second).as_matching_blocks():
        if (block.a - a) * (block.b - b) <= _MOST_PAIRS:
            for inner in LCSseq.opcodes(first[a : block.a], second[b : block.b]).as_matching_blocks():
                yield from ((a + inner.a + step, b + inner.b + step) for step in range(inner.size))
        yield from ((block.a + step, block.b + step) for step in range(block.size))
        a, b = block.a + block.size, block.b + block.size


def as_output_says(passage: Passage, plans: Plans) -> str:
    """The plan's words and surrogates, spelled like the passage. Nothing else of the passage is let through."""
    end = float("inf") if passage.end is None else passage.end
    said = sorted(
        (word for lane in lanes_for(passage, plans) for word in _said(plans[lane], passage.start or 0, end)),
        key=lambda word: word.middle,
    )
    given, words = written_words(passage.text), [part for word in said for part in word.text.split()]
    style = " ".join(given)
    if given and not _MARKS.search(style):
        words = [part for word in words for part in re.findall(r"[\w@'’]+(?:\.\w+)*", word.replace("’", "'"))]
    words = [word.upper() if style.isupper() else word.lower() if style.islower() else word for word in words]
    for place, source in list(matches(words, given)):
        words[place] = given[source]
    return " ".join(words)


def _said(plan: Plan, start: float, end: float) -> list[Word]:
    surrogates = (Word(edit.surrogate, edit.start, edit.end) for edit in plan.edits if edit.surrogate)
    return [*plan.words_between(start, end), *(word for word in surrogates if start <= word.middle < end)]
