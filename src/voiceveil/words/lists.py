"""The user's lists of words to remove always, and never."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.settings import Settings
from voiceveil.speech.lexicon import is_ordinary
from voiceveil.words.text import Phrase, phrase_of, vocabulary

MOST_BYTES = 5_000_000
_HEADINGS = vocabulary(
    """name names surname surnames forename firstname lastname nickname nicknames word words term terms phrase phrases
    participant participants people places organization organizations organisation organisations always never"""
)
_NOTES = vocabulary("note notes remark remarks comment comments status reason")
_ALSO_IN_HEADINGS = _NOTES | vocabulary("first last full given family middle place town city address phone email id")
_IN_TITLES = vocabulary("report list export exported generated updated sheet")


@dataclass(frozen=True)
class Lists:
    always: frozenset[Phrase] = frozenset()
    never: frozenset[Phrase] = frozenset()

    @classmethod
    def of(cls, settings: Settings) -> Lists:
        always, never = (_read(Path(path)) if path else frozenset() for path in (settings.always, settings.never))
        if both := always & never:
            raise UsageError(f"{settings.always} and {settings.never} disagree: {len(both)} of the entries are in both")
        return cls(always, never)


def _read(path: Path) -> frozenset[Phrase]:
    """Entries end at a line break, comma, semicolon, tab or bar."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"the word list {path} is larger than the limit of {MOST_BYTES // 10**6} MB")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError:
        raise UsageError(f"the word list {path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise UsageError(f"the word list {path} cannot be read ({error.strerror})") from error
    lines = re.sub(r"\Asep=.\n", "", text).splitlines()
    rows = [list(map(phrase_of, re.split(r"[,;\t|]", line))) for line in lines if not line.startswith("# ")]
    if not (entries := frozenset(_entries([row for row in rows if any(row)]))):
        raise UsageError(f"the word list {path} holds no words")
    return entries


def _entries(rows: list[list[Phrase]]) -> Iterator[Phrase]:
    """A cell is passed over only if it is plainly a heading, a title or a note, since a lost name would be a leak."""
    first, heading = next((number for number, row in enumerate(rows) if _is_heading(row)), 0), list[Phrase]()
    for number, row in enumerate(rows):
        if _is_heading(row):
            heading = row
        elif number >= first or _IN_TITLES.isdisjoint(word for cell in row for word in cell):
            for place, cell in enumerate(row):
                noted = len(row) == len(heading) and not _NOTES.isdisjoint(heading[place])
                if cell and not (noted and all(map(is_ordinary, cell))):
                    yield cell


def _is_heading(row: list[Phrase]) -> bool:
    """Such as "Name" or "first, last". By itself, "Last" may be someone."""
    words = [word for entry in row for word in entry]
    return set(words) <= _HEADINGS | _ALSO_IN_HEADINGS and (len(words) > 1 or set(words) <= _HEADINGS)
