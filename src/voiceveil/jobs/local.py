"""Running every task on this machine, one after another."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from voiceveil.errors import VoiceveilError
from voiceveil.jobs.inputs import Failure
from voiceveil.jobs.tasks import plan_tasks
from voiceveil.settings import Settings

Progress = Callable[[float, int], None]


@dataclass(frozen=True)
class Report:
    outputs: dict[Path, Path]  # by source
    failures: list[Failure]
    silent: list[Path]  # sources in which no speech was found, so that their outputs are silence
    voices: int  # how many different ones the outputs have
    vault: Path | None  # None if the key was thrown away


def anonymize(
    inputs: Path | str | Iterable[Path | str],
    output: Path | str,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Report:
    """Give the recordings in these files and folders new voices. Their words stay as spoken.

    A recording that fails has no output and is listed in the report; the others go on. `progress` is called with the
    number of recordings done, fractions included, and their total.

    Raises UsageError if the request is wrong, and VoiceveilError if the models cannot be loaded.
    """
    settings, progress = settings or Settings(), progress or (lambda done, total: None)
    paths = [Path(inputs)] if isinstance(inputs, Path | str) else list(map(Path, inputs))
    vault, tasks, failures = plan_tasks(paths, Path(output), settings)
    if not tasks:
        return Report({}, failures, [], 0, vault.folder)

    from voiceveil.pipeline import Pipeline  # takes seconds, which a usage error should not wait for

    pipeline = Pipeline(settings)
    vault.remember({task.target: task.source for task in tasks})
    recordings = defaultdict(list)
    for task in tasks:
        recordings[task.speaker].append(task.source)
    voice_of = cache(lambda speaker: pipeline.voice(vault.voice_seed(speaker), recordings[speaker]))

    done, silent = [], []
    for number, task in enumerate(tasks):

        def advance(share: float, number: int = number) -> None:
            progress(number + share, len(tasks))

        advance(0)
        try:
            if not pipeline.convert(task.source, task.target, voice_of(task.speaker), advance):
                silent.append(task.source)
            done.append(task)
        except Exception as error:
            failures.append(Failure(task.source, _cause(error)))
        advance(1)
    return Report({t.source: t.target for t in done}, failures, silent, len({t.speaker for t in done}), vault.folder)


def _cause(error: Exception) -> str:
    """Never the message of an unexpected error, which could quote what was said."""
    if isinstance(error, VoiceveilError):
        return str(error)
    if isinstance(error, OSError):
        return f"its output cannot be written ({error.strerror})"
    return f"internal error ({type(error).__name__})"
