"""The encoder's features of every take, computed once.

speech   each utterance, often degraded and at another speed
kokoro   the seed speech, whose phones are known
pieces   short excerpts of `speech` takes: lone words, and speech beside long noisy pauses
noise    hiss, music and silence, in which there is nothing to say
"""

import numpy as np
import soxr
from numpy.random import Generator

from recipes.augment import degrade, hiss, music
from recipes.run import Arrays, Run
from voiceveil.listen.encoder import LONGEST_SAMPLES, Encoder
from voiceveil.media.read import read
from voiceveil.units import LISTEN_HOP, LISTEN_RATE, Floats, frame_count
from voiceveil.voice.phones import PAUSE


def make_features(run: Run) -> None:
    config = run.config["features"]
    encoder = Encoder(config["encoder"], config["layers"], run.device)
    takes = len(run.takes)

    def encoded(samples: Floats, rng: Generator, chance: float) -> Arrays:
        heard = degrade(samples, rng) if rng.random() < chance else samples
        return {"features": encoder(heard).half().cpu().numpy()}

    def clean_take(number: int) -> Floats:
        samples = read(run.speech / run.takes[number]["file_name"]).samples
        speed = np.random.default_rng(number).choice(config["speeds"])
        return soxr.resample(samples, LISTEN_RATE * speed, LISTEN_RATE)

    def speech(number: int, rng: Generator) -> Arrays:
        samples = clean_take(number)
        if not 0 < len(samples) <= LONGEST_SAMPLES:
            return {"features": np.zeros((0, 0), np.float16)}
        return encoded(samples, rng, config["degraded"])

    def kokoro(number: int, rng: Generator) -> Arrays:
        seed = run.item("seed", number // 2)
        arrays = encoded(seed["samples"], rng, chance=number % 2)
        return arrays | {"phones": seed["phones"][: len(arrays["features"])]}

    def piece(number: int, rng: Generator) -> Arrays:
        samples = clean_take(parent := int(rng.integers(takes)))
        start = int(rng.integers(max(1, frame_count(len(samples)) - 6)))
        samples = samples[start * LISTEN_HOP :][: int(rng.choice([6, 9, 14, 24, 48])) * LISTEN_HOP]
        before, after = rng.integers([0, 0], rng.choice([1, 12, 100], 2, p=[0.4, 0.4, 0.2]))
        padded = np.pad(samples, (before * LISTEN_HOP, after * LISTEN_HOP))
        place = np.array([parent, start, frame_count(len(samples)), before])
        return encoded(padded, rng, config["degraded"]) | {"place": place}

    def noise(number: int, rng: Generator) -> Arrays:
        length = int(LISTEN_RATE * np.exp(rng.uniform(np.log(0.1), np.log(28))))
        samples = (music if number % 2 else hiss)(length, rng).astype(np.float32) * (number % 25 > 0)
        return encoded(samples, rng, 0.5) | {"phones": np.full(frame_count(length), PAUSE)}

    run.fill("speech", takes, speech)
    run.fill("pieces", config["pieces"], piece)
    run.fill("noise", config["noise"], noise)
    run.fill("kokoro", 2 * run.config["seed"]["utterances"], kokoro)
