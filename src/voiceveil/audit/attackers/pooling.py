"""One cue, pooled after each utterance is embedded or before."""

from torch import Tensor

from voiceveil.audit.attackers.base import Attacker, Seen


class Mean(Attacker):
    def forward(self, seen: Seen) -> Tensor:
        return seen.each(self.cues[0]).sum(1)


class Pooled(Attacker):
    def forward(self, seen: Seen) -> Tensor:
        return seen.pooled(self.cues[0])
