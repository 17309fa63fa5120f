"""Kokoro's whole decoder."""

import numpy as np

from voiceveil.device import Backend
from voiceveil.units import FRAME_RATE, SPEAK_HOP, Floats
from voiceveil.voice.generator import Generator
from voiceveil.voice.kokoro import Kokoro, decoder_weights
from voiceveil.voice.tracks import Batch, Tracks
from voiceveil.voice.trunk import Trunk, over_time

# It normalizes over time, so a short clip is decoded after a carrier sentence, which is then cut off.
_SHORT = 13 * FRAME_RATE // 4
_CARRIER = "$jˈɛs, ðæt ɪz hˌW wi sˈɔ ɪt.$"


class FullDecoder:
    def __init__(self, kokoro: Kokoro, backend: Backend) -> None:
        weights, self._kokoro, self._device = decoder_weights(), kokoro, backend.device
        self.trunk, self.generator = Trunk(weights, backend), Generator(weights, backend.device)

    def __call__(self, clips: list[Tracks]) -> list[Floats]:
        sounds = self.as_given([self._carried(clip) for clip in clips])
        return [sound[-len(clip.content) * SPEAK_HOP :] for clip, sound in zip(clips, sounds, strict=True)]

    def as_given(self, clips: list[Tracks]) -> list[Floats]:
        """With no carrier, which tracks from Kokoro's own prosody model do not need."""
        batch = Batch.of(clips, self._device)
        return batch.unstack(self.generator(self.trunk(batch, over_time(batch)), batch))

    def _carried(self, clip: Tracks) -> Tracks:
        if len(clip.content) >= _SHORT:
            return clip
        durations, pitch, energy = self._kokoro.prosody(_CARRIER, clip.style)
        content = np.concatenate([self._kokoro.content(_CARRIER, durations), clip.content])
        return Tracks(content, np.r_[pitch, clip.pitch], np.r_[energy, clip.energy], clip.style)
