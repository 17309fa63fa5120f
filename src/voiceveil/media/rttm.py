"""RTTM, in which a line is: SPEAKER recording channel start length <NA> <NA> speaker <NA> <NA>."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.plan import Turn

MOST_BYTES = 200_000_000
_SECONDS = re.compile(r"(\d{1,7}([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?")
_NO_LABEL = ("<na>", "na", "")


def name_of(stem: str) -> str:
    """As recordings are matched. A name in RTTM cannot hold a space."""
    return "_".join(stem.casefold().split())


def read_turns(path: Path) -> dict[str, list[Turn]]:
    """By recording, from a file or from a folder of them. Names and labels are case-folded."""
    files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".rttm") if path.is_dir() else [path]
    turns = defaultdict(list)
    for file in files:
        try:
            if file.stat().st_size > MOST_BYTES:
                raise UsageError(f"{file} is larger than the limit of {MOST_BYTES // 10**6} MB")
            lines = file.read_text(encoding="utf-8-sig").casefold().split("\n")
        except UnicodeError:
            raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8") from None
        except OSError as error:
            raise UsageError(f"{file} cannot be read ({error.strerror})") from error
        for number, line in enumerate(lines, 1):
            if not (cells := _cells(line)) or not any(map(_SECONDS.fullmatch, cells[2:])):
                continue  # a title, a header or a comment
            if cells[0] == "speaker":
                name, turn = _turn(cells, f"{file}, line {number}")
                turns[name].append(turn)
            elif len(cells) >= 8 and "speaker" in "".join(cells[:2]) and not cells[0].startswith(("#", ";")):
                raise UsageError(f"{file}, line {number}: SPEAKER has to come first")
    if not turns:
        raise UsageError(
            f"{path} holds no turns, which are lines such as: SPEAKER call 1 0.5 2.1 <NA> <NA> agent <NA> <NA>"
        )
    return {name: sorted(own, key=lambda turn: turn.start) for name, own in turns.items()}


def _cells(line: str) -> list[str]:
    """Split by whatever follows the first word, since spreadsheets save commas, semicolons or tabs."""
    separator = re.match(r'\s*"?speaker"? *([,;|\t]) *[^\s,;|]', line)
    if not separator or line.count(separator[1]) < 7:
        return line.replace('"', "").split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator[1], skipinitialspace=True))]


def _turn(cells: list[str], place: str) -> tuple[str, Turn]:
    if len(cells) < 8 or not all(map(_SECONDS.fullmatch, cells[3:5])) or not {*cells[5:7]} <= {*_NO_LABEL}:
        raise UsageError(
            f"{place}: a turn is SPEAKER, a name without spaces, a channel, a start, a length, <NA> twice and a speaker"
        )
    if cells[-2:] == ["<na>"] * 2 and len(cells) > 10:
        cells = [*cells[:7], " ".join(cell for cell in cells[7:] if cell != "<na>")]
    scores = [cell for cell in cells[8:10] if cell not in _NO_LABEL]
    if cells[7] in _NO_LABEL or any(cells[10:]) or not all(_SECONDS.fullmatch(s) and not s.isdecimal() for s in scores):
        raise UsageError(f"{place}: the speaker has to come eighth, followed by <NA> twice if it has spaces")
    start, length = (float(cell.replace(",", ".")) for cell in cells[3:5])
    return name_of(cells[1]), Turn(start, start + length, cells[7])


def lines_of(stem: str, turns: Iterable[Turn]) -> str:
    rows = (f"{turn.start:.3f} {turn.end - turn.start:.3f} <NA> <NA> {turn.speaker}" for turn in turns)
    return "".join(f"SPEAKER {name_of(stem)} 1 {row} <NA> <NA>\n" for row in rows)
