"""A recording's file as it was when it was listed, and telling whether it still is."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from voiceveil.errors import VoiceveilError
from voiceveil.media.read import WHOLE, Part, Tape

Stamp = list[int]  # a file's size, and when its content and its entry last changed
_BLOCK = 1 << 20  # bytes


def stamp_of(status: os.stat_result) -> Stamp:
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def hash_of(path: Path | str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


@dataclass(frozen=True, slots=True)
class Reel:
    path: str  # real
    stamp: Stamp
    sha256: str
    part: Part = WHOLE

    @property
    def digest(self) -> str:
        """Of its sound. Part of the stored format: names, voices and plans go by it."""
        if self.part == WHOLE:
            return self.sha256
        end = "" if self.part.end is None else f"{self.part.end:.4f}"
        return hashlib.sha256(
            f"{self.sha256}/{list(self.part.channels)}/{self.part.start:.4f}/{end}".encode()
        ).hexdigest()

    def tape(self) -> Tape:
        self.check()
        return Tape(Path(self.path), self.part)

    def check(self) -> None:
        try:
            changed = stamp_of(Path(self.path).stat()) != self.stamp and hash_of(self.path) != self.sha256
        except OSError as error:
            raise VoiceveilError(f"cannot be read ({error.strerror})") from error
        if changed:
            raise VoiceveilError("the file changed while it was worked on")
