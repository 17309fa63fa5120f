"""Sound from a pulse train and noise, through filters that change twice per tick. Gradients flow through it.

Each filter is an envelope with its minimum phase, which the pulses and the noise share out between them.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil.layers import bands
from voiceveil.units import SPEAK_HOP, SPEAK_RATE, TICKS_PER_FRAME

STEPS_PER_TICK = 2
HOP = SPEAK_HOP // TICKS_PER_FRAME // STEPS_PER_TICK
_SIZE = 768  # of the FFT: a window of two hops, and room for the filter to ring in
_LEAD = 96  # samples of that room lie before the window, since the phase is not quite minimal
_PULSE = 16  # samples either side
_LOW_BINS = 96  # up to 3 kHz, which is as far as single harmonics are adjusted
HERTZ = torch.arange(_SIZE // 2 + 1) * SPEAK_RATE / _SIZE


class Controls(NamedTuple):
    """Each is (batch, steps, its entry in WIDTHS)."""

    envelope: Tensor  # log amplitude by band
    phase: Tensor  # added to the pulses' by band
    harmonic_gain: Tensor  # log amplitude added to the lowest harmonics
    harmonic_phase: Tensor
    breath: Tensor  # logit of the noise's share of the power, by band
    flutter: Tensor  # how much the noise swells with the cosine and the sine of the voice's phase


WIDTHS = (96, 32, 12, 12, 48, 2)


@cache
def _bases(device: torch.device) -> list[Tensor]:
    """From bands to bins: the envelope, its minimum phase, the added phase, and breath."""
    envelope = bands(WIDTHS[0], HERTZ)
    causal = F.pad(2 * torch.fft.irfft(envelope)[:, 1 : _SIZE // 2], (1, 0))
    bases = [envelope, torch.fft.rfft(causal, _SIZE).imag, bands(WIDTHS[1], HERTZ, 700), bands(WIDTHS[4], HERTZ, 700)]
    return [basis.contiguous().to(device) for basis in bases]


def _pulses(glide: Tensor, phase: Tensor) -> Tensor:
    """Band-limited, with no mean and a power of 1."""
    period = SPEAK_RATE / F.interpolate(glide[:, None], size=phase.shape[1], mode="linear")[:, 0]
    offset = (((phase + 0.5).frac() - 0.5) * period).clamp(-_PULSE, _PULSE)
    return (offset.sinc() * (offset * torch.pi / (2 * _PULSE)).cos().square() - 1 / period) * period.sqrt()


def _spectra(sound: Tensor) -> Tensor:
    windows = F.pad(sound, (HOP // 2, HOP // 2)).unfold(1, 2 * HOP, HOP) * torch.hann_window(2 * HOP).to(sound)
    return torch.fft.rfft(F.pad(windows, (_LEAD, _SIZE - _LEAD - 2 * HOP)))


def _overlap_add(spectra: Tensor) -> Tensor:
    pieces = F.pad(torch.fft.irfft(spectra), (0, -_SIZE % HOP)).unflatten(2, (-1, HOP)).unbind(2)
    shifted = [F.pad(piece, (0, 0, n, len(pieces) - 1 - n)) for n, piece in enumerate(pieces)]
    return sum(shifted[1:], shifted[0]).flatten(1)[:, _LEAD + HOP // 2 :][:, : spectra.shape[1] * HOP]


def _response(gain: Tensor, phase: Tensor) -> Tensor:
    amplitude = gain.exp()
    return torch.complex(amplitude * phase.cos(), amplitude * phase.sin())  # `polar` is not vectorized


def synthesize(controls: Controls, glide: Tensor, phase: Tensor, noise: Tensor) -> Tensor:
    """Samples (batch, samples) from unbroken pitch per tick, its `cycles`, and white noise that is as long."""
    to_gain, to_minimum, to_phase, to_share = _bases(glide.device)
    order = HERTZ[:_LOW_BINS].to(glide) / glide.repeat_interleave(STEPS_PER_TICK, 1)[..., None]
    place = (order - 1).clamp(0, WIDTHS[2])

    def by_bin(harmonics: Tensor) -> Tensor:
        below, above = (F.pad(harmonics, (0, 2)).gather(2, place.long() + n) for n in (0, 1))
        return F.pad(torch.lerp(below, above, place.frac()), (0, len(HERTZ) - _LOW_BINS))

    gain, minimum = controls.envelope @ to_gain, controls.envelope @ to_minimum
    voice = _response(
        gain + 0.5 * F.logsigmoid(-controls.breath) @ to_share + by_bin(controls.harmonic_gain),
        minimum + controls.phase @ to_phase + by_bin(controls.harmonic_phase),
    )
    breath = _response(gain + 0.5 * F.logsigmoid(controls.breath) @ to_share, minimum)
    angle, (cosine, sine) = 2 * torch.pi * phase.unflatten(1, (-1, HOP)), controls.flutter.tanh().chunk(2, dim=-1)
    swell = (1 + cosine * angle.cos() + sine * angle.sin()).flatten(1)
    return _overlap_add(voice * _spectra(_pulses(glide, phase)) + breath * _spectra(noise * swell))
