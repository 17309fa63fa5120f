"""The part of an audit that needs the models."""

from collections.abc import Callable
from pathlib import Path
from threading import Event

from voiceveil import planfile
from voiceveil.account import Times
from voiceveil.audit import report
from voiceveil.audit.corpus import Corpus, Take
from voiceveil.audit.examine import examine
from voiceveil.audit.findings import PAGE
from voiceveil.audit.options import AuditSettings
from voiceveil.audit.verdict import judge
from voiceveil.audit.views import Frozen
from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.auditing.hearing import Hearer
from voiceveil.jobs.auditing.identifiers import with_identifiers
from voiceveil.jobs.auditing.kit import Kit
from voiceveil.jobs.auditing.order import Job, Order
from voiceveil.jobs.auditing.store import Store
from voiceveil.jobs.report import Audit, Failure
from voiceveil.jobs.shelf import Shelf
from voiceveil.vault import Vault
from voiceveil.wording import counted
from voiceveil.workers import Workers

_HEARING = 0.85  # its rough share of the work


def hear(order: Order, kit: Kit, vault: Vault, tell: Callable[[float], None]) -> tuple[Corpus, list[Failure]]:
    stopping, shelf, failures = Event(), Shelf(vault.folder), list(order.failures)
    hearer = Hearer(kit, Store(vault.folder, kit.mark), stopping)

    def attempt(item: tuple[Job, bool]) -> tuple[list[Take], Times] | str:
        """Never with the message of an unexpected error, which could quote what was said."""
        job, scored = item
        try:
            takes, copied = hearer(job)
            plan = shelf.path(job.pair.source)
            return with_identifiers(takes, planfile.load(plan).plans if plan else {}, kit) if scored else takes, copied
        except (UsageError, OSError):
            raise
        except VoiceveilError as error:
            return str(error)
        except Exception as error:
            return f"internal error ({type(error).__name__})"

    items = [*((job, True) for job in order.jobs), *((job, False) for job in order.training)]
    takes, copies = {True: list[Take](), False: list[Take]()}, dict[int, Times]()
    try:
        for done, ((job, scored), heard) in enumerate(
            zip(items, Workers(kit.workers.count + 1).map(attempt, items), strict=True), 1
        ):
            if isinstance(heard, str):
                failures.append(Failure(job.pair.source.given.shown, heard))
            else:
                takes[scored] += heard[0]
                copies |= {job.number: heard[1]} if scored else {}
            tell(done / len(items))
    finally:
        stopping.set()
    if not copies or (order.training and not takes[False]):
        raise VoiceveilError(f"nothing could be audited; {failures[-1].source}: {failures[-1].cause}")
    notes = [f"Not audited, since they could not be read: {counted(len(failures), 'recording')}."] * bool(failures)
    return Corpus(takes[True], copies, order.enrolment, takes[False] or None, [*order.notes, *notes]), failures


def carry_out(
    order: Order, folder: Path, settings: AuditSettings, vault: Vault, tell: Callable[[float, int], None]
) -> Audit:
    kit, total = Kit(settings), len(order.jobs) + len(order.training)
    corpus, failures = hear(order, kit, vault, lambda share: tell(_HEARING * share * total, total))
    examination = examine(corpus, [*settings.chosen, *kit.others], Frozen(kit.text, kit.others))
    figures = report.write(folder, examination, judge(examination.evidence))
    tell(total, total)
    outputs = [job.pair.output.given.shown for job in order.jobs]
    return Audit(
        figures["verdict"], figures, folder / PAGE, outputs, examination.group.cohort.names, failures, vault.folder
    )
