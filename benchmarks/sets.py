"""The measuring sets, as clips with their text."""

from pathlib import Path

from voiceveil.media.audiofolder import METADATA, read_rows
from voiceveil.media.read import read
from voiceveil.units import LISTEN_RATE, Floats

Clips = list[tuple[Floats, str]]


def clips(folder: Path, every: int = 1, language: str = "en") -> Clips:
    rows = [row for row in read_rows(folder / METADATA) if row.get("language", "en") == language]
    return [(read(folder / row["file_name"]).samples, row["text"]) for row in rows[::every]]


def segments(table: Path, audio: dict[str, Path]) -> Clips:
    """The rows of a `segments.csv`, cut with 0.2 s to spare from the file that `audio` gives for each name."""
    whole = {name: read(path).samples for name, path in audio.items()}
    cut = []
    for row in read_rows(table):
        start, stop = (int(LISTEN_RATE * at) for at in (float(row["start"]) - 0.2, float(row["end"]) + 0.2))
        cut.append((whole[row["file_name"]][max(0, start) : stop], row["text"]))
    return cut
