"""Workers on a Ray cluster. Each is an actor around the same bench as a local one, and gets the same messages."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.bench import Bench, Call, Note, Post, Setup
from voiceveil.jobs.hands import Hand, in_thread
from voiceveil.settings import Settings

_CORES = 4  # of a worker, which with its 3 GB fits most machines' share of memory
_POLL = 5  # seconds


class Actor:
    def __init__(self) -> None:
        self._notes = SimpleQueue[Note]()
        self._bench = Bench(self._notes.put)

    def send(self, message: Setup | Call) -> None:
        in_thread(self._bench, message)

    def receive(self) -> list[Note]:
        notes = []
        with suppress(Empty):
            notes.append(self._notes.get(timeout=_POLL))
            while True:
                notes.append(self._notes.get_nowait())
        return notes


class Remote:
    def __init__(self, ray: Any, actors: Any, post: Post) -> None:
        self._ray, self._actor = ray, actors.remote()
        self._reader = threading.Thread(target=self._read, args=(post,), daemon=True)
        self._reader.start()

    def send(self, message: Setup | Call) -> None:
        """The key is an argument of this call. Those of a constructor would be kept in the cluster's tables."""
        if isinstance(message, Setup):  # Ray shares out the cores itself
            message = replace(message, settings=replace(message.settings, workers=None))
        self._actor.send.remote(message)

    def stop(self) -> None:
        self._ray.kill(self._actor)
        self._reader.join(_POLL)

    def _read(self, post: Post) -> None:
        with suppress(self._ray.exceptions.RayError):
            while True:
                for note in self._ray.get(self._actor.receive.remote()):
                    post(note)
        post(Note("dead"))


@contextmanager
def connected(settings: Settings) -> Iterator[tuple[Callable[[Post], Hand], int]]:
    """What starts a worker, and how many to start. A program that is connected already stays so."""
    try:
        import ray
    except ImportError:
        raise UsageError("--ray needs Ray; install voiceveil with its extra, as in: pip install '.[ray]'") from None
    if ours := not ray.is_initialized():
        try:
            host, _, port = str(settings.ray).removeprefix("ray://").rpartition(":")
            if port.isdecimal():  # Ray itself would try for many minutes
                socket.create_connection((host.strip("[]"), int(port)), _POLL).close()
            ray.init(settings.ray, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, OverflowError, ValueError, RuntimeError) as error:
            raise VoiceveilError(f"no Ray cluster can be joined at {settings.ray} ({error})") from error
    try:
        gpu = settings.device == "cuda"
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        sizes = [
            (int(own.get("CPU", 0)), own.get("GPU", 0)) for own in nodes if own.get("GPU" if gpu else "CPU", 0) >= 1
        ]
        if not sizes and not settings.workers:
            raise VoiceveilError(
                f"the cluster has no {'GPU' if gpu else 'CPU'} yet; give --workers to have it scale up"
            )
        shares = [int(cores // gpus) if gpu else cores for cores, gpus in sizes]
        total = sum(cores for cores, _ in sizes)
        wanted = total // settings.workers if settings.workers and total >= settings.workers else _CORES
        each = max(1, min([_CORES, wanted, *shares]))
        count = settings.workers or sum(int(gpus) if gpu else cores // each for cores, gpus in sizes)
        options = {"num_cpus": each, "num_gpus": int(gpu), "max_concurrency": 2, "scheduling_strategy": "SPREAD"}
        yield partial(Remote, ray, ray.remote(Actor).options(**options)), count
    finally:
        if ours:
            ray.shutdown()
