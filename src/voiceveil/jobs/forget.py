"""All that was made of one participant's speech, and deleting it when they withdraw."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.jobs.delivery import SET_ASIDE, drafting, locked, records_of, remove
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.manifests import Manifests
from voiceveil.jobs.report import Withdrawal
from voiceveil.jobs.shelf import place_of, plan_files
from voiceveil.jobs.sources import enrolled
from voiceveil.jobs.status import mark_withdrawn
from voiceveil.vault import AUDITS, DROPPED, KEY_FILE, MODELS, REVIEW, Vault


@dataclass(frozen=True)
class _Found:
    names: set[str]  # to refuse from now on
    recordings: dict[tuple[str, str], list[str]]  # the speakers of each, by its digest and path
    sources: set[str]


def forget(folder: Path, speaker: str, confirm: Callable[[Withdrawal], bool]) -> Withdrawal:
    if not (folder / KEY_FILE).is_file():
        raise UsageError(f"{folder} is not a vault")
    vault = Vault.open(folder)
    with closing(Ledger(folder)) as ledger, ExitStack() as locks:
        # Whatever is under way could make more.
        for run in sorted(
            [
                *folder.glob("runs/*/"),
                *folder.glob(f"{AUDITS}/"),
                *folder.glob(f"{MODELS}/"),
                *folder.glob(f"{REVIEW}/"),
            ]
        ):
            locks.enter_context(locked(run))
        found = _find(folder, ledger, named := vault.sources(), speaker)
        records = {(scope, t): r for scope in ledger.scopes("output") for t, r in records_of(ledger, scope).items()}
        theirs = {key: record for key, record in records.items() if (record.digest, record.source) in found.recordings}
        files = {path: scope for (scope, target), record in theirs.items() for path in record.files(target)}
        # Outputs from before the vault had a ledger are only in its map of names.
        older = {new for new, old in named.items() if old in found.sources} - {t for _, t in records}
        files |= dict.fromkeys(map(Path, older - set(named.values())), SET_ASIDE)
        withdrawal = Withdrawal(
            sorted(filter(os.path.lexists, files)),
            sorted(Path(t) for (_, t), r in theirs.items() if len(found.recordings[r.digest, r.source]) > 1),
            sorted(Path(target) for _, target in theirs if not os.path.lexists(target)),
            _private(folder, found),
            sorted(map(Path, found.sources)),
        )
        if not confirm(withdrawal):
            return withdrawal
        vault.withdraw(found.names)
        for path in (*withdrawal.outputs, *withdrawal.private):
            remove(path, files.get(path, SET_ASIDE))
        for scope in {scope for scope, _ in theirs}:
            _strike(vault, ledger, scope, {target for own, target in theirs if own == scope})
        for draft in folder.glob("plans/.*.partial"):  # of a killed run, and perhaps theirs
            draft.unlink()
        return replace(withdrawal, deleted=True)


def _strike(vault: Vault, ledger: Ledger, scope: str, targets: set[str]) -> None:
    """An output folder that is not there may be on a disk that is not plugged in, so its entries wait."""
    ledger.drop("row", scope, targets)
    if os.path.isdir(scope):
        with drafting(vault, scope, Path(scope)) as drafts:
            Manifests(ledger, scope, drafts).publish()
    if scope == SET_ASIDE or os.path.isdir(os.path.dirname(scope) if scope in targets else scope):
        ledger.drop("output", scope, targets)
    mark_withdrawn(vault.run_folder(scope), targets)


def _find(folder: Path, ledger: Ledger, named: dict[str, str], speaker: str) -> _Found:
    """By a label, or else by the path of a recording. A copy of one counts too, unless it has other labels."""
    label, known = " ".join(speaker.casefold().split()), enrolled(ledger)
    own, names, sources = {key for key, labels in known.items() if label in labels}, {label}, set[str]()
    if not own:
        sources = {path := os.path.realpath(speaker)}
        own = {key for key in known if key[1] == path}
        names = {digest for digest, _ in own}
        if not own and path not in named.values():
            raise UsageError(
                f"the vault {folder} knows no speaker {speaker}; give their label as the data set or the RTTM "
                "has it, or the path of a recording of theirs"
            )
    digests = {digest for digest, _ in own}
    recordings = {key: labels for key, labels in known.items() if key in own or (key[0] in digests and not labels)}
    return _Found(names, recordings, sources | {path for _, path in recordings})


def _private(folder: Path, found: _Found) -> list[Path]:
    """Their plans and turns, what was heard of them, any model that may have, and recordings that were dropped."""
    places, contents = set(map(place_of, found.sources)), {digest[:16] for digest, _ in found.recordings}
    plans = [path for path, place, content in plan_files(folder) if content in contents or place in places]
    endings = {digest[:8].encode() for digest, _ in found.recordings}
    turns = [
        path
        for path in sorted(folder.glob("turns/*.rttm"))
        if endings & {word.rpartition(b"-")[2] for word in path.read_bytes().split()}
    ]
    heard = [path for own in sorted(contents) for path in sorted(folder.glob(f"{AUDITS}/{own}/*"))]
    copies = [own for own in map(Path, sorted(found.sources)) if own.is_relative_to(folder.resolve() / DROPPED)]
    return [*plans, *turns, *heard, *sorted(folder.glob(f"{MODELS}/*/*")), *filter(Path.exists, copies)]
