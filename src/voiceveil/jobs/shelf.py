"""The plans of a run's recordings, in the vault's folder or else in memory."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from voiceveil import planfile
from voiceveil.jobs.sources import Source
from voiceveil.media.read import WHOLE
from voiceveil.plan import Turn
from voiceveil.planfile import Stored


def plan_files(vault: Path) -> list[tuple[Path, str, str]]:
    """Each with the hashes of its recording's place and content."""
    paths = sorted((vault / "plans").glob("[!.]*-*-*.txt"))
    return [(path, path.stem.split("-")[-2], path.stem.split("-")[-1]) for path in paths]


def place_of(path: Path | str, part: str = "") -> str:
    return hashlib.sha256(os.fsencode(path) + part.encode()).hexdigest()[:10]


def _place(source: Source) -> str:
    return place_of(source.reel.path, "" if source.reel.part == WHOLE else repr(source.reel.part))


class Shelf:
    """A plan in the vault is read anew each time, so that memory does not grow with the words of a corpus."""

    def __init__(self, vault: Path | None) -> None:
        self._vault, self._held = vault, dict[str, Stored]()
        files = plan_files(vault) if vault else []
        self._by_place = {place: path for path, place, _ in files}
        self._by_content = {content: path for path, _, content in files}

    def path(self, source: Source) -> Path | None:
        return self._by_content.get(source.digest[:16])

    def former(self, source: Source) -> Path | None:
        """The plan of what was in its place."""
        return self._by_place.get(_place(source))

    def turns(self, source: Source) -> list[Turn]:
        """Those that a person has corrected."""
        return list(planfile.turns_in(path)) if (path := self.path(source)) else []

    def get(self, source: Source) -> Stored:
        return planfile.load(path) if (path := self.path(source)) else self._held[source.digest]

    def put(self, source: Source, stored: Stored) -> None:
        from voiceveil.words.surrogates import without_secrets  # slow to load, and a run may keep all words

        plans = without_secrets(stored.plans)
        if self._vault:
            new = self._vault / "plans" / f"{source.stem}-{_place(source)}-{source.digest[:16]}.txt"
            planfile.save(self.path(source) or new, replace(stored, plans=plans))
            self._by_content.setdefault(source.digest[:16], new)
        else:
            self._held[source.digest] = replace(stored, plans=plans)
