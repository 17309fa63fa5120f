"""Outputs that protect nobody, for the audit to catch: `python -m benchmarks.controls SET OUT`.

OUT gets the folders copy, silence, and pitch, which is four semitones up with the formants, at the same speed.
"""

import sys
from pathlib import Path
from typing import cast

import av
import av.filter
import numpy as np
import soundfile

from benchmarks.sets import rows_of
from voiceveil.media.read import read
from voiceveil.units import LISTEN_RATE, Floats


def shifted(samples: Floats, semitones: float = 4) -> Floats:
    ratio, graph = 2 ** (semitones / 12), av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=LISTEN_RATE, format="flt", layout="mono"),
        graph.add("asetrate", str(round(ratio * LISTEN_RATE))),
        graph.add("aresample", str(LISTEN_RATE)),
        graph.add("atempo", str(1 / ratio)),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, LISTEN_RATE))[None], "flt", "mono")
    frame.sample_rate, blocks = LISTEN_RATE, list[Floats]()
    graph.push(frame)
    graph.push(None)
    while sum(map(len, blocks)) < len(samples):
        blocks.append(cast(av.AudioFrame, graph.pull()).to_ndarray()[0].astype(np.float32))
    return np.concatenate(blocks)[: len(samples)]


def main(folder: Path, out: Path) -> None:
    for row in rows_of(folder):
        samples = read(path := folder / row["file_name"]).samples
        for name, sound in {"copy": samples, "silence": 0 * samples, "pitch": shifted(samples)}.items():
            (out / name).mkdir(parents=True, exist_ok=True)
            soundfile.write(out / name / f"{path.stem}.wav", sound.clip(-1, 1), LISTEN_RATE)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
