"""How a run went."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
    reformatted: list[Path] = field(default_factory=list)  # sources whose format cannot be written, which became WAV
    summary: str = ""
    status: Path | None = None  # the file with a line for each input
    manifests: list[Path] = field(default_factory=list)
    dropped_columns: list[str] = field(default_factory=list)
    resumed: int = 0  # how many of the outputs an earlier run had made
    set_aside: int = 0  # earlier outputs that were moved into the vault, since their sources have changed
    left: int = 0  # earlier outputs in the same folder that this run has no say in


@dataclass(frozen=True)
class Withdrawal:
    """What was made of a participant's speech."""

    outputs: list[Path]
    shared: list[Path]  # the outputs in which others speak too
    missing: list[Path]  # outputs that are no longer where they were written
    private: list[Path]  # plans, turns and what audits heard, in the vault
    sources: list[Path]  # which are never touched
    deleted: bool = False


@dataclass(frozen=True)
class Audit:
    verdict: str
    figures: dict[str, Any]  # as in audit.json
    page: Path
    recordings: list[Path]  # the outputs, which the report knows by their place here, counted from 1
    speakers: list[str]  # their labels, likewise
    failures: list[Failure]
    vault: Path | None


@dataclass(frozen=True)
class Utility:
    figures: dict[str, Any]  # as in utility.json
    page: Path
    failures: list[Failure]
    vault: Path  # which has the checkpoints
