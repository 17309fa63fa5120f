"""Batches of speech, cut and degraded anew at every step on the device that trains."""

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from recipes.augment import hiss, music
from voiceveil.media.read import read
from voiceveil.media.sets.audiofolder import METADATA, read_rows
from voiceveil.units import LISTEN_RATE

_NOISE_SECONDS = 8


class Scenes:
    def __init__(self, folders: list[Path], noises: int, device: torch.device) -> None:
        """Each speaker's utterances are laid end to end, at one level."""
        files = sorted(
            (row.get("speaker") or row["file_name"], folder / row["file_name"])
            for folder in folders
            for row in read_rows(folder / METADATA)
        )
        with ThreadPoolExecutor() as pool:
            sounds = list(pool.map(lambda file: _levelled(read(file[1]).samples), files))
        sizes = [sum(len(sounds[n]) for n in own) for _, own in groupby(range(len(files)), lambda n: files[n][0])]
        self.device, self.speakers, self._sizes = device, len(sizes), torch.tensor(sizes, device=device)
        self._starts, self._speech = self._sizes.cumsum(0) - self._sizes, torch.cat(sounds).to(device)
        rng, length = np.random.default_rng(0), _NOISE_SECONDS * LISTEN_RATE
        made = ((hiss if number % 4 else music)(length, rng) for number in range(noises))
        self._noise = torch.cat(list(map(_levelled, made))).to(device)

    def uniform(self, count: int, low: float = 0, high: float = 1) -> Tensor:
        """(count, 1)"""
        return low + (high - low) * torch.rand(count, 1, device=self.device)

    def choose(self, count: int, evenness: float) -> Tensor:
        """Speakers: at an evenness of 0 by how much they say, and at 1 all alike."""
        return torch.multinomial(self._sizes.float() ** (1 - evenness), count, replacement=True)

    def speech(self, speakers: Tensor, length: int, speeds: list[float]) -> Tensor:
        """(speakers, length), in equal groups that each play at one of the speeds."""
        groups = []
        for group, speed in zip(speakers.chunk(len(speeds)), speeds, strict=True):
            places = (self.uniform(len(group)) * self._sizes[group, None]).long()
            places = places + torch.arange(taken := round(length * speed), device=self.device)
            sound = self._speech[self._starts[group, None] + places % self._sizes[group, None]].float()
            groups.append(torch.fft.irfft(torch.fft.rfft(sound), length) * length / taken)
        return torch.cat(groups)

    def stretch(self, start: Tensor, stop: Tensor, length: int) -> Tensor:
        """Gains (count, length) that are 1 between two times in seconds, with short fades."""
        time = torch.arange(length, device=self.device) / LISTEN_RATE
        return (torch.minimum(time - start, stop - time) / 0.02).clamp(0, 1)

    def degrade(self, sound: Tensor, share: float, worst: float) -> Tensor:
        """A share of the clips go through a room, noise, a microphone and a line. `worst` is the lowest SNR in dB."""
        count, length = sound.shape

        def sometimes(chance: float, changed: Tensor, otherwise: Tensor) -> Tensor:
            return torch.where(self.uniform(count) < chance, changed, otherwise)

        heard = sometimes(0.5, self._in_a_room(sound), sound)
        places = (self.uniform(count) * len(self._noise)).long() + torch.arange(length, device=self.device)
        babble = torch.stack([sound.roll((n, n * length // 7), (0, 1)) for n in range(1, 7)]).sum(0) / 6**0.5
        noise = sometimes(0.15, self._in_a_room(babble), self._noise[places % len(self._noise)].float())
        heard = sometimes(0.75, heard + noise * 10 ** (-self.uniform(count, worst, 32) / 20), heard)
        heard = torch.fft.irfft(torch.fft.rfft(heard) * self._colour(count, length, -0.2, 0.3, 4), length)
        heard = sometimes(0.3, self._by_telephone(heard), heard)
        return sometimes(share, sometimes(0.3, self._compressed(heard), heard), sound)

    def _colour(self, count: int, length: int, least: float, most: float, ripple_db: float) -> Tensor:
        """Gains by frequency: a slope, and a smooth ripple."""
        octaves = (torch.fft.rfftfreq(length, 1 / LISTEN_RATE, device=self.device) + 40).log2() - 9
        bumps = (1 - (octaves - torch.linspace(-4, 4, 11, device=self.device)[:, None]).abs() / 0.8).clamp(min=0)
        ripple = (ripple_db * torch.randn(count, len(bumps), device=self.device) @ bumps).float()
        return 2 ** (-self.uniform(count, least, most) * octaves) * 10 ** (ripple / 20)

    def _in_a_room(self, sound: Tensor) -> Tensor:
        count, length = sound.shape
        time = torch.arange(LISTEN_RATE, device=self.device) / LISTEN_RATE
        tail = torch.fft.rfft(torch.randn(count, LISTEN_RATE, device=self.device))
        tail = torch.fft.irfft(tail * self._colour(count, LISTEN_RATE, 0, 0.4, 2))
        tail = F.normalize(tail * 1000 ** (-time / self.uniform(count, 0.1, 0.9)), dim=1)
        response = F.normalize(tail * 10 ** (self.uniform(count, -12, 8) / 20) + (time == 0), dim=1)
        size = length + LISTEN_RATE
        return torch.fft.irfft(torch.fft.rfft(sound, size) * torch.fft.rfft(response, size), size)[:, :length]

    def _by_telephone(self, sound: Tensor) -> Tensor:
        count, length = sound.shape
        hertz = torch.fft.rfftfreq(length, 1 / LISTEN_RATE, device=self.device) + 1e-3
        band = (
            1 + (self.uniform(count, 50, 350) / hertz) ** 6 + (hertz / self.uniform(count, 3200, 3900)) ** 40
        ) ** -0.5
        narrow = torch.fft.irfft(torch.fft.rfft(sound) * band, length // 2)
        narrow = (narrow / (narrow.abs().amax(1, True) + 1e-9) * self.uniform(count, 0.05, 1.5)).clamp(-1, 1)
        coded = (127 * (255 * narrow.abs()).log1p() / np.log(256)).round() / 127
        return torch.fft.irfft(torch.fft.rfft(narrow.sign() * (256**coded - 1) / 255), length)

    def _compressed(self, sound: Tensor) -> Tensor:
        """As codecs and noise gates leave it: a rough spectrum, without its faintest parts."""
        count, window = len(sound), torch.hann_window(512, device=self.device)
        spectrum = torch.stft(sound, 512, 256, window=window, return_complex=True)
        size = spectrum.abs()
        faint = size < size.mean((1, 2), keepdim=True) * 10 ** self.uniform(count, -2.5, -0.3)[..., None]
        rough = 1 + self.uniform(count, 0, 0.6)[..., None] * torch.randn_like(spectrum)
        return torch.istft(spectrum * rough * (1 - 0.95 * faint), 512, 256, window=window, length=sound.shape[1])


def _levelled(samples: np.ndarray) -> Tensor:
    return torch.from_numpy(samples / (samples.std() + 1e-9)).half()
