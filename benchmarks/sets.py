"""The measuring sets, as clips with their text."""

import csv
from pathlib import Path

from voiceveil.media.read import Tape, read
from voiceveil.media.sets.audiofolder import METADATA, read_rows
from voiceveil.units import LISTEN_RATE, Floats

Clips = list[tuple[Floats, str]]
LABELS = Path(__file__).with_name("labels")
_SPARE = 0.2  # seconds either side of a segment


def rows_of(folder: Path) -> list[dict[str, str]]:
    return read_rows(folder / "segments.csv" if (folder / "segments.csv").exists() else folder / METADATA)


def spread(folder: Path, hours: float) -> list[dict[str, str]]:
    """So much speech. Every speaker in turn gives an utterance, from each of their sessions in turn."""
    sessions, chosen, seconds = dict[tuple[str, str], list[dict[str, str]]](), list[dict[str, str]](), 0.0
    for row in sorted(rows_of(folder), key=lambda row: len(row["text"])):
        sessions.setdefault((row["speaker"], row["session"]), []).append(row)
    for _, row in sorted(((n, row) for own in sessions.values() for n, row in enumerate(own)), key=lambda own: own[0]):
        if seconds < hours * 3600 and (length := Tape(folder / row["file_name"]).timeline.seconds) < 20:
            chosen, seconds = [*chosen, row], seconds + length
    print(f"{len(chosen)} utterances of {len({row['speaker'] for row in chosen})} speakers, {seconds:.0f} s")
    return chosen


def labels_in(table: Path) -> list[tuple[int, range, str]]:
    """Each identifier's row, the numbers of its words in that row's text, and its category."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(int(row["row"]), range(int(row["first"]), int(row["last"]) + 1), row["category"]) for row in rows]


def clips(folder: Path, every: int = 1, audio: Path | None = None) -> Clips:
    """The English rows of the folder's segments.csv or else its metadata.csv, read from `audio` if that is given."""
    files = {path.stem: path for path in (audio or folder).iterdir()}
    found = []
    for row in [row for row in rows_of(folder) if row.get("language", "en") == "en"][::every]:
        samples = read(files[Path(row["file_name"]).stem]).samples
        if "start" in row:
            start, stop = (int(LISTEN_RATE * at) for at in (float(row["start"]) - _SPARE, float(row["end"]) + _SPARE))
            samples = samples[max(0, start) : stop]
        found.append((samples, row["text"]))
    return found
