"""Many takes' frames laid end to end on disk, so that a corpus larger than memory can be sampled at random."""

from collections.abc import Sequence

import numpy as np

from recipes.run import Run
from voiceveil.atomic import replacing


class Stream:
    """The float16 array `name` of every item of these caches, in order."""

    def __init__(self, run: Run, name: str, caches: Sequence[str], width: int) -> None:
        self._parts, self._width = [], width
        for cache in caches:
            if not (path := run.work / f"{cache}.f16").exists():
                with replacing(path) as draft, draft.open("wb") as file:
                    for item in run.items(cache):
                        item[name].tofile(file)
            self._parts.append(np.memmap(path, np.float16, "r").reshape(-1, width))

    def __getitem__(self, frames: np.ndarray) -> np.ndarray:
        values = np.empty((*frames.shape, self._width), np.float16)
        for part in self._parts:
            inside = (frames >= 0) & (frames < len(part))
            values[inside], frames = part[frames[inside]], frames - len(part)
        return values
