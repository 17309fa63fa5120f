"""The formats that can be written, by file ending."""

from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    container: str
    codec: str
    bit_rate: int = 0


_OPUS = ("libopus", 48_000)
FORMATS = {
    "wav": Format("wav", "pcm_s16le"),
    "flac": Format("flac", "flac"),
    "aiff": Format("aiff", "pcm_s16be"),
    "mp3": Format("mp3", "libmp3lame", 64_000),
    "m4a": Format("ipod", "aac", 64_000),
    "ogg": Format("ogg", *_OPUS),
    "opus": Format("opus", *_OPUS),
    "webm": Format("webm", *_OPUS),
}


def extension(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
