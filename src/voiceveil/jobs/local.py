"""Running every task on this machine, several at once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from voiceveil.errors import VoiceveilError
from voiceveil.jobs.report import Failure, Report
from voiceveil.settings import Settings

Progress = Callable[[float, int], None]
_PROGRESS_SECONDS = 0.1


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
    from voiceveil.jobs.tasks import plan_tasks  # imports wait until they are needed, to keep --help and errors quick

    settings, progress = settings or Settings(), progress or (lambda done, total: None)
    paths = [Path(inputs)] if isinstance(inputs, Path | str) else list(map(Path, inputs))
    vault, tasks, failures = plan_tasks(paths, Path(output), settings)
    if not tasks:
        return Report({}, failures, [], 0, vault.folder)

    pipeline = _load(settings)
    vault.remember({task.target: task.source for task in tasks})
    recordings = defaultdict(list)
    for task in tasks:
        recordings[task.speaker].append(task.source)
    voice_of, drawing = cache(lambda name: pipeline.voice(vault.voice_seed(name), recordings[name])), threading.Lock()

    def convert(number: int, advance: Callable[[float], None]) -> bool:
        with drawing:
            voice = voice_of(tasks[number].speaker)
        return pipeline.convert(tasks[number].source, tasks[number].target, voice, advance)

    outcomes = list(zip(tasks, _run(convert, len(tasks), pipeline.files_at_once, progress), strict=True))
    failures += [Failure(task.source, outcome) for task, outcome in outcomes if isinstance(outcome, str)]
    done = [task for task, outcome in outcomes if isinstance(outcome, bool)]
    silent = [task.source for task, outcome in outcomes if outcome is False]
    return Report({t.source: t.target for t in done}, failures, silent, len({t.speaker for t in done}), vault.folder)


def _load(settings: Settings) -> Any:
    if settings.voice == "mcadams":
        from voiceveil.mcadams import McAdams

        return McAdams()
    from voiceveil.pipeline import Pipeline

    return Pipeline(settings)


def _run(
    convert: Callable[[int, Callable[[float], None]], bool], total: int, at_once: int, progress: Progress
) -> list[bool | str]:
    """Each task's result, or why it failed. If this thread is interrupted, the others stop and clear up first."""
    outcomes: dict[int, bool | str] = {}
    running: dict[Future[bool | str], int] = {}
    waiting, shares, stopping = iter(range(total)), [0.0] * total, threading.Event()

    def attempt(number: int) -> bool | str:
        def advance(share: float) -> None:
            if stopping.is_set():
                raise CancelledError
            shares[number] = share

        try:
            return convert(number, advance)
        except Exception as error:
            return _cause(error)

    with ThreadPoolExecutor(at_once) as pool:
        try:
            progress(0, total)
            while len(outcomes) < total:
                running |= {pool.submit(attempt, number): number for number in islice(waiting, at_once - len(running))}
                for future in wait(running, _PROGRESS_SECONDS, FIRST_COMPLETED).done:
                    outcomes[running.pop(future)] = future.result()
                progress(len(outcomes) + sum(shares[number] for number in running.values()), total)
        finally:
            stopping.set()
    return [outcomes[number] for number in range(total)]


def _cause(error: Exception) -> str:
    """Never the message of an unexpected error, which could quote what was said."""
    if isinstance(error, VoiceveilError):
        return str(error)
    if isinstance(error, OSError):
        return f"its output cannot be written ({error.strerror})"
    return f"internal error ({type(error).__name__})"
