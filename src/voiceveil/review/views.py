"""What the page is sent: the list of recordings, and a transcript in paragraphs."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from voiceveil.errors import UsageError
from voiceveil.jobs.requests import origin_of
from voiceveil.plan import Edit, Plan, Turn, Word
from voiceveil.review.desk import Desk
from voiceveil.review.studio import Studio

_AT_ONCE = 100  # recordings
_PAUSE, _WORDS = 2.0, 50  # seconds that end a paragraph; and so many words end it at a full stop, or else twice as many


def _doubts(plan: Plan) -> int:
    unsure = sum(before.sure and not word.sure for before, word in pairwise([Word("", 0, 0), *plan.words]))
    return unsure + sum(edit.kind == "unheard" for edit in plan.edits)


def recordings(desk: Desk, wanted: str, first: int) -> dict[str, Any]:
    """Those whose names hold `wanted`, from the `first` on."""
    paths, rows = desk.paths(), []
    fitting = [
        content for content, path in paths.items() if wanted.casefold() in path.stem.rsplit("-", 2)[0].casefold()
    ]
    with desk.ledger() as ledger:
        checked = {content for content, done in ledger.entries("checked").items() if done} & paths.keys()
        for content in fitting[first : first + _AT_ONCE]:
            origin = origin_of(ledger, content)
            name = origin.name if origin else paths[content].stem.rsplit("-", 2)[0]
            rows.append(row := dict[str, Any](id=content, name=name, checked=content in checked))
            try:
                plans = (stored := desk.sheet(content).stored).plans.values()
            except UsageError as error:
                row["error"] = str(error)
                continue
            row |= {
                "seconds": max(own.seconds for own in plans),
                "edited": stored.edited,
                "doubts": sum(map(_doubts, plans)),
            }
            row["identifiers"] = sum(edit.kind != "unheard" for plan in plans for edit in plan.edits)
    return {"rows": rows, "more": len(fitting) > first + _AT_ONCE, "total": len(paths), "checked": len(checked)}


def _speaker(turns: Sequence[Turn], starts: Sequence[float], time: float) -> str:
    """Of the nearest turn."""
    near = turns[max(0, (place := bisect_right(starts, time)) - 4) : place + 1]
    return min(reversed(near), key=lambda turn: max(turn.start - time, time - turn.end, 0)).speaker if near else ""


def _paragraphs(lane: int, plan: Plan, turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    """An item is a start, an end, a text and a kind; and for an edit, its surrogate."""
    starts, items, speaker = [turn.start for turn in turns], list[list[Any]](), ""
    spoken: list[Word | Edit] = [*plan.words, *plan.edits]
    for own in sorted(spoken, key=lambda own: own.start + own.end):
        who = _speaker(turns, starts, (own.start + own.end) / 2)
        full = len(items) >= _WORDS * (1 if items and items[-1][2].endswith((".", "?", "!")) else 2)
        if items and (who != speaker or own.start - items[-1][1] > _PAUSE or full):
            yield {"lane": lane, "speaker": speaker, "items": items}
            items = []
        kind = [own.kind, own.surrogate] if isinstance(own, Edit) else ["word" if own.sure else "doubt"]
        items, speaker = [*items, [own.start, own.end, own.text, *kind]], who
    if items:
        yield {"lane": lane, "speaker": speaker, "items": items}


def transcript(desk: Desk, studio: Studio, content: str) -> dict[str, Any]:
    sheet, turns, options = desk.sheet(content), None, {}
    with suppress(UsageError):  # its words can be edited without its sound
        turns = studio.turns(content)
        options = desk.origin(content).request.options
    ordered, plans = sorted(turns or [], key=lambda turn: turn.start), sheet.stored.plans
    paragraphs = [
        own
        for number, (lane, plan) in enumerate(plans.items())
        for own in _paragraphs(number, plan, [turn for turn in ordered if turn.channels == lane])
    ]
    return {
        "id": content,
        "version": sheet.version,
        "seconds": max(plan.seconds for plan in plans.values()),
        "lanes": len(plans),
        "heard": turns is not None,
        "speakers": list(dict.fromkeys(turn.speaker for turn in ordered)),
        "keeps": bool(options.get("keep_speaker")),
        "paragraphs": sorted(paragraphs, key=lambda own: own["items"][0][0]),
    }
