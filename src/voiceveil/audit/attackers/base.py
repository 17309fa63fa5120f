"""What every attacker is, and what it is given."""

from dataclasses import dataclass, field

from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.lens import Lenses
from voiceveil.audit.views import Sets


@dataclass(frozen=True, eq=False)
class Seen:
    """Sets of utterances through trained lenses, as unit vectors."""

    sets: Sets
    lenses: Lenses
    _pooled: dict[str, Tensor] = field(default_factory=dict)
    _each: dict[str, Tensor] = field(default_factory=dict)

    def pooled(self, cue: str) -> Tensor:
        """(sets, width)"""
        if cue not in self._pooled:
            self._pooled[cue] = F.normalize(self.sets.pooled(cue) @ self.lenses[cue])
        return self._pooled[cue]

    def each(self, cue: str) -> Tensor:
        """(sets, utterances, width), with zeros where a set has no more."""
        if cue not in self._each:
            needed, places = (members := self.sets.members).unique(return_inverse=True)
            rows = F.normalize(self.sets.view.singles(cue)[needed] @ self.lenses[cue])
            self._each[cue] = rows[places] * (members >= 0)[..., None]
        return self._each[cue]


class Attacker(nn.Module):
    """`forward` takes a `Seen`, and gives a vector per set. One without parameters has only its lenses to learn."""

    def __init__(self, *cues: str) -> None:
        super().__init__()
        self.cues = cues
