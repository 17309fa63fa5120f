"""The output folder: what in it still holds, what has to go, and moving finished drafts into place.

Only the run's own process does this. An output is entered in the ledger before it appears, so one that can be seen is
never made twice, and a worker that outlives its run can leave nothing but a hidden draft.
"""

import os
import secrets
import shutil
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import filelock

from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.reel import Stamp, hash_of, stamp_of
from voiceveil.jobs.space import FULL
from voiceveil.jobs.tasks import Task, transcript_of
from voiceveil.jobs.work import Receipt
from voiceveil.vault import Vault

SET_ASIDE = ""  # the scope of outputs that were moved into the vault


@dataclass(frozen=True, slots=True)
class Record:
    source: str
    source_stamp: Stamp
    digest: str
    origin: str  # the manifest that listed it, if any
    mark: str  # of all that decided it
    stamp: Stamp
    transcript: str | None  # its ending
    receipt: dict[str, Any]

    def files(self, target: str) -> list[Path]:
        return [Path(path) for path in (target, transcript_of(target, self.transcript)) if path]

    def is_at(self, target: str) -> bool:
        """Whether the output is there, unchanged."""
        try:
            return stamp_of(os.stat(target))[:2] == self.stamp[:2] or hash_of(target) == self.receipt["sha256"]
        except OSError:
            return False


def records_of(ledger: Ledger, scope: str) -> dict[str, Record]:
    return {target: Record(**stored) for target, stored in ledger.entries("output", scope).items()}


@contextmanager
def locked(run_folder: Path | None) -> Iterator[None]:
    """Keeps other processes with this vault away from one output."""
    with ExitStack() as stack:
        if run_folder:
            run_folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(run_folder / "lock", timeout=0, mode=0o600))
            except filelock.Timeout:
                raise UsageError(f"another run has {run_folder} in use; wait for it, or stop it") from None
        yield


@contextmanager
def drafting(vault: Vault, scope: str, folder: Path) -> Iterator[Path]:
    """An empty, hidden folder in the output. It takes the place of any that a killed run has left."""
    drafts = folder.absolute() / f".{vault.new_name(f'drafts/{scope}')}.partial"
    made = [parent for parent in drafts.parents if not parent.exists()]
    try:
        shutil.rmtree(drafts, ignore_errors=True)
        try:
            drafts.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            if error.errno in FULL:
                raise
            raise VoiceveilError(f"the output cannot be written into {folder} ({error.strerror})") from error
        yield drafts
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
        with suppress(OSError):
            for parent in made:
                parent.rmdir()


def remove(path: Path, scope: str) -> None:
    """With the folders that this leaves empty, whose names may be someone's."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for parent in path.parents:
            if not scope or not str(parent).startswith(scope + os.sep):
                break
            parent.rmdir()


class Delivery:
    def __init__(self, vault: Vault, ledger: Ledger, scope: str, drafts: Path, transcript: str | None) -> None:
        self._vault, self._ledger, self._scope, self._drafts = vault, ledger, scope, drafts
        self._transcript, self._records = transcript, records_of(ledger, scope)

    def finished(self, task: Task, mark: str) -> Receipt | None:
        record = self._records.get(task.target)
        if not record or record.mark != mark or not record.is_at(task.target):
            return None
        return Receipt.of(record.receipt) if not record.transcript or record.files(task.target)[1].is_file() else None

    def clear(
        self, current: Container[str], tasks: Sequence[Task], inputs: Container[str], origins: Container[str]
    ) -> tuple[int, int]:
        """Take out the earlier outputs of these inputs and manifests, which may have been made with weaker settings.

        One that cannot be made again, since its source has changed, is moved into the vault. One whose source is gone
        stays. Gives how many were moved, and how many outputs of other inputs are left.
        """
        digests, gone, moved, left = {task.source.digest for task in tasks}, [], 0, 0
        for target, record in self._records.items():
            if target in current or target in inputs:
                continue
            if (there := os.path.lexists(target)) and not record.is_at(target):  # someone has made it their own
                continue
            try:
                same = stamp_of(Path(record.source).stat()) == record.source_stamp
                direct = record.source in inputs and (not record.origin or record.digest in digests)
                ours = direct or record.origin in origins
            except OSError:
                same, ours = False, record.digest in digests  # it was renamed
            if not ours:
                left += there
                gone += [] if there else [target]
                continue
            if there and not (same or record.digest in digests):
                moved += self._set_aside(target, record)
            for path in reversed(record.files(target)):
                remove(path, self._scope)
            gone.append(target)
        self._ledger.drop("row", self._scope, gone)
        self._ledger.drop("output", self._scope, gone)
        self._records = {}
        return moved, left

    def _set_aside(self, target: str, record: Record) -> bool:
        if own := self._vault.run_folder(self._scope):
            place = own / "outdated" / f"{record.receipt['sha256'][:16]}-{Path(target).name}"
            place.parent.mkdir(exist_ok=True)
            self._ledger.put("output", SET_ASIDE, {str(place.resolve()): asdict(replace(record, transcript=None))})
            shutil.move(target, place)
        return bool(own)

    def draft(self, task: Task) -> Path:
        """A new name for each attempt."""
        return self._drafts / f"{secrets.token_hex(8)}.{task.name.rpartition('.')[2]}"

    def commit(self, task: Task, mark: str, origin: str, draft: Path, receipt: Receipt) -> None:
        reel, stamp = task.source.reel, stamp_of(draft.stat())
        digest, stored = task.source.digest, asdict(receipt)
        record = Record(reel.path, reel.stamp, digest, origin, mark, stamp, self._transcript, stored)
        self._ledger.put("output", self._scope, {task.target: asdict(record)})
        Path(task.target).parent.mkdir(parents=True, exist_ok=True)
        moves = dict(zip(record.files(str(draft)), record.files(task.target), strict=True))
        try:
            for old, new in reversed(list(moves.items())):
                old.replace(new)
        except OSError:
            for new in record.files(task.target)[1:]:
                with suppress(OSError):
                    new.unlink()
            raise
