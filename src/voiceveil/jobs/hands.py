"""Workers on this machine: in a process of their own, or in this one."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Protocol

from voiceveil.jobs.bench import Bench, Call, Note, Post, Setup

# Ctrl-C reaches the whole group, and is for the parent to act on.
_START = """import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)
from voiceveil.jobs.hands import serve; serve()"""
_CLEARING_UP = 30  # seconds


class Hand(Protocol):
    """A worker, which answers through the `Post` that it was started with."""

    def send(self, message: Setup | Call) -> None:
        """Without waiting for the job."""

    def stop(self) -> None: ...


def in_thread(bench: Bench, message: Setup | Call) -> threading.Thread:
    (thread := threading.Thread(target=bench.serve, args=(message,), daemon=True)).start()
    return thread


class InPlace:
    """For a single recording, beside which there is nothing to protect from a crash."""

    def __init__(self, post: Post) -> None:
        self._bench, self._threads = Bench(post), list[threading.Thread]()

    def send(self, message: Setup | Call) -> None:
        if isinstance(message, Setup):
            self._bench.serve(message)
        else:
            self._threads = [*filter(threading.Thread.is_alive, self._threads), in_thread(self._bench, message)]

    def stop(self) -> None:
        self._bench.stopping.set()
        for thread in self._threads:
            thread.join(_CLEARING_UP)


class Process:
    """Spoken to through pipes. Unlike `multiprocessing`, this does not run the user's program a second time."""

    def __init__(self, post: Post) -> None:
        paths = {"PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._child = subprocess.Popen([sys.executable, "-P", "-c", _START], env=os.environ | paths, **pipes)  # type: ignore[call-overload]
        self._outbox = SimpleQueue[Setup | Call | None]()
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=(post,), daemon=True).start()

    def send(self, message: Setup | Call) -> None:
        self._outbox.put(message)

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        self._outbox.put(None)

    def _write(self) -> None:
        with suppress(OSError), self._child.stdin as pipe:
            while message := self._outbox.get():
                pickle.dump(message, pipe)
                pipe.flush()

    def _read(self, post: Post) -> None:
        with suppress(EOFError, pickle.UnpicklingError), self._child.stdout as pipe:
            while True:
                post(pickle.load(pipe))
        post(Note("dead"))


def serve() -> None:
    """A worker's process. It ends the moment its parent does."""
    replies, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def post(note: Note) -> None:
        with lock, suppress(BrokenPipeError):
            replies.write(pickle.dumps(note))
            replies.flush()

    bench = Bench(post)
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            in_thread(bench, pickle.load(sys.stdin.buffer))
    os._exit(0)
