"""Models trained from random weights on original speech, McAdams, a new voice, new words, and both.

    python -m benchmarks.utility SPEECH TEST EMOTIONS --work DIR [--hours 5] [--seeds 2] [--corpora ...] [--tasks ...]

The recognizer and the synthesizer train on so many hours of SPEECH, and the emotion classifier on EMOTIONS.
The corpus `pooled` takes its voices from --stock, a folder of Kokoro's own.
"""

import argparse
from pathlib import Path

import voiceveil
from benchmarks.corpora import CORPORA, Corpora, subset
from voiceveil import UtilitySettings
from voiceveil.audit.trained import rows
from voiceveil.utility.options import TASKS


def main(args: argparse.Namespace) -> None:
    speech = subset(args.speech, args.hours, args.work / f"speech-{args.hours:g}")
    read, acted = (Corpora(source, args.work, args.stock) for source in (speech, args.emotions))
    table = dict[str, dict[str, str]]()
    for name in args.corpora:
        for corpora, own in (read, ("asr", "tts")), (acted, ("ser",)):
            if tasks := [task for task in own if task in args.tasks]:
                output = corpora(name)
                settings = UtilitySettings(test=args.test, vault=corpora.vault, tasks=tasks, seeds=args.seeds)
                found = voiceveil.utility(corpora.source, output, args.work / f"report-{output.name}", settings)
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
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=["mcadams", "voice", "words", "both", "room"])
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--stock", type=Path)
    if "pooled" in (args := parser.parse_args()).corpora and not args.stock:
        parser.error("the corpus pooled needs --stock")
    main(args)
