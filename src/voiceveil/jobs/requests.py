"""What each planned recording was asked for with, so that the review page can play it and run that again."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path
from typing import Any

from voiceveil.jobs.ledger import Ledger
from voiceveil.jobs.recipe import MODELS, mark
from voiceveil.jobs.reel import Reel
from voiceveil.jobs.sources import Source
from voiceveil.media.read import Part
from voiceveil.plan import Turn
from voiceveil.settings import Settings

_PATHS = ("always", "never", "rttm", "summary", "weights")
FINDING = ("entities", "always", "never", "recognizer", "tagger", "language", "device")


@dataclass(frozen=True)
class Request:
    inputs: list[str]
    output: str  # empty for a scan
    options: dict[str, Any]  # the settings that are not the defaults, without the vault and a cluster


@dataclass(frozen=True)
class Origin:
    name: str
    reel: Reel
    label: str | None  # like the next, as a data set or an RTTM file gave it
    turns: list[Turn]
    request: Request  # the latest


def _options(settings: Settings) -> dict[str, Any]:
    found, usual = dict[str, Any](), Settings()
    for name in (own.name for own in fields(settings) if own.name not in ("vault", "ray")):
        if (value := getattr(settings, name)) != getattr(usual, name):
            placed = value and (name in _PATHS or (name in MODELS and os.path.exists(value)))
            found[name] = os.path.abspath(value) if placed else value
    return found


def remember(
    ledger: Ledger,
    inputs: Sequence[Path],
    output: Path | None,
    settings: Settings,
    sources: Iterable[tuple[Source, str | None, list[Turn] | None]],
) -> None:
    """A recording has a request for each of its outputs, so that a correction reaches them all, or else its scan's."""
    paths, place = list(map(os.path.abspath, inputs)), os.path.abspath(output) if output else ""
    ledger.put("request", "", {(key := mark(paths, place)): asdict(Request(paths, place, _options(settings)))})
    known, entries = ledger.entries("origin"), dict[str, dict[str, Any]]()
    for source, label, turns in sources:
        old = known.get(content := source.digest[:16])
        earlier = old["requests"] if old and old["reel"]["path"] == source.reel.path else {}
        if (made := {own: request for own, request in earlier.items() if own not in ("", place)}) and not place:
            continue
        entries[content] = {"name": source.given.name, "reel": asdict(source.reel), "requests": made | {place: key}}
        entries[content] |= {"label": label, "turns": [astuple(own) for own in turns or []]}
    ledger.put("origin", "", entries)


def origin_of(ledger: Ledger, content: str) -> Origin | None:
    """By the first 16 digits of its digest."""
    if not (own := ledger.get("origin", "", content)):
        return None
    part, (*_, latest) = own["reel"].pop("part"), own["requests"].values()
    reel = Reel(**own["reel"], part=Part(tuple(part["channels"]), part["start"], part["end"]))
    turns = [Turn(start, end, who, tuple(channels)) for start, end, who, channels in own["turns"]]
    return Origin(own["name"], reel, own["label"], turns, Request(**ledger.get("request", "", latest)))


def requests_for(ledger: Ledger, contents: Iterable[str]) -> list[Request]:
    """Those of these recordings, the latest last."""
    known = ledger.entries("origin")
    used = {key for own in contents if own in known for key in known[own]["requests"].values()}
    return [Request(**own) for key, own in ledger.entries("request").items() if key in used]
