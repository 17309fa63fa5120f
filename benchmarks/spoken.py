"""An audiofolder of identifiers with known spans: `python -m benchmarks.spoken SENTENCES VOICES OUT`.

SENTENCES marks them as [category: words]. VOICES is the voices folder of the kokoro-js package. A third of the
recordings are clean, a third noisy, and a third noisy and at 8 kHz.
"""

import csv
import re
import sys
from pathlib import Path

import numpy as np
import soxr
import torch

from recipes.augment import hiss, telephone
from recipes.stock import stock_voices
from voiceveil.device import Backend
from voiceveil.media.read import Timeline
from voiceveil.media.sets.audiofolder import METADATA
from voiceveil.media.write import write
from voiceveil.speech.lexicon import punctuated_letters
from voiceveil.speech.phones import LEAD_FRAMES
from voiceveil.units import FRAME_RATE, LISTEN_RATE, SPEAK_RATE, TICKS_PER_FRAME
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.light_decoder import LightDecoder, Vocoder
from voiceveil.voice.synthesis import letters_of
from voiceveil.voice.tracks import Tracks
from voiceveil.weights import SHIPPED

_MARK = re.compile(r"\[(\w+): ([^]]*)]")
_SPEEDS, _NOISE_DB = (0.85, 1.1), (10, 25)


def main(sentences: Path, stock: Path, out: Path) -> None:
    kokoro, rng = Kokoro(), np.random.default_rng(0)
    decoder = LightDecoder(Vocoder.load(SHIPPED), Backend.fastest(torch.device("cpu")))
    styles = [vector[:-1].astype(np.float32) for name, vector in stock_voices(stock, kokoro).items() if name[0] in "ab"]
    rows: list[tuple] = [("file_name", "text", "times")]
    labels: list[tuple] = [("row", "first", "last", "category")]
    for number, line in enumerate(sentences.read_text(encoding="utf-8").splitlines()):
        for mark in _MARK.finditer(line):
            first = len(_MARK.sub(r"\2", line[: mark.start()]).split())
            labels.append((number, first, first + len(mark[2].split()) - 1, mark[1]))
        letters, style = letters_of(text := _MARK.sub(r"\2", line)), styles[number % len(styles)]
        durations, pitch, energy = kokoro.prosody(letters, style, rng.uniform(*_SPEEDS))
        (sound,) = decoder([Tracks(kokoro.content(letters, durations), pitch, energy, style)])
        samples, rate = soxr.resample(sound, SPEAK_RATE, LISTEN_RATE), 8000 if number % 3 == 2 else LISTEN_RATE
        if number % 3:
            noise = hiss(len(samples), rng)
            samples = samples + noise * samples.std() / noise.std() * 10 ** (-rng.uniform(*_NOISE_DB) / 20)
        samples = telephone(samples, rng) if rate == 8000 else samples
        samples = (0.5 * samples / np.abs(samples).max()).astype(np.float32)
        write(out / f"{number:03}.wav", [samples], Timeline(rate, len(samples) * rate // LISTEN_RATE), LISTEN_RATE)
        onsets, place, times = (np.cumsum(durations) - durations - LEAD_FRAMES) / FRAME_RATE, 1, []
        audible = (np.flatnonzero(energy > 0) + 1) / FRAME_RATE / TICKS_PER_FRAME
        for word in map(punctuated_letters, text.split()):
            start, end = onsets[place], onsets[place + len(word.rstrip(",.?!"))]
            times += [start, audible[audible <= end].max(initial=start)]  # a last phone runs on into the silence
            place += len(word) + 1
        rows.append((f"{number:03}.wav", text, " ".join(f"{time:.3f}" for time in times)))
    for name, table in ((METADATA, rows), ("labels.csv", labels)):
        with (out / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
