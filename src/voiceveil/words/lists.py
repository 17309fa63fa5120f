"""The user's lists of words to remove always, and never."""

import re
from dataclasses import dataclass
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.settings import Settings
from voiceveil.words.text import Phrase, phrase_of

MOST_BYTES = 5_000_000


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
    if not (entries := frozenset(filter(None, map(phrase_of, re.split(r"[\n,;\t|]", text))))):
        raise UsageError(f"the word list {path} holds no words")
    return entries
