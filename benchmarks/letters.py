"""Character errors in each language, with whisper-small as the listener: `python -m benchmarks.letters SET OUT`.

SET is an audiofolder with a language column, and OUT its anonymized form, made with --keep-names. Files that OUT lacks
are counted as refused, and left out of both rates.
"""

import argparse
import re
from collections import defaultdict
from pathlib import Path

import torch
from rapidfuzz.distance import Levenshtein

from benchmarks.sets import rows_of
from voiceveil.device import Backend
from voiceveil.listen.transcript import Recognizer
from voiceveil.media.read import read
from voiceveil.workers import Workers


def plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def main(original: Path, anonymized: Path, listener: str) -> None:
    backend, outputs = Backend.fastest(torch.device("cpu")), {path.stem: path for path in anonymized.iterdir()}
    recognize, workers, rows = Recognizer(backend, listener), Workers(backend.threads), defaultdict(list)
    for row in rows_of(original):
        rows[row["language"]].append(row)

    def errors(row: dict[str, str]) -> list[int]:
        """Before and after. A clip counts as wholly wrong at worst, however long Whisper goes round in circles."""
        said, paths = plain(row["text"]), (original / row["file_name"], outputs[Path(row["file_name"]).stem])
        heard = (recognize([read(path).samples], [row["language"]])[0].words for path in paths)
        return [min(len(said), Levenshtein.distance(said, plain(" ".join(w.text for w in own)))) for own in heard]

    for language, own in rows.items():
        done = [row for row in own if Path(row["file_name"]).stem in outputs]
        total = sum(len(plain(row["text"])) for row in done)
        rates = [f"{100 * sum(side) / total:.1f}" for side in zip(*workers.map(errors, done), strict=True)]
        print(f"{language}: {len(own) - len(done)} of {len(own)} refused, CER {' to '.join(rates)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original", type=Path)
    parser.add_argument("anonymized", type=Path)
    parser.add_argument("--listener", default="openai/whisper-small")
    args = parser.parse_args()
    main(args.original, args.anonymized, args.listener)
