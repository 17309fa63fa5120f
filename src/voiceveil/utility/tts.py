"""A synthesizer of English in the voice of a prompt. It finds its own alignments, as Glow-TTS does."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.speech.lexicon import letters_for
from voiceveil.speech.phones import PAUSE, PHONES, to_phones
from voiceveil.units import FRAME_RATE, TICKS_PER_FRAME, Floats
from voiceveil.utility.asr import said
from voiceveil.utility.options import Size
from voiceveil.utility.samples import PITCH, Batches, Sample, Teach, blocks, padded
from voiceveil.utility.spectrum import BANDS, sound_of

_CEPSTRA, _SHARPER = 13, 0.4  # that phones are aligned by; and what is added to the formants, which a mean blurs
_COSINES = torch.cos(torch.pi * (torch.arange(BANDS)[:, None] + 0.5) / BANDS * torch.arange(_CEPSTRA))
_DIAGONAL = 20  # the cost in a frame of lying a whole utterance away from an even pace


def _phones(sample: Sample) -> Tensor:
    return torch.tensor([PAUSE, *to_phones(letters_for(said(sample))), PAUSE])


def _voice(prompt: Sample) -> np.ndarray:
    """The mean spectra of its faint, middling and loud ticks, and its pitch. No pretrained encoder has a say."""
    ordered = prompt.bands[np.argsort(prompt.bands.mean(1, dtype=np.float32))].astype(np.float32)
    thirds = (own.mean(0) for own in np.split(ordered, [len(ordered) // 6, len(ordered) // 2]))
    return np.concatenate([*thirds, 4 * prompt.melody[:, :1].mean(0)])


def _features(sample: Sample) -> Tensor:
    """Per frame, cepstra and their slopes, against the utterance's own mean and spread."""
    cepstra = (torch.from_numpy(sample.bands).float()[..., None] * _COSINES).sum(1)
    cepstra = cepstra.unflatten(0, (-1, TICKS_PER_FRAME)).mean(1)
    both = torch.cat([cepstra, torch.gradient(cepstra, dim=0)[0]], dim=1)
    return (both - both.mean(0)) / (both.std(0) + 1e-3)


def monotonic(costs: np.ndarray, frames: np.ndarray, phones: np.ndarray) -> np.ndarray:
    """For costs (batch, frames, phones) and each row's counts: the cheapest phone for each frame, all in turn."""
    total, moved = np.full(costs.shape[::2], np.inf, np.float32), np.zeros(costs.shape, bool)
    total[:, 0] = costs[:, 0, 0]
    for frame in range(1, costs.shape[1]):
        moved[:, frame, 1:] = total[:, :-1] < total[:, 1:]
        total[:, 1:] = np.minimum(total[:, :-1], total[:, 1:])
        total += costs[:, frame]
    path, place, rows = np.zeros(costs.shape[:2], np.int64), phones - 1, np.arange(len(costs))
    for frame in reversed(range(costs.shape[1])):
        path[:, frame] = place
        place = place - (moved[rows, frame, place] & (frame < frames))
    return path


class Synthesizer(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        width = size.width
        self.phones, self.voice = nn.Embedding(len(PHONES), width), nn.Linear(3 * BANDS + 1, 2 * width)
        self.text_blocks, self.sound_blocks = blocks(size, (1, 1, 2)), blocks(size, (1, 2, 1, 4))
        self.usual, self.length = nn.Embedding(len(PHONES), 2 * _CEPSTRA), nn.Linear(width, 1)
        self.context, self.place = nn.Linear(width, 2 * _CEPSTRA), nn.Linear(2, width)
        self.exit = nn.Linear(width, TICKS_PER_FRAME * (3 + BANDS + 2))
        for zeroed in (self.usual.weight, self.context.weight):
            nn.init.zeros_(zeroed)

    def read(self, phones: Sequence[Tensor], samples: Sequence[Sample]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each phone's state, its usual `_features`, and the log of its frames; and the voice."""
        numbers, padding = padded(phones, device := self.exit.weight.device)
        voices = torch.from_numpy(np.stack(list(map(_voice, samples)))).to(device)[:, None]
        manner, timbre = self.voice(voices / 4).chunk(2, dim=2)
        state = self.text_blocks(self.phones(numbers) + manner, padding)
        usual = self.usual(numbers) + 0.1 * self.context(state)
        return state, usual.float(), self.length(state)[..., 0].float() + 1, torch.cat([timbre.float(), voices], dim=2)

    def speak(self, state: Tensor, timbre: Tensor, path: Tensor, padding: Tensor | None) -> Tensor:
        """(batch, ticks, BANDS + 2), for each frame's phone: a mixture of the prompt's spectra, and what it adds."""
        starts, stops = (torch.searchsorted(path, path, right=right) for right in (False, True))
        since = torch.arange(path.shape[1], device=path.device) - starts
        place = torch.stack([2 * (since + 0.5) / (stops - starts) - 1, (stops - starts).clamp(max=40).log()], dim=2)
        timbre, *spectra, pitch = timbre.split([state.shape[2], BANDS, BANDS, BANDS, 1], dim=2)
        frames = torch.take_along_dim(state, path[..., None], 1) + self.place(place) + timbre
        made = self.exit(self.sound_blocks(frames, padding)).float().unflatten(2, (TICKS_PER_FRAME, -1)).flatten(1, 2)
        shares, own = made[..., :3].softmax(2), made[..., 3:]
        return own + torch.cat(
            [shares @ torch.cat(spectra, dim=1), F.pad(pitch / 4, (0, 1)).expand(-1, own.shape[1], -1)], dim=2
        )

    def losses(self, phones: Sequence[Tensor], samples: Sequence[Sample]) -> dict[str, Tensor]:
        state, usual, length, timbre = self.read(phones, samples)
        rows = [torch.from_numpy(np.column_stack([own.bands, own.melody])).float() for own in samples]
        wanted, padding = padded(rows, state.device)
        frames = padded(list(map(_features, samples)), state.device)[0][:, : wanted.shape[1] // TICKS_PER_FRAME]
        heard = ~padding[:, ::TICKS_PER_FRAME]
        counts, letters = heard.sum((1, 2)).cpu(), torch.tensor(list(map(len, phones)))
        pace = [torch.arange(own.shape[1]) / n[:, None] for own, n in ((frames, counts), (usual, letters))]
        costs = (
            torch.cdist(frames, usual.detach()).square().cpu()
            + _DIAGONAL * (pace[0][..., None] - pace[1][:, None]) ** 2
        )
        path = torch.from_numpy(monotonic(costs.float().numpy(), counts.numpy(), letters.numpy())).to(state.device)
        lengths = torch.zeros_like(length).scatter_add_(1, path, heard[..., 0].float())
        made, wanted = (own[~padding[..., 0]] for own in (self.speak(state, timbre, path, ~heard), wanted))
        return {
            "alignment": (torch.take_along_dim(usual, path[..., None], 1) - frames)[heard[..., 0]].square().mean(),
            "length": 0.1 * F.poisson_nll_loss(length[lengths > 0], lengths[lengths > 0], full=True),
            "spectrum": 3 * F.l1_loss(made[:, :BANDS], wanted[:, :BANDS]),
            "pitch": 0.3 * F.l1_loss(made[:, -2], wanted[:, -2]),
            "voicing": 0.3 * F.binary_cross_entropy_with_logits(made[:, -1], wanted[:, -1]),
        }

    @torch.no_grad()
    def say(self, sentence: Sample, prompt: Sample) -> Floats:
        """The sentence's text, in the prompt's voice."""
        state, _, length, timbre = self.read([phones := _phones(sentence)], [prompt])
        counts = length[0, : len(phones)].exp().clamp(1, FRAME_RATE).cumsum(0).round().long()
        path = torch.repeat_interleave(counts.diff(prepend=counts.new_zeros(1)))
        made = self.speak(state, timbre, path[None], None)[0].cpu()
        bands = made[:, :BANDS].clamp(max=4)
        bands = bands + _SHARPER * 2 / BANDS * (bands - bands.mean(0)) @ _COSINES[:, 2:] @ _COSINES[:, 2:].T
        return sound_of(bands, PITCH * 2 ** made[:, -2].clamp(-1.5, 1.5) * (made[:, -1] > 0))


def synthesizer(training: Sequence[Sample], size: Size, teach: Teach) -> Synthesizer:
    phones = list(map(_phones, training))
    model, batches = Synthesizer(size), Batches(training, size.seconds)

    def losses() -> dict[str, Tensor]:
        chosen = batches()
        return model.losses([phones[n] for n in chosen], [training[n] for n in chosen])

    teach(model, losses)
    return model
