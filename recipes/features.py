"""The encoder's features of every take, computed once.

speech   each utterance, often degraded, hurried or at another speed
kokoro   the seed speech, whose phones are known
noise    hiss, music and silence, in which there is nothing to say
"""

import numpy as np
import soxr
from numpy.random import Generator

from recipes.augment import degrade, hiss, hurry, music
from recipes.run import Arrays, Run
from voiceveil.listen.encoder import LONGEST_SAMPLES
from voiceveil.media.read import read
from voiceveil.speech.phones import PAUSE
from voiceveil.units import LISTEN_RATE, Floats, frame_count


def clean_take(run: Run, number: int) -> Floats:
    """The samples of a take of real speech, before they are degraded."""
    config, rng = run.config["features"], np.random.default_rng(number)
    samples = read(run.speech / run.takes[number]["file_name"]).samples
    samples = soxr.resample(samples, LISTEN_RATE * rng.choice(config["speeds"]), LISTEN_RATE)
    count = int(len(samples) / rng.choice(config["tempos"]))
    return hurry(samples, count) if 0 < count < len(samples) else samples


def encoded(run: Run, samples: Floats, rng: Generator, chance: float) -> Arrays:
    """The features of the samples, which are degraded first with the given chance."""
    heard = degrade(samples, rng) if rng.random() < chance else samples
    return {"features": run.encoder([heard])[0].half().cpu().numpy()}


def make_features(run: Run) -> None:
    def speech(number: int, rng: Generator) -> Arrays:
        samples = clean_take(run, number)
        if not 0 < len(samples) <= LONGEST_SAMPLES:
            return {"features": np.zeros((0, 0), np.float16)}
        return encoded(run, samples, rng, run.config["features"]["degraded"])

    def kokoro(number: int, rng: Generator) -> Arrays:
        seed = run.item("seed", number // 2)
        arrays = encoded(run, seed["samples"], rng, chance=number % 2)
        return arrays | {"phones": seed["phones"][: len(arrays["features"])]}

    def noise(number: int, rng: Generator) -> Arrays:
        length = int(LISTEN_RATE * np.exp(rng.uniform(np.log(0.1), np.log(28))))
        samples = (music if number % 2 else hiss)(length, rng).astype(np.float32) * (number % 25 > 0)
        return encoded(run, samples, rng, 0.5) | {"phones": np.full(frame_count(length), PAUSE)}

    run.fill("speech", len(run.takes), speech)
    run.fill("noise", run.config["features"]["noise"], noise)
    run.fill("kokoro", 2 * sum(run.config["seed"].values()), kokoro)
