"""Score the output of `voices.py` with the judge's models, in the judge's own environment.

PYTHONPATH=JUDGE JUDGE_VENV/bin/python benchmarks/score_voices.py OUT
"""

import sys
from pathlib import Path

import judge
import numpy as np
import torch


def across_sentences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Cosines (voices, voices, pairs) between different sentences, from embeddings (voices, sentences, width)."""
    return np.einsum("aiw,bjw->abij", first, second)[:, :, ~np.eye(first.shape[1], dtype=bool)]


@torch.inference_mode()
def main(out: Path) -> None:
    embed = judge.campplus()
    pseudo, stock = (
        [[judge.read(path) for path in sorted(voice.glob("*.wav"))] for voice in sorted((out / kind).iterdir())]
        for kind in ("pseudo", "stock")
    )
    ours, theirs = (np.array([[embed(clip) for clip in voice] for voice in kind]) for kind in (pseudo, stock))
    scores, same = across_sentences(ours, ours), np.eye(len(ours), dtype=bool)
    print(f"EER between pseudo-speakers: {judge.eer((scores[same].ravel(), scores[~same].ravel())):.1f}")
    own, nearest = across_sentences(theirs, theirs).mean(2).diagonal(), across_sentences(ours, theirs).mean(2)
    print(f"a stock voice with itself: mean {own.mean():.3f}, lowest {own.min():.3f}")
    print(
        f"a pseudo-speaker with its nearest stock voice: mean {nearest.max(1).mean():.3f}, highest {nearest.max():.3f}"
    )
    print(f"pseudo-speakers closer to a stock voice than it is to itself: {(nearest > own).any(1).sum()}")
    mos = np.array([judge.sound([], clips, clips)["mos"] for clips in pseudo])
    print(f"MOS: mean {mos.mean():.2f}, lowest {mos.min():.2f}, {(mos >= 3.8).sum()} of {len(mos)} at 3.8 or more")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
