"""The user's lists of words to remove always, and never."""

import re
from dataclasses import dataclass
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.settings import Settings
from voiceveil.words.text import Phrase, phrase_of, vocabulary

MOST_BYTES = 5_000_000
_HEADINGS = vocabulary(
    """name names surname surnames forename firstname lastname nickname nicknames word words term terms phrase phrases
    participant participants people places organization organizations organisation organisations always never"""
)
_ALSO_IN_HEADINGS = vocabulary("first last full given family middle place town city address phone email id notes")


@dataclass(frozen=True)
class Lists:
    always: frozenset[Phrase] = frozenset()
    never: frozenset[Phrase] = frozenset()

    @classmethod
    def of(cls, settings: Settings) -> "Lists":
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
    rows = [list(filter(None, map(phrase_of, re.split(r"[,;\t|]", line)))) for line in lines]
    if not (entries := frozenset(entry for row in rows if not _is_heading(row) for entry in row)):
        raise UsageError(f"the word list {path} holds no words")
    return entries


def _is_heading(row: list[Phrase]) -> bool:
    """Such as "Name" or "first, last". By itself, "Last" may be someone."""
    words = [word for entry in row for word in entry]
    return set(words) <= _HEADINGS | _ALSO_IN_HEADINGS and (len(words) > 1 or set(words) <= _HEADINGS)
