"""Which encoder and layer know the phones best: `python -m benchmarks.encoders SPEECH`.

The same small CTC probe is trained on each layer, and its phone error rate is measured on four kinds of audio.
"""

import sys
import time
from pathlib import Path

import jiwer
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from benchmarks.sets import Clips, clips
from recipes.augment import degrade, telephone
from voiceveil.device import Backend
from voiceveil.listen.encoder import Encoder
from voiceveil.speech.lexicon import pronounce, split_words
from voiceveil.speech.phones import PHONES, to_phones
from voiceveil.units import LISTEN_RATE

CANDIDATES = {
    "openai/whisper-base": [4, 6],
    "openai/whisper-small": [8, 10, 12],
    "facebook/wav2vec2-base-960h": [8, 10],
}
Examples = list[tuple[Tensor, list[int]]]


def spelled(items: Clips) -> list[tuple[np.ndarray, list[int]]]:
    """Short clips whose words are all in the dictionary, with their phones less stress and spaces."""
    known = [(samples, [pronounce(word) for word in split_words(text)]) for samples, text in items]
    return [
        (samples, [phone for ways in words for phone in to_phones(ways[0]) if PHONES[phone] not in "ˈˌ"])
        for samples, words in known
        if all(words) and len(samples) < 9 * LISTEN_RATE
    ]


def train_probe(examples: Examples, steps: int = 700) -> nn.Module:
    torch.manual_seed(0)
    layers = [nn.Conv1d(examples[0][0].shape[1], 160, 1), nn.GELU(), nn.Conv1d(160, 160, 5, padding=2), nn.GELU()]
    probe = nn.Sequential(nn.Dropout(0.1), *layers, nn.Conv1d(160, len(PHONES), 1))
    optimizer = torch.optim.AdamW(probe.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    for _ in range(steps):
        features, phones = zip(*(examples[n] for n in torch.randint(len(examples), (4,))), strict=True)
        scores = probe(pad_sequence(list(features), batch_first=True).mT).permute(2, 0, 1).log_softmax(-1)
        lengths = tuple(map(len, features)), tuple(map(len, phones))
        nn.CTCLoss(zero_infinity=True)(scores, torch.tensor(np.concatenate(phones)), *lengths).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return probe.eval()


def phone_errors(probe: nn.Module, examples: Examples) -> float:
    heard = [probe(features.T).argmax(0).unique_consecutive().tolist() for features, _ in examples]
    said = ["".join(PHONES[phone] for phone in phones) for _, phones in examples]
    return 100 * jiwer.cer(said, ["".join(PHONES[phone] for phone in phones if phone) for phones in heard])


def main(speech: Path) -> None:
    rng = np.random.default_rng(0)
    train = spelled(clips(speech / "train", 5))
    books = spelled(clips(speech / "quick", 4))
    sets = {
        "train": [(degrade(samples, rng) if n % 2 else samples, phones) for n, (samples, phones) in enumerate(train)],
        "books": books,
        "books by telephone": [(telephone(samples, rng).astype(np.float32), phones) for samples, phones in books],
        "home": spelled(clips(speech / "languages")),
        "calls": spelled(clips(speech / "calls")),
    }
    seconds = {name: sum(len(samples) for samples, _ in items) / LISTEN_RATE for name, items in sets.items()}
    print("seconds:", seconds)
    for name, layers in CANDIDATES.items():
        encoder = Encoder(name, layers, Backend.fastest(torch.device("cpu")))
        began = time.perf_counter()
        encoded = {kind: [(encoder([samples])[0], phones) for samples, phones in items] for kind, items in sets.items()}
        print(f"{name}: {(time.perf_counter() - began) / sum(seconds.values()):.3f} s per second")
        for place, layer in enumerate(layers):
            one = {kind: [(f.chunk(len(layers), 1)[place], p) for f, p in items] for kind, items in encoded.items()}
            probe = train_probe(one.pop("train"))
            print(f"  layer {layer}:", {kind: round(phone_errors(probe, items), 1) for kind, items in one.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
