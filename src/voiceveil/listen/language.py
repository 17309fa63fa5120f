"""Speech in a language that identifiers are not looked for in. Whisper hides it by translating it."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d

from voiceveil.errors import VoiceveilError
from voiceveil.listen.transcript import Odds
from voiceveil.units import FRAME_RATE, Mask, Stretch, spans

# A suspect is a stretch in which, over two seconds of speech, under half sounds like the words that were written.
_SMOOTHING, _LEAST_FIT = 2 * FRAME_RATE, 0.5
_SHORTEST, _LONGEST = FRAME_RATE, 4 * FRAME_RATE  # of speech
_LIKELY, _SURE = 0.5, 0.75
# Whisper now and then takes a name or a strong accent for another language, so one slip must not cost an interview.
_TELLING, _PLENTY, _SHARE = 2 * FRAME_RATE, 10 * FRAME_RATE, 0.05


def suspects(speech: Mask, fits: Mask) -> Iterator[Stretch]:
    if not len(heard := np.flatnonzero(speech)):
        return
    for first, stop in spans(uniform_filter1d(fits[heard].astype(float), _SMOOTHING) < _LEAST_FIT):
        if stop - first >= min(_SHORTEST, len(heard)):
            for piece in np.array_split(heard[first:stop], -((first - stop) // _LONGEST)):
                for part in np.split(piece, 1 + np.flatnonzero(np.diff(piece) > _LONGEST)):
                    yield from _windows(int(part[0]), int(part[-1]) + 1)


def _windows(start: int, stop: int) -> Iterator[Stretch]:
    return ((first, min(stop, first + _PLENTY)) for first in range(start, stop, _PLENTY))


def foreign(
    verdicts: Mapping[Stretch, Odds], covered: Collection[str], speech: Mask, strict: bool = True
) -> list[Stretch]:
    """The suspects that are likely in another language. Raises VoiceveilError if much of the recording surely is."""
    found, amounts, total = [], Counter[str](), int(speech.sum())
    for (start, stop), odds in verdicts.items():
        language, amount = max(odds, key=odds.__getitem__), int(speech[start:stop].sum())
        if language in covered or odds[language] < _LIKELY:
            continue
        found.append((start, stop))
        if odds[language] > _SURE and amount >= min(_TELLING, total / 3):
            amounts[language] += amount
        if too_much(amounts[language], total):
            where = f"the speech at {start / FRAME_RATE:.0f} s seems to be {name_of(language)}"
            raise VoiceveilError(
                f"{where}, in which identifiers would be missed. "
                f"Use --words keep, or --language {language} --tagger NAME"
                if strict
                else f"{where}, which would be written down wrongly. Use --language {language}"
            )
    return found


def too_much(frames: int, total: int) -> bool:
    """Of a recording's speech, to be in another language."""
    return frames >= min(_PLENTY, _SHARE * total)


def name_of(language: str) -> str:
    from transformers.models.whisper.tokenization_whisper import LANGUAGES  # takes seconds

    return LANGUAGES[language].title()
