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
from voiceveil.settings import Settings

_MOST_LISTED = 10


def _one_line(text: str) -> str:
    """File names may hold line breaks and terminal escapes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def say_error(text: str) -> None:
    print(f"error: {_one_line(text)}", file=sys.stderr)


def _say_failures(report: Report) -> str:
    for failure in report.failures:
        say_error(f"{failure.source}: {failure.cause}")
    failed = f" {len(report.failures)} failed." if report.failures else ""
    if not report.outputs:
        print(f"Nothing was written.{failed}")
    return failed


def _say_edits(report: Report, done: str) -> None:
    kinds = ", ".join(f"{kind} {number}" for kind, number in report.identifiers.items())
    print(f"{done} {_count(sum(report.identifiers.values()), 'identifier')}{f' ({kinds})' if kinds else ''}.")
    for source, times in islice(report.unheard.items(), _MOST_LISTED):
        starts = ", ".join(f"{int(start // 60)}:{start % 60:04.1f}" for start, _ in times[:_MOST_LISTED])
        more = f" and {len(times) - _MOST_LISTED} more places" if len(times) > _MOST_LISTED else ""
        print(_one_line(f"Speech that could not be made out is removed from {source} at {starts}{more}."))
    if len(report.unheard) > _MOST_LISTED:
        print(f"So is some in {len(report.unheard) - _MOST_LISTED} more recordings; their plans say where.")


def say_scan(report: Report) -> None:
    failed = _say_failures(report)
    if plans := list(report.outputs.values()):
        place = plans[0] if len(plans) == 1 else plans[0].parent
        print(_one_line(f"Planned {_count(len(plans), 'recording')}: {place}{failed}"))
        _say_edits(report, "Found")
        print("Check the plans in a text editor, then run anonymize with the same --vault. Keep the vault private.")


def say_report(report: Report, output: Path, settings: Settings) -> None:
    failed = _say_failures(report)
    if not report.outputs:
        return
    place = next(iter(report.outputs.values())) if len(report.outputs) == 1 else output
    written = _count(len(report.outputs), "recording")
    if settings.voice == "replace":
        written += f" in {_count(report.voices, 'new voice')}"
    print(_one_line(f"Wrote {written} to {place}.{failed}"))
    for source in report.silent:
        print(_one_line(f"No speech was found in {source}, so its output is silence."))
    if settings.words == "keep":
        print("Words were left as spoken: names, numbers and places can still identify someone.")
    else:
        _say_edits(report, "Replaced" if settings.words == "replace" else "Removed")
        print("Some can be missed, and a story can identify someone without any. Listen before you share.")
    if settings.voice == "keep":
        print("The voice was kept: anyone who knows the speaker can recognize them.")
    if settings.voice == "mcadams":
        print(
            "McAdams gives NO PROTECTION: this is the source audio, filtered. Use it as a control, and never share it."
        )
    if report.vault:
        print(_one_line(f"Keep the vault private, as it holds the key, the plans and the old names: {report.vault}"))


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
