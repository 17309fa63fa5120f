"""All that the models hear and say: a smooth spectrogram and a pitch, per tick."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.layers import bands
from voiceveil.listen.level import at_speech_level
from voiceveil.units import LISTEN_RATE, TICK_HOP, Floats

BANDS = 48
_SIZE, _WINDOW = 512, torch.hann_window(400)
_TO_BANDS = bands(BANDS, torch.fft.rfftfreq(_SIZE, 1 / LISTEN_RATE))
_FLOOR, _MIDDLE, _SPREAD = 1e-5, -5.5, 3.0  # a power some 45 dB under speech; and in nats, to make values about 1


def _spectra(sound: Tensor) -> Tensor:
    """(ticks, bins)"""
    return torch.stft(sound, _SIZE, TICK_HOP, len(_WINDOW), _WINDOW, pad_mode="constant", return_complex=True).T


def _powers(spectra: Tensor) -> Tensor:
    return spectra.abs().square() @ (_TO_BANDS / _TO_BANDS.sum(1, keepdim=True)).T


def spectrum(clip: Floats) -> Floats:
    """(ticks, BANDS), whatever the clip's loudness."""
    sound = F.pad(torch.from_numpy(at_speech_level(clip)), (0, -len(clip) % (2 * TICK_HOP)))
    return (((_powers(_spectra(sound)[:-1]) + _FLOOR).log() - _MIDDLE) / _SPREAD).numpy()


def sound_of(wanted: Tensor, hertz: Tensor) -> Floats:
    """Pulses where `hertz` is not 0, and else noise, filtered to have that `spectrum`. Nothing in it is trained."""
    pitch, rng = hertz.repeat_interleave(TICK_HOP).double(), torch.Generator().manual_seed(0)
    angle, count = 2 * torch.pi * ((pitch.cumsum(0) / LISTEN_RATE) % 1), (LISTEN_RATE / 2 / pitch.clamp(min=1)).floor()
    pulses = (torch.sin((count + 0.5) * (angle + 1e-6)) / torch.sin((angle + 1e-6) / 2) - 1) / (2 * count).sqrt()
    noise = torch.randn(len(pitch), generator=rng)
    spectra = _spectra(torch.where(pitch > 0, pulses.float() + 0.1 * noise, noise))
    powers = F.pad(wanted * _SPREAD + _MIDDLE, (0, 0, 0, 1), value=float(np.log(_FLOOR))).exp()
    gains = ((powers / _WINDOW.square().sum()).log() / 2) @ _TO_BANDS
    return torch.istft((spectra * gains.exp()).T, _SIZE, TICK_HOP, len(_WINDOW), _WINDOW, length=len(pitch)).numpy()
