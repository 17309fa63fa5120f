"""English pronunciations, from the dictionaries that Kokoro was trained with (the `misaki` package)."""

import json
import re
import unicodedata
from functools import cache
from importlib.resources import files

from voiceveil.voice.phones import PHONES

_KOKORO_LETTERS = str.maketrans("ɾʔ", "Tt")
_UNSTRESSED = {"a": ["ɐ", "ˈA"], "an": ["ɐn", "æn"], "the": ["ðə", "ði"], "to": ["tə", "tu", "tʊ"], "i": ["ˌI", "ˈI"]}
_CLITICS = {"'ll": "əl", "'ve": "əv", "'d": "d", "'re": "əɹ", "'": ""}
_VOICELESS = "ptkfθsʃʧ"


@cache
def _dictionary() -> dict[str, list[str]]:
    known: dict[str, list[str]] = {}
    for name in ("us_silver.json", "us_gold.json"):  # gold is the better one, and overrides
        entries: dict[str, list[str]] = {}
        listed = json.loads((files("misaki") / "data" / name).read_bytes())
        for word, entry in sorted(listed.items(), key=lambda item: not item[0].islower()):  # "us" before "US"
            for spelling in [entry["DEFAULT"], *entry.values()] if isinstance(entry, dict) else [entry]:
                if spelling and set(spelling := spelling.translate(_KOKORO_LETTERS)) <= set(PHONES):
                    entries.setdefault(word.lower(), []).append(spelling)
        known |= entries
    return known | _UNSTRESSED


def split_words(text: str) -> list[str]:
    """Lower-case words without accents or punctuation."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower().replace("’", "'")))
    return re.findall(r"\w+(?:'\w+)*", plain)


def _inflect(stem: str, ending: str) -> str:
    if ending in ("s", "'s"):
        return stem + ("ᵻz" if stem[-1] in "szʃʒʧʤ" else "s" if stem[-1] in _VOICELESS else "z")
    if ending == "ed":
        return stem + ("ᵻd" if stem[-1] in "td" else "t" if stem[-1] in _VOICELESS else "d")
    return stem + {"ing": "ɪŋ", "ly": "li", "ness": "nəs", **_CLITICS}[ending]


def pronounce(word: str) -> list[str]:
    """Every way to say a word from `split_words`, the usual one first; none if the dictionary lacks its stem."""
    known = _dictionary()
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
