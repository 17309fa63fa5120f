"""The choices a user can make. They mirror the options of `voiceveil anonymize`."""

import re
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
TAGGER = "dslim/bert-base-NER-uncased"
MOST_FLOW_STEPS = 100
MOST_SPEAKERS = 50  # in one recording


@dataclass(frozen=True)
class Kept:
    """The speakers who keep their voices, by each way of pointing to one."""

    times: tuple[float, ...] = ()
    channels: tuple[int, ...] = ()  # counted from 0
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Sequence[str]) -> "Kept":
        times, channels, labels = [], [], []
        for text in (text.strip().casefold() for text in given):
            if re.fullmatch(r"\d{1,3}(:[0-5]\d){1,2}(\.\d+)?", text):
                times.append(sum(float(part) * 60**n for n, part in enumerate(reversed(text.split(":")))))
            elif match := re.fullmatch(r"channel[-: ]?([1-9]\d?)", text):
                channels.append(int(match[1]) - 1)
            else:
                labels.append(text)
        return cls(tuple(times), tuple(channels), tuple(labels))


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
    speakers: int | None = None
    rttm: Path | str | None = None
    speaker_encoder: str | None = None
    keep_speaker: Sequence[str] | str = ()
    keep_video: bool = False
    summary: Path | str | None = None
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
        if self.speakers is not None and not 1 <= self.speakers <= MOST_SPEAKERS:
            raise UsageError(f"the number of speakers must be from 1 to {MOST_SPEAKERS}")
        if self.speakers and self.rttm:
            raise UsageError("an RTTM file already says how many speakers there are")
        if self.voice != "replace" and (self.speakers or self.rttm or self.speaker_encoder or self.keep_speaker):
            raise UsageError("speakers are told apart only where voices are replaced")
        if self.words == "keep" and self.always:
            raise UsageError("a list of words to remove has no effect if all words are kept")
        if self.language != "en" and self.words != "keep" and not self.tagger:
            raise UsageError(f"to find identifiers in the language {self.language}, name a tagger for it")

    @property
    def kept(self) -> Kept:
        return Kept.of([self.keep_speaker] if isinstance(self.keep_speaker, str) else self.keep_speaker)

    @property
    def guided(self) -> bool:
        """Whether a transcript guides the words that are spoken."""
        return self.guidance and self.language == "en" and (self.planned or not self.fast)

    @property
    def planned(self) -> bool:
        """Whether recordings get plans."""
        return self.words != "keep" or self.transcript is not None
