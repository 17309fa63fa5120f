"""Running every task on this machine. Imports wait until they are needed, to keep --help and errors quick."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voiceveil.atomic import replacing
from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.pool import run_each
from voiceveil.jobs.report import Failure, Report
from voiceveil.settings import Settings
from voiceveil.vault import Vault

if TYPE_CHECKING:
    from voiceveil.jobs.tasks import Task
    from voiceveil.plan import Plan

Inputs = Path | str | Iterable[Path | str]
Progress = Callable[[float, int], None]
_PLANNING = 0.7  # its rough share of the work


def anonymize(
    inputs: Inputs, output: Path | str, settings: Settings | None = None, progress: Progress | None = None
) -> Report:
    """Give the recordings in these files and folders new voices, and replace the identifiers spoken in them.

    A recording that fails has no output and is listed in the report; the others go on. `progress` is called with the
    number of recordings done, fractions included, and their total.

    Raises UsageError if the request or a plan is wrong, and VoiceveilError if the models cannot be loaded.
    """
    from voiceveil.jobs.tasks import plan_tasks

    settings, tell = settings or Settings(), progress or (lambda done, total: None)
    vault, tasks, failures = plan_tasks(_paths(inputs), Path(output), settings)
    if not (total := len(tasks)):
        return Report({}, failures, [], 0, vault.folder)

    plans: dict[str, Plan] = {}
    if settings.planned:
        from voiceveil.jobs.plans import Planner

        planner = Planner([task.source for task in tasks], vault, settings, "anonymize")
        pipeline, begun = _load(settings), _PLANNING * bool(planner.unplanned)
        plans, unplanned = planner(pipeline, lambda share: tell(begun * share * total, total))
        plans = {digest: plan if settings.words == "replace" else plan.silenced() for digest, plan in plans.items()}
        tasks, failures = [task for task in tasks if task.source.digest in plans], failures + unplanned
    else:
        pipeline, begun = _load(settings), 0
        pipeline.load_hearing()

    vault.remember({task.target: task.source.path for task in tasks})
    recordings = defaultdict(list)
    for task in tasks:
        recordings[task.speaker].append(task.source.path)
    voice_of, drawing = cache(lambda name: pipeline.voice(vault.voice_seed(name), recordings[name])), threading.Lock()

    def convert(task: "Task", advance: Callable[[float], None]) -> bool:
        with drawing:
            voice = voice_of(task.speaker)
        with ExitStack() as outputs:
            if (plan := plans.get(task.source.digest)) and task.source.has_changed():
                raise VoiceveilError("the file changed while it was worked on")
            if plan and task.transcript:
                from voiceveil.media.captions import transcript

                draft = outputs.enter_context(replacing(task.transcript))
                draft.write_text(transcript(plan, task.transcript.suffix[1:]), encoding="utf-8")
            return bool(pipeline.convert(task.source.path, task.target, voice, advance, plan))

    outcomes = run_each(
        convert, tasks, pipeline.files_at_once, lambda share: tell((1 - (1 - begun) * (1 - share)) * total, total)
    )
    failures += [
        Failure(t.source.path, cause) for t, cause in zip(tasks, outcomes, strict=True) if isinstance(cause, str)
    ]
    done = [task for task, outcome in zip(tasks, outcomes, strict=True) if isinstance(outcome, bool)]
    silent = [task.source.path for task, outcome in zip(tasks, outcomes, strict=True) if outcome is False]
    report = Report(
        {t.source.path: t.target for t in done}, failures, silent, len({t.speaker for t in done}), vault.folder
    )
    return _with_edits(report, {t.source.path: plans[t.source.digest] for t in done if plans})


def scan(inputs: Inputs, settings: Settings, progress: Progress | None = None) -> Report:
    """Write one editable plan per recording into `settings.vault`. The report's outputs are the plans."""
    from voiceveil.jobs.inputs import find_sources
    from voiceveil.jobs.plans import Planner

    if settings.vault is None or settings.words == "keep":
        raise UsageError("a scan finds words to replace, and needs a vault for its plans")
    paths, tell = _paths(inputs), progress or (lambda done, total: None)
    vault = Vault.open(Path(settings.vault))
    sources, failures = find_sources(paths, ())
    planner, total = Planner(sources, vault, settings, "scan"), len(sources)
    plans, unplanned = planner(_load(settings) if planner.unplanned else None, lambda share: tell(share * total, total))
    done = {source.path: source.digest for source in sources if source.digest in plans}
    report = Report(
        {path: planner.paths[digest] for path, digest in done.items()}, failures + unplanned, [], 0, vault.folder
    )
    return _with_edits(report, {path: plans[digest] for path, digest in done.items()})


def _paths(inputs: Inputs) -> list[Path]:
    if not (paths := [Path(inputs)] if isinstance(inputs, Path | str) else list(map(Path, inputs))):
        raise UsageError("no input was given")
    return paths


def _load(settings: Settings) -> Any:
    if settings.voice == "mcadams":
        from voiceveil.mcadams import McAdams

        return McAdams()
    from voiceveil.pipeline import Pipeline

    return Pipeline(settings)


def _with_edits(report: Report, plans: Mapping[Path, "Plan"]) -> Report:
    kinds = Counter[str](edit.kind for plan in plans.values() for edit in plan.edits if edit.kind != "unheard")
    unheard = {path: [(e.start, e.end) for e in plan.edits if e.kind == "unheard"] for path, plan in plans.items()}
    return replace(
        report, identifiers=dict(kinds.most_common()), unheard={p: times for p, times in unheard.items() if times}
    )
