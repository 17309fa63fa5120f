"""The phones we recognize, and how they are spelled for Kokoro.

The letters are those of Kokoro's American English. Like Kokoro, we give stress marks and the space between words
frames of their own.
"""

import numpy as np

from voiceveil.units import Ints, runs, spans

PHONES = "_ ˈˌAIOWYᵊᵻæɑɔəɛɜɪʊʌiubdfhjklmnpstvwzðŋɡɹʃʒʤʧθTɐ"
PAUSE, SPACE = 0, 1
LEAD_FRAMES = 2  # Kokoro starts a sound about this long before its phone's first frame
_SHORTEST_PAUSE = 3  # frames


def to_phones(spelling: str) -> list[int]:
    return [PHONES.index(letter) for letter in spelling]


def sounding(phones: Ints) -> Ints:
    """The phone that is heard in each frame."""
    return np.pad(phones, (0, LEAD_FRAMES))[LEAD_FRAMES:]


def spell(frames: Ints) -> tuple[str, Ints]:
    """Kokoro's input for one phone per frame: its letters, and how many frames each one lasts.

    Kokoro has no phone for a pause. It expects `$` at both ends, and punctuation where speech stops.
    """
    letters = [("$", 0)]
    for start, stop in runs(frames):
        length = stop - start
        if frames[start] != PAUSE:
            letters.append((PHONES[frames[start]], length))
        elif start == 0:
            letters[0] = ("$", length)
        elif stop == len(frames):
            letters.append((".", length))
        else:
            lead = min(LEAD_FRAMES, length - 1)
            letters += [(",", length - lead), (" ", lead)]
    letters.append(("$", 0))
    return "".join(letter for letter, _ in letters), np.array([length for _, length in letters])


def tidy(frames: Ints) -> Ints:
    """Each gap between words as one thing: a pause if it is silent for long enough or lies at an end, else a space."""
    tidied = frames.copy()
    for start, stop in spans(frames <= SPACE):
        silent = np.sum(frames[start:stop] == PAUSE) >= _SHORTEST_PAUSE
        tidied[start:stop] = PAUSE if silent or start == 0 or stop == len(frames) else SPACE
    return tidied
