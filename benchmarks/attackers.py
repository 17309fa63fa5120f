"""Every attacker on original speech, McAdams and the presets, lazy-informed and semi-informed.

    python -m benchmarks.attackers SET --work DIR [--points ...] [--attackers ...] [--training end-to-end]

The speech is made as in `benchmarks.frontier`, whose folder it can share. A cell has the EERs with 5, 10 and 15
utterances a side. On original speech, the lazy-informed attacker is the control.
"""

import argparse
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import get_args

from benchmarks.frontier import PRESETS, profiles
from benchmarks.points import Lab, cohort_of, frozen, kept
from benchmarks.sets import rows_of
from voiceveil import AuditSettings
from voiceveil.audit.findings import Threat
from voiceveil.audit.metrics import eer
from voiceveil.audit.options import Training
from voiceveil.audit.threats import attack
from voiceveil.audit.training import Lesson, Method
from voiceveil.audit.trials import Trials
from voiceveil.audit.views import View
from voiceveil.workers import one_core

_POINTS, _SIZES = ("original", "mcadams", *PRESETS), (5, 10, 15)
_THREATS: tuple[Threat, ...] = ("lazy-informed", "semi-informed")


def main(args: argparse.Namespace) -> None:
    settings, lab, encoders = AuditSettings(attackers=args.attackers, config=args.config), cache(Lab), frozen()
    said = kept(args.work / "set", lambda: lab().hear(args.set, rows_of(args.set)))
    cohort, method = cohort_of(said), Method(settings.course, args.training == "end-to-end")
    trials = Trials.of(cohort)
    trials = replace(trials, panels={size: own for size, own in trials.panels.items() if size in _SIZES})

    @cache
    def view(point: str) -> View:
        return View(kept(args.work / f"set-{point}", lambda: profiles(lab(), said, point, 0)), encoders)

    @cache
    def lesson(point: str) -> Lesson:
        earlier = None if point == "original" else lesson("original")
        return Lesson(cohort, (view(point), view(point)), bool(earlier), method, earlier)

    def cell(name: str, point: str, threat: Threat) -> str:
        taught, views = lesson(point if threat == "semi-informed" else "original"), (view(point), view(point))
        with one_core():
            found = attack([name], cohort, trials, taught, {threat: views})
        return " / ".join(f"{100 * eer(own.scores()):.1f}" for own in found)

    for threat in args.threats:
        points = [own for own in args.points if own != "original" or threat != "semi-informed"]
        print(f"\n| {threat.capitalize()} | {' | '.join(points)} |", "|---" * (1 + len(points)) + "|", sep="\n")
        for name in settings.chosen:
            places = {point: args.work / args.training / f"{name} {point} {threat}" for point in points}
            cells = [kept(place, partial(cell, name, point, threat)) for point, place in places.items()]
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--points", nargs="+", choices=_POINTS, default=_POINTS)
    parser.add_argument("--threats", nargs="+", choices=_THREATS, default=_THREATS)
    parser.add_argument("--attackers", nargs="+", default=["all"])
    parser.add_argument("--training", choices=get_args(Training), default=AuditSettings.training)
    parser.add_argument("--config", type=Path)
    main(parser.parse_args())
