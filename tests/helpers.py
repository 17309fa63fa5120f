import wave
from pathlib import Path

import jiwer
import numpy as np
from scipy import signal

from voiceveil.plan import Plan, Word
from voiceveil.voice.lexicon import split_words

ROOT = Path(__file__).parents[1]
RATE = 16000
SENTENCES = [
    "The children were playing in the garden when it started to rain.",
    "She bought some bread and cheese at the market this morning.",
    "Nobody could remember where the old man had left his keys.",
]


def save(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim == 2 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def load(path):
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32) / 32767


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def noise(seconds, level=0.02, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE)).astype(np.float32)


def tone(seconds, hertz=220, rate=RATE):
    return (0.3 * signal.sawtooth(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def trimmed(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    return samples[loud[0] : loud[-1]]


def plan_of(text):
    """Each word lasts a second."""
    return Plan(len(text.split()), [Word(word, n, n + 1) for n, word in enumerate(text.split())], [])


def text_of(words):
    return " ".join(word.text for word in words)


def wer(said, heard):
    return jiwer.wer(" ".join(split_words(said)), heard)


def likeness(source, output):
    """The highest normalized cross-correlation at any delay: 1 for a copy."""
    return np.abs(signal.correlate(output, source)).max() / (np.linalg.norm(source) * np.linalg.norm(output) + 1e-9)
