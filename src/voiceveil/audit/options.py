"""The choices for an audit. They mirror the options of `voiceveil audit`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from voiceveil.config import configured
from voiceveil.errors import UsageError
from voiceveil.settings import SMALL_RECOGNIZER, Device, Voices, listed, names_in

PLAIN_ATTACKERS = (  # which are no networks
    "mean",
    "query-attention",
    "frames",
    "prosody",
    "rhythm",
    "text",
    "frames+prosody",
    "frames+prosody+rhythm",
    "frames+text",
    "frames+text-0.5",
    "frames+text-0.8",
    "frames+prosody+rhythm+text",
)
_WITH_FRAMES = ("x-vector", "hybrid", "cross-attention")
DEFAULT_ATTACKERS = (*PLAIN_ATTACKERS, "utterance+text", "utterance+prosody", "rjca", "rjca-aggregated-text")
ATTACKERS = (*DEFAULT_ATTACKERS, *_WITH_FRAMES)
Training = Literal["two-stage", "end-to-end"]
LEAST_SPEAKERS = 4  # with target trials, for any attack

# What the attacker enrols on when informed: the output itself, or a rendering under another key. If one speaker's
# outputs share a voice and there is no such rendering, they link by design.
Enrolment = Literal["output", "second", "shared", "unknown"]


@dataclass(frozen=True)
class Course:
    """How the attackers that are networks train, and how much an audit takes on. `--config` changes it."""

    steps: int = 60
    rate: float = 3e-3
    speakers: int = 64  # in a batch
    width: int = 64
    most_utterances: int = 20_000

    def __post_init__(self) -> None:
        if self.width % 8 or self.speakers < 2:
            raise ValueError("width has to be a multiple of 8, and speakers at least 2")


@dataclass(frozen=True, kw_only=True)
class AuditSettings:
    vault: Path | str | None = None
    enrol: Path | str | None = None
    train: tuple[Path | str, Path | str] | None = None
    voices: Voices | None = None  # who shares a voice in another system's output; by default it is told by ear
    attackers: Sequence[str] | str = "default"
    training: Training = "two-stage"
    config: Path | str | None = None
    weights: Path | str | None = None
    speaker_encoder: Sequence[str] | str = ()
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    recognizer: str = SMALL_RECOGNIZER  # not the anonymizer's, whose misses it would repeat
    language: str = "en"
    device: Device = "auto"

    def __post_init__(self) -> None:
        if not self.chosen or not set(self.chosen) <= set(ATTACKERS):
            raise UsageError(f"attackers must be default, all, or some of: {', '.join(ATTACKERS)}")
        kinds = {"voices": (None, *get_args(Voices)), "device": get_args(Device), "training": get_args(Training)}
        for name, choices in kinds.items():
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} must be one of: {', '.join(filter(None, choices))}")
        if self.train is not None and (isinstance(self.train, str | Path) or len(self.train) != 2):
            raise UsageError("train takes two paths: original speech, and the same speech anonymized")

    @property
    def chosen(self) -> list[str]:
        groups = {"all": ATTACKERS, "default": DEFAULT_ATTACKERS}
        return list(dict.fromkeys(own for name in names_in(self.attackers) for own in groups.get(name, [name])))

    @property
    def needs_frames(self) -> bool:
        return self.training == "end-to-end" or not set(_WITH_FRAMES).isdisjoint(self.chosen)

    @cached_property
    def course(self) -> Course:
        return configured(Course(), self.config)

    @property
    def encoders(self) -> list[str]:
        return listed(self.speaker_encoder)
