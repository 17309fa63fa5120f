"""A transcript as the rules read it: plain lower-case atoms that each know their word."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from voiceveil.plan import Word
from voiceveil.settings import Category

Phrase = tuple[str, ...]  # of atoms
KINDS: tuple[Category, ...] = ("person", "place", "organization", "misc")  # of names, as a tagger tells them


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


FILLERS = vocabulary("um uh er erm em ah eh mm mmm hm mhm uhm huh yeah yep yes yup okay ok right sorry aha")
TITLES = vocabulary(
    "mr mrs ms miss mister missus madam dr doctor professor prof nurse sir dame officer reverend sergeant constable"
)
MONTHS = re.findall(r"\w+", "january february march april may june july august september october november december")
CALENDAR = vocabulary("monday tuesday wednesday thursday friday saturday sunday christmas easter") | set(MONTHS)
FUNCTION_WORDS = FILLERS | vocabulary(
    """a about above actually after again ago all almost along already also although always am an and another any
    anything are around as at away back be because been before being between both but by bye can can't cannot come could
    did didn't do does doesn't doing don't down during each either else even ever every fine for from get go going good
    got great had has have having he he's hello her here hey hi him his how i i'd i'll i'm i've if in into is isn't it
    it's its just know let like many may maybe me might more most much must my near need never next no nor not now of
    off oh on once only or other our out over own please quite really said same she she's should since so some something
    still such sure than thank thanks that that's the their them then there there's these they they're this those
    though through till to today too under until up us very was wasn't we we're well were what what's when where which
    while who whole why will with without would you you're your"""
)
_ATOM = re.compile(
    r"\d+(?:st|nd|rd|th)?(?![a-z])|\d+|[^\W\d_]+(?:'[^\W\d_]+)*|[@$£€%]|(?<=\w\w)\.(?=\w\w)", re.IGNORECASE
)
_DRAWN_OUT = re.compile("^([oau]+h+|[uhe]+m+|e+r+m*)$")
_SIGNS = {"@": "at", ".": "dot"}


@dataclass(frozen=True)
class Atom:
    """A run of letters or of digits. "Anne-Marie's" has two, and "jo@example.com" five."""

    text: str  # lower case, without accents or a possessive
    word: int
    capital: bool  # it begins with one, in a text whose case means something
    upper: bool  # likewise, all through
    opens: bool  # a sentence
    after: str  # the punctuation that follows
    possessive: bool

    @property
    def named(self) -> bool:
        """Whether its case marks it as a name."""
        return self.capital and not self.opens and self.text not in CALENDAR and self.text.split("'")[0] != "i"


@dataclass(frozen=True)
class Span:
    """Atoms `first` to `stop` are an identifier."""

    first: int
    stop: int
    category: Category


def plain(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.replace("’", "'")))


def is_cased(words: Sequence[str]) -> bool:
    """Not if all is in lower, upper or title case."""
    initials = {next((letter.isupper() for letter in word if letter.isalpha()), None) for word in words}
    return {True, False} <= initials


def atoms_of(words: Sequence[str]) -> list[Atom]:
    atoms, cased, opens = list[Atom](), is_cased(words), True
    for number, written in enumerate(map(plain, words)):
        if not (found := list(_ATOM.finditer(written))) and atoms:  # punctuation that stands alone
            atoms[-1], opens = (
                replace(atoms[-1], after=atoms[-1].after + written),
                opens or bool(set(written) & set(".?!")),
            )
        for match in found:
            text, after = match[0].lower(), written[match.end() :] if match is found[-1] else ""
            possessive = text.endswith("'s") and text not in FUNCTION_WORDS and text != "let's"
            text = text.removesuffix("'s") if possessive else _SIGNS.get(text, text)
            text = _DRAWN_OUT.sub(lambda found: re.sub(r"(.)\1+", r"\1", found[0]), text)
            after = after.replace(".", "") if text in TITLES or text == "st" else after
            capital, upper = cased and match[0][0].isupper(), cased and match[0].removesuffix("'s").isupper()
            atoms.append(Atom(text, number, capital, upper, opens, after, possessive))
            opens = bool(set(after) & set(".?!"))
    return atoms


def phrase_of(written: str) -> Phrase:
    return tuple(atom.text for atom in atoms_of(written.split()))


class Text:
    def __init__(self, words: Sequence[Word]) -> None:
        self.words, self.atoms = words, atoms_of([word.text for word in words])
        self.cased = is_cased([word.text for word in words])

    def __len__(self) -> int:
        return len(self.atoms)

    def __getitem__(self, place: int) -> str:
        """Empty beyond either end."""
        return self.atoms[place].text if 0 <= place < len(self.atoms) else ""

    def phrase(self, first: int, stop: int) -> str:
        return " ".join(atom.text for atom in self.atoms[max(0, first) : max(0, stop)])

    def is_sure(self, place: int) -> bool:
        return self.words[self.atoms[place].word].sure

    def joined(self, place: int) -> bool:
        """Whether an atom follows the one before it with no punctuation."""
        return 0 < place < len(self.atoms) and not self.atoms[place - 1].after.strip("-")
