"""Kokoro's stock voices, and blends of them."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from voiceveil.units import STYLE_WIDTH, Floats
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.synthesis import letters_of

_ROW = 100  # a voice file has one style per text length; beyond this one they hardly change
_SENTENCE = "When the rain had stopped, we walked along the river and talked about the year that lay ahead of us."


def stock_voices(folder: Path, kokoro: Kokoro) -> dict[str, Floats]:
    """By name, each voice's style with its log median pitch appended."""
    voices = {}
    for path in sorted(folder.glob("*.bin")):
        style = np.fromfile(path, np.float32).reshape(-1, STYLE_WIDTH)[_ROW]
        pitch = kokoro.prosody(letters_of(_SENTENCE), style)[1]
        voices[path.stem] = np.append(style, np.log(np.median(pitch[pitch > 50])))
    if not voices:
        raise SystemExit(f"{folder} holds no .bin voice files")
    return voices


def by_gender(voices: dict[str, Floats]) -> list[Floats]:
    """The women's and the men's vectors, going by the second letter of their names."""
    return [np.stack([vector for name, vector in voices.items() if name[1] == gender]) for gender in "fm"]


def blends(voices: dict[str, Floats], count: int, rng: Generator) -> Floats:
    """Draws from one Gaussian per gender."""
    drawn = []
    for pool in by_gender(voices):
        weights = rng.normal(0, 1 / np.sqrt(len(pool)), (count, len(pool)))
        drawn.append(pool.mean(axis=0) + weights @ (pool - pool.mean(axis=0)))
    return rng.permutation(np.concatenate(drawn))[:count].astype(np.float32)
