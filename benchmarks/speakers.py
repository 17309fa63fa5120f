"""Who gets whose voice: `python -m benchmarks.speakers SET`.

SET is an audiofolder with speaker and gender columns, from which conversations are spliced, or else has a turns.rttm.
Each is anonymized with no count of speakers given, and the turns in the report are scored.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.splicing import CONDITIONS, by_frame, splice, store, wrong_and_spoken
from voiceveil import Settings, anonymize
from voiceveil.media.read import read
from voiceveil.media.rttm import read_turns
from voiceveil.plan import Turn, frames_in
from voiceveil.units import FRAME_RATE, LISTEN_HOP


def _cases(args: argparse.Namespace, work: Path) -> Iterator[tuple[Path, list[Turn]]]:
    if (args.speech / "turns.rttm").exists():
        turns = read_turns(args.speech / "turns.rttm")
        yield from ((path, turns[path.stem]) for path in sorted(args.speech.iterdir()) if path.stem in turns)
        return
    for seed in range(args.seed, args.seed + args.count):
        people, same_sex = 2 if args.keep else 2 + seed % 3, seed % 4 > 0
        talk = splice(args.speech, seed, people, 60 * args.minutes, same_sex, overlap=args.overlap)
        yield store(work / f"{seed}.wav", CONDITIONS[args.condition](talk.samples)), talk.turns


def _kept(source: Path, output: Path, turns: list[Turn], who: str) -> tuple[float, float, float]:
    """Seconds of source audio in the output: in the kept speaker's turns, out of how many, and in the others'."""
    before, after = (
        x[: len(x) // LISTEN_HOP * LISTEN_HOP].reshape(-1, LISTEN_HOP)
        for x in (read(source).samples, read(output).samples)
    )
    copied = (before - after).std(1) < 0.05 * before.std(1)
    own, others = (frames_in([t for t in turns if (t.speaker == who) == mine], len(copied)) for mine in (True, False))
    return (copied & own).sum() / FRAME_RATE, own.sum() / FRAME_RATE, (copied & others).sum() / FRAME_RATE


def main(args: argparse.Namespace, work: Path) -> None:
    scores, kept = [], []
    for source, turns in _cases(args, work):
        longest = max(turns, key=lambda turn: turn.end - turn.start)
        middle = [f"{int(time // 60)}:{int(time % 60):02}" for time in [(longest.start + longest.end) / 2] if args.keep]
        settings = Settings(
            words="keep", fast=not args.guided, speaker_encoder=args.speaker_encoder, keep_speaker=middle
        )
        if (report := anonymize(source, work / "out.wav", settings)).failures:
            print(f"{source.stem}: {report.failures[0].cause}")
            continue
        (account,) = report.accounts.values()
        found = [Turn(*times, str(n)) for n, person in enumerate(account.speakers) for times in person.turns]
        truth, ours = (by_frame(own, int(account.seconds * FRAME_RATE)) for own in (turns, found))
        scores.append([*wrong_and_spoken(truth, ours), np.sum(truth >= 0) / FRAME_RATE])
        kept += [_kept(source, work / "out.wav", turns, longest.speaker)] if args.keep else []
        people, wrong = len({turn.speaker for turn in turns}), 100 * scores[-1][0] / max(scores[-1][1], 1e-9)
        print(
            f"{source.stem}: {people} people, {len(account.speakers)} voices, {wrong:.1f}% wrong",
            flush=True,
        )
    wrong, spoken, said = np.sum(scores, axis=0)
    print(f"All: {100 * wrong / spoken:.1f}% wrong, of the {spoken:.0f} s that were spoken in {said:.0f} s of turns")
    if kept:
        print(
            "Source audio in {:.0f} s of the kept speakers' {:.0f} s, and in {:.2f} s of the others'".format(
                *np.sum(kept, 0)
            )
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, metavar="SET")
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--condition", choices=CONDITIONS, default="clean")
    parser.add_argument("--overlap", type=float, default=0, help="seconds, at every other change of speaker")
    parser.add_argument("--keep", action="store_true", help="of two people, keep the one with the longest turn")
    parser.add_argument("--guided", action="store_true", help="with a transcript, which takes several times as long")
    parser.add_argument("--speaker-encoder")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
