"""Word errors in a ten-minute conversation: `python -m benchmarks.conversation SET`.

It is spliced from whole utterances of an audiofolder, and anonymized with --words keep. The listener hears each
utterance by itself, cut out of the output, or anonymized as a file of its own.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.splicing import CONDITIONS, splice, store
from benchmarks.words import LISTENERS, word_errors
from voiceveil import Settings, anonymize
from voiceveil.media.read import read
from voiceveil.units import LISTEN_RATE, Floats

_SPARE = LISTEN_RATE // 4  # of silence around an utterance


def main(args: argparse.Namespace, work: Path) -> None:
    talk, settings = (
        splice(args.speech, args.seed, 3, 600, False, whole=True),
        Settings(words="keep", vault=work / "vault"),
    )
    listen = LISTENERS[args.listener]()

    def cut(samples: Floats) -> list[Floats]:
        return [np.pad(samples[round(t.start * LISTEN_RATE) : round(t.end * LISTEN_RATE)], _SPARE) for t in talk.turns]

    def score(clips: list[Floats]) -> str:
        return f"{word_errors(list(zip(clips, talk.texts, strict=True)), listen):.2f}"

    print(f"{len(talk.turns)} utterances, {len(' '.join(talk.texts).split())} words")
    for condition in args.conditions:
        source = store(work / f"{condition}.wav", samples := CONDITIONS[condition](talk.samples))
        anonymize(source, output := work / f"{condition}-out.wav", settings)
        print(f"{condition}: original {score(cut(samples))}, ours {score(cut(read(output).samples))}", flush=True)
        if condition == "clean":
            sources = [store(work / "alone" / f"{number}.wav", clip) for number, clip in enumerate(cut(samples))]
            outputs = anonymize(sources, work / "alone-out", settings).outputs
            print(f"one by one: ours {score([read(outputs[path]).samples for path in sources])}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, metavar="SET")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--listener", choices=LISTENERS, default="whisper")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
