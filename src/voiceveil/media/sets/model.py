"""What all kinds of data set have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from voiceveil.media.read import WHOLE, Part
from voiceveil.units import Seconds

Kind = Literal["audiofolder", "kaldi", "lhotse", "nemo"]
Columns = dict[str, Any]
Form = dict[str, Any]  # what a writer needs to follow its input's habits, as JSON
Files = dict[str, str]  # the text of each, by name


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    speaker: str | None = None
    text: str | None = None
    start: Seconds | None = None  # None if it is the whole recording
    end: Seconds | None = None  # None if it runs to the end
    channels: Sequence[int] = ()  # counted from 0; none stands for all
    columns: Columns = field(default_factory=dict)  # everything else that is known of it


@dataclass(frozen=True, slots=True)
class Entry:
    """A recording that a manifest lists."""

    id: str
    path: Path
    utterances: Sequence[Utterance] = ()
    part: Part = WHOLE
    rate: int | None = None  # at which the data set serves it
    mono: bool = False  # whether it serves the mean of the channels
    fault: str = ""  # why it cannot be used


@dataclass(frozen=True, eq=False)
class DataSet:
    kind: Kind
    manifest: Path
    name: str
    entries: list[Entry]
    form: Form
    others: Sequence[Path] = ()  # its other files


@dataclass(frozen=True, slots=True)
class Row:
    """An output, as a manifest lists it."""

    id: str
    path: str  # absolute
    rate: int
    samples: int
    channels: int
    utterances: list[Utterance]

    @property
    def seconds(self) -> Seconds:
        return self.samples / self.rate

    def times(self, utterance: Utterance) -> tuple[Seconds, Seconds]:
        """Within the recording."""
        end = self.seconds if utterance.end is None else min(utterance.end, self.seconds)
        return min(max(utterance.start or 0, 0), end), end
