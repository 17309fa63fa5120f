"""What another recognizer recovers from the output audio: `python -m benchmarks.identifiers SET LABELS WORK`.

Only identifiers that it recovers from the output of `--words keep` count, and a part is as bad as the whole.
Outputs and what was heard in them stay in WORK, and are not made twice.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.sets import labels_in, rows_of
from voiceveil import Settings, anonymize, planfile
from voiceveil.device import Backend
from voiceveil.jobs.hands import InPlace
from voiceveil.listen.lanes import Lane
from voiceveil.listen.transcript import Recognizer
from voiceveil.media.read import Tape, read
from voiceveil.pipeline import Pipeline
from voiceveil.plan import ALL, Plan, Plans, Word
from voiceveil.speech.lexicon import sounds
from voiceveil.units import LISTEN_HOP
from voiceveil.words.lists import Lists
from voiceveil.words.numbers import symbols_in
from voiceveil.words.recovery import READ_OUT, readings_of, recovered, same_word
from voiceveil.words.text import phrase_of
from voiceveil.workers import Workers


def as_intended(kind: str, surrogate: str, heard: str) -> bool:
    """Every word or symbol of it. How the listener spells those sounds, or divides them into words, is no matter."""
    if sounds(surrogate) in sounds(heard):
        return True
    if kind in READ_OUT:
        return symbols_in(surrogate) in symbols_in(heard) or symbols_in(surrogate) in re.sub(r"\W", "", heard.upper())
    words = readings_of(heard)
    return all(any(same_word(part, word) for word in words) for part in phrase_of(surrogate) if part != "of")


def _heard(folder: Path, listener: str) -> dict[str, str]:
    if not (notes := folder.with_name(f"{folder.name}-{Path(listener).name}.json")).exists():
        recognizer = Recognizer(backend := Backend.fastest(torch.device("cpu")), listener)

        def hear(path: Path) -> tuple[str, str]:
            samples = read(path).samples
            clips = (samples[c.start * LISTEN_HOP : c.stop * LISTEN_HOP] for c in Lane.of(samples).chunks())
            return path.stem, " ".join(word.text for clip in clips for word in recognizer([clip])[0].words)

        notes.write_text(json.dumps(dict(Workers(backend.threads).map(hear, folder.glob("*.wav")))), encoding="utf-8")
    return json.loads(notes.read_bytes())


@contextmanager
def _true_words(rows: list[dict[str, str]]) -> Iterator[None]:
    """The paper's ablation: the true transcript, with its true times, in place of Whisper's."""
    by_file = {row["file_name"]: row for row in rows}

    def draft(pipeline: Pipeline, tape: Tape, lists: Lists, advance: Any, passages: Any) -> Plans:
        times = list(map(float, (row := by_file[tape.path.name])["times"].split()))
        words = list(map(Word, row["text"].split(), times[::2], times[1::2], strict=True))
        return pipeline.find({ALL: Plan(tape.timeline.seconds, words, [])}, lists)

    with patch.object(Pipeline, "draft", draft), patch("voiceveil.jobs.crew.Process", InPlace):
        yield


def _plans(vault: Path) -> dict[str, Plan]:
    return {path.stem.rsplit("-", 2)[0]: planfile.load(path).plans[ALL] for path in vault.glob("plans/*.txt")}


def main(folder: Path, table: Path, work: Path, mode: str, listener: str, show: bool) -> None:
    rows, labels = rows_of(folder), labels_in(table)
    sources = sorted({folder / rows[number]["file_name"] for number, _, _ in labels})
    plain = Settings(keep_names=True, format="wav", voices="per-file", vault=work / "vault")
    modes = {
        "kept": replace(plain, words="keep"),
        "default": plain,
        "fast": replace(plain, fast=True, vault=work / "fast-vault"),
        "true-words": replace(plain, vault=work / "true-vault"),
        "transcripts": replace(plain, vault=work / "transcripts-vault"),
        "voice-kept": replace(plain, voice="keep"),
    }
    for name in ("kept", mode):
        if not (work / name).exists():
            with _true_words(rows) if name == "true-words" else nullcontext():
                for failure in anonymize(
                    folder if name == "transcripts" else sources, work / name, modes[name]
                ).failures:
                    print(failure)
    kept, heard, plans = (
        _heard(work / "kept", listener),
        _heard(work / mode, listener),
        _plans(Path(str(modes[mode].vault))),
    )

    rests = defaultdict[str, list[str]](list)
    labelled = {(number, n) for number, span, _ in labels for n in span}
    for number, row in enumerate(rows):
        rests[Path(row["file_name"]).stem] += [
            w for n, w in enumerate(row["text"].split()) if (number, n) not in labelled
        ]
    total, audible, leaked, covered = Counter[str](), Counter[str](), Counter[str](), 0
    for number, span, category in labels:
        stem, said = (
            Path(rows[number]["file_name"]).stem,
            " ".join(rows[number]["text"].split()[span.start : span.stop]),
        )
        total.update([category, "all"])
        if stem in heard and recovered(category, said, kept[stem], " ".join(rests[stem])):
            audible.update([category, "all"])
            if recovered(category, said, heard[stem], " ".join(rests[stem])):
                leaked.update([category, "all"])
                if show:
                    print(f"recovered {stem} {category}: {said} | {heard[stem]}")
        if "times" in rows[number] and stem in plans:
            times = list(map(float, rows[number]["times"].split()))[2 * span.start : 2 * span.stop]
            left = (
                times[-1]
                - times[0]
                - sum(max(0, min(e.end, times[-1]) - max(e.start, times[0])) for e in plans[stem].edits)
            )
            covered += left < 0.051
    print(f"{'':14}{'spoken':>8}{'audible':>9}{'recovered':>11}")
    for category, count in total.most_common():
        print(f"{category:14}{count:8}{audible[category]:9}{leaked[category]:11}")
    print(f"recovered: {leaked['all'] / audible['all']:.1%}", f"; covered to within 50 ms: {covered}" * bool(covered))

    edits = [(stem, edit) for stem, plan in plans.items() for edit in plan.edits if edit.surrogate]
    wrong = [(stem, edit) for stem, edit in edits if not as_intended(edit.kind, edit.surrogate or "", heard[stem])]
    for stem, edit in wrong if show else []:
        print(f"misheard {stem} {edit.kind}, {edit.end - edit.start:.2f} s: {edit.surrogate} | {heard[stem]}")
    print(f"surrogates heard as intended: {1 - len(wrong) / len(edits):.1%} of {len(edits)}")
    unheard = [edit.end - edit.start for plan in plans.values() for edit in plan.edits if edit.kind == "unheard"]
    print(f"unheard: {len(unheard)} stretches, {sum(unheard):.1f} s of {sum(p.seconds for p in plans.values()):.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("set", "labels", "work"):
        parser.add_argument(argument, type=Path)
    parser.add_argument(
        "--mode", choices=["default", "fast", "true-words", "transcripts", "voice-kept"], default="default"
    )
    parser.add_argument("--listener", default="openai/whisper-base")
    parser.add_argument("--show", action="store_true", help="list what leaked or was misheard")
    args = parser.parse_args()
    main(args.set, args.labels, args.work, args.mode, args.listener, args.show)
