"""Finding the recordings among the files and folders that the user named."""

import hashlib
import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceveil.jobs.report import Failure
from voiceveil.media.formats import extension
from voiceveil.media.read import has_audio

# In a folder, a file with one of these endings must be a recording. Any other file is one if it has an audio track.
_ENDINGS = "3gp aac aif aiff amr au avi caf flac m4a mka mkv mov mp3 mp4 oga ogg opus sph wav webm wma wmv"
_STEM = 40  # letters


@dataclass(frozen=True)
class Source:
    path: Path
    name: Path  # from the folder that was named, or the bare file name
    digest: str  # of the content

    @property
    def stem(self) -> str:
        """Begins the names of its files in the vault."""
        return self.path.stem[:_STEM].lstrip(".") or "recording"

    def has_changed(self) -> bool:
        return _digest(self.path) != self.digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _walk(folder: Path, failures: list[Failure]) -> Iterator[Path]:
    """Recordings at any depth, following links once and leaving out what is hidden."""

    def unreadable(error: OSError) -> None:
        failures.append(Failure(Path(error.filename), f"cannot be listed ({error.strerror})"))

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=unreadable, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            if extension(path) in _ENDINGS.split() or (path.is_file() and has_audio(path)):
                yield path


def find_sources(inputs: Sequence[Path], own_outputs: Container[Path]) -> tuple[list[Source], list[Failure]]:
    """Each recording once, and the inputs that cannot be read. In folders, `own_outputs` are passed over."""
    named: dict[Path, tuple[Path, Path]] = {}
    failures: list[Failure] = []
    for given in inputs:
        if given.is_dir():
            found = [path for path in _walk(given, failures) if path.resolve() not in own_outputs]
            if not found:
                failures.append(Failure(given, "the folder holds no recordings"))
            named |= {path.absolute(): (path, path.relative_to(given)) for path in found}
        else:
            named.setdefault(given.absolute(), (given, Path(given.name)))
    sources = []
    for _, (path, name) in sorted(named.items()):
        try:
            if path.exists() and not path.is_file():
                failures.append(Failure(path, "not a regular file"))
                continue
            sources.append(Source(path, name, _digest(path)))
        except OSError as error:
            failures.append(Failure(path, f"cannot be read ({error.strerror})"))
    return sources, failures
