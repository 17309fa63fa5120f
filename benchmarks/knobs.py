"""The papers' knobs, one at a time, with --fast: the codebook's size, the voice weight w, and a pool of stock voices.

    python -m benchmarks.knobs SET EMOTIONS --cohort SPEECH --stock VOICES --work DIR --plot FILE.svg

Other codebooks are k-means of the shipped tokenizer's vectors on SPEECH. The content flow reads a token's vector, and
so takes them without training. The plot needs matplotlib.
"""

import argparse
import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.points import Lab, attacks, frozen, kept, labels_of
from benchmarks.sets import rows_of
from recipes.stock import stock_voices
from voiceveil import AuditSettings, Settings
from voiceveil.audit.findings import Threat
from voiceveil.audit.training import Lesson
from voiceveil.audit.trials import Cohort
from voiceveil.audit.utility import emotion_uar, word_errors
from voiceveil.audit.views import View
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.profile import Profile
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.media.read import read
from voiceveil.pipeline import Pipeline
from voiceveil.voice.content_flow import ContentFlow
from voiceveil.voice.speakers import Voice
from voiceveil.weights import SHIPPED
from voiceveil.workers import one_core

_SHIPPED = "1024 codes, w = 0, generated"
_POINTS: dict[str, dict[str, Any]] = {
    "32 codes": {"codes": 32},
    "256 codes": {"codes": 256},
    _SHIPPED: {},
    "8192 codes": {"codes": 8192},
    **{f"w = {w}": {"w": w} for w in (-1, 1)},
    "stock voices": {"stock": True},
}
_ATTACKERS = ("mean", "prosody", "frames+prosody+rhythm")
_ACTED, _EVERY = 5, 3  # one in so many acted recordings is used, and one in so many others is transcribed
_CLIPS, _ROUNDS = 80, 8  # for a codebook; of k-means


@dataclass(frozen=True)
class Row:
    ignorant: float
    lazy: float
    semi: float
    wer: float
    uar: float


def vectors(lab: Lab, folder: Path) -> Tensor:
    tokenizer, backend, ear = Tokenizer.load(SHIPPED), Backend.fastest(torch.device("cpu")), Ear.load(SHIPPED)
    encoder = Encoder(tokenizer.settings.encoder, tokenizer.settings.layers, backend, ear)
    clips = (read(folder / row["file_name"]).samples for row in rows_of(folder)[:_CLIPS])
    return torch.cat(list(lab.pipeline.models.workers.map(lambda x: tokenizer(encoder([x])[0][None])[0][0], clips)))


def with_codebook(rows: Tensor, size: int, folder: Path) -> Path:
    book = rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))[:size]]
    for _ in range(_ROUNDS):
        nearest = torch.cat([(part @ book.T).argmax(1) for part in rows.split(4096)])
        book = F.normalize((1e-3 * book).index_add(0, nearest, rows))
    shutil.copytree(SHIPPED, folder, dirs_exist_ok=True)
    for network in (Tokenizer.load(SHIPPED), ContentFlow.load(SHIPPED)):
        network.settings, network.codebook = replace(network.settings, codebook_size=size), book
        network.save(folder)
    return folder


def plot(rows: dict[str, Row], target: Path) -> None:
    from matplotlib import pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
    for panel, (figure_name, title) in zip(panels, {"wer": "WER", "uar": "Emotion UAR"}.items(), strict=True):
        for marker, (name, row) in zip("v<o^Xsp", rows.items(), strict=True):
            place = getattr(row, figure_name), min(row.ignorant, row.lazy, row.semi)
            colour = "black" if name == _SHIPPED else "C0" if "codes" in name else "C1" if "w =" in name else "C2"
            panel.plot(*place, marker, color=colour, label=name)
        panel.set_xlabel(title)
    panels[0].set(xscale="log", ylabel="Lowest EER, one utterance")
    panels[0].set_xticks(ticks := (5, 10, 20, 60), map(str, ticks))
    panels[0].minorticks_off()
    panels[0].legend(loc="lower right")
    figure.savefig(target, metadata={"Date": None})


def main(args: argparse.Namespace) -> None:
    lab, deaf, encoders = Lab(AuditSettings.recognizer), Lab(), frozen()
    said, acted = rows_of(args.set), rows_of(args.emotions)[::_ACTED]
    cohort, actors = (Cohort.of([labels_of(row, n) for n, row in enumerate(rows, 1)]) for rows in (said, acted))

    def heard(change: Any) -> tuple[list, list]:
        def profile(listener: Lab, path: Path, seed: int) -> Profile:
            return listener.profile(change(read(path).samples, seed))

        return (
            lab.each(lambda n, row: profile(deaf if n % _EVERY else lab, args.set / row["file_name"], n), said),
            lab.each(lambda n, row: profile(deaf, args.emotions / row["file_name"], n), acted),
        )

    def measure(codes: int = 0, w: float = 0, stock: bool = False) -> Row:
        rows = kept(args.work / "vectors", lambda: vectors(lab, args.cohort))
        weights = with_codebook(rows, codes, args.work / f"weights-{codes}") if codes else None
        pipeline = Pipeline(Settings(words="keep", fast=True, guidance=False, voice_weight=w, weights=weights))
        if stock:
            pool = list(map(Voice.from_vector, stock_voices(args.stock, pipeline.models.kokoro).values()))
            pipeline.models.speakers.draw = lambda seed, *_: Random(seed).choice(pool)  # type: ignore[method-assign]
        after, felt = (View(own, encoders) for own in heard(pipeline.respeak))
        plain, informed = Lesson(cohort, (before, before), False), Lesson(cohort, (after, after), True)

        def lowest(lesson: Lesson, threat: Threat, enrolled: View) -> float:
            return min(
                own.eer for own in attacks(_ATTACKERS, cohort, lesson, threat, enrolled, after) if own.utterances == 1
            )

        eers = (
            lowest(plain, "ignorant", before),
            lowest(plain, "lazy-informed", after),
            lowest(informed, "semi-informed", after),
        )
        wer = word_errors(
            (row["text"], own.text) for row, own in list(zip(said, after.profiles, strict=True))[::_EVERY]
        )
        with one_core():
            return Row(*eers, wer or 0, emotion_uar(actors, emotional, felt).anonymized or 0)

    before, emotional = (View(own, encoders) for own in kept(args.work / "original", lambda: heard(lambda x, _: x)))
    print("original UAR", emotion_uar(actors, emotional, emotional).original)
    rows = {}
    for name, knobs in _POINTS.items():
        rows[name] = kept(args.work / name, partial(measure, **knobs))
        print(f"| {name} |", " | ".join(f"{own:.1f}" for own in vars(rows[name]).values()), "|", flush=True)
    plot(rows, args.plot)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("set", "emotions"):
        parser.add_argument(name, type=Path)
    for name in ("--cohort", "--stock", "--work", "--plot"):
        parser.add_argument(name, type=Path, required=True)
    main(parser.parse_args())
