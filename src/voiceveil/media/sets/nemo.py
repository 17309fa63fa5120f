"""NeMo manifests: a line of JSON for each file, or for each stretch of one."""

import os
from collections import defaultdict
from pathlib import Path

from voiceveil.media.sets.files import (
    json_lines,
    label_of,
    located,
    optional_text,
    reading,
    records,
    seconds_of,
    stretch,
)
from voiceveil.media.sets.model import DataSet, Entry, Files, Form, Row, Utterance

AUDIO = "audio_filepath"
_SPEAKERS = ("speaker", "speaker_id", "label")


def read(manifest: Path) -> DataSet:
    """An entry's id is its path from the manifest's folder, or else its file name, without the ending."""
    rows, found, folder = list(records(manifest)), defaultdict(list), manifest.absolute().parent
    names = {name for _, row in rows for name in row}
    diarization = {"rttm_filepath", "num_speakers"} & names  # there, every row has the label "infer"
    speaker = next((name for name in _SPEAKERS if name in names and not (diarization and name == "label")), None)
    form = {"speaker": speaker, "relative": False, "ending": ".jsonl" if ".jsonl" in manifest.name.lower() else ".json"}
    for number, row in rows:
        with reading(manifest, number):
            form["relative"] = not os.path.isabs(written := row.pop(AUDIO))  # noqa: PTH117
            offset, length = row.pop("offset", None), row.pop("duration", None)
            start = None if offset is None else seconds_of(offset, "offset")
            end = None if start is None or not length else stretch(start, start + seconds_of(length, "duration"))[1]
            text, label = optional_text(row.pop("text", None)), label_of(row.pop(speaker or "", None))
            found[located(written, (folder, Path()))].append(Utterance(str(number), label, text, start, end, (), row))
    entries = [Entry(_id(path, f"{folder}{os.sep}"), path, own) for path, own in found.items()]
    return DataSet("nemo", manifest, manifest.name.partition(".")[0], entries, form)


def _id(path: Path, inside: str) -> str:
    whole = os.path.normpath(path.absolute())
    return (whole.removeprefix(inside) if whole.startswith(inside) else path.name).removesuffix(path.suffix)


def write(folder: Path, rows: list[Row], form: Form) -> Files:
    found = []
    for row in sorted(rows, key=lambda row: row.path):
        path = row.path.removeprefix(f"{folder}{os.sep}") if form["relative"] else row.path
        for utterance in sorted(row.utterances, key=row.times):
            start, end = row.times(utterance)
            given = {"offset": utterance.start and start, "text": utterance.text, form["speaker"]: utterance.speaker}
            known = {name: value for name, value in given.items() if name and value is not None}
            found.append({AUDIO: path, "duration": round(end - start, 6), **known, **utterance.columns})
    return {f"manifest{form['ending']}": json_lines(found)}
