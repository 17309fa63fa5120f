"""Kaldi data folders, with VoicePrivacy's additions. A side file such as `spk2gender` is a column of that name."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.media.sets.files import around, located, reading, seconds_of, stretch, text_of
from voiceveil.media.sets.model import DataSet, Entry, Files, Form, Row, Utterance
from voiceveil.media.sets.pipes import Decoded, decode

SCP = "wav.scp"
_LENGTHS = ("utt2dur", "reco2dur")
# These are written anew, or describe the source's files and features.
_NO_COLUMNS = (
    "utt2spk",
    "spk2utt",
    *_LENGTHS,
    "utt2num_frames",
    "utt2num_samples",
    "reco2file_and_channel",
    "utt2uniq",
)
_COLUMN = re.compile(r"(utt|spk|reco)2\w+")


def _lines(path: Path) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(text_of(path).split("\n") if path.exists() else [], 1):
        if (cells := line.split(None, 1)) and not cells[0].startswith("#"):
            yield number, cells[0], "".join(cells[1:]).strip()


def _mapping(path: Path, ids: Collection[str] = (), may_be_empty: bool = False) -> dict[str, str]:
    found: dict[str, str] = {}
    for number, key, value in _lines(path):
        if not value and not may_be_empty:
            raise UsageError(f"{path}, line {number}: a line is an id, a space and a value")
        if found.setdefault(key, value) != value:
            raise UsageError(f"{path}, line {number}: its id has come before, with another value")
    if (strange := found.keys() - ids) and (lacking := set(ids) - found.keys()):
        raise UsageError(f"{path} has the unknown id {min(strange)} and lacks {min(lacking)}; make the ids agree")
    return found


def read(folder: Path) -> DataSet:
    scp, segmented = _mapping(folder / SCP), (folder / "segments").exists()
    spans = _segments(folder / "segments", scp) if segmented else {name: (name, Utterance(name)) for name in scp}
    speakers = _mapping(folder / "utt2spk", spans) or {
        name: speaker for speaker, names in _mapping(folder / "spk2utt").items() for name in names.split()
    }
    if speakers and (lacking := spans.keys() - speakers.keys()):
        raise UsageError(f"{folder / 'utt2spk'} gives no speaker for {min(lacking)}")
    texts, files = _mapping(folder / "text", spans, may_be_empty=True), sorted(folder.iterdir())
    names = [p.name for p in files if _COLUMN.fullmatch(p.name) and p.name not in _NO_COLUMNS and p.is_file()]
    columns = {name: _mapping(folder / name, may_be_empty=True) for name in names}
    lists, utterances = _lists(folder), defaultdict(list)
    for name, (recording, utterance) in spans.items():
        keys = {"utt": name, "spk": speakers.get(name, name), "reco": recording}
        own = {c: values[key] for c, values in columns.items() if (key := keys[c.partition("2")[0]]) in values}
        speaker = speakers.get(name) if speakers.get(name) != name else None  # Kaldi's way to say that it is unknown
        utterances[recording].append(
            replace(utterance, speaker=speaker, text=texts.get(name), columns=own | lists.get(name, {}))
        )
    places = around(folder / SCP)
    entries = [_entry(name, audio, utterances[name], folder, places) for name, audio in scp.items()]
    form = {"segments": segmented, "lengths": [name for name in _LENGTHS if (folder / name).exists()]}
    return DataSet("kaldi", folder / SCP, folder.resolve().name, entries, form, files)


def _segments(path: Path, recordings: Collection[str]) -> dict[str, tuple[str, Utterance]]:
    found = {}
    for number, name, rest in _lines(path):
        with reading(path, number):
            if len(cells := rest.split()) not in (3, 4) or not all(map(str.isdecimal, cells[3:])):
                raise ValueError("a line is an utterance, a recording, a start and an end")
            if cells[0] not in recordings or name in found:
                raise ValueError("its id has come before" if name in found else f"its recording is not in {SCP}")
            start, end = seconds_of(cells[1], "start"), seconds_of(cells[2], "end")
            times = stretch(start, None if end == -1 else end)
            found[name] = cells[0], Utterance(name, None, None, *times, tuple(map(int, cells[3:])))
    if not found:
        raise UsageError(f"{path} lists no utterance; delete it if each recording is one")
    return found


def _lists(folder: Path) -> dict[str, dict[str, list]]:
    """By utterance: whether it enrols its speaker, and against whom it is tried."""
    found: dict[str, dict[str, list]] = defaultdict(dict)
    for _, name, _ in _lines(folder / "enrolls"):
        found[name]["enrolls"] = []
    for number, speaker, rest in _lines(folder / "trials"):
        if len(cells := rest.split()) != 2:
            raise UsageError(f"{folder / 'trials'}, line {number}: a line is a speaker, an utterance and a verdict")
        found[cells[0]].setdefault("trials", []).append((speaker, cells[1]))
    return found


def enrolment_of(folder: Path) -> list[Path]:
    """VoicePrivacy keeps the speech that enrols the speakers of libri_dev_trials_f beside it, in libri_dev_enrolls."""
    name, count = re.subn("_trials(_[fm])?(?=_|$)", "_enrolls", folder.absolute().name)
    return [beside] if count and ((beside := folder.absolute().parent / name) / SCP).is_file() else []


def _entry(name: str, audio: str, utterances: list[Utterance], folder: Path, places: list[Path]) -> Entry:
    try:
        if re.search(r"\.ark:\d+$", audio):
            raise ValueError("audio inside a Kaldi archive cannot be read; write it to files")
        found = decode(audio) if audio.endswith("|") else Decoded(audio.strip('"'))
        return Entry(name, located(found.path, places), utterances, found.part, found.rate, found.mono)
    except ValueError as error:
        return Entry(name, folder / SCP, utterances, fault=str(error))


def write(folder: Path, rows: list[Row], form: Form) -> Files:
    """Sorted by code point, which is the order of `LC_ALL=C sort` that Kaldi checks for."""
    files: dict[str, set[str]] = defaultdict(set)
    spoken = defaultdict(list)
    for row in rows:
        recording = row.id if form["segments"] else row.utterances[0].id
        flac = row.path.lower().endswith(".flac")
        files[SCP].add(f"{recording} {f'flac -c -d -s {shlex.quote(row.path)} |' if flac else row.path}")
        files["reco2dur"].add(f"{recording} {row.seconds:.6f}")
        for utterance in row.utterances:
            name, (start, end) = utterance.id, row.times(utterance)
            spoken[speaker := utterance.speaker or name].append(name)
            files["utt2spk"].add(f"{name} {speaker}")
            files["utt2dur"].add(f"{name} {end - start:.6f}")
            if form["segments"]:
                files["segments"].add(" ".join(map(str, (name, recording, start, end, *utterance.channels))))
            if utterance.text is not None:
                files["text"].add(" ".join([name, *utterance.text.split()]))
            for column, value in utterance.columns.items():
                files[column].update(_side_lines(column, value, {"utt": name, "spk": speaker, "reco": recording}))
    files["spk2utt"] = {" ".join([speaker, *sorted(names)]) for speaker, names in spoken.items()}
    return {
        name: "".join(f"{line}\n" for line in sorted(lines))
        for name, lines in files.items()
        if name not in _LENGTHS or name in form["lengths"]
    }


def _side_lines(column: str, value: str | list, keys: dict[str, str]) -> list[str]:
    if isinstance(value, str):
        return [" ".join([keys[column.partition("2")[0]], *value.split()])]
    return [f"{speaker} {keys['utt']} {verdict}" for speaker, verdict in value] if column == "trials" else [keys["utt"]]


def side_files(dataset: DataSet) -> Files:
    """Those that hold for a copy with the same ids, words and times."""
    names = {name for entry in dataset.entries for one in entry.utterances for name in one.columns}
    names = {name for name in names if not name.startswith("reco2")} | {"utt2spk", "spk2utt", "text", "utt2dur"}
    return {path.name: text_of(path) for path in dataset.others if path.name in names}
