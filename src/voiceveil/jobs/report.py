"""How a run went."""

from dataclasses import dataclass, field
from pathlib import Path

from voiceveil.account import Account


@dataclass(frozen=True)
class Failure:
    source: Path
    cause: str


@dataclass(frozen=True)
class Report:
    outputs: dict[Path, Path]  # by source
    failures: list[Failure]
    silent: list[Path]  # sources in which no speech was found, so that their outputs hold none
    voices: int  # how many different ones the outputs have
    vault: Path | None  # None if the key was thrown away
    identifiers: dict[str, int] = field(default_factory=dict)  # how many were found, by category
    unheard: dict[Path, list[tuple[float, float]]] = field(default_factory=dict)  # seconds of speech without words
    accounts: dict[Path, Account] = field(default_factory=dict)  # by source
    reformatted: list[Path] = field(
        default_factory=list
    )  # sources that became WAV, since their format cannot be written
    summary: str = ""
