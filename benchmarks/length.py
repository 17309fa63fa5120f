"""Time and peak memory for 6 and 60 minutes of talk, as a phone's M4A: `python -m benchmarks.length SET`."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speed import measure
from benchmarks.splicing import splice
from voiceveil.media.read import Timeline
from voiceveil.media.write import write
from voiceveil.units import LISTEN_RATE

_RATE = 44_100


def main(speech: Path, work: Path, options: list[str]) -> None:
    samples, results = splice(speech, 1000, 2, 3600, False).samples, []
    for minutes in (6, 60):
        blocks = (np.column_stack([block, 0.9 * block]) for block in np.array_split(samples, 1000))
        write(source := work / f"{minutes}.m4a", blocks, Timeline(_RATE, 60 * minutes * _RATE, 2), LISTEN_RATE)
        results.append(
            measure(
                [Path(sys.executable).with_name("voiceveil"), "anonymize", source, "-o", work / "out.m4a", *options]
            )
        )
        print(f"{minutes} minutes: {results[-1][0]:.0f} s, {results[-1][1]:.2f} GB", flush=True)
    print("ratios: {:.1f} in time, {:.2f} in memory".format(*np.divide(results[1], results[0])))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder), sys.argv[2:])
