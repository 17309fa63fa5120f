"""One to three words on their own, as in "yeah" or "my card". Read speech has none, and a call is full of them."""

import numpy as np
from numpy.random import Generator
from scipy.signal.windows import tukey

from recipes.augment import hurry
from recipes.features import clean_take, encoded
from recipes.run import Arrays, Run
from voiceveil.speech.phones import LEAD_FRAMES, PAUSE, SPACE
from voiceveil.units import LISTEN_HOP, Floats, Ints, runs, spans

_RING = 2  # frames that a word may go on sounding into a pause


def _excerpt(samples: Floats, phones: Ints, words: int, tempo: float, rng: Generator) -> tuple[Floats, Ints]:
    """The sound of some neighbouring words, and their phones. The sound starts LEAD_FRAMES before them."""
    edges = spans(phones > SPACE)
    first = int(rng.integers(len(edges)))
    start, stop = edges[first][0], edges[min(first + words, len(edges)) - 1][1]
    end = stop + _RING if (phones[stop : stop + 1] == PAUSE).all() else stop - 1
    sound = np.pad(samples, (LEAD_FRAMES * LISTEN_HOP, 0))[start * LISTEN_HOP : (end + LEAD_FRAMES) * LISTEN_HOP]
    own = phones[start:stop]
    hurried = np.concatenate([own[a : a + max(1, round((b - a) / tempo))] for a, b in runs(own)])
    sound = hurry(sound, len(sound) * len(hurried) // len(own))
    return (sound * tukey(len(sound), LISTEN_HOP / len(sound))).astype(np.float32), hurried


def make_pieces(run: Run) -> None:
    config, seeds, alignment = run.config["pieces"], run.config["seed"], run.last_alignment
    aligned = [number for number, take in enumerate(run.items(alignment)) if (take["phones"] > SPACE).any()]

    def make(number: int, rng: Generator) -> Arrays:
        if rng.random() < config["replies"]:
            seed = run.item("seed", seeds["sentences"] + int(rng.integers(seeds["replies"])))
            sound, phones = _excerpt(seed["samples"], seed["phones"], 1, 2.4 ** rng.random(), rng)
        else:
            take, words = int(rng.choice(aligned)), int(rng.choice([1, 1, 2, 3]))
            sound, phones = _excerpt(clean_take(run, take), run.item(alignment, take)["phones"], words, 1, rng)
        before, after = rng.integers([0, 0], rng.choice([1, 12, 100], 2, p=[0.35, 0.4, 0.25]))
        padded = np.pad(sound, (before * LISTEN_HOP, (after + LEAD_FRAMES + _RING) * LISTEN_HOP))
        arrays = encoded(run, padded, rng, run.config["features"]["degraded"])
        frames = len(arrays["features"])
        return arrays | {"phones": np.pad(phones, (before + LEAD_FRAMES, frames), constant_values=PAUSE)[:frames]}

    run.fill("pieces", config["count"], make)
