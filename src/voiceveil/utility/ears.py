"""The pretrained models around the ones that are trained: one gives voiceprints, and the others score a synthesizer."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from voiceveil.audit.mos import Mos
from voiceveil.audit.stock import Stock
from voiceveil.audit.utility import word_errors
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.pieces import Printer
from voiceveil.listen.profile import Profile, Profiler
from voiceveil.listen.transcript import Recognizer
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.settings import SMALL_RECOGNIZER
from voiceveil.units import LISTEN_RATE, Floats
from voiceveil.utility.asr import said
from voiceveil.utility.samples import Figures, Sample
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers

_PROMPT = 4 * LISTEN_RATE  # samples


class Ears:
    def __init__(self, backend: Backend, workers: Workers) -> None:
        self._backend, self._workers, self._printer = backend, workers, Printer(Voiceprint.load(SHIPPED), backend)
        ear, own = Ear.load(SHIPPED).to(backend.device), self._printer.settings
        backend.adopt(ear.blocks)
        self._encoder = Encoder(own.encoder, own.layers, backend, ear)

    def voiceprint(self, clip: Floats) -> Floats:
        """Of its first seconds."""
        clip = np.pad(clip[:_PROMPT], (0, max(0, LISTEN_RATE // 2 - len(clip))))
        return self._printer.whole(clip, self._encoder([clip])[0])

    @cached_property
    def _judges(self) -> tuple[Profiler, Mos, Stock, Voiceprint]:
        profiler = Profiler(self._backend, Recognizer(self._backend, SMALL_RECOGNIZER))
        return profiler, Mos(), Stock.load(SHIPPED), Voiceprint.load(SHIPPED)

    def profiles(self, sounds: Sequence[Floats]) -> list[Profile]:
        return list(self._workers.map(self._judges[0], sounds))

    def score(self, sounds: Sequence[Floats], sentences: Sequence[Sample], real: Sequence[Profile]) -> Figures:
        """Similarity is the cosine, by the audit's voice attacker, to the `real` recording of the sentence."""
        (_, mos, stock, head), made = self._judges, self.profiles(sounds)

        def voices(profiles: Sequence[Profile]) -> torch.Tensor:
            layers, sums = (torch.from_numpy(np.stack([getattr(p, n) for p in profiles])) for n in ("layers", "sums"))
            return stock(layers, head.whiten(head.embed(sums)))

        return {
            "wer": word_errors(zip(map(said, sentences), (own.text for own in made), strict=True)) or 0,
            "similarity": round(float((voices(made) * voices(real)).sum(1).mean()), 3),
            "mos": round(float(np.mean(list(self._workers.map(mos, sounds)))), 2),
        }
