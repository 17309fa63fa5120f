"""A run's status file, with one line per input, and its map of ids. Both name sources, so they live in the vault."""

import csv
import time
from collections.abc import Collection, Container, Iterable, Sequence
from pathlib import Path

from voiceveil.atomic import write_private
from voiceveil.jobs.report import Failure
from voiceveil.jobs.tasks import Task
from voiceveil.media.sets.tables import inert, table_text

STATUS, IDS = "status.csv", "ids.csv"
_HEADER = ("source", "status", "output", "cause")
_SOON, _PER_INPUT = 2.0, 0.001  # seconds between two writings, so that they stay a small share of any run


class Status:
    def __init__(self, folder: Path | None, tasks: Sequence[Task], failures: Sequence[Failure]) -> None:
        self.path = folder / STATUS if folder else None
        self._tasks, self._refused, self._written = tasks, failures, 0.0
        self.done: Collection[int] = ()  # a view of what the run has finished
        self.causes: dict[int, str] = {}

    @property
    def failures(self) -> list[Failure]:
        later = (Failure(self._tasks[number].source.given.shown, self.causes[number]) for number in sorted(self.causes))
        return [*self._refused, *later]

    def refresh(self) -> None:
        if time.monotonic() - self._written > max(_SOON, _PER_INPUT * len(self._tasks)):
            self.write()

    def write(self) -> None:
        if self.path:
            rows = [(str(failure.source), "failed", "", failure.cause) for failure in self.failures]
            for number, task in enumerate(self._tasks):
                if number not in self.causes:
                    state = ("done", task.target) if number in self.done else ("waiting", "")
                    rows.append((str(task.source.given.shown), *state, ""))
            write_private(self.path, table_text([_HEADER, *sorted(rows)]))
        self._written = time.monotonic()

    def write_ids(self, ids: Iterable[tuple[str, str, str]]) -> None:
        """Added to those of earlier runs, whose outputs may have been shared."""
        if self.path and (new := {tuple(map(inert, row)) for row in ids}):
            path = self.path.with_name(IDS)
            write_private(path, table_text([("of", "new", "old"), *sorted(new.union(map(tuple, _rows(path)[1:])))]))


def _rows(path: Path) -> list[list[str]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        return list(csv.reader(file))


def mark_withdrawn(folder: Path | None, outputs: Container[str]) -> None:
    if folder and (rows := _rows(path := folder / STATUS)):
        gone = ["failed", "", "its speaker has withdrawn"]
        write_private(path, table_text([row[0], *gone] if row[2:3] and row[2] in outputs else row for row in rows))
