"""Running clips of different lengths, from different threads, as one batch."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class Batcher[Item, Result]:
    """Takes one item per call. Calls that arrive while a batch is running make up the next one."""

    def __init__(self, run: Callable[[list[Item]], Sequence[Result]], size: int) -> None:
        self._run, self._size, self._turn = run, size, threading.Lock()
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()

    def __call__(self, item: Item) -> Result:
        if self._size == 1:
            return self._run([item])[0]
        self._waiting.append((item, own := Future[Result]()))
        with self._turn:
            while not own.done():
                batch = [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]
                self._settle(batch)
        return own.result()

    def _settle(self, batch: list[tuple[Item, Future[Result]]]) -> None:
        try:
            results = list(zip(batch, self._run([item for item, _ in batch]), strict=True))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
                return
        else:
            for (_, future), result in results:
                future.set_result(result)
            return
        for entry in batch:  # one bad clip, or a lack of memory for all at once, must not fail the others
            self._settle([entry])


def stack(clips: Sequence[Tensor] | Sequence[np.ndarray], device: torch.device) -> Tensor:
    """(batch, longest, ...), with zeros after each clip's end."""
    return pad_sequence([torch.as_tensor(clip) for clip in clips], batch_first=True).to(device)


def padding(lengths: Sequence[int], device: torch.device) -> Tensor | None:
    """(batch, longest, 1), true after each clip's end; None if all are equally long."""
    if min(lengths) == max(lengths):
        return None
    return (torch.arange(max(lengths)) >= torch.tensor(lengths)[:, None]).to(device)[..., None]


def blank(state: Tensor, padded: Tensor | None) -> Tensor:
    """Zeros in the padding, so that a convolution sees at a clip's end what it would see with the clip alone."""
    return state if padded is None else state.masked_fill(padded, 0)
