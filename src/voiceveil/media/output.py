"""An output that is like its source, checked before any work goes into it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from voiceveil.errors import VoiceveilError
from voiceveil.media.formats import FORMATS, extension
from voiceveil.media.picture import holds, picture_codec
from voiceveil.media.read import Tape
from voiceveil.media.write import write
from voiceveil.units import Floats


class Output:
    def __init__(self, path: Path, tape: Tape, keep_video: bool = False) -> None:
        self._path, self._tape, ending = path, tape, extension(path)
        form, codec = FORMATS[ending], picture_codec(tape.path)
        self.picture: Literal["none", "dropped", "kept"] = "none" if not codec else "kept" if keep_video else "dropped"
        if tape.channels > form.most_channels:
            raise VoiceveilError(
                f"{ending} holds at most {form.most_channels} channels, not {tape.channels}; write wav"
            )
        if codec and keep_video and not (form.video and holds(form.container, codec)):
            raise VoiceveilError(f"{ending} cannot hold its picture, which is in {codec}; write mkv")

    def write(self, blocks: Iterable[Floats], rate: int) -> None:
        tape = self._tape
        write(self._path, blocks, tape.timeline, rate, tape.coding, tape.path if self.picture == "kept" else None)
