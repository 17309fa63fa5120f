"""Conversations spliced from an audiofolder's speakers, in which it is known who spoke when."""

import io
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.optimize import linear_sum_assignment

from benchmarks.sets import rows_of
from voiceveil.listen.level import active_power, power
from voiceveil.media.read import Timeline, read
from voiceveil.media.write import write
from voiceveil.plan import Turn
from voiceveil.units import FRAME_RATE, LISTEN_RATE, TICK_HOP, Floats, Ints, frames_of

_SHORT_SHARE, _SHORT = 0.4, (0.5, 2.5)  # of the turns; and their seconds
_GAP = 0.6  # seconds at most


@dataclass(frozen=True)
class Conversation:
    samples: Floats
    turns: list[Turn]
    texts: list[str]  # of each turn; empty if it is only part of an utterance


def _sounding(samples: Floats, decibels: float = 30) -> np.ndarray:
    return (powers := power(samples)) > active_power(powers) * 10 ** (-decibels / 10)


def splice(
    folder: Path, seed: int, people: int, seconds: float, same_sex: bool, whole: bool = False, overlap: float = 0
) -> Conversation:
    """Utterances from all of each speaker's sessions, without their silent ends, and some cut short unless `whole`."""
    rng, rows = np.random.default_rng(seed), defaultdict(list)
    gender = rng.choice(["f", "m"])
    for row in rows_of(folder):
        if not same_sex or row["gender"] == gender:
            rows[row["speaker"]].append(row)
    speakers = rng.choice(sorted(rows), people, replace=False).tolist()
    queues = {speaker: cycle(rng.permutation(np.array(rows[speaker]))) for speaker in speakers}
    samples, turns, texts = np.zeros(round((seconds + 40) * LISTEN_RATE), np.float32), list[Turn](), []
    place, speaker = LISTEN_RATE, speakers[0]
    while place < seconds * LISTEN_RATE:
        clip = read(folder / (row := next(queues[speaker]))["file_name"]).samples
        loud = np.flatnonzero(_sounding(clip)) * TICK_HOP
        clip, text = clip[max(0, loud[0] - 4 * TICK_HOP) : loud[-1] + 4 * TICK_HOP], row["text"]
        if not whole and rng.random() < _SHORT_SHARE and len(clip) > 3 * LISTEN_RATE:
            aim = int(rng.uniform(*_SHORT) * LISTEN_RATE / TICK_HOP)
            clip, text = clip[: (aim + int(power(clip)[aim : aim + 24].argmin())) * TICK_HOP], ""
        samples[place : place + len(clip)] += clip
        turns.append(Turn(place / LISTEN_RATE, (place + len(clip)) / LISTEN_RATE, speaker))
        texts.append(text)
        place += len(clip) + round(LISTEN_RATE * (-overlap if overlap and rng.random() < 0.5 else rng.uniform(0, _GAP)))
        speaker = rng.choice([other for other in speakers if other != speaker] or speakers)
    return Conversation(samples[: place + LISTEN_RATE], turns, texts)


def _noisy(samples: Floats) -> Floats:
    """Pink noise, 10 dB under the speech."""
    white = np.fft.rfft(np.random.default_rng(0).normal(size=len(samples)))
    noise = np.fft.irfft(white / np.sqrt(np.fft.rfftfreq(len(samples), 1 / LISTEN_RATE) + 50), len(samples))
    return (samples + noise * np.sqrt(active_power(power(samples)) / 10) / noise.std()).astype(np.float32)


def _by_telephone(samples: Floats) -> Floats:
    """Through the GSM 06.10 codec, at 13 kbit/s."""
    soundfile.write(
        file := io.BytesIO(), soxr.resample(samples, LISTEN_RATE, 8000).clip(-1, 1), 8000, "GSM610", format="WAV"
    )
    return soxr.resample(soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0], 8000, LISTEN_RATE)[
        : len(samples)
    ]


CONDITIONS = {"clean": lambda samples: samples, "noise": _noisy, "telephone": _by_telephone}


def store(path: Path, samples: Floats) -> Path:
    write(path, [samples], Timeline(LISTEN_RATE, len(samples)), LISTEN_RATE)
    return path


def by_frame(turns: list[Turn], frames: int) -> Ints:
    """Each frame's speaker as a number; -1 for nobody and -2 for several."""
    names, owners = sorted({turn.speaker for turn in turns}), np.full(frames, -1)
    for turn in turns:
        own, number = owners[frames_of(turn.start, turn.end)], names.index(turn.speaker)
        own[:] = np.where((own == -1) | (own == number), number, -2)
    return owners


def wrong_and_spoken(truth: Ints, found: Ints) -> tuple[float, float]:
    """Seconds in the wrong voice, and in any, where one person speaks. Each person has one right voice."""
    if not (scored := (truth >= 0) & (found >= 0)).any():
        return 0, 0
    table = np.zeros((truth.max() + 1, found.max() + 1))
    np.add.at(table, (truth[scored], found[scored]), 1 / FRAME_RATE)
    return table.sum() - table[linear_sum_assignment(table, maximize=True)].sum(), table.sum()
