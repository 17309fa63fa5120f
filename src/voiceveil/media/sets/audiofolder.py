"""Hugging Face audiofolders: a `metadata.csv` or `metadata.jsonl` with one row per file."""

import json
import os
from pathlib import Path
from typing import Any

from voiceveil.errors import UsageError
from voiceveil.media.sets.files import json_lines, label_of, optional_text, reading, records
from voiceveil.media.sets.model import DataSet, Entry, Files, Form, Row, Utterance
from voiceveil.media.sets.tables import column_name, inert, read_table, table_text

METADATA = "metadata.csv"
TABLES = (METADATA, "metadata.jsonl")
_ROLES = {"speaker": ("speaker", "speaker_id"), "text": ("text", "transcription", "transcript", "sentence")}


def read_rows(table: Path) -> list[dict[str, str]]:
    """Of a CSV table, with the speaker and the text under those names."""
    rows = read_table(table, _ROLES["text"])
    form = _form(rows)
    return [row | {role: row[form[role]] for role in _ROLES if form[role]} for row in rows]


def _form(rows: list[dict[str, Any]]) -> Form:
    names = {name for row in rows for name in row}
    return {role: next((way for way in ways if way in names), None) for role, ways in _ROLES.items()}


def read(table: Path) -> DataSet:
    """An entry's id is its path from the table's folder. Rows of one file become one."""
    if table.suffix.lower() == ".csv":
        rows: list[dict[str, Any]] = read_table(table, _ROLES["text"])
    else:
        rows = [_from_json(table, number, record) for number, record in records(table)]
    form, found = _form(rows) | {"table": table.name.lower()}, dict[str, Utterance]()
    folder, inside = table.parent, f"{table.parent.absolute().as_posix()}/"
    for row in rows:
        name = os.path.normpath(row.pop("file_name").replace("\\", "/")).replace(os.sep, "/").removeprefix(inside)
        speaker, text = label_of(row.pop(form["speaker"], None)), row.pop(form["text"], None)
        if earlier := found.get(name):
            if speaker and (earlier.speaker or speaker).casefold() != speaker.casefold():
                raise UsageError(f"{table} gives two speakers for {name}")
            speaker, text = earlier.speaker or speaker, " ".join(dict.fromkeys(filter(None, (earlier.text, text))))
        found[name] = Utterance(name, speaker, text or None, columns=row)
    outside = f"{table} lists it, but it lies outside that table's folder"
    entries = [
        Entry(name, folder / name, [utterance], fault=outside * name.startswith(("../", "/")))
        for name, utterance in found.items()
    ]
    return DataSet("audiofolder", table, folder.name, entries, form)


def _from_json(table: Path, number: int, record: dict[str, Any]) -> dict[str, Any]:
    row = {column_name(name): value for name, value in record.items()}
    with reading(table, number):
        if not isinstance(row["file_name"], str) or not row["file_name"] or "\0" in row["file_name"]:
            raise ValueError("file_name is not a path")
        return row | {name: optional_text(row[name]) for name in _ROLES["text"] if name in row}


def write(folder: Path, rows: list[Row], form: Form) -> Files:
    found, inside = [], f"{folder}{os.sep}"
    for row in sorted(rows, key=lambda row: row.path):
        name = row.path.removeprefix(inside).replace(os.sep, "/")
        for utterance in row.utterances:
            roles = {form[role]: getattr(utterance, role) for role in _ROLES if form[role]}
            found.append({"file_name": name if inert(name) == name else f"./{name}", **roles, **utterance.columns})
    if form["table"] != METADATA:
        return {form["table"]: json_lines(found)}
    header = list({name: None for record in found for name in record})
    return {METADATA: table_text([header, *([_cell(record.get(name)) for name in header] for record in found)])}


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
