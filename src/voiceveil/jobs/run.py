"""A run from start to end: list, plan, speak, and write the manifests. Each step can be gone on from."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from voiceveil.account import Account
from voiceveil.atomic import replacing
from voiceveil.jobs import work
from voiceveil.jobs.casting import Roster
from voiceveil.jobs.crew import Crew, Job
from voiceveil.jobs.delivery import Delivery, drafting, locked
from voiceveil.jobs.inputs import Listing
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.manifests import Manifests
from voiceveil.jobs.recipe import mark, recipe, rendering
from voiceveil.jobs.report import Report
from voiceveil.jobs.requests import remember
from voiceveil.jobs.rows import Rows
from voiceveil.jobs.sources import enrol
from voiceveil.jobs.space import FULL, minding_space
from voiceveil.jobs.status import Status
from voiceveil.jobs.summary import summary
from voiceveil.jobs.tasks import Destination, Task, plan_tasks
from voiceveil.media.formats import FORMATS, extension
from voiceveil.media.rttm import lines_of
from voiceveil.media.sets.kaldi import side_files
from voiceveil.plan import Turn
from voiceveil.settings import Settings

Progress = Callable[[float, int], None]


def anonymize(inputs: Sequence[Path], output: Path, settings: Settings, tell: Progress) -> Report:
    to = Destination.of(inputs, output, settings)
    with minding_space(to.folder, to.vault.folder), ExitStack() as stack:
        ledger = stack.enter_context(closing(Ledger(to.vault.folder)))
        listing, tasks, failures = plan_tasks(inputs, to, ledger, settings)
        rows = Rows(listing.datasets, to.vault, settings)
        stack.enter_context(locked(to.vault.run_folder(to.scope)))
        drafts = stack.enter_context(drafting(to.vault, to.scope, to.folder))
        status = Status(to.vault.run_folder(to.scope), tasks, failures)
        crew = stack.enter_context(Crew(settings, to.vault.key, len(tasks), drafts))
        run = _Run(to, settings, listing, tasks, ledger, crew, status, drafts)
        if to.vault.folder and settings.words != "keep":
            remember(ledger, inputs, output, settings, ((task.source, *task.given) for task in tasks))
        try:
            if tasks:
                run.speak(tell)
        except BaseException:
            with suppress(OSError):
                status.write()
            raise
        crew.close()
        status.write()
        report = run.report(run.publish(rows) if tasks else [], rows.dropped)
        if settings.summary and report.outputs:
            with replacing(Path(settings.summary)) as draft:
                draft.write_text(report.summary, encoding="utf-8")
    return report


class _Run:
    def __init__(
        self,
        to: Destination,
        settings: Settings,
        listing: Listing,
        tasks: list[Task],
        ledger: Ledger,
        crew: Crew,
        status: Status,
        drafts: Path,
    ) -> None:
        self._to, self._settings, self._listing, self._tasks = to, settings, listing, tasks
        self._crew, self._status, self._receipts = crew, status, dict[int, work.Receipt]()
        self._origins = {own: os.path.realpath(own.manifest) for own in listing.datasets}
        self._delivery = Delivery(to.vault, ledger, to.scope, drafts, settings.transcript)
        self._manifests, self._roster = Manifests(ledger, to.scope, drafts), Roster(tasks, settings, to.vault, ledger)
        self._planner, self._counts = None, {"resumed": 0, "set_aside": 0, "left": 0}
        if settings.words != "keep":
            from voiceveil.jobs.plans import Planner

            self._planner = Planner([task.source for task in tasks], to.vault, ledger, settings, "anonymize")
        enrol([(task.source, task.source.speakers | task.labels) for task in tasks], ledger)
        self._ledger = ledger

    def _origin(self, task: Task) -> str:
        return self._origins[dataset] if (dataset := task.source.given.dataset) else ""

    def speak(self, tell: Progress) -> None:
        total, status, begun = len(self._tasks), self._status, 0.0
        status.write()
        if self._planner:
            begun = work.HEARING * len(self._planner.unplanned) / total
            causes = self._planner(self._crew, lambda share: tell(begun * share * total, total))
            status.causes |= {
                n: causes[t.source.digest] for n, t in enumerate(self._tasks) if t.source.digest in causes
            }
            self._crew.hearing = False
        own = recipe(self._settings)
        marks = {n: self._mark(task, own) for n, task in enumerate(self._tasks) if n not in status.causes}
        self._receipts = {n: found for n in marks if (found := self._delivery.finished(self._tasks[n], marks[n]))}
        status.done, self._counts["resumed"] = self._receipts.keys(), len(self._receipts)
        self._crew.ready(len(due := [number for number in marks if number not in status.done]))
        self._to.vault.remember({task.target: task.source.reel.path for task in self._tasks})
        self._roster.settle(partial(self._crew.one, work.audition))
        self._clear(bool(due))
        self._ledger.put("rendering", "", {self._to.scope: rendering(self._settings)})
        begun = max(begun, 1 - len(due) / total)
        self._convert(due, marks, lambda share: tell((1 - (1 - begun) * (1 - share)) * total, total))
        tell(total, total)

    def _mark(self, task: Task, own: str) -> str:
        source = task.source
        words = (self._planner.checksums[source.digest], source.passages) if self._planner else None
        return mark(
            own,
            source.digest,
            task.label,
            task.turns,
            task.plain,
            words,
            self._roster.shaping(task),
            self._roster.rolled(task),
        )

    def _clear(self, busy: bool) -> None:
        if busy:
            self._manifests.withhold()
        if not self._to.is_file:
            current = {self._tasks[number].target for number in self._status.done}
            inputs = {task.source.reel.path for task in self._tasks}
            inputs |= {
                os.path.realpath(failure.source) for failure in self._status.failures if "\0" not in str(failure.source)
            }
            moved, left = self._delivery.clear(current, self._tasks, inputs, set(self._origins.values()))
            self._counts |= {"set_aside": moved, "left": left}

    def _convert(self, due: list[int], marks: dict[int, str], progress: Callable[[float], None]) -> None:
        drafts = {}

        def job(place: int) -> Job:
            task = self._tasks[due[place]]
            drafts[place], source = self._delivery.draft(task), task.source
            plans, passages = (self._planner.plans(source), source.passages) if self._planner else (None, [])
            order = work.Order(source.reel, drafts[place], task.plain, self._roster.roles(task), plans, passages)
            return work.convert, (order,)

        for place, outcome in self._crew.run(len(due), job, progress):
            task, draft = self._tasks[number := due[place]], drafts.pop(place, None)
            if draft and not isinstance(outcome, str):
                try:
                    self._keep_turns(task, outcome.account)
                    self._delivery.commit(task, marks[number], self._origin(task), draft, outcome)
                except OSError as error:
                    if error.errno in FULL:
                        raise
                    outcome = f"its output cannot be written ({error.strerror})"
            if isinstance(outcome, str):
                self._status.causes[number] = outcome
            else:
                self._receipts[number] = outcome
            self._status.refresh()

    def _keep_turns(self, task: Task, account: Account) -> None:
        """With labels that no other recording has, since equal labels share a voice."""
        if len(account.speakers) > 1 and not task.turns:
            people, own = enumerate(account.speakers, 1), task.source.digest[:8]
            turns = (Turn(*times, f"speaker{number}-{own}") for number, person in people for times in person.turns)
            lines = lines_of(task.source.given.entry.path.stem, sorted(turns, key=lambda turn: turn.start))
            self._to.vault.remember_turns(task.source.stem, lines)

    def publish(self, rows: Rows) -> list[Path]:
        done = [(self._tasks[number], receipt) for number, receipt in self._receipts.items()]
        listed = [(task.sheet, self._origin(task), rows(task, receipt)) for task, receipt in done if task.sheet]
        self._status.write_ids(rows.ids)
        self._manifests.enter(listed, set(self._origins.values()))
        copies = {}
        if self._settings.challenge and not self._status.failures and not self._counts["left"]:
            sets = {task.sheet.folder: task.source.given.dataset for task, _ in done if task.sheet}
            copies = {place: side_files(own) for place, own in sets.items() if own and own.kind == "kaldi"}
        return self._manifests.publish(copies)

    def report(self, manifests: list[Path], dropped: list[str]) -> Report:
        done = {self._tasks[n].source.given.shown: (self._tasks[n], self._receipts[n]) for n in sorted(self._receipts)}
        receipts, kinds, folder = {path: own for path, (_, own) in done.items()}, Counter[str](), self._to.folder
        for receipt in receipts.values():
            kinds.update(receipt.identifiers)
        report = Report(
            {path: folder / task.name for path, (task, _) in done.items()},
            self._status.failures,
            [path for path, own in receipts.items() if own.account.silent],
            len({name for own in receipts.values() for name in own.voices}),
            self._to.vault.folder,
            dict(kinds.most_common()),
            {path: own.unheard for path, own in receipts.items() if own.unheard},
            {path: own.account for path, own in receipts.items()},
            [
                p
                for p, (t, _) in done.items()
                if not t.plain and t.name.endswith(".wav") and extension(p) not in FORMATS
            ],
            status=self._status.path,
            manifests=manifests,
            dropped_columns=dropped,
            **self._counts,  # type: ignore[arg-type]
        )
        return replace(report, summary=summary(report, self._settings) if done else "")
