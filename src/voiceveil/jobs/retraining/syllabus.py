"""Deciding, before any audio is heard, which utterances each task trains and is tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from voiceveil.audit.corpus import Labels
from voiceveil.errors import UsageError
from voiceveil.jobs.auditing.cuts import Cut, labels_of
from voiceveil.jobs.auditing.pairing import Pair, paired_in
from voiceveil.jobs.inputs import list_inputs
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.recipe import mark
from voiceveil.jobs.report import Failure
from voiceveil.jobs.sources import Source, find_sources
from voiceveil.media.sets.model import Utterance
from voiceveil.settings import names_in
from voiceveil.utility.options import FOLDS, TASKS, UtilitySettings
from voiceveil.vault import Vault
from voiceveil.wording import counted


@dataclass(frozen=True)
class Item:
    """A recording's utterances, in order of time. One that runs to the end has an end of 0."""

    source: Source
    owner: str  # the digest of the original, under which the vault keeps all that is made of it
    cuts: list[Cut]
    labels: list[Labels]

    @cached_property
    def mark(self) -> str:
        return mark(self.source.digest, self.cuts, [(own.text, own.speaker, own.emotion) for own in self.labels])


@dataclass(frozen=True)
class Syllabus:
    originals: list[Item]
    outputs: list[Item]  # one for each
    tests: list[Item]
    tasks: list[str]
    failures: list[Failure]
    notes: list[str]


def serves(labels: Labels, task: str) -> bool:
    return bool(labels.emotion and labels.speaker) if task == "ser" else bool((labels.text or "").strip())


def _in_order(source: Source) -> list[tuple[int, Utterance]]:
    return sorted(enumerate(source.given.entry.utterances), key=lambda own: (own[1].start or 0, list(own[1].channels)))


def _item(source: Source) -> Item:
    cuts = [Cut(max(one.start or 0, 0), one.end or 0, one.channels, 1, n, True) for n, one in _in_order(source)]
    return Item(source, source.digest, cuts, [labels_of(0, source, own) for own in cuts])


def _output(pair: Pair, original: Item) -> Item:
    """With its own manifest's times and words if it has them, since identifiers may have been replaced."""
    own = _item(pair.output)
    if len(own.cuts) != len(original.cuts) or all(one.text is None for one in own.labels):
        return replace(original, source=pair.output)
    labels = [replace(old, text=new.text) for old, new in zip(original.labels, own.labels, strict=True)]
    return Item(pair.output, original.owner, own.cuts, labels)


def _obstacle(task: str, labels: Sequence[Labels], tests: Sequence[Item] | None) -> str:
    own = [one for one in labels if serves(one, task)]
    if task == "ser":
        few = len({one.emotion for one in own}) < 2 or len({one.speaker for one in own}) < FOLDS
        return f"ORIGINAL needs the columns emotion and speaker, with {FOLDS} speakers and 2 emotions" * few
    if not own:
        return "ORIGINAL needs a manifest with transcripts"
    if tests is None:
        return "give --test, a data set of real speech with transcripts"
    return "the test speech needs a manifest with transcripts" * (not tests)


def _tests(path: Path, originals: Sequence[Item], vault: Vault, ledger: Ledger, most: int) -> tuple[list[Item], list]:
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    if len((listing := list_inputs([path])).inputs) > most:
        raise UsageError(f"{path} holds more than the limit of {most} recordings")
    sources, failures = find_sources(listing, ledger, vault.withdrawn())
    trained = {own.owner for own in originals}
    if twice := [own for own in sources if own.digest in trained]:
        raise UsageError(f"{twice[0].given.shown} is both trained and tested on")
    return [own for own in map(_item, sources) if any(serves(one, "asr") for one in own.labels)], failures


def syllabus(original: Path, anonymized: Path, settings: UtilitySettings, vault: Vault, ledger: Ledger) -> Syllabus:
    paired = paired_in(vault, ledger, most := settings.sizes.most_utterances, original, anonymized)
    originals = [_item(own.source) for own in paired.pairs]
    outputs, labels = (
        list(map(_output, paired.pairs, originals, strict=True)),
        [one for own in originals for one in own.labels],
    )
    tests, failures = _tests(Path(settings.test), originals, vault, ledger, most) if settings.test else ([], [])
    asked = names_in(settings.tasks)
    obstacles = {
        own: _obstacle(own, labels, tests if settings.test else None) for own in TASKS if own in (asked or TASKS)
    }
    lacking = [f"For {task}, {cause}." for task, cause in obstacles.items() if cause]
    if len(lacking) >= (1 if asked else len(TASKS)):
        raise UsageError(" ".join(["nothing was trained.", *lacking]))
    notes = [f"Not trained. {own}" for own in lacking]
    if paired.lacking:
        notes.append(f"Left out of both corpora, for want of an output: {counted(paired.lacking, 'original')}.")
    if {one.speaker for own in tests for one in own.labels} & {one.speaker for one in labels} - {None}:
        notes.append("Some of the test speakers are in the original too, which favours the original.")
    tasks = [task for task, cause in obstacles.items() if not cause]
    return Syllabus(originals, outputs, tests, tasks, [*paired.failures, *failures], notes)
