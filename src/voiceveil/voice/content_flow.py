"""The content flow (VerAno): a flow-matching transformer from tokens to the decoder's content features."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.batching import padding, stack
from voiceveil.layers import Mixer
from voiceveil.units import Floats, Ints
from voiceveil.voice import flow
from voiceveil.voice.kokoro import CONTENT_WIDTH
from voiceveil.weights import Network

# In 512 dimensions x_t gives its phone away by t = 0.2. Training and solver both use t = u ** WARP for evenly
# spread u, to spend their effort before that.
WARP = 3
_TIME_WIDTH = 32
_REACH = 40  # frames that attention sees each way, which makes the model indifferent to length


@dataclass(frozen=True)
class ContentFlowSettings:
    codebook_size: int
    code_width: int
    width: int
    depth: int
    heads: int


class AdaptiveNorm(nn.Module):
    """RMS norm whose scale and shift come from the time."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.modulation = nn.Linear(_TIME_WIDTH, 2 * width)
        nn.init.zeros_(self.modulation.weight)
        nn.init.zeros_(self.modulation.bias)

    def forward(self, state: Tensor, time: Tensor) -> Tensor:
        scale, shift = self.modulation(time)[:, None].chunk(2, dim=-1)
        return torch.addcmul(shift, F.rms_norm(state, state.shape[-1:]), 1 + scale)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, reach: int) -> None:
        super().__init__()
        self.heads = heads
        self.before_mixer, self.before_attention = AdaptiveNorm(width), AdaptiveNorm(width)
        self.mixer = Mixer(width, reach)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, state: Tensor, time: Tensor, bias: Tensor, padded: Tensor | None) -> Tensor:
        state = state + self.mixer(self.before_mixer(state, time), padded)
        q, k, v = self.qkv(self.before_attention(state, time)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = (q @ k.mT * q.shape[-1] ** -0.5 + bias.to(q.dtype)).softmax(-1) @ v
        return state + self.out(attended.transpose(1, 2).flatten(2))


class ContentFlow(Network):
    FILE = "content.safetensors"
    SETTINGS = ContentFlowSettings
    codebook: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(self, settings: ContentFlowSettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.register_buffer("codebook", torch.zeros(settings.codebook_size, settings.code_width))
        self.register_buffer("mean", torch.zeros(CONTENT_WIDTH))
        self.register_buffer("deviation", torch.ones(()))
        self.from_code = nn.Linear(settings.code_width, width)
        self.from_x = nn.Linear(CONTENT_WIDTH, width)
        self.blocks = nn.ModuleList(Block(width, settings.heads, 2 ** (n % 3)) for n in range(settings.depth))
        self.before_exit = AdaptiveNorm(width)
        self.exit = nn.Sequential(nn.Linear(width, 3 * width), nn.SiLU(), nn.Linear(3 * width, CONTENT_WIDTH))

    def forward(self, x: Tensor, t: Tensor, tokens: Tensor, padded: Tensor | None = None) -> Tensor:
        """The expected x1 (batch, frames, CONTENT_WIDTH), standardized.

        The network is narrower than the noise and could not output a velocity, which has the noise in it.
        """
        place = torch.arange(x.shape[1], device=x.device)
        distance = (place[:, None] - place).abs()
        slopes = torch.logspace(-0.3, -1.5, self.settings.heads, device=x.device)
        bias = (-slopes[:, None, None] * distance).masked_fill(distance > _REACH, -torch.inf)
        if padded is not None:  # each frame still sees itself, or one in the padding would see nothing
            bias = torch.where((padded.mT & (distance > 0))[:, None], -torch.inf, bias)
        time = flow.embed_time(t, _TIME_WIDTH)
        evidence = (t / (t + 0.1))[:, None, None]  # x says nothing at t = 0
        state = self.from_code(self.codebook[tokens] * self.settings.code_width**0.5) + self.from_x(x * evidence)
        for block in self.blocks:
            state = block(state, time, bias, padded)
        return self.exit(self.before_exit(state, time)).float()

    def generate(self, clips: Sequence[Ints], steps: int) -> list[Floats]:
        """Content (frames, CONTENT_WIDTH) for each clip's tokens. One step is plain regression.

        The path starts at the mode of the noise, since we want the likeliest phones and no variety.
        """
        tokens, padded = stack(clips, self.mean.device), padding(list(map(len, clips)), self.mean.device)
        x0 = torch.zeros(*tokens.shape, CONTENT_WIDTH, device=tokens.device)

        def velocity(x: Tensor, t: Tensor) -> Tensor:
            return (self(x, t, tokens, padded) - x) / (1 - t[:, None, None])

        x1 = flow.euler(velocity, x0, torch.linspace(0, 1, steps + 1) ** WARP)
        content = (x1 * self.deviation + self.mean).cpu().numpy()
        return [row[: len(clip)] for row, clip in zip(content, clips, strict=True)]
