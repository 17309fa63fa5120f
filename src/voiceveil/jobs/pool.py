"""Working on several recordings at once, where one that fails does not stop the others."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

from voiceveil.errors import VoiceveilError

Item = TypeVar("Item")
Result = TypeVar("Result")
_PROGRESS_SECONDS = 0.1


def run_each(
    work: Callable[[Item, Callable[[float], None]], Result],
    items: Sequence[Item],
    at_once: int,
    progress: Callable[[float], None],
) -> list[Result | str]:
    """Each item's result, or why it failed. `progress` gets the share that is done, in this thread.

    If this thread is interrupted, the others stop and clear up first.
    """
    outcomes: dict[int, Result | str] = {}
    running: dict[Future[Result | str], int] = {}
    waiting, shares, stopping = iter(range(total := len(items))), [0.0] * len(items), threading.Event()

    def attempt(number: int) -> Result | str:
        def advance(share: float) -> None:
            if stopping.is_set():
                raise CancelledError
            shares[number] = share

        try:
            return work(items[number], advance)
        except Exception as error:
            return _cause(error)

    with ThreadPoolExecutor(at_once) as pool:
        try:
            progress(0)
            while len(outcomes) < total:
                running |= {pool.submit(attempt, number): number for number in islice(waiting, at_once - len(running))}
                for future in wait(running, _PROGRESS_SECONDS, FIRST_COMPLETED).done:
                    outcomes[running.pop(future)] = future.result()
                progress((len(outcomes) + sum(shares[number] for number in running.values())) / total)
        finally:
            stopping.set()
    return [outcomes[number] for number in range(total)]


def _cause(error: Exception) -> str:
    """Never the message of an unexpected error, which could quote what was said."""
    if isinstance(error, VoiceveilError):
        return str(error)
    if isinstance(error, OSError):
        return f"its output cannot be written ({error.strerror})"
    return f"internal error ({type(error).__name__})"
