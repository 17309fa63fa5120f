"""What real recordings do to speech: rooms, noise, cheap microphones, telephones and haste."""

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

from voiceveil.listen.level import active_power, power
from voiceveil.units import LISTEN_RATE, Floats


def _coloured(samples: np.ndarray, rng: Generator, slope: float, ripple_db: float) -> np.ndarray:
    """Filtered by frequency ** -slope, with a smooth random ripple on top."""
    size = 1 << len(samples).bit_length()
    octaves = np.log2(np.fft.rfftfreq(size, 1 / LISTEN_RATE) + 40)
    ripple = np.interp(octaves, np.linspace(5, 13, 10), rng.normal(0, ripple_db, 10))
    return np.fft.irfft(np.fft.rfft(samples, size) * 2 ** (-slope * octaves) * 10 ** (ripple / 20))[: len(samples)]


def hiss(length: int, rng: Generator) -> np.ndarray:
    """Noise from white to rumble, sometimes swelling, humming or knocking."""
    time = np.arange(length) / LISTEN_RATE
    noise = rng.normal(size=length)
    if rng.random() < 0.3:
        noise *= np.exp(np.interp(time, np.linspace(0, time[-1], 12), rng.normal(0, 0.7, 12)))
    if rng.random() < 0.3:
        for start in rng.integers(length, size=1 + length // LISTEN_RATE):
            knock = noise[start : start + 4000]
            knock *= 1 + rng.uniform(3, 30) * np.exp(-np.arange(len(knock)) / rng.uniform(30, 800))
    noise = _coloured(noise, rng, rng.uniform(0, 1), rng.uniform(0, 5))
    if rng.random() < 0.2:
        noise += noise.std() * signal.sawtooth(2 * np.pi * rng.choice([50, 60, 100, 120]) * time)
    return noise


def music(length: int, rng: Generator) -> np.ndarray:
    """One to four made-up instruments playing random notes, plucked or held."""
    mix = np.zeros(length)
    beat = int(rng.uniform(0.12, 0.5) * LISTEN_RATE)
    for _ in range(rng.integers(1, 5)):
        partials = rng.random(rng.integers(1, 14))
        partials /= np.arange(1, len(partials) + 1) ** rng.uniform(0.3, 2)
        lowest, decay, vibrato = rng.uniform(55, 600), rng.choice([0, 2, 8]), rng.choice([0, 0, 0.0005])
        held = beat * int(rng.choice([1, 2, 4]))
        for start in range(0, length, held):
            time = np.arange(min(held, length - start)) / LISTEN_RATE
            hertz = lowest * 2 ** (rng.integers(15) / 12)
            phase = 2 * np.pi * hertz * (time + vibrato * np.sin(35 * time))
            note = sum(a * np.sin(n * phase) for n, a in enumerate(partials, 1) if n * hertz < LISTEN_RATE / 2)
            mix[start : start + held] += note * np.exp(-decay * time) * np.minimum(1, time * 100)
    return mix


def hurry(samples: Floats, count: int) -> Floats:
    """The same speech at the same pitch in `count` samples, by overlapping the pieces that fit together best."""
    size, slack = 400, 110
    window, padded = signal.get_window("hann", size), np.pad(samples, (size // 2 + slack, 4 * size))
    out, place = np.zeros(count + 2 * size), slack
    for start in range(0, count + size // 2, size // 2):
        if start:
            aim = min(start * len(samples) // count, len(samples))
            follows = padded[place + size // 2 :][:size]
            place = aim + int(np.correlate(padded[aim : aim + size + 2 * slack], follows).argmax())
        out[start : start + size] += padded[place : place + size] * window
    return out[size // 2 :][:count].astype(np.float32)


def reverberate(samples: np.ndarray, rng: Generator) -> np.ndarray:
    seconds = rng.uniform(0.1, 0.8)  # to fall by 60 dB
    time = np.arange(int(seconds * LISTEN_RATE)) / LISTEN_RATE
    response = _coloured(rng.normal(size=len(time)), rng, rng.uniform(0, 0.4), 2) * 1000 ** (-time / seconds)
    response *= 10 ** (-rng.uniform(-3, 12) / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)]


def telephone(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """The telephone band at 8 kHz, in 8-bit mu-law."""
    band = signal.butter(3, [rng.uniform(100, 350), rng.uniform(3200, 3900)], "bandpass", fs=LISTEN_RATE, output="sos")
    narrow = soxr.resample(signal.sosfilt(band, samples), LISTEN_RATE, 8000)
    narrow = np.clip(narrow / (np.abs(narrow).max() + 1e-9) * rng.uniform(0.1, 1.5), -1, 1)
    coded = np.round(127 * np.log1p(255 * np.abs(narrow)) / np.log(256)) / 127
    wide = soxr.resample(np.sign(narrow) * (256**coded - 1) / 255, 8000, LISTEN_RATE)
    return np.pad(wide, (0, 2))[: len(samples)]


def degrade(samples: Floats, rng: Generator) -> Floats:
    """A random chain of room, noise, microphone and line. Timing is not changed."""
    sound = reverberate(samples, rng) if rng.random() < 0.4 else samples
    if rng.random() < 0.7:
        noise = (music if rng.random() < 0.15 else hiss)(len(sound), rng)
        ratio = active_power(power(sound.astype(np.float32))) / np.mean(noise**2)
        sound = sound + noise * np.sqrt(ratio) * 10 ** (-rng.uniform(6, 35) / 20)
    sound = _coloured(sound, rng, rng.uniform(-0.2, 0.3), 4)
    if rng.random() < 0.42:
        sound = telephone(sound, rng)
    return (sound * 0.5 / (np.abs(sound).max() + 1e-9)).astype(np.float32)
