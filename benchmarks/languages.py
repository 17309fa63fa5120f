"""Whether other languages are refused and English is not: `python -m benchmarks.languages SET`.

SET is an audiofolder with a language column.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks.sets import rows_of
from benchmarks.splicing import store
from voiceveil import Settings, scan
from voiceveil.media.read import read

_EACH, _SPLICED = 12, 4  # clips of each other language


def main(folder: Path, work: Path) -> None:
    files = defaultdict(list)
    for row in rows_of(folder):
        files[row["language"]].append(folder / row["file_name"])
    english = files.pop("en")
    groups = {"English": english, "another language": [path for paths in files.values() for path in paths[:_EACH]]}
    middles = [path for paths in files.values() for path in paths[_EACH:][:_SPLICED]]
    groups["English around another"] = spliced = [work / f"{number}.wav" for number in range(len(middles))]
    for *sources, target in zip(english[::2], middles, english[1::2], spliced, strict=False):
        store(target, np.concatenate([read(source).samples for source in sources]))
    report = scan([path for paths in groups.values() for path in paths], Settings(vault=work / "vault"))
    for name, paths in groups.items():
        fates = (
            "partly removed" if p in report.unheard else "passed" if p in report.outputs else "refused" for p in paths
        )
        print(name, dict(Counter(fates)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
