"""Many takes' frames laid end to end in one file, so that a corpus larger than memory can be sampled at random."""

from collections.abc import Callable, Iterable

import numpy as np

from recipes.run import Run
from voiceveil.atomic import replacing


def stream(run: Run, name: str, width: int, takes: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """A read-only view (frames, width) of float16 takes, written on first use."""
    path = run.work / f"{name}.f16"
    if not path.exists():
        with replacing(path) as draft, draft.open("wb") as file:
            for take in takes():
                take.tofile(file)
    return np.memmap(path, np.float16, "r").reshape(-1, width)
