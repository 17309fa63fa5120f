"""What the user sees during and after a run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import rich.progress
from rich.console import Console

from voiceveil.jobs.local import Progress
from voiceveil.jobs.report import Report
from voiceveil.jobs.summary import counted, identifiers, one_line, stretches, summary
from voiceveil.settings import Settings

_MOST_LISTED = 10


def say_error(text: str) -> None:
    print(f"error: {one_line(text)}", file=sys.stderr)


def _say_failures(report: Report) -> str:
    for failure in report.failures:
        say_error(f"{failure.source}: {failure.cause}")
    failed = f" {len(report.failures)} failed." if report.failures else ""
    if not report.outputs:
        print(f"Nothing was written.{failed}")
    return failed


def say_scan(report: Report) -> None:
    failed = _say_failures(report)
    if plans := list(report.outputs.values()):
        place = plans[0] if len(plans) == 1 else plans[0].parent
        print(one_line(f"Planned {counted(len(plans), 'recording')}: {place}{failed}"))
        print(f"Found {identifiers(report)}.")
        for source, times in islice(report.unheard.items(), _MOST_LISTED):
            print(
                one_line(
                    f"Speech that could not be made out is removed from {source} at {stretches(times, _MOST_LISTED)}."
                )
            )
        if len(report.unheard) > _MOST_LISTED:
            print(f"So is some in {len(report.unheard) - _MOST_LISTED} more recordings; their plans say where.")
        print("Check the plans in a text editor, then run anonymize with the same --vault. Keep the vault private.")


def say_report(report: Report, output: Path, settings: Settings) -> None:
    failed = _say_failures(report)
    if not report.outputs:
        return
    place = next(iter(report.outputs.values())) if len(report.outputs) == 1 else output
    written = counted(len(report.outputs), "recording")
    if settings.voice == "replace":
        written += f" in {counted(report.voices, 'new voice')}"
    print(one_line(f"Wrote {written} to {place}.{failed}"))
    if report.vault:
        print(one_line(f"Keep the vault private, as it holds the key, the plans and the old names: {report.vault}"))
    print(f"\n{summary(report, settings, _MOST_LISTED)}", end="")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On a terminal, a bar that appears at the first report, after any download bars have finished."""
    console = Console(stderr=True)
    columns = (*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn())
    bar = rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Working")

    def update(done: float, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
