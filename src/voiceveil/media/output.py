"""An output that is like its source, checked before any work goes into it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from voiceveil.errors import VoiceveilError
from voiceveil.media.formats import FORMATS, extension
from voiceveil.media.picture import holds, picture_codec
from voiceveil.media.read import Tape, Timeline
from voiceveil.media.write import write
from voiceveil.units import Floats


@dataclass(frozen=True, slots=True)
class Plain:
    """For a data set: 16 bits, whatever the source has."""

    rate: int | None = None  # None for the source's
    mono: bool = False


class Output:
    def __init__(self, path: Path, tape: Tape, keep_video: bool = False, plain: Plain | None = None) -> None:
        self._path, self._tape, self._plain, ending = path, tape, plain, extension(path)
        form, codec = FORMATS[ending], picture_codec(tape.path)
        self.picture: Literal["none", "dropped", "kept"] = "none" if not codec else "kept" if keep_video else "dropped"
        if tape.channels > form.most_channels:
            raise VoiceveilError(
                f"{ending} holds at most {form.most_channels} channels, not {tape.channels}; write wav"
            )
        if codec and keep_video and not (form.video and holds(form.container, codec)):
            raise VoiceveilError(f"{ending} cannot hold its picture, which is in {codec}; write mkv")

    @property
    def timeline(self) -> Timeline:
        own = self._tape.timeline
        if not self._plain:
            return own
        rate = self._plain.rate or self._tape.coding.rate or own.rate
        return Timeline(rate, round(own.samples * rate / own.rate), 1 if self._plain.mono else own.channels)

    def write(self, blocks: Iterable[Floats], rate: int) -> None:
        tape, timeline = self._tape, self.timeline
        if timeline.channels < tape.channels:
            blocks = (block.mean(axis=1) for block in blocks)
        coding, video = None if self._plain else tape.coding, tape.path if self.picture == "kept" else None
        write(self._path, blocks, timeline, rate, coding, video)
