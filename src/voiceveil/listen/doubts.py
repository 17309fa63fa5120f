"""The stretches that a person should listen to before sharing."""

from collections.abc import Iterable, Iterator

import numpy as np

from voiceveil.account import Doubt, Times, merged
from voiceveil.listen.listener import Hearing
from voiceveil.plan import Plan
from voiceveil.units import FRAME_RATE, spans

_UNSURE_WORDS = 3  # in a row
_OVERLAP = 3 * FRAME_RATE // 4  # frames. Half a second of them comes from any quick change of speaker.


def doubts(plans: Iterable[Plan], hearings: Iterable[Hearing]) -> dict[Doubt, Times]:
    plans = list(plans)
    crowded = (stretch for hearing in hearings for stretch in spans(hearing.crowded > 0.6))
    found: dict[Doubt, Iterable[tuple[float, float]]] = {
        "removed": ((edit.start, edit.end) for plan in plans for edit in plan.edits if edit.kind == "unheard"),
        "words": (stretch for plan in plans for stretch in _unsure(plan)),
        "overlap": ((start / FRAME_RATE, stop / FRAME_RATE) for start, stop in crowded if stop - start >= _OVERLAP),
    }
    return {kind: times for kind, stretches in found.items() if (times := merged(stretches))}


def _unsure(plan: Plan) -> Iterator[tuple[float, float]]:
    for first, stop in spans(np.array([not word.sure for word in plan.words])):
        if stop - first >= _UNSURE_WORDS:
            yield plan.words[first].start, plan.words[stop - 1].end
