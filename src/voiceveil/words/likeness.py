"""Near-spellings: the ways in which a recognizer writes one name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from jellyfish import damerau_levenshtein_distance as distance
from jellyfish import metaphone

_SHORTEST, _LONGEST = 3, 40  # letters. Other words only match exactly.


def _consonants(word: str) -> str:
    """Metaphone, which knows only English spelling, with the clusters that other languages write for "sh" and "ch"."""
    return metaphone(re.sub("szcz|shch|t?sch|sz|cz", "sh", word))


def alike(one: str, other: str) -> bool:
    """For lower-case words."""
    if min(len(one), len(other)) < _SHORTEST:
        return one == other
    longest, apart = max(len(one), len(other)), distance(_consonants(one), _consonants(other))
    return distance(one, other) <= (longest / 2 if not apart else longest / 3 if apart == 1 else longest / 5)


class Spellings:
    """Finds the near-spellings of a word among many, without comparing it to each."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._by_key: dict[str, set[str]] = defaultdict(set)
        for word in words:
            self.add(word)

    def add(self, word: str) -> None:
        for key in _keys(word):
            self._by_key[key].add(word)

    def near(self, word: str) -> list[str]:
        """The nearest first."""
        found = {other for key in _keys(word) for other in self._by_key.get(key, ()) if alike(word, other)}
        return sorted(found, key=lambda other: (distance(word, other), other))


def _keys(word: str) -> set[str]:
    """Its spelling and its consonants, whole and with each one left out."""
    if not _SHORTEST <= len(word) <= _LONGEST:
        return {word}
    forms = word, _consonants(word)
    return {*forms, *(form[:n] + form[n + 1 :] for form in forms if len(form) > _SHORTEST for n in range(len(form)))}
