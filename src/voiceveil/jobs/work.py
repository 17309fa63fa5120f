"""The jobs that workers do. They are given paths, and write nothing but drafts."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from voiceveil.account import Account, Person
from voiceveil.atomic import replacing
from voiceveil.errors import VoiceveilError
from voiceveil.jobs.bench import Bench
from voiceveil.jobs.casting import Recordings, Roles
from voiceveil.jobs.reel import Reel, hash_of
from voiceveil.media.captions import transcript
from voiceveil.media.output import Output, Plain
from voiceveil.media.read import Timeline
from voiceveil.plan import Passage, Plans
from voiceveil.units import Advance, part_of
from voiceveil.words.passages import as_output_says

HEARING = 0.7  # its rough share of the work


@dataclass(frozen=True)
class Order:
    reel: Reel
    draft: Path
    plain: Plain | None
    roles: Roles
    plans: Plans | None
    passages: list[Passage]


@dataclass(frozen=True, slots=True)
class Receipt:
    """Of one output. It holds nothing of the source but the labels in the names of its voices."""

    account: Account
    timeline: Timeline
    sha256: str
    voices: list[str]
    texts: list[str]  # for the order's passages
    identifiers: dict[str, int]
    unheard: list[tuple[float, float]]

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Receipt:
        def times(pairs: list[list[float]]) -> list[tuple[float, float]]:
            return [(start, end) for start, end in pairs]

        own = stored["account"]
        people = [Person(times(p["turns"]), p["seconds"], tuple(p["channels"]), p["kept"]) for p in own["speakers"]]
        account = Account(**own | {"speakers": people, "doubts": {k: times(v) for k, v in own["doubts"].items()}})
        typed = {"account": account, "timeline": Timeline(**stored["timeline"]), "unheard": times(stored["unheard"])}
        return cls(**{**stored, **typed})


def tally(plans: Plans) -> tuple[dict[str, int], list[tuple[float, float]]]:
    """The identifiers by category, and the times of speech that was not made out."""
    edits = [edit for plan in plans.values() for edit in plan.edits]
    kinds = Counter[str](edit.kind for edit in edits if edit.kind != "unheard")
    return dict(kinds), sorted((edit.start, edit.end) for edit in edits if edit.kind == "unheard")


def draft(bench: Bench, reel: Reel, passages: list[Passage], advance: Advance) -> Plans:
    plans = bench.pipeline.draft(reel.tape(), bench.lists, advance, passages)
    reel.check()
    return plans


def recall(bench: Bench, reel: Reel, plans: Plans, advance: Advance) -> Plans:
    return bench.pipeline.recall(reel.tape(), plans, advance)


def audition(
    bench: Bench, met: dict[str, set[str]], draws: dict[str, int], heard: dict[str, Recordings], advance: Advance
) -> dict[str, int]:
    return bench.casting.audition(met, draws, heard, advance)


def convert(bench: Bench, order: Order, advance: Advance) -> Receipt:
    advance(0)
    settings, plans, tape, used = bench.settings, order.plans, order.reel.tape(), set[str]()
    output = Output(order.draft, tape, settings.keep_video, order.plain)
    if (turns := order.roles.turns) and turns[-1].start > tape.timeline.seconds + 1:
        raise VoiceveilError(f"a turn that is given for it starts at {turns[-1].start:.1f} s, after its end")
    if settings.planned and not plans:
        plans = bench.pipeline.draft(tape, bench.lists, part_of(advance, 0, HEARING))
        advance = part_of(advance, HEARING, 1 - HEARING)
    if plans and settings.words != "replace":
        plans = {lane: plan.silenced() for lane, plan in plans.items()}
    account, plans = bench.pipeline.convert(tape, output, bench.casting.cast(order.roles, used), advance, plans)
    order.reel.check()
    if settings.transcript:
        with replacing(order.draft.with_suffix(f".{settings.transcript}")) as file:
            file.write_text(transcript(plans, account.speakers, settings.transcript), encoding="utf-8")
    account = replace(account, picture=output.picture, other_tracks=tape.tracks - 1)
    texts = [as_output_says(passage, plans) for passage in order.passages]
    return Receipt(account, output.timeline, hash_of(order.draft), sorted(used), texts, *tally(plans))
