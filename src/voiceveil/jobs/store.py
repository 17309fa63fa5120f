"""What has been heard in a recording, kept in the vault so that nothing need listen to it again."""

import json
from collections.abc import Callable
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from voiceveil.atomic import replacing
from voiceveil.jobs.recipe import mark
from voiceveil.listen.profile import Profile
from voiceveil.plan import Word
from voiceveil.vault import AUDITS

_ARRAYS = [field.name for field in fields(Profile) if field.name != "words"]

Arrays = dict[str, np.ndarray]
Heard = tuple[list[Profile], Any]  # and whatever else was found, as JSON


def packed(value: Any) -> np.ndarray:
    """JSON, in a form that can be kept among arrays."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpacked(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


class Store:
    def __init__(self, vault: Path | None, models: str) -> None:
        """`models` is a hash of all that listens."""
        self._vault, self._models = vault, models

    def _path(self, digest: str, key: Any) -> Path:
        """Everything about one source is in one folder, for the day that its speaker withdraws."""
        return Path(self._vault or "", AUDITS, digest[:16], f"{mark(self._models, key)}.safetensors")

    def kept(self, digest: str, key: Any) -> Arrays | None:
        try:
            return load_file(self._path(digest, key))
        except FileNotFoundError, SafetensorError:
            return None

    def arrays(self, digest: str, key: Any, hear: Callable[[], Arrays]) -> Arrays:
        if not self._vault:
            return hear()
        if (found := self.kept(digest, key)) is not None:
            return found
        found = {name: np.ascontiguousarray(own) for name, own in hear().items()}
        with replacing(self._path(digest, key)) as draft:
            draft.touch(0o600)
            draft.write_bytes(save(found))
        return found

    def get(self, digest: str, key: Any, hear: Callable[[], Heard]) -> Heard:
        def named() -> Arrays:
            profiles, rest = hear()
            arrays = {f"{n}/{name}": getattr(own, name) for n, own in enumerate(profiles) for name in _ARRAYS}
            return arrays | {"heard": packed([[list(map(astuple, own.words)) for own in profiles], rest])}

        words, rest = unpacked((arrays := self.arrays(digest, key, named))["heard"])
        return [
            Profile(**{name: arrays[f"{n}/{name}"] for name in _ARRAYS}, words=[Word(*word) for word in own])
            for n, own in enumerate(words)
        ], rest
