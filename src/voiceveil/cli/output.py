"""What the user sees during and after a run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress
from rich.console import Console

from voiceveil.jobs.local import Progress
from voiceveil.jobs.report import Report
from voiceveil.settings import Settings


def _one_line(text: str) -> str:
    """File names may hold line breaks and terminal escapes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def say_error(text: str) -> None:
    print(f"error: {_one_line(text)}", file=sys.stderr)


def say_report(report: Report, output: Path, settings: Settings) -> None:
    for failure in report.failures:
        say_error(f"{failure.source}: {failure.cause}")
    failed = f" {len(report.failures)} failed." if report.failures else ""
    if not report.outputs:
        print(f"Nothing was written.{failed}")
        return
    place = next(iter(report.outputs.values())) if len(report.outputs) == 1 else output
    written = _count(len(report.outputs), "recording")
    if settings.voice == "replace":
        written += f" in {_count(report.voices, 'new voice')}"
    print(_one_line(f"Wrote {written} to {place}.{failed}"))
    for source in report.silent:
        print(_one_line(f"No speech was found in {source}, so its output is silence."))
    if report.vault:
        print(_one_line(f"Keep the vault private, as it holds the key and the original names: {report.vault}"))
    if settings.voice == "mcadams":
        print(
            "McAdams gives NO PROTECTION: this is the source audio, filtered. Use it as a control, and never share it."
        )
    print("Words were left as spoken: names, numbers and places can still identify someone.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On a terminal, a bar that appears at the first report, after any download bars have finished."""
    console = Console(stderr=True)
    columns = (*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn())
    bar = rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Anonymizing")

    def update(done: float, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
