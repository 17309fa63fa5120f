"""What became of one recording. It holds no name, label or word."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Times = list[tuple[float, float]]  # starts and ends, in seconds
Doubt = Literal["removed", "words", "overlap"]
_APART = 1.0  # seconds. Doubtful stretches that are closer become one.


@dataclass(frozen=True)
class Person:
    turns: Times
    seconds: float  # of speech
    channels: tuple[int, ...] = ()  # counted from 1; empty if the recording's channels all have the same sound
    kept: float | None = None  # the seconds that are in their own voice, if it was to be kept


@dataclass(frozen=True)
class Account:
    seconds: float
    silent: bool = False
    speakers: list[Person] = field(default_factory=list)  # in the order in which they first speak
    doubts: dict[Doubt, Times] = field(default_factory=dict)
    picture: Literal["none", "dropped", "kept"] = "none"
    other_tracks: int = 0  # of audio, which were left out


def merged(times: Iterable[tuple[float, float]]) -> Times:
    found: Times = []
    for start, end in sorted(times):
        if found and start - found[-1][1] < _APART:
            start, end = found[-1][0], max(end, found.pop()[1])
        found.append((start, end))
    return found
