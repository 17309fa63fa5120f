"""A full disk, which stops a whole run."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from voiceveil.errors import VoiceveilError

FULL = (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def minding_space(*folders: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in FULL:
            raise
        there = [next(filter(Path.exists, (own.absolute(), *own.absolute().parents))) for own in folders if own]
        fullest = min(there, key=lambda folder: shutil.disk_usage(folder).free)
        raise VoiceveilError(
            f"the disk that holds {fullest} is full. What is done is kept: make room, and run the same command again"
        ) from error
