"""A plan as a text file that a person can edit. docs/plans.md describes the format."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from voiceveil.atomic import write_private
from voiceveil.errors import UsageError
from voiceveil.plan import ALL, NAMELESS, Channels, Edit, Plan, Plans, Turn, Word, own_label
from voiceveil.settings import CATEGORIES
from voiceveil.speech.lexicon import sounds

FORMATS = ("1", "2")  # the second has a section for each lane, and is written only where there are several
MOST_BYTES = 20_000_000
_FIELDS = ("format", "source", "sha256", "seconds", "made-by", "options", "checksum")
_KINDS = ("word", "doubt", *CATEGORIES, "unheard", "turn")
_WORDLESS = ("unheard", "keypad")
_ARROW = re.compile("-+>|→|=>")
_TIME = re.compile(r"\d{1,6}([.,]\d*)?")
_TURN = re.compile(r"^[^\S\n]*[\d.,]+[^\S\n]+[\d.,]+[^\S\n]+turn\b", re.IGNORECASE | re.MULTILINE)
_LATE = 0.1  # seconds past the end: the last frame is whole
_MOST_PHONES_PER_SECOND = 30
_GUIDE = """\
# A voiceveil plan. It is private. Each line is: start, end, kind, what was said -> what is said instead.
# To remove a word, change its kind to person, place, organization, number or the like. Mark every mention.
# To keep something, change its kind to word, and delete the arrow and what follows it.
# To silence a stretch, add a line such as: 12.5 14 unheard
# Check the lines of the kind doubt first."""


@dataclass(frozen=True)
class Stored:
    plans: Plans
    source: str
    digest: str
    made_by: str  # the command
    options: str  # a fingerprint of those that decide what is found
    edited: bool = False
    turns: Sequence[Turn] = ()  # as a person has corrected them
    checksum: str = ""  # as it was read. An edited plan keeps it.
    notes: Sequence[str] = ()  # a person's comments


def save(path: Path, stored: Stored) -> None:
    write_private(path, text_of(stored))


def text_of(stored: Stored) -> str:
    body, seconds = _body(stored.plans, stored.turns), max(plan.seconds for plan in stored.plans.values())
    form = FORMATS[ALL not in stored.plans]
    values = form, json.dumps(stored.source), stored.digest, seconds, stored.made_by, stored.options
    head = [
        f"{field} {value}"
        for field, value in zip(_FIELDS, (*values, stored.checksum if stored.edited else _checksum(body)), strict=True)
    ]
    return "\n".join([_GUIDE, *stored.notes, *head, "", *body, "end", ""])


def read(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"the plan {path} is larger than the limit of {MOST_BYTES // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise UsageError(f"the plan {path} is not UTF-8 text; save it as UTF-8") from None


def load(path: Path) -> Stored:
    return parse(read(path), path)


def turns_in(path: Path) -> Sequence[Turn]:
    """Quickly, where there are none."""
    return parse(text, path).turns if _TURN.search(text := read(path)) else ()


def parse(text: str, path: Path) -> Stored:
    """Errors name the line, and never quote it."""
    lines = [line.split() for line in text.split("\n")]
    head: dict[str, str] = {}
    sections: dict[Channels, list[tuple[int, Word | Edit | Turn]]] = {}
    number, lane = 0, ALL
    try:
        for number, cells in enumerate(lines, 1):
            if cells and (field := cells[0].lower()) in (*_FIELDS, "end"):
                head[field] = _field(field, " ".join(cells[1:]))
            elif cells and not cells[0].startswith("#"):
                if missing := [field for field in _FIELDS if field not in head]:
                    raise ValueError(f"the line `{missing[0]}` has to come before this one")
                if field == "channel" and head["format"] != FORMATS[0]:
                    sections.setdefault(lane := _channels(cells[1:]), [])
                elif lane == ALL and head["format"] != FORMATS[0]:
                    raise ValueError("a line such as `channel 1` has to come before this one")
                else:
                    sections.setdefault(lane, []).append((number, _item(cells, float(head["seconds"]))))
        if missing := [field for field in (*_FIELDS, "end") if field not in head]:
            raise ValueError(f"the line `{missing[0]}` is missing, so the plan may have been cut short")
        plans = {}
        for lane, items in (sections or {ALL: []}).items():
            edits = sorted(((item, n) for n, item in items if isinstance(item, Edit)), key=lambda pair: pair[0].start)
            for (first, other), (second, number) in pairwise(edits):  # noqa: B007
                if second.start < first.end:
                    raise ValueError(f"it overlaps line {other}; change the times, or make one line of the two")
            words = sorted((item for _, item in items if isinstance(item, Word)), key=lambda word: word.middle)
            plans[lane] = Plan(float(head["seconds"]), words, [edit for edit, _ in edits])
        if head["format"] != FORMATS[0] and not sections:
            raise ValueError("there is no line such as `channel 1`")
    except (ValueError, UsageError) as error:
        raise UsageError(f"{path}, line {number}: {error}") from None
    turns = [replace(own, channels=n) for n, items in sections.items() for _, own in items if isinstance(own, Turn)]
    notes = (" ".join(cells) for cells in lines if cells and cells[0].startswith("#"))
    with suppress(ValueError):
        while head["source"].startswith('"'):  # some plans have it quoted more than once
            head["source"] = json.loads(head["source"])
    return Stored(
        {lane: plans[lane].with_edits([]) for lane in sorted(plans)},
        head["source"],
        head["sha256"].lower(),
        head["made-by"].lower(),
        head["options"].lower(),
        bool(turns) or checksum(plans) != head["checksum"].lower(),
        sorted(turns, key=lambda turn: turn.start),
        head["checksum"].lower(),
        [own for own in notes if own not in _GUIDE.split("\n")],
    )


def _field(name: str, value: str) -> str:
    if name == "format" and value not in FORMATS:
        raise ValueError("this format is not known; a plan from a newer voiceveil needs an upgrade to open it")
    if name == "seconds" and not re.fullmatch(r"\d+(\.\d*)?(e-\d+)?", value):
        raise ValueError("the length is not a number of seconds")
    return value


def _item(cells: list[str], seconds: float) -> Word | Edit | Turn:
    if len(cells) < 3 or not all(map(_TIME.fullmatch, cells[:2])):
        raise ValueError("a line begins with a start and an end in seconds, and a kind, as in: 1.2 1.75 person")
    start, end = (float(cell.replace(",", ".")) for cell in cells[:2])
    kind: Any = cells[2].lower().replace("organisation", "organization")
    text, *surrogates = (part.strip() for part in _ARROW.split(" ".join(cells[3:])))
    if kind not in _KINDS:
        raise ValueError(f"the kind has to be one of: {', '.join(_KINDS)}")
    if end < start or end > seconds + _LATE:
        raise ValueError(f"the end has to lie after the start, and within the recording's {seconds:.2f} s")
    if kind == "turn":
        if surrogates or not text:
            raise ValueError("a turn has its speaker's label, or a number such as #2, and no arrow")
        return Turn(start, end, own_label(text) or text.casefold())
    if kind in ("word", "doubt"):
        if surrogates or not text:
            raise ValueError(
                "a word that stays has its text and no arrow; to replace it, give it a kind such as person"
            )
        return Word(text, start, end, kind == "word")
    if len(surrogates) > 1:
        raise ValueError("there is more than one arrow")
    if not surrogates:
        return Edit(start, end, kind, text, "" if kind in _WORDLESS else None)
    check_surrogate(surrogates[0], end - start)
    return Edit(start, end, kind, text, surrogates[0])


def check_surrogate(text: str, seconds: float) -> None:
    if text and not sounds(text):
        raise UsageError("the surrogate cannot be pronounced; write it in the Latin alphabet")
    if len(text.split()) > 1 and len(sounds(text)) > _MOST_PHONES_PER_SECOND * seconds:
        raise UsageError(f"the surrogate is too long to say in {seconds:.2f} s")


def _channels(cells: list[str]) -> Channels:
    if not re.fullmatch(r"[1-9]\d?( [1-9]\d?)*", text := " ".join(" ".join(cells).replace(",", " ").split())):
        raise ValueError("channels are given by their numbers, counted from 1")
    return tuple(sorted(int(number) - 1 for number in text.split()))


def _body(plans: Plans, turns: Sequence[Turn] = ()) -> list[str]:
    headings = {lane: [f"channel {' '.join(str(n + 1) for n in lane)}"] if lane else [] for lane in plans}
    lines = {lane: _lines(plan, [turn for turn in turns if turn.channels == lane]) for lane, plan in plans.items()}
    return [line for lane in sorted(plans) for line in (*headings[lane], *lines[lane])]


def _lines(plan: Plan, turns: Sequence[Turn]) -> list[str]:
    def clean(text: str) -> str:
        return " ".join(_ARROW.sub("-", text).split())

    rows = [(turn.start, turn.end, "turn", clean(turn.speaker.replace(NAMELESS, "#"))) for turn in turns]
    rows += [(word.start, word.end, "word" if word.sure else "doubt", clean(word.text)) for word in plan.words]
    for edit in plan.edits:
        spoken = edit.text or edit.kind not in _WORDLESS
        arrow = f" -> {clean(edit.surrogate or '')}" if edit.surrogate or (edit.surrogate == "" and spoken) else ""
        rows.append((edit.start, edit.end, edit.kind, (clean(edit.text) + arrow).strip()))
    return [
        f"{start:9.3f} {end:9.3f}  {kind:12} {text}".rstrip()
        for start, end, kind, text in sorted(rows, key=lambda row: row[:2])
    ]


def checksum(plans: Plans) -> str:
    return _checksum(_body(plans))


def _checksum(body: list[str]) -> str:
    """Tells a plan that a person has changed."""
    return hashlib.sha256("\n".join(body).encode()).hexdigest()[:16]
