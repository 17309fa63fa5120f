"""Text to speech with Kokoro's own prosody: for training pairs, the demo recording and tests."""

import re
from dataclasses import dataclass

from voiceveil.errors import VoiceveilError
from voiceveil.units import Floats, Ints
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.lexicon import pronounce, split_words
from voiceveil.voice.tracks import Tracks


@dataclass(frozen=True)
class Utterance:
    samples: Floats  # at SPEAK_RATE
    letters: str
    durations: Ints
    energy: Floats


def letters_of(text: str) -> str:
    """Kokoro's letters for a sentence or two of dictionary words."""
    letters = ""
    for piece in re.findall(r"[\w']+|[,.?!]", text):
        if piece in ",.?!":
            letters += piece
        elif ways := pronounce(*split_words(piece)):
            letters += " " + ways[0]
        else:
            raise VoiceveilError("a word to be spoken is not in the dictionary")
    return f"${letters.strip()}$"


def speak(kokoro: Kokoro, decoder: FullDecoder, text: str, style: Floats, speed: float = 1.0) -> Utterance:
    letters = letters_of(text)
    durations, pitch, energy = kokoro.prosody(letters, style, speed)
    (samples,) = decoder.as_given([Tracks(kokoro.content(letters, durations), pitch, energy, style)])
    return Utterance(samples, letters, durations, energy)
