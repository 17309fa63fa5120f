"""A run's plans: those in the vault that still hold, and new ones for the other recordings."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voiceveil import planfile
from voiceveil.errors import UsageError
from voiceveil.jobs.inputs import Source
from voiceveil.jobs.pool import run_each
from voiceveil.jobs.report import Failure
from voiceveil.plan import Channels, Plans
from voiceveil.planfile import Stored
from voiceveil.settings import Settings
from voiceveil.vault import Vault
from voiceveil.words.find import Known
from voiceveil.words.lists import Lists
from voiceveil.words.numbers import number_words
from voiceveil.words.surrogates import choose, is_secret

if TYPE_CHECKING:
    from voiceveil.pipeline import Pipeline


class Planner:
    def __init__(self, sources: Sequence[Source], vault: Vault, settings: Settings, command: str) -> None:
        """Reads the word lists and the stored plans, so that a mistake in them shows before any work is done."""
        self._sources, self._vault, self._command, self._lists = sources, vault, command, Lists.of(settings)
        self._options, self._keeping = _fingerprint(settings, self._lists), settings.words == "keep"
        self._folder = vault.folder / "plans" if vault.folder and not self._keeping else None
        self._stored: dict[str, Stored] = {}
        self.paths: dict[str, Path] = {}  # by digest
        number_words("en" if self._keeping else settings.language)
        files = sorted(self._folder.glob("[!.]*-*-*.txt")) if self._folder else []
        by_place, by_content = ({path.stem.split("-")[part]: path for path in files} for part in (-2, -1))
        for source in sources if self._folder else []:
            if path := by_content.get(source.digest[:16]):
                self.paths[source.digest] = path
                if (stored := planfile.load(path)).digest != source.digest:
                    raise UsageError(f"the plan {path} is not for {source.path}: its line sha256 differs")
                if self._holds(stored, path):
                    self._stored[source.digest] = stored
            elif (path := by_place.get(_place(source))) and planfile.load(path).edited:
                raise UsageError(f"{source.path} has changed since its plan was edited; move {path} out of the vault")

    def _holds(self, stored: Stored, path: Path) -> bool:
        """A plan that a person made or changed is never dropped for other options without their say."""
        if stored.options == self._options:
            return True
        if not stored.edited and (self._command == "scan" or stored.made_by != "scan"):
            return False
        if self._command == "anonymize" and self._options == _fingerprint(Settings(), Lists()):
            return True
        way = "move it out of the vault" if stored.edited else "scan again with them"
        raise UsageError(f"the plan {path} was made with other options for finding words; leave them out, or {way}")

    @property
    def unplanned(self) -> list[Source]:
        return list({s.digest: s for s in self._sources if s.digest not in self._stored}.values())

    def __call__(
        self, pipeline: "Pipeline | None", progress: Callable[[float], None]
    ) -> tuple[dict[str, Plans], list[Failure]]:
        """Plans by digest, which are also stored. The pipeline is needed if anything is `unplanned`."""
        plans, causes = {digest: stored.plans for digest, stored in self._stored.items()}, {}
        if pipeline and (sources := self.unplanned):
            pipeline.load_hearing()
            drafts = run_each(
                lambda source, advance: pipeline.draft(source.path, self._lists, advance),
                sources,
                pipeline.files_at_once,
                progress,
            )
            plans |= {s.digest: draft for s, draft in zip(sources, drafts, strict=True) if isinstance(draft, dict)}
            causes = {s.digest: cause for s, cause in zip(sources, drafts, strict=True) if isinstance(cause, str)}
        if not self._keeping:
            edited = {digest for digest, old in self._stored.items() if old.edited}
            known = Known((plan for lanes in plans.values() for plan in lanes.values()), self._lists)
            spread = {
                _label(digest, lane): plan if digest in edited else known.spread(plan)
                for digest, lanes in plans.items()
                for lane, plan in lanes.items()
            }
            chosen = choose(spread, self._vault.surrogate_seed)
            plans = {digest: {lane: chosen[_label(digest, lane)] for lane in lanes} for digest, lanes in plans.items()}
            for source in {s.digest: s for s in self._sources if s.digest in plans and s.digest not in edited}.values():
                self._store(source, plans[source.digest])
        return plans, [Failure(s.path, causes[s.digest]) for s in self._sources if s.digest in causes]

    def _store(self, source: Source, plans: Plans) -> None:
        if not self._folder:
            return
        name = f"{source.stem}-{_place(source)}-{source.digest[:16]}.txt"
        plans = {
            lane: replace(plan, edits=[replace(edit, text="") if is_secret(edit) else edit for edit in plan.edits])
            for lane, plan in plans.items()
        }
        old = self._stored.get(source.digest)
        new = old or Stored(plans, str(source.path.resolve()), source.digest, self._command, self._options)
        new = replace(new, plans=plans, made_by="scan" if self._command == "scan" else new.made_by)
        if new != old:
            planfile.save(self.paths.setdefault(source.digest, self._folder / name), new)


def _label(digest: str, lane: Channels) -> str:
    """Seeds the surrogates that depend on their place."""
    return "/".join(map(str, (digest, *lane)))


def _place(source: Source) -> str:
    return hashlib.sha256(os.fsencode(source.path.resolve())).hexdigest()[:10]


def _fingerprint(settings: Settings, lists: Lists) -> str:
    """Part of the stored format."""
    chosen = {name: getattr(settings, name) for name in ("recognizer", "tagger", "language")}
    options = [(name, value) for name, value in chosen.items() if value != getattr(Settings, name)]
    changed = sorted(set(settings.entities) ^ set(Settings.entities))
    return hashlib.sha256(
        json.dumps([options, changed, sorted(lists.always), sorted(lists.never)]).encode()
    ).hexdigest()[:16]
