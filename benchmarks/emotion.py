"""How much emotion each preset keeps, and how much it hides there: `python -m benchmarks.emotion SET --work DIR`.

SET is an audiofolder with speaker, emotion and text columns. Each file gets a voice of its own. As in an audit, the
classifier is trained on the other speakers' original speech.
"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.frontier import profiles
from benchmarks.points import Lab, attacks, cohort_of, frozen, kept
from benchmarks.sets import rows_of
from voiceveil.audit.training import Lesson
from voiceveil.audit.utility import emotion_uar
from voiceveil.audit.views import View
from voiceveil.media.read import read
from voiceveil.workers import one_core

_PRESETS = ("expressive", "balanced", "private")


def main(folder: Path, work: Path, presets: list[str]) -> None:
    lab, encoders = Lab(), frozen()
    acted = kept(work / "acted", lambda: lab.hear(folder, rows_of(folder)))
    originals = kept(work / "acted-original", lambda: lab.each(lambda _, x: lab.profile(read(x.path).samples), acted))
    cohort, before = cohort_of(acted), View(originals, encoders)
    for preset in presets:
        after = View(kept(work / f"acted-{preset}", partial(profiles, lab, acted, preset, 0)), encoders)
        with one_core():
            uar = emotion_uar(cohort, before, after)
        found = attacks(["mean"], cohort, Lesson(cohort, (after, after), True), "semi-informed", after)
        eers = " / ".join(f"{own.eer:.1f}" for own in found)
        print(f"{preset}: UAR {uar.anonymized} of {uar.original}, EER {eers}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--presets", nargs="+", choices=_PRESETS, default=_PRESETS)
    args = parser.parse_args()
    main(args.set, args.work, args.presets)
