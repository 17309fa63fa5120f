"""A test of utility from start to end: pair the recordings, train, and write the report."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from voiceveil.audit.findings import TRAINED, TRAINED_PAGE
from voiceveil.jobs.auditing.place import check_place, enrol_new, mark_of, vault_for
from voiceveil.jobs.delivery import locked
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.report import Utility
from voiceveil.jobs.retraining.syllabus import syllabus
from voiceveil.jobs.space import minding_space
from voiceveil.utility.options import UtilitySettings
from voiceveil.vault import MODELS, Vault, default_folder


def utility(
    original: Path, anonymized: Path, folder: Path, settings: UtilitySettings, tell: Callable[[float, int], None]
) -> Utility:
    check_place(folder, "tasks", TRAINED, TRAINED_PAGE)
    vault = vault_for(settings.vault, anonymized, folder)
    private = vault.folder or default_folder(folder)
    with minding_space(folder, private), ExitStack() as stack:
        ledger = stack.enter_context(closing(Ledger((vault := Vault.open(private)).folder)))
        plan = syllabus(original, anonymized, settings, vault, ledger)
        stack.enter_context(locked(private / MODELS))
        enrol_new([own.source for own in (*plan.originals, *plan.tests)], ledger)
        folder.mkdir(parents=True, exist_ok=True)
        from voiceveil.audit import report  # these load PyTorch, so mistakes are refused before this
        from voiceveil.jobs.retraining.work import Work

        work, total = Work(plan, settings, private), 2 * len(plan.tasks) * settings.seeds
        tasks = work(lambda share: tell(min(share, 1) * total, total))
        figures, page = report.write_trained(folder, tasks, work.notes, mark_of(own.source for own in plan.outputs))
    return Utility(figures, page, work.failures, private)
