"""Text to speech with Kokoro's own prosody: for training pairs, the demo recording and tests."""

from dataclasses import dataclass

from voiceveil.speech.lexicon import punctuated_letters
from voiceveil.units import Floats, Ints
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.tracks import Tracks


@dataclass(frozen=True)
class Utterance:
    samples: Floats  # at SPEAK_RATE
    letters: str
    durations: Ints
    energy: Floats


def letters_of(text: str) -> str:
    """Kokoro's letters for a sentence or two."""
    return f"${punctuated_letters(text)}$"


def speak(kokoro: Kokoro, decoder: FullDecoder, text: str, style: Floats, speed: float = 1.0) -> Utterance:
    letters = letters_of(text)
    durations, pitch, energy = kokoro.prosody(letters, style, speed)
    (samples,) = decoder.as_given([Tracks(kokoro.content(letters, durations), pitch, energy, style)])
    return Utterance(samples, letters, durations, energy)
