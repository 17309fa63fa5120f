"""What the user sees during and after a run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import rich.progress
from rich.console import Console

from voiceveil.api import Progress
from voiceveil.audit.trained import rows
from voiceveil.jobs.report import Audit, Report, Utility, Withdrawal
from voiceveil.jobs.summary import identifiers, one_line, stretches, summary
from voiceveil.settings import Settings
from voiceveil.wording import clock, counted

_MOST_LISTED, _MOST_ERRORS = 10, 50


def say_error(text: str) -> None:
    print(f"error: {one_line(text)}", file=sys.stderr)


def _say_failures(report: Report) -> str:
    listed = report.failures[: _MOST_ERRORS if report.status else None]
    for failure in listed:
        say_error(f"{failure.source}: {failure.cause}")
    if len(listed) < len(report.failures):
        say_error(f"{len(report.failures) - len(listed)} more are in {report.status}")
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
        print("Check them with voiceveil review, or in a text editor before anonymize. Keep the vault private.")


def say_report(report: Report, output: Path, settings: Settings) -> None:
    failed = _say_failures(report)
    if not report.outputs:
        return
    place = next(iter(report.outputs.values())) if len(report.outputs) == 1 and not report.manifests else output
    written = counted(len(report.outputs), "recording")
    if settings.voice == "replace":
        written += f" in {counted(report.voices, 'new voice')}"
    print(one_line(f"Wrote {written} to {place}.{failed}"))
    if report.resumed:
        print(f"An earlier run had made {report.resumed} of them.")
    if report.dropped_columns:
        print(one_line(f"Left out, unless named in --keep-columns: {', '.join(report.dropped_columns)}."))
    if report.set_aside:
        print(f"Moved {counted(report.set_aside, 'earlier output')} into the vault, since the source has changed.")
    if report.left:
        print(f"The folder also holds {counted(report.left, 'earlier output')} of other inputs, left as they were.")
    if report.status and len(report.outputs) + len(report.failures) > 1:
        print(one_line(f"The status of each input is in {report.status}"))
    if report.vault:
        print(one_line(f"Keep the vault private, as it holds the key, the plans and the old names: {report.vault}"))
    print(f"\n{summary(report, settings, _MOST_LISTED)}", end="")


def _listed(title: str, lines: list[str]) -> None:
    more = [f"and {len(lines) - _MOST_LISTED} more"] * (len(lines) > _MOST_LISTED)
    if lines:
        print(f"\n{title}", *(f"  {one_line(line)}" for line in (*lines[:_MOST_LISTED], *more)), sep="\n")


def say_audit(audit: Audit) -> None:
    """With the names that the report leaves out."""
    figures = audit.figures

    def named(number: int | str) -> str:
        return f"{audit.recordings[int(number) - 1]} (recording {number})"

    for failure in audit.failures[:_MOST_ERRORS]:
        say_error(f"{failure.source}: {failure.cause}")
    print(f"Verdict: {audit.verdict}", *figures["reasons"], sep="\n")
    _listed("Original sound:", [f"{named(n)} at {stretches(at, 3)}" for n, at in figures["source_audio"].items()])
    _listed("Recognized voices:", [named(own["recording"]) for own in figures["ranks"] if own["recognized"]])
    heard = figures["audible_identifiers"]
    _listed(
        "Identifiers:",
        [f"{named(x['recording'])} at {clock(x['start'])}-{clock(x['end'])}: {x['kind']}" for x in heard],
    )
    exposed = [own["speaker"] for own in figures["most_exposed"] if audit.verdict == "leaks"]
    _listed("Most exposed:", [f"{audit.speakers[number - 1]} (speaker {number})" for number in exposed])
    _listed("What to do:", figures["advice"])
    _listed("Notes:", figures["notes"])
    print(f"\nThe report is {one_line(str(audit.page))}")


def say_utility(found: Utility) -> None:
    for failure in found.failures[:_MOST_ERRORS]:
        say_error(f"{failure.source}: {failure.cause}")
    for row in [("Trained on", "the original", "the anonymized", "change"), *rows(found.figures["tasks"])]:
        print("{:42}{:22}{:22}{}".format(*row))
    _listed("Notes:", found.figures["notes"])
    print(f"\nThe report is {one_line(str(found.page))}")
    print(one_line(f"Keep the vault private, as it holds spectrograms of the originals: {found.vault}"))


def say_found(found: Withdrawal) -> None:
    shared = set(found.shared)
    for path in found.outputs:
        print(one_line(f"{path}{'  (others speak in it too)' * (path in shared)}"))
    for path in found.private:
        print(one_line(str(path)))
    for path in found.missing:
        print(one_line(f"No longer where it was written, so look for it yourself: {path}"))
    print(
        f"Found {counted(len(found.outputs), 'output file')}, and {counted(len(found.private), 'file')} in the vault."
    )


def say_forgotten(found: Withdrawal) -> None:
    if not found.deleted:
        print("Nothing was deleted. Answer yes, or give --yes, to delete them.")
        return
    print("Deleted them, with their rows in the manifests. Later runs with this vault refuse their recordings.")
    print(f"Their {counted(len(found.sources), 'source')} and any copies that you shared are yours to delete.")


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
