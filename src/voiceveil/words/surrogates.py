"""What is said in place of each identifier.

A surrogate comes from a generator that the key seeds. The original only says how long it should be, and which
near-matches to pass over. Gender comes from the words around a name, which stay anyway, and not from the name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from random import Random

from voiceveil.plan import Channels, Edit, Plan, Plans
from voiceveil.speech.lexicon import pronounce, sounds
from voiceveil.words import figures
from voiceveil.words.likeness import Spellings, alike
from voiceveil.words.numbers import ORDINALS, number_words, symbols_in
from voiceveil.words.pools import DOMAINS, HEADS, STREET_KINDS, Pool, pool
from voiceveil.words.rules import DWELLINGS
from voiceveil.words.text import FILLERS, TITLES, phrase_of, vocabulary

_GENDERS: dict[Pool, frozenset[str]] = {
    "woman": vocabulary("she she's her mother mum mom wife daughter sister aunt auntie niece girlfriend grandmother"),
    "man": vocabulary("he he's him his father dad husband son brother uncle nephew boyfriend grandfather"),
}
_BEFORE, _AFTER = 0.8, 2.5  # seconds in which a word may tell a name's gender
_PHONE_SECONDS = 0.055  # the least that a phone takes in quick, clear speech
_ENDING = re.compile(r"((?:['’]s)?)([^\w]*)$", re.IGNORECASE)
_PEOPLE = ("person", "misc")
_CODES = ("phone", "card", "number", "postcode")
_SHORT_CODE = 4  # digits


def is_secret(edit: Edit) -> bool:
    """Card numbers, and what may be a security code or a PIN. Not even the vault holds them."""
    return edit.kind == "card" or (edit.kind in _CODES and len(symbols_in(edit.text)) <= _SHORT_CODE)


def without_secrets(plans: Plans) -> Plans:
    return {
        lane: replace(plan, edits=[replace(edit, text="") if is_secret(edit) else edit for edit in plan.edits])
        for lane, plan in plans.items()
    }


def outline(plan: Plan) -> Plan:
    """With only the words that `choose` reads."""
    people = (edit for edit in plan.edits if edit.kind in _PEOPLE)
    near = dict.fromkeys(w for edit in people for w in plan.words_between(edit.start - _BEFORE, edit.end + _AFTER))
    return replace(plan, words=sorted(near, key=lambda word: word.middle))


def choose(plans: Mapping[str, Plan], seed: Callable[[str], int]) -> dict[str, Plan]:
    """Draw the missing surrogates of a run's plans, by recording. The order of the plans makes no difference."""
    ordered = dict(sorted(plans.items()))
    chooser = _Chooser(list(ordered.values()), seed)
    return {
        label: replace(
            plan,
            edits=[e if e.surrogate is not None else replace(e, surrogate=chooser(e, label)) for e in plan.edits],
        )
        for label, plan in ordered.items()
    }


def label_of(digest: str, lane: Channels) -> str:
    """Of a plan, for `choose`. It seeds the surrogates that depend on their place."""
    return "/".join(map(str, (digest, *lane)))


def following(edit: Edit, old: Edit, new: str) -> Edit:
    """The edit once `old` has a `new` surrogate: changed if it is of the same thing, or has one of its names."""
    new, names, own = _ENDING.sub("", new), _names(old.text), _names(edit.text)
    if _entity(edit) == _entity(old) if edit.text else bool(edit.surrogate and edit.surrogate == old.surrogate):
        return replace(edit, surrogate=_fitted(new, edit))
    shared = {edit.kind, old.kind} <= set(_PEOPLE) and not set(own).isdisjoint(names)
    if not (shared and edit.surrogate and len(names) == len(new.split())):
        return edit
    words = dict(zip(own, _ENDING.sub("", edit.surrogate).split(), strict=False))
    words |= zip(names, new.split(), strict=True)
    return replace(edit, surrogate=_fitted(" ".join(words[name] for name in own if name in words), edit))


def _fitted(new: str, edit: Edit) -> str:
    """With as many of its words as there is time for, and the ending of what was said."""
    words, ending = new.split(), _ENDING.search(edit.text)
    while len(words) > 1 and sum(map(_length, words)) > int((edit.end - edit.start) / _PHONE_SECONDS):
        words.pop()
    return " ".join(words).rstrip(",") + (ending[1] + ending[2].strip("\"”’')") if ending and words else "")


def _names(said: str) -> list[str]:
    return [name for word in said.split() if (name := "".join(phrase_of(word)))]


def _entity(edit: Edit) -> tuple[str, str]:
    if edit.kind in _CODES:
        return "code", symbols_in(edit.text)
    atoms = [atom for atom in phrase_of(edit.text) if atom not in FILLERS and atom not in ("the", "of")]
    return edit.kind, " ".join(sorted(atoms) if edit.kind == "birth" else atoms)


@lru_cache(100_000)
def _length(written: str) -> int:
    return len(sounds(written))


class _Chooser:
    def __init__(self, plans: Sequence[Plan], seed: Callable[[str], int]) -> None:
        self._seed, self._chosen = seed, dict[tuple[str, str], str]()
        self._roles: dict[str, Counter[Pool]] = defaultdict(Counter)
        self._people, self._used = Spellings(), set[str]()
        edits = [(plan, edit) for plan in plans for edit in plan.edits if edit.text]
        real = Spellings(word for _, edit in edits for word in phrase_of(edit.text))
        self._is_real = cache(lambda entry: bool(real.near(entry.lower())))
        for plan, edit in edits:
            if edit.kind in _PEOPLE:
                for name, role in _roles(plan, edit):
                    self._roles[name][role] += 1
            if edit.surrogate:
                self._recall(edit, _ENDING.sub("", edit.surrogate))
        for name in sorted(self._roles):
            self._name(name)

    def _recall(self, edit: Edit, surrogate: str) -> None:
        self._used.update(surrogate.split())
        if edit.kind not in _PEOPLE:
            self._chosen.setdefault(_entity(edit), surrogate)
        elif len(names := _names(edit.text)) == len(surrogate.split()):
            for name, new in zip(names, surrogate.split(), strict=True):
                self._chosen.setdefault(("name", name), new)
                self._people.add(name)

    def __call__(self, edit: Edit, recording: str) -> str:
        place, entity = f"{recording}/{edit.start:.3f}", _entity(edit)
        room = int((edit.end - edit.start) / _PHONE_SECONDS)
        if not entity[1]:  # a stretch that the user marked by its times, or a number that is no number to us
            new = self._draw("given", "", Random(self._seed(place)), min(room, 6)) if edit.kind in _PEOPLE else ""
        elif edit.kind in _PEOPLE:
            new = " ".join(map(self._name, _names(edit.text)))
        else:
            if entity not in self._chosen:
                # Whoever has the vault could try every short code against a seed that came from it.
                rng = Random(self._seed(place if is_secret(edit) else "/".join(entity)))
                self._chosen[entity] = self._thing(edit, rng)
            new = self._chosen[entity]
        return _fitted(new, edit)

    def _name(self, name: str) -> str:
        if ("name", name) not in self._chosen:
            rng, roles = Random(self._seed(f"name/{name}")), self._roles.get(name, Counter())
            same = [
                o
                for o in self._people.near(name)
                if not (pronounce(name) and pronounce(o)) or sounds(o) == sounds(name)
            ]
            if same:
                new = self._chosen["name", same[0]]
            elif len(name) == 1:
                new = figures.code("A" if name.isdecimal() else name.upper(), rng)
            else:
                gender = max(_GENDERS, key=roles.__getitem__)
                new = self._draw(
                    "family" if roles["family"] or not roles else gender if roles[gender] else "given", name, rng
                )
            self._chosen["name", name] = new
            self._people.add(name)
        return self._chosen["name", name]

    def _draw(self, source: Pool, old: str, rng: Random, length: int = 0) -> str:
        """Never like `old`; then, while the pool lasts, like nothing real in the run, unused, and about as long."""
        length, entries = max(length or _length(old), 4), pool(source)

        def unfitness(entry: str) -> tuple[bool, bool, bool, int]:
            misfit = max(0, abs(_length(entry) - length) - 1)
            near = entry.lower() in old or any(alike(entry.lower(), word) for word in old.split())
            return near, self._is_real(entry), entry in self._used, misfit

        shuffled = sorted(entries, key=lambda entry: rng.expovariate(entries[entry]))  # common ones tend to come first
        self._used.add(
            new := next((e for e in shuffled if not any(unfitness(e))), None) or min(shuffled, key=unfitness)
        )
        return new

    def _thing(self, edit: Edit, rng: Random) -> str:
        atoms, symbols = phrase_of(edit.text), symbols_in(edit.text)
        said = " ".join(atoms)
        match edit.kind:
            case "place":
                listed: list[Pool] = ["state", "country"]
                return self._draw(next((kind for kind in listed if said.title() in pool(kind)), "town"), said, rng)
            case "organization" if said in self._roles:  # the tagger can take "at Novak's" for a firm or a person
                return self._name(said)
            case "organization":
                head = HEADS.get(atoms[-1], "Group") if len(atoms) > 1 else ""
                count = 2 if (length := _length(said) - _length(head)) > 11 else 1
                return f"{' and '.join(self._draw('family', said, rng, length // count) for _ in range(count))} {head}"
            case "address":
                numbers = [atom for atom in atoms if atom.isdecimal() or atom in number_words() or atom == "hundred"]
                number = figures.house(symbols_in(" ".join(numbers)), rng) if numbers else ""
                if atoms[0] in DWELLINGS and len(atoms) <= len(numbers) + 2:
                    return f"{atoms[0]} {number}"
                kind = rng.choice([kind for kind in STREET_KINDS if kind.lower() not in atoms] or STREET_KINDS)
                street = self._draw("family", said, rng, min(8, _length(said) - _length(f"{number} {kind}")))
                return f"{number} {street} {kind}"
            case "email":
                domain = rng.choice([domain for domain in DOMAINS if domain.split()[-1] != atoms[-1]])
                parts: list[Pool] = ["given", "family"] if _length(said) > 28 else ["given"]
                return f"{' dot '.join(self._draw(part, said, rng, 4) for part in parts)} at {domain}".lower()
            case "birth":
                return figures.date(edit.text, rng)
            case "age":
                return "eightieth" if atoms[-1] in ORDINALS or atoms[-1] == "hundredth" else "over eighty"
            case "spelling":
                return ", ".join(self._name(symbols.lower().replace("0", "o") or "".join(atoms)).upper())
        return (figures.phone if edit.kind == "phone" else figures.code)(symbols, rng)


def _roles(plan: Plan, edit: Edit) -> Iterator[tuple[str, Pool]]:
    before = phrase_of(" ".join(word.text for word in plan.words_between(edit.start - _BEFORE, edit.start)))[-1:]
    after = " ".join(word.text for word in plan.words_between(edit.end, edit.end + _AFTER))
    pronouns = [word for word in phrase_of(after) if word in ("she", "she's", "her", "he", "he's", "his")]
    cues = [*(word for word in before if word not in ("her", "him", "his", "he", "she")), *pronouns]
    gender: Pool = next((gender for cue in cues for gender, words in _GENDERS.items() if cue in words), "given")
    for number, name in enumerate(names := _names(edit.text)):
        titled = len(names) == 1 and bool((TITLES | {"surname"}).intersection(before))
        yield name, "family" if number or titled else gender
