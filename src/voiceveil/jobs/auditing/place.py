"""Where a report goes, and which vault keeps what was heard for it."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.recipe import mark
from voiceveil.jobs.sources import Source, enrol, enrolled
from voiceveil.vault import KEY_FILE, Vault, default_folder


def check_place(folder: Path, key: str, figures: str, *others: str) -> None:
    """Only an earlier report's files are ever replaced. Its `figures` are known by the `key` in them."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, but the report has to be a folder")
    with suppress(OSError, ValueError, TypeError):
        if {"voiceveil", key} <= set(json.loads((folder / figures).read_bytes())):
            return
    if taken := [name for name in (figures, *others) if os.path.lexists(folder / name)]:
        raise UsageError(f"{folder / taken[0]} is not from voiceveil, and would be overwritten; give another folder")


def vault_for(asked: Path | str | None, anonymized: Path, report: Path) -> Vault:
    """The one that was asked for, or the one that a run into this folder made by itself."""
    if asked is None:
        return Vault.open(own) if ((own := default_folder(anonymized)) / KEY_FILE).exists() else Vault()
    if any(Path(asked).resolve().is_relative_to(shared.resolve()) for shared in (anonymized, report)):
        raise UsageError(f"the vault {asked} is private, so it must lie outside the output and the report")
    return Vault.open(Path(asked))


def enrol_new(sources: Sequence[Source], ledger: Ledger) -> None:
    known = enrolled(ledger)
    enrol([(own, own.speakers) for own in sources if (own.digest, own.reel.path) not in known], ledger)


def mark_of(outputs: Iterable[Source]) -> str:
    """Tells whether two reports are of the same outputs."""
    return mark(sorted(own.digest for own in outputs))
