"""Which kind of data set a path is, and who writes each."""

import re
from collections.abc import Callable
from pathlib import Path

from voiceveil.errors import UsageError
from voiceveil.media.sets import audiofolder, kaldi, lhotse, nemo
from voiceveil.media.sets.files import records
from voiceveil.media.sets.model import DataSet, Files, Form, Kind, Row

WRITERS: dict[Kind, Callable[[Path, list[Row], Form], Files]] = {
    "audiofolder": audiofolder.write,
    "kaldi": kaldi.write,
    "lhotse": lhotse.write,
    "nemo": nemo.write,
}
_JSON = re.compile(r"[^.].*\.jsonl?(\.gz)?", re.IGNORECASE)


def is_manifest(path: Path) -> bool:
    return path.name.lower() in (kaldi.SCP, *audiofolder.TABLES) or bool(_JSON.fullmatch(path.name))


def data_sets(path: Path) -> list[DataSet]:
    """None for a recording, or for a folder whose recordings have to be looked for."""
    if path.is_dir():
        if (path / kaldi.SCP).is_file():
            return [kaldi.read(path)]
        for word, opening in (("recordings", "sources"), ("cuts", "type")):
            named = sorted(file for file in path.glob(f"*{word}*.jsonl*") if _JSON.fullmatch(file.name))
            if found := [_from_json(file, first) for file in named if opening in (first := _first(file))]:
                return found
        return []
    if not is_manifest(path):
        return []
    if path.name == kaldi.SCP and path.is_file():
        return [kaldi.read(path.parent)]
    return [audiofolder.read(path) if path.name.lower() in audiofolder.TABLES else _from_json(path, _first(path))]


def _first(path: Path) -> dict:
    return next(records(path), (0, dict[str, None]()))[1]


def _from_json(path: Path, first: dict) -> DataSet:
    if nemo.AUDIO in first:
        return nemo.read(path)
    if "sources" in first:
        return lhotse.read_recordings(path)
    if str(first.get("type")).endswith("Cut"):
        return lhotse.read_cuts(path)
    if "recording_id" not in first:
        raise UsageError(f"{path} is neither a Lhotse manifest nor a NeMo one, whose lines have {nemo.AUDIO}")
    if not (recordings := lhotse.sibling(path, "supervisions", "recordings")):
        raise UsageError(f"{path} has no recordings beside it, named like it with 'recordings' for 'supervisions'")
    return lhotse.read_recordings(recordings)
