"""Names of people, places and organizations: what the tagger says, checked against how names are introduced."""

import re
from collections.abc import Iterator

from faker.providers.person.en import Provider as People

from voiceveil.settings import Category
from voiceveil.units import Floats
from voiceveil.voice.lexicon import is_ordinary, pronounce
from voiceveil.words.medical import is_medical
from voiceveil.words.tagger import KINDS
from voiceveil.words.text import CALENDAR, FILLERS, FUNCTION_WORDS, TITLES, Span, Text, vocabulary

_GIVEN = frozenset(name.lower() for name in People.first_names)
_KNOWN = _GIVEN | {name.lower() for name in People.last_names}
_LIKELY, _POSSIBLE = 0.5, 0.1  # the tagger's probabilities
_NOBODY = vocabulary(
    """god lord jesus christ gosh mum mummy mom mommy dad daddy mama mamma papa grandma grandpa granny nan nana aunt
    auntie uncle gp gps nhs ecg ekg mri ct icu uti sti std hiv copd ibs bp bmi dna tv id pin atm cvv visa mastercard
    amex internet wifi ok okay"""
)
_JOINING = vocabulary("of and the upon on for")  # inside the name of a place or an organization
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
    for place in range(len(text) - 2, -1, -1):  # a first name that was taken for a word
        if not kinds[place] and kinds[place + 1] == "person" and text.joined(place + 1) and _may_be_name(text, place):
            atom = text.atoms[place]
            kinds[place] = "person" if atom.named or (atom.capital and atom.text in _GIVEN) else None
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


def _may_be_name(text: Text, place: int) -> bool:
    word = text[place]
    unlike = word in FUNCTION_WORDS or word in CALENDAR or "'" in word[2:]
    return (
        word.replace("'", "").isalpha()
        and word not in _NOBODY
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
    looks = atom.named or (not common and (strange or (word in _KNOWN and (atom.capital or not text.cased))))
    titled = before.rpartition(" ")[2] in TITLES and (text.joined(place) or text[place - 1] in FILLERS)
    if titled and (looks or odds[0] > _LIKELY) and len(word) > 1:
        return "person"
    if is_medical(text, place) and not (word in _KNOWN and tagged == "person" and not atom.possessive):
        return "person" if follows == "person" == tagged or re.search(r"name( is|'s)$", before) else None
    if common:
        return tagged if tagged == "person" and (atom.named or odds[0] > 0.9) else None
    if len(word) == 1 or (atom.upper and len(word) <= 2 and tagged != "place"):
        return tagged if follows or atom.word == text.atoms[min(place + 1, len(text) - 1)].word else None
    if tagged and tagged != "misc":
        return tagged if atom.capital or not text.cased or follows or not is_ordinary(word) else None
    if looks and (_INTRODUCED.search(before) or (follows == "person" and (atom.named or strange))):
        return "person"
    if looks and _ADDRESSED.search(before) and (word in _GIVEN or (atom.named and not tagged)):
        return "person"
    if (
        atom.named
        and not atom.upper
        and (strange or (not tagged and (word in _GIVEN or follows or odds[:3].sum() > _POSSIBLE)))
    ):
        return follows or (KINDS[odds[:3].argmax()] if odds[:3].sum() > _POSSIBLE else "person")
    return tagged
