"""What each planned recording was last asked for with, so that the review page can play it and run that again."""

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
    output: str | None  # None for a scan
    options: dict[str, Any]  # the settings that are not the defaults, without the vault and a cluster


@dataclass(frozen=True)
class Origin:
    name: str
    reel: Reel
    label: str | None  # like the next, as a data set or an RTTM file gave it
    turns: list[Turn] | None
    request: Request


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
    """A scan does not take the place of a run that has made an output of the same file."""
    request = Request(
        list(map(os.path.abspath, inputs)), os.path.abspath(output) if output else None, _options(settings)
    )
    known, made = ledger.entries("origin"), {key for key, own in ledger.entries("request").items() if own["output"]}
    ledger.put("request", "", {(key := mark(request)): asdict(request)})
    entries = {}
    for source, label, turns in sources:
        old = known.get(source.digest[:16])
        if output or not old or old["request"] not in made or old["reel"]["path"] != source.reel.path:
            given = {"label": label, "turns": [astuple(own) for own in turns or []]}
            entries[source.digest[:16]] = {
                "name": source.given.name,
                "reel": asdict(source.reel),
                "request": key,
            } | given
    ledger.put("origin", "", entries)


def origin_of(ledger: Ledger, content: str) -> Origin | None:
    """By the first 16 digits of its digest."""
    if not (own := ledger.get("origin", "", content)):
        return None
    part = own["reel"].pop("part")
    reel = Reel(**own["reel"], part=Part(tuple(part["channels"]), part["start"], part["end"]))
    turns = [Turn(start, end, who, tuple(channels)) for start, end, who, channels in own["turns"]]
    return Origin(own["name"], reel, own["label"], turns or None, Request(**ledger.get("request", "", own["request"])))


def requests_for(ledger: Ledger, contents: Iterable[str]) -> list[Request]:
    """Those of these recordings, the latest last."""
    known = ledger.entries("origin")
    used = {known[own]["request"] for own in contents if own in known}
    return [Request(**own) for key, own in ledger.entries("request").items() if key in used]
