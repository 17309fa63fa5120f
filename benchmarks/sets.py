"""The measuring sets, as clips with their text."""

from pathlib import Path

from voiceveil.media.audiofolder import METADATA, read_rows
from voiceveil.media.read import read
from voiceveil.units import LISTEN_RATE, Floats

Clips = list[tuple[Floats, str]]
_SPARE = 0.2  # seconds either side of a segment


def clips(folder: Path, every: int = 1, audio: Path | None = None) -> Clips:
    """The English rows of the folder's segments.csv or else its metadata.csv, read from `audio` if that is given."""
    files = {path.stem: path for path in (audio or folder).iterdir()}
    table = folder / "segments.csv" if (folder / "segments.csv").exists() else folder / METADATA
    found = []
    for row in [row for row in read_rows(table) if row.get("language", "en") == "en"][::every]:
        samples = read(files[Path(row["file_name"]).stem]).samples
        if "start" in row:
            start, stop = (int(LISTEN_RATE * at) for at in (float(row["start"]) - _SPARE, float(row["end"]) + _SPARE))
            samples = samples[max(0, start) : stop]
        found.append((samples, row["text"]))
    return found
