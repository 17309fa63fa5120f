"""How the edits that `identifiers.py` left in WORK sound, by the judge's models and in the judge's own environment.

PYTHONPATH=JUDGE JUDGE_VENV/bin/python benchmarks/score_edits.py SET WORK

The similarity needs the mode voice-kept, and a speaker column in SET.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import judge
import numpy as np
import torch

_ENOUGH = 2 * judge.RATE  # samples of a speaker's edits


def replaced(plan: Path) -> list[slice]:
    lines = (line.split() for line in plan.read_text(encoding="utf-8").splitlines() if "->" in line and line[0] != "#")
    return [slice(*(int(float(time) * judge.RATE) for time in cells[:2])) for cells in lines]


@torch.inference_mode()
def main(folder: Path, work: Path) -> None:
    edits = {plan.stem.rsplit("-", 2)[0]: spans for plan in work.glob("vault/plans/*") if (spans := replaced(plan))}
    modes = [mode for mode in ("kept", "default", "voice-kept") if (work / mode).exists()]
    sounds = {mode: {stem: judge.read(work / mode / f"{stem}.wav") for stem in sorted(edits)} for mode in modes}
    for mode, clips in sounds.items():
        print(f"MOS, {mode}: {judge.sound([], [*clips.values()], [*clips.values()])['mos']:.2f}")
    if "voice-kept" not in modes:
        return
    with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    parts: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        own, source = parts[row["speaker"]], judge.read(folder / row["file_name"])
        if (stem := Path(row["file_name"]).stem) not in edits:
            own["elsewhere"].append(source)
        for span in edits.get(stem, []):
            for name, clip in (("original", source), *((mode, sounds[mode][stem]) for mode in modes[1:])):
                own[name].append(clip[span])
    embed, scores = judge.campplus(), defaultdict(list)
    for own in (own for own in parts.values() if sum(map(len, own["original"])) >= _ENOUGH):
        speaker = embed(np.concatenate(own.pop("elsewhere")[:5]))
        for name, pieces in own.items():
            scores[name].append(embed(np.concatenate(pieces)) @ speaker)
    for name, cosines in scores.items():
        print(f"the edited stretches against their speaker, {name}: {np.mean(cosines):.2f} ({len(cosines)} speakers)")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
