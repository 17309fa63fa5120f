"""The pretrained models that score a synthesizer."""

from collections.abc import Sequence

import numpy as np
import torch

from voiceveil.audit.mos import Mos
from voiceveil.audit.stock import Stock
from voiceveil.audit.utility import word_errors
from voiceveil.device import Backend
from voiceveil.listen.profile import Profile, Profiler
from voiceveil.listen.transcript import Recognizer
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.settings import SMALL_RECOGNIZER
from voiceveil.units import Floats
from voiceveil.utility.asr import said
from voiceveil.utility.samples import Figures, Sample
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers


class Ears:
    def __init__(self, backend: Backend, workers: Workers) -> None:
        self._profiler, self._workers = Profiler(backend, Recognizer(backend, SMALL_RECOGNIZER)), workers
        self._mos, self._stock, self._head = Mos(), Stock.load(SHIPPED), Voiceprint.load(SHIPPED)

    def profiles(self, sounds: Sequence[Floats]) -> list[Profile]:
        return list(self._workers.map(self._profiler, sounds))

    def score(self, sounds: Sequence[Floats], sentences: Sequence[Sample], real: Sequence[Profile]) -> Figures:
        """Similarity is the cosine, by the audit's voice attacker, to the `real` recording of the sentence."""
        made, head = self.profiles(sounds), self._head

        def voices(profiles: Sequence[Profile]) -> torch.Tensor:
            layers, sums = (torch.from_numpy(np.stack([getattr(p, n) for p in profiles])) for n in ("layers", "sums"))
            return self._stock(layers, head.whiten(head.embed(sums)))

        return {
            "wer": word_errors(zip(map(said, sentences), (own.text for own in made), strict=True)) or 0,
            "similarity": round(float((voices(made) * voices(real)).sum(1).mean()), 3),
            "mos": round(float(np.mean(list(self._workers.map(self._mos, sounds)))), 2),
        }
