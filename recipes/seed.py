"""Kokoro's own speech, where phones, timing and voice are all known.

It teaches the first aligner where Kokoro expects each phone to lie, supplies the fillers and one-word replies that
read speech lacks, and pairs sound with voices.
"""

import numpy as np
import soxr
from numpy.random import Generator

from recipes.run import Arrays, Run
from recipes.stock import blends, stock_voices
from voiceveil.speech.lexicon import pronounce, split_words
from voiceveil.speech.phones import PAUSE, PHONES
from voiceveil.units import LISTEN_RATE, SPEAK_RATE, TICKS_PER_FRAME, Ints
from voiceveil.voice.synthesis import Utterance, speak

_FILLERS = ["um", "uh", "yeah", "okay", "oh", "hmm", "hi", "bye"]
_REPLIES = [*_FILLERS, "yeah", "yeah", "yes", "no", "yep", "nope", "right", "sure", "well", "so", "thanks", "uh huh"]
_QUIET = -1.0  # in Kokoro's units of energy


def frame_phones(utterance: Utterance) -> Ints:
    """Kokoro stretches the last phone before punctuation over most of the silence; we call that part a pause."""
    letters, edges = utterance.letters, np.r_[0, np.cumsum(utterance.durations)]
    energy = utterance.energy.reshape(-1, TICKS_PER_FRAME).mean(axis=1)
    phones = np.repeat([max(PAUSE, PHONES.find(letter)) for letter in letters], utterance.durations)
    for place in (place for place, letter in enumerate(letters) if letter in ",."):
        start, stop = edges[place - 1] + 1, edges[place + 2]
        if len(quiet := np.flatnonzero(energy[start:stop] < _QUIET)):
            phones[min(start + quiet[0], edges[place]) : stop] = PAUSE
        else:
            phones[edges[place] : stop] = PHONES.index(" ")
    return phones


def make_seed(run: Run) -> None:
    sentences = run.config["seed"]["sentences"]
    count = sentences + run.config["seed"]["replies"]
    voices = blends(stock_voices(run.stock, run.kokoro), count, np.random.default_rng(0))

    def sentence(rng: Generator) -> str:
        words = [word for word in split_words(run.rows[rng.integers(len(run.rows))]["text"]) if pronounce(word)]
        words = words[-rng.integers(8, 15) :]
        if not words or rng.random() < 0.4:
            words.insert(rng.integers(len(words) + 1), str(rng.choice(_FILLERS)) + "," * int(rng.random() < 0.7))
        return " ".join(word + "," * int(word[-1] != "," and rng.random() < 0.07) for word in words).rstrip(",")

    def make(number: int, rng: Generator) -> Arrays:
        text = sentence(rng) if number < sentences else ". ".join(rng.choice(_REPLIES, 5))
        utterance = speak(run.kokoro, run.teacher, text + ".", voices[number, :-1], rng.uniform(0.8, 1.15))
        samples = soxr.resample(utterance.samples, SPEAK_RATE, LISTEN_RATE)
        return {"samples": samples, "phones": frame_phones(utterance), "voice": voices[number]}

    run.fill("seed", count, make)
