"""What an audit found, as audit.json holds it. Rates are in percent. It has no name, label, word or sound."""

from dataclasses import dataclass, field
from typing import Literal

from voiceveil.account import Times

FORMAT = 1
FIGURES, PAGE, SCORES = "audit.json", "report.html", "scores"
TRAINED, TRAINED_PAGE = "utility.json", "utility.html"  # of `voiceveil utility`
Verdict = Literal["leaks", "no leak found", "inconclusive"]
Threat = Literal["control", "ignorant", "lazy-informed", "semi-informed"]
Cue = Literal["voice", "prosody", "words"]
LEVEL = 0.05  # the chance that an audit of a perfect anonymizer finds a leak is at most this


@dataclass(frozen=True)
class Attack:
    attacker: str
    threat: Threat
    utterances: int
    eer: float
    eer_interval: tuple[float, float]
    min_cllr: float
    linkability: float
    linkability_by_chance: float
    singling_out: float | None
    eer_by_gender: dict[str, float]
    p_value: float  # allowing for how many attacks were tried
    cues: list[Cue]
    speakers: int  # with target trials
    targets: int
    impostors: int

    @property
    def succeeds(self) -> bool:
        return self.p_value < LEVEL and not self.eer_interval[0] <= 50 <= self.eer_interval[1]

    @property
    def strength(self) -> tuple[bool, float]:
        """An EER above 50% is no extra privacy."""
        return self.succeeds, abs(self.eer - 50)


@dataclass(frozen=True)
class Exposed:
    speaker: int  # counted from 1, in the order of the original's recordings
    eer: float


@dataclass(frozen=True)
class Rank:
    """Of a source's own voice, among the comparison voices, by likeness to its output. 1 is the most alike."""

    recording: int
    person: int
    rank: int
    among: int
    likeness: float  # a cosine
    control: int | None  # the rank for the original's other half, where it has two
    recognized: bool


@dataclass(frozen=True)
class Audible:
    recording: int
    start: float  # of its utterance
    end: float
    kind: str


@dataclass(frozen=True)
class Change:
    original: float | None
    anonymized: float | None


@dataclass(frozen=True)
class Utility:
    wer: Change
    mos: Change
    pitch_correlation: float | None
    distinctiveness: float | None  # in dB
    emotion_uar: Change


@dataclass(frozen=True)
class Evidence:
    recordings: int
    utterances: int
    speakers: int  # that have labels
    seconds: float
    utility: Utility
    identifiers: int  # in the original
    audible_identifiers: list[Audible]
    source_audio: dict[int, Times]  # by recording
    notes: list[str]
    ranks: list[Rank] = field(default_factory=list)
    attacks: list[Attack] = field(default_factory=list)
    linkage: list[Attack] = field(default_factory=list)  # between outputs that share a voice by design
    most_exposed: list[Exposed] = field(default_factory=list)
    content_eer: Change = Change(None, None)
    unsettled: bool = False  # whether that linkage may be a leak after all

    def strongest(self, *threats: Threat, cues: set[Cue] | None = None) -> Attack | None:
        """By default, of all but the controls. With `cues`, of those that use no others."""
        chosen = [own for own in self.attacks if (own.threat in threats if threats else own.threat != "control")]
        return max((a for a in chosen if not cues or cues >= set(a.cues)), key=lambda a: a.strength, default=None)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reasons: list[str]  # in plain words, the weightiest first
    leaking: list[Cue]
    advice: list[str]
