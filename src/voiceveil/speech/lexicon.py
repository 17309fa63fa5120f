"""English pronunciations, from the dictionaries that Kokoro was trained with (the `misaki` package)."""

import json
import re
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import TYPE_CHECKING

from voiceveil.speech.phones import PHONES

if TYPE_CHECKING:
    from voiceveil.speech.speller import Speller

_KOKORO_LETTERS = str.maketrans("ɾʔ", "Tt")
_UNSTRESSED = {"a": ["ɐ", "ˈA"], "an": ["ɐn", "æn"], "the": ["ðə", "ði"], "to": ["tə", "tu", "tʊ"], "i": ["ˌI", "ˈI"]}
_CLITICS = {"'ll": "əl", "'ve": "əv", "'d": "d", "'re": "əɹ", "'": ""}
_VOICELESS = "ptkfθsʃʧ"
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
LONGEST_ABBREVIATION = 4


@cache
def _dictionary() -> tuple[dict[str, list[str]], set[str]]:
    """Pronunciations by lower-case word, and which of those words are proper names too."""
    known: dict[str, list[str]] = {}
    for name in ("us_silver.json", "us_gold.json"):  # gold is the better one, and overrides
        entries: dict[str, list[str]] = {}
        listed = json.loads((files("misaki") / "data" / name).read_bytes())
        for word, entry in sorted(listed.items(), key=lambda item: not item[0].islower()):  # "us" before "US"
            for spelling in [entry["DEFAULT"], *entry.values()] if isinstance(entry, dict) else [entry]:
                if spelling and set(spelling := spelling.translate(_KOKORO_LETTERS)) <= set(PHONES):
                    entries.setdefault(word.lower(), []).append(spelling)
        known |= entries
    return known | _UNSTRESSED, {word.lower() for word in listed if word.istitle()}


def split_words(text: str) -> list[str]:
    """Lower-case words without accents or punctuation."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower().replace("’", "'")))
    return re.findall(r"\w+(?:'\w+)*", plain)


def spoken(written: str) -> list[str]:
    """The words that it takes to read this out, as `split_words` gives them. Digits are read one by one."""
    written = re.sub(r"(?<=\w\w)\.(?=\w\w)", " dot ", written.replace("@", " at ").replace("&", " and "))
    return split_words(re.sub(r"\d", lambda digit: f" {DIGITS[int(digit[0])]} ", written))


def _inflect(stem: str, ending: str) -> str:
    if ending in ("s", "'s"):
        return stem + ("ᵻz" if stem[-1] in "szʃʒʧʤ" else "s" if stem[-1] in _VOICELESS else "z")
    if ending == "ed":
        return stem + ("ᵻd" if stem[-1] in "td" else "t" if stem[-1] in _VOICELESS else "d")
    return stem + {"ing": "ɪŋ", "ly": "li", "ness": "nəs", **_CLITICS}[ending]


def pronounce(word: str) -> list[str]:
    """Every way to say a word from `split_words`, the usual one first; none if the dictionary lacks its stem."""
    known, _ = _dictionary()
    if word in known:
        return list(dict.fromkeys(known[word]))
    for ending in ("'s", *_CLITICS, "s", "ed", "ing", "ly", "ness"):
        if not word.endswith(ending):
            continue
        root = word.removesuffix(ending)
        stems = [root]
        if ending == "s":
            stems += [re.sub("ie$", "y", root), root.removesuffix("e")]
        elif ending in ("ed", "ing"):
            stems = [root + "e", root, re.sub("i$", "y", root), re.sub(r"(.)\1$", r"\1", root)]
        if stem := next((stem for stem in stems if stem in known), None):
            return list(dict.fromkeys(_inflect(spelling, ending) for spelling in known[stem]))
    return []


def is_ordinary(word: str) -> bool:
    """Whether the dictionary knows a word, and not as a proper name."""
    return bool(pronounce(word)) and word not in _dictionary()[1]


@cache
def _speller() -> Speller:
    from voiceveil.speech.speller import Speller  # a process that only plans may never need PyTorch
    from voiceveil.weights import SHIPPED

    return Speller.load(SHIPPED)


@lru_cache(maxsize=100_000)
def sound_out(word: str) -> list[str]:
    """Like `pronounce`, with a guess at what the dictionary lacks. None for other alphabets."""
    if ways := pronounce(word):
        return ways
    stem = word.removesuffix("'s")
    ways = [guess] if (guess := _speller().guess(stem)) else []
    if len(stem) <= LONGEST_ABBREVIATION and re.fullmatch("[a-z]+", stem):
        letters = "".join(pronounce(letter)[-1] for letter in stem)
        ways.insert(len(ways) if set(stem) & set("aeiouy") else 0, letters)
    return ways if stem == word else [_inflect(way, "'s") for way in ways]


def letters_for(written: str) -> str:
    """Kokoro's letters for a word or phrase. A capital alone is the letter's name."""
    ways = (
        sound_out(word)[-1:] if text.rstrip(",.?!") == "A" else sound_out(word)
        for text in written.split()
        for word in spoken(text)
    )
    return " ".join(way[0] for way in ways if way)


def punctuated_letters(written: str) -> str:
    """With the marks that Kokoro takes its melody from."""
    words = ((letters_for(word), word[-1]) for word in written.split())
    return " ".join(letters + mark * (mark in ",.?!") for letters, mark in words if letters)


def sounds(written: str) -> str:
    """Its phones alone."""
    return re.sub("[ˈˌ ]", "", letters_for(written))
