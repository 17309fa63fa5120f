"""Inputs that can be read, each known by its content."""

import os
import stat
import time
from collections.abc import Container
from dataclasses import dataclass

from voiceveil.jobs.inputs import Input, Listing, RealPaths
from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.reel import Reel, hash_of, stamp_of
from voiceveil.jobs.report import Failure
from voiceveil.plan import Passage

_STEM = 40  # letters
_AT_REST = 2_000_000_000  # nanoseconds. A file that changed more lately could change again within its clock's tick.
_SAVED_EVERY = 1_000_000_000  # bytes that were hashed


@dataclass(frozen=True, slots=True)
class Source:
    given: Input
    reel: Reel
    digest: str

    @property
    def stem(self) -> str:
        """Begins the names of its files in the vault."""
        return self.given.entry.path.stem[:_STEM].lstrip(".") or "recording"

    @property
    def speakers(self) -> set[str]:
        """The labels that its data set gives, case-folded."""
        return {one.speaker.casefold() for one in self.given.entry.utterances if one.speaker}

    @property
    def passages(self) -> list[Passage]:
        spoken = self.given.entry.utterances
        return [Passage(one.text, one.start, one.end, tuple(one.channels)) for one in spoken if one.text is not None]


def find_sources(listing: Listing, ledger: Ledger, withdrawn: Container[str]) -> tuple[list[Source], list[Failure]]:
    """A file is hashed again only if it may have changed since the ledger saw it."""
    known, fresh, real, unsaved = ledger.entries("hash"), dict[str, list](), RealPaths(), 0
    sources, failures = [], list(listing.failures)
    for given in listing.inputs:
        try:
            if not (cause := given.entry.fault):
                status = os.stat(path := real(given.entry.path))
                cause = "" if stat.S_ISREG(status.st_mode) else "not a regular file"
            if not cause:
                if (stamp := stamp_of(status)) != known.get(path, [None])[0]:
                    known[path], unsaved = [stamp, hash_of(path)], unsaved + status.st_size
                    fresh |= {path: known[path]} if time.time_ns() - max(stamp[1:]) > _AT_REST else {}
                reel = Reel(path, stamp, known[path][1], given.entry.part)
                source = Source(given, reel, reel.digest)
                cause = withdrawal({source.digest, *source.speakers}, withdrawn)
        except OSError as error:
            cause = f"cannot be read ({error.strerror})"
        if cause:
            failures.append(Failure(given.shown, cause))
        else:
            sources.append(source)
        if unsaved > _SAVED_EVERY:
            ledger.put("hash", "", fresh)
            fresh, unsaved = {}, 0
    ledger.put("hash", "", fresh)
    return sources, failures


def withdrawal(names: set[str], withdrawn: Container[str]) -> str:
    return "its speaker has withdrawn; take it out of the input" * any(name in withdrawn for name in names)


def enrol(sources: list[tuple[Source, set[str]]], ledger: Ledger) -> None:
    """Note who speaks in each, so that all that is made of it can be found if they withdraw."""
    known, changed = ledger.entries("source"), dict[str, list[str]]()
    for source, labels in sources:
        key = f"{source.digest}{source.reel.path}"
        changed[key] = sorted(labels.union(changed.get(key, ())))
    ledger.put("source", "", {k: own for k, own in changed.items() if k not in known or (own and own != known[k])})


def enrolled(ledger: Ledger) -> dict[tuple[str, str], list[str]]:
    """The speakers of every recording that the vault has met, by its digest and path."""
    return {(key[:64], key[64:]): labels for key, labels in ledger.entries("source").items()}
