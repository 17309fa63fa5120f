"""What an attacker hears in an utterance: its voice, its manner and its words."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from voiceveil import hub
from voiceveil.chunks import cut
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear
from voiceveil.listen.encoder import Encoder, at_frame_rate, joined, prepared
from voiceveil.listen.level import active_power, power
from voiceveil.listen.manner import prosody, rhythm
from voiceveil.listen.pitch import track_pitch
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.listen.transcript import Recognizer
from voiceveil.listen.voiceprint import Voiceprint, spectrogram
from voiceveil.listen.wespeaker import WeSpeaker
from voiceveil.listen.whisper import WhisperEncoder
from voiceveil.plan import Word
from voiceveil.speech.align import as_spoken, unguided
from voiceveil.speech.phones import SPACE
from voiceveil.units import FRAME_RATE, LISTEN_HOP, TICKS_PER_FRAME, Floats, Ints
from voiceveil.weights import SHIPPED

# A second front end, which the anonymizer was not built on. In both, these layers hold the most of a speaker.
_WHISPER, _WHISPER_LAYERS, _OWN_LAYERS = "openai/whisper-small", (3, 4), (3, 4)
_LONGEST = 24 * FRAME_RATE
_STEP = 4  # frames
_AUDIBLE = 1 / 300  # of the active power


@dataclass(frozen=True, eq=False)
class Profile:
    sums: Floats  # (3, width), of `Voiceprint.sums`
    layers: Floats  # (layers, width): each one's mean over the audible frames
    audible: Floats  # (1,): how many those are
    others: Floats  # the embeddings of other speaker encoders, side by side
    prosody: Floats  # (2, traits): totals and their weights, like the next
    rhythm: Floats
    pitch: Floats  # per tick
    words: list[Word]
    # Only for the attackers that need them, since these grow with the utterance. Both leave out what is not audible.
    frames: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # the layers, 10 times a second
    bands: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))  # a spectrogram, per frame

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class Profiler:
    def __init__(
        self,
        backend: Backend,
        recognizer: Recognizer | None,
        others: Sequence[WeSpeaker] = (),
        narrow: Callable[[Tensor], Tensor] | None = None,
        weights: Path = SHIPPED,
    ) -> None:
        """Frames are kept if there is a map to `narrow` their layers. `weights` has the ECAPA head."""
        self._device, self._recognizer, self._others, self._narrow = backend.device, recognizer, others, narrow
        ear, self._tokenizer = Ear.load(SHIPPED).to(self._device), Tokenizer.load(SHIPPED).to(self._device)
        self._head = Voiceprint.load(weights).to(self._device)
        backend.adopt(ear.blocks, self._tokenizer.blocks, self._head.blocks, self._head.join, self._head.attend)
        head = self._head.settings
        self._second = None if head.encoder == ear.settings.encoder else Encoder(head.encoder, head.layers, backend)
        layers = self._tokenizer.settings.layers, [] if self._second else head.layers, _OWN_LAYERS
        self._encoder = Encoder(ear.settings.encoder, [layer for own in layers for layer in own], backend, ear)
        self._widths = [len(own) * ear.settings.output_width for own in layers]
        folder = hub.fetch(_WHISPER, ("config.json", "model.safetensors"))
        config = json.loads((folder / "config.json").read_bytes())
        self._whisper = WhisperEncoder(config, folder / "model.safetensors", max(_WHISPER_LAYERS), backend)

    def __call__(self, clip: Floats) -> Profile:
        """For a clip of up to a minute or so."""
        clip = np.pad(clip, (0, max(0, 8 * LISTEN_HOP - len(clip))))
        powers, pitch = power(clip), track_pitch(clip)
        chunks, words = cut(powers[::TICKS_PER_FRAME], _LONGEST, 0), []
        parts = [self._hear(clip[chunk.start * LISTEN_HOP : chunk.stop * LISTEN_HOP]) for chunk in chunks]
        sums, layers, audible, phones, said, steps = zip(*parts, strict=True)
        for chunk, own in zip(chunks, said, strict=True):
            shift = chunk.start / FRAME_RATE
            words += [replace(word, start=word.start + shift, end=word.end + shift) for word in own]
        others = [other(clip, [(0, len(clip))])[0] for other in self._others]
        return Profile(
            torch.stack(sums).sum(0).cpu().numpy(),
            (torch.stack(layers).sum(0) / sum(audible)).cpu().numpy(),
            np.array([sum(audible)], np.float32),
            np.concatenate([np.zeros(0, np.float32), *others]),
            prosody(joint := np.concatenate(phones), pitch, powers),
            rhythm(joint),
            pitch,
            words,
            *(torch.cat(own).half().cpu().numpy() for own in zip(*steps, strict=True)),
        )

    def _hear(self, clip: Floats) -> tuple[Tensor, Tensor, int, Ints, list[Word], list[Tensor]]:
        powers = power(clip)[::TICKS_PER_FRAME]
        audible = torch.from_numpy(powers >= powers.max().clip(max=_AUDIBLE * active_power(powers))).to(self._device)
        late, early, own = self._encoder([clip])[0].float().split(self._widths, dim=1)
        ((_, scores),) = self._tokenizer.tokenize([late])
        bands = spectrogram(torch.from_numpy(clip).to(self._device)[None])
        features = self._head(bands, (self._second([clip])[0].float() if self._second else early)[None])
        states = list(self._whisper(prepared(clip).to(self._device)[None]))
        second = at_frame_rate(joined(states, _WHISPER_LAYERS), len(own))[0]
        layers = F.normalize(torch.cat([own, second], dim=1).unflatten(1, (-1, states[0].shape[2])), dim=2)
        phones, words = unguided(scores)[0], []
        if self._recognizer and (phones > SPACE).any():  # or Whisper makes words up
            heard = self._recognizer([clip])[0]
            words = as_spoken(scores, heard.words) if heard.language == "en" else heard.words
        sums = self._head.sums(features, audible[None, None])[0, 0]
        steps = []
        if self._narrow:
            means = F.avg_pool1d(layers[audible].permute(1, 2, 0), _STEP, ceil_mode=True).permute(2, 0, 1)
            steps = [self._narrow(means.cpu()), F.avg_pool2d(bands, TICKS_PER_FRAME)[0, audible]]
        return sums, layers[audible].sum(0), int(audible.sum()), phones, words, steps
