"""A worker's side of a run: its models, and the jobs that it is given. The same code runs here and on a cluster."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from voiceveil.errors import VoiceveilError, cause_of
from voiceveil.jobs.casting import Casting
from voiceveil.jobs.recipe import build
from voiceveil.jobs.space import FULL
from voiceveil.settings import Settings
from voiceveil.vault import Vault
from voiceveil.words.lists import Lists

_BEAT = 0.1  # seconds between reports of a job's progress


@dataclass(frozen=True)
class Setup:
    settings: Settings
    key: bytes = field(repr=False)
    hearing: bool  # whether words will have to be heard
    lists: Lists = field(repr=False)
    build: str
    drafts: Path | None  # a folder that every worker has to see


@dataclass(frozen=True)
class Call:
    number: int
    job: Callable[..., Any]  # takes the bench, the arguments and an `Advance`
    arguments: tuple = field(repr=False)


class Note(NamedTuple):
    """From a worker. The value is its number of slots, a share, a result, a cause, an error to raise, or nothing."""

    kind: Literal["ready", "progress", "done", "failed", "fatal", "dead"]
    number: int = -1
    value: Any = None


Post = Callable[[Note], None]


class Bench:
    def __init__(self, post: Post) -> None:
        self._post, self.stopping = post, threading.Event()

    def serve(self, message: Setup | Call) -> None:
        """Returns when the work is over, and never raises an Exception."""
        self._post(self._load(message) if isinstance(message, Setup) else self._attempt(message))

    def _load(self, setup: Setup) -> Note:
        try:
            if setup.drafts and not setup.drafts.is_dir():
                raise VoiceveilError(f"a worker cannot see {setup.drafts.parent}; every machine needs it at that path")
            if build(setup.settings) != setup.build:
                raise VoiceveilError("a worker has another release of voiceveil, or other weights or model folders")
            self.settings, self.lists, self.pipeline = setup.settings, setup.lists, pipeline_for(setup.settings)
            if setup.hearing:
                self.pipeline.load_hearing()
            self.casting = Casting(self.settings.voices, Vault(key=setup.key), self.pipeline.voice)
        except VoiceveilError as error:
            return Note("fatal", value=error)
        except Exception as error:  # nothing has been heard yet, so its message is safe to show
            cause = f"the models cannot be loaded ({type(error).__name__}: {error})"
            return Note("fatal", value=VoiceveilError(cause))
        return Note("ready", value=self.pipeline.files_at_once)

    def _attempt(self, call: Call) -> Note:
        told = 0.0

        def advance(share: float) -> None:
            nonlocal told
            if self.stopping.is_set():
                raise CancelledError
            if time.monotonic() - told > _BEAT:
                told = time.monotonic()
                self._post(Note("progress", call.number, share))

        try:
            return Note("done", call.number, call.job(self, *call.arguments, advance))
        except OSError as error:
            if error.errno in FULL:
                return Note("fatal", call.number, OSError(error.errno, error.strerror))
            return Note("failed", call.number, f"its output cannot be written ({error.strerror})")
        except Exception as error:
            return Note("failed", call.number, cause_of(error))


def pipeline_for(settings: Settings) -> Any:
    if settings.voice == "mcadams":
        from voiceveil.mcadams import McAdams

        return McAdams()
    from voiceveil.pipeline import Pipeline

    return Pipeline(settings)
