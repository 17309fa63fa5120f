"""What a data set's transcripts add, and what faulty ones cost: `python -m benchmarks.transcripts SET`.

SET is an audiofolder with true transcripts. Each recording is heard once, and then proofread against its transcript:
true, with a tenth of the words left out, added or changed, or another recording's. The figure is the WER of the words
that come of it, against the true ones.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from random import Random

import jiwer

from benchmarks.sets import clips
from voiceveil import Settings
from voiceveil.listen.lanes import Lane
from voiceveil.listen.proofread import proofread
from voiceveil.models import Models
from voiceveil.plan import Passage
from voiceveil.speech.lexicon import split_words
from voiceveil.units import ignore


def main(folder: Path, every: int) -> None:
    found, models, rng = clips(folder, every), Models(Settings()), Random(0)
    texts = [text for _, text in found]
    vocabulary, lanes = " ".join(texts).split(), [Lane.of(samples) for samples, _ in found]

    def spoiled(change: Callable[[str], str]) -> list[str]:
        return [" ".join(change(word) if rng.random() < 0.1 else word for word in text.split()) for text in texts]

    def wer(versions: list[str]) -> float:
        true, other = ([" ".join(split_words(text)) for text in own] for own in (texts, versions))
        return 100 * jiwer.wer(true, other)

    plans = [models.scribe(lane, ignore, True) for lane in lanes]
    print(f"{len(vocabulary)} words; with no transcript: {wer([' '.join(w.text for w in p.words) for p in plans]):.2f}")
    for name, given in {
        "true": texts,
        "words left out": spoiled(lambda word: ""),
        "words added": spoiled(lambda word: f"{word} {rng.choice(vocabulary)}"),
        "words changed": spoiled(lambda word: rng.choice(vocabulary)),
        "another recording's": texts[1:] + texts[:1],
    }.items():
        best = (
            proofread(lane, plan, [Passage(text)], models.listener.scores, models.workers, ignore)[0]
            for lane, plan, text in zip(lanes, plans, given, strict=True)
        )
        print(f"{name}: {wer(given):.2f} as given, {wer([' '.join(w.text for w in p.words) for p in best]):.2f} after")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="SET")
    parser.add_argument("--every", type=int, default=1, help="take every Nth recording")
    args = parser.parse_args()
    main(args.folder, args.every)
