"""The choices a user can make. They mirror the options of `voiceveil anonymize`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from voiceveil.errors import UsageError

Words = Literal["replace", "silence", "tone", "keep"]
Method = Literal["replace", "keep", "mcadams"]
Voices = Literal["per-speaker", "per-file", "one"]
Device = Literal["auto", "cpu", "cuda"]
Decoders = Literal["light", "full"]
Transcripts = Literal["txt", "srt", "vtt", "json"]
Category = Literal[
    "person",
    "place",
    "organization",
    "misc",
    "phone",
    "card",
    "number",
    "spelling",
    "postcode",
    "address",
    "email",
    "birth",
    "age",
    "keypad",
]
CATEGORIES: tuple[Category, ...] = get_args(Category)
MOST_FLOW_STEPS = 100


@dataclass(frozen=True, kw_only=True)
class Settings:
    words: Words | None = None  # replace, except with the McAdams control
    voice: Method = "replace"
    entities: Sequence[str] = tuple(category for category in CATEGORIES if category != "misc")
    always: Path | str | None = None
    never: Path | str | None = None
    transcript: Transcripts | None = None
    recognizer: str = "openai/whisper-small"
    tagger: str | None = None
    language: str = "en"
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
        if self.words is None:
            object.__setattr__(self, "words", "keep" if self.voice == "mcadams" else "replace")
        choices = {"words": Words, "voice": Method, "decoder": Decoders, "voices": Voices, "device": Device}
        for name, kind in (choices | ({"transcript": Transcripts} if self.transcript else {})).items():
            if getattr(self, name) not in get_args(kind):
                raise UsageError(f"{name} must be one of: {', '.join(get_args(kind))}")
        if not self.entities or not set(self.entities) <= set(CATEGORIES):
            raise UsageError(f"entities must be some of: {', '.join(CATEGORIES)}")
        if not 1 <= self.flow_steps <= MOST_FLOW_STEPS:
            raise UsageError(f"the number of flow steps must be from 1 to {MOST_FLOW_STEPS}")
        if not -1 <= self.voice_weight <= 1:
            raise UsageError("the voice weight must be from -1 to 1")
        if self.voice == "mcadams" and (self.words != "keep" or self.transcript):
            raise UsageError("McAdams is a control: it neither changes words nor writes them down")
        if self.words == "keep" and self.voice == "keep":
            raise UsageError("keeping both the voice and the words would change nothing")
        if self.words == "keep" and self.always:
            raise UsageError("a list of words to remove has no effect if all words are kept")
        if self.language != "en" and self.words != "keep" and not self.tagger:
            raise UsageError(f"to find identifiers in the language {self.language}, name a tagger for it")

    @property
    def planned(self) -> bool:
        """Whether recordings get plans."""
        return self.words != "keep" or self.transcript is not None
