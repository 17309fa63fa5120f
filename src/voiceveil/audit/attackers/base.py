"""What every attacker is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field

from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.lens import Lenses
from voiceveil.audit.views import Sets

Widths = Callable[[str], int]  # of a cue, or of the steps that `View.clips` gives


@dataclass(frozen=True, eq=False)
class Seen:
    """Sets of utterances through trained lenses, as unit vectors."""

    sets: Sets
    lenses: Lenses
    _pooled: dict[str, Tensor] = field(default_factory=dict)
    _each: dict[str, Tensor] = field(default_factory=dict)

    @property
    def present(self) -> Tensor:
        """(sets, utterances): false where a set has no more."""
        return self.sets.members >= 0

    def pooled(self, cue: str) -> Tensor:
        """(sets, width)"""
        if cue not in self._pooled:
            self._pooled[cue] = F.normalize(self.sets.pooled(cue) @ self.lenses[cue])
        return self._pooled[cue]

    def each(self, cue: str) -> Tensor:
        """(sets, utterances, width), with zeros where a set has no more."""
        if cue not in self._each:
            needed, places = self.sets.members.unique(return_inverse=True)
            rows = F.normalize(self.sets.view.singles(cue)[needed] @ self.lenses[cue])
            self._each[cue] = rows[places] * self.present[..., None]
        return self._each[cue]


class Attacker(nn.Module):
    """`forward` takes a `Seen`, and gives a vector per set. One without parameters has only its lenses to learn."""

    def __init__(self, *cues: str) -> None:
        super().__init__()
        self.cues = cues


class Network(Attacker):
    """One with thousands of parameters. It learns from random batches, and first from original speech."""

    UTTERANCES = 5  # a side, in training
    EFFORT = 1  # times the course's steps
