"""Deciding, before any audio is touched, where each output goes and whose voice it gets."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.inputs import Source, find_sources
from voiceveil.jobs.labels import given_turns, listed_speakers
from voiceveil.jobs.report import Failure
from voiceveil.media.audiofolder import METADATA
from voiceveil.media.formats import FORMATS, extension
from voiceveil.media.picture import picture_codec
from voiceveil.plan import Turn
from voiceveil.settings import Kept, Settings
from voiceveil.vault import Vault, default_folder


@dataclass(frozen=True)
class Task:
    source: Source
    target: Path
    transcript: Path | None
    label: str | None  # of its speaker, from a table
    turns: list[Turn] | None

    @property
    def labels(self) -> set[str]:
        return {self.label} if self.label else {turn.speaker for turn in self.turns or []}


def plan_tasks(inputs: Sequence[Path], output: Path, settings: Settings) -> tuple[Vault, list[Task], list[Failure]]:
    single = len(inputs) == 1 and not inputs[0].is_dir()
    to_file = single and bool(output.suffix) and not output.is_dir()
    form = _format(settings.format, output if to_file else None)
    if not to_file and output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, but the output has to be a folder")
    vault = _vault(settings.vault, output, single)
    inside = output.resolve()
    sources, failures = find_sources(inputs, {path for path in vault.sources() if path.is_relative_to(inside)})
    names = [] if to_file else _names(sources, form, vault, settings)
    targets = [output] * len(sources) if to_file else [output / name for name in names]
    transcripts = [target.with_suffix(f".{settings.transcript}") if settings.transcript else None for target in targets]
    listed = settings.voices == "per-speaker" and settings.voice != "keep" and not settings.rttm
    labels = listed_speakers(sources) if listed else [None] * len(sources)
    turns = given_turns(sources, Path(settings.rttm)) if settings.rttm else [None] * len(sources)
    tasks = [Task(*fields) for fields in zip(sources, targets, transcripts, labels, turns, strict=True)]
    if settings.rttm:
        failures += [Failure(t.source.path, f"{settings.rttm} has no turns for it") for t in tasks if not t.turns]
        tasks = [task for task in tasks if task.turns]
    _check_kept(settings.kept, tasks)
    others = [Path(path) for path in (settings.always, settings.never, settings.rttm) if path]
    others += {folder / METADATA for source in sources for folder in source.path.parents[: len(source.name.parts)]}
    _refuse_overwrites(tasks, [*(failure.source for failure in failures), *others], settings.summary)
    return vault, tasks, failures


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


def _names(sources: list[Source], form: str | None, vault: Vault, settings: Settings) -> list[Path]:
    names, copies = [], Counter[str]()
    for source in sources:
        ending = form or _own_format(source.path, settings.keep_video)
        label = f"{source.digest}/{source.path.name}"
        copies[label] += 1
        name = source.name if settings.keep_names else Path(vault.new_name(f"{label}/{copies[label]}"))
        names.append(name if extension(name) == ending else name.with_suffix(f".{ending}"))
    return names


def _own_format(source: Path, keep_video: bool) -> str:
    own = extension(source) if extension(source) in FORMATS else "wav"
    with suppress(VoiceveilError):  # it fails by itself when its turn comes
        if keep_video and not FORMATS[own].video and picture_codec(source):
            return "mkv"
    return own


def _check_kept(kept: Kept, tasks: list[Task]) -> None:
    if kept.times and len(tasks) > 1:
        raise UsageError("a time points to a speaker in one recording only; for several, use labels or a channel")
    if tasks and (unknown := set(kept.labels).difference(*(task.labels for task in tasks))):
        raise UsageError(
            f"no speaker is labelled {min(unknown)} in --rttm or {METADATA}. "
            "--keep-speaker also takes a time at which they speak, such as 0:12, or a channel, such as channel1"
        )


def _refuse_overwrites(tasks: list[Task], other_inputs: list[Path], summary: Path | str | None) -> None:
    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    protected = {
        identity(path) for path in (*(task.source.path for task in tasks), *filter(os.path.exists, other_inputs))
    }
    claimed: dict[str, Task] = {}
    outputs = [(task, target) for task in tasks for target in (task.target, task.transcript) if target]
    if summary and (path := Path(summary).resolve()):
        taken = path.is_dir() or path in {target.resolve() for _, target in outputs}
        if taken or (path.exists() and identity(path) in protected):
            raise UsageError(f"the summary {summary} would overwrite an input, an output or a folder")
    for task, target in outputs:
        if target.exists() and identity(target) in protected:
            raise UsageError(f"the output {target} would overwrite an input")
        # Case-folded, since the output may be copied to a disk that ignores case.
        if (other := claimed.setdefault(str(target).casefold(), task)) is not task:
            raise UsageError(
                f"{other.source.path} and {task.source.path} would both become {target}; let them get new names"
            )
