"""End-to-end training: an attacker together with a speaker encoder of its own, on the frozen front ends' frames."""

from torch import Tensor
from torch.nn import functional as F

from voiceveil.audit.attackers.base import Attacker, Network, Seen, Widths
from voiceveil.audit.attackers.parts import Correction, Tdnn

_CROP = 20  # steps


class EndToEnd(Network):
    """What its encoder hears is added to the voice, of each utterance and of their pooled frames."""

    def __init__(self, inner: Attacker, widths: Widths, width: int) -> None:
        super().__init__(*inner.cues)
        self.inner, self.encoder = inner, Tdnn("frames", widths("frames"), width, (1, 2), _CROP)
        self.exit = Correction(self.encoder.width, widths("voice"))

    def forward(self, seen: Seen) -> Tensor:
        sums = self.encoder.over(seen.sets)
        each = F.normalize(seen.each("voice") + self.exit(Tdnn.moments(sums)), dim=2) * seen.present[..., None]
        pooled = F.normalize(seen.pooled("voice") + self.exit(Tdnn.moments(sums.sum(1))))
        return self.inner(Seen(seen.sets, seen.lenses, {"voice": pooled}, {"voice": each}))
