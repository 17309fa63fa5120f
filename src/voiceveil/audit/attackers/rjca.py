"""Recursive joint cross-attention between the voices and the texts of a set's utterances."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from voiceveil.audit.attackers.base import Network, Seen, Widths
from voiceveil.audit.attackers.parts import Correction, beside, mean

_ROUNDS = 2


class _Reader(nn.LSTM):
    def __init__(self, given: int, width: int) -> None:
        super().__init__(given, width // 2, batch_first=True, bidirectional=True)

    def read(self, states: Tensor, present: Tensor) -> Tensor:
        packed = pack_padded_sequence(states, present.sum(1), batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self(packed)[0], batch_first=True, total_length=states.shape[1])[0]


class _Attention(nn.Module):
    """X + relu(tanh(X W Jᵀ / √d) X U) V, for one cue's X and the joint J, with a mean over the utterances."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w, self.u, self.v = (nn.Linear(given, width, bias=False) for given in (2 * width, width, width))

    def forward(self, own: Tensor, joint: Tensor, present: Tensor) -> Tensor:
        likeness = torch.tanh(own @ self.w(joint).mT / own.shape[2] ** 0.5) * present[:, None]
        return own + self.v(F.relu(likeness @ self.u(own) / present.sum(1)[:, None, None]))


class Rjca(Network):
    """If the text is `aggregated`, that of the whole set stands in every place, and is read by no LSTM."""

    def __init__(self, widths: Widths, width: int, aggregated: bool) -> None:
        super().__init__("voice", "text")
        self.entries = nn.ModuleList(nn.Sequential(nn.Linear(widths(c), width), nn.LayerNorm(width)) for c in self.cues)
        self.voice, self.text = _Reader(width, width), None if aggregated else _Reader(width, width)
        self.rounds = nn.ModuleList(_Attention(width) for _ in range(2 * _ROUNDS))
        self.exit, self.gains = Correction(2 * width, sum(map(widths, self.cues))), nn.Parameter(torch.zeros(1))

    def forward(self, seen: Seen) -> Tensor:
        present, voices = seen.present, seen.each("voice")
        texts = seen.each("text") if self.text else seen.pooled("text")[:, None].expand(*present.shape, -1)
        voice, text = self.voice.read(self.entries[0](voices), present), self.entries[1](texts)
        text = self.text.read(text, present) if self.text else text
        for of_voice, of_text in zip(self.rounds[::2], self.rounds[1::2], strict=True):
            joint = torch.cat([voice, text], dim=2)
            voice, text = of_voice(voice, joint, present), of_text(text, joint, present)
        plain = beside(F.normalize(voices.sum(1)), F.normalize(mean(texts, present)), self.gains)
        return plain + self.exit(mean(torch.cat([voice, text], dim=2), present))
