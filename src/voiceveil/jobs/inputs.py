"""Finding the recordings among the files, folders and data sets that the user named."""

import os
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from voiceveil.jobs.report import Failure
from voiceveil.media.read import has_audio
from voiceveil.media.sets import audiofolder
from voiceveil.media.sets.kinds import data_sets
from voiceveil.media.sets.model import DataSet, Entry

# In a folder, a file with one of these endings must be a recording. Any other file is one if it has an audio track.
_ENDINGS = frozenset(
    "3gp aac aif aiff amr au avi caf flac m4a mka mkv mov mp3 mp4 oga ogg opus sph wav webm wma wmv".split()  # noqa: SIM905
)
_NO_AUDIO = frozenset(("txt", "csv", "json", "jsonl", "lab", "textgrid", "rttm", "srt", "vtt"))


@dataclass(frozen=True, slots=True)
class Input:
    entry: Entry
    name: str  # its path from the folder that was named, its bare file name, or its id in a manifest
    dataset: DataSet | None = None
    shared: bool = False  # other inputs have the same file

    @property
    def shown(self) -> Path:
        """What the user knows it by."""
        path, within = self.entry.path, self.dataset if self.shared else None
        return Path(f"{path}#{within.name}:{self.entry.id}") if within else path

    @property
    def listed(self) -> bool:
        """Whether it is in a manifest that may point anywhere, as against in a folder."""
        return self.dataset is not None and self.dataset.kind != "audiofolder"


@dataclass
class Listing:
    inputs: list[Input] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    datasets: list[DataSet] = field(default_factory=list)
    within: dict[DataSet, str] = field(default_factory=dict)  # each table's folder, from the one that was named


class RealPaths:
    """Resolves many paths, and each of their folders only once."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}

    def beside(self, path: Path | str) -> str:
        """Without following the path itself, if it is a link."""
        folder, name = os.path.split(path)
        if folder not in self._folders:
            self._folders[folder] = os.path.join(os.path.realpath(folder), "")
        return self._folders[folder] + name

    def __call__(self, path: Path | str) -> str:
        return os.path.realpath(found) if os.path.islink(found := self.beside(path)) else found


def list_inputs(paths: Sequence[Path], own_outputs: Container[str] = ()) -> Listing:
    """Each recording once. In folders, `own_outputs` are passed over; they are real paths."""
    listing, named, sets = Listing(), dict[str, Input](), dict[Path, DataSet]()
    for given in paths:
        found = [sets.setdefault(own.manifest.resolve(), own) for own in data_sets(given)]
        if found and found[0].kind == "audiofolder":
            inputs = [Input(entry, entry.id, found[0]) for entry in found[0].entries]
            listing.within[found[0]] = ""
        elif found:
            inputs = []
        elif given.is_dir():
            inputs = _in_folder(given, own_outputs, listing, sets)
        else:
            inputs = [Input(Entry(given.stem, given), given.name)]
        if not inputs and not any(own.entries for own in found):
            listing.failures.append(Failure(given, f"the {'data set' if found else 'folder'} holds no recordings"))
        for one in inputs:
            if named.setdefault(key := os.path.abspath(one.entry.path), one) is not one and given.is_dir():
                named[key] = one
    listing.datasets = list(sets.values())
    inputs = [named[key] for key in sorted(named, key=lambda key: key.split(os.sep))]
    for dataset in sorted((own for own in listing.datasets if own.kind != "audiofolder"), key=lambda own: own.manifest):
        inputs += [Input(entry, entry.id, dataset) for entry in sorted(dataset.entries, key=lambda entry: entry.id)]
    counts = Counter(str(one.entry.path) for one in inputs)
    listing.inputs = [
        replace(one, shared=True) if one.listed and (one.entry.fault or counts[str(one.entry.path)] > 1) else one
        for one in inputs
    ]
    return listing


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _in_folder(folder: Path, own_outputs: Container[str], listing: Listing, sets: dict[Path, DataSet]) -> list[Input]:
    """A file has the row of the nearest table that lists it. A row without a file is an input that will fail."""
    inputs, tables = dict[str, Input](), list[tuple[str, Path]]()
    for name in _walk(folder, own_outputs, listing.failures):
        above, _, own = name.rpartition("/")
        if own.lower() in audiofolder.TABLES:
            tables.append((f"{above}/".removeprefix("/"), folder / name))
        else:
            inputs[name] = Input(Entry(own.rpartition(".")[0] or own, folder / name), name)
    alike = {_folded(name): name for name in inputs} if tables else {}
    for above, table in tables:
        dataset = sets.setdefault(table.resolve(), audiofolder.read(table))
        listing.within[dataset] = above
        for entry in dataset.entries:
            name = name if (name := above + entry.id) in inputs else alike.get(_folded(name), name)
            path = inputs[name].entry.path if name in inputs else entry.path
            inputs[name] = Input(entry if name == above + entry.id else replace(entry, path=path), name, dataset)
    return list(inputs.values())


def _walk(folder: Path, own_outputs: Container[str], failures: list[Failure]) -> Iterator[str]:
    """Recordings and tables at any depth, from the top down, following links once and leaving out what is hidden."""

    def unreadable(error: OSError) -> None:
        failures.append(Failure(Path(error.filename), f"cannot be listed ({error.strerror})"))

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        above = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        for name in sorted(files):
            ending = name.rpartition(".")[2].lower()
            if name.startswith(".") or f"{real}{os.sep}{name}" in own_outputs:
                continue
            expected = (ending in _ENDINGS and "." in name) or name.lower() in audiofolder.TABLES
            if expected or (ending not in _NO_AUDIO and (path := Path(parent, name)).is_file() and has_audio(path)):
                yield above + name
