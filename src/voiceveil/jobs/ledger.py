"""The vault's record of what was done, which lets a run go on after any interruption."""

import errno
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from voiceveil.errors import UsageError, VoiceveilError

FILE = "ledger.sqlite"
Kind = Literal[
    "hash",
    "source",
    "output",
    "row",
    "form",
    "manifest",
    "settled",
    "rendering",
    "request",
    "origin",
    "voice",
    "checked",
]
_PATIENCE = 120  # seconds to wait for another run's entry


class Ledger:
    """Entries of JSON, by kind, scope and key. Each change is on disk when its call returns."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / FILE if folder else None
        with self._explained():
            if self._path:
                self._path.touch(0o600)
            self._base = sqlite3.connect(self._path or ":memory:", timeout=_PATIENCE)
            self._base.executescript(
                """PRAGMA secure_delete = ON;
                CREATE TABLE IF NOT EXISTS entries (kind, scope, key, value, PRIMARY KEY (kind, scope, key));"""
            )

    def close(self) -> None:
        self._base.close()

    def scopes(self, kind: Kind) -> list[str]:
        with self._explained():
            found = self._base.execute("SELECT DISTINCT scope FROM entries WHERE kind = ?", (kind,))
            return [os.fsdecode(scope) for (scope,) in found]

    def get(self, kind: Kind, scope: str, key: str) -> Any:
        with self._explained():
            query = "SELECT value FROM entries WHERE kind = ? AND scope = ? AND key = ?"
            found = self._base.execute(query, (kind, os.fsencode(scope), os.fsencode(key))).fetchone()
            return json.loads(found[0]) if found else None

    def entries(self, kind: Kind, scope: str = "") -> dict[str, Any]:
        """The latest last."""
        with self._explained():
            query = "SELECT key, value FROM entries WHERE kind = ? AND scope = ? ORDER BY rowid"
            return {os.fsdecode(k): json.loads(v) for k, v in self._base.execute(query, (kind, os.fsencode(scope)))}

    def put(self, kind: Kind, scope: str, entries: Mapping[str, Any]) -> None:
        rows = ((kind, os.fsencode(scope), os.fsencode(key), json.dumps(value)) for key, value in entries.items())
        with self._explained(), self._base:
            self._base.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

    def drop(self, kind: Kind, scope: str, keys: Iterable[str]) -> None:
        rows = ((kind, os.fsencode(scope), os.fsencode(key)) for key in keys)
        with self._explained(), self._base:
            self._base.executemany("DELETE FROM entries WHERE kind = ? AND scope = ? AND key = ?", rows)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._path)) from error
            raise VoiceveilError(f"{self._path} cannot be used ({error}); check that its disk is not full") from error
        except sqlite3.DatabaseError as error:
            raise UsageError(f"{self._path} is damaged; restore it from a backup") from error
