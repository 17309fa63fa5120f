"""The ways in which written figures may have been said: "1905" is a year, an amount, or four digits."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from unicode_rbnf import FormatPurpose, RbnfEngine

from voiceveil.speech.lexicon import DIGITS

_FIGURE = re.compile(r"([$£€]?)(\d{1,3}(?:,\d{3}){1,3}(?!\d)|\d+)((?:st|nd|rd|th|s)\b)?", re.ASCII)
_PIECE = re.compile(rf"{_FIGURE.pattern}|(?<=\d)[.%]|[^\s\d$£€]+?(?=[\s\d$£€]|$)", re.ASCII)
_CURRENCIES = {"$": "dollars", "£": "pounds", "€": "euros"}
_LONGEST_WHOLE = 4  # digits; more are read in pairs or one by one


@dataclass(frozen=True)
class Piece:
    readings: list[str]  # the likeliest first
    optional: bool = False  # like the point in "10.15"


@cache
def _english() -> RbnfEngine:
    return RbnfEngine.for_language("en")


def in_words(number: int, ordinal: bool = False) -> str:
    purpose = FormatPurpose.ORDINAL if ordinal else FormatPurpose.CARDINAL
    return _english().format_number(number, purpose).text.replace("-", " ")


def pieces_of(written: str) -> list[Piece]:
    """None for a word that can only be read as it stands."""
    core, pieces = written.rstrip(".,?!;:"), []
    if re.fullmatch("[A-Z]{3,}", core):
        return [Piece([core, " ".join(core)])]
    for match in _PIECE.finditer(core) if _FIGURE.search(core) else []:
        if match[2]:
            pieces += _figure(match[2], match[3] or "")
            pieces += [Piece([_CURRENCIES[match[1]]], "." in core)] if match[1] else []
        elif match[0] in (".", "%"):
            pieces.append(Piece(["point" if match[0] == "." else "percent"], match[0] == "."))
        elif letters := match[0].strip("-/:,()."):
            pieces.append(Piece([" ".join(letters) if re.fullmatch("[A-Z]{2,4}", letters) else letters]))
    return pieces


def _figure(written: str, ending: str) -> list[Piece]:
    digits = written.replace(",", "")
    if len(digits) > (12 if "," in written or re.fullmatch("[1-9][0-9]{1,2}0{3}", digits) else _LONGEST_WHOLE):
        return [piece for start in range(0, len(digits), 2) for piece in _figure(digits[start : start + 2], "")]
    if ending and ending != "s":
        return [Piece([in_words(int(digits), ordinal=True)])]
    single, whole = [DIGITS[int(digit)] for digit in digits], in_words(int(digits))
    repeated = [(word, len(list(run))) for word, run in groupby(single)]
    doubled = " ".join({2: f"double {w}", 3: f"triple {w}"}.get(count, " ".join([w] * count)) for w, count in repeated)
    amounts = [whole, re.sub(r"(hundred|thousand) (?!.*(hundred|thousand))", r"\1 and ", whole)]
    amounts += [re.sub("^one (?=hundred|thousand)", "a ", amount) for amount in amounts]
    if len(digits) in (3, 4) and "," not in written:
        head, tail = divmod(int(digits), 100)
        rest = "oh " * (tail < 10) + in_words(tail) if tail else "hundred"
        paired = "oh " * (digits[0] == "0") + f"{in_words(head)} {rest}"
        amounts.insert(0 if 1100 <= int(digits) < 2100 and head != 20 else len(amounts), paired)
    amounts += [in_words(int(digits), ordinal=True)] if 0 < int(digits) <= 31 else []
    spelled = [way.replace("zero", zero) for way in (" ".join(single), doubled) for zero in ("oh", "zero")]
    ways = spelled + amounts[-1:] * (len(digits) == 4) if digits[0] == "0" else amounts + spelled
    ways = [re.sub("y$", "ie", way) + ending for way in ways] if ending else ways
    return [Piece(list(dict.fromkeys(ways)), optional=digits == "00")]
