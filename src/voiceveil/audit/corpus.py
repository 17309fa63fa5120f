"""What an audit is given: utterances as they were heard before and after."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from voiceveil.account import Times
from voiceveil.audit.options import Enrolment
from voiceveil.listen.profile import Profile
from voiceveil.units import Seconds


@dataclass(frozen=True, slots=True)
class Labels:
    """What is known of an utterance apart from its sound."""

    recording: int = 0  # counted from 1
    speaker: str | None = None
    session: str | None = None
    gender: str = ""  # f, m, or empty for any other or none
    emotion: str | None = None
    text: str | None = None
    id: str = ""
    enrols: bool = False  # it is in a Kaldi `enrolls` list
    trials: Sequence[tuple[str, bool]] = ()  # from a Kaldi `trials` list: against whom, and whether as a target


@dataclass(frozen=True)
class Identifier:
    kind: str
    audible: bool


@dataclass(frozen=True, eq=False)
class Take:
    """One utterance."""

    labels: Labels
    person: int  # within the recording, from 1
    start: Seconds
    end: Seconds
    before: Profile
    after: Profile
    second: Profile | None = None
    mos: tuple[float, float] | None = None
    identifiers: list[Identifier] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Corpus:
    takes: list[Take]
    copied: dict[int, Times]  # by recording: where the source's own sound is in the output
    enrolment: Enrolment
    training: list[Take] | None = None
    notes: list[str] = field(default_factory=list)
