"""Names of people, places and organizations: what the tagger says, checked against how names are introduced."""

import re
from collections.abc import Iterator

from faker.providers.person.en import Provider as People

from voiceveil.settings import Category
from voiceveil.speech.lexicon import LONGEST_ABBREVIATION, is_ordinary, pronounce
from voiceveil.units import Floats
from voiceveil.words.medical import is_medical, is_medical_talk
from voiceveil.words.numbers import ORDINALS, number_words
from voiceveil.words.text import CALENDAR, FILLERS, FUNCTION_WORDS, KINDS, TITLES, Span, Text, vocabulary

_GIVEN = frozenset(name.lower() for name in People.first_names)
KNOWN_NAMES = _GIVEN | {name.lower() for name in People.last_names}
_SURE, _LIKELY, _POSSIBLE = 0.9, 0.35, 0.1  # the tagger's probabilities
_NOBODY = vocabulary(
    """god lord jesus christ gosh mum mummy mom mommy dad daddy mama mamma papa grandma grandpa granny nan nana aunt
    auntie uncle uni gp tia nhs ecg ekg mri ct icu uti sti std hiv copd ibs bp bmi dna tv id pin atm cvv visa
    mastercard amex internet wifi ok okay"""
)
_JOINING = vocabulary("of and the upon on for")  # inside the name of a place or an organization
_BEFORE_MONTH = vocabulary("in of since last next this until till by from early late mid")
_ANNOUNCED = re.compile(r"\b(surname|name( is|'s))$")
_INTRODUCED = re.compile(r"\b((sur|nick)?name('s| is| was|)|named|called|call me|speaking (to|with)|ask for)$")
_ADDRESSED = re.compile(r"\b(hi|hello|hey|dear|thanks|thank you|bye|morning|afternoon|this is|it's|i'm|i am|that's)$")


def by_name(text: Text, chances: Floats, english: bool) -> Iterator[Span]:
    """From the tagger's probabilities (words, KINDS). A person's name comes word by word up to any punctuation."""
    kinds: list[Category | None] = []
    for place, atom in enumerate(text.atoms):
        follows = kinds[-1] if text.joined(place) else None
        odds = chances[atom.word]
        tagged = KINDS[odds.argmax()] if odds.sum() > _LIKELY else None
        kinds.append(_checked(text, place, tagged, odds, follows) if english else tagged)
    for place in range(len(text) - 2, -1, -1):  # a first part that was taken for a word
        if not kinds[place] and kinds[place + 1] and text.joined(place + 1) and _may_be_name(text, place):
            atom = text.atoms[place]
            given = atom.capital and atom.text in _GIVEN and atom.text not in FUNCTION_WORDS
            kinds[place] = kinds[place + 1] if atom.named or given else None
    first = 0
    while first < len(text):
        stop = first + 1
        if kind := kinds[first]:
            while text.joined(stop) and not (kind == "person" and text.atoms[stop - 1].possessive):
                bridged = kind != "person" and text[stop] in _JOINING and kinds[stop + 1 : stop + 2] == [kind]
                if kinds[stop] != kind and not (bridged and chances[text.atoms[stop].word].sum() > _LIKELY):
                    break
                stop += 1
            yield Span(first, stop, kind)
        first = stop


def may_be_named_month(text: Text, place: int) -> bool:
    """April, May or June, and no date."""
    dated = text[place - 1] in _BEFORE_MONTH or any(
        text[n] in ORDINALS or text[n] in number_words() for n in (place - 1, place + 1)
    )
    return (
        text[place] in ("april", "may", "june")
        and text.atoms[place].capital
        and not dated
        and text.phrase(place, place + 2) not in ("may i", "may we")
    )


def is_nobody(word: str) -> bool:
    return word in _NOBODY or word.removesuffix("s") in _NOBODY


def _may_be_name(text: Text, place: int) -> bool:
    word = text[place]
    unlike = word in FUNCTION_WORDS or word in CALENDAR or re.search("'(t|s|d|m|ll|ve|re|clock)$", word)
    return (
        word.replace("'", "").isalpha()
        and not is_nobody(word)
        and word not in TITLES
        and (not unlike or word in _GIVEN)
    )


def _checked(
    text: Text, place: int, tagged: Category | None, odds: Floats, follows: Category | None
) -> Category | None:
    atom, word = text.atoms[place], text[place]
    if not _may_be_name(text, place) and not (follows and follows == tagged != "person" and word in TITLES):
        return None
    before = " ".join(
        a.text + "'s" * a.possessive for a in text.atoms[max(0, place - 6) : place] if a.text not in FILLERS
    )
    strange, common = not pronounce(word), word in FUNCTION_WORDS or word in CALENDAR
    looks = atom.named or (not common and (strange or (word in KNOWN_NAMES and (atom.capital or not text.cased))))
    titled = before.rpartition(" ")[2] in TITLES and (text.joined(place) or text[place - 1] in FILLERS)
    if titled and (looks or odds[0] > _LIKELY) and len(word) > 1:
        return "person"
    unsure = not text.is_sure(place)
    if unsure and atom.named and tagged == "place" and odds[1] > _SURE:
        return tagged
    if is_medical(text, place) and not (word in KNOWN_NAMES and tagged == "person" and not atom.possessive):
        return "person" if follows == "person" == tagged or _ANNOUNCED.search(before) else None
    if word not in KNOWN_NAMES and odds[:2].sum() < _SURE and not follows and is_medical_talk(text, place):
        return "person" if looks and _ANNOUNCED.search(before) else None
    if common:
        if looks := may_be_named_month(text, place):
            tagged = "person" if _INTRODUCED.search(before) or _ADDRESSED.search(before) else tagged
        return tagged if tagged == "person" and (atom.named or looks or odds[0] > _SURE) else None
    if len(word) == 1 or (atom.upper and len(word) <= 2 and tagged != "place"):
        return tagged if follows or atom.word == text.atoms[min(place + 1, len(text) - 1)].word else None
    if follows and atom.named and not text.atoms[place - 1].possessive:
        return follows
    if follows == "organization" and odds[2] > _POSSIBLE:
        return follows
    if tagged and tagged != "misc":
        doubted = unsure or odds.sum() > _SURE or word in KNOWN_NAMES  # a name that was written as a word
        return tagged if atom.capital or not text.cased or follows or doubted or not is_ordinary(word) else None
    if unsure and (follows == "person" or _ANNOUNCED.search(before) or (strange and len(word) > LONGEST_ABBREVIATION)):
        return "person"
    if looks and (_INTRODUCED.search(before) or (follows == "person" and strange)):
        return "person"
    if looks and _ADDRESSED.search(before) and (word in _GIVEN or (atom.named and not tagged)):
        return "person"
    if (
        atom.named
        and not atom.upper
        and (strange or (not tagged and (word in _GIVEN or follows or odds[:3].sum() > _POSSIBLE)))
    ):
        return follows or (KINDS[odds[:3].argmax()] if odds[:3].sum() > _POSSIBLE else "person")
    return tagged or ("organization" if _opens_a_title(text, place) else None)


def _opens_a_title(text: Text, place: int) -> bool:
    """Two capitalized words within a sentence, unless they only announce a number, as "Security Code" does."""
    announces = text[place + 2] in number_words() or text[place + 2].isdecimal()
    if announces or not text.joined(place + 1) or text[place + 1] in TITLES or is_medical(text, place + 1):
        return False
    return all(atom.named and not atom.upper for atom in text.atoms[place : place + 2])
