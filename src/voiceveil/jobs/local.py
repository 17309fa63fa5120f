"""Running every task on this machine. Imports wait until they are needed, to keep --help and errors quick."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voiceveil.atomic import replacing
from voiceveil.errors import UsageError
from voiceveil.jobs.pool import run_each
from voiceveil.jobs.report import Failure, Report
from voiceveil.media.formats import FORMATS, extension
from voiceveil.settings import Settings
from voiceveil.vault import Vault

if TYPE_CHECKING:
    from voiceveil.plan import Plans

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
    from voiceveil.jobs.casting import Casting
    from voiceveil.jobs.convert import convert
    from voiceveil.jobs.summary import summary
    from voiceveil.jobs.tasks import plan_tasks

    settings, tell = settings or Settings(), progress or (lambda done, total: None)
    vault, tasks, failures = plan_tasks(_paths(inputs), Path(output), settings)
    if not (total := len(tasks)):
        return Report({}, failures, [], 0, vault.folder)

    plans: dict[str, Plans] = {}
    if settings.planned:
        from voiceveil.jobs.plans import Planner

        planner = Planner([task.source for task in tasks], vault, settings, "anonymize")
        pipeline, begun = _load(settings), _PLANNING * bool(planner.unplanned)
        plans, unplanned = planner(pipeline, lambda share: tell(begun * share * total, total))
        tasks, failures = [task for task in tasks if task.source.digest in plans], failures + unplanned
    else:
        pipeline, begun = _load(settings), 0
        pipeline.load_hearing()

    vault.remember({task.target: task.source.path for task in tasks})
    casting = Casting(tasks, settings.voices, vault, pipeline.voice)
    outcomes = run_each(
        lambda task, advance: convert(
            task, pipeline, casting(task), plans.get(task.source.digest), vault, settings, advance
        ),
        tasks,
        pipeline.files_at_once,
        lambda share: tell((1 - (1 - begun) * (1 - share)) * total, total),
    )
    paths = [task.source.path for task in tasks]
    failures += [Failure(path, cause) for path, cause in zip(paths, outcomes, strict=True) if isinstance(cause, str)]
    accounts = {path: account for path, account in zip(paths, outcomes, strict=True) if not isinstance(account, str)}
    done = {task.source.path: task for task in tasks if task.source.path in accounts}
    report = Report(
        {path: task.target for path, task in done.items()},
        failures,
        [path for path, account in accounts.items() if account.silent],
        len({name for path in done for name in casting.used.get(path, ())}),
        vault.folder,
        accounts=accounts,
        reformatted=[
            path for path, task in done.items() if extension(path) not in FORMATS and extension(task.target) == "wav"
        ],
    )
    report = _with_edits(report, {path: plans[task.source.digest] for path, task in done.items() if plans})
    report = replace(report, summary=summary(report, settings) if done else "")
    if settings.summary and done:
        with replacing(Path(settings.summary)) as draft:
            draft.write_text(report.summary, encoding="utf-8")
    return report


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


def _with_edits(report: Report, plans: Mapping[Path, "Plans"]) -> Report:
    edits = {path: [edit for plan in lanes.values() for edit in plan.edits] for path, lanes in plans.items()}
    kinds = Counter[str](edit.kind for own in edits.values() for edit in own if edit.kind != "unheard")
    unheard = {path: sorted((e.start, e.end) for e in own if e.kind == "unheard") for path, own in edits.items()}
    return replace(
        report, identifiers=dict(kinds.most_common()), unheard={p: times for p, times in unheard.items() if times}
    )
