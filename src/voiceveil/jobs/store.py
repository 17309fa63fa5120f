"""What an audit has heard, kept in the vault so that the next one need not listen again."""

import json
from collections.abc import Callable
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from voiceveil.atomic import replacing
from voiceveil.jobs.recipe import mark
from voiceveil.listen.profile import Profile
from voiceveil.plan import Word
from voiceveil.vault import AUDITS

_ARRAYS = [field.name for field in fields(Profile) if field.name != "words"]

Heard = tuple[list[Profile], Any]  # and whatever else was found, as JSON


class Store:
    def __init__(self, vault: Path | None, models: str) -> None:
        """`models` is a hash of all that listens."""
        self._vault, self._models = vault, models

    def get(self, digest: str, key: Any, hear: Callable[[], Heard]) -> Heard:
        """Everything about one source is in one folder, for the day that its speaker withdraws."""
        if not self._vault:
            return hear()
        path = self._vault / AUDITS / digest[:16] / f"{mark(self._models, key)}.safetensors"
        try:
            return _load(path)
        except (FileNotFoundError, SafetensorError):
            _save(path, heard := hear())
            return heard


def _load(path: Path) -> Heard:
    with safe_open(path, "np") as file:
        words, rest = json.loads(file.metadata()["heard"])
        return [
            Profile(**{name: file.get_tensor(f"{n}/{name}") for name in _ARRAYS}, words=[Word(*word) for word in own])
            for n, own in enumerate(words)
        ], rest


def _save(path: Path, heard: Heard) -> None:
    profiles, rest = heard
    arrays = {f"{n}/{name}": getattr(own, name) for n, own in enumerate(profiles) for name in _ARRAYS}
    with replacing(path) as draft:
        draft.touch(0o600)
        draft.write_bytes(save(arrays, {"heard": json.dumps([[list(map(astuple, p.words)) for p in profiles], rest])}))
