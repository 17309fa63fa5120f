"""An audiofolder's `metadata.csv`: one row per file, with a `file_name` column."""

import csv
import io
from pathlib import Path, PurePosixPath

from voiceveil.errors import UsageError

METADATA = "metadata.csv"
_ALIASES = {"filename": "file_name", "speaker_id": "speaker", "transcription": "text"}


def _column(cell: str) -> str:
    name = "_".join(cell.lower().replace("-", " ").split())
    return _ALIASES.get(name, name)


def read_rows(table: Path) -> list[dict[str, str]]:
    """The rows below the header, by lower-case column name. The header is the first row that has `file_name`."""
    try:
        text = table.read_text(encoding="utf-8-sig")
        for separator in ",;\t|":
            rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
            for number, row in enumerate(rows):
                if "file_name" in (header := [_column(cell) for cell in row]):
                    return _records(table, header, rows[number + 1 :])
    except UnicodeDecodeError as error:
        raise UsageError(f"{table} is not UTF-8 text; save it as CSV UTF-8") from error
    except (OSError, csv.Error) as error:
        raise UsageError(f"{table} cannot be read ({error})") from error
    raise UsageError(f"{table} has no file_name column")


def _records(table: Path, header: list[str], rows: list[list[str]]) -> list[dict[str, str]]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UsageError(f"{table} has two columns named {twice[0]}")
    records = [dict.fromkeys(header, "") | dict(zip(header, map(str.strip, row), strict=False)) for row in rows]
    return [row | {"file_name": row["file_name"].replace("\\", "/")} for row in records if row["file_name"]]


def read_speakers(table: Path) -> dict[str, str]:
    """The speaker of each file that has one, by path from the table's folder. Both are case-folded."""
    speakers: dict[str, str] = {}
    for row in read_rows(table):
        if speaker := row.get("speaker", "").casefold():
            name = PurePosixPath(row["file_name"].casefold()).as_posix()
            if speakers.setdefault(name, speaker) != speaker:
                raise UsageError(f"{table} gives two speakers for {row['file_name']}")
    return speakers
