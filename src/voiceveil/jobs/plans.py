"""A run's plans: those in the vault that still hold, and new ones for the other recordings.

A draft is stored as soon as it is heard. When all are, each gains what the others found, and only then are surrogates
drawn. A run that is killed at any of these steps goes on from there.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from voiceveil import planfile
from voiceveil.errors import UsageError
from voiceveil.jobs import work
from voiceveil.jobs.crew import Crew, Job
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.recipe import local_model, mark
from voiceveil.jobs.shelf import Shelf
from voiceveil.jobs.sources import Source
from voiceveil.plan import Plan, Plans
from voiceveil.planfile import Stored
from voiceveil.settings import Settings
from voiceveil.vault import Vault
from voiceveil.words.find import Known
from voiceveil.words.lists import Lists
from voiceveil.words.numbers import number_words
from voiceveil.words.surrogates import choose, label_of, outline, without_secrets


class Planner:
    def __init__(
        self, sources: Sequence[Source], vault: Vault, ledger: Ledger, settings: Settings, command: str
    ) -> None:
        """Reads the word lists and the stored plans, so that a mistake in them shows before any work is done."""
        self._vault, self._ledger, self._command, self._lists = vault, ledger, command, Lists.of(settings)
        self._options, self.shelf = _fingerprint(settings, self._lists), Shelf(vault.folder)
        self._models = local_model(settings.recognizer) + local_model(settings.tagger)
        self._sources: dict[str, Source] = {}
        for source in sources:
            if source.digest not in self._sources or (source.passages and not self._sources[source.digest].passages):
                self._sources[source.digest] = source
        self._outlines: dict[str, Plans] = {}  # with the secret words, which only memory holds
        self._edited: dict[str, str] = {}  # with their checksums as they were read
        self._claimed: set[str] = set()  # by this scan, from a run that made them in passing
        self.checksums: dict[str, str] = {}
        number_words(settings.language)
        for digest, source in self._sources.items():
            if path := self.shelf.path(source):
                if (stored := planfile.load(path)).digest != digest:
                    raise UsageError(f"the plan {path} is not for {source.given.shown}: its line sha256 differs")
                if self._holds(stored, path, source):
                    self._note(digest, stored.plans)
                    self._edited |= {digest: planfile.checksum(stored.plans)} if stored.edited else {}
                    self._claimed |= {digest} if command == "scan" != stored.made_by and not stored.edited else set()
            elif (path := self.shelf.former(source)) and planfile.load(path).edited:
                raise UsageError(
                    f"{source.given.shown} has changed since its plan was edited; move {path} out of the vault"
                )
        forgetful = [
            digest
            for digest, plans in self._outlines.items()
            if digest not in self._edited and any(edit.forgotten for plan in plans.values() for edit in plan.edits)
        ]
        self.unplanned = [digest for digest in self._sources if digest not in self._outlines] + forgetful

    def _given(self, source: Source) -> str:
        """Of what a plan goes by besides the options: a transcript, and models in folders."""
        return mark(source.passages, self._models) if source.passages or self._models else ""

    def _holds(self, stored: Stored, path: Path, source: Source) -> bool:
        """A plan that a person made or changed is never dropped for other options without their say."""
        options, _, given = stored.options.partition("+")
        current = stored.edited or self._given(source) in ("", given)
        if options == self._options:
            return current
        if not stored.edited and (self._command == "scan" or stored.made_by != "scan"):
            return False
        if self._command == "anonymize" and self._options == _fingerprint(Settings(), Lists()):
            return True
        way = "move it out of the vault" if stored.edited else "scan again with them"
        raise UsageError(f"the plan {path} was made with other options for finding words; leave them out, or {way}")

    def _note(self, digest: str, plans: Plans) -> None:
        self._outlines[digest] = {lane: outline(plan) for lane, plan in plans.items()}
        self.checksums[digest] = planfile.checksum(without_secrets(plans))

    def plans(self, source: Source) -> Plans:
        """As they now stand."""
        return self._whole(source.digest, self.shelf.get(source))

    def outline(self, source: Source) -> Plans:
        """With the edits, and few of the words."""
        return self._outlines[source.digest]

    def _whole(self, digest: str, stored: Stored) -> Plans:
        """The stored words with the edits in memory. If a person has changed the plan since, it is theirs."""
        if stored.edited and planfile.checksum(stored.plans) != self._edited.get(digest):
            return stored.plans
        return {lane: replace(plan, edits=self._outlines[digest][lane].edits) for lane, plan in stored.plans.items()}

    def __call__(self, crew: Crew, progress: Callable[[float], None]) -> dict[str, str]:
        """Completes and stores the plans. Gives the cause for each recording that gets none, by digest."""
        causes = self._hear(crew, progress)
        if self._state() not in self._ledger.entries("settled") or self._claimed:
            known = Known((plan for plans in self._outlines.values() for plan in plans.values()), self._lists)
            for digest in sorted(self._outlines.keys() - self._edited.keys()):
                self._change(digest, lambda plans: {lane: known.spread(plan) for lane, plan in plans.items()})
        self._draw()
        self._ledger.put("settled", "", {self._state(): True})
        return causes

    def _state(self) -> str:
        """Spreading names a second time could find their near-spellings' near-spellings, and so outdate outputs."""
        return mark(sorted(self.checksums.items()), self._options)

    def _hear(self, crew: Crew, progress: Callable[[float], None]) -> dict[str, str]:
        def job(number: int) -> Job:
            source = self._sources[self.unplanned[number]]
            if source.digest in self._outlines:
                return work.recall, (source.reel, self.outline(source))
            return work.draft, (source.reel, source.passages)

        causes, crew.lists = {}, self._lists
        for number, plans in crew.run(len(self.unplanned), job, progress):
            source = self._sources[digest := self.unplanned[number]]
            if isinstance(plans, str):
                causes[digest] = plans
                self._outlines.pop(digest, None)
                self.checksums.pop(digest, None)
            elif digest in self._outlines:
                self._outlines[digest] = plans
            else:
                options = "+".join(filter(None, (self._options, self._given(source))))
                self.shelf.put(source, Stored(plans, source.reel.path, digest, self._command, options))
                self._note(digest, plans)
        return causes

    def _change(self, digest: str, change: Callable[[Plans], Plans], always: bool = False) -> None:
        stored = self.shelf.get(source := self._sources[digest])
        if stored.edited:  # while this run was under way
            self._note(digest, stored.plans)
            return
        if (new := change(old := self._whole(digest, stored))) != old or always or digest in self._claimed:
            made_by = "scan" if self._command == "scan" else stored.made_by
            self.shelf.put(source, replace(stored, plans=new, made_by=made_by))
            self._note(digest, new)
            self._claimed.discard(digest)

    def _draw(self) -> None:
        lanes = {label_of(digest, lane): plan for digest, own in self._outlines.items() for lane, plan in own.items()}
        if not (undrawn := [digest for digest, own in self._outlines.items() if _lack_surrogates(own.values())]):
            return
        chosen = choose(lanes, self._vault.surrogate_seed)
        for digest in undrawn:
            self._outlines[digest] = {lane: chosen[label_of(digest, lane)] for lane in self._outlines[digest]}
            if digest not in self._edited:
                self._change(digest, lambda plans: plans, always=True)


def _lack_surrogates(plans: Iterable[Plan]) -> bool:
    return any(edit.surrogate is None for plan in plans for edit in plan.edits)


def _fingerprint(settings: Settings, lists: Lists) -> str:
    """Part of the stored format."""
    chosen = {name: getattr(settings, name) for name in ("recognizer", "tagger", "language")}
    options = [(name, value) for name, value in chosen.items() if value != getattr(Settings, name)]
    changed = sorted(set(settings.entities) ^ set(Settings.entities))
    return hashlib.sha256(
        json.dumps([options, changed, sorted(lists.always), sorted(lists.never)]).encode()
    ).hexdigest()[:16]
