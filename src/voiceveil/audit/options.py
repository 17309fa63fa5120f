"""The choices for an audit. They mirror the options of `voiceveil audit`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from voiceveil.errors import UsageError
from voiceveil.settings import SMALL_RECOGNIZER, Device, Voices

ATTACKERS = (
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
LEAST_SPEAKERS = 4  # with target trials, for any attack

# What the attacker enrols on when informed: the output itself, or a rendering under another key. If one speaker's
# outputs share a voice and there is no such rendering, they link by design.
Enrolment = Literal["output", "second", "shared", "unknown"]


def _listed(given: Sequence[str] | str) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


@dataclass(frozen=True, kw_only=True)
class AuditSettings:
    vault: Path | str | None = None
    enrol: Path | str | None = None
    train: tuple[Path | str, Path | str] | None = None
    voices: Voices | None = None  # who shares a voice in another system's output; by default it is told by ear
    attackers: Sequence[str] | str = "all"
    speaker_encoder: Sequence[str] | str = ()
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    recognizer: str = SMALL_RECOGNIZER  # not the anonymizer's, whose misses it would repeat
    language: str = "en"
    device: Device = "auto"

    def __post_init__(self) -> None:
        if not self.chosen or not set(self.chosen) <= set(ATTACKERS):
            raise UsageError(f"attackers must be all, or some of: {', '.join(ATTACKERS)}")
        for name, choices in {"voices": (None, *get_args(Voices)), "device": get_args(Device)}.items():
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} must be one of: {', '.join(filter(None, choices))}")
        if self.train is not None and (isinstance(self.train, str | Path) or len(self.train) != 2):
            raise UsageError("train takes two paths: original speech, and the same speech anonymized")

    @property
    def chosen(self) -> list[str]:
        names = ",".join(_listed(self.attackers)).lower().replace(",", " ").split()
        return list(dict.fromkeys(own for name in names for own in (ATTACKERS if name == "all" else [name])))

    @property
    def encoders(self) -> list[str]:
        return _listed(self.speaker_encoder)
