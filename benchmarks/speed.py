"""Whole-process time and peak memory against the peers, and time per stage: `python -m benchmarks.speed SET`.

That is the voice alone. With --words it times voice and words together, on ten minutes of SET as one recording.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.splicing import store
from benchmarks.stages import stage_seconds
from voiceveil import Settings
from voiceveil.jobs.inputs import list_inputs
from voiceveil.media.read import read
from voiceveil.media.sets.audiofolder import METADATA
from voiceveil.units import LISTEN_RATE

MODES = {"default": [], "--fast": ["--fast"]}
# A child's peak memory starts at its parent's, so a bare interpreter starts each command and reports on it.
_WATCH = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
PER_GB = 1e9 if sys.platform == "darwin" else 1e9 / 1024


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Seconds, and gigabytes at the peak."""
    began = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", _WATCH, *command]))
    return time.perf_counter() - began, peak / PER_GB


def _joined(sources: list[Path], target: Path) -> Path:
    samples = np.concatenate([read(path).samples for path in sources])[: 600 * LISTEN_RATE]
    store(target, samples)
    (target.parent / METADATA).write_text(f"file_name\n{target.name}\n", encoding="utf-8")
    return target


def main(speech: Path, peers: str | None, work: Path, words: bool) -> None:
    sources = [given.entry.path for given in list_inputs([speech]).inputs]
    if words:
        sources = [_joined(sources, (speech := work / "joined") / "long.wav")]
    lengths = {path: read(path).timeline.seconds for path in sources}
    audio, program = sum(lengths.values()), Path(sys.executable).with_name("voiceveil")
    print(f"{len(sources)} files, {audio:.0f} s of audio, {os.cpu_count()} processors")

    def ours(source: Path, out: str, *options: str) -> list[str | Path]:
        vault = tempfile.mkdtemp(dir=work)  # a fresh one, with no plans to go by
        fixed = ["--keep-names", "--voices", "per-file", "--format", "wav", "--vault", vault]
        fixed += [] if words else ["--words", "keep"]
        return [program, "anonymize", source, "-o", work / out, *fixed, *options]

    work.mkdir(parents=True, exist_ok=True)
    rivals = ("mcadams",) if words else ("mcadams", "chimera")
    commands: dict[str, list[str | Path]]
    commands = {name: [*shlex.split(peers), name, speech, work / name] for name in rivals if peers}
    references = list(commands) or ["--voice mcadams"]
    commands["--voice mcadams"] = ours(speech, "our-mcadams", "--voice", "mcadams")
    commands |= {name: ours(speech, name.strip("-"), *options) for name, options in MODES.items()}
    results = {name: measure(command) for name, command in commands.items()}
    print(f"\n{'':16}{'seconds':>9}{'per second':>12}{'peak GB':>9}", *(f"{'x ' + name:>18}" for name in references))
    for name, (seconds, peak) in results.items():
        ratios = (f"{seconds / results[reference][0]:18.2f}" for reference in references)
        print(f"{name:16}{seconds:9.1f}{seconds / audio:12.3f}{peak:9.2f}", *ratios)
    if words:
        return

    clip = min(sources, key=lambda path: abs(lengths[path] - 10))
    print(f"\n--help: {measure([program, '--help'])[0]:.2f} s")
    for name, options in MODES.items():
        print(f"one clip of {lengths[clip]:.1f} s, {name}: {measure(ours(clip, 'clip', *options))[0]:.1f} s")

    some = sources[:: max(1, round(audio / 100))]
    for name, settings in (("default", Settings(words="keep")), ("--fast", Settings(words="keep", fast=True))):
        print(f"\n{name}: processor seconds per second of audio, on {len(some)} files")
        for stage, seconds in stage_seconds(some, settings, work / "stages").items():
            print(f"  {stage:22}{seconds / sum(lengths[path] for path in some):.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, metavar="SET", help="a folder of recordings")
    parser.add_argument("--peers", metavar="COMMAND", help="is run as COMMAND mcadams|chimera IN OUT")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the outputs here, for scoring")
    parser.add_argument("--words", action="store_true", help="replace identifiers too, in one long recording")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(args.speech, args.peers, args.keep or Path(folder), args.words)
