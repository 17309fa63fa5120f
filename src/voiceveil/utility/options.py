"""The choices for a test of utility. They mirror the options of `voiceveil utility`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

from voiceveil.config import configured
from voiceveil.errors import UsageError
from voiceveil.settings import Device, names_in

TASKS = ("asr", "tts", "ser")
FOLDS = 5  # of speakers, for emotion
_MOST_SEEDS, _MOST_BUDGET = 100, 10_000


@dataclass(frozen=True)
class Size:
    width: int
    layers: int
    steps: int
    seconds: int  # of speech in a batch
    rate: float


@dataclass(frozen=True)
class Sizes:
    asr: Size = Size(width=128, layers=8, steps=1000, seconds=120, rate=1e-2)
    tts: Size = Size(width=96, layers=4, steps=600, seconds=60, rate=6e-3)
    ser: Size = Size(width=48, layers=3, steps=200, seconds=80, rate=4e-3)
    sentences: int = 30  # of the test speech, that a synthesizer is scored on
    most_utterances: int = 50_000


@dataclass(frozen=True, kw_only=True)
class UtilitySettings:
    test: Path | str | None = None
    vault: Path | str | None = None
    tasks: Sequence[str] | str = ()  # by default, all that there are labels for
    seeds: int = 3
    budget: float = 1.0
    config: Path | str | None = None
    device: Device = "auto"

    def __post_init__(self) -> None:
        if not set(names_in(self.tasks)) <= set(TASKS):
            raise UsageError(f"tasks must be some of: {', '.join(TASKS)}")
        if not 1 <= self.seeds <= _MOST_SEEDS:
            raise UsageError(f"the number of seeds must be from 1 to {_MOST_SEEDS}")
        if not 0 < self.budget <= _MOST_BUDGET:
            raise UsageError(f"the budget must be above 0, and at most {_MOST_BUDGET}")
        if self.device not in get_args(Device):
            raise UsageError(f"device must be one of: {', '.join(get_args(Device))}")

    @cached_property
    def sizes(self) -> Sizes:
        return configured(Sizes(), self.config)

    def size(self, task: str) -> Size:
        own: Size = getattr(self.sizes, task)
        return replace(own, steps=max(1, round(own.steps * self.budget)))
