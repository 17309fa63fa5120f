"""What Python programs call. Imports wait until they are needed, to keep --help and errors quick."""

from collections.abc import Callable, Iterable
from pathlib import Path

import voiceveil.review  # noqa: F401
from voiceveil.audit.options import AuditSettings
from voiceveil.errors import UsageError
from voiceveil.jobs.report import Audit, Report, Utility, Withdrawal
from voiceveil.settings import Settings
from voiceveil.utility.options import UtilitySettings
from voiceveil.vault import Vault

Inputs = Path | str | Iterable[Path | str]
Progress = Callable[[float, int], None]


def anonymize(
    inputs: Inputs, output: Path | str, settings: Settings | None = None, progress: Progress | None = None
) -> Report:
    """Give the recordings in these files, folders and data sets new voices, and replace the identifiers in them.

    A recording that fails has no output and is listed in the report; the others go on. One that an earlier run has
    done is left alone. `progress` is called with the number of recordings done, fractions included, and their total.

    Raises UsageError if the request or a plan is wrong, and VoiceveilError if the models cannot be loaded or the output
    cannot be written at all.
    """
    from voiceveil.jobs import run

    (settings := settings or Settings()).check_language()
    return run.anonymize(_paths(inputs), Path(output), settings, progress or _unwatched)


def scan(inputs: Inputs, settings: Settings, progress: Progress | None = None) -> Report:
    """Write one editable plan per recording into `settings.vault`. The report's outputs are the plans."""
    from voiceveil.jobs import scan

    if settings.vault is None or settings.words == "keep":
        raise UsageError("a scan finds words to replace, and needs a vault for its plans")
    return scan.scan(_paths(inputs), Vault.open(Path(settings.vault)), settings, progress or _unwatched)


def audit(
    original: Path | str,
    anonymized: Path | str,
    report: Path | str,
    settings: AuditSettings | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Attack anonymized speech, ours or any other system's, and write what still leaks into the folder `report`."""
    from voiceveil.jobs.auditing import run

    return run.audit(
        Path(original), Path(anonymized), Path(report), settings or AuditSettings(), progress or _unwatched
    )


def utility(
    original: Path | str,
    anonymized: Path | str,
    report: Path | str,
    settings: UtilitySettings | None = None,
    progress: Progress | None = None,
) -> Utility:
    """Train the same small models on both corpora, test them on real speech, and write into the folder `report`."""
    from voiceveil.jobs.retraining import run

    return run.utility(
        Path(original), Path(anonymized), Path(report), settings or UtilitySettings(), progress or _unwatched
    )


def review(vault: Path | str, browser: bool = True, ready: Callable[[str], None] = print) -> None:
    """Serve the page for checking a vault's plans, until KeyboardInterrupt. `ready` is called with its address."""
    from voiceveil.review.server import serve

    serve(Path(vault), browser, ready)


def forget(vault: Path | str, speaker: Path | str, confirm: Callable[[Withdrawal], bool] | None = None) -> Withdrawal:
    """Find all that was made of a speaker, given by their label or a recording. It is deleted if `confirm` agrees."""
    from voiceveil.jobs import forget

    return forget.forget(Path(vault), str(speaker), confirm or (lambda found: False))


def _paths(inputs: Inputs) -> list[Path]:
    if not (paths := [Path(inputs)] if isinstance(inputs, Path | str) else list(map(Path, inputs))):
        raise UsageError("no input was given")
    return paths


def _unwatched(done: float, total: int) -> None:
    pass
