"""Models trained from random weights on original speech, McAdams, a new voice, new words, and both.

    python -m benchmarks.utility SPEECH TEST EMOTIONS --work DIR [--hours 5] [--seeds 3] [--corpora ...] [--tasks ...]

The recognizer and the synthesizer train on so many hours of SPEECH, and the emotion classifier on EMOTIONS.
"""

import argparse
import csv
import shutil
from pathlib import Path
from typing import Any

import voiceveil
from benchmarks.sets import spread
from voiceveil import Settings, UtilitySettings
from voiceveil.audit.trained import rows
from voiceveil.media.sets.audiofolder import METADATA
from voiceveil.utility.options import TASKS

_CORPORA: dict[str, dict[str, Any]] = {
    "mcadams": {"voice": "mcadams"},
    "voice": {"words": "keep"},
    "fast": {"words": "keep", "fast": True},
    "fast-per-file": {"words": "keep", "fast": True, "voices": "per-file"},
    "words": {"voice": "keep"},
    "both": {},
}


def subset(speech: Path, hours: float, folder: Path) -> Path:
    if not (folder / METADATA).exists():
        folder.mkdir(parents=True, exist_ok=True)
        for row in (chosen := spread(speech, hours)):
            shutil.copyfile(speech / row["file_name"], folder / row["file_name"])
        with (folder / METADATA).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([chosen[0], *(row.values() for row in chosen)])
    return folder


def main(args: argparse.Namespace) -> None:
    vault, table = args.work / "vault", dict[str, dict[str, str]]()
    speech = subset(args.speech, args.hours, args.work / f"speech-{args.hours:g}")
    for name in args.corpora:
        for source, own in (speech, ("asr", "tts")), (args.emotions, ("ser",)):
            if tasks := [task for task in own if task in args.tasks]:
                output = args.work / f"{source.name}-{name}"
                voiceveil.anonymize(source, output, Settings(vault=vault, format="flac", **_CORPORA[name]))
                settings = UtilitySettings(test=args.test, vault=vault, tasks=tasks, seeds=args.seeds)
                found = voiceveil.utility(source, output, args.work / f"report-{output.name}", settings)
                for title, before, after, _ in rows(found.figures["tasks"]):
                    table.setdefault(title, {"original": before})[name] = after
    print(f"| | original | {' | '.join(args.corpora)} |", "|---" * (2 + len(args.corpora)) + "|", sep="\n")
    for title, cells in table.items():
        print(f"| {title} | {' | '.join(cells.values())} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("speech", "test", "emotions"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--hours", type=float, default=5)
    parser.add_argument("--seeds", type=int, default=UtilitySettings.seeds)
    parser.add_argument("--corpora", nargs="+", choices=_CORPORA, default=["mcadams", "voice", "words", "both"])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    main(parser.parse_args())
