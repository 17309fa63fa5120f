"""Time and memory by the number of files: `python -m benchmarks.corpus SET [--counts 1000,10000] [OPTION=VALUE...]`.

The files are distinct excerpts of SET, listed in a table with a speaker for every fifty. Each count gets a first run
and a second that finds all done. With --listing, a run stops as soon as its first file is in a worker's hands.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.sets import clips
from benchmarks.speed import PER_GB
from voiceveil.media.sets.audiofolder import METADATA
from voiceveil.units import LISTEN_RATE

# A child's peak memory starts at its parent's, so the run is the child of a bare interpreter.
_BARE = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"
_RUN = """import json, resource, sys, time
began, failed = time.perf_counter(), 0
import voiceveil
work, listing, options = json.loads(sys.argv[1])
def progress(done, total):
    global seconds
    seconds = time.perf_counter() - began
    if listing:
        raise KeyboardInterrupt
try:
    settings = voiceveil.Settings(vault=f"{work}/vault", **options)
    failures = voiceveil.anonymize(f"{work}/in", f"{work}/out", settings, progress).failures
    seconds, failed = time.perf_counter() - began, len(failures)
    sys.stderr.writelines({f"{failure.cause}\\n" for failure in failures})
except KeyboardInterrupt:
    pass
peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(seconds, time.process_time(), failed, *peaks)
"""


def make(speech: np.ndarray, folder: Path, count: int, seconds: float) -> None:
    folder.mkdir(parents=True)
    starts = np.random.default_rng(0).choice(len(speech) - (length := round(seconds * LISTEN_RATE)), count, False)
    for number, start in enumerate(starts):
        with (folder / f"{number}.wav").open("wb") as file:
            soundfile.write(file, speech[start : start + length], LISTEN_RATE, format="WAV")
    rows = "".join(f"{number}.wav,p{number // 50}\n" for number in range(count))
    (folder / METADATA).write_text(f"file_name,speaker\n{rows}", encoding="utf-8")


def main(speech: Path, counts: list[int], seconds: float, listing: bool, options: dict[str, object]) -> None:
    samples = np.concatenate([clip for clip, _ in clips(speech)])
    for count in counts:
        with tempfile.TemporaryDirectory() as work:
            make(samples, Path(work, "in"), count, seconds)
            command = [sys.executable, "-S", "-c", _BARE, sys.executable, "-c", _RUN]
            for name in ("first", "again"):
                printed = subprocess.check_output([*command, json.dumps([work, listing, options])])
                spent, own, failed, peak, worker = map(float, printed.split())
                print(
                    f"{count} files, {name}: {spent:.1f} s, {1000 * spent / count:.2f} ms a file, {failed:.0f} failed. "
                    f"The run's own process: {1000 * own / count:.2f} ms a file, {peak / PER_GB:.2f} GB. "
                    f"Its worker: {worker / PER_GB:.2f} GB.",
                    flush=True,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, metavar="SET", help="an audiofolder with a text column")
    parser.add_argument("options", nargs="*", metavar="OPTION=VALUE", help="for Settings, such as words=keep fast=1")
    parser.add_argument("--counts", default="1000,10000")
    parser.add_argument("--seconds", type=float, default=1.0, help="of each file")
    parser.add_argument("--listing", action="store_true")
    args = parser.parse_intermixed_args()
    pairs = (option.split("=", 1) for option in args.options)
    chosen = {name: int(value) if value.isdecimal() else value for name, value in pairs}
    main(args.speech, list(map(int, args.counts.split(","))), args.seconds, args.listing, dict(chosen))
