"""Melody and stress with the speaker's habits taken out: only their slow movement is laid over what anyone does."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d, median_filter
from torch import Tensor

from voiceveil.plan import Script
from voiceveil.speech.phones import PAUSE, PHONES, as_english, sounding
from voiceveil.speech.prosody import articulated, faded
from voiceveil.units import TICKS_PER_FRAME, Floats, Ints
from voiceveil.weights import Network

QUIET = -2.0  # an energy. What lies below it is the room's.
_PITCH_BLUR, _ENERGY_BLUR, _GLITCH = 4, 10, 9  # ticks
_VOICED = 0.45  # a chance
_SPREAD, _MOST_STRETCH = 2.4, 1.5  # semitones, as a mean distance from the median; a factor


@dataclass(frozen=True)
class UsualSettings:
    before: int  # frames whose phones count
    after: int


class Usual(Network):
    """What the phones around a frame add, for people at large, to its energy, voicing and quick changes of pitch."""

    FILE = "usual.safetensors"
    SETTINGS = UsualSettings
    INDEPENDENT = True
    table: Tensor

    def __init__(self, settings: UsualSettings) -> None:
        super().__init__(settings)
        self.register_buffer(
            "table", torch.zeros(settings.before + 1 + settings.after, len(PHONES), 3, TICKS_PER_FRAME)
        )

    def context(self, phones: Ints) -> Ints:
        """(places, frames)"""
        padded = np.pad(as_english(phones), (self.settings.before, self.settings.after), constant_values=PAUSE)
        return np.lib.stride_tricks.sliding_window_view(padded, len(phones))

    def forward(self, phones: Ints) -> Floats:
        """(3, ticks)"""
        parts = (own[around] for own, around in zip(self.table.numpy(), self.context(phones), strict=True))
        return np.swapaxes(sum(parts, np.zeros(1, np.float32)), 0, 1).reshape(3, -1)


def filled(semitones: Floats) -> Floats:
    """Gliding on through what is unvoiced."""
    if not len(known := np.flatnonzero(~np.isnan(semitones))):
        return np.zeros_like(semitones)
    return np.interp(np.arange(len(semitones)), known, semitones[known]).astype(np.float32)


def slow(melody: Floats) -> Floats:
    return gaussian_filter1d(median_filter(melody, _GLITCH), _PITCH_BLUR)


def outlined(script: Script, usual: Usual, stirred: Floats) -> Script:
    """Emotion lies in the detail too, so a frame keeps as much of that as it is `stirred`."""
    if not (speech := np.repeat(sounding(script.phones) != PAUSE, TICKS_PER_FRAME)).any():
        return script
    (energy, voicing, ripple), own, weights = usual(script.phones), np.repeat(stirred, TICKS_PER_FRAME), speech + 1e-3
    excess = (script.energy.clip(QUIET) - energy) * weights
    energy = energy + gaussian_filter1d(excess, _ENERGY_BLUR) / gaussian_filter1d(weights, _ENERGY_BLUR)
    energy = articulated(faded(energy, script.phones != PAUSE), script.phones)
    tune = slow(melody := filled(script.semitones))
    stretch = np.clip(_SPREAD / (np.abs(tune[speech]).mean() + 1e-3), 1 / _MOST_STRETCH, _MOST_STRETCH)
    melody = own * melody + (1 - own) * (stretch * tune + ripple)
    voiced = np.where(own > 0.5, ~np.isnan(script.semitones), voicing > _VOICED)
    semitones, energy = np.where(voiced, melody, np.nan), own * script.energy + (1 - own) * energy
    return replace(script, semitones=semitones.astype(np.float32), energy=energy.astype(np.float32))
