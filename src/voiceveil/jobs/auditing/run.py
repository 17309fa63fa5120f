"""An audit from start to end: pair the recordings, hear them, attack, and write the report."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from voiceveil.audit.findings import FIGURES, PAGE, SCORES
from voiceveil.audit.options import AuditSettings
from voiceveil.jobs.auditing.order import order_of
from voiceveil.jobs.auditing.place import check_place, enrol_new, vault_for
from voiceveil.jobs.delivery import locked
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.report import Audit
from voiceveil.jobs.space import minding_space
from voiceveil.vault import AUDITS


def audit(
    original: Path, anonymized: Path, folder: Path, settings: AuditSettings, tell: Callable[[float, int], None]
) -> Audit:
    check_place(folder, "verdict", FIGURES, PAGE, SCORES)
    vault = vault_for(settings.vault, anonymized, folder)
    with minding_space(folder, vault.folder), ExitStack() as stack:
        ledger = stack.enter_context(closing(Ledger(vault.folder)))
        order = order_of(original, anonymized, settings, vault, ledger)
        stack.enter_context(locked(vault.folder and vault.folder / AUDITS))
        enrol_new([job.pair.source for job in (*order.jobs, *order.training)], ledger)
        folder.mkdir(parents=True, exist_ok=True)
        from voiceveil.jobs.auditing.work import carry_out  # loads PyTorch, so mistakes are refused before this

        return carry_out(order, folder, settings, vault, tell)
