"""Identifiers that are known by their spoken form and by what was said before them.

Nothing here asks for a checksum or an exact length: a number with a digit misheard is still someone's number.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from voiceveil.settings import Category
from voiceveil.speech.lexicon import is_ordinary, pronounce
from voiceveil.words.medical import is_medical
from voiceveil.words.numbers import ORDINALS, REPEATS, Group, groups_of, runs_of
from voiceveil.words.text import FILLERS, FUNCTION_WORDS, MONTHS, Span, Text, vocabulary

_CUES: dict[Category, str] = {
    "card": r"card|visa|mastercard|amex|security (code|number)|c ?v ?[vc]|pin|passcode|digits|long number|expir\w+",
    "postcode": r"post ?code|postal code|zip",
    "phone": r"(tele)?phone( number)?|mobile( number)?|cell|landline|fax|contact number|extension|(me|him|her|us) on",
    "birth": r"born|birth|birthday|birthdate|d ?o ?b",
    "address": r"address|live[sd]? (at|on|in)|living at",
    "spelling": r"spel(l|t|led|ling)|(sur)?name|initials",
    "number": r"number|account|reference|ref|record|policy|member(ship)?|i ?d|code|passport|licen[cs]e|registration|"
    r"plate|serial|claim|case|order|booking|invoice|ticket|badge|social security|insurance|ending|ends in|n ?h ?s",
}
_CUE = re.compile("|".join(rf"\b(?P<{category}>{pattern})\b" for category, pattern in _CUES.items()))
_CUE_REACH, _BIRTH_REACH = 14, 40  # atoms
_BABY = re.compile(r"\b(bab(y|ies)|newborn|twins?|son|daughter|child|little (boy|girl)|delivered|arrived|came along)\b")
UNITS = vocabulary(
    """second seconds minute minutes hour hours day days week weeks month months year years night nights time times am
    pm o'clock percent per % degree degrees dollar dollars pound pounds quid bucks euro euros cent cents pence grand mg
    ml milligram milligrams microgram micrograms gram grams kilo kilos kilograms litre litres liter liters millilitres
    milliliters units tablet tablets pills puffs drops stone foot feet inch inches metre metres meter meters mile miles
    kilometres kilometers people calories steps cigarettes pints glasses beats"""
)
_BEFORE_QUANTITY = vocabulary("about around roughly nearly almost like maybe between over under $ £ € cost costs paid")
_BEFORE_TIME = vocabulary("at by until till from to before after for since")
_EMERGENCY = vocabulary("999 911 111 112 000 101")
_POSTCODE = re.compile(r"[A-Z]{1,2}\d[A-Z\d]?\d[A-Z]{2}|[A-Z]\d[A-Z]\d[A-Z]\d")
_YEAR = re.compile(r"1[5-9]\d\d|20[0-4]\d")
STREETS = vocabulary(
    "street st road rd avenue ave lane boulevard crescent terrace gardens mews parkway highway square esplanade quay"
)
_LIKELY_STREETS = vocabulary("court row hill grove parade wharf yard vale gate meadow plaza dene croft mead pike wynd")
_VAGUE_STREETS = _LIKELY_STREETS | vocabulary(
    """drive way close place park walk green view rise circle trail house mansions tower buildings estate heights
    cottage cottages farm loop chase bank approach"""
)
_ARTICLES = vocabulary("a an the this that my our his her their your")
DWELLINGS = vocabulary("flat apartment apt suite unit box plot")
_MONTHS = vocabulary("jan feb apr aug sept oct nov dec").union(MONTHS)
_ENDINGS = vocabulary(
    "com org net edu gov co uk ac io de ca au ie info nhs us fr nz me biz eu in nl es it ch app mail online"
)
_JOINERS = vocabulary("dot underscore dash hyphen")
_BEFORE_AGE = re.compile(
    r"\b(aged?|old|he's|she's|i'm|am|is|was|be|being|turn(s|ed|ing)?|at|who's|nearly|now|lived to)$"
)
_BEFORE_OTHER = re.compile(
    r"(\b(in|since|from|the|a|number|room|page|line|bus|route|paid|got|(summer|winter|class|end) of)|[$£€])$"
)
_MEASURED = re.compile(
    r"\b(temperature|fever|pulse|weigh\w*|pressure|rate|score\w*|sat\w*|oxygen|sugar|cost\w*|bill)\b"
)
_OLDEST = 89


def by_rule(text: Text, numbers: Mapping[str, int]) -> Iterator[Span]:
    """The most specific first."""
    groups = list(groups_of(text.atoms, numbers))
    digits = {place: group for group in groups if group.symbols.isdigit() for place in range(group.first, group.stop)}
    yield from _emails(text, digits)
    yield from _dates(text, digits)
    yield from _addresses(text, digits)
    yield from _ages(text, groups)
    for run in runs_of(text.atoms, numbers):
        if (run := _trimmed(text, run)) and (category := _kind(text, run)):
            yield Span(run[0].first, run[-1].stop, category)


def _cue(text: Text, place: int) -> Category | None:
    """What was asked for or announced last. "Number" says less than the word before it."""
    found: list = [match.lastgroup for match in _CUE.finditer(text.phrase(place - _CUE_REACH, place))]
    return next((category for category in reversed(found) if category != "number"), found[-1] if found else None)


def _trimmed(text: Text, run: list[Group]) -> list[Group]:
    """Without an "I" or "a" that only happens to stand beside it, or an amount that follows it after a comma."""

    def stray(group: Group, neighbour: Group) -> bool:
        atom, spelled = text.atoms[group.first], neighbour.symbols.isalpha() and len(neighbour.symbols) == 1
        if group.stop - group.first > 1 or atom.text not in ("i", "a"):
            return False
        if atom.word == text.atoms[neighbour.first].word or (atom.text == "a" and atom.upper and not atom.opens):
            return False
        apart = max(group.first, neighbour.first) > min(group.stop, neighbour.stop)
        return apart or not spelled or (text.cased and group is run[-1] and not atom.after and text[group.stop] != "")

    if len(run) > 2 and text[run[-1].stop] in UNITS and text.joined(run[-1].stop) and not text.joined(run[-1].first):
        run = run[:-1]
    while len(run) > 1 and stray(run[-1], run[-2]):
        run = run[:-1]
    while len(run) > 1 and stray(run[0], run[1]):
        run = run[1:]
    return run


def _kind(text: Text, run: list[Group]) -> Category | None:
    symbols, cue = "".join(group.symbols for group in run), _cue(text, run[0].first)
    letters, digits = re.sub(r"\d", "", symbols), re.sub(r"\D", "", symbols)
    if not any(text[g.first] not in ("o", "oh") and g.symbols.isdigit() for g in run):  # "O" is a letter here
        singles = [text[group.first] for group in run if group.stop - group.first > 1 or len(group.symbols) == 1]
        least = 3 if cue == "spelling" else 4
        spelled = len(symbols) >= least and len(singles) > 1 and len(set(singles) - {"i", "a", "oh"}) > 1
        return "spelling" if spelled else None
    if letters:
        if _POSTCODE.fullmatch(symbols) or (cue == "postcode" and len(symbols) <= 8):
            return "postcode"
        if (
            set(letters) - set("AI")
            and len(symbols) >= (3 if cue == "number" else 4)
            and text[run[-1].stop] not in UNITS
        ):
            return "number"
    numeric = [group for group in run if group.symbols.isdigit()]
    if len(digits) < 3 or (digits in _EMERGENCY and cue != "card") or _is_quantity(text, numeric, digits, cue):
        return None
    if cue in ("card", "phone", "postcode", "number") or (cue == "birth" and len(digits) <= 8):
        return cue
    if len(digits) >= 13:
        return "card"
    return "phone" if len(digits) in (7, 10, 11) else "number"


def _is_quantity(text: Text, run: list[Group], digits: str, cue: Category | None) -> bool:
    """Plainly an amount, a time or a year."""
    first, stop = run[0].first, run[-1].stop
    singles = sum(len(g.symbols) for g in run if len(g.symbols) == 1 or text[g.first] in REPEATS)  # read one by one
    parted = any(text[place] in ("and", "then") for a, b in pairwise(run) for place in range(a.stop, b.first))
    if (
        len(digits) >= 7
        and len(run) > 2
        and not all(_YEAR.fullmatch(digits[n : n + 4]) for n in range(0, len(digits), 4))
    ):
        return singles < 4 and text[stop] in UNITS
    if (
        (text[stop] in UNITS and text.joined(stop))
        or text[first - 1] in ("$", "£", "€")
        or text.phrase(stop, stop + 2) in ("a m", "p m")
    ):
        return singles < 5
    year = all(_YEAR.fullmatch(digits[n : n + 4]) for n in range(0, len(digits), 4)) and singles < 3
    if cue == "birth":
        return len(digits) < 4
    asked = cue in ("card", "phone", "postcode", "number")
    if year:
        return not asked or text[first - 1] in _BEFORE_TIME | {"in", "of"} or text[first - 1] in MONTHS
    if singles >= 3:
        values = [int(digit) for digit in digits]
        steps = {b - a for a, b in pairwise(values)}
        return len(digits) == 3 and not asked and (steps <= {0, 1} or parted or text[first] in ("oh", "o"))
    if text[first - 1] in _BEFORE_QUANTITY and len(digits) <= 6 and len(run) <= 2:
        return True
    clock = len(run) == 2 and int(run[0].symbols) <= 24 and len(run[1].symbols) == 2 and int(run[1].symbols) < 60
    if clock and (text[first - 1] in _BEFORE_TIME or (not asked and digits[-1] in "05")):
        return True
    if len(run) == 1 and run[0].scaled:
        return not (asked and _CUE.search(text.phrase(first - 4, first))) or digits.endswith("00")
    if asked:
        return len(digits) == 3 and not _CUE.search(text.phrase(first - 6, first))
    stutter = len({group.symbols for group in run}) == 1 < len(run)
    return len(digits) < 4 or parted or stutter or all(group.symbols.endswith("0") for group in run)


def _dates(text: Text, digits: Mapping[int, Group]) -> Iterator[Span]:
    """Any whole date, and a part of one where birth was mentioned. A recent one is an appointment, or a child's."""

    def dated(place: int) -> bool:
        return place in digits or text[place] in ORDINALS or text[place] in _MONTHS or text[place][:1].isdigit()

    first = 0
    while first < len(text):
        stop = place = first
        while place - stop <= 4 and (
            dated(place) or (stop > first and text[place] in FILLERS | {"of", "the", "and", "in", "on"})
        ):
            place += 1
            stop = place if dated(place - 1) else stop
        while first < stop and text[first] == "oh" and text.atoms[first].after:
            first += 1
        parts = [text[place] for place in range(first, stop)]
        said = "".join(group.symbols for group in dict.fromkeys(digits[n] for n in range(first, stop) if n in digits))
        month, day = bool(_MONTHS.intersection(parts)), any(p in ORDINALS or re.fullmatch(r"\d+\D+", p) for p in parts)
        asked = bool(parts) and re.search(rf"\b({_CUES['birth']})\b", text.phrase(first - _BIRTH_REACH, stop + 5))
        year = len(said) == 2 and text.phrase(first - 2, first) == "born in"
        recent = re.search(r"20[23]\d$", said) and not _BABY.search(text.phrase(first - _CUE_REACH, first))
        numbered = sum(part in ORDINALS for part in parts) == 2 and "of" in parts  # "the third of the ninth"
        whole = (month or numbered) and len(said) >= (2 if day else 5) and not recent
        if whole or (asked and ((month and (day or said)) or (day and len(said) > 1) or _YEAR.fullmatch(said) or year)):
            yield Span(first, stop, "birth")
        first = max(stop, first + 1)


def _addresses(text: Text, digits: Mapping[int, Group]) -> Iterator[Span]:
    def number_before(place: int) -> int:
        """Where a house number such as "twelve B" or "flat four, ten" begins, if one ends here."""
        first = place
        for before in range(place - 1, max(-1, place - 12), -1):
            if before in digits or (text[before] in DWELLINGS | {"number"} and first < place):
                first = before
            elif text[before] not in FILLERS and not (len(text[before]) == 1 and before - 1 in digits):
                break
        return first

    for place, atom in enumerate(text.atoms):
        asked = place in digits or atom.text in STREETS | _VAGUE_STREETS
        asked = asked and bool(re.search(rf"\b({_CUES['address']})\b", text.phrase(place - 2 * _CUE_REACH, place)))
        if atom.text in STREETS or atom.text in _VAGUE_STREETS:
            first = place
            misheard = asked and atom.text in STREETS and any(n in digits for n in range(place - 4, place - 1))
            while 0 < first > place - 3 and first - 1 not in digits and text.joined(first):
                odd = text.atoms[first - 1].named or (text[first - 1] == "and" and not text.is_sure(first - 1))
                if text[first - 1] in FUNCTION_WORDS | UNITS and not odd and not misheard:
                    break
                first -= 1
            named = [n for n in range(first, place) if text.atoms[n].named or not is_ordinary(text[n])]
            house = number_before(first)
            doubted = first < place and not text.is_sure(first) and text[house - 1] not in _ARTICLES
            likely = atom.text in STREETS or named or asked or doubted or not text.cased
            if house < first < place and (likely or _is_no_count(text, house, first, place)):
                yield Span(house, place + 1, "address")
            elif named and (atom.text in STREETS or asked) and atom.text != "st":
                yield Span(named[0], place + 1, "address")
        elif (
            atom.text in DWELLINGS
            and place + 1 in digits
            and text[digits[place + 1].stop] not in UNITS
            and text.joined(place + 1)
        ):
            stop = digits[place + 1].stop
            yield Span(place, stop + (len(text[stop]) == 1 and text[stop] != "i"), "address")
        elif place in digits and _may_be_street(text, place + 1, digits, number_before(place + 1), asked):
            stop = place + 2  # a street whose last word was misheard
            while stop < place + 4 and _goes_on(text, stop):
                stop += 1
            yield Span(number_before(place + 1), stop, "address")


def _goes_on(text: Text, place: int) -> bool:
    if not text.joined(place):
        return False
    return text.atoms[place].named or (not text.is_sure(place) and text[place] not in FUNCTION_WORDS)


def _may_be_street(text: Text, place: int, digits: Mapping[int, Group], house: int, asked: bool) -> bool:
    """Whether the name after a number is one. Unless an address was asked for, it takes "at" or so, and two words."""
    if not text[place] or place in digits or text[place] in FILLERS or not text.atoms[place].named:
        return False
    placed = text[house - 1] in ("at", "to", "for", "on", "of", "outside") and text.joined(place)
    return asked or (placed and _goes_on(text, place + 1) and not is_medical(text, place))


def _is_no_count(text: Text, house: int, first: int, last: int) -> bool:
    """As in "three chapel yard", unlike "three tennis courts", "a ten acre meadow" or "two front row seats"."""
    ends = not text.joined(last + 1) or text[last + 1] in FUNCTION_WORDS or text[last + 1].endswith("ly")
    several = text.phrase(house, first) not in ("one", "1")
    return text[last] in _LIKELY_STREETS and ends and several and text[house - 1] not in _ARTICLES


def _emails(text: Text, digits: Mapping[int, Group]) -> Iterator[Span]:
    for place in range(len(text)):
        provider = (
            re.fullmatch("gmail|hotmail|yahoo|outlook|icloud|aol|protonmail", text[place]) and text[place - 1] == "at"
        )
        if not provider and not (text[place - 1] == "dot" and text[place] in _ENDINGS):
            continue
        stop = place + 1
        while text[stop] == "dot" and text[stop + 1]:
            stop += 2
        at = next((n for n in range(place - 1, place - 10, -1) if text[n] == "at"), None)
        glued = "at" in text[place - 2][1:] and not pronounce(text[place - 2])  # "joatexample.com"
        if at is None and not glued and "mail" not in text.phrase(place - 2 * _CUE_REACH, place):
            continue
        first, spare = (place - 1, 3) if at is None else (at, 2)
        while first > max(0, place - 40):
            before = text[first - 1]
            linked = before in _JOINERS or text[first] in _JOINERS or first == at
            if not (linked or first - 1 in digits or (len(before) == 1 and before not in "ia")):
                ordinary = is_ordinary(before) and not text.atoms[first - 1].named and first not in digits
                if not spare or before in FUNCTION_WORDS or ordinary or text.atoms[first].opens:
                    break
                spare -= 1
            first -= 1
        yield Span(first, stop, "email")


def _ages(text: Text, groups: list[Group]) -> Iterator[Span]:
    for before, group, after in zip([None, *groups], groups, [*groups[1:], None], strict=False):
        if not (group.symbols.isdigit() and _OLDEST < int(group.symbols[:4]) < 120):
            continue
        beside = [
            g for g in (before, after) if g and g.symbols.isdigit() and (g.stop == group.first or g.first == group.stop)
        ]
        stop = group.stop + (text[group.stop] in ORDINALS)
        said_so = re.match(r"(years? (old|of age)|birthday)\b", text.phrase(stop, stop + 3))
        context = text.phrase(group.first - _CUE_REACH, group.first)
        plural = text[stop].endswith("s") and text[stop] not in FUNCTION_WORDS
        counted = text.joined(stop) and (plural or text[stop] in UNITS | {"over", "point", "out"})
        tagged = group.first and text.atoms[group.first - 1].named and not text.joined(group.first)  # "Ann Lee, 93"
        bare = 90 < int(group.symbols[:4]) < 100 and not _BEFORE_OTHER.search(context)  # seldom anything but an age
        short = group.first and text.atoms[group.first - 1].possessive  # "Mum's ninety"
        implied = tagged or bare or short or _BEFORE_AGE.search(context) or re.search(r"\b(how old|age)\b", context)
        if said_so or (implied and not beside and not counted and not _MEASURED.search(context)):
            yield Span(group.first, stop, "age")
    for place in range(len(text)):
        if text[place] in ("ninetieth", "hundredth") and text[place + 1] == "birthday":
            yield Span(place, place + 1, "age")
