"""The part of an audit that needs the models."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event

import numpy as np

from voiceveil import planfile
from voiceveil.account import Times
from voiceveil.audit import report
from voiceveil.audit.corpus import Corpus, Take
from voiceveil.audit.examine import examine
from voiceveil.audit.findings import PAGE
from voiceveil.audit.options import AuditSettings
from voiceveil.audit.verdict import judge
from voiceveil.errors import UsageError, VoiceveilError, cause_of
from voiceveil.jobs.auditing.hearing import Hearing
from voiceveil.jobs.auditing.identifiers import with_identifiers
from voiceveil.jobs.auditing.kit import Kit
from voiceveil.jobs.auditing.order import Order
from voiceveil.jobs.auditing.place import mark_of
from voiceveil.jobs.report import Audit, Failure
from voiceveil.jobs.shelf import Shelf
from voiceveil.units import Advance
from voiceveil.vault import Vault
from voiceveil.wording import counted

_HEARING = 0.85  # its rough share of the work
_BEAT = 0.1  # seconds between reports of progress


def _attempts(order: Order, kit: Kit, vault: Vault, tell: Advance) -> Iterator[tuple[list[Take], Times] | str]:
    """For each job, and then each one of training: what was heard, or why nothing was."""
    jobs, shelf = [*order.jobs, *order.training], Shelf(vault.folder)
    shares, stopping = np.zeros(len(jobs)), Event()

    def attempt(place: int) -> tuple[list[Take], Times] | str:
        def advance(share: float) -> None:
            if stopping.is_set():
                raise CancelledError
            shares[place] = share

        try:
            takes, copied = Hearing(jobs[place], kit, vault, advance)()
            if place < len(order.jobs):
                plan = shelf.path(jobs[place].pair.source)
                takes = with_identifiers(takes, planfile.load(plan).plans if plan else {}, kit)
            return takes, copied
        except UsageError, OSError:
            raise
        except Exception as error:
            return cause_of(error)
        finally:
            shares[place] = 1

    pool = ThreadPoolExecutor(kit.workers.count + 1)  # so that one file is read while the others are heard
    try:
        for future in [pool.submit(attempt, place) for place in range(len(jobs))]:
            while wait([future], _BEAT).not_done:
                tell(shares.mean())
            yield future.result()
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)


def hear(order: Order, kit: Kit, vault: Vault, tell: Advance) -> tuple[Corpus, list[Failure]]:
    takes, training, copies, failures = list[Take](), list[Take](), dict[int, Times](), list(order.failures)
    outcomes = zip([*order.jobs, *order.training], _attempts(order, kit, vault, tell), strict=True)
    for place, (job, heard) in enumerate(outcomes):
        if isinstance(heard, str):
            failures.append(Failure(job.pair.source.given.shown, heard))
        elif place < len(order.jobs):
            takes += heard[0]
            copies[job.number] = heard[1]
        else:
            training += heard[0]
    if not copies or (order.training and not training):
        raise VoiceveilError(f"nothing could be audited; {failures[-1].source}: {failures[-1].cause}")
    notes = [f"Not audited, because of errors: {counted(len(failures), 'recording')}."] * bool(failures)
    return Corpus(takes, copies, order.enrolment, training or None, [*order.notes, *notes]), failures


def carry_out(
    order: Order, folder: Path, settings: AuditSettings, vault: Vault, tell: Callable[[float, int], None]
) -> Audit:
    kit, total = Kit(settings), len(order.jobs) + len(order.training)
    corpus, failures = hear(order, kit, vault, lambda share: tell(_HEARING * share * total, total))
    examination = examine(corpus, [*settings.chosen, *kit.others], kit.frozen, kit.method)
    figures = report.write(
        folder, examination, judge(examination.evidence), mark_of(job.pair.output for job in order.jobs)
    )
    tell(total, total)
    outputs = [job.pair.output.given.shown for job in order.jobs]
    return Audit(
        figures["verdict"], figures, folder / PAGE, outputs, examination.group.cohort.names, failures, vault.folder
    )
