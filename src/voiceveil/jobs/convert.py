"""One task, from its source to everything that is written for it."""

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from voiceveil.account import Account
from voiceveil.atomic import replacing
from voiceveil.errors import VoiceveilError
from voiceveil.jobs.tasks import Task
from voiceveil.media.captions import transcript
from voiceveil.media.output import Output
from voiceveil.media.read import Tape
from voiceveil.media.rttm import lines_of
from voiceveil.plan import Cast, Plans, Turn
from voiceveil.settings import Settings
from voiceveil.units import Advance
from voiceveil.vault import Vault

if TYPE_CHECKING:
    from voiceveil.pipeline import Pipeline


def convert(
    task: Task,
    pipeline: "Pipeline",
    cast: Cast,
    plans: Plans | None,
    vault: Vault,
    settings: Settings,
    advance: Advance,
) -> Account:
    advance(0)
    if plans and task.source.has_changed():
        raise VoiceveilError("the file changed while it was worked on")
    if plans and settings.words != "replace":
        plans = {lane: plan.silenced() for lane, plan in plans.items()}
    output = Output(task.target, tape := Tape(task.source.path), settings.keep_video)
    if task.turns and (start := task.turns[-1].start) > tape.timeline.seconds + 1:
        raise VoiceveilError(f"a turn that is given for it starts at {start:.1f} s, after its end")
    account, plans = pipeline.convert(tape, output, cast, advance, plans)
    with ExitStack() as undo:
        undo.callback(task.target.unlink)
        if len(account.speakers) > 1 and not task.turns:
            vault.remember_turns(task.source.stem, lines_of(task.source.path.stem, _turns(account, task.source.digest)))
        if task.transcript:
            with replacing(task.transcript) as draft:
                draft.write_text(transcript(plans, account.speakers, task.transcript.suffix[1:]), encoding="utf-8")
        undo.pop_all()
    return replace(account, picture=output.picture, other_tracks=tape.tracks - 1)


def _turns(account: Account, digest: str) -> list[Turn]:
    """With labels that no other recording has, since equal labels share a voice."""
    people = enumerate(account.speakers, 1)
    turns = (Turn(*times, f"speaker{number}-{digest[:8]}") for number, person in people for times in person.turns)
    return sorted(turns, key=lambda turn: turn.start)
