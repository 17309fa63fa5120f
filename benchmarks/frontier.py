"""The presets against the strongest semi-informed attacker, with a voice for each file.

    python -m benchmarks.frontier SET --train MORE --work DIR [--points balanced ...]

Attackers train by cross-validation on SET and, with --train, on five hours of MORE in the same preset. The sets' own
transcripts guide the speech, no word is replaced, and text attackers are given those transcripts. The point `words` is
Kokoro reading them, with nothing else of the source.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soxr

from benchmarks.points import Lab, Utterance, attacks, cohort_of, frozen, kept
from benchmarks.sets import rows_of, spread
from voiceveil import Settings
from voiceveil.audit.findings import Attack
from voiceveil.audit.options import PLAIN_ATTACKERS
from voiceveil.audit.training import Lesson
from voiceveil.audit.views import View
from voiceveil.listen.profile import Profile
from voiceveil.mcadams import McAdams
from voiceveil.media.read import read
from voiceveil.plan import Word
from voiceveil.units import LISTEN_RATE, SPEAK_RATE, Floats
from voiceveil.voice.mix import together
from voiceveil.voice.speakers import Voice
from voiceveil.voice.synthesis import letters_of
from voiceveil.voice.tracks import Tracks

PRESETS = ("expressive", "balanced", "private")
_POINTS = (*PRESETS, "words")
_HOURS, _MOST_WORDS = 5, 60  # of training speech; that Kokoro reads at once


def read_out(lab: Lab, text: str, voice: Voice) -> Floats:
    models, words, sounds = lab.pipeline.models, text.split(), []
    for part in np.array_split(np.array(words), 1 + len(words) // _MOST_WORDS):
        durations, pitch, energy = models.kokoro.prosody(letters := letters_of(" ".join(part)), voice.style)
        sounds.append(models.decoder(Tracks(models.kokoro.content(letters, durations), pitch, energy, voice.style)))
    frames = sum(map(len, sounds)) * 40 // SPEAK_RATE
    return soxr.resample(np.concatenate(list(together([sounds], frames, 0))), SPEAK_RATE, LISTEN_RATE)


def profiles(lab: Lab, utterances: list[Utterance], point: str, first_seed: int) -> list[Profile]:
    def make(number: int, own: Utterance) -> Profile:
        voice, run = lab.pipeline.voice(first_seed + number, []), lab.pipeline.models.workers.run
        if point in ("original", "mcadams"):
            sound = read(own.path).samples
            sound = McAdams().respeak(sound, first_seed + number) if point == "mcadams" else sound
        else:
            sound = run(lambda: read_out(lab, own.text, voice)) if point == "words" else lab.sound(own, voice)
        return replace(lab.profile(sound), words=[Word(own.text, 0, 0)])

    lab.pipeline.settings = Settings(preset=point) if point in PRESETS else Settings()  # type: ignore[arg-type]
    return lab.each(make, utterances)


def show(title: str, found: list[Attack]) -> None:
    for name, pool in (("no text", [own for own in found if "text" not in own.attacker]), ("all", found)):
        sizes = sorted({own.utterances for own in pool})
        best = (min((own for own in pool if own.utterances == size), key=lambda own: own.eer) for size in sizes)
        cells = (
            f"{own.eer:.1f} ({own.eer_interval[0]:.0f} to {own.eer_interval[1]:.0f}) {own.attacker}" for own in best
        )
        print(f"| {title}, {name} | {' | '.join(cells)} |", flush=True)


def main(args: argparse.Namespace) -> None:
    lab, names, encoders = Lab(), PLAIN_ATTACKERS, frozen()
    tested = kept(args.work / "set", lambda: lab.hear(args.set, rows_of(args.set)))
    taught = kept(args.work / "train", lambda: lab.hear(args.train, spread(args.train, _HOURS))) if args.train else []
    cohort = cohort_of(tested)
    for point in args.points:
        view = View(kept(args.work / f"set-{point}", partial(profiles, lab, tested, point, 0)), encoders)
        lessons = {"cross-validated": Lesson(cohort, (view, view), True)}
        if taught and point != "words":
            heard = kept(args.work / f"train-{point}", partial(profiles, lab, taught, point, len(tested)))
            lessons[f"{_HOURS} hours"] = Lesson(cohort_of(taught), (school := View(heard, encoders), school), True)
        for title, lesson in lessons.items():
            found = kept(args.work / f"{point}-{title}", partial(attacks, names, cohort, lesson, "semi-informed", view))
            show(f"{point}, {title}", found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--train", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--points", nargs="+", choices=_POINTS, default=_POINTS)
    main(parser.parse_args())
