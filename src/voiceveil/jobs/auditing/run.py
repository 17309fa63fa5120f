"""An audit from start to end: pair the recordings, hear them, attack, and write the report."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from voiceveil.audit.findings import FIGURES, PAGE, SCORES
from voiceveil.audit.options import AuditSettings
from voiceveil.errors import UsageError
from voiceveil.jobs.auditing.order import order_of
from voiceveil.jobs.delivery import locked
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.report import Audit
from voiceveil.jobs.sources import enrol, enrolled
from voiceveil.jobs.space import minding_space
from voiceveil.vault import AUDITS, KEY_FILE, Vault, default_folder


def audit(
    original: Path, anonymized: Path, folder: Path, settings: AuditSettings, tell: Callable[[float, int], None]
) -> Audit:
    _check_place(folder)
    vault = _vault(settings.vault, anonymized, folder)
    with minding_space(folder, vault.folder), ExitStack() as stack:
        ledger = stack.enter_context(closing(Ledger(vault.folder)))
        order = order_of(original, anonymized, settings, vault, ledger)
        stack.enter_context(locked(vault.folder and vault.folder / AUDITS))
        known, sources = enrolled(ledger), [job.pair.source for job in (*order.jobs, *order.training)]
        enrol([(own, own.speakers) for own in sources if (own.digest, own.reel.path) not in known], ledger)
        folder.mkdir(parents=True, exist_ok=True)
        from voiceveil.jobs.auditing.work import carry_out  # loads PyTorch, so mistakes are refused before this

        return carry_out(order, folder, settings, vault, tell)


def _check_place(folder: Path) -> None:
    """Only an earlier audit's files are ever replaced."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but the report has to be a folder")
    with suppress(OSError, ValueError, TypeError):
        if {"voiceveil", "verdict"} <= set(json.loads((folder / FIGURES).read_bytes())):
            return
    if taken := [name for name in (FIGURES, PAGE, SCORES) if os.path.lexists(folder / name)]:
        raise UsageError(f"{folder / taken[0]} is not from an audit, and would be overwritten; give another folder")


def _vault(asked: Path | str | None, anonymized: Path, report: Path) -> Vault:
    """The one that was asked for, or the one that a run into this folder made by itself."""
    if asked is None:
        return Vault.open(own) if ((own := default_folder(anonymized)) / KEY_FILE).exists() else Vault()
    if any(Path(asked).resolve().is_relative_to(shared.resolve()) for shared in (anonymized, report)):
        raise UsageError(f"the vault {asked} is private, so it must lie outside the output and the report")
    return Vault.open(Path(asked))
