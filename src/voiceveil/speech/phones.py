"""The phones we recognize, and how they are spelled for Kokoro.

The letters are those of Kokoro's American English. Like Kokoro, we give stress marks and the space between words
frames of their own.
"""

from functools import cache

import numpy as np

from voiceveil.units import Floats, Ints, runs, spans

PHONES = "_ ˈˌAIOWYᵊᵻæɑɔəɛɜɪʊʌiubdfhjklmnpstvwzðŋɡɹʃʒʤʧθTɐ"
# Other languages' letters are spoken but not recognized. Each has the English phones that it is heard as.
FOREIGN = {
    "a": "ɑæʌɐəI",
    "e": "AɛɪᵻIi",
    "o": "OɔʊuW",
    "y": "uiɪʊᵻ",
    "ø": "ɜʊəuɪ",
    "œ": "ʌɜəɛʊ",
    "\u0303": "nŋmɑɔæO",
    "ː": "tpkdʧ",
    "r": "ɹTdl",
    "ɾ": "Tɹdlð",
    "ʁ": "ɹhɡkwə",
    "x": "hkfʃ",
    "ç": "ʃhksj",
    "β": "vbw",
    "ɣ": "ɡhwk",
    "ʝ": "jʤʒ",
    "ɲ": "njŋ",
    "ʎ": "ljɪ",
    "ɥ": "wju",
    "ʦ": "tsʧz",
    "ʣ": "dzʤs",
}
# The letters that they share with English are heard as these phones too.
_ACCENTS = {"p": "b", "t": "dT", "k": "ɡ", "b": "pv", "d": "tðT", "ɡ": "k", "s": "zʃ", "z": "s", "v": "fb", "ð": "dθT"}
_ACCENTS |= {"n": "ŋm", "ŋ": "nm", "m": "n", "j": "iɪ", "w": "uʊO", "ʒ": "ʃʤ", "ʧ": "ʃt", "i": "ɪjᵻ", "u": "ʊOw"}
_ACCENTS |= {"ɛ": "æAɪ", "ɔ": "Oɑʌ", "ɐ": "ʌəɑ", "æ": "əɐʌɑ", "ə": "ʌɐᵻɪ", "ʊ": "uOə", "ɪ": "iᵻə"}
LETTERS = PHONES + "".join(FOREIGN)
PAUSE, SPACE = 0, 1
LEAD_FRAMES = 2  # Kokoro starts a sound about this long before its phone's first frame
_SHORTEST_PAUSE = 3  # frames


def to_phones(spelling: str) -> list[int]:
    return [LETTERS.index(letter) for letter in spelling]


@cache
def mishearings() -> Floats:
    """(phones, letters): how much an English phone speaks for each letter, in another language."""
    table = np.eye(len(PHONES), len(LETTERS), dtype=np.float32)
    for stand_ins, weight in ((FOREIGN, 0.8), (_ACCENTS, 0.4)):
        for letter, phones in stand_ins.items():
            table[to_phones(phones), LETTERS.index(letter)] = weight * 0.8 ** np.arange(len(phones))
    return table


def as_english(phones: Ints) -> Ints:
    """With each foreign letter as the phone that is most like it."""
    return np.array(to_phones("".join(FOREIGN.get(letter, letter)[0] for letter in LETTERS)))[phones]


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
            letters.append((LETTERS[frames[start]], length))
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
