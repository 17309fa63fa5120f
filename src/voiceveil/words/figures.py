"""Surrogates for numbers, codes and dates: the same shape, with nothing of the original in them."""

import re
import string
from collections.abc import Callable
from random import Random

from voiceveil.speech.lexicon import DIGITS
from voiceveil.speech.readings import in_words
from voiceveil.words.numbers import ORDINALS, symbols_in
from voiceveil.words.pools import PHONES
from voiceveil.words.text import MONTHS, phrase_of

_LETTERS = "BCDFGHJKLMNPRSTVXY"
_RUN = 4  # symbols in a row that count as a part of a number
_SHORTEST_PHONE = 7


def read_out(symbols: str) -> str:
    """A space becomes a comma."""
    groups = (" ".join(DIGITS[int(s)] if s.isdecimal() else s for s in group) for group in symbols.split())
    return ", ".join(groups)


def _part(symbols: str) -> int:
    return min(_RUN, len(symbols) // 2 + 1)


def shares_a_part(one: str, other: str) -> bool:
    size = _part(other)
    return any(other[n : n + size] in one for n in range(len(other) - size + 1))


def passes_luhn(digits: str) -> bool:
    return not sum(sum(divmod(int(digit) * (1 + n % 2), 10)) for n, digit in enumerate(digits[::-1])) % 10


def code(symbols: str, rng: Random) -> str:
    """Digits for digits and letters for letters. It is never a valid card number."""
    new, part = "", _part(symbols)
    for place, old in enumerate(symbols):  # checked as it grows, since a long one would never pass as a whole
        choices = list(string.digits if old.isdecimal() else _LETTERS)
        if place == len(symbols) - 1 and (new + old).isdecimal():
            choices = [s for s in choices if not passes_luhn(new + s)]
        new += rng.choice([s for s in choices if place < part - 1 or (new + s)[-part:] not in symbols] or choices)
    size = 3 if len(new) in (5, 6, 9) else 4
    return read_out(" ".join(re.findall(f".{{1,{size}}}", new)))


def phone(symbols: str, rng: Random) -> str:
    """One that is too short to dial stays as short."""
    if len(symbols) < _SHORTEST_PHONE:
        return code(symbols, rng)
    drawn = [re.sub("#", lambda _: rng.choice(string.digits), form) for form in rng.sample(PHONES * 2, 2 * len(PHONES))]

    def unfitness(number: str) -> tuple[bool, int]:
        digits = number.replace(" ", "")
        return shares_a_part(digits, symbols), abs(len(digits) - len(symbols))

    return read_out(min(drawn, key=unfitness))


def date(said: str, rng: Random) -> str:
    """With the parts that the original has, each of them different."""
    atoms, digits = phrase_of(said), re.sub(r"\D", "", symbols_in(said))

    def other(values: range, write: Callable[[int], str]) -> str:
        return rng.choice([text for text in map(write, values) if text.lower().split()[-1] not in atoms] or ["ten"])

    named, ordinal = set(atoms) & set(MONTHS), any(a in ORDINALS or re.fullmatch(r"\d+\D+", a) for a in atoms)
    day = other(range(1, 21), lambda number: in_words(number, ordinal=True))
    month = other(range(12), lambda number: MONTHS[number].title())
    year = other(range(41, 100), lambda number: in_words(number + (str(number) in digits)))
    year = f"nineteen {year}" if re.search(r"(19|20)\d\d", digits) else year
    if not named and not ordinal:
        return year if len(digits) <= 4 else f"{other(range(1, 13), in_words)}, {other(range(1, 13), in_words)}, {year}"
    start = f"{month} {day}" if named and atoms[0] in named else f"{day} of {month}"
    if len(digits) < (2 if ordinal else 3):
        return start
    return f"{start}, {year}" if ordinal or len(digits) > 4 or not year.startswith("nineteen ") else f"{month} {year}"


def house(symbols: str, rng: Random) -> str:
    size = min(len(symbols), 3) or 1
    numbers = [n for n in range(max(2, 10 ** (size - 1)), 10**size) if n % 100 and not shares_a_part(str(n), symbols)]
    hundreds, rest = divmod(rng.choice(numbers), 100)
    return f"{in_words(hundreds)} {'oh ' * (rest < 10)}{in_words(rest)}" if hundreds else in_words(rest)
