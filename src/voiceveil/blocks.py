"""Sound that passes by in blocks, which have samples along their first axis."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from voiceveil.units import Floats

_BLOCK = 65_536  # samples


def resampled(blocks: Iterable[Floats], given: int, wanted: int) -> Iterator[Floats]:
    if given == wanted:
        yield from blocks
        return
    resampler = None
    for block in blocks:
        resampler = resampler or soxr.ResampleStream(given, wanted, math.prod(block.shape[1:]))
        yield resampler.resample_chunk(np.ascontiguousarray(block))
    if resampler:
        yield resampler.resample_chunk(block[:0], last=True)


def excerpts(
    blocks: Iterable[Floats], places: Iterable[tuple[int, int]], shape: tuple[int, ...] = ()
) -> Iterator[Floats]:
    """The samples from each start to its stop, with zeros past the end. Starts must not go back.

    `shape` is that of one sample. Only the blocks that an excerpt touches are held.
    """
    coming, held, reached = iter(blocks), deque[tuple[int, Floats]](), 0
    for start, stop in places:
        while True:
            while held and held[0][0] + len(held[0][1]) <= start:
                held.popleft()
            if reached >= stop or (block := next(coming, None)) is None:
                break
            held.append((reached, block))
            reached += len(block)
        excerpt = np.zeros((stop - start, *shape), np.float32)
        for first, block in held:
            part = block[max(0, start - first) : max(0, stop - first)]
            excerpt[max(0, first - start) :][: len(part)] = part
        yield excerpt


def tiles(count: int, size: int) -> list[tuple[int, int]]:
    return [(start, min(count, start + size)) for start in range(0, count, size)]


def overlaid(parts: Iterable[tuple[int, Floats]]) -> Iterator[Floats]:
    """The sum of short sounds that each begin at a sample, in order, with zeros between them."""
    position, pending = 0, np.zeros(0, np.float32)
    for start, part in parts:
        yield (done := pending[: start - position])
        yield from (np.zeros(stop - first, np.float32) for first, stop in tiles(start - position - len(done), _BLOCK))
        position, rest = start, pending[len(done) :]
        pending = np.pad(part, (0, max(0, len(rest) - len(part))))
        pending[: len(rest)] += rest
    yield pending
