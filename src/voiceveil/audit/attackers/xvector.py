"""The x-vector baseline: time-delay layers on a spectrogram, from random weights, with no pretrained model."""

from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.audit.attackers.base import Network, Seen, Widths
from voiceveil.audit.attackers.parts import Tdnn
from voiceveil.units import FRAME_RATE


class XVector(Network):
    UTTERANCES, EFFORT = 1, 3

    def __init__(self, widths: Widths, width: int) -> None:
        super().__init__("bands")
        self.encoder = Tdnn("bands", widths("bands"), width, (1, 2, 3), 3 * FRAME_RATE)
        self.exit = nn.Sequential(nn.LayerNorm(self.encoder.width), nn.Linear(self.encoder.width, 2 * width))

    def forward(self, seen: Seen) -> Tensor:
        each = F.normalize(self.exit(Tdnn.moments(self.encoder.over(seen.sets))), dim=2)
        return (each * seen.present[..., None]).sum(1)
