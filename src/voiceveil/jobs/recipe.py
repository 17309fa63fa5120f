"""Hashes of everything that decides an output, apart from its recording. Where one differs, work is done again."""

import hashlib
import json
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

from voiceveil.jobs.reel import hash_of
from voiceveil.settings import Settings

MODELS = ("recognizer", "tagger", "speaker_encoder")  # a hub name or a path
_SHIPPED = Path(__file__).parents[1] / "weights"
# These make no difference to the sound, or count by what they hold.
_APART = ("vault", "summary", "workers", "ray", "time_limit", "device", "keep_columns", "keep_names", "format")
_BY_CONTENT = ("rttm", "always", "never", "weights", *MODELS)


def mark(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:16]


def local_model(name: str | None) -> list[tuple[str, int, int]]:
    """The sizes and dates of a model's files; none for a hub name, whose files never change once they are fetched."""
    if not name or not (path := Path(name)).exists():
        return []
    files = sorted(file for file in path.rglob("[!.]*") if file.is_file()) if path.is_dir() else [path]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def build(settings: Settings) -> str:
    """Of the release, its weights and its models, which all workers need alike."""
    folders = [_SHIPPED, *([Path(settings.weights)] if settings.weights else [])]
    weights = [(file.name, hash_of(file)) for folder in folders for file in sorted(folder.glob("*.safetensors"))]
    models = [local_model(getattr(settings, name)) or getattr(settings, name) for name in MODELS]
    return mark(version("voiceveil"), weights, models)


def rendering(settings: Settings) -> dict[str, Any]:
    """The settings with which an attacker would anonymize their own recordings likewise. Part of the stored format."""
    names = "preset", "voice", "decoder", "room", "guidance", "language", "flow_steps", "voice_weight"
    places = {"recognizer": settings.recognizer, "weights": settings.weights}
    found = {name: str(Path(own).resolve()) if own and Path(own).exists() else own for name, own in places.items()}
    return {name: getattr(settings, name) for name in names} | found | {"fast": not settings.guided}


def recipe(settings: Settings) -> str:
    chosen = {f.name: getattr(settings, f.name) for f in fields(settings) if f.name not in (*_APART, *_BY_CONTENT)}
    chosen |= {"entities": sorted(settings.entities), "keep_speaker": settings.kept}
    return mark(chosen, build(settings), [path and hash_of(path) for path in (settings.always, settings.never)])
