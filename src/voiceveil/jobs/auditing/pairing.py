"""Which output was made of which recording: by a vault's ledger, or else by name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from voiceveil.errors import UsageError
from voiceveil.jobs.delivery import Record, records_of
from voiceveil.jobs.inputs import Listing, list_inputs
from voiceveil.jobs.layout import by_utterance
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.report import Failure
from voiceveil.jobs.sources import Source, find_sources
from voiceveil.media.sets.kaldi import SCP, enrolment_of
from voiceveil.vault import KEY_FILE, Vault, default_folder

_LESS = "take a part of it, or raise most_utterances with --config"
_NEW_NAME = re.compile("[0-9a-f]{16}")


@dataclass(frozen=True, slots=True)
class Pair:
    source: Source
    output: Source
    voices: list[str] | None = None  # their names, like the next if the vault made it
    rendering: dict[str, Any] | None = None


@dataclass(frozen=True)
class Paired:
    pairs: list[Pair]
    failures: list[Failure]
    lacking: int  # originals without an output
    strays: int  # and the reverse


def _listing(path: Path, other: Path) -> Listing:
    """Without the other side, if that lies inside it."""
    if not path.exists():
        raise UsageError(f"{path} does not exist")
    listing, own, inner = list_inputs([path, *enrolment_of(path)]), path.resolve(), other.resolve()
    if own != inner and inner.is_relative_to(own) and not (path / SCP).exists():
        listing.inputs = [one for one in listing.inputs if not one.entry.path.resolve().is_relative_to(inner)]
    return listing


def _by_name(sources: list[Source], outputs: list[Source]) -> dict[int, int]:
    """The path within the folder tells apart what has the same stem. A name that fits several is no match."""
    ways: tuple[Callable[[Source], str], ...] = (
        lambda one: one.given.entry.id if one.given.listed else str(PurePosixPath(one.given.name).with_suffix("")),
        lambda one: one.given.entry.id if one.given.listed else one.given.entry.path.stem,
        lambda one: one.given.entry.path.stem,
        lambda one: one.given.entry.path.stem.casefold(),
    )
    found = dict[int, int]()
    for way in ways:
        before, after = (_unique((way(one), n) for n, one in enumerate(side)) for side in (sources, outputs))
        taken = set(found.values())
        found = {after[name]: n for name, n in before.items() if name in after and n not in taken} | found
    return found


def _unique(named: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found = defaultdict(list)
    for name, value in named:
        found[name].append(value)
    return {name: own[0] for name, own in found.items() if len(own) == 1}


def _made(outputs: list[Source], ledgers: Sequence[Ledger]) -> dict[int, tuple[Record, dict[str, Any] | None]]:
    """An output is known by its content, wherever it has moved, or by its new name if it has been converted since."""
    known = dict[Any, tuple[Record, dict[str, Any] | None]]()
    for ledger in ledgers:
        renderings = ledger.entries("rendering")
        for scope in ledger.scopes("output"):
            for target, record in records_of(ledger, scope).items():
                content, stem = record.receipt["sha256"], Path(target).stem
                keys = (target, content), (stem, content), stem if _NEW_NAME.fullmatch(stem) else content
                known |= dict.fromkeys((*keys, content), (record, renderings.get(scope)))
    found = {}
    for number, one in enumerate(outputs):
        content, stem = one.reel.sha256, one.given.entry.path.stem
        if own := [known[key] for key in ((one.reel.path, content), (stem, content), stem, content) if key in known]:
            found[number] = own[0]
    return found


def _pair(original: Path, anonymized: Path, ledgers: Sequence[Ledger], withdrawn: set[str], most: int) -> Paired:
    """The first ledger is the audit's own. `most` limits the utterances."""
    listing, after, ledger = _listing(original, anonymized), _listing(anonymized, original), ledgers[0]
    if len(after.inputs) > most:
        raise UsageError(f"{anonymized} holds more than the limit of {most} recordings; {_LESS}")
    outputs, unread = find_sources(after, ledger, ())
    made = _made(outputs, ledgers)

    def matched(listing: Listing) -> Paired:
        sources, failures = find_sources(listing, ledger, withdrawn)
        alone = len(sources) == len(outputs) == 1 and original.is_file() and anonymized.is_file()
        found = {0: 0} if alone else _by_name(sources, outputs)
        places = {(one.digest, one.reel.path): number for number, one in enumerate(sources)}
        contents, pairs = {one.digest: number for number, one in enumerate(sources)}, dict[int, Pair]()
        for number, output in enumerate(outputs):
            record, how = made.get(number, (None, None))
            if record and (own := places.get((record.digest, record.source), contents.get(record.digest))) is not None:
                pairs.setdefault(own, Pair(sources[own], output, record.receipt["voices"], how))
            elif number in found:
                pairs.setdefault(found[number], Pair(sources[found[number]], output))
        chosen = [pairs[own] for own in sorted(pairs)]
        return Paired(chosen, failures, len(sources) - len(pairs), len(outputs) - len(pairs))

    best = matched(listing)
    if best.strays and any(given.listed for given in listing.inputs):
        best = min(best, matched(by_utterance(listing)), key=lambda own: own.strays)
    if not best.pairs:
        if failures := [*best.failures, *unread]:
            raise UsageError(f"nothing can be audited; {failures[0].source}: {failures[0].cause}")
        raise UsageError(
            f"no recording in {anonymized} has the name of one in {original}. If voiceveil gave them new names, "
            "the vault of that run knows the old ones: give it with --vault"
        )
    if sum(len(one.source.given.entry.utterances) for one in best.pairs) > most:
        raise UsageError(f"{original} lists more than the limit of {most} utterances; {_LESS}")
    return replace(best, failures=[*best.failures, *unread])


def paired_in(vault: Vault, ledger: Ledger, most: int, original: Path, anonymized: Path) -> Paired:
    """Outputs of another run may have a default vault of their own."""
    if (other := default_folder(anonymized)) == vault.folder or not (other / KEY_FILE).exists():
        return _pair(original, anonymized, [ledger], vault.withdrawn(), most)
    with closing(Ledger(other)) as theirs:
        return _pair(original, anonymized, [ledger, theirs], vault.withdrawn(), most)
