"""What every stage of a training run shares: settings, folders and cached arrays."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from safetensors.numpy import load_file, save_file

from voiceveil.atomic import replacing
from voiceveil.device import Backend
from voiceveil.listen.encoder import Encoder
from voiceveil.media.sets.audiofolder import METADATA, read_rows
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.weights import SHIPPED

Arrays = dict[str, np.ndarray]


@dataclass
class Run:
    config: dict[str, Any]
    speech: Path  # an audiofolder with a text column
    stock: Path  # Kokoro's voices/*.bin
    work: Path
    device: torch.device
    share: tuple[int, int] = (0, 1)  # this process makes item n of a cache if n % share[1] == share[0]
    start: Path | None = None  # weights that the tokenizer and content flow go on from
    cohort: Path | None = None  # an audiofolder of more speakers, which needs no text

    @property
    def weights(self) -> Path:
        return self.work / "weights"

    @property
    def last_alignment(self) -> str:
        """The cache of phones from the last aligner. Number 0 is the tokenizer in `start`."""
        return f"phones-{len(self.config['aligners'])}"

    @cached_property
    def kokoro(self) -> Kokoro:
        return Kokoro()

    @cached_property
    def teacher(self) -> FullDecoder:
        return FullDecoder(self.kokoro, Backend.fastest(self.device))

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(
            self.config["features"]["encoder"], self.config["features"]["layers"], Backend.fastest(self.device)
        )

    @cached_property
    def rows(self) -> list[dict[str, str]]:
        rows = read_rows(self.speech / METADATA)
        if not rows or "text" not in rows[0]:
            raise SystemExit(f"{self.speech / METADATA} needs rows with a text column")
        return rows

    @cached_property
    def takes(self) -> list[dict[str, str]]:
        """The row of each take of real speech: an even spread of the rows, with repeats if `copies` is over 1."""
        return [self.rows[int(place)] for place in np.arange(0, len(self.rows), 1 / self.config["features"]["copies"])]

    def complete(self) -> None:
        """Add the weights that this run did not make, so that the folder is a whole set."""
        for path in (self.start or SHIPPED).glob("*.safetensors"):
            if not (self.weights / path.name).exists():
                shutil.copyfile(path, self.weights / path.name)

    def path(self, cache: str, number: int) -> Path:
        return self.work / cache / f"{number:07}.safetensors"

    def fill(self, cache: str, count: int, make: Callable[[int, Generator], Arrays]) -> None:
        """Make the items that are missing. Each has its own seed, so a resumed run makes the same ones."""
        for number in range(self.share[0], count, self.share[1]):
            if not self.path(cache, number).exists():
                arrays = make(number, np.random.default_rng([number, *cache.encode()]))
                with replacing(self.path(cache, number)) as draft:
                    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, draft)
            if number % 500 < self.share[1]:
                print(f"{cache}: {number} of {count}", flush=True)

    def item(self, cache: str, number: int) -> Arrays:
        return load_file(self.path(cache, number))

    def listing(self, caches: Sequence[str]) -> list[tuple[str, int]]:
        """The cache and number of every item."""
        return [(c, int(path.stem)) for c in caches for path in sorted((self.work / c).glob("*.safetensors"))]

    def items(self, cache: str) -> Iterator[Arrays]:
        return (self.item(*place) for place in self.listing([cache]))
