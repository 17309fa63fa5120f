"""The choices a user can make. They mirror the options of `voiceveil anonymize`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from voiceveil.errors import UsageError

Preset = Literal["balanced", "expressive", "private", "voiceprivacy"]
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
SMALL_RECOGNIZER = "openai/whisper-base"  # the audit's, and a fast run's first check of the language
TAGGER = "dslim/bert-base-NER-uncased"
SPOKEN = ("en", "es", "it", "pt")  # the languages that a new voice speaks intelligibly
READ = (*SPOKEN, "de", "fr")  # and those whose words can guide it
MOST_FLOW_STEPS = 100
MOST_WORKERS = 1000
MOST_SPEAKERS = 50  # in one recording


def listed(given: Sequence[str] | str) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def names_in(given: Sequence[str] | str) -> list[str]:
    """In lower case, whether commas or spaces lie between them."""
    return ",".join(listed(given)).lower().replace(",", " ").split()


def column_key(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


@dataclass(frozen=True)
class Kept:
    """The speakers who keep their voices, by each way of pointing to one."""

    times: tuple[float, ...] = ()
    channels: tuple[int, ...] = ()  # counted from 0
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Sequence[str]) -> Kept:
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
    preset: Preset = "balanced"
    words: Words | None = None  # replace, except with the McAdams control and for VoicePrivacy
    voice: Method = "replace"
    entities: Sequence[str] = tuple(category for category in CATEGORIES if category != "misc")
    always: Path | str | None = None
    never: Path | str | None = None
    transcript: Transcripts | None = None
    recognizer: str = "openai/whisper-small"
    tagger: str | None = None
    language: str = "en"
    allow_garbled: bool = False
    fast: bool = False
    decoder: Decoders = "light"
    room: bool = False
    voices: Voices | None = None  # per-speaker, except for VoicePrivacy
    speakers: int | None = None
    rttm: Path | str | None = None
    speaker_encoder: str | None = None
    keep_speaker: Sequence[str] | str = ()
    keep_video: bool = False
    summary: Path | str | None = None
    keep_names: bool = False
    keep_columns: Sequence[str] | str = ()
    format: str | None = None
    vault: Path | str | None = None
    device: Device = "auto"
    workers: int | None = None
    ray: str | None = None
    time_limit: float | None = None
    guidance: bool = True
    flow_steps: int = 1
    voice_weight: float = 0.0
    weights: Path | str | None = None

    def __post_init__(self) -> None:
        if self.challenge:
            self._fit_challenge()
        object.__setattr__(self, "words", self.words or ("keep" if self.voice == "mcadams" else "replace"))
        object.__setattr__(self, "voices", self.voices or "per-speaker")
        choices = {"preset": Preset, "words": Words, "voice": Method, "decoder": Decoders, "voices": Voices}
        choices |= {"device": Device}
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
        if self.preset in ("expressive", "private") and self.voice != "replace":
            raise UsageError(f"the preset {self.preset} changes how a new voice speaks; leave out --voice")
        if self.room and (self.voice != "replace" or self.keep_speaker):
            raise UsageError("a voice that is kept brings its own room; leave out --room")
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
        if self.workers is not None and not 1 <= self.workers <= MOST_WORKERS:
            raise UsageError(f"the number of workers must be from 1 to {MOST_WORKERS}")
        if self.ray is not None and self.ray.strip() in ("", "local"):  # with which Ray would start a cluster itself
            raise UsageError("--ray takes the address of a running cluster; for this machine alone, use --workers")
        if self.time_limit is not None and not self.time_limit > 0:
            raise UsageError("the time limit must be more than 0 seconds")

    def _fit_challenge(self) -> None:
        fixed = {"words": "keep", "voices": "per-file", "format": "wav", "keep_names": True, "speakers": None}
        for name, value in (fixed | {"rttm": None, "keep_speaker": (), "keep_video": False}).items():
            if getattr(self, name) and getattr(self, name) != value:
                raise UsageError(
                    f"the preset voiceprivacy follows the challenge's rules; leave out --{name}".replace("_", "-")
                )
            object.__setattr__(self, name, value)

    def check_language(self) -> None:
        """Before speaking. A scan may be in any language."""
        if self.voice == "replace" and self.language not in SPOKEN and not self.allow_garbled:
            raise UsageError(
                f"a new voice would garble the language {self.language}: it speaks {', '.join(SPOKEN)}. "
                "To go on all the same, give --allow-garbled"
            )

    @property
    def challenge(self) -> bool:
        return self.preset == "voiceprivacy"

    @property
    def columns(self) -> set[str]:
        """Those to keep, in lower case."""
        return {column_key(name) for names in listed(self.keep_columns) for name in names.split(",")} - {""}

    @property
    def kept(self) -> Kept:
        return Kept.of(listed(self.keep_speaker))

    @property
    def guided(self) -> bool:
        """Whether a transcript guides the words that are spoken."""
        return self.guidance and self.language in READ and (self.planned or not self.fast or self.language != "en")

    @property
    def planned(self) -> bool:
        """Whether recordings get plans."""
        return self.words != "keep" or self.transcript is not None
