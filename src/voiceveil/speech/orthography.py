"""Pronunciations in languages other than English, by the rules in `orthography.toml`."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

from unicode_rbnf import RbnfEngine

from voiceveil.speech.phones import LETTERS

_WRITTEN = {"V": "[aeiouyáàâãäéèêëíìîïóòôõöúùûüœ]", "C": "[bcçdfghjklmnñpqrsßtvwxz]"}
_VOWELS = "aeiouyAIOWYæɑɐɔəɛɜɪʊøœ"
_SPOKEN = {"V": f"[{_VOWELS}]", "C": f"[^{_VOWELS}]"}
_HELD = ("V", r"\g<0>\g<0>")  # each letter takes a frame at least, and in one alone a vowel is lost
_WEAK = 3  # written letters. A word of one syllable that is no longer goes unstressed.
_LONGEST_NUMBER = 9  # digits; more are read one by one


def _expanded(pattern: str, classes: dict[str, str]) -> str:
    return re.sub(r"\[[^]]*\]|[VC]", lambda found: classes.get(found[0], found[0]), pattern)


class Orthography:
    def __init__(self, language: str) -> None:
        table = tomllib.loads(files(__package__).joinpath("orthography.toml").read_text("utf-8"))[language]
        patterns, _, self._letters = zip(*(rule.rpartition("=") for rule in table["rules"].split()), strict=True)
        self._rules = re.compile("|".join(f"({_expanded(pattern, _WRITTEN)})" for pattern in patterns))
        self._after = [(_expanded(pattern, _SPOKEN), letters) for pattern, letters in [*table.get("after", []), _HELD]]
        self._links = table.get("links", {})
        self._stress = [re.compile(_expanded(pattern, _SPOKEN)) for pattern in table["stress"]]
        self._numbers = RbnfEngine.for_language(language)

    def words(self, written: str) -> list[str]:
        """Those that it takes to read this out, in lower case."""
        plain = re.sub(r"(?<=\d)[.,](?=\d{3}\b)", "", unicodedata.normalize("NFC", written).lower().replace("’", "'"))
        return re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)*", re.sub(r"\d+", self._in_words, plain).replace("\xad", ""))

    def _in_words(self, digits: re.Match[str]) -> str:
        whole = len(digits[0]) <= _LONGEST_NUMBER and int(digits[0][0])
        parts = [digits[0]] if whole else list(digits[0])
        return f" {' '.join(self._numbers.format_number(int(part)).text.lower() for part in parts)} "

    def ways(self, word: str) -> list[str]:
        """How one of `words` is said, with a letter doubled for each further frame that it needs."""
        said = self._rules.sub(lambda found: self._letters[(found.lastindex or 0) - 1], word).replace("'", "")
        if "ˈ" not in said and (len(word) > _WEAK or len(re.findall(_SPOKEN["V"], said)) > 1):
            vowel = next(filter(None, (pattern.search(said) for pattern in self._stress)), None)
            said = f"{said[: vowel.start()]}ˈ{said[vowel.start() :]}" if vowel else said
        for pattern, letters in self._after:
            said = re.sub(pattern, letters, said)
        linked = [said + self._links[word[-1]]] if word[-1] in self._links else []
        return [said, *linked] if said and set(said) <= set(LETTERS) else []


orthography = cache(Orthography)
