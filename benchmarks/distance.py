"""What is dropped and what is invented in far-field speech: `python -m benchmarks.distance SET OUT`.

SET has recordings and a turns.rttm, and OUT their outputs under the same names.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing

from voiceveil.listen.level import power
from voiceveil.media.read import read
from voiceveil.media.rttm import read_turns
from voiceveil.plan import frames_in
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, near

_AUDIBLE = 1e-5  # power


def main(speech: Path, out: Path) -> None:
    turns, frames = read_turns(speech / "turns.rttm"), np.zeros(3)
    for path in (path for path in out.iterdir() if path.stem in turns):
        spoken = power(read(path).samples)[::TICKS_PER_FRAME] > _AUDIBLE
        said = frames_in(turns[path.stem], len(spoken))
        covered = said & (spoken | binary_closing(spoken, np.ones(FRAME_RATE // 2)))
        frames += said.sum(), covered.sum(), np.sum(spoken & ~near(said, FRAME_RATE // 4))
    print(
        "Of {:.0f} s of turns, {:.0f} s have speech in the output. So have {:.1f} s outside them.".format(
            *frames / FRAME_RATE
        )
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
