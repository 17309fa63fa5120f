"""The vault's plans as the page works on them. A change is on disk before it is confirmed, and can be undone."""

import hashlib
import secrets
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from voiceveil import planfile
from voiceveil.atomic import write_private
from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.reel import Stamp, stamp_of
from voiceveil.jobs.requests import Origin, origin_of
from voiceveil.jobs.shelf import plan_files
from voiceveil.planfile import Stored
from voiceveil.vault import Vault
from voiceveil.words.text import phrase_of

_MOST_UNDONE = 200
_CHANGED = "has been changed since, in another tab or program"

Slot = Path | str  # a plan, or the name of a voice
Change = dict[Slot, tuple[Any, Any]]  # what each held before, and after


class Conflict(VoiceveilError):
    pass


@dataclass(frozen=True, eq=False)
class Sheet:
    """A plan as it was read."""

    path: Path
    text: str
    stored: Stored

    @property
    def version(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]

    @cached_property
    def vocabulary(self) -> set[str]:
        return set(phrase_of(" ".join({word.text for plan in self.stored.plans.values() for word in plan.words})))


class Desk:
    """A recording is known by the first 16 digits of its digest."""

    def __init__(self, vault: Vault, folder: Path) -> None:
        self.vault, self.folder, self.lock, self.changes = vault, folder, threading.RLock(), 0
        self._paths, self._sheets = dict[str, Path](), dict[Path, tuple[Stamp, Sheet]]()
        self._history = OrderedDict[str, Change]()  # in memory alone, since it may hold words too secret to store

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        with closing(Ledger(self.folder)) as ledger:
            yield ledger

    def paths(self) -> dict[str, Path]:
        self._paths = {content: path for path, _, content in plan_files(self.folder)}
        return self._paths

    def sheet(self, content: str) -> Sheet:
        if not (path := self._paths.get(content) or self.paths().get(content)) or not path.exists():
            raise UsageError("the vault has no plan of this recording")
        stamp = [*stamp_of(status := path.stat()), status.st_ino]
        if (known := self._sheets.get(path)) is None or known[0] != stamp:
            known = self._sheets[path] = stamp, Sheet(path, text := planfile.read(path), planfile.parse(text, path))
        return known[1]

    def sheets(self) -> dict[str, Sheet]:
        """All that can be read."""
        found = {}
        for content in self.paths():
            with suppress(UsageError):
                found[content] = self.sheet(content)
        return found

    def origin(self, content: str) -> Origin:
        with self.ledger() as ledger:
            if origin := origin_of(ledger, content):
                return origin
        raise UsageError("the vault does not say where this recording is; scan it again, which keeps its plan")

    def current(self, content: str, version: str) -> Sheet:
        if (sheet := self.sheet(content)).version != version:
            raise Conflict(f"the plan {_CHANGED}. The page now shows it as it is, so make your edit again")
        return sheet

    def save(self, plans: Mapping[Sheet, Stored], draws: Mapping[str, int] | None = None) -> str:
        """In the order given. Gives the key that undoes it."""
        change: Change = {name: (self._held(name), number) for name, number in (draws or {}).items()}
        for sheet, stored in plans.items():
            planfile.parse(text := planfile.text_of(stored), sheet.path)
            change[sheet.path] = sheet.text, text
        return self._make(change)

    def undo(self, key: str) -> str:
        """Gives the key that does it again."""
        if key not in self._history:
            raise UsageError("that edit can no longer be undone")
        return self._make({slot: (after, before) for slot, (before, after) in self._history[key].items()})

    def _held(self, slot: Slot) -> Any:
        if isinstance(slot, Path):
            return planfile.read(slot)
        with self.ledger() as ledger:
            return ledger.get("voice", "", slot)

    def _make(self, change: Change) -> str:
        with self.lock:
            if any(self._held(slot) != before for slot, (before, _) in change.items()):
                raise Conflict(f"the plan or voice {_CHANGED}, so nothing was done")
            with self.ledger() as ledger:
                ledger.put("voice", "", {slot: own[1] for slot, own in change.items() if isinstance(slot, str)})
            for slot, (_, after) in change.items():
                if isinstance(slot, Path):
                    write_private(slot, after)
            self._history[key := secrets.token_hex(8)], self.changes = change, self.changes + 1
            if len(self._history) > _MOST_UNDONE:
                self._history.popitem(last=False)
            return key
