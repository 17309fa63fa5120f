"""Which words guide each chunk, in which language, and whether a new voice can speak that language at all."""

import threading
from collections import Counter
from collections.abc import Callable

import numpy as np

from voiceveil.chunks import Chunk
from voiceveil.errors import VoiceveilError
from voiceveil.listen.language import name_of, too_much
from voiceveil.listen.scribe import Scribe
from voiceveil.listen.transcript import Odds
from voiceveil.plan import Plan
from voiceveil.settings import READ, SPOKEN, Settings
from voiceveil.speech.align import guide, unguided
from voiceveil.speech.phones import SPACE
from voiceveil.units import FRAME_RATE, Floats, Ints, Mask

_NATIVE = 0.88  # the mean chance of the best phone. Other languages stay below it, and so does English in noise.
_TELLING = FRAME_RATE // 2  # frames of speech. Whisper cannot tell the language of less.
_UNLIKELY, _SURE = 0.1, 0.75  # odds of a language


class Prompter:
    """For one lane. It takes the plan's words or, without a plan, words that are heard on the spot."""

    def __init__(
        self, settings: Settings, scribe: Callable[[], Scribe], identify: Callable[[Floats], Odds], plan: Plan | None
    ) -> None:
        self._settings, self._scribe, self._identify, self._plan = settings, scribe, identify, plan
        self._garbled, self._speech, self._lock = Counter[str](), 0, threading.Lock()

    def __call__(self, chunk: Chunk, clip: Floats, scores: Floats) -> tuple[Ints, Mask]:
        """Each frame's phone, and whether it comes from a word."""
        (phones, vouched), settings = unguided(scores), self._settings
        if not settings.guidance or not (speech := phones > SPACE).any():
            return phones, vouched
        language, amount = self._language(clip, scores[speech]), int(chunk.own(speech).sum())
        with self._lock:
            self._speech += amount
            self._garbled[language] += amount * (language not in SPOKEN)
        if language not in READ or not (self._plan or settings.guided or language != "en"):
            return phones, vouched
        times = chunk.first / FRAME_RATE, chunk.last / FRAME_RATE
        words = self._plan.excerpt(*times).words if self._plan else self._scribe().gist(clip, language)
        return guide(scores, words, language) if words else (phones, vouched)

    def _language(self, clip: Floats, speech: Floats) -> str:
        """Whisper is asked only about speech that does not sound like English. A plan has been checked already."""
        given = self._settings.language
        settled = given != "en" or self._plan or self._settings.challenge or len(speech) < _TELLING
        if settled or np.exp(speech.max(axis=1)).mean() > _NATIVE:
            return given
        odds = self._identify(clip)
        best = max(odds, key=odds.__getitem__)
        return best if odds[given] < _UNLIKELY or odds[best] > _SURE else given

    def check(self) -> None:
        """After the last chunk: raises VoiceveilError if much of the lane would be garbled."""
        amount = self._garbled.total()
        if amount and too_much(amount, self._speech) and not self._settings.allow_garbled:
            raise VoiceveilError(
                f"the speech seems to be {name_of(self._garbled.most_common(1)[0][0])}, which a new voice would "
                "garble. If it is another language, give --language; to go on all the same, --allow-garbled"
            )
