"""Deciding, before any audio is touched, where each output goes and whose voice it gets."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.inputs import Listing, RealPaths, list_inputs
from voiceveil.jobs.labels import given_turns, listed_speakers
from voiceveil.jobs.layout import Layout, Sheet, by_utterance
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.report import Failure
from voiceveil.jobs.shelf import Shelf
from voiceveil.jobs.sources import Source, find_sources, withdrawal
from voiceveil.media.formats import FORMATS, extension
from voiceveil.media.output import Plain
from voiceveil.media.sets.kinds import is_manifest
from voiceveil.plan import Turn
from voiceveil.settings import MOST_SPEAKERS, Kept, Settings
from voiceveil.vault import Vault, default_folder


@dataclass(frozen=True, slots=True)
class Task:
    source: Source
    target: str  # a real path
    name: str  # from the output folder
    label: str | None  # of its speaker, from a data set
    turns: list[Turn] | None
    plain: Plain | None
    sheet: Sheet | None
    given: tuple[str | None, list[Turn] | None]  # the label and turns, before a plan corrected them

    @property
    def labels(self) -> set[str]:
        return {self.label} if self.label else {turn.speaker for turn in self.turns or []}


@dataclass(frozen=True)
class Destination:
    output: Path  # as given
    is_file: bool
    format: str | None
    vault: Vault

    @classmethod
    def of(cls, inputs: Sequence[Path], output: Path, settings: Settings) -> Destination:
        single = len(inputs) == 1 and not inputs[0].is_dir() and not is_manifest(inputs[0])
        to_file = single and bool(output.suffix) and not output.is_dir()
        form = _format(settings.format, output if to_file else None)
        if not to_file and output.exists() and not output.is_dir():
            raise UsageError(f"{output} is a file, but the output has to be a folder")
        return cls(output, to_file, form, _vault(settings.vault, output, single))

    @property
    def scope(self) -> str:
        """Its real path."""
        return RealPaths().beside(self.output) if self.is_file else os.path.realpath(self.output)

    @property
    def folder(self) -> Path:
        return self.output.parent if self.is_file else self.output


def transcript_of(target: str, form: str | None) -> str | None:
    return form and f"{target.rpartition('.')[0]}.{form}"


def plan_tasks(
    inputs: Sequence[Path], to: Destination, ledger: Ledger, settings: Settings
) -> tuple[Listing, list[Task], list[Failure]]:
    inside, withdrawn = os.path.join(to.scope, ""), to.vault.withdrawn()
    own = {path for path in to.vault.sources() if path.startswith(inside)} | ledger.entries("manifest", to.scope).keys()
    listing = list_inputs(inputs, own)
    listing = by_utterance(listing) if settings.challenge else listing
    layout, real, folder = Layout(listing, to.vault, settings, to.format), RealPaths(), str(to.folder)
    sources, failures = find_sources(listing, ledger, withdrawn)
    listed = settings.voices == "per-speaker" and settings.voice != "keep"
    rttm, tasks = given_turns(sources, Path(settings.rttm)) if settings.rttm else None, []
    shelf = Shelf(to.vault.folder if settings.words != "keep" else None)
    for number, source in enumerate(sources):
        corrected = shelf.turns(source)
        label, turns = listed_speakers(source, bool(settings.keep_speaker)) if listed else (None, None)
        try:
            if rttm:
                if not (turns := rttm[number]):
                    raise VoiceveilError(f"{settings.rttm} has no turns for it")
                label = None
            given = label, turns
            label, turns = (None, corrected) if corrected else (label, turns)
            if len(labels := {turn.speaker for turn in turns or []}) > MOST_SPEAKERS:
                raise VoiceveilError(f"it is given more than the limit of {MOST_SPEAKERS} speakers")
            if cause := withdrawal(labels, withdrawn):
                raise VoiceveilError(cause)
            target = real.beside(f"{folder}{os.sep}{(name := to.output.name if to.is_file else layout.name(source))}")
            if not to.is_file and not target.startswith(inside):
                raise VoiceveilError("a link would lead its output out of the output folder")
        except VoiceveilError as error:
            failures.append(Failure(source.given.shown, str(error)))
            continue
        sheet = None if to.is_file else layout.sheets.get(source.given.dataset)
        tasks.append(Task(source, target, name, label, turns, layout.plain(source), sheet, given))
    _check_kept(settings.kept, tasks)
    _refuse_overwrites(tasks, listing, to, settings)
    return listing, tasks, failures


def _format(asked: str | None, file: Path | None) -> str | None:
    form = asked and asked.lower().removeprefix(".")
    if file:
        if form and form != extension(file):
            raise UsageError(f"the format {form} disagrees with the output's name, {file.name}")
        form = extension(file)
    if form is not None and form not in FORMATS:
        raise UsageError(f"cannot write the format {form}; choose one of: {', '.join(FORMATS)}")
    return form


def _vault(asked: Path | str | None, output: Path, single: bool) -> Vault:
    if asked is None and single:
        return Vault()
    folder = default_folder(output) if asked is None else Path(asked)
    if folder.resolve().is_relative_to(output.resolve()) or output.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"the vault {folder} is private, so it and the output {output} must not hold one another")
    return Vault.open(folder)


def _check_kept(kept: Kept, tasks: list[Task]) -> None:
    if kept.times and len(tasks) > 1:
        raise UsageError("a time points to a speaker in one recording only; for several, use labels or a channel")
    if tasks and kept.labels and (unknown := set(kept.labels) - {label for task in tasks for label in task.labels}):
        raise UsageError(
            f"no speaker is labelled {min(unknown)} in --rttm or the data set. "
            "--keep-speaker also takes a time at which they speak, such as 0:12, or a channel, such as channel1"
        )


def _identities(paths: Iterable[Path | str]) -> dict[tuple[int, int], Path | str]:
    """Of those that exist. Links and spellings of one file have the same."""
    found = {}
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(path)
            found[status.st_dev, status.st_ino] = path
    return found


def _refuse_overwrites(tasks: list[Task], listing: Listing, to: Destination, settings: Settings) -> None:
    claimed: dict[str, Task] = {}
    outputs = [(t, path) for t in tasks for path in (t.target, transcript_of(t.target, settings.transcript)) if path]
    for task, path in outputs:
        # Case-folded, since the output may be copied to a disk that ignores case.
        if (other := claimed.setdefault(path.casefold(), task)) is not task:
            first, second = other.source.given.shown, task.source.given.shown
            raise UsageError(f"{first} and {second} would both become {path}; let them get new names")
    written: list[Path | str] = [path for _, path in outputs]
    folders = {to.output / task.sheet.folder for task in tasks if task.sheet}
    if taken := _identities(folders).keys() & _identities(own.manifest.parent for own in listing.datasets).keys():
        raise UsageError(f"the manifests in {_identities(folders)[min(taken)]} would overwrite an input")
    if summary := settings.summary and Path(settings.summary).resolve():
        private = to.vault.folder and summary.is_relative_to(to.vault.folder.resolve()) and summary.exists()
        manifest = summary.parent in {folder.resolve() for folder in folders} and is_manifest(summary)
        if summary.is_dir() or str(summary).casefold() in claimed or manifest or (private and not _is_summary(summary)):
            raise UsageError(f"the summary {settings.summary} would overwrite an output, a folder or part of the vault")
        written.append(settings.summary)
    if present := _identities(written):
        others = [Path(path) for path in (settings.always, settings.never, settings.rttm) if path]
        others += [file for path in others if path.is_dir() for file in path.iterdir()]
        others += [file for own in listing.datasets for file in (own.manifest, *own.others)]
        if taken := present.keys() & _identities([*(given.entry.path for given in listing.inputs), *others]).keys():
            raise UsageError(f"the output {present[min(taken)]} would overwrite an input")


def _is_summary(path: Path) -> bool:
    return path.suffix != ".sqlite" and b"\nMethods: The audio (" in path.read_bytes()
