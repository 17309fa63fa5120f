"""Threads that share out chunks. Each computes on one core, which beats splitting every product between cores."""

import ctypes
import platform
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import torch

_LONG = 0.5  # seconds of work, beside which it costs little to hand memory back
_tidied = threading.local()


class Workers:
    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, initializer=_start_worker)

    def run[Result](self, work: Callable[[], Result]) -> Result:
        """For small jobs too: elsewhere PyTorch would wake threads of its own, which then spin on our cores."""
        return self._pool.submit(work).result()

    def map[Item, Result](self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. Work runs only a little ahead of the reader, and stops when the reader does."""
        ahead: deque[Future[Result]] = deque()
        try:
            for item in items:
                ahead.append(self._pool.submit(_tidily, work, item))
                if len(ahead) > self.count:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            for future in ahead:
                future.cancel()


@contextmanager
def one_core() -> Iterator[None]:
    """For many small products. At each, PyTorch's threads wait for one another, for long on a busy machine."""
    count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(count)


def _tidily[Item, Result](work: Callable[[Item], Result], item: Item) -> Result:
    """Tensors of ever new sizes leave holes in glibc's heap, which come to a gigabyte unless they are handed back."""
    result = work(item)
    if time.thread_time() - _tidied.at > _LONG and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
        _tidied.at = time.thread_time()
    return result


def _start_worker() -> None:
    _tidied.at = time.thread_time()
    torch.get_num_threads()  # the first use in a thread sets it up, which would undo the next line
    torch.set_num_threads(1)
