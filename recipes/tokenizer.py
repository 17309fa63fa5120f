"""Phone labels for real speech, and the tokenizer trained on them.

Kokoro's own speech trains a first aligner. That aligns real transcripts, which train a better one, and so on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from recipes.run import Arrays, Run
from recipes.stream import Stream
from recipes.train import crops, train
from voiceveil.listen.tokenizer import Tokenizer, TokenizerSettings
from voiceveil.speech.align import Costs, align
from voiceveil.speech.lexicon import pronounce, split_words
from voiceveil.speech.phones import PAUSE, PHONES
from voiceveil.units import Ints

CACHES = ("kokoro", "noise", "speech", "pieces")  # in the order that they get their phones
_IGNORED = -100  # cross_entropy's default ignore_index
# These transcripts are right, so skipping and free speech are last resorts.
_CERTAIN = Costs(doubt=30, onset=0, skip=100, misfit=np.inf)


def align_speech(run: Run, cache: str, tokenizer: Tokenizer, every: int = 1) -> None:
    def make(number: int, rng: Generator) -> Arrays:
        features = run.item("speech", number)["features"]
        if number % every or not len(features):
            return {"phones": np.full(len(features), _IGNORED), "free": np.ones(len(features), bool)}
        _, scores = tokenizer.tokenize([torch.from_numpy(features)])[0]
        found = align(scores, list(map(pronounce, split_words(run.takes[number]["text"]))), _CERTAIN)
        return {"phones": found.phones, "free": found.free}

    run.fill(cache, len(run.takes), make)


def labels(run: Run, cache: str, number: int, alignment: str | None) -> Arrays:
    """A take's `phones` (negative if it has none), and `free` where those are a guess."""
    if alignment and cache == "speech":
        return run.item(alignment, number)
    take = run.item(cache, number)
    frames = len(take["features"])
    return {"phones": take.get("phones", np.full(frames, _IGNORED)), "free": np.zeros(frames, bool)}


def _neighbours(phones: Ints) -> Ints:
    """(frames, 3): each frame's phone, the one before it and the one after."""
    changes = np.r_[True, phones[1:] != phones[:-1]]
    sequence, place = np.r_[PAUSE, phones[changes], PAUSE], np.cumsum(changes)
    return np.column_stack([phones, sequence[place - 1], sequence[place + 1]])


def corrupt(features: Tensor, strength: float) -> Tensor:
    """Drop channels for whole windows, and single frames, so that no one cue is relied on."""
    batch, frames, width = features.shape
    channels = F.dropout(features.new_ones(batch, 1, width), strength)
    return features * channels * (torch.rand(batch, frames, 1, device=features.device) > strength / 2)


class _Trainee(nn.Module):
    """The tokenizer, with the head that makes its tokens carry phones and the codebook's running statistics."""

    usage: Tensor

    def __init__(self, settings: TokenizerSettings) -> None:
        super().__init__()
        self.tokenizer = Tokenizer(settings)
        self.head = nn.Sequential(nn.Linear(settings.code_width, 256), nn.SiLU(), nn.Linear(256, 3 * len(PHONES)))
        self.register_buffer("usage", torch.zeros(settings.codebook_size))

    def forward(self, features: Tensor, phones: Tensor) -> dict[str, Tensor]:
        codes, scores = (value.flatten(0, 1) for value in self.tokenizer(features))
        tokens = self.tokenizer.quantize(codes.detach())
        quantized = self.tokenizer.codebook[tokens]
        self._move_codebook(codes.detach(), tokens)
        passed = (codes + (quantized - codes).detach()) * codes.shape[1] ** 0.5
        guesses = self.head(passed).float().unflatten(1, (3, -1))
        own, before, after = (F.cross_entropy(guesses[:, n], phones[:, n]) for n in range(3))
        return {
            "phones": F.cross_entropy(scores, phones[:, 0], label_smoothing=0.02),
            "tokens": own,
            "context": 0.25 * (before + after),
            "commitment": (codes - quantized).square().sum(-1).mean(),
        }

    def _move_codebook(self, codes: Tensor, tokens: Tensor) -> None:
        """Online k-means on the sphere. A code that falls out of use restarts on a frame of this batch."""
        book = self.tokenizer.codebook
        totals = (0.95 * self.usage[:, None] * book).index_add(0, tokens, 0.05 * codes)
        self.usage.lerp_(torch.bincount(tokens, minlength=len(book)).float(), 0.05)
        unused = self.usage < 0.03 * self.usage.mean()
        totals[unused] = codes[torch.randint(len(codes), (int(unused.sum()),))]
        self.usage[unused] = 0.2 * self.usage.mean()
        book.copy_(F.normalize(totals, dim=-1))


def _fit(run: Run, name: str, caches: Sequence[str], alignment: str | None, config: dict[str, Any]) -> Tokenizer:
    width = run.item("kokoro", 0)["features"].shape[1]
    features = Stream(run, "features", caches, width)
    takes = [labels(run, cache, number, alignment) for cache, number in run.listing(caches)]
    aligned, free = (np.concatenate([take[part] for take in takes]) for part in ("phones", "free"))
    usable = np.flatnonzero(aligned != _IGNORED)
    phones = torch.from_numpy(_neighbours(np.where(free, _IGNORED, aligned)))
    source, sizes = run.config["features"], (config[size] for size in ("width", "depth", "codebook_size", "code_width"))
    torch.manual_seed(0)
    trainee = _Trainee(TokenizerSettings(source["encoder"], source["layers"], width, *sizes))
    if run.start:
        trainee.tokenizer.load_state_dict(Tokenizer.load(run.start).state_dict())
        trainee.usage.fill_(config["batch"] * config["frames"] / config["codebook_size"])

    def losses() -> dict[str, Tensor]:
        frames = usable[crops(len(usable), config)]
        batch = corrupt(torch.from_numpy(features[frames]).to(run.device).float(), config["dropout"])
        return trainee(batch, phones[frames.ravel()].to(run.device))

    train(run, name, trainee, losses, config)
    return trainee.tokenizer.requires_grad_(False)


def make_aligners(run: Run) -> None:
    if run.start:
        align_speech(run, run.last_alignment, Tokenizer.load(run.start).to(run.device))
    alignment = None
    for number, changes in enumerate(run.config["aligners"], 1):
        caches = CACHES[:3] if alignment else CACHES[:2]
        aligner = _fit(run, f"aligner-{number}", caches, alignment, run.config["tokenizer"] | changes)
        alignment = f"phones-{number}"
        align_speech(run, alignment, aligner, changes["align_every"])


def make_tokenizer(run: Run) -> None:
    _fit(run, "tokenizer", CACHES, run.last_alignment, run.config["tokenizer"]).save(run.weights)
