"""For a speaker who cannot be tried against others: where their own voice ranks among the comparison voices."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from voiceveil.audit.corpus import Take
from voiceveil.audit.findings import Rank
from voiceveil.audit.views import Frozen, View
from voiceveil.listen.profile import Profile

_LEAST_SECONDS = 2
# Ranking first is not enough: a source shares its words, timing and bandwidth with its output, and the others do not.
RECOGNIZED = 0.48  # a cosine


def ranks(takes: Sequence[Take], frozen: Frozen) -> list[Rank]:
    """The source is known from every other utterance, and sought in the rest."""

    def voice(profiles: list[Profile]) -> Tensor:
        return View(profiles, frozen).uncentred("voice", [np.arange(len(profiles))])[0]

    def rank(known: Tensor, sought: Tensor) -> int:
        return 1 + int((frozen.stock.comparisons @ sought >= known @ sought).sum())

    people, found = defaultdict[tuple[int, int], list[Take]](list), []
    for take in (take for take in takes if take.before.words):
        people[take.labels.recording, take.person].append(take)
    for key, own in people.items():
        if sum(take.end - take.start for take in own) >= _LEAST_SECONDS:
            own = sorted(own, key=lambda take: take.start - take.end)
            known, rest = voice([take.before for take in own[::2]]), own[1::2] or own
            sought = voice([take.after for take in rest])
            control = rank(known, voice([take.before for take in rest])) if own[1:] else None
            place, among, likeness = rank(known, sought), len(frozen.stock.comparisons) + 1, float(known @ sought)
            found.append(Rank(*key, place, among, round(likeness, 2), control, place == 1 and likeness > RECOGNIZED))
    return found
