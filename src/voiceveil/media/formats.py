"""The formats that can be written, by file ending."""

from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    container: str
    codec: str
    most_channels: int
    others: tuple[str, ...] = ()  # codecs that are kept if the source has them
    video: bool = False


_PCM = ("pcm_u8", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_f64le", "pcm_alaw", "pcm_mulaw")
_AIFF = Format("aiff", "pcm_s16be", 16, ("pcm_s24be", "pcm_s32be"))
_OGG = Format("ogg", "libopus", 8, ("vorbis",))
_MATROSKA = Format("matroska", "flac", 8, ("aac", "opus"), video=True)
_MP4 = Format("mp4", "aac", 8, ("alac",), video=True)
FORMATS = {
    "wav": Format("wav", "pcm_s16le", 16, _PCM),
    "flac": Format("flac", "flac", 8),
    "aiff": _AIFF,
    "aif": _AIFF,
    "mp3": Format("mp3", "libmp3lame", 2),
    "m4a": Format("ipod", "aac", 8, ("alac",)),
    "aac": Format("adts", "aac", 6),
    "ogg": _OGG,
    "oga": _OGG,
    "opus": Format("opus", "libopus", 8),
    "webm": Format("webm", "libopus", 8, video=True),
    "mp4": _MP4,
    "m4v": _MP4,
    "mov": _MP4._replace(container="mov", others=("alac", "pcm_s16le", "pcm_s24le")),
    "mkv": _MATROSKA,
    "mka": _MATROSKA._replace(video=False),
}


def extension(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")
