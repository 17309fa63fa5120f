"""The choices a user can make. They mirror the options of `voiceveil anonymize`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from voiceveil.errors import UsageError

Words = Literal["keep"]
Method = Literal["replace", "mcadams"]
Voices = Literal["per-speaker", "per-file", "one"]
Device = Literal["auto", "cpu", "cuda"]
Decoders = Literal["light", "full"]
MOST_FLOW_STEPS = 100


@dataclass(frozen=True, kw_only=True)
class Settings:
    words: Words = "keep"
    voice: Method = "replace"
    fast: bool = False
    decoder: Decoders = "light"
    voices: Voices = "per-speaker"
    keep_names: bool = False
    format: str | None = None
    vault: Path | str | None = None
    device: Device = "auto"
    guidance: bool = True
    flow_steps: int = 1
    voice_weight: float = 0.0
    weights: Path | str | None = None

    def __post_init__(self) -> None:
        choices = {"words": Words, "voice": Method, "decoder": Decoders, "voices": Voices, "device": Device}
        for name, kind in choices.items():
            if getattr(self, name) not in get_args(kind):
                raise UsageError(f"{name} must be one of: {', '.join(get_args(kind))}")
        if not 1 <= self.flow_steps <= MOST_FLOW_STEPS:
            raise UsageError(f"the number of flow steps must be from 1 to {MOST_FLOW_STEPS}")
        if not -1 <= self.voice_weight <= 1:
            raise UsageError("the voice weight must be from -1 to 1")
