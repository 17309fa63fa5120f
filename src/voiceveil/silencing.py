"""What a recording's edits silence in each of its lanes. An identifier in one can echo in the others."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from voiceveil.listen.crosstalk import LONGEST_LAG
from voiceveil.listen.lanes import Lane
from voiceveil.plan import Channels, Plan, Plans
from voiceveil.units import FRAME_RATE, Mask, frames_of

_RINGING = 0.1  # seconds


def silenced(name: Channels, lanes: Mapping[Channels, Lane], plans: Plans, source_gets_out: bool) -> Mask:
    """The lane's own edits, and the others' where it may have picked them up.

    An echo too faint to notice is never spoken anew, but would get out with the source's own sound.
    """
    lane = lanes[name]
    frames = np.zeros(len(lane.muted), bool)
    for other, plan in plans.items():
        late = (lane.echoes[other] / FRAME_RATE if other in lane.echoes else LONGEST_LAG) + _RINGING
        for edit in plan.edits:
            span = frames_of(edit.start, edit.end + late * (other != name))
            if other == name or (edit.kind != "unheard" and (source_gets_out or other in lane.echoes)):
                frames[span] = True
            elif other in lane.echoes:  # it may be this lane's own speech, leaking into that one
                frames[span] |= lane.muted[span]
    return frames


def left_of(plan: Plan, frames: Mask) -> Plan:
    """Without the words that are silenced."""
    words = [
        word for word in plan.words if not (own := frames[frames_of(word.start, word.end)]).any() or own.mean() < 0.8
    ]
    return replace(plan, words=words)
