"""CSV, as spreadsheets save it and so that they open it safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.media.sets.files import MOST_BYTES, text_of
from voiceveil.settings import column_key

_MOST_TITLE_ROWS = 1000
_NO_FILES = ("file_name", "total", "totals", "sum")  # the header again, and a spreadsheet's last row
# A spreadsheet that expects another separator begins a cell after a semicolon, a tab or a line break too.
_FORMULA = re.compile(r'(?:^\s*|(?<=[;\t\r\n]))(?="?[=+\-@])')
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(e[-+]?\d+)?", re.IGNORECASE)


def column_name(cell: str) -> str:
    return "file_name" if (name := column_key(cell)) == "filename" else name


def read_table(table: Path, free: Sequence[str]) -> list[dict[str, str]]:
    """The rows below the first that has `file_name`, by lower-case column name.

    The last column may hold bare separators, if it is one of `free`.
    """
    text = text_of(table)
    csv.field_size_limit(MOST_BYTES)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for row in islice(reader, _MOST_TITLE_ROWS):
            if "file_name" in (header := list(map(column_name, row))):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise UsageError(f"{table} has two columns named {twice[0]}")
                lines = text.split("\n")
                return list(_records(table, header, lines, reader.line_num, separator, header[-1] in free))
    raise UsageError(f"{table} has no file_name column")


def _records(
    table: Path, header: list[str], lines: list[str], first: int, separator: str, open_ended: bool
) -> Iterable[dict[str, str]]:
    reader, done = (
        csv.reader((f"{line}\n" for line in lines[first:]), delimiter=separator, skipinitialspace=True),
        first,
    )
    for row in reader:
        own, done = lines[done : first + reader.line_num], first + reader.line_num
        place = f"{table}, line {done - len(own) + 1}"
        try:
            if len(own) > 1:  # a stray quote would make one cell of the rows that follow, file names and all
                next(csv.reader(own, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise UsageError(f"{place}: a quote is not closed; double the quotes inside a cell") from None
        if "".join(row[len(header) :]).strip():
            if not open_ended:
                raise UsageError(f"{place} has more cells than the header; put quotes around a cell with a separator")
            row[len(header) - 1 :] = [f"{separator} ".join(row[len(header) - 1 :])]
        record = dict.fromkeys(header, "") | dict(zip(header, map(str.strip, row), strict=False))
        record.pop("", None)
        if record["file_name"] and column_name(record["file_name"]).rstrip(":") not in _NO_FILES:
            yield record


def inert(cell: str) -> str:
    """With an apostrophe wherever a formula could begin."""
    return cell if _NUMBER.fullmatch(cell) else _FORMULA.sub(lambda found: f"{found[0]}'", cell)


def table_text(rows: Iterable[Sequence[str]]) -> str:
    csv.writer(text := io.StringIO()).writerows(map(inert, row) for row in rows)
    return text.getvalue()
