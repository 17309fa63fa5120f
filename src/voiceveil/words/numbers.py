"""Numbers and letters as they are read out: "oh seven, double four", "K T four eight", "nineteen eighty-two"."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from unicode_rbnf import RbnfEngine

from voiceveil.errors import UsageError
from voiceveil.speech.lexicon import DIGITS
from voiceveil.speech.readings import in_words
from voiceveil.words.text import FILLERS, Atom, atoms_of, plain, vocabulary

REPEATS = {"double": 2, "triple": 3, "treble": 3}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6}
_ZEROS = vocabulary("oh o nought naught nil")
_PLURALS = {f"{name}{'e' * (name == 'six')}s": str(digit) for digit, name in enumerate(DIGITS)}
_SOUND_ALIKE = {"to": "2", "too": "2", "for": "4", "fore": "4", "won": "1", "ate": "8"}  # inside a run only
_RADIO = vocabulary(
    """alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa quebec
    romeo sierra tango uniform victor whiskey whisky xray yankee zulu zed zee"""
)
_BRIDGES = FILLERS | vocabulary("dash hyphen slash stroke space dot then and capital apostrophe")
_LONGEST_BRIDGE = 4


ORDINALS = {in_words(number, ordinal=True): number for number in (*range(1, 21), *range(30, 100, 10))}


@cache
def number_words(language: str = "en") -> dict[str, int]:
    """Those for 0 to 99 that are one word, in English and in this language."""
    if language not in RbnfEngine.get_supported_languages():
        raise UsageError(f"numbers cannot be found in the language {language}; use --words keep")
    engines = map(RbnfEngine.for_language, (language, "en"))
    names = ((engine.format_number(number).text, number) for engine in engines for number in range(100))
    return {plain(name).replace("\xad", ""): number for name, number in names if not set(name) & set(" -")}


@dataclass(frozen=True)
class Group:
    """Atoms `first` to `stop`, which say one number or letter, or a few written together."""

    first: int
    stop: int
    symbols: str  # digits, or capital letters
    scaled: bool = False  # said with "hundred" or "thousand"


def groups_of(atoms: list[Atom], numbers: Mapping[str, int]) -> Iterator[Group]:
    place = 0
    while place < len(atoms):
        if group := _group(atoms, place, numbers):
            yield group
        place = group.stop if group else place + 1


def runs_of(atoms: list[Atom], numbers: Mapping[str, int]) -> Iterator[list[Group]]:
    """Groups in a row, over any "um", "dash" or "mm-hm" between them."""
    run: list[Group] = []
    for group in groups_of(atoms, numbers):
        between = [atom.text for atom in atoms[run[-1].stop : group.first]] if run else []
        lone = len(between) == 1 and len(run[-1].symbols) == len(group.symbols) == 1
        digits = len(run) > 1 and re.fullmatch(r"(\d)\1* (\d)\2*", f"{run[-1].symbols} {group.symbols}")
        if len(between) == 1 and between[0] in _SOUND_ALIKE and (digits or _is_halved_code(run, group)):
            run.append(Group(group.first - 1, group.first, _SOUND_ALIKE[between[0]]))
        elif lone and between[0] == "for" and run[-1].symbols == atoms[group.first].text[0].upper():
            run[-1] = Group(run[-1].first, group.stop, group.symbols)  # "B for Bravo"
            continue
        elif len(between) > _LONGEST_BRIDGE or not _BRIDGES.issuperset(between):
            yield run
            run = []
        run.append(group)
    if run:
        yield run


def _is_halved_code(run: list[Group], group: Group) -> bool:
    """Such as a postcode that was written "CF14 to NW"."""
    opening = "".join(part.symbols for part in run[-4:])
    return bool(re.search(r"[A-Z]\d+$", opening) and re.fullmatch("[A-Z]{2}|[B-HJ-Z]", group.symbols))


def symbols_in(phrase: str) -> str:
    """The digits and letters that a phrase reads out."""
    atoms = atoms_of(["said", *phrase.split(), "It"])[1:-1]
    return "".join(group.symbols for run in runs_of(atoms, number_words()) for group in run)


def _group(atoms: list[Atom], first: int, numbers: Mapping[str, int]) -> Group | None:
    atom = atoms[first]
    following = atoms[first + 1].text if first + 1 < len(atoms) else ""
    if atom.text in REPEATS and following and following not in REPEATS:
        repeated = _group(atoms, first + 1, numbers)
        return repeated and Group(
            first, repeated.stop, repeated.symbols[0] * (REPEATS[atom.text] - 1) + repeated.symbols
        )
    if atom.text.isdecimal():
        return Group(first, first + 1, re.sub(r"\d", lambda digit: str(int(digit[0])), atom.text))
    if atom.text in numbers or atom.text in _SCALES or (atom.text == "a" and following in _SCALES):
        return _cardinal(atoms, first, numbers)
    if atom.text in _PLURALS and first and atoms[first - 1].text in DIGITS:  # an abrupt end is often heard as an "s"
        return Group(first, first + 1, _PLURALS[atom.text])
    if atom.text in _ZEROS:
        return Group(first, first + 1, "0")
    if atom.text in _RADIO:
        return Group(first, first + 1, atom.text[0].upper())
    letters = re.fullmatch("[a-z]{1,4}" if atom.upper else "[a-z]|[b-df-hj-np-tv-xz]{2}", atom.text)
    filler = atom.text in FILLERS and not (atom.upper and len(atom.text) == 2)
    if letters and atom.text not in ("ok", "mg", "ml", "pm") and not filler:
        return Group(first, first + 1, atom.text.upper())
    return None


def _cardinal(atoms: list[Atom], first: int, numbers: Mapping[str, int]) -> Group:
    """The longest well-formed number that begins here."""
    total, part, room, scaled, stop = 0, 0, 100, False, first  # `room`: a further number has to be below this
    for place in range(first, min(first + 16, len(atoms))):
        text = atoms[place].text
        if place > first and atoms[place - 1].after.strip("-"):
            break
        if (text == "a" and place == first) or (text == "and" and scaled and room == 100):
            continue
        if text in _SCALES and part < _SCALES[text]:
            value, room, scaled = (part or 1) * _SCALES[text], 100, True
            total, part = (total, value) if text == "hundred" else (total + value, 0)
        elif numbers.get(text, room) < room and (numbers[text] or place == first):
            part, room = part + numbers[text], 10 if numbers[text] >= 20 and not numbers[text] % 10 else 0
        else:
            break
        stop = place + 1
    return Group(first, stop, str(total + part), scaled)
