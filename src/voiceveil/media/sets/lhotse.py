"""Lhotse manifests: recordings with their supervisions, or cuts. Features and alignments are never carried over."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from voiceveil.errors import UsageError
from voiceveil.media.read import RATES, Part
from voiceveil.media.sets.files import (
    around,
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
from voiceveil.media.sets.pipes import Decoded, decode

Record = dict[str, Any]
_COLUMNS = ("language", "gender")  # any other is a custom field
_SLACK = 0.002  # seconds by which a cut may fall short of its recording and still be all of it


def sibling(manifest: Path, own: str, other: str) -> Path | None:
    """The recordings of supervisions or the other way round, by Lhotse's habit of naming them alike."""
    path = manifest.with_name(manifest.name.replace(own, other))
    return path if path != manifest and path.is_file() else None


def read_recordings(manifest: Path) -> DataSet:
    supervisions, spoken = sibling(manifest, "recordings", "supervisions"), defaultdict(list)
    for number, record in records(supervisions) if supervisions else []:
        with reading(supervisions or manifest, number):
            spoken[str(record["recording_id"])].append(_utterance(record))
    entries, places = list[Entry](), around(manifest)
    for number, record in records(manifest):
        with reading(manifest, number):
            name = str(record["id"])
            entries += _entries(name, record, spoken.pop(name, []), None, manifest, places)
    if spoken:
        raise UsageError(f"{supervisions} speaks of the recording {min(spoken)}, which {manifest} lacks")
    return _set(manifest, entries, "supervisions" if supervisions else "recordings", supervisions)


def read_cuts(manifest: Path) -> DataSet:
    """Each cut becomes a recording of its own."""
    entries, places = [], around(manifest)
    for number, cut in records(manifest):
        with reading(manifest, number):
            name, utterances = str(cut["id"]), list(map(_utterance, cut.get("supervisions") or []))
            if not (recording := cut.get("recording")):
                entries.append(Entry(name, manifest, fault="only a MonoCut or MultiCut with a recording can be read"))
                continue
            start = seconds_of(cut["start"], "start")
            end = stretch(start, start + seconds_of(cut["duration"], "duration"))[1]
            if end is not None and end > seconds_of(recording["duration"], "duration") - _SLACK:
                end = None
            for entry in _entries(name, recording, utterances, _channels(cut["channel"]), manifest, places):
                first = entry.part.start
                part = replace(entry.part, start=first + start, end=entry.part.end if end is None else first + end)
                entries.append(replace(entry, part=part))
    return _set(manifest, entries, "cuts", None)


def _set(manifest: Path, entries: list[Entry], holds: str, other: Path | None) -> DataSet:
    form = {"holds": holds, "ending": ".jsonl" + ".gz" * (manifest.suffix.lower() == ".gz")}
    return DataSet("lhotse", manifest, manifest.name.partition(".")[0], entries, form, [other] if other else [])


def _channels(value: Any) -> tuple[int, ...]:
    found = value if isinstance(value, list) else [value]
    if not all(isinstance(channel, int) for channel in found):
        raise ValueError("a channel is not a whole number")
    return tuple(found)


def _utterance(record: Record) -> Utterance:
    start = seconds_of(record["start"], "start")
    times = stretch(start, start + seconds_of(record["duration"], "duration"))
    columns = {name: record[name] for name in _COLUMNS if name in record} | (record.get("custom") or {})
    speaker, text = label_of(record.get("speaker")), optional_text(record.get("text"))
    return Utterance(str(record["id"]), speaker, text, *times, _channels(record.get("channel", 0)), columns)


def _entries(
    name: str,
    recording: Record,
    utterances: list[Utterance],
    wanted: tuple[int, ...] | None,
    manifest: Path,
    places: list[Path],
) -> Iterator[Entry]:
    """One for each of its files, with the channels counted anew."""
    sources = [s for s in recording["sources"] if wanted is None or set(wanted) & set(_channels(s["channels"]))]
    if not sources:
        raise ValueError("there is no source for its channels")
    for number, source in enumerate(sources, 1):
        held, own = _channels(source["channels"]), name if len(sources) == 1 else f"{name}-{number}"
        used = [channel for channel in held if wanted is None or channel in wanted]
        try:
            found = _decoded(source, recording)
        except ValueError as error:
            yield Entry(own, manifest, utterances, fault=str(error))
            continue
        picked = found.part.channels or (tuple(map(held.index, used)) if len(used) < len(held) else ())
        spoken = [
            replace(u, id=u.id if len(channels) == len(u.channels) else f"{u.id}-{number}", channels=channels)
            for u in utterances
            if (channels := tuple(used.index(channel) for channel in u.channels if channel in used))
        ]
        part = Part(picked, found.part.start, found.part.end)
        yield Entry(own, located(found.path, places), spoken, part, int(recording["sampling_rate"]), found.mono)


def _decoded(source: Record, recording: Record) -> Decoded:
    if any(change["name"] != "Resample" for change in recording.get("transforms") or []):
        raise ValueError("it has a transform other than resampling; anonymize the recordings first")
    if source["type"] not in ("file", "command"):
        raise ValueError("its audio is not in a file; save it to one")
    if recording["sampling_rate"] not in RATES:
        raise ValueError(f"its sampling_rate is not a whole number from {RATES[0]} to {RATES[-1]}")
    return decode(source["source"]) if source["type"] == "command" else Decoded(source["source"])


def write(folder: Path, rows: list[Row], form: Form) -> Files:
    rows = sorted(rows, key=lambda row: row.id)
    if form["holds"] == "cuts":
        return {f"cuts{form['ending']}": json_lines(map(_cut, rows))}
    files = {f"recordings{form['ending']}": json_lines(map(_recording, rows))}
    if form["holds"] == "supervisions":
        files[f"supervisions{form['ending']}"] = json_lines(s for row in rows for s in _supervisions(row))
    return files


def _recording(row: Row) -> Record:
    channels = list(range(row.channels))
    return {
        "id": row.id,
        "sources": [{"type": "file", "channels": channels, "source": row.path}],
        "sampling_rate": row.rate,
        "num_samples": row.samples,
        "duration": row.seconds,
        "channel_ids": channels,
    }


def _supervisions(row: Row) -> Iterator[Record]:
    for utterance in sorted(row.utterances, key=row.times):
        (start, end), channels = row.times(utterance), [c for c in utterance.channels if c < row.channels] or [0]
        custom = {name: value for name, value in utterance.columns.items() if name not in _COLUMNS}
        record = {
            "id": utterance.id,
            "recording_id": row.id,
            "start": start,
            "duration": round(end - start, 8),
            "channel": channels if len(channels) > 1 else channels[0],
            "text": utterance.text,
            "speaker": utterance.speaker,
            **{name: utterance.columns.get(name) for name in _COLUMNS},
            "custom": custom or None,
        }
        yield {name: value for name, value in record.items() if value is not None}


def _cut(row: Row) -> Record:
    return {
        "id": row.id,
        "start": 0,
        "duration": row.seconds,
        "channel": list(range(row.channels)) if row.channels > 1 else 0,
        "supervisions": list(_supervisions(row)),
        "recording": _recording(row),
        "type": "MultiCut" if row.channels > 1 else "MonoCut",
    }
