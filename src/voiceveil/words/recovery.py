"""Whether an identifier can be recovered from what a listener heard. A part is as bad as the whole."""

from itertools import pairwise

from jellyfish import metaphone

from voiceveil.speech.lexicon import sounds
from voiceveil.speech.readings import pieces_of
from voiceveil.words.likeness import alike
from voiceveil.words.numbers import ORDINALS, number_words, symbols_in
from voiceveil.words.rules import STREETS
from voiceveil.words.text import FUNCTION_WORDS, MONTHS, phrase_of, vocabulary

READ_OUT = ("phone", "card", "number", "postcode", "spelling")
# Words that say what kind of thing it is, and the one domain that all surrogates share.
_GENERIC = (
    FUNCTION_WORDS
    | STREETS
    | vocabulary(
        """dot com org net co uk de underscore dash example drive way flat apartment unit hundred thousand saint county
    north south"""
    )
)


def recovered(category: str, said: str, heard: str, rest: str) -> bool:
    """Four symbols in a row, a day with its month, a year, or a word of a name that the `rest` of the text lacks."""
    atoms, symbols, words, others = phrase_of(said), symbols_in(said), readings_of(heard), phrase_of(rest)
    size = min(4, len(symbols))
    in_a_row = size > 1 and any(symbols[n : n + size] in symbols_in(heard) for n in range(len(symbols) - size + 1))
    if category in READ_OUT or category == "age":
        return in_a_row
    if category == "birth":
        day = [atom for atom in atoms if atom in MONTHS or atom in ORDINALS]
        return (size == 4 and in_a_row) or (len(day) > 1 and set(day) <= set(words))
    parts = [a for a in atoms if len(a) > 1 and a not in _GENERIC and a not in others and a not in number_words()]
    return any(same_word(part, word) for part in parts for word in words if word not in others)


def readings_of(heard: str) -> list[str]:
    """With figures in all their readings, and each pair of words also as one."""
    readings = [reading for word in heard.split() for piece in pieces_of(word) for reading in piece.readings]
    return [*phrase_of(" ".join([heard, *readings])), *map("".join, pairwise(phrase_of(heard)))]


def same_word(one: str, other: str) -> bool:
    return one == other or sounds(one) == sounds(other) or (metaphone(one) == metaphone(other) and alike(one, other))
