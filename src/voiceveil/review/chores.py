"""The page's long jobs, one at a time: scanning a file that was dropped on it, and rendering."""

import re
import shlex
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from voiceveil.atomic import replacing
from voiceveil.errors import UsageError, VoiceveilError, cause_of
from voiceveil.jobs.reel import hash_of
from voiceveil.jobs.report import Report
from voiceveil.jobs.requests import FINDING, Request, requests_for
from voiceveil.jobs.run import anonymize
from voiceveil.jobs.scan import scan
from voiceveil.media.read import Tape
from voiceveil.review.actions import adopt
from voiceveil.review.desk import Desk
from voiceveil.settings import Settings
from voiceveil.vault import DROPPED
from voiceveil.wording import counted

MOST_BYTES = 20 * 10**9
_BLOCK, _MOST_LISTED = 1 << 20, 20


def _typed(options: dict[str, Any]) -> str:
    """As they would be on the command line."""
    words = list[Any]()
    for name, value in options.items():
        option = f"--{'no-' * (value is False)}{name}".replace("_", "-")
        words += (
            [option] if isinstance(value, bool) else [option, ",".join(value) if isinstance(value, list) else value]
        )
    return shlex.join(map(str, words))


def _failures(report: Report) -> list[str]:
    lines = [f"{own.source}: {own.cause}" for own in report.failures]
    return lines[:_MOST_LISTED] + [f"{len(lines) - _MOST_LISTED} more failed."] * (len(lines) > _MOST_LISTED)


class Chores:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._pool, self._stop, self._lock = (
            desk,
            ThreadPoolExecutor(1),
            threading.Event(),
            threading.Lock(),
        )
        self._waiting = 0
        self._rendered: int | None = None  # how many changes the last rendering has
        self._state: dict[str, Any] = {"title": "", "share": 0, "told": [], "errors": [], "finished": 0}

    @property
    def state(self) -> dict[str, Any]:
        return self._state | {"busy": self._waiting > 0, "outdated": self._rendered not in (None, self._desk.changes)}

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self.stop()
        self._pool.shutdown()

    def _tell(self, done: float, total: int) -> None:
        if self._stop.is_set():
            raise CancelledError
        self._state["share"] = done / max(total, 1)

    def _start(self, title: str, work: Callable[[], None]) -> None:
        def attempt() -> None:
            self._state |= {"title": title, "share": 0}
            try:
                work()
            except CancelledError:
                self._state["errors"].append(f"{title} was stopped.")
            except Exception as error:
                self._state["errors"].append(f"{title} failed: {cause_of(error)}")
            with self._lock:
                self._waiting, self._state["finished"] = self._waiting - 1, self._state["finished"] + 1

        with self._lock:
            if not self._waiting:
                self._stop.clear()
                self._state |= {"title": title, "share": 0, "told": [], "errors": []}
            self._waiting += 1
        self._pool.submit(attempt)

    def _requests(self) -> list[Request]:
        with self._desk.ledger() as ledger:
            return requests_for(ledger, self._desk.paths())

    def outlook(self) -> dict[str, Any]:
        """What a rendering would do."""
        requests = self._requests()
        made = [own for own in requests if own.output]
        folders = [own.output for own in made if Path(own.output).is_dir()]
        return {
            "again": [{"output": own.output, "options": _typed(own.options)} for own in made],
            "new": len(made) < len(requests),
            "output": folders[-1] if folders else str(Path("anonymized").resolve()),
            "preset": made[-1].options.get("preset", Settings.preset) if made else Settings.preset,
        }

    def render(self, output: str, preset: Any) -> None:
        """Earlier runs are made again as they were. What has only been scanned goes to `output`."""
        runs, folder = list[Request](), str(Path(output.strip()).expanduser().resolve())
        chosen_preset = {"preset": preset} if preset not in (None, Settings.preset) else {}
        for own in self._requests():
            if not own.output and not output.strip():
                raise UsageError("give a folder for the outputs")
            own = own if own.output else Request(own.inputs, folder, own.options | chosen_preset)
            if alike := [run for run in runs if (run.output, run.options) == (own.output, own.options)]:
                alike[0].inputs.extend(own.inputs)
            else:
                runs.append(own)
        if not runs:
            raise UsageError(
                "the vault does not say where its recordings are; scan them again, which keeps their plans"
            )
        chosen = [Settings(**run.options, vault=self._desk.folder) for run in runs]
        for settings in chosen:
            settings.check_language()

        def work() -> None:
            changes = self._desk.changes
            for run, settings in zip(runs, chosen, strict=True):
                report = anonymize(list(map(Path, run.inputs)), Path(run.output), settings, self._tell)
                self._state["errors"] += _failures(report)
                self._state["told"] += [f"Wrote {counted(len(report.outputs), 'recording')} to {run.output}."]
            self._rendered = changes

        self._start("Rendering", work)

    def drop(self, name: str, body: BinaryIO, size: int) -> None:
        """A copy goes into the vault, and is scanned with the latest run's options."""
        if size > MOST_BYTES:
            raise UsageError(f"the file is larger than the limit of {MOST_BYTES // 10**9} GB")
        own = Path(re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).lstrip(". ")[-60:] or "recording")
        names = (self._desk.folder / DROPPED / f"{own.stem}{f'-{n}' * (n > 1)}{own.suffix}" for n in count(1))
        with self._lock:
            (path := next(path for path in names if not path.exists())).parent.mkdir(exist_ok=True)
            path.touch(0o600)
        try:
            with replacing(path) as draft:
                draft.touch(0o600)
                with draft.open("wb") as file:
                    while block := body.read(min(_BLOCK, size - file.tell())):
                        file.write(block)
                if draft.stat().st_size < size:
                    raise UsageError("the file did not arrive whole")
                Tape(draft)
        except BaseException:
            path.unlink()
            raise
        self._start(f"Scanning {path.name}", lambda: self._scan(path))

    def _scan(self, path: Path) -> None:
        options = next((own.options for own in reversed(self._requests())), {})
        known, settings = set(self._desk.paths()), Settings(**{n: options[n] for n in FINDING if n in options})
        try:
            if hash_of(path)[:16] in known:
                raise VoiceveilError("the vault has this recording already")
            if failures := scan([path], self._desk.vault, settings, self._tell).failures:
                raise VoiceveilError(failures[0].cause)
        except BaseException:
            path.unlink()
            raise
        for content in self._desk.paths().keys() - known:
            adopt(self._desk, content)
        self._state["told"].append(f"Scanned {path.name}.")
