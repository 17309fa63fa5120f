"""Deciding, before any audio is touched, where each output goes and whose voice it gets."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.jobs.inputs import Source, find_sources
from voiceveil.jobs.report import Failure
from voiceveil.media.audiofolder import METADATA, read_speakers
from voiceveil.media.formats import FORMATS, extension
from voiceveil.settings import Settings, Voices
from voiceveil.vault import Vault, default_folder


@dataclass(frozen=True)
class Task:
    source: Source
    target: Path
    speaker: str  # tasks with the same label get the same voice
    transcript: Path | None


def plan_tasks(inputs: Sequence[Path], output: Path, settings: Settings) -> tuple[Vault, list[Task], list[Failure]]:
    single = len(inputs) == 1 and not inputs[0].is_dir()
    to_file = single and bool(output.suffix) and not output.is_dir()
    form = _format(settings.format, output if to_file else None)
    if not to_file and output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file, but the output has to be a folder")
    vault = _vault(settings.vault, output, single)
    inside = output.resolve()
    sources, failures = find_sources(inputs, {path for path in vault.sources() if path.is_relative_to(inside)})
    targets = (
        [output] * len(sources) if to_file else [output / n for n in _names(sources, form, vault, settings.keep_names)]
    )
    speakers = _speakers(sources, settings.voices)
    transcripts = [target.with_suffix(f".{settings.transcript}") if settings.transcript else None for target in targets]
    tasks = [Task(*fields) for fields in zip(sources, targets, speakers, transcripts, strict=True)]
    lists = [Path(path) for path in (settings.always, settings.never) if path]
    _refuse_overwrites(tasks, [*(failure.source for failure in failures), *lists])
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


def _names(sources: list[Source], form: str | None, vault: Vault, keep: bool) -> list[Path]:
    names, copies = [], Counter[str]()
    for source in sources:
        ending = form or (extension(source.path) if extension(source.path) in FORMATS else "wav")
        label = f"{source.digest}/{source.path.name}"
        copies[label] += 1
        name = source.name if keep else Path(vault.new_name(f"{label}/{copies[label]}"))
        names.append(name if extension(name) == ending else name.with_suffix(f".{ending}"))
    return names


def _speakers(sources: list[Source], voices: Voices) -> list[str]:
    if voices == "one":
        return ["one"] * len(sources)
    table_in = cache(lambda folder: read_speakers(folder / METADATA) if (folder / METADATA).is_file() else {})
    listed = [_listed_speaker(source, table_in) if voices == "per-speaker" else None for source in sources]
    return [
        f"speaker/{name}" if name else f"file/{source.digest}" for source, name in zip(sources, listed, strict=True)
    ]


def _listed_speaker(source: Source, table_in: Callable[[Path], dict[str, str]]) -> str | None:
    """From the nearest table between the file and the folder that was named."""
    for folder in source.path.parents[: len(source.name.parts)]:
        if speaker := table_in(folder).get(source.path.relative_to(folder).as_posix().casefold()):
            return speaker
    return None


def _refuse_overwrites(tasks: list[Task], other_inputs: list[Path]) -> None:
    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    protected = {
        identity(path) for path in (*(task.source.path for task in tasks), *filter(os.path.exists, other_inputs))
    }
    claimed: dict[str, Task] = {}
    outputs = [(task, target) for task in tasks for target in (task.target, task.transcript) if target]
    for task, target in outputs:
        if target.exists() and identity(target) in protected:
            raise UsageError(f"the output {target} would overwrite an input")
        # Case-folded, since the output may be copied to a disk that ignores case.
        if (other := claimed.setdefault(str(target).casefold(), task)) is not task:
            raise UsageError(
                f"{other.source.path} and {task.source.path} would both become {target}; let them get new names"
            )
